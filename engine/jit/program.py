"""`Program`: a tape laid out in memory, with instructions to run it forward and backward."""

import functools
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate, chain, count, groupby, pairwise

import numpy as np
from numba.extending import get_cython_function_address
from numpy.typing import NDArray

from engine import ops
from engine.jit import kernels
from engine.jit.compiler import build
from engine.jit.function import JitFunction
from engine.jit.interpreted import KERNEL, InPython
from engine.jit.lowering import COLUMN, LOOKUP
from engine.jit.simd import WIDTH
from engine.operation import Builtin, Op
from engine.tape.terms import items_at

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

    def __init__(self, recorded: JitFunction, wanted: Collection[int], most_rows: int) -> None:
        tape = recorded.tape
        self.terms, self.needs_grad = tape.terms, set(wanted)
        computed = range(tape.parameters.stop, len(tape.terms))
        fewest = max(FEWEST_ROWS, min(len(tape.parameters) // WEIGHTS_A_ROW, 256))
        fitting = max(CACHE_FLOATS // (len(tape.inputs) + len(computed) + 1), fewest)
        blocks = -(-most_rows // fitting)
        self.rows = -(-most_rows // (blocks * WIDTH)) * WIDTH  # blocks of equal size

        groups = self.schedule(computed)
        # A unit's weights lie side by side, and so do a layer's units.
        units = dict.fromkeys(self.unit(t) for op, dots in groups if op is ops.DOT for t in dots)
        constants = [t for t in computed if self.terms[t].op == "constant"]
        shared = [*chain(*units), *sorted(tape.loose), *constants]
        self.units = dict(zip(units, accumulate(map(len, units), initial=0), strict=False))
        self.shared = dict(zip(shared, count()))  # where each term lies, as a shared number
        self.lanes: dict[int, int] = {}  # and as lanes, or a column as a table
        self.numbers: dict[int, Sequence[float]] = {}  # what `data` starts with, by place
        self.size = 0
        self.fixed([self.terms[t].constant for t in shared])
        self.shared_size, self.ones = self.size, self.fixed([1.0] * self.rows)
        self.inputs = self.allocate(tape.inputs)
        self.results = self.size  # where the lanes of everything but the inputs begin

        self.in_python = InPython()
        self.forward: list[Instruction] = []
        self.backward: list[Instruction] = []
        for op, members in groups:
            if op is ops.DOT:
                self.add_layer(members)
            elif op is COLUMN:
                self.lanes |= {t: self.table(self.terms[t].operands) for t in members}
            else:
                self.add_loops(op, members)
        self.outputs = [self.in_lanes(t) for t in recorded.outputs]
        self.parameters = np.fromiter(map(self.shared.get, tape.parameters), np.intp)
        self.code = assemble([*self.forward, *reversed(self.backward)])
        self.in_python.memory = self.data, self.grads = zeros(self.size), zeros(self.size)
        for start, numbers in self.numbers.items():
            self.data[start : start + len(numbers)] = numbers

    def run(self, kernel: int, fields: NDArray[np.int64]) -> int:
        """Call the kernel at an address on this program's memory."""
        return self.in_python.call(KERNEL(kernel), *addresses(self.data, self.grads, fields))

    def schedule(self, computed: range) -> list[tuple[Op, list[int]]]:
        """Group like terms at the same depth: a layer's sums, then all its activations, ..."""
        depth, groups = [0] * len(self.terms), defaultdict(list)
        for t in computed:
            op, operands, _ = self.terms[t]
            if isinstance(op, Op):
                depth[t] = 1 + max(items_at(depth, operands))
                if op not in (ops.DETACH, ops.LARGEST) and not self.needs_grad.isdisjoint(operands):
                    self.needs_grad.add(t)
                reads = op.arguments(operands)[1] if op is ops.DOT else len(operands)
                groups[depth[t], op, reads].append(t)
        return [(key[1], groups[key]) for key in sorted(groups, key=lambda key: key[0])]

    def unit(self, dot: int) -> tuple[int, ...]:
        ws, _, bias = ops.DOT.arguments(self.terms[dot].operands)
        return (*ws, bias)

    def fixed(self, numbers: Sequence[float]) -> int:
        """Room for these numbers."""
        start, self.size = self.size, self.size + -(-len(numbers) // WIDTH) * WIDTH
        self.numbers[start] = numbers
        return start

    def allocate(self, terms: Sequence[int]) -> int:
        """Room for these terms' lanes, side by side."""
        start, self.size = self.size, self.size + len(terms) * self.rows
        self.lanes.update(zip(terms, count(start, self.rows)))
        return start

    def table(self, entries: Sequence[int]) -> int:
        """For `pick`: 1 if the entries have lanes, how many there are, and where each lies."""
        shared = all(map(self.shared.__contains__, entries))  # as in an embedding
        places = map(self.shared.__getitem__ if shared else self.in_lanes, entries)
        return self.fixed([not shared, len(entries), *places])

    def in_lanes(self, t: int) -> int:
        """Where a term's lanes are. A shared number is first spread across some."""
        if t not in self.lanes:
            if self.terms[t].op == "constant":
                self.lanes[t] = self.fixed([self.terms[t].constant] * self.rows)
            else:  # every row picks entry 1 of two
                places = [self.table([t, t]), self.ones]
                self.emit(t, LOOKUP, self.rows, self.allocate([t]), places)
        return self.lanes[t]

    def side_by_side(self, terms: Sequence[int]) -> int:
        """Where these terms' lanes follow one another. If they do not, they are copied."""
        places = [self.in_lanes(t) for t in terms]
        if all(b - a == self.rows for a, b in pairwise(places)):
            return places[0]
        start = self.allocate(terms)
        for k, t in enumerate(terms):  # a copy is the sum of one term
            self.emit(t, ops.TOTAL, self.rows, start + k * self.rows, [places[k]])
        return start

    def add_loops(self, op: Op, members: list[int]) -> None:
        """Terms whose operands follow one another in memory make one long loop."""
        operands = [[self.in_lanes(i) for i in self.terms[t].operands] for t in members]
        out, rows = self.allocate(members), self.rows

        def loop(k: int) -> tuple[object, list[bool]]:  # a look-up has one table, so stands alone
            wants = [i in self.needs_grad for i in self.terms[members[k]].operands]
            return k if op is LOOKUP else [place - k * rows for place in operands[k]], wants

        for (_, wants), (k, *rest) in groupby(range(len(members)), loop):
            self.emit(members[k], op, (1 + len(rest)) * rows, out + k * rows, operands[k], *wants)

    def emit(self, t: int, op: Op, size: int, out: int, places: list[int], *wants: bool) -> None:
        """Work out `size` numbers at `out` from operands at `places`, and pass t's gradient on."""
        if op is LOOKUP:
            kernel = build(kernels.pick)
        elif op in FOLDS:
            kernel = build(kernels.fold, forward=FOLDS[op].forward)
        elif op in ops.OPS or isinstance(op, Builtin):
            rules = {"forward": op.forward, "derivatives": op.derivatives}
            kernel = build(kernels.elementwise, **rules, PLACES=tuple(range(len(places))))
        else:
            kernel = self.in_python.kernel(op, len(places))
        fields = [size, out, len(places), *places, *wants]
        self.forward.append([kernel, False, *fields])
        if t in self.needs_grad:
            self.backward.append([kernel, True, *fields])

    def add_layer(self, members: list[int]) -> None:
        units = list(map(self.unit, members))
        xs = ops.DOT.arguments(self.terms[members[0]].operands)[1]
        x, out, rows = self.side_by_side(xs), self.allocate(members), self.rows
        js, n_out, n_in = [self.units[unit] for unit in units], len(units), len(xs)
        product, gradients = build(kernels.product), build(kernels.weight_gradients)
        regular = all(b - a == n_in + 1 for a, b in pairwise(js))
        if regular and rows * n_out * n_in >= BLAS_PRODUCTS and gemm():
            fields = [gemm(), self.ones, out, x, js[0], rows, n_out, n_in, n_in + 1, *b"NT"]
            forward, to_x, to_w = ([build(kernels.large_product), k, *fields] for k in range(3))
            biases = [rows, out, x, n_out, 0, *(j + n_in for j in js)]  # a layer with no inputs
            self.forward.append([product, False, *biases])
            if self.needs_grad:
                self.backward.append([gradients, self.ones, *biases])
        else:
            forward = [product, False, rows, out, x, n_out, n_in, *js, *range(n_in)]
            to_x = [product, True, rows, x, out, n_in, n_out, *range(n_in), *js]
            to_w = [gradients, self.ones, rows, out, x, n_out, n_in, *js]
        self.forward.append(forward)
        if not self.needs_grad.isdisjoint(xs):
            self.backward.append(to_x)
        if not self.needs_grad.isdisjoint(chain(*units)):
            self.backward.append(to_w)


@functools.cache
def gemm() -> int:
    """The address of SciPy's matrix product, or 0 where `large_product` cannot use one."""
    try:
        found = int(get_cython_function_address("scipy.linalg.cython_blas", "dgemm"))
    except ImportError:
        return 0
    return found if sys.byteorder == "little" else 0


def assemble(instructions: Iterable[Instruction]) -> NDArray[np.int64]:
    words = ([kernel, 2 + len(fields), *fields] for kernel, *fields in instructions)
    return np.fromiter(chain(*words, [0]), np.int64)


def addresses(*arrays: NDArray[np.number]) -> list[int]:
    return [array.ctypes.data for array in arrays]


def zeros(size: int) -> Floats:
    """Zeros that start on a cache line, so that no eight lanes straddle two."""
    room = np.zeros(size + WIDTH)
    return room[-room.ctypes.data % 64 // 8 :][:size]
