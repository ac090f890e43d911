import itertools
import math
import pickle
import random

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings

import engine
from engine import Op, Value, grad, gradients, topological_order, value_and_grad
from tests import graphs
from tests.tables import EVERY_OP, EXACT, sample_inputs


def derivative(f, point, places):
    """∂ⁿf/∂x[i]∂x[j]..., by `gradients` of `gradients`."""
    xs = [Value(x) for x in point]
    y = f(*xs)
    for i in places:
        [y] = gradients(y, [xs[i]])
    return y.data


def exact_derivative(f, point, places):
    with mpmath.workdps(40):
        return float(mpmath.diff(f, point, [places.count(i) for i in range(len(point))]))


@pytest.mark.parametrize("op", EVERY_OP, ids=repr)
@pytest.mark.parametrize("order", [1, 2, 3])
def test_every_operation_agrees_with_mpmath(op, order):
    rng = random.Random(order)
    for _ in range(2):
        xs, smooth = sample_inputs(op, rng)
        fixed = xs[len(smooth) :]
        exact = EXACT[op.name](xs)
        for places in itertools.combinations_with_replacement(smooth, order):
            got = derivative(op, xs, places)
            expected = exact_derivative(lambda *v: exact(*v, *fixed), xs[: len(smooth)], places)  # noqa: B023
            assert got == pytest.approx(expected, rel=1e-9, abs=1e-11), places


class OnMpmath:
    dot = staticmethod(lambda ws, xs, b: mpmath.fdot(ws, xs) + b)
    total, maximum = staticmethod(sum), staticmethod(max)
    mean = staticmethod(lambda xs: sum(xs) / len(xs))

    def __getattr__(self, name):
        return getattr(mpmath, name)


@settings(max_examples=40)
@given(graphs.programs, graphs.points)
def test_random_graphs_agree_with_mpmath(program, point):
    for places in [(0,), (2,), (1, 1), (0, 2), (0, 0, 0), (0, 1, 2), (2, 2, 1)]:
        got = derivative(lambda *xs: graphs.run(program, xs), point, places)
        expected = exact_derivative(lambda *xs: graphs.run(program, xs, OnMpmath()), point, places)
        assert got == pytest.approx(expected, rel=1e-7, abs=1e-9)


@given(graphs.programs, graphs.points)
def test_gradients_are_those_of_backward_and_change_none(program, point):
    root = graphs.run(program, map(Value, point))
    nodes = topological_order(root)
    found = [g.data for g in gradients(root, nodes)]
    assert not any(node.grad for node in nodes)
    root.backward()
    assert found == pytest.approx([node.grad for node in nodes], rel=1e-12, nan_ok=True)


@pytest.mark.parametrize(
    ("f", "x", "expected"),
    [
        (lambda x: x**2, 0, [0, 2, 0]),
        (lambda x: x**3, 0, [0, 0, 6]),
        (lambda x: x**3, -2, [12, -12, 6]),
        (lambda x: x**1, 0, [1, 0, 0]),
        (lambda x: x**0, 0, [0, 0, 0]),
        (lambda x: 0**x, 2, [0, 0, 0]),
        (lambda x: x**0.5, 0, [math.inf, -math.inf, math.inf]),
        (lambda x: x.sqrt(), 0, [math.inf, -math.inf, math.inf]),
        (lambda x: x.relu() ** 0.5, -1, [0, 0, 0]),
        (lambda x: x.relu().sqrt(), -1, [0, 0, 0]),
        (lambda x: x.relu() ** 2, 3, [6, 2, 0]),
        (lambda x: x * x.detach(), 3, [3, 0, 0]),
        (lambda x: x, 3, [1, 0, 0]),
        (lambda x: 7, 3, [0, 0, 0]),
    ],
)
def test_edges(f, x, expected):
    found = [grad(f)(x), grad(grad(f))(x), grad(grad(grad(f)))(x)]
    assert [v.data for v in found] == expected


def test_nested_derivatives_keep_their_variables_apart():
    assert grad(lambda x: x * grad(lambda y: x + y)(x))(1.0).data == 1
    assert grad(lambda x: x * grad(lambda y: x * y)(x))(3.0).data == 6


def test_a_gradient_is_never_cut_from_the_graph():
    w, x = Value(2), Value(3)
    grad(lambda u: w * u**2)(x).backward()
    assert (w.grad, x.grad) == (6, 4)


def test_a_gradient_is_a_node_of_its_own():
    a, b = Value(2), Value(3)
    for p, g in zip([a, b], gradients(a * b, [a, b]), strict=True):
        p.data -= g.data
    assert (a.data, b.data) == (-1, 1)
    assert len(set(gradients((a + b).exp(), [a, b]))) == 2


def test_sequences_arrays_and_further_arguments():
    def f(v, k, *, shift=0):
        return k * v[0] * v[1] + shift

    for point in ([2, 5], (Value(2), 5), np.array([2, 5], np.uint8), iter([2, 5])):
        assert [g.data for g in grad(f)(point, 3, shift=1)] == [15, 6]
    assert value_and_grad(f)([2, 5], 3, shift=1) == (31, [15, 6])
    assert value_and_grad(lambda x: x * x)(np.float32(3)) == (9, 6)


def test_scipy_solves_rosenbrock():
    optimize = pytest.importorskip("scipy.optimize")
    f = value_and_grad(lambda x: sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2))
    start = np.array([-1.2, 1, 0.5])
    assert f(start)[1] == pytest.approx(optimize.rosen_der(start))
    for method in ("BFGS", "L-BFGS-B", "CG"):
        found = optimize.minimize(f, start, jac=True, method=method, tol=1e-12)
        assert found.x == pytest.approx([1] * 3, abs=1e-5)


def test_newtons_method_takes_linear_time_in_its_steps():
    x = Value(1)
    for _ in range(3000):  # each step's graph holds all the earlier ones
        x = x - (x * x - 2) / grad(lambda u: u * u - 2)(x)
    assert x.data == pytest.approx(math.sqrt(2))


def test_a_users_op_has_every_order_with_engine_math():
    softplus = Op(
        "softplus", lambda x: math.log1p(math.exp(x)), lambda x, out: 1 - engine.math.exp(-out)
    )
    cubic = Op("cubic", lambda x: max(x, 0) ** 3, lambda x, out: 3 * x**2 if x > 0 else 0)
    p = 1 / (1 + math.exp(-0.3))
    assert grad(grad(softplus))(0.3).data == pytest.approx(p * (1 - p))
    assert [grad(grad(cubic))(x).data for x in (2, -2)] == [12, 0]


def test_any_other_stays_first_order_and_says_how_to_change_that():
    sine = Op("sine", math.sin, lambda x, out: math.cos(x))
    assert grad(sine)(1).data == math.cos(1)
    with pytest.raises(TypeError, match=r"sine has no second derivative.*engine\.math"):
        grad(grad(sine))(1)
    with pytest.raises(TypeError, match="sine has no second derivative"):
        (grad(sine)(1) ** 2).backward()
    assert grad(lambda w: w * grad(sine)(1))(2).data == math.cos(1)  # it needs none


def test_data_changed_after_the_forward_pass():
    x = Value(3)
    y = x * x
    x.data = 10.0
    [slope] = gradients(y, [x])
    assert slope.data == 6
    with pytest.raises(TypeError, match="compute the result again"):
        gradients(slope, [x])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: gradients(Value(1), Value(1)), "list of Values"),
        (lambda: gradients(Value(1), [2.0]), "list of Values"),
        (lambda: grad(lambda x: [x, x])(1), "take one output"),
        (lambda: grad(math.exp)(1), r"v\.exp\(\)"),
        (lambda: grad(abs)("1"), "real number"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises(TypeError, match=message):
        mistake()


@pytest.mark.parametrize("name", engine.math.__all__)
def test_engine_math_gives_a_number_for_a_number_and_a_value_for_a_value(name):
    f, point = getattr(engine.math, name), [2, 3][: 1 + name.endswith("imum")]
    expected = float(EXACT[name](point)(*point))
    for numbers in (point, [np.uint8(x) for x in point]):
        assert type(f(*numbers)) is float
        assert f(*numbers) == pytest.approx(expected)
    assert f(Value(point[0]), *point[1:]).data == pytest.approx(expected)


def test_engine_math_names_a_fault():
    with pytest.raises(ValueError, match=r"log\(-1.0\).*above 0"):
        engine.math.log(-1.0)


SINE = Op("sine", math.sin, lambda x, out: math.cos(x))


def test_a_first_order_gradient_can_be_pickled():
    twin = pickle.loads(pickle.dumps(grad(SINE)(1)))
    assert twin.data == math.cos(1)
