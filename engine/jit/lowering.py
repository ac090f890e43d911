"""Reduce a tape to the operations that have a kernel. Compilers call such a step lowering."""

from typing import NamedTuple, NoReturn

from engine import ops
from engine.operation import Builtin, Fused, Op
from engine.plumbing import floats
from engine.tape.placeholders import Hidden, Look, ReplayError
from engine.tape.terms import Tape, Term, is_primitive


def no_slopes(*_: object) -> NoReturn:
    raise Look("it takes `gradients` for the entries of a table", "Leave the table out of them")


# As a `pick`, each look-up would have the whole table as its inputs. With these two, a column of
# the table is one node however often it is used, and a look-up has only that and its index.
COLUMN = Fused("column", lambda entries: entries, no_slopes)
LOOKUP = Builtin("lookup", floats.entry, no_slopes)

# PASS(out, x, local) is the number `out`, whose gradient also goes to x, times `local`.
PASS = Builtin("pass", lambda out, x, local: out, lambda out, x, local, _: (1.0, local, 0.0))

TWO = Term("constant", (), 2.0)


class Spelling(NamedTuple):
    """A user's Op, spelled out in primitives on a tape of its own."""

    tape: Tape
    out: int  # the term of its output
    local_grads: list[int]  # the term of its derivative for each input


class Lowered(Tape):
    """A copy of a tape with only scalar operations, sums, look-ups and some `dot`s.

    A `dot` stays if all rows share its weights and bias, which together are called a unit.
    """

    def __init__(self, source: Tape) -> None:
        super().__init__([], [], keeps=has_kernel)
        self.inputs = source.inputs
        self.parameters = source.parameters
        self.terms = source.terms[: self.parameters.stop]
        self.units: set[tuple[int, ...]] = set()
        self.loose = set(self.parameters)  # the parameters that are in no unit
        # A user's Op is spelled out once for each number of inputs that it is given.
        self.spellings: dict[tuple[Op, int], Spelling | None] = {}
        # Running the source with this tape's own methods copies it, and says where each term went.
        leaves = range(len(self.terms))
        self.moved_to: list[int] = source.run(leaves, self.operation, self.constant)

    def operation(self, op: Op, operands: tuple[int, ...]) -> int:
        if op is ops.DOT:
            return self.dot(operands)
        if op is ops.PICK:
            column = self.operation(COLUMN, operands[:-1])
            return self.operation(LOOKUP, (column, operands[-1]))
        if op in (ops.POW, ops.POWER) and self.terms[operands[1]] == TWO:
            base = operands[0]
            return self.operation(ops.MUL, (base, base))  # unlike pow, this takes many rows at once
        if is_primitive(op) or isinstance(op, Builtin):
            return super().operation(op, operands)
        return self.users_operation(op, operands)

    def dot(self, operands: tuple[int, ...]) -> int:
        """A `dot` with its weights first if either list can be a unit's, else a sum of products."""
        left, right, bias = ops.DOT.arguments(operands)
        for weights, inputs in ((left, right), (right, left)):
            if inputs and self.claim((*weights, bias)):
                return self.store(Term(ops.DOT, (*weights, *inputs, bias)))
        products = [self.operation(ops.MUL, pair) for pair in zip(left, right, strict=True)]
        return self.operation(ops.TOTAL, (*products, bias))

    def claim(self, unit: tuple[int, ...]) -> bool:
        """Make these terms a unit if they can be one, and say whether they are.

        A unit lies side by side in memory, where a parameter has just one place. So all of it
        that is not constant must be parameters, each used once, and in no other unit.
        """
        if unit in self.units:
            return True
        terms = self.terms
        varying = [t for t in unit if terms[t].op != "constant"]
        if len(self.loose.intersection(varying)) != len(varying):
            return False
        self.loose.difference_update(varying)
        self.units.add(unit)
        return True

    def users_operation(self, op: Op, operands: tuple[int, ...]) -> int:
        """A user's Op is spelled out if it can be. Otherwise `interpreted.py` will run it."""
        count = len(operands)
        if (op, count) not in self.spellings:
            self.spellings[op, count] = spelling_of(op, count)
        spelling = self.spellings[op, count]
        if spelling is None:
            return super().operation(op, operands)

        # Its gradient must follow its `derivatives`, whatever its `forward` does. So none flows
        # through the spelling itself, and a PASS for each input carries it instead.
        detached = [self.operation(ops.DETACH, (t,)) for t in operands]
        moved_to: list[int] = spelling.tape.run(detached, self.operation, self.constant)
        out = moved_to[spelling.out]
        for x, local in zip(operands, spelling.local_grads, strict=True):
            out = self.operation(PASS, (out, x, moved_to[local]))
        return out


def has_kernel(op: Op) -> bool:
    return not isinstance(op, Fused) or op in (ops.TOTAL, ops.LARGEST, COLUMN)


def spelling_of(op: Op, count: int) -> Spelling | None:
    """Spell out a user's Op of `count` inputs, or give None if its rules do not run on Values."""
    hidden = Hidden()
    inputs = tuple(hidden.node() for _ in range(count))
    out = hidden.node(op, inputs)
    tape = Tape(inputs, [])
    try:
        return Spelling(tape, tape.add(out), tape.local_grads(out))
    except ReplayError:
        return None
