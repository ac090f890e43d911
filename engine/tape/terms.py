"""`Tape`: a graph as a flat list of terms, each of which refers to earlier ones by number.

Here and in `engine.jit`, `t` is always such a number: the place of a term on its tape.
"""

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

PRIMITIVES = frozenset(ops.OPS)


def is_primitive(op: Op) -> bool:
    return op in PRIMITIVES


class Term(NamedTuple):
    """An operation on earlier terms, or a leaf: an "input", a "parameter" or a "constant"."""

    op: Op | str
    operands: tuple[int, ...] = ()
    constant: float = 0.0


class Frozen(NamedTuple):
    """A node that a tape took for a constant, and the number that it held then."""

    node: Value
    number: float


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
        self,
        inputs: Sequence[Value],
        parameters: Sequence[Value],
        keeps: Callable[[Op], bool] = is_primitive,
    ) -> None:
        self.keeps = keeps
        self.terms = [Term("input")] * len(inputs) + [Term("parameter")] * len(parameters)
        self.inputs = range(len(inputs))
        self.parameters = range(len(inputs), len(self.terms))
        # These two know a node by its `born`, since a placeholder refuses to be hashed.
        births = map(birth, (*inputs, *parameters))
        self.term_of: dict[int, int] = dict(zip(births, itertools.count()))
        self.constants: dict[int, Frozen] = {}
        self.stored: dict[Term | str, int] = {}  # where each term is, so that none is added twice

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tape) and self.terms == other.terms

    def add(self, root: Value) -> int:
        """Put the graph behind `root` on the tape, and give the number of its term."""
        return self.add_all([root])[0]

    def add_all(self, roots: Sequence[Value]) -> list[int]:
        """The same for several roots."""
        # A search of the whole graph would be slow for nodes that are added one by one, in order.
        nodes = roots if self.has_inputs_of(roots) else results_in_order(roots)
        for node in nodes:
            if node.op is None or node.born in self.term_of:
                continue
            operands = self.terms_of(node.inputs)
            varies = type(node) is Traced or not all(map(self.is_constant, operands))
            if varies:
                self.term_of[node.born] = self.operation(node.op, operands)
            else:
                self.term_of[node.born] = self.freeze(node)
        return list(self.terms_of(roots))

    def has_inputs_of(self, nodes: Sequence[Value]) -> bool:
        """Whether every input of these nodes is a leaf, or is on the tape already."""
        for node in nodes:
            for input in node.inputs:
                if input.op is not None and input.born not in self.term_of:
                    return False
        return True

    def local_grads(self, node: Value) -> list[int]:
        """A term for each of a result's local derivatives."""
        assert node.op is not None
        out = self.add(node)
        return self.slopes(node.op, [*self.terms_of(node.inputs), out])

    def slopes(self, op: Op, terms: Sequence[int]) -> list[int]:
        """The same for an operation, given the terms of its inputs and then that of its output."""

        def rule(*values: Value) -> Sequence[Value | float]:
            return op.slopes(inputs=values[:-1], out=values[-1])

        return self.spell(op, rule, *terms)

    def terms_of(self, nodes: Iterable[Value]) -> tuple[int, ...]:
        """The term of each node. One that is not on the tape is taken for a constant."""
        known = self.term_of
        return tuple([known[v.born] if v.born in known else self.freeze(v) for v in nodes])

    def is_constant(self, t: int) -> bool:
        return self.terms[t].op == "constant"

    def freeze(self, node: Value) -> int:
        """A constant term, with the number that `node` holds now."""
        self.constants[node.born] = Frozen(node, node.data)
        return self.constant(node.data)

    def constant(self, number: float) -> int:
        return self.store(Term("constant", (), to_float(number)))

    def operation(self, op: Op, operands: tuple[int, ...]) -> int:
        """The term for `op` on these terms."""
        if self.keeps(op):
            return self.store(Term(op, operands))
        return self.spell(op, lambda *inputs: forward(op, inputs), *operands)[0]

    def store(self, term: Term) -> int:
        """The number of this term, which is added if the tape does not have it yet."""
        # A constant goes by its digits, since `==` takes -0 for 0, and never takes nan for nan.
        key = term if term.operands else term.constant.hex()
        t = self.stored.setdefault(key, len(self.terms))
        if t == len(self.terms):
            self.terms.append(term)
        return t

    def spell(self, op: Op, rule: Callable[..., Any], *operands: int) -> list[int]:
        """Run one of `op`'s rules on stand-ins for these terms, and add the graph it builds."""
        hidden = Hidden()
        stand_ins = []
        for t in operands:
            stand_in = as_value(self.terms[t].constant) if self.is_constant(t) else hidden.node()
            self.term_of[stand_in.born] = t
            stand_ins.append(stand_in)
        try:
            return self.add_all(hidden.call(rule, stand_ins))
        except ReplayError as error:
            raise ReplayError(
                f"the rules of {op.name} do not run on Values: write them with arithmetic "
                "and engine.math, and without `if`"
            ) from error

    def run(
        self,
        leaves: Iterable[Any],
        apply: Callable[..., Any] = forward,
        constant: Callable[[float], Any] = float,
    ) -> list[Any]:
        """Work out every term, given the numbers of the inputs and then of the parameters.

        The results need not be numbers: they are whatever `apply(op, operands)` makes of an
        operation, and `constant(number)` of a constant.
        """
        results = list(leaves)
        for op, operands, number in self.terms[len(results) :]:
            if operands:
                results.append(apply(op, items_at(results, operands)))
            else:
                results.append(constant(number))
        return results


def items_at(items: Sequence[Any], places: Sequence[int]) -> tuple[Any, ...]:
    """The items at these places. For a long `dot`, `itemgetter` is much quicker than a loop."""
    if len(places) == 1:  # `itemgetter` would give a bare item, and no tuple
        return (items[places[0]],)
    return operator.itemgetter(*places)(items)  # type: ignore[no-any-return]
