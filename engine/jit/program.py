"""`Program`: a tape laid out in memory, with instructions to run it forward and backward."""

import functools
import itertools
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address
from numpy.typing import NDArray

from engine import ops
from engine.jit import kernels
from engine.jit.compiler import build
from engine.jit.interpreted import InPython
from engine.jit.lowering import COLUMN, LOOKUP
from engine.jit.recorded import Recorded
from engine.jit.simd import WIDTH
from engine.plumbing.operation import Builtin, Op
from engine.tape.terms import at

Floats = NDArray[np.float64]
Instruction = list[int]  # a kernel's address, then its fields

CACHE_FLOATS = 16_384  # a block of rows is cut to keep its terms within the processor's cache,
FEWEST_ROWS, WEIGHTS_A_ROW = 64, 500  # but many weights need many rows, to be worth fetching
BLAS_PRODUCTS = 400_000  # multiplications in a layer's block, from which a BLAS is the quicker
FOLDS = {ops.TOTAL: ops.ADD, ops.LARGEST: ops.MAXIMUM}


class Program:
    """Has an array of `data` and one of `grads`, with the same places in both.

    A parameter or constant is one shared number, and those come first. Every other term has
    a lane for each of `rows` rows. Gradients are computed only on the way to `wanted` leaves.
    """

    def __init__(self, recorded: Recorded, wanted: Collection[int], most_rows: int) -> None:
        tape = recorded.tape
        self.terms, self.needs_grad = tape.terms, set(wanted)
        self.computed = range(tape.parameters.stop, len(tape.terms))
        fewest = max(FEWEST_ROWS, min(len(tape.parameters) // WEIGHTS_A_ROW, 256))
        fitting = max(CACHE_FLOATS // (len(tape.inputs) + len(self.computed) + 1), fewest)
        blocks = -(-most_rows // fitting)
        self.rows = -(-most_rows // (blocks * WIDTH)) * WIDTH  # blocks of equal size

        self.shared: dict[int, int] = {}  # where each term lies, as a shared number
        self.lanes: dict[int, int] = {}  # and as lanes
        self.units: dict[tuple[int, ...], int] = {}
        self.tables: dict[int, tuple[int, int, int]] = {}
        self.constants: list[tuple[slice, Any]] = []
        self.size = 0
        groups = self.schedule()
        constants = [t for t in self.computed if self.terms[t].op == "constant"]
        self.share([t for t in (*tape.parameters, *constants) if t not in self.shared])
        self.shared_size = self.size = -(-self.size // WIDTH) * WIDTH
        self.ones = self.fixed([1.0] * self.rows)
        self.inputs = self.allocate(tape.inputs)

        self.in_python = InPython()
        self.results = self.size  # where the lanes of everything but the inputs begin
        self.forward: list[Instruction] = []
        self.backward: list[Instruction] = []
        for op, members in groups:
            if op is ops.DOT:
                self.add_layer(members)
            elif op is COLUMN:
                self.tables |= {t: self.table(self.terms[t].operands) for t in members}
            elif op is LOOKUP:
                self.add_lookups(members)
            elif op in FOLDS:
                self.add_folds(FOLDS[op], members)
            else:
                self.add_scalars(op, members)
        self.outputs = [self.in_lanes(t) for t in recorded.outputs]
        self.parameters = np.fromiter(map(self.shared.get, tape.parameters), np.intp)
        self.code = assemble([*self.forward, *reversed(self.backward)])

    def memory(self, spare: int = 0) -> tuple[Floats, Floats]:
        """New `data`, holding the constants and with `spare` places at the end, and `grads`."""
        data = aligned_zeros(self.size + spare)
        for places, numbers in self.constants:
            data[places] = numbers
        self.in_python.memory = memory = data, aligned_zeros(self.size)
        return memory

    def schedule(self) -> list[tuple[Op, list[int]]]:
        """Group like terms at the same depth: a layer's sums, then all its activations, ..."""
        depth, groups = [0] * len(self.terms), defaultdict(list)
        for t in self.computed:
            op, operands, _ = self.terms[t]
            if isinstance(op, Op):
                depth[t] = 1 + max(at(depth, operands))
                if op not in (ops.DETACH, ops.LARGEST) and not self.needs_grad.isdisjoint(operands):
                    self.needs_grad.add(t)
                reads = op.arguments(operands)[1] if op is ops.DOT else len(operands)
                groups[depth[t], op, reads].append(t)
        ordered = [(key[1], groups[key]) for key in sorted(groups, key=lambda key: key[0])]
        for op, members in ordered:  # a layer's weights lie side by side
            for unit in map(self.unit, members if op is ops.DOT else ()):
                if unit not in self.units:
                    self.units[unit] = self.share(unit)
        return ordered

    def unit(self, dot: int) -> tuple[int, ...]:
        ws, _, bias = ops.DOT.arguments(self.terms[dot].operands)
        return (*ws, bias)

    def share(self, leaves: Sequence[int]) -> int:
        start, self.size = self.size, self.size + len(leaves)
        self.shared.update(zip(leaves, itertools.count(start)))
        if max(leaves, default=0) in self.computed:  # so there is a constant among them
            numbers = [self.terms[t].constant for t in leaves]
            self.constants.append((slice(start, self.size), numbers))
        return start

    def reserve(self, count: int) -> int:
        self.size += count * self.rows
        return self.size - count * self.rows

    def allocate(self, terms: Sequence[int]) -> int:
        start = self.reserve(len(terms))
        self.lanes.update(zip(terms, itertools.count(start, self.rows)))
        return start

    def fixed(self, numbers: Sequence[float]) -> int:
        start = self.reserve(-(-len(numbers) // self.rows))
        self.constants.append((slice(start, start + len(numbers)), numbers))
        return start

    def in_lanes(self, t: int) -> int:
        """Where a term's lanes are. A shared number is first spread across some."""
        if t not in self.lanes:
            if self.terms[t].op == "constant":
                self.lanes[t] = self.fixed([self.terms[t].constant] * self.rows)
            else:  # every row picks entry 1 of two
                self.add_pick(t, self.ones, self.table([t, t]))
        return self.lanes[t]

    def side_by_side(self, terms: Sequence[int]) -> int:
        """Where these terms' lanes follow one another. If they do not, they are copied."""
        places = [self.in_lanes(t) for t in terms]
        if all(b - a == self.rows for a, b in itertools.pairwise(places)):
            return places[0]
        start = self.size
        for t, place in zip(terms, places, strict=True):
            self.add_fold(ops.ADD, t, self.reserve(1), [place])  # the sum of one term
        return start

    def add_scalars(self, op: Op, members: list[int]) -> None:
        operands = [[self.in_lanes(i) for i in self.terms[t].operands] for t in members]
        self.allocate(members)

        # Terms whose operands follow one another in memory make one long loop.
        def run(k: int) -> tuple[list[int], list[bool]]:
            wants = [i in self.needs_grad for i in self.terms[members[k]].operands]
            return [place - k * self.rows for place in operands[k]], wants

        if op in ops.OPS or isinstance(op, Builtin):
            rules = {"forward": op.forward, "derivatives": op.derivatives}
            kernel = address(kernels.elementwise, **rules, PLACES=tuple(range(len(operands[0]))))
        else:
            kernel = self.in_python.kernel(op, len(operands[0]))
        for (_, wants), places in itertools.groupby(range(len(members)), run):
            first, *rest = places
            fields = [(1 + len(rest)) * self.rows, self.lanes[members[first]], *operands[first]]
            self.forward.append([kernel, -1, *fields])
            if members[first] in self.needs_grad:
                self.backward += [[kernel, k, *fields] for k, want in enumerate(wants) if want]

    def add_folds(self, op: Op, members: list[int]) -> None:
        operands = [[self.in_lanes(i) for i in self.terms[t].operands] for t in members]
        for t, places in zip(members, operands, strict=True):
            self.add_fold(op, t, self.allocate([t]), places)

    def add_fold(self, op: Op, t: int, out: int, places: list[int]) -> None:
        self.emit(t, address(kernels.fold, forward=op.forward), out, len(places), *places)

    def add_lookups(self, members: list[int]) -> None:
        columns, indices = zip(*(self.terms[t].operands for t in members), strict=True)
        places = list(map(self.in_lanes, indices))
        for t, column, index in zip(members, columns, places, strict=True):
            self.add_pick(t, index, self.tables[column])

    def table(self, entries: Sequence[int]) -> tuple[int, int, int]:
        shared = all(map(self.shared.__contains__, entries))  # as in an embedding
        places = list(map(self.shared.__getitem__ if shared else self.in_lanes, entries))
        return int(not shared), len(places), self.fixed(places)

    def add_pick(self, t: int, index: int, table: tuple[int, int, int]) -> None:
        self.emit(t, address(kernels.pick), self.allocate([t]), index, *table)

    def emit(self, t: int, kernel: int, *fields: int) -> None:
        self.forward.append([kernel, 0, self.rows, *fields])
        if t in self.needs_grad:
            self.backward.append([kernel, 1, self.rows, *fields])

    def add_layer(self, members: list[int]) -> None:
        units = list(map(self.unit, members))
        xs = ops.DOT.arguments(self.terms[members[0]].operands)[1]
        x, out, rows = self.side_by_side(xs), self.allocate(members), self.rows
        js, ks = [self.units[unit] for unit in units], range(len(xs))
        regular = all(b - a == len(ks) + 1 for a, b in itertools.pairwise(js))
        shape = [rows, out, x, len(js), len(ks)]
        if regular and rows * len(js) * len(ks) >= BLAS_PRODUCTS and gemm():
            fields = [*shape, self.ones, js[0], gemm()]
            forward, to_x, to_w = ([address(kernels.large_product), k, *fields] for k in range(3))
        else:
            forward = [address(kernels.product), 0, *shape, *js, *ks]
            to_x = [address(kernels.product), 1, rows, x, out, len(ks), len(js), *ks, *js]
            to_w = [address(kernels.weight_gradients), *shape, self.ones, *js]
        self.forward.append(forward)
        if not self.needs_grad.isdisjoint(xs):
            self.backward.append(to_x)
        if not self.needs_grad.isdisjoint(itertools.chain(*units)):
            self.backward.append(to_w)


def address(kernel: Any, **rules: Any) -> int:
    return build(kernel, **rules).address


@functools.cache
def gemm() -> int:
    """The address of SciPy's matrix product, or 0 where `call_gemm` cannot use one."""
    try:
        found = int(get_cython_function_address("scipy.linalg.cython_blas", "dgemm"))
    except ImportError:
        return 0
    return found if sys.byteorder == "little" else 0


def assemble(instructions: Iterable[Instruction]) -> NDArray[np.int64]:
    words = ([kernel, 2 + len(fields), *fields] for kernel, *fields in instructions)
    return np.fromiter(itertools.chain(*words, [0]), np.int64)


def aligned_zeros(size: int) -> Floats:
    """Zeros that start on a cache line, so that no eight lanes straddle two."""
    zeros = np.zeros(size + WIDTH)
    return zeros[-zeros.ctypes.data % 64 // 8 :][:size]
