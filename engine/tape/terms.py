"""`Tape`: a graph as a flat list of terms, each of which refers to earlier ones by number."""

import itertools
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from engine import ops
from engine.operation import Op
from engine.order import birth, results_in_order
from engine.plumbing.coercion import to_float
from engine.tape.placeholders import Hidden, ReplayError, Traced, forward
from engine.value import Value, as_value

Keeps = Callable[[Op], bool]
is_primitive: Keeps = frozenset(ops.OPS).__contains__


class Term(NamedTuple):
    """An operation on earlier terms, or a leaf: an "input", a "parameter" or a "constant"."""

    op: Op | str
    operands: tuple[int, ...] = ()
    constant: float = 0.0


class Tape:
    """The inputs come first, then the parameters. Any other leaf is a constant.

    `keeps` says which operations may be terms. Any other is spelled out in those, by running its
    own rule on Values. Equal terms are stored once.

    >>> x = Value(3)
    >>> tape = Tape([x], [])
    >>> y = tape.add(x * x + 1)
    >>> tape.run([10.0])[y]
    101.0
    """

    def __init__(
        self, inputs: Sequence[Value], parameters: Sequence[Value], keeps: Keeps = is_primitive
    ) -> None:
        self.keeps = keeps
        self.terms = [Term("input")] * len(inputs) + [Term("parameter")] * len(parameters)
        self.inputs = range(len(inputs))
        self.parameters = range(len(inputs), len(self.terms))
        self.term_of = dict(zip(map(birth, (*inputs, *parameters)), itertools.count()))
        self.numbers: dict[object, int] = {}
        self.constants: dict[int, tuple[Value, float]] = {}  # the nodes taken for constants

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tape) and self.terms == other.terms

    def add(self, root: Value) -> int:
        """Put the graph behind `root` on the tape, and give the number of its term."""
        return self.add_all([root])[0]

    def add_all(self, roots: Sequence[Value]) -> list[int]:
        term_of = self.term_of
        # Nodes that are added one by one, in order, need no search.
        ready = all(i.op is None or i.born in term_of for root in roots for i in root.inputs)
        for node in roots if ready else results_in_order(roots):
            if node.op is not None and node.born not in term_of:
                operands = self.terms_of(node.inputs)
                if type(node) is Traced or any(self.terms[t].op != "constant" for t in operands):
                    term_of[node.born] = self.operation(node.op, operands)
                else:
                    term_of[node.born] = self.frozen(node)
        return list(self.terms_of(roots))

    def local_grads(self, node: Value) -> list[int]:
        """A term for each of a result's local derivatives."""
        op, out = node.op, self.add(node)
        assert op is not None
        return self.spell(
            op, lambda *xs: op.slopes(xs[:-1], xs[-1]), *self.terms_of(node.inputs), out
        )

    def terms_of(self, nodes: Iterable[Value]) -> tuple[int, ...]:
        known = self.term_of
        return tuple([known[v.born] if v.born in known else self.frozen(v) for v in nodes])

    def frozen(self, node: Value) -> int:
        self.constants[node.born] = node, node.data
        return self.constant(node.data)

    def constant(self, number: float) -> int:
        return self.store(Term("constant", (), to_float(number)))

    def operation(self, op: Op, operands: tuple[int, ...]) -> int:
        if self.keeps(op):
            return self.store(Term(op, operands))
        return self.spell(op, lambda *xs: forward(op, xs), *operands)[0]

    def store(self, term: Term) -> int:
        key = term if term.operands else term.constant.hex()  # in which -0 is not 0, and nan is nan
        t = self.numbers.setdefault(key, len(self.terms))
        if t == len(self.terms):
            self.terms.append(term)
        return t

    def spell(self, op: Op, rule: Callable[..., Any], *operands: int) -> list[int]:
        """Run one of `op`'s rules on stand-ins for these terms, and add the graph it builds."""
        hidden, terms = Hidden(), [self.terms[t] for t in operands]
        xs = [as_value(t.constant) if t.op == "constant" else hidden.node() for t in terms]
        self.term_of.update(zip(map(birth, xs), operands, strict=True))
        try:
            return self.add_all(hidden.call(rule, xs))
        except ReplayError as error:
            raise ReplayError(
                f"the rules of {op.name} do not run on Values: write them with arithmetic "
                "and engine.math, and without `if`"
            ) from error

    def run(
        self, leaves: Iterable[Any], apply: Callable[..., Any] = forward, constant: Any = float
    ) -> list[Any]:
        """The number of every term, from those of the inputs and then the parameters.

        Or whatever else `apply(op, operands)` and `constant(number)` make of each term.
        """
        found = list(leaves)
        for op, operands, number in self.terms[len(found) :]:
            found.append(apply(op, at(found, operands)) if operands else constant(number))
        return found


def at(items: Sequence[Any], places: Sequence[int]) -> tuple[Any, ...]:
    """The items at these places, in one call."""
    return operator.itemgetter(*places)(items) if len(places) > 1 else (items[places[0]],)
