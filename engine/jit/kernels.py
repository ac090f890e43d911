"""The native loops. Each carries out one instruction, for a whole block of rows.

A kernel takes two arrays, `data` and `grads`, and the instruction's fields. A term has a
number for each row, side by side, at the same place in both. A kernel returns False if it
meets something that is not finite. Python then redoes those rows, and raises what it should.

`elementwise`, `fold` and `pick` have the same fields: whether to run backward, how many numbers
to work out and where, how many operands there are, and their places. `elementwise` is also told
which of them want gradients.
"""

# ruff: noqa: RUF005 (numba joins tuples with +, not with *)

from typing import Any

from engine.jit.simd import WIDTH, across, add_product, alarm, call, load, read, skip, spread, store

# `compiler.build` supplies these, from an Op's declaration.
forward: Any = None
derivatives: Any = None
PLACES: Any = None  # (0, 1, ...): one for each operand


def execute(data: Any, grads: Any, code: Any) -> bool:
    """Run instructions until a 0. Each is a kernel's address, its length, and its fields."""
    fine = True
    while code[0]:
        fine &= call(code[0], data, grads, skip(code, 2)) != 0
        code = skip(code, code[1])
    return fine


def elementwise(data: Any, grads: Any, fields: Any) -> bool:
    """Any scalar operation."""
    backward, count, out, size = read(fields, (0, 1, 2, 3))
    places, alarms = read(skip(fields, 4), PLACES), 0
    operands, with_out = skip(data, places), skip(data, places + (out,))
    if not backward:
        for i in range(count):
            data[out + i] = y = forward(*read(operands, i))
            alarms |= alarm(y)
        return not alarms
    for k in range(len(PLACES)):
        input, wanted = fields[4 + k], fields[4 + size + k]
        for i in range(count if wanted else 0):
            local, upstream = derivatives(*read(with_out, i))[k], grads[out + i]
            grads[input + i] += local * upstream if (local != 0) & (upstream != 0) else 0.0
    return True


def fold(data: Any, grads: Any, fields: Any) -> bool:
    """Combine many terms into one, two at a time. Only a sum is ever run backward."""
    backward, count, out, size = read(fields, (0, 1, 2, 3))
    alarms = 0
    for k in range(size):
        term = fields[4 + k]
        if backward:
            for i in range(count):
                grads[term + i] += grads[out + i]
        else:
            for i in range(count):
                data[out + i] = y = forward(data[out + i], data[term + i]) if k else data[term + i]
                alarms |= alarm(y)
    return not alarms


def pick(data: Any, grads: Any, fields: Any) -> bool:
    """For each row, a table's entry at that row's index. See `Program.table`."""
    backward, rows, out, table, index = read(fields, (0, 1, 2, 4, 5))
    stride, size = int(data[table]), data[table + 1]
    for row in range(rows):
        k = data[index + row]
        if not (0 <= k < size and k == int(k)):
            return False
        entry = int(data[table + 2 + int(k)]) + row * stride
        if backward:
            grads[entry] += grads[out + row]
        else:
            data[out + row] = data[entry]
    return True


def four(i: int, end: int, step: int) -> tuple[int, int, int, int]:
    """Four numbers from i on, each times `step`. At the `end`, the last one is simply repeated."""
    a, b, c, d = min(i, end - 1), min(i + 1, end - 1), min(i + 2, end - 1), min(i + 3, end - 1)
    return a * step, b * step, c * step, d * step


def product(data: Any, grads: Any, fields: Any) -> bool:
    """out[j] = Σ w[j][k] · x[k] + bias: a layer forward or, with w transposed, backward.

    w[j][k] lies at js[j] + ks[k]. Four sums grow at once, so each x is fetched once for four
    and the sums never leave the registers.
    """
    backward, rows, out, x, n_out, n_in = read(fields, (0, 1, 2, 3, 4, 5))
    js, ks, lanes = skip(fields, 6), skip(fields, 6 + n_out), grads if backward else data
    for j in range(0, n_out, 4):
        ws, outs = skip(data, read(js, four(j, n_out, 1))), skip(lanes, four(j, n_out, rows))
        for row in range(0, rows, WIDTH):
            sums = load(outs, out + row) if backward else spread(read(ws, n_in))
            for k in range(n_in):
                sums = add_product(sums, spread(read(ws, ks[k])), load(lanes, x + k * rows + row))
            store(outs, out + row, sums)
    return True


def weight_gradients(data: Any, grads: Any, fields: Any) -> bool:
    """grad w[j][k] += Σ upstream[j] · x[k] over the rows, four j by two k at a time.

    The bias is the weight after the last, on an input of 1.
    """
    ones, rows, out, x, n_out, n_in = read(fields, (0, 1, 2, 3, 4, 5))
    for j in range(0, n_out, 4):
        ws = skip(grads, read(skip(fields, 6), four(j, n_out, 1)))
        upstream = skip(skip(grads, out), four(j, n_out, rows))
        for k in range(0, n_in + 1, 2):
            xa = x + k * rows if k < n_in else ones
            xb = xa + rows if k + 1 < n_in else ones
            first = second = spread((0.0, 0.0, 0.0, 0.0))
            for row in range(0, rows, WIDTH):
                first = add_product(first, load(upstream, row), load(data, xa + row))
                second = add_product(second, load(upstream, row), load(data, xb + row))
            store(ws, k, add_product(read(ws, k), across(first), 1.0))
            if k < n_in:
                store(ws, k + 1, add_product(read(ws, k + 1), across(second), 1.0))
    return True


def large_product(data: Any, grads: Any, fields: Any) -> bool:
    """The same three products without the biases, by a BLAS: c = 1 · a·b + 1 · c.

    It reads matrices by columns, so to it x is rows × n_in, and w is n_in × n_out. It takes all
    its arguments as pointers, and has integers of 32 bits or of 64. Ours have 64, and lie in memory
    with the low bits first, so both kinds read the same number there, and the same letter.
    """
    which, gemm = read(fields, (0, 1))
    one, out, x, w = skip(data, read(fields, (2, 3, 4, 5)))
    upstream, to_x, to_w = skip(grads, read(fields, (3, 4, 5)))
    rows, n_out, n_in, step, N, T = skip(fields, (6, 7, 8, 9, 10, 11))
    if which == 0:
        call(gemm, N, N, rows, n_out, n_in, one, x, rows, w, step, one, out, rows)
    elif which == 1:
        call(gemm, N, T, rows, n_in, n_out, one, upstream, rows, w, step, one, to_x, rows)
    else:
        call(gemm, T, N, n_in, n_out, rows, one, x, rows, upstream, rows, one, to_w, step)
    return True
