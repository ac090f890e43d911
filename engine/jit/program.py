"""`Program`: a tape laid out in memory, with instructions to run it forward and backward."""

import functools
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from numba.extending import get_cython_function_address
from numpy.typing import NDArray

from engine import ops
from engine.jit import kernels
from engine.jit.compiler import build
from engine.jit.function import JitFunction
from engine.jit.interpreted import KERNEL, Interpreter
from engine.jit.kernels import BACKWARD, FORWARD, TO_WEIGHTS
from engine.jit.lowering import COLUMN, LOOKUP, Lowered
from engine.jit.memory import Layout, address_of, aligned_zeros
from engine.jit.schedule import (
    Group,
    computed_terms,
    groups_in_order,
    rows_per_block,
    terms_needing_grad,
)
from engine.operation import Builtin, Op

Instruction = list[int]  # a kernel's address, then the fields that its docstring lists
Unit = tuple[int, ...]  # the terms of one `dot`'s weights, and then that of its bias

BLAS_PRODUCTS = 400_000  # a BLAS is the quicker for a layer with this many multiplications a block
FOLDS = {ops.TOTAL: ops.ADD, ops.LARGEST: ops.MAXIMUM}  # how each combines two of its terms


@dataclass
class Loop:
    """One operation, done for `size` numbers that follow one another in memory."""

    op: Op
    term: int  # the first term that it works out
    size: int
    out: int  # where its results begin
    places: list[int]  # where each of its operands begins
    wants_grad: Sequence[bool] = ()  # which of the operands need a gradient

    def continues_with(self, places: list[int], wants_grad: list[bool]) -> bool:
        """Whether a term with such operands is just what the loop would do next."""
        if self.op is LOOKUP:  # a look-up has one table, so it stands alone
            return False
        next_places = [place + self.size for place in self.places]
        return places == next_places and wants_grad == self.wants_grad


class Layer(NamedTuple):
    """The `dot`s of several units with the same inputs, which make one matrix product."""

    x: int  # where the lanes of the inputs begin
    out: int  # where the lanes of the sums begin
    n_in: int
    n_out: int
    starts: list[int]  # where each unit's weights begin


class Products(NamedTuple):
    """A layer's instructions: for its sums, and for the gradients of its inputs and weights."""

    forward: Instruction
    to_inputs: Instruction
    to_weights: Instruction


class Program:
    """Works on a block of `rows` rows, in an array of `data` and one of `grads`.

    A term has the same place in both. The shared numbers come first, then the lanes of the inputs,
    and then all the rest. Gradients are computed only on the way to the `wanted` leaves.
    """

    def __init__(self, function: JitFunction, wanted: Iterable[int], total_rows: int) -> None:
        tape = function.tape
        groups = groups_in_order(tape)
        self.terms = tape.terms
        self.needs_grad = terms_needing_grad(tape, wanted)
        self.rows = rows_per_block(tape, total_rows)

        self.layout = Layout(self.rows)
        self.unit_starts: dict[Unit, int] = {}
        self.place_shared_numbers(tape, groups)
        self.shared_size = self.layout.size
        self.ones = self.layout.add_numbers([1.0] * self.rows)
        self.inputs_start = self.layout.add_lanes(tape.inputs)
        self.results_start = self.layout.size

        self.interpreter = Interpreter()
        self.forward: list[Instruction] = []
        self.backward: list[Instruction] = []  # these run last to first, as in the chain rule
        for group in groups:
            self.add_group(group)
        self.output_places = [self.lanes_of(t) for t in function.outputs]
        self.parameter_places = np.fromiter(map(self.layout.shared.get, tape.parameters), np.intp)
        self.code = assemble([*self.forward, *reversed(self.backward)])

        self.data = self.layout.new_data()
        self.grads = aligned_zeros(self.layout.size)
        self.interpreter.work_on(self.data, self.grads)

    def run(self, kernel: int, fields: NDArray[np.int64]) -> int:
        """Call the kernel at an address on this program's memory."""
        addresses = address_of(self.data), address_of(self.grads), address_of(fields)
        return self.interpreter.call(KERNEL(kernel), *addresses)

    def place_shared_numbers(self, tape: Lowered, groups: list[Group]) -> None:
        """A unit's weights lie side by side, and so do a layer's units, which makes a matrix."""
        dots = [t for group in groups if group.op is ops.DOT for t in group.members]
        shared: list[int] = []
        for unit in dict.fromkeys(map(self.unit_of, dots)):  # a unit may be used many times
            self.unit_starts[unit] = len(shared)
            shared.extend(unit)
        shared.extend(sorted(tape.loose))
        shared.extend(t for t in computed_terms(tape) if tape.is_constant(t))
        # A parameter starts as 0. Whoever runs the program puts its present number in.
        self.layout.add_shared(shared, [self.terms[t].constant for t in shared])

    def unit_of(self, dot: int) -> Unit:
        weights, _, bias = ops.DOT.arguments(self.terms[dot].operands)
        return (*weights, bias)

    def add_group(self, group: Group) -> None:
        if group.op is ops.DOT:
            self.add_layer(group.members)
        elif group.op is COLUMN:
            for t in group.members:
                self.layout.lanes[t] = self.add_table(self.terms[t].operands)
        else:
            self.add_loops(group.op, group.members)

    def add_loops(self, op: Op, members: list[int]) -> None:
        """Terms whose operands follow one another in memory make one long loop."""
        operand_places = {t: [self.lanes_of(i) for i in self.terms[t].operands] for t in members}
        self.layout.add_lanes(members)
        loops: list[Loop] = []
        for t, places in operand_places.items():
            wants_grad = [i in self.needs_grad for i in self.terms[t].operands]
            if loops and loops[-1].continues_with(places, wants_grad):
                loops[-1].size += self.rows
            else:
                loops.append(Loop(op, t, self.rows, self.layout.lanes[t], places, wants_grad))
        for loop in loops:
            self.add_loop(loop)

    def add_loop(self, loop: Loop) -> None:
        """Add a loop's instruction, and one that passes its gradient on if that is needed."""
        operand_count = len(loop.places)
        kernel = self.kernel_for(loop.op, operand_count)
        fields = [loop.size, loop.out, operand_count, *loop.places, *loop.wants_grad]
        self.forward.append([kernel, FORWARD, *fields])
        if loop.term in self.needs_grad:
            self.backward.append([kernel, BACKWARD, *fields])

    def kernel_for(self, op: Op, operand_count: int) -> int:
        if op is LOOKUP:
            return build(kernels.pick)
        if op in FOLDS:
            return build(kernels.fold, forward=FOLDS[op].forward)
        if op in ops.OPS or isinstance(op, Builtin):
            return build(
                kernels.elementwise,
                forward=op.forward,
                derivatives=op.derivatives,
                OPERANDS=tuple(range(operand_count)),
            )
        return self.interpreter.kernel_for(op, operand_count)

    def add_layer(self, members: list[int]) -> None:
        """Add the matrix products for some `dot`s that read the same inputs."""
        units = [self.unit_of(t) for t in members]
        _, inputs, _ = ops.DOT.arguments(self.terms[members[0]].operands)
        x = self.side_by_side(inputs)
        out = self.layout.add_lanes(members)
        starts = [self.unit_starts[unit] for unit in units]
        layer = Layer(x, out, n_in=len(inputs), n_out=len(units), starts=starts)

        if self.suits_blas(layer):
            self.add_biases(layer)
            products = self.products_by_blas(layer)
        else:
            products = self.products_by_kernels(layer)
        self.forward.append(products.forward)
        if not self.needs_grad.isdisjoint(inputs):
            self.backward.append(products.to_inputs)
        if not self.needs_grad.isdisjoint(chain.from_iterable(units)):
            self.backward.append(products.to_weights)

    def products_by_kernels(self, layer: Layer) -> Products:
        x, out, n_in, n_out, starts = layer
        rows = self.rows
        offsets = range(n_in)  # of the weights within a unit
        product = build(kernels.product)
        weight_gradients = build(kernels.weight_gradients)
        return Products(
            forward=[product, FORWARD, rows, out, x, n_out, n_in, *starts, *offsets],
            # Backward is the same product with the matrix transposed, so each pair swaps places.
            to_inputs=[product, BACKWARD, rows, x, out, n_in, n_out, *offsets, *starts],
            to_weights=[weight_gradients, self.ones, rows, out, x, n_out, n_in, *starts],
        )

    def suits_blas(self, layer: Layer) -> bool:
        is_one_matrix = all(b - a == layer.n_in + 1 for a, b in pairwise(layer.starts))
        is_large = self.rows * layer.n_out * layer.n_in >= BLAS_PRODUCTS
        return is_one_matrix and is_large and gemm() != 0

    def products_by_blas(self, layer: Layer) -> Products:
        x, out, n_in, n_out, starts = layer
        kernel = build(kernels.large_product)
        places = [self.ones, out, x, starts[0]]
        sizes = [self.rows, n_out, n_in, n_in + 1]
        fields = [gemm(), *places, *sizes, ord("N"), ord("T")]
        return Products(
            forward=[kernel, FORWARD, *fields],
            to_inputs=[kernel, BACKWARD, *fields],
            to_weights=[kernel, TO_WEIGHTS, *fields],
        )

    def add_biases(self, layer: Layer) -> None:
        """A BLAS leaves the biases out, so they are treated as a layer that has no inputs."""
        bias_places = [start + layer.n_in for start in layer.starts]
        products = self.products_by_kernels(layer._replace(n_in=0, starts=bias_places))
        self.forward.append(products.forward)
        if self.needs_grad:
            self.backward.append(products.to_weights)

    def add_table(self, entries: Sequence[int]) -> int:
        """Lay out the table that `kernels.pick` reads, and say where it is."""
        shared = self.layout.shared
        if all(t in shared for t in entries):  # as in an embedding
            stride = 0
            places = [shared[t] for t in entries]
        else:
            stride = 1
            places = [self.lanes_of(t) for t in entries]
        return self.layout.add_numbers([stride, len(entries), *places])

    def lanes_of(self, t: int) -> int:
        """Where a term's lanes begin. A shared number is first spread across some."""
        layout = self.layout
        if t in layout.lanes:
            return layout.lanes[t]
        if self.terms[t].op == "constant":
            layout.lanes[t] = layout.add_numbers([self.terms[t].constant] * self.rows)
        else:
            # A parameter changes, so every row looks it up, which also sums its gradient. The
            # lanes of ones serve as the index, and so the table needs a second entry.
            table = self.add_table([t, t])
            out = layout.add_lanes([t])
            self.add_loop(Loop(LOOKUP, t, self.rows, out, [table, self.ones]))
        return layout.lanes[t]

    def side_by_side(self, terms: Sequence[int]) -> int:
        """Where these terms' lanes follow one another. If they do not, they are copied."""
        places = [self.lanes_of(t) for t in terms]
        if all(b - a == self.rows for a, b in pairwise(places)):
            return places[0]
        start = self.layout.add_lanes(terms)
        for k, t in enumerate(terms):  # a copy is the sum of one term
            self.add_loop(Loop(ops.TOTAL, t, self.rows, start + k * self.rows, [places[k]]))
        return start


def assemble(instructions: Iterable[Instruction]) -> NDArray[np.int64]:
    """Join instructions into the one array that `kernels.execute` runs."""
    code = []
    for kernel, *fields in instructions:
        length = 2 + len(fields)
        code += [kernel, length, *fields]
    code.append(0)  # this marks the end
    return np.fromiter(code, np.int64, len(code))


@functools.cache
def gemm() -> int:
    """The address of SciPy's matrix product, or 0 where `large_product` cannot use one."""
    if sys.byteorder != "little":
        return 0
    try:
        return int(get_cython_function_address("scipy.linalg.cython_blas", "dgemm"))
    except ImportError:
        return 0
