"""`Tape`: a graph as a flat list of terms, each of which refers to earlier ones by number."""

import builtins
import math
from collections.abc import Sequence
from types import FunctionType, SimpleNamespace
from typing import Any, NamedTuple

from engine import ops
from engine.functions import pick
from engine.jit.state import variables
from engine.ops import Op
from engine.value import Value, birth

DETACH = Op("detach", lambda x: x, lambda x, out: (0.0,))


class Term(NamedTuple):
    """An operation on earlier terms, or a leaf: an "input", a "parameter" or a "constant"."""

    op: Op | str
    operands: tuple[int, ...] = ()
    constant: str = ""  # in hexadecimal, which keeps -0 apart from 0 and makes nan equal nan


class Tape:
    """Holds scalar operations, `pick`, and `dot` where all rows share the weights.

    Any other fused operation is spelled out in those. Equal terms are stored once.
    """

    def __init__(
        self, outputs: Sequence[Value], inputs: Sequence[Value], parameters: Sequence[Value]
    ) -> None:
        self.terms = [Term("input")] * len(inputs) + [Term("parameter")] * len(parameters)
        self.inputs = range(len(inputs))
        self.parameters = range(len(inputs), len(self.terms))
        self.term_of = {leaf: t for t, leaf in enumerate([*inputs, *parameters])}
        self.numbers: dict[Term, int] = {}
        self.earliest = math.inf  # the birth of the oldest node that is computed on the tape
        self.samples: dict[Op, list[Value]] = {}  # the nodes of each operation outside the table
        self.unit_of: dict[int, tuple[int, ...]] = {}  # the weights that a parameter is one of
        self.outputs = [self.add_graph(output) for output in outputs]
        self.results = [output.data for output in outputs]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tape):
            return NotImplemented
        return self.terms == other.terms and self.outputs == other.outputs

    def number(self, term: Term) -> int:
        t = self.numbers.setdefault(term, len(self.terms))
        if t == len(self.terms):
            self.terms.append(term)
        return t

    def add_graph(self, root: Value) -> int:
        found, seen = [root] * (root not in self.term_of), {root}
        for node in found:
            new = {input for input in node.inputs if input not in self.term_of} - seen
            seen |= new
            found += new
        for node in sorted(found, key=birth):
            operands = tuple([self.term_of[input] for input in node.inputs])
            if all(self.terms[t].op == "constant" for t in operands):
                self.term_of[node] = self.number(Term("constant", (), float(node.data).hex()))
            else:
                self.earliest = min(self.earliest, node.born)
                self.term_of[node] = self.add_node(node, operands)
        return self.term_of[root]

    def add_node(self, node: Value, operands: tuple[int, ...]) -> int:
        op = node.op
        assert op is not None
        if op is ops.DOT:
            ws, xs, bias = op.arguments(operands)
            for unit, inputs in (((*ws, bias), xs), ((*xs, bias), ws)):
                if inputs and self.claim(unit):
                    return self.number(Term(op, (*unit[:-1], *inputs, bias)))
        if op is ops.POW and self.terms[operands[1]] == Term("constant", (), (2.0).hex()):
            return self.number(Term(ops.MUL, operands[:1] * 2))  # pow takes a row at a time
        if op is ops.PICK or not isinstance(op, ops.Fused):
            if op not in ops.OPS and op is not DETACH:
                self.samples.setdefault(op, []).append(node)
            return self.number(Term(op, operands))
        return self.add_graph(on_values(op.forward)(*op.arguments(node.inputs)))

    def claim(self, unit: tuple[int, ...]) -> bool:
        """Whether these weights can lie side by side in memory: a parameter has just one place."""
        parameters = [t for t in unit if self.terms[t].op != "constant"]
        if any(self.terms[t].op != "parameter" for t in parameters):
            return False
        owners = {id(owner): owner for t in parameters if (owner := self.unit_of.get(t))}
        if owners or len(set(parameters)) < len(parameters):
            return list(owners.values()) == [unit]
        self.unit_of.update(dict.fromkeys(parameters, unit))
        return True


def in_pairs(op: Op, values: Sequence[Value]) -> Value:
    """Combine the first half with the second, and so on: a few long loops, not many short ones."""
    while half := len(values) // 2:
        values = [*map(op, values[:half], values[half:]), *values[2 * half :]]
    return values[0]


# A fused operation's forward rule is ordinary arithmetic. Run it on Values, with these in
# place of the functions that only take floats, and it spells itself out as a graph.
ON_VALUES: dict[object, object] = {
    math: SimpleNamespace(log=ops.LOG),
    ops.exp: ops.EXP,
    ops.entry: pick,
}
BUILTINS = {
    **vars(builtins),
    "sum": lambda values: in_pairs(ops.ADD, list(values) or [Value(0)]),
    # The rules take a maximum only to shift scores by it, which changes no gradient.
    "max": lambda values: DETACH(in_pairs(ops.MAXIMUM, values)),
}


def on_values(rule: Any) -> FunctionType:
    scope = {name: ON_VALUES.get(used, used) for name, used in variables(rule).items()}
    return FunctionType(rule.__code__, {**scope, "__builtins__": BUILTINS})
