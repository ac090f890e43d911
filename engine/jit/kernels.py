"""The native loops. Each carries out one instruction, for a whole block of rows.

A kernel takes two arrays, `data` and `grads`, and the instruction's fields. A term has a
number for each row, side by side, at the same place in both. A kernel returns False if it
meets something that is not finite. Python then redoes those rows, and raises what it should.
"""

# ruff: noqa: RUF005 (numba joins tuples with +, not with *)

from typing import Any

from engine.jit.simd import (
    WIDTH,
    across,
    add_product,
    alarm,
    call,
    call_gemm,
    gather,
    load,
    scatter,
    skip,
    spread,
    store,
)

# `compiler.build` supplies these, from an Op's declaration or from an optimizer.
forward: Any = None
derivatives: Any = None
rule: Any = None
PLACES: Any = None  # (0, 1, ...): one for each operand
SETTINGS: Any = None  # the same, one for each setting


def execute(data: Any, grads: Any, code: Any) -> bool:
    """Run instructions until a 0. Each is a kernel's address, its length, and its fields."""
    fine = True
    while code[0]:
        fine &= call(code[0], data, grads, skip(code, 2)) != 0
        code = skip(code, code[1])
    return fine


def elementwise(data: Any, grads: Any, fields: Any) -> bool:
    """Any scalar operation: forward or, if `which` names an operand, backward to that one."""
    which, count, out = gather(fields, (0, 1, 2), 0)
    operands, alarms = gather(fields, PLACES, 3), 0
    if which < 0:
        for i in range(count):
            data[out + i] = y = forward(*gather(data, operands, i))
            alarms |= alarm(y)
    else:
        input, places = fields[3 + which], operands + (out,)
        for i in range(count):
            local, upstream = derivatives(*gather(data, places, i))[which], grads[out + i]
            grads[input + i] += local * upstream if (local != 0) & (upstream != 0) else 0.0
    return not alarms


def fold(data: Any, grads: Any, fields: Any) -> bool:
    """Combine many terms into one, two at a time. Only a sum is ever run backward."""
    backward, rows, out, size = gather(fields, (0, 1, 2, 3), 0)
    alarms = 0
    for k in range(size):
        term = fields[4 + k]
        if backward:
            for row in range(rows):
                grads[term + row] += grads[out + row]
        else:
            for row in range(rows):
                x = data[term + row]
                data[out + row] = y = forward(data[out + row], x) if k else x
                alarms |= alarm(y)
    return not alarms


def pick(data: Any, grads: Any, fields: Any) -> bool:
    """For each row, the entry at that row's index. `stride` is 0 if the entries are shared.

    The entries' places are listed in `data`, from `table` on.
    """
    backward, rows, out, index, stride, size, table = gather(fields, (0, 1, 2, 3, 4, 5, 6), 0)
    for row in range(rows):
        k = data[index + row]
        if not (0 <= k < size and k == int(k)):
            return False
        entry = int(data[table + int(k)]) + row * stride
        if backward:
            grads[entry] += grads[out + row]
        else:
            data[out + row] = data[entry]
    return True


def product(data: Any, grads: Any, fields: Any) -> bool:
    """out[j] = Σ w[j][k] · x[k] + bias: a layer forward or, with w transposed, backward.

    w[j][k] lies at js[j] + ks[k]. Four sums grow at once, so each x is fetched once for four
    and the sums never leave the registers. Past the last j, that one is simply done again.
    """
    backward, rows, out, x, n_out, n_in = gather(fields, (0, 1, 2, 3, 4, 5), 0)
    js, ks, lanes = skip(fields, 6), skip(fields, 6 + n_out), grads if backward else data
    for a in range(0, n_out, 4):
        b, c, d = min(a + 1, n_out - 1), min(a + 2, n_out - 1), min(a + 3, n_out - 1)
        wa, wb, wc, wd = gather(js, (a, b, c, d), 0)
        for row in range(0, rows, WIDTH):
            oa, ob = out + a * rows + row, out + b * rows + row
            oc, od = out + c * rows + row, out + d * rows + row
            if backward:
                sa, sb, sc, sd = load(lanes, oa), load(lanes, ob), load(lanes, oc), load(lanes, od)
            else:
                sa, sb = spread(data[wa + n_in]), spread(data[wb + n_in])
                sc, sd = spread(data[wc + n_in]), spread(data[wd + n_in])
            for k in range(n_in):
                xs, w = load(lanes, x + k * rows + row), skip(data, ks[k])
                sa, sb = add_product(sa, spread(w[wa]), xs), add_product(sb, spread(w[wb]), xs)
                sc, sd = add_product(sc, spread(w[wc]), xs), add_product(sd, spread(w[wd]), xs)
            store(lanes, oa, sa)
            store(lanes, ob, sb)
            store(lanes, oc, sc)
            store(lanes, od, sd)
    return True


def weight_gradients(data: Any, grads: Any, fields: Any) -> bool:
    """grad w[j][k] += Σ upstream[j] · x[k] over the rows, two j by two k at a time.

    The bias is the weight after the last, on an input of 1.
    """
    rows, out, x, n_out, n_in, ones = gather(fields, (0, 1, 2, 3, 4, 5), 0)
    js = skip(fields, 6)
    for k in range(0, n_in + 1, 2):
        xa = x + k * rows if k < n_in else ones
        xb = xa + rows if k + 1 < n_in else ones
        for j in range(0, n_out, 2):
            ua, ub = out + j * rows, out + min(j + 1, n_out - 1) * rows
            aa = ab = ba = bb = spread(0.0)
            for row in range(0, rows, WIDTH):
                p, q = load(grads, ua + row), load(grads, ub + row)
                r, s = load(data, xa + row), load(data, xb + row)
                aa, ab = add_product(aa, p, r), add_product(ab, p, s)
                ba, bb = add_product(ba, q, r), add_product(bb, q, s)
            grads[js[j] + k] += across(aa)
            if k < n_in:
                grads[js[j] + k + 1] += across(ab)
            if j + 1 < n_out:
                grads[js[j + 1] + k] += across(ba)
                if k < n_in:
                    grads[js[j + 1] + k + 1] += across(bb)
    return True


def large_product(data: Any, grads: Any, fields: Any) -> bool:
    """The same three products by a BLAS. Unit j's weights and bias lie at w + j · (n_in + 1).

    A BLAS reads matrices by columns, so to it x is rows × n_in, and w is n_in × n_out.
    """
    which, rows, out, x, n_out, n_in, ones, w, gemm = gather(fields, (0, 1, 2, 3, 4, 5, 6, 7, 8), 0)
    step, N, T = n_in + 1, ord("N"), ord("T")
    xs, ws, upstream = skip(data, x), skip(data, w), skip(grads, out)
    if which == 0:
        for j in range(n_out):
            for row in range(0, rows, WIDTH):
                store(data, out + j * rows + row, spread(ws[j * step + n_in]))
        call_gemm(gemm, N, N, rows, n_out, n_in, xs, rows, ws, step, skip(data, out), rows)
    elif which == 1:
        call_gemm(gemm, N, T, rows, n_in, n_out, upstream, rows, ws, step, skip(grads, x), rows)
    else:
        call_gemm(gemm, T, N, n_in, n_out, rows, xs, rows, upstream, rows, skip(grads, w), step)
        for j in range(n_out):
            total = spread(0.0)
            for row in range(0, rows, WIDTH):
                total = add_product(total, load(upstream, j * rows + row), load(data, ones + row))
            grads[w + j * step + n_in] += across(total)
    return True


def update(data: Any, grads: Any, fields: Any) -> bool:
    """The optimizer's rule, for `count` weights. PLACES: the weights, then each memory."""
    count, settings = fields[0], gather(data, SETTINGS, fields[1])
    places, alarms = gather(fields, PLACES, 2), 0
    for i in range(count):
        old = gather(data, places, i)
        new = rule(*((old[0], grads[places[0] + i]) + old[1:] + settings))
        alarms |= alarm(scatter(data, places, i, new))
    return not alarms
