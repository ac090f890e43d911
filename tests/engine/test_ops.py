import math
import pickle
import random
from math import inf, nan

import mpmath
import numpy as np
import pytest

from engine import Op, Value, dot, maximum, mean, minimum, ops, pick, total
from tests.operations import CONSTANT, EVERY_OP, sample_inputs

cube = Op("cube", lambda x: x**3, lambda x, out: 3 * x**2)


def value_and_grads(f, *xs):
    values = [Value(x) for x in xs]
    out = f(*values)
    out.backward()
    return (out.data, *(v.grad for v in values))


@pytest.mark.parametrize("op", [op for op in EVERY_OP if op not in CONSTANT], ids=repr)
def test_local_derivatives_equal_finite_differences(op):
    rng = random.Random(0)
    for _ in range(25):
        xs, smooth = sample_inputs(op, rng)
        _, *grads = value_and_grads(op, *xs)
        for i in smooth:
            above, below = (op(*xs[:i], xs[i] + h, *xs[i + 1 :]).data for h in (1e-6, -1e-6))
            assert grads[i] == pytest.approx((above - below) / 2e-6, rel=1e-6, abs=1e-7)
        assert not any(grads[len(smooth) :])


@pytest.mark.parametrize("name", ["exp", "log", "sqrt", "sin", "cos", "tanh", "sigmoid"])
@pytest.mark.parametrize("x", [0.01, 0.7, 3.0])
def test_methods_equal_mpmath(name, x):
    exact = getattr(mpmath, name)
    expected = float(exact(x)), float(mpmath.diff(exact, x))
    assert value_and_grads(getattr(Value, name), x) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("f", "xs", "expected"),
    [
        (lambda x: x / 49, [49], (1.0, 1 / 49)),
        (lambda x: 1 - x, [3], (-2, -1)),
        (lambda x: 6 / x, [2], (3, -1.5)),
        (lambda x: +x - -x, [2], (4, 2)),
        (lambda x: 2**x, [3], (8, 8 * math.log(2))),
        (lambda x, y: x**y, [2, 3], (8, 12, 8 * math.log(2))),
        (lambda x: x**3, [-2], (-8, 12)),
        (lambda x: x**0, [0], (1, 0)),
        (lambda x: x**0, [5e-324], (1, 0)),
        (lambda x: x**1, [0], (0, 1)),
        (lambda x, y: x**y, [0, 2], (0, 0, 0)),
        (lambda x: x**0.5, [0], (0, inf)),
        (Value.sqrt, [0], (0, inf)),
        (Value.exp, [710], (inf, inf)),
        (lambda x: x**2, [1e200], (inf, 2e200)),
        (lambda x: x**3, [-1e200], (-inf, inf)),
        (lambda x: x**-1, [1e-200], (1e200, -inf)),
        (Value.tanh, [1000], (1, 0)),
        (Value.tanh, [-1000], (-1, 0)),
        (Value.sigmoid, [1000], (1, 0)),
        (Value.sigmoid, [-1000], (0, 0)),
        (Value.relu, [0], (0, 0)),
        (Value.relu, [inf], (inf, 1)),
        (abs, [0], (0, 0)),
        (abs, [-2], (2, -1)),
        (Value.step, [0], (0, 0)),
        (Value.step, [1e-300], (1, 0)),
        (maximum, [1, 1], (1, 0.5, 0.5)),
        (minimum, [1, 1], (1, 0.5, 0.5)),
        (maximum, [1, 2], (2, 0, 1)),
        (minimum, [1, 2], (1, 1, 0)),
        (lambda x: x.relu() ** 0.5, [-1], (0, 0)),
        (lambda x: (x.sqrt() - 1).relu(), [0], (0, 0)),
        (lambda x: x * x.detach(), [3], (9, 3)),
        (lambda a, b: dot([a, 2], [b, a], b), [3, 5], (26, 7, 4)),
        (lambda a, b: total(v for v in (a, b, a)), [3, 5], (11, 2, 1)),
        (lambda a, b: mean([a, b]), [3, 5], (4, 0.5, 0.5)),
        (lambda a, b: sum([a, b]), [3, 5], (8, 1, 1)),
        (lambda a, b: pick([a, b], 1), [3, 5], (5, 0, 1)),
    ],
)
def test_exact_values_and_gradients(f, xs, expected):
    assert value_and_grads(f, *xs) == expected


@pytest.mark.parametrize(
    ("f", "error", "message"),
    [
        (lambda: Value(0).log(), ValueError, r"log\(0.0\).*above 0"),
        (lambda: Value(-1).log(), ValueError, r"log\(-1.0\)"),
        (lambda: Value(-1).sqrt(), ValueError, r"sqrt\(-1.0\)"),
        (lambda: Value(-4) ** 0.5, ValueError, r"pow\(-4.0, 0.5\).*whole exponent"),
        (lambda: Value(-1e200) ** 2.5, ValueError, "pow"),
        (lambda: Value(1) / 0, ZeroDivisionError, r"div\(1.0, 0.0\)"),
        (lambda: 0 ** Value(-1), ZeroDivisionError, r"pow\(0.0, -1.0\)"),
        (lambda: dot([1, 2], [1, 2, 3]), ValueError, "2 inputs, got 3"),
        (lambda: mean([]), ValueError, "at least 1"),
        (lambda: pick([1, 2], -1), ValueError, "0 to 1, got -1"),
    ],
)
def test_a_fault_is_named_in_the_forward_pass(f, error, message):
    with pytest.raises(error, match=message):
        f()


@pytest.mark.parametrize("op", EVERY_OP, ids=repr)
def test_nan_goes_through_and_backward_never_raises(op):
    xs, smooth = sample_inputs(op, random.Random(1))
    out = value_and_grads(op, *[nan] * len(smooth), *xs[len(smooth) :])[0]
    assert out == 0 if op is ops.EQUAL else math.isnan(out)
    extremes = [0.0, -0.0, 5e-324, -1e308, 1e308, inf, -inf, nan, 1.0, -1.0, 0.5]
    rng = random.Random(2)
    for _ in range(300):
        try:
            out = op(*[Value(rng.choice(extremes)) for _ in xs])
        except (ValueError, ZeroDivisionError) as error:
            assert op.name in str(error)
            assert op.domain
        else:
            out.backward()
            assert all(type(x) is float for x in (out.data, *out.local_grads))


@pytest.mark.parametrize("f", [maximum, minimum])
def test_nan_wins_from_either_side(f):
    assert math.isnan(f(nan, 1).data)
    assert math.isnan(f(1, nan).data)


def test_fused_operations_make_one_node():
    xs = [Value(i) for i in range(1, 6)]
    for node in (dot(xs, xs), total(xs), mean(xs), xs[0] - xs[1], xs[0] / xs[1]):
        assert all(input.op is None for input in node.inputs)
    assert total([]).data == 0


def test_pick_takes_a_list_of_rows():
    rows = [[Value(1), Value(2)], [Value(3), 4]]
    assert pick(rows, 0) == pick(iter(rows), Value(0)) == rows[0]
    assert [v.data for v in pick(rows, np.int64(1))] == [3, 4]
    with pytest.raises(ValueError, match="0 to 1, got -1"):
        pick(rows, -1)


def test_a_users_op_joins_the_graph():
    hypot = Op("hypot", np.hypot, lambda a, b, out: [a / out, b / out])
    assert value_and_grads(lambda a, b: cube(hypot(a, b)), 3, 4) == pytest.approx((125, 45, 60))
    assert type(hypot(3, 4).data) is float
    assert pickle.loads(pickle.dumps(cube(2))).op is cube


def test_a_users_op_is_checked():
    with pytest.raises(ValueError, match="2 inputs but 1 derivatives"):
        Op("short", math.hypot, lambda a, b, out: a / out)(3, 4)
    with pytest.raises(ValueError, match=r"asin\(2.0\) is undefined"):
        Op("asin", math.asin, lambda x, out: 1 / math.cos(out))(2)
    with pytest.raises(TypeError, match=r"square needs derivatives\(\*inputs, out\)"):
        Op("square", lambda x: x * x, lambda x: 2 * x)(3)
    with pytest.raises(TypeError, match="complex"):
        Op("root", lambda x: x**0.5, lambda x, out: 0.5 / out)(-1)
