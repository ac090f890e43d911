"""What a program must work out, in which order, and for how many rows at a time."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from engine import ops
from engine.jit.memory import round_up
from engine.jit.simd import WIDTH
from engine.operation import Op
from engine.tape.terms import Tape, items_at

CACHE_FLOATS = 16_384  # about this many numbers fit in the processor's cache
FEWEST_ROWS = 64
ROWS_FOR_MANY_WEIGHTS = 256
WEIGHTS_PER_ROW = 500  # between those two, a block gets one row for this many weights


class Group(NamedTuple):
    """Terms that have the same operation, and of which none needs another."""

    op: Op
    members: list[int]


class Likeness(NamedTuple):
    """What the members of a group have in common."""

    depth: int  # how many operations lie on the longest path from a leaf
    op: Op
    operand_count: int
    layer_inputs: tuple[int, ...]  # `dot`s make a layer only if they read the same inputs


def groups_in_order(tape: Tape) -> list[Group]:
    """Group like terms at the same depth: a layer's sums, then all its activations, and so on."""
    depths = [0] * len(tape.terms)
    members: dict[Likeness, list[int]] = defaultdict(list)
    for t in computed_terms(tape):
        op, operands, _ = tape.terms[t]
        if not isinstance(op, Op):  # it is a constant
            continue
        depths[t] = 1 + max(items_at(depths, operands))
        layer_inputs = ()
        if op is ops.DOT:
            _, layer_inputs, _ = op.arguments(operands)
        members[Likeness(depths[t], op, len(operands), layer_inputs)].append(t)
    shallowest_first = sorted(members, key=lambda likeness: likeness.depth)
    return [Group(likeness.op, members[likeness]) for likeness in shallowest_first]


def terms_needing_grad(tape: Tape, wanted: Iterable[int]) -> set[int]:
    """The `wanted` leaves, and every term through which a gradient can reach one."""
    needs_grad = set(wanted)
    for t in computed_terms(tape):
        term = tape.terms[t]
        stops_gradient = term.op in (ops.DETACH, ops.LARGEST)
        if not stops_gradient and not needs_grad.isdisjoint(term.operands):
            needs_grad.add(t)
    return needs_grad


def rows_per_block(tape: Tape, total_rows: int) -> int:
    """How many rows to work on at once. It is a multiple of `WIDTH`.

    A block is cut to keep its terms within the processor's cache. But every block fetches all
    the weights, so many weights need many rows to be worth it.
    """
    floats_per_row = len(tape.inputs) + len(computed_terms(tape)) + 1
    rows_in_cache = CACHE_FLOATS // floats_per_row
    rows_for_weights = min(len(tape.parameters) // WEIGHTS_PER_ROW, ROWS_FOR_MANY_WEIGHTS)
    most_rows = max(rows_in_cache, rows_for_weights, FEWEST_ROWS)
    blocks = math.ceil(total_rows / most_rows)
    return round_up(math.ceil(total_rows / blocks), WIDTH)  # the blocks share the rows evenly


def computed_terms(tape: Tape) -> range:
    """The terms that follow the inputs and the parameters: operations and constants."""
    return range(tape.parameters.stop, len(tape.terms))
