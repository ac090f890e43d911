"""The native loops. Each carries out one instruction, for a whole block of rows.

A kernel takes two arrays, `data` and `grads`, and the instruction's fields. A term has a
number for each row, side by side, at the same place in both. A kernel returns False if it
meets something that is not finite. Python then redoes those rows, and raises what it should.
"""

# ruff: noqa: RUF005 (numba joins tuples with +, not with *)

import math
from collections.abc import Callable
from typing import Any

from numba import int64

from engine.jit.simd import (
    FLOATS,
    INTS,
    WIDTH,
    across,
    add_product,
    alarm,
    call,
    chosen,
    gather,
    load,
    scatter,
    skip,
    spread,
    store,
)

SIGNATURE = int64(FLOATS, FLOATS, INTS)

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
            local, upstream = chosen(derivatives(*gather(data, places, i)), which), grads[out + i]
            grads[input + i] += local * upstream if (local != 0) & (upstream != 0) else 0.0
    return not alarms


def or_nan(f: Callable[..., float]) -> Callable[..., float]:
    """Native code has nobody to raise an error to, so a rule that refuses its input gives nan."""

    def guarded(*inputs: float) -> float:
        try:
            return f(*inputs)
        except Exception:
            return math.nan

    return guarded


def pick(data: Any, grads: Any, fields: Any) -> bool:
    """For each row, the table's entry at that row's index. `stride` is 0 for shared entries."""
    backward, rows, out, index, stride, size = gather(fields, (0, 1, 2, 3, 4, 5), 0)
    for row in range(rows):
        k = data[index + row]
        if not (0 <= k < size and k == int(k)):
            return False
        entry = fields[6 + int(k)] + row * stride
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


def update(data: Any, grads: Any, fields: Any) -> bool:
    """The optimizer's rule, for `count` weights. PLACES: the weights, then each memory."""
    count, settings = fields[0], gather(data, SETTINGS, fields[1])
    places, alarms = gather(fields, PLACES, 2), 0
    for i in range(count):
        old = gather(data, places, i)
        new = rule(*((old[0], grads[places[0] + i]) + old[1:] + settings))
        alarms |= alarm(scatter(data, places, i, new))
    return not alarms
