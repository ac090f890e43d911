"""`Program`: a tape laid out in memory, with instructions to run it forward and backward."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine import ops
from engine.jit import kernels
from engine.jit.compiler import Native, build
from engine.jit.record import alike, refusal
from engine.jit.simd import WIDTH
from engine.jit.tape import DETACH, Tape
from engine.ops import Op
from engine.value import Value

Floats = NDArray[np.float64]
Instruction = list[int]  # a kernel's address, then its fields

CACHE_FLOATS = 16_384  # a block of rows is cut to keep its terms within the processor's cache


class Program:
    """Has an array of `data` and one of `grads`, with the same places in both.

    A parameter or constant is one shared number, and those come first. Every other term has
    a lane for each of `rows` rows. Gradients are computed only on the way to `wanted` leaves.
    """

    def __init__(self, tape: Tape, wanted: Collection[int], most_rows: int) -> None:
        self.terms, self.needs_grad = tape.terms, set(wanted)
        fitting = max(CACHE_FLOATS // sum((t.op != "parameter" for t in tape.terms), 1), 8 * WIDTH)
        blocks = -(-most_rows // fitting)
        self.rows = -(-most_rows // (blocks * WIDTH)) * WIDTH  # blocks of equal size

        self.shared: dict[int, int] = {}  # where each term lies, as a shared number
        self.lanes: dict[int, int] = {}  # and as lanes
        self.units: dict[tuple[int, ...], int] = {}
        self.constants: list[tuple[int, int, float]] = []  # from, to, number
        self.size = 0
        groups = self.schedule()
        for t, term in enumerate(self.terms):
            if term.op in ("parameter", "constant") and t not in self.shared:
                self.share([t])
        self.shared_size = self.size = -(-self.size // WIDTH) * WIDTH
        self.zeros, self.ones = self.constant_lanes(0.0), self.constant_lanes(1.0)
        self.inputs = self.allocate(tape.inputs)

        self.kernel = functools.cache(scalar_kernel)  # not for good: a rule's globals may change
        self.results = self.size  # where the lanes of everything but the inputs begin
        for op, nodes in tape.samples.items():
            for node in nodes[:: 1 + len(nodes) // 16]:
                check_kernel(self.kernel(op, len(node.inputs)), node)
        self.forward: list[Instruction] = []
        self.backward: list[Instruction] = []
        for op, members in groups:
            if op is ops.DOT:
                self.add_layer(members)
            elif op is ops.PICK:
                self.add_picks(members)
            else:
                self.add_scalars(op, members)
        self.outputs = [self.in_lanes(t) for t in tape.outputs]
        self.parameters = np.array([self.shared[t] for t in tape.parameters], np.intp)
        self.backward.reverse()

    def memory(self, spare: int = 0) -> tuple[Floats, Floats]:
        """New `data`, holding the constants and with `spare` places at the end, and `grads`."""
        data = aligned_zeros(self.size + spare)
        for start, stop, number in self.constants:
            data[start:stop] = number
        return data, aligned_zeros(self.size)

    def schedule(self) -> list[tuple[Op, list[int]]]:
        """Group like terms at the same depth: a layer's sums, then all its activations, ..."""
        depth, groups = [0] * len(self.terms), defaultdict(list)
        for t, (op, operands, _) in enumerate(self.terms):
            if isinstance(op, Op):
                depth[t] = 1 + max(depth[i] for i in operands)
                if op is not DETACH and not self.needs_grad.isdisjoint(operands):
                    self.needs_grad.add(t)
                reads: object = len(operands)
                if op is ops.DOT:
                    ws, reads, bias = op.arguments(operands)
                    if (*ws, bias) not in self.units:
                        self.units[(*ws, bias)] = self.share((*ws, bias))
                groups[depth[t], op, reads].append(t)
        return [(key[1], groups[key]) for key in sorted(groups, key=lambda key: key[0])]

    def share(self, leaves: Sequence[int]) -> int:
        for t in leaves:
            self.shared[t] = self.size
            if self.terms[t].op == "constant":
                self.constants.append((self.size, self.size + 1, self.number(t)))
            self.size += 1
        return self.size - len(leaves)

    def number(self, constant: int) -> float:
        return float.fromhex(self.terms[constant].constant)

    def reserve(self, count: int) -> int:
        self.size += count * self.rows
        return self.size - count * self.rows

    def allocate(self, terms: Sequence[int]) -> int:
        start = self.reserve(len(terms))
        self.lanes.update(zip(terms, itertools.count(start, self.rows)))
        return start

    def constant_lanes(self, number: float) -> int:
        self.constants.append((self.size, self.size + self.rows, number))
        return self.reserve(1)

    def in_lanes(self, t: int) -> int:
        """Where a term's lanes are. A shared number is first spread across some."""
        if t not in self.lanes:
            if self.terms[t].op == "constant":
                self.lanes[t] = self.constant_lanes(self.number(t))
            else:
                self.add_pick(t, self.allocate([t]), self.zeros, [self.shared[t]], stride=0)
        return self.lanes[t]

    def side_by_side(self, terms: Sequence[int]) -> int:
        """Where these terms' lanes follow one another. If they do not, they are copied."""
        places = [self.in_lanes(t) for t in terms]
        if all(b - a == self.rows for a, b in itertools.pairwise(places)):
            return places[0]
        start = self.size
        for t, place in zip(terms, places, strict=True):
            self.add_pick(t, self.reserve(1), self.zeros, [place], stride=1)
        return start

    def add_scalars(self, op: Op, members: list[int]) -> None:
        operands = [[self.in_lanes(i) for i in self.terms[t].operands] for t in members]
        self.allocate(members)

        # Terms whose operands follow one another in memory make one long loop.
        def run(k: int) -> object:
            wants = [i in self.needs_grad for i in self.terms[members[k]].operands]
            return [place - k * self.rows for place in operands[k]], wants

        kernel = self.kernel(op, len(operands[0])).address
        for _, places in itertools.groupby(range(len(members)), run):
            first, *rest = places
            fields = [(1 + len(rest)) * self.rows, self.lanes[members[first]], *operands[first]]
            self.forward.append([kernel, -1, *fields])
            for which, operand in enumerate(self.terms[members[first]].operands):
                if {members[first], operand} <= self.needs_grad:
                    self.backward.append([kernel, which, *fields])

    def add_picks(self, members: list[int]) -> None:
        tables = []
        for t in members:
            *entries, index = self.terms[t].operands
            shared = all(i in self.shared for i in entries)  # as in an embedding
            table = [self.shared[i] if shared else self.in_lanes(i) for i in entries]
            tables.append((self.in_lanes(index), table, int(not shared)))
        for t, (index, table, stride) in zip(members, tables, strict=True):
            self.add_pick(t, self.allocate([t]), index, table, stride)

    def add_pick(self, t: int, out: int, index: int, table: list[int], stride: int) -> None:
        fields = [self.rows, out, index, stride, len(table), *table]
        self.forward.append([address(kernels.pick), 0, *fields])
        if t in self.needs_grad:
            self.backward.append([address(kernels.pick), 1, *fields])

    def add_layer(self, members: list[int]) -> None:
        split = [ops.DOT.arguments(self.terms[t].operands) for t in members]
        units, xs = [(*ws, bias) for ws, _, bias in split], split[0][1]
        x, out = self.side_by_side(xs), self.allocate(members)
        js, ks, rows = [self.units[unit] for unit in units], range(len(xs)), self.rows
        product = address(kernels.product)
        self.forward.append([product, 0, rows, out, x, len(js), len(ks), *js, *ks])
        if not self.needs_grad.isdisjoint(xs):
            self.backward.append([product, 1, rows, x, out, len(ks), len(js), *ks, *js])
        if not self.needs_grad.isdisjoint(itertools.chain(*units)):
            fields = [rows, out, x, len(js), len(ks), self.ones, *js]
            self.backward.append([address(kernels.weight_gradients), *fields])


@functools.cache
def address(kernel: Any) -> int:
    return build(kernel, kernels.SIGNATURE).address


def scalar_kernel(op: Op, operands: int) -> Native:
    forward = op.forward if op in ops.OPS else kernels.or_nan(op.forward)
    rules = {"forward": forward, "derivatives": op.derivatives, "PLACES": tuple(range(operands))}
    return build(kernels.elementwise, kernels.SIGNATURE, repr(op), **rules)


def check_kernel(kernel: Native, node: Value) -> None:
    """numba is not quite Python, so try a user's compiled rules where the answer is known."""
    n = len(node.inputs)
    data, grads = np.array([0.0, *(v.data for v in node.inputs)]), np.eye(1, 1 + n)[0]
    for which in range(-1, n):
        kernel(data, grads, np.array([which, 1, *range(1 + n)], np.int64))
    if not all(map(alike, [data[0], *grads[1:]], [node.data, *node.local_grads])):
        raise refusal(
            f"compiled, {node.op} gives other numbers than in Python",
            "Write its whole numbers as floats (in numba 2**-1 is 0)",
        )


def assemble(instructions: Iterable[Instruction]) -> NDArray[np.int64]:
    words = ([kernel, 2 + len(fields), *fields] for kernel, *fields in instructions)
    return np.fromiter(itertools.chain(*words, [0]), np.int64)


def aligned_zeros(size: int) -> Floats:
    """Zeros that start on a cache line, so that no eight lanes straddle two."""
    zeros = np.zeros(size + WIDTH)
    return zeros[-zeros.ctypes.data % 64 // 8 :][:size]
