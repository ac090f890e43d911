"""Reduce a tape to the operations that have a kernel."""

from typing import Any

from engine import ops
from engine.plumbing import floats
from engine.plumbing.operation import Fused, Op
from engine.tape.hidden import Look
from engine.tape.terms import Tape, Term, at


def no_slopes(*_: object) -> Any:
    raise Look("it takes `gradients` for the entries of a table", "Leave the table out of them")


# As a `pick`, each look-up would have the whole table as its inputs. With these two, a column of
# the table is one node however often it is used, and a look-up has only that and its index.
COLUMN = Fused("column", lambda entries: entries, no_slopes)
LOOKUP = Op("lookup", floats.entry, no_slopes)


class Lowered(Tape):
    """Keeps scalar operations, sums, look-ups, and `dot` where all rows share the weights."""

    def __init__(self, source: Tape) -> None:
        super().__init__([], [])
        self.inputs, self.parameters = source.inputs, source.parameters
        self.terms = source.terms[: self.parameters.stop]
        self.unit_of: dict[int, tuple[int, ...]] = {}  # the weights that a parameter is one of
        self.moved = list(range(len(self.terms)))  # each of the source's terms, on this tape
        for op, operands, constant in source.terms[len(self.terms) :]:
            if isinstance(op, str):
                self.moved.append(self.constant(constant))
            else:
                self.moved.append(self.operation(op, at(self.moved, operands)))

    def keeps(self, op: Op) -> bool:
        return not isinstance(op, Fused) or op in (ops.TOTAL, ops.LARGEST, ops.PICK, COLUMN)

    def operation(self, op: Op, operands: tuple[int, ...]) -> int:
        if op is ops.DOT:
            ws, xs, bias = op.arguments(operands)
            for weights, inputs in ((ws, xs), (xs, ws)):
                if inputs and self.claim((*weights, bias)):
                    return self.store(term := Term(op, (*weights, *inputs, bias)), term)
            products = [self.operation(ops.MUL, pair) for pair in zip(ws, xs, strict=True)]
            return self.operation(ops.TOTAL, (*products, bias))
        if op in (ops.POW, ops.POWER) and self.terms[operands[1]] == Term("constant", (), 2.0):
            op, operands = ops.MUL, operands[:1] * 2  # pow takes a row at a time
        return super().operation(op, operands)

    def claim(self, unit: tuple[int, ...]) -> bool:
        """Whether these weights can lie side by side in memory: a parameter has just one place."""
        parameters = unit
        if max(unit) >= self.parameters.stop:
            parameters = tuple([t for t in unit if self.terms[t].op != "constant"])
        if parameters and not (
            min(parameters) in self.parameters and max(parameters) in self.parameters
        ):
            return False
        if not self.unit_of.keys().isdisjoint(parameters):
            return self.unit_of.get(parameters[0]) == unit
        if len(set(parameters)) < len(parameters):
            return False
        self.unit_of.update(dict.fromkeys(parameters, unit))
        return True
