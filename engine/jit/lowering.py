"""Reduce a tape to the operations that have a kernel."""

from typing import Any

from engine import ops
from engine.operation import Builtin, Fused, Op
from engine.plumbing import floats
from engine.tape.placeholders import Hidden, Look, ReplayError
from engine.tape.terms import Tape, Term, at, is_primitive


def no_slopes(*_: object) -> Any:
    raise Look("it takes `gradients` for the entries of a table", "Leave the table out of them")


# As a `pick`, each look-up would have the whole table as its inputs. With these two, a column of
# the table is one node however often it is used, and a look-up has only that and its index.
COLUMN = Fused("column", lambda entries: entries, no_slopes)
LOOKUP = Builtin("lookup", floats.entry, no_slopes)

# The number `out`, whose gradient also goes to x, times `local`.
PASS = Builtin("pass", lambda out, x, local: out, lambda out, x, local, _: (1.0, local, 0.0))


def spelled(op: Op, count: int) -> tuple[Tape, list[int]] | None:
    """A user's Op on a tape of `count` inputs, and the terms of its output and derivatives."""
    hidden = Hidden()
    xs = tuple(hidden.node() for _ in range(count))
    tape, out = Tape(xs, []), hidden.node(op, xs)
    try:
        return tape, [tape.add(out), *tape.local_grads(out)]
    except ReplayError:
        return None


def has_kernel(op: Op) -> bool:
    return not isinstance(op, Fused) or op in (ops.TOTAL, ops.LARGEST, COLUMN)


class Lowered(Tape):
    """Keeps scalar operations, sums, look-ups, and `dot` where all rows share the weights."""

    def __init__(self, source: Tape) -> None:
        super().__init__([], [], keeps=has_kernel)
        self.inputs, self.parameters = source.inputs, source.parameters
        self.terms = source.terms[: self.parameters.stop]
        self.units: set[tuple[int, ...]] = set()  # the weights and bias of each `dot`
        self.loose = set(self.parameters)  # the parameters that are in no unit
        self.spellings: dict[tuple[Op, int], Any] = {}  # of users' Ops, by their number of inputs
        # Running the source with this tape's own methods copies it, and says where each term went.
        self.moved = source.run(range(len(self.terms)), self.operation, self.constant)

    def operation(self, op: Op, operands: tuple[int, ...]) -> int:
        if op is ops.DOT:
            ws, xs, bias = op.arguments(operands)
            for weights, inputs in ((ws, xs), (xs, ws)):
                if inputs and self.claim((*weights, bias)):
                    return self.store(Term(op, (*weights, *inputs, bias)))
            products = [self.operation(ops.MUL, pair) for pair in zip(ws, xs, strict=True)]
            return self.operation(ops.TOTAL, (*products, bias))
        if op is ops.PICK:
            op, operands = LOOKUP, (self.operation(COLUMN, operands[:-1]), operands[-1])
        if op in (ops.POW, ops.POWER) and self.terms[operands[1]] == Term("constant", (), 2.0):
            op, operands = ops.MUL, operands[:1] * 2  # pow takes a row at a time
        if not (is_primitive(op) or isinstance(op, Builtin)):  # so it is a user's
            if (key := (op, len(operands))) not in self.spellings:
                self.spellings[key] = spelled(*key)
            if self.spellings[key]:
                return self.follow(operands, *self.spellings[key])
        return super().operation(op, operands)

    def follow(self, operands: tuple[int, ...], tape: Tape, results: list[int]) -> int:
        """A `spelled` Op. Its gradient follows its `derivatives`, whatever its `forward` does."""
        detached = [self.operation(ops.DETACH, (t,)) for t in operands]
        out, *local_grads = at(tape.run(detached, self.operation, self.constant), results)
        for x, local in zip(operands, local_grads, strict=True):
            out = self.operation(PASS, (out, x, local))
        return int(out)

    def claim(self, unit: tuple[int, ...]) -> bool:
        """Whether these weights can lie side by side in memory: a parameter has just one place."""
        if unit not in self.units:
            parameters = [t for t in unit if self.terms[t].op != "constant"]
            if len(self.loose.intersection(parameters)) == len(parameters):
                self.loose.difference_update(parameters)
                self.units.add(unit)
        return unit in self.units
