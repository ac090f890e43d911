"""A function's text and its statements, so that a line that runs can be told its statement."""

import ast
import inspect
import warnings
from dataclasses import dataclass, field
from functools import lru_cache
from types import CodeType

from engine.plumbing.objects import functions_in

Definition = ast.FunctionDef | ast.Lambda

RESULT_NAMES = {"__call__": "output", "forward": "output", "<lambda>": "result"}
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@dataclass(eq=False)
class Statement:
    """A simple statement, or the head of a compound one such as `for`."""

    lines: range  # counted from 0, within its function's text
    assigned: list[ast.expr] = field(default_factory=list)  # what stands on the left of its `=`
    augmented: list[ast.expr] = field(default_factory=list)  # the same for `+=` and the like
    appended: list[ast.expr] = field(default_factory=list)  # `keys` in `keys.append(k)`
    touched: list[ast.expr] = field(default_factory=list)  # what else it may put Values in
    gathers: str = ""  # `z` in `z = [x, *h]`, which may put old Values in a new shape
    uses: set[str] = field(default_factory=set)  # the names in it, and in the heads of its loops
    loops: tuple[int, ...] = ()  # the first line of each loop that it is in, or starts
    starts_loop: bool = False


class Function:
    """One of the user's functions. With no source to read, each line counts as a statement."""

    def __init__(self, code: CodeType, owner: object) -> None:
        """The `owner` of a method is its `self`."""
        self.code = code
        self.name = code.co_name.strip("<>")
        if code.co_name == "__call__" and owner is not None:
            self.name = type(owner).__name__
        self.result_name = RESULT_NAMES.get(code.co_name, code.co_name)
        self.text: list[str] = []
        self.statements: dict[int, Statement] = {}  # by each of their lines in the file
        self.first_line = code.co_firstlineno

        found = find_definition(code)
        if found is None:
            return
        source, definition = found
        self.first_line = definition.lineno
        if isinstance(definition, ast.Lambda):
            # Only the lambda's own text is kept, since the rest of its line is not ours to show.
            self.text = (ast.get_source_segment(source, definition) or "").split("\n")
            statement = Statement(self.lines_of(definition))
            note_targets(definition, statement)
            self.add(statement.lines, statement)
        else:
            text = ast.get_source_segment(source, definition, padded=True) or ""
            indent = text[: definition.col_offset]
            self.text = [line.removeprefix(indent) for line in text.split("\n")]
            self.read(definition.body, loops=())

    def statement_at(self, line: int) -> Statement:
        """The statement on a line of the file. One that we cannot read may change any variable."""
        if line not in self.statements:
            names = sorted({*self.code.co_varnames, *self.code.co_cellvars})
            self.statements[line] = Statement(range(0), touched=[ast.Name(name) for name in names])
        return self.statements[line]

    def read(self, body: list[ast.stmt], loops: tuple[int, ...]) -> None:
        """Add the statements of a block, which stands in these `loops`."""
        for node in body:
            inner = inner_statements(node)
            if not inner:
                note_targets(node, self.statement_on(self.lines_of(node), loops))
            elif isinstance(node, (ast.For, ast.While)):
                self.read_loop(node, loops)
            else:
                self.read_head(node, loops)
                self.read(inner, loops)

    def read_loop(self, loop: ast.For | ast.While, loops: tuple[int, ...]) -> None:
        if loop.body[0].lineno > loop.lineno:
            head = self.read_head(loop, (*loops, loop.lineno))
            head.starts_loop = True
            self.read(loop.body, (*loops, loop.lineno))
            for line in self.lines_of(loop):
                self.statements[self.first_line + line].uses |= head.uses
        else:
            # A loop on one line is one statement. Its passes may fill many places in a list.
            self.read(loop.body, loops)
            statement = self.statements[loop.lineno]
            targets = statement.assigned + statement.augmented + statement.appended
            statement.touched = [container_of(target) for target in targets + statement.touched]
            statement.assigned, statement.augmented, statement.appended = [], [], []
            statement.gathers = ""
            statement.uses |= names_in(loop)
        self.read(loop.orelse, loops)

    def read_head(self, node: ast.stmt, loops: tuple[int, ...]) -> Statement:
        """The head of a compound statement. It also has the lines such as `case 1:` further on."""
        lines = self.lines_of(node)
        body_start = self.lines_of(inner_statements(node)[0]).start
        head = Statement(range(lines.start, max(body_start, lines.start + 1)), loops=loops)
        note_targets(node, head)
        self.add(lines, head)  # The statements inside will take their own lines over.
        return head

    def statement_on(self, lines: range, loops: tuple[int, ...]) -> Statement:
        """A new statement, or the one before if they share a line: we hear only of lines."""
        statement = self.statements.get(self.first_line + lines.start)
        if statement is None or lines.start not in statement.lines:
            statement = Statement(lines, loops=loops)
        statement.lines = range(statement.lines.start, lines.stop)
        self.add(lines, statement)
        return statement

    def add(self, lines: range, statement: Statement) -> None:
        for line in lines:
            self.statements[self.first_line + line] = statement

    def lines_of(self, node: ast.stmt | ast.expr) -> range:
        last = node.end_lineno or node.lineno
        return range(node.lineno - self.first_line, last - self.first_line + 1)


def inner_statements(node: ast.AST) -> list[ast.stmt]:
    """The statements in the bodies of a compound statement. A definition runs none of its own."""
    if isinstance(node, DEFINITIONS):
        return []
    inner = []
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt):
            inner.append(child)
        elif isinstance(child, (ast.ExceptHandler, ast.match_case)):
            inner += child.body
    return inner


def note_targets(node: ast.stmt | ast.Lambda, statement: Statement) -> None:
    """Tell `statement` where `node` may leave the Values that it makes."""
    if isinstance(node, ast.Assign):
        for target in node.targets:
            statement.assigned += unpacked(target)
        if isinstance(node.targets[0], ast.Name) and not is_look_up(node.value):
            statement.gathers = node.targets[0].id
    elif isinstance(node, ast.AnnAssign):
        statement.assigned.append(node.target)
    elif isinstance(node, ast.AugAssign):
        statement.augmented.append(node.target)
    elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        called = node.value.func
        if isinstance(called, ast.Attribute) and called.attr == "append":
            statement.appended.append(called.value)
        elif isinstance(called, ast.Attribute):
            statement.touched += [called.value, *node.value.args]
        else:
            statement.touched += node.value.args
    statement.assigned += bound_within(node)
    for part in ast.iter_child_nodes(node):
        if not isinstance(part, ast.stmt):
            statement.uses |= names_in(part)


def is_look_up(value: ast.expr) -> bool:
    """Whether this only finds something that is there already, as `self.W[i]` does."""
    if isinstance(value, ast.Subscript):
        return not isinstance(value.slice, ast.Slice)
    return isinstance(value, (ast.Name, ast.Attribute))


def bound_within(node: ast.AST) -> list[ast.expr]:
    """What `:=`, `with ... as` and `case` assign to in a statement, but not in those inside it."""
    targets: list[ast.expr] = []
    if isinstance(node, ast.NamedExpr):
        targets.append(node.target)
    elif isinstance(node, ast.withitem) and node.optional_vars is not None:
        targets += unpacked(node.optional_vars)
    elif isinstance(node, (ast.MatchAs, ast.MatchStar)) and node.name is not None:
        targets.append(ast.Name(node.name))
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.stmt):
            targets += bound_within(child)
    return targets


def container_of(target: ast.expr) -> ast.expr:
    """`out` in `out[i][j]`."""
    while isinstance(target, ast.Subscript):
        target = target.value
    return target


def unpacked(target: ast.expr) -> list[ast.expr]:
    """Each of the targets in `h, (c, *rest) = ...`."""
    if isinstance(target, (ast.Tuple, ast.List)):
        return [each for part in target.elts for each in unpacked(part)]
    return [target.value if isinstance(target, ast.Starred) else target]


def find_definition(code: CodeType) -> tuple[str, Definition] | None:
    """The text of the file or cell that `code` comes from, and its definition in there."""
    try:
        lines, _ = inspect.findsource(code)
        source = "".join(lines)
        candidates = definitions_in(source).get((code.co_name, code.co_firstlineno), [])
    except (OSError, SyntaxError):
        return None
    if len(candidates) > 1:  # Several lambdas share the line.
        candidates = [node for node in candidates if names_in(node) == names_used_by(code)]
    if len(candidates) > 1 and hasattr(code, "co_positions"):  # It came with Python 3.11.
        positions = set(code.co_positions())
        candidates = [node for node in candidates if position_of_body(node) in positions]
    return (source, candidates[0]) if len(candidates) == 1 else None


def position_of_body(definition: Definition) -> tuple[int | None, ...]:
    body = definition.body if isinstance(definition, ast.Lambda) else definition.body[0]
    return body.lineno, body.end_lineno, body.col_offset, body.end_col_offset


@lru_cache(maxsize=8)
def definitions_in(source: str) -> dict[tuple[str, int], list[Definition]]:
    """Every function, under the name and the first line that its code object has."""
    found: dict[tuple[str, int], list[Definition]] = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Python gave these already, when it ran the source.
        tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Lambda):
            found.setdefault(("<lambda>", node.lineno), []).append(node)
        elif isinstance(node, ast.FunctionDef):
            start = node.decorator_list[0] if node.decorator_list else node
            found.setdefault((node.name, start.lineno), []).append(node)
    return found


def names_in(tree: ast.AST) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            names.add(node.id)
        elif isinstance(node, ast.Attribute):
            names.add(node.attr)
        elif isinstance(node, ast.arg):
            names.add(node.arg)
    return names


def names_used_by(code: CodeType) -> set[str]:
    """The names of the variables and attributes in a function and in its comprehensions."""
    names = {*code.co_names, *code.co_varnames, *code.co_freevars, *code.co_cellvars}
    for inner in functions_in(code):
        names |= names_used_by(inner)
    return {name for name in names if name.isidentifier()}
