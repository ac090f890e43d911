"""The native loops. Each carries out one instruction, for a whole block of rows.

A kernel takes two arrays, `data` and `grads`, and the instruction's fields, which are whole
numbers. A term has a number for each row, side by side, at the same place in both arrays. A kernel
returns False if it meets something that is not finite. Python then redoes those rows, and raises
what it should.

numba compiles all of this, and the arrays are bare pointers, which have no Python type. The helpers
from `simd.py` take tuples as well as single items: `read(fields, (0, 1))` gives fields 0 and 1.
"""

# ruff: noqa: RUF005 (numba joins tuples with +, not with *)

from typing import Any

from engine.jit.simd import (
    WIDTH,
    Pointer,
    add_product,
    alarm,
    call,
    load,
    read,
    skip,
    spread,
    store,
    sum_of_lanes,
)

# The first field of most instructions says which way to run. Only `large_product` has a third way.
FORWARD = 0
BACKWARD = 1
TO_WEIGHTS = 2

# `compiler.build` supplies these, from an Op's declaration.
forward: Any = None
derivatives: Any = None
OPERANDS: Any = None  # (0, 1, ...), with a number for each operand


def execute(data: Pointer, grads: Pointer, code: Pointer) -> bool:
    """Run instructions until a 0. Each is a kernel's address, its own length, and its fields."""
    fine = True
    while code[0] != 0:
        kernel, length = read(code, (0, 1))
        fields = skip(code, 2)
        if not call(kernel, data, grads, fields):
            fine = False
        code = skip(code, length)
    return fine


def elementwise(data: Pointer, grads: Pointer, fields: Pointer) -> bool:
    """Any scalar operation. The fields are:

    0  FORWARD or BACKWARD
    1  how many numbers to work out
    2  where they go
    3  how many operands there are
    4… where each operand lies, and then for each whether it wants a gradient
    """
    direction, size, out, operand_count = read(fields, (0, 1, 2, 3))
    places = read(skip(fields, 4), OPERANDS)
    wants_grad = skip(fields, 4 + operand_count)

    if direction == FORWARD:
        operands = skip(data, places)
        alarms = 0
        for i in range(size):
            result = forward(*read(operands, i))
            data[out + i] = result
            alarms |= alarm(result)
        return alarms == 0

    operands_and_out = skip(data, places + (out,))
    for k in range(len(OPERANDS)):
        if not wants_grad[k]:
            continue
        input = fields[4 + k]
        for i in range(size):
            local = derivatives(*read(operands_and_out, i))[k]
            upstream = grads[out + i]
            # 0 · inf must give 0. Unlike `and`, `&` makes no jump, so rows can go side by side.
            neither_is_zero = (local != 0) & (upstream != 0)
            grads[input + i] += local * upstream if neither_is_zero else 0.0
    return True


def fold(data: Pointer, grads: Pointer, fields: Pointer) -> bool:
    """Combine many terms into one, two at a time. The fields are those of `elementwise`."""
    direction, size, out, operand_count = read(fields, (0, 1, 2, 3))
    places = skip(fields, 4)
    alarms = 0
    for k in range(operand_count):
        term = places[k]
        if direction == BACKWARD:  # only a sum is ever run backward, so each local derivative is 1
            for i in range(size):
                grads[term + i] += grads[out + i]
        else:
            for i in range(size):
                result = data[term + i]
                if k > 0:
                    result = forward(data[out + i], result)
                data[out + i] = result
                alarms |= alarm(result)
    return alarms == 0


def pick(data: Pointer, grads: Pointer, fields: Pointer) -> bool:
    """For each row, a table's entry at that row's index.

    The fields are those of `elementwise`, with the table and the index as operands. A table is:

    0  its stride: 1 if each entry has a lane for each row, and 0 if all rows share one number
    1  how many entries it has
    2… where each entry lies
    """
    direction, rows, out = read(fields, (0, 1, 2))
    table, index = read(fields, (4, 5))
    stride = int(data[table])
    entry_count = data[table + 1]
    places = skip(data, table + 2)
    for row in range(rows):
        k = data[index + row]
        is_an_index = 0 <= k < entry_count and k == int(k)
        if not is_an_index:
            return False
        entry = int(places[int(k)]) + row * stride
        if direction == BACKWARD:
            grads[entry] += grads[out + row]
        else:
            data[out + row] = data[entry]
    return True


def four(i: int, end: int, scale: int) -> tuple[int, int, int, int]:
    """Four numbers from i on, each times `scale`. At the `end`, the last one is simply repeated.

    >>> four(4, end=6, scale=10)
    (40, 50, 50, 50)
    """
    last = end - 1
    return (
        min(i, last) * scale,
        min(i + 1, last) * scale,
        min(i + 2, last) * scale,
        min(i + 3, last) * scale,
    )


def product(data: Pointer, grads: Pointer, fields: Pointer) -> bool:
    """out[j] = Σ w[j][k] · x[k] + bias: a layer forward or, with w transposed, backward.

    Four sums grow at once, so each x is fetched once for four, and the sums never leave the
    processor's registers. The fields are:

    0     FORWARD or BACKWARD
    1     how many rows there are
    2, 3  where out and x begin
    4, 5  how many outputs and inputs there are
    6…    `starts`, one for each j, and then `offsets`: w[j][k] lies at starts[j] + offsets[k]
    """
    direction, rows, out, x, n_out, n_in = read(fields, (0, 1, 2, 3, 4, 5))
    starts = skip(fields, 6)
    offsets = skip(starts, n_out)
    lanes = grads if direction == BACKWARD else data
    for j in range(0, n_out, 4):
        weights = skip(data, read(starts, four(j, n_out, 1)))
        outs = skip(lanes, four(j, n_out, rows))
        for row in range(0, rows, WIDTH):
            if direction == BACKWARD:  # a gradient adds to what is there already
                sums = load(outs, out + row)
            else:
                biases = read(weights, n_in)
                sums = spread(biases)
            for k in range(n_in):
                w = spread(read(weights, offsets[k]))
                sums = add_product(sums, w, load(lanes, x + k * rows + row))
            store(outs, out + row, sums)
    return True


def weight_gradients(data: Pointer, grads: Pointer, fields: Pointer) -> bool:
    """grad w[j][k] += Σ upstream[j] · x[k] over the rows, for four j and two k at a time.

    The bias is the weight after the last, on an input of 1. Field 0 says where some lanes of ones
    lie. The other fields are those of `product`, without the offsets.
    """
    ones, rows, out, x, n_out, n_in = read(fields, (0, 1, 2, 3, 4, 5))
    starts = skip(fields, 6)
    for j in range(0, n_out, 4):
        weight_grads = skip(grads, read(starts, four(j, n_out, 1)))
        upstream = skip(skip(grads, out), four(j, n_out, rows))
        for k in range(0, n_in + 1, 2):
            first_x = x + k * rows if k < n_in else ones
            second_x = first_x + rows if k + 1 < n_in else ones
            first_sums = spread((0.0, 0.0, 0.0, 0.0))
            second_sums = spread((0.0, 0.0, 0.0, 0.0))
            for row in range(0, rows, WIDTH):
                upstreams = load(upstream, row)
                first_sums = add_product(first_sums, upstreams, load(data, first_x + row))
                second_sums = add_product(second_sums, upstreams, load(data, second_x + row))
            # numba cannot add tuples item by item, so each sum is added as sum · 1.
            first = add_product(read(weight_grads, k), sum_of_lanes(first_sums), 1.0)
            store(weight_grads, k, first)
            if k < n_in:  # otherwise the first was the bias, and there is no second
                second = add_product(read(weight_grads, k + 1), sum_of_lanes(second_sums), 1.0)
                store(weight_grads, k + 1, second)
    return True


def large_product(data: Pointer, grads: Pointer, fields: Pointer) -> bool:
    """A layer's three products, without the biases, by a BLAS's `gemm`: c = 1 · a·b + 1 · c.

    0        FORWARD, BACKWARD (to the inputs) or TO_WEIGHTS
    1        the address of `gemm`
    2        where a 1 lies
    3, 4, 5  where out, x and w begin
    6, 7, 8  how many rows, outputs and inputs there are
    9        the step from one unit's weights to the next
    10, 11   the letters N and T, which tell `gemm` to take a matrix as it is, or transposed

    It reads matrices by columns, so to it x is rows × n_in, and w is n_in × n_out. It takes all
    its arguments as pointers, and has integers of 32 bits or of 64. Ours have 64, and lie in memory
    with the low bits first, so both kinds read the same number there, and the same letter.
    """
    direction, gemm = read(fields, (0, 1))
    one = skip(data, fields[2])
    places = read(fields, (3, 4, 5))
    out, x, w = skip(data, places)
    upstream, x_grad, w_grad = skip(grads, places)
    rows, n_out, n_in, step, N, T = skip(fields, (6, 7, 8, 9, 10, 11))
    if direction == FORWARD:  # out += x · w
        call(gemm, N, N, rows, n_out, n_in, one, x, rows, w, step, one, out, rows)
    elif direction == BACKWARD:  # x_grad += upstream · wᵀ
        call(gemm, N, T, rows, n_in, n_out, one, upstream, rows, w, step, one, x_grad, rows)
    else:  # w_grad += xᵀ · upstream
        call(gemm, T, N, n_in, n_out, rows, one, x, rows, upstream, rows, one, w_grad, step)
    return True
