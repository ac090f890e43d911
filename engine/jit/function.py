"""`JitFunction`: a function recorded on arrays of rows, and a test of whether that still holds."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import get_ident
from typing import Any, NamedTuple

from engine.jit.lowering import COLUMN, LOOKUP, Lowered, spelling_of
from engine.operation import Builtin, Op
from engine.plumbing.errors import ONE_AT_A_TIME, blaming
from engine.plumbing.shapes import flat, shaped
from engine.tape.placeholders import Hidden, Look, ReplayError, Traced, forward, refusal
from engine.tape.recording import Recording, Row, all_close
from engine.tape.terms import items_at
from engine.value import Value, as_values

Arrays = Sequence[Any]  # one for each argument of a function, with a row for each example


@contextmanager
def no_collecting() -> Iterator[None]:
    """Pause Python's search for reference cycles.

    Graphs have none, yet the search would take a third of the time of a large recording.
    """
    with ONE_AT_A_TIME:
        was_enabled = gc.isenabled()
        try:
            gc.disable()
            yield
        finally:
            if was_enabled:
                gc.enable()


class JitFunction:
    """`f`, recorded and audited on the rows of `arrays`, as a tape that is ready to compile."""

    @no_collecting()
    def __init__(self, f: Callable[..., Any], arrays: Arrays, parameters: Sequence[Value]) -> None:
        self.f = f
        self.parameters = parameters
        self.rows = Rows(arrays)
        self.hidden = Rehearsal(parameters)
        self.tables: dict[int, Table] = {}  # the tables that f looks rows up in, by their `id`

        least = [array.min(0).tolist() for array in arrays]
        greatest = [array.max(0).tolist() for array in arrays]
        with self.hidden.borrowing(script=[], tables=self.tables):
            self.recording = Recording(f, self.rows, [least, greatest], self.hidden)
        self.tape = Lowered(self.recording.tape)
        self.outputs = [self.tape.moved_to[t] for t in self.recording.results]
        if self.tape.spellings:
            self.check_users_ops()

    def check_users_ops(self) -> None:
        """Refuse a rule that reads a weight, which would go stale, or tells floats from Values."""
        leaves = [float(x) for x in flat(self.rows[0])] + [p.item() for p in self.parameters]

        def on_floats() -> Sequence[float]:
            numbers = self.recording.tape.run(leaves, run_with_users_rules)
            return items_at(numbers, self.recording.results)

        # The weights are hidden meanwhile, so a rule that reads one is refused.
        expected = [output.data for output in Hidden(self.parameters).call(on_floats, [])]
        spelled_out = items_at(self.tape.run(leaves), self.outputs)
        if not all_close(spelled_out, expected):
            raise refusal("an Op gives other numbers on Values", "Treat numbers and Values alike")

    def is_current(self) -> bool:
        """Whether `f` still builds the same graph. Only running it can tell, so it is run."""
        row = self.rows[0]
        # If f now reads a gradient, its graph has a new constant. So those need not be hidden.
        self.hidden.hides_grads = False
        with self.hidden.borrowing(script=self.recording.nodes, tables=self.tables):
            same = self.has_same_nodes(row) and self.has_same_constants() and self.has_same_rules()
            if self.recording.keeps_values or not same:
                blaming(0, self.f, *row)  # a plain call leaves f holding Values that have numbers
        return same

    def has_same_nodes(self, row: Row) -> bool:
        try:
            outputs = self.hidden.call(self.f, shaped(row, self.recording.inputs))
            return are_same(outputs, self.recording.outputs)
        except (ReplayError, Look):  # if it is a true refusal, recording anew will say so again
            return False

    def has_same_constants(self) -> bool:
        return all(node.data is number for node, number in self.recording.tape.constants.values())

    def has_same_rules(self) -> bool:
        """The rules of a user's Op may read a setting that has been changed."""
        spellings = self.tape.spellings
        return all(spelling_of(op, count) == old for (op, count), old in spellings.items())


def run_with_users_rules(op: Op, numbers: Sequence[float]) -> float:
    """The output of an operation. A user's Op is called, so that its derivatives run as well."""
    if isinstance(op, Builtin):
        return forward(op, numbers)  # type: ignore[no-any-return]
    return op(*numbers).data


class Rows(Sequence[Any]):
    """Arrays seen a row at a time, as Python's own lists and numbers."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays

    def __len__(self) -> int:
        return len(self.arrays[0])

    def __getitem__(self, i: Any) -> list[Any]:
        return [array[i].tolist() for array in self.arrays]


class Table(NamedTuple):
    """A table of weights that a function looks rows up in, such as an `Embedding`'s."""

    rows: list[list[Value | float]]  # a copy, which shows whether the table has been changed
    columns: list[Value]  # a `COLUMN` node for each column


class Rehearsal(Hidden):
    """A `Hidden` that can follow a script: the nodes that an earlier call made, in order.

    It hands out those nodes again for as long as they fit. So the same graph costs no new node,
    and comes out with the very same outputs.
    """

    def __init__(self, parameters: Sequence[Value]) -> None:
        super().__init__(parameters)
        self.script: Iterator[Value] = iter(())
        self.tables: dict[int, Table] = {}

    @contextmanager
    def borrowing(self, script: list[Value], tables: dict[int, Table]) -> Iterator[None]:
        """Use a script and tables inside this block, and hold on to no node after it.

        Nodes point back at this object, so to keep any would make a reference cycle.
        """
        self.script = iter(script)
        self.tables = tables
        try:
            yield
        finally:
            self.script = iter(())
            self.tables = {}
            self.nodes = []

    def result(self, op: Op, operands: tuple[Value | float, ...]) -> Value:
        if self.thread == get_ident():
            old = next(self.script, None)
            if old is not None and old.op is op and are_same(operands, old.inputs):
                return old
        return super().result(op, operands)

    def row(self, rows: Sequence[Any], index: Value) -> list[Value]:
        """`rows[index]`. In a table of weights this costs only one row, after the first time."""
        table = self.tables.get(id(rows))
        if table is None or table.rows != rows:  # it is new, or has been changed
            columns = [as_values(column) for column in zip(*rows, strict=True)]
            has_placeholders = any(Traced in map(type, column) for column in columns)
            if type(rows[0]) is not list or has_placeholders:
                return super().row(rows, index)
            table = Table(
                rows=[list(row) for row in rows],
                columns=[self.node(COLUMN, column) for column in columns],
            )
            self.tables[id(rows)] = table
        return [self.result(LOOKUP, (column, index)) for column in table.columns]


def are_same(new: Sequence[Value | float], old: Sequence[Value]) -> bool:
    """Whether these are the same nodes, or constants with the same numbers."""
    if len(new) != len(old):
        return False
    # Python's `==` is quick on the very same nodes. Any other placeholder raises a `Look`,
    # which also shows that the graph has changed.
    if new == old:
        return True
    for a, b in zip(as_values(new), old, strict=True):
        if a is b:
            continue
        # Unlike `==`, `repr` tells -0 from 0, and takes nan for nan.
        same_constant = type(a.data) is float and repr(a.data) == repr(b.data)
        if not same_constant:
            return False
    return True
