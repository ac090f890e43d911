import itertools
import math
import pickle
import random
from collections import namedtuple

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings

import engine
from engine import Op, Value, grad, gradients, jacobian, topological_order, value_and_grad
from tests import graphs
from tests.operations import EVERY_OP, EXACT, sample_inputs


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


def test_gradients_of_arrays_are_arrays():
    x = np.array([1.0, 2.0])
    squares = grad(lambda v: (v * v).sum())
    assert [g.data for g in squares(x) + grad(np.sum)(x)] == [3, 5]
    assert [v.data for v in x - 0.1 * squares(x)] == [0.8, 1.6]
    cube = np.arange(12).reshape(2, 3, 2)
    np.testing.assert_array_equal(
        value_and_grad(lambda v: (v * v).sum())(cube)[1], 2.0 * cube, strict=True
    )


def test_a_gradient_has_the_shape_of_its_argument():
    assert value_and_grad(lambda p: p[0] * p[1])({0: 3.0, 1: 5.0}) == (15, {0: 5, 1: 3})
    Line = namedtuple("Line", "slope offset")
    point = {"W": [[1, 2], [3]], "line": Line(4, (5,)), "none": []}

    def f(p):
        return p["W"][0].pop() * p["W"][1][0] + p["line"].slope * p["line"].offset[0]

    expected = {"W": [[0, 3], [2]], "line": Line(5, (4,)), "none": []}
    assert value_and_grad(f)(point) == (26, expected)
    assert grad(f)(point) == expected
    assert grad(f)(point)["line"].slope.data == 5


@pytest.mark.parametrize("inner", [jacobian, lambda f: lambda x: value_and_grad(f)(x)[1]])
def test_plain_floats_never_cut_an_outer_derivative(inner):
    assert grad(inner(lambda t: t**3))(2.0).data == 12
    assert grad(lambda x: inner(lambda t: x**2 * t)(5.0))(3.0).data == 6  # by a closure
    assert jacobian(inner(lambda t: t**3))(2.0) == 12
    assert grad(lambda x: x * math.exp(inner(lambda t: t * t)(0.5)))(1.0).data == math.e


def test_nor_does_the_value_beside_them():
    assert grad(lambda x: value_and_grad(lambda t: x)(1.0)[0])(2.0).data == 1


@settings(max_examples=25)
@given(graphs.programs, graphs.points)
@pytest.mark.parametrize("outputs", [2, 5], ids=["reverse", "forward"])
def test_jacobians_and_hessians_agree_with_mpmath(outputs, program, point):
    def output(k, m=None):
        return lambda *xs: graphs.run(program[k:], xs[k % 3 :] + xs[: k % 3], m)

    def f(xs):
        return [output(k)(*xs) for k in range(outputs)]

    def exact(k, *places):
        return exact_derivative(output(k, OnMpmath()), point, places)

    first = [[exact(k, i) for i in range(3)] for k in range(outputs)]
    np.testing.assert_allclose(jacobian(f)(point), first, rtol=1e-8, atol=1e-9)
    # One gradient has as many outputs as inputs, and two have more.
    some = range(outputs // 2)
    second = [[[exact(k, i, j) for j in range(3)] for i in range(3)] for k in some]
    found = jacobian(lambda xs: [grad(lambda v, k=k: f(v)[k])(xs) for k in some])(point)
    np.testing.assert_allclose(found, second, rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("repeats", [1, 3], ids=["reverse", "forward"])
def test_a_jacobian_keeps_the_rules_at_the_edges_and_changes_no_grad(repeats):
    w = Value(2)
    found = jacobian(lambda v: [(v[0].relu() ** 0.5) * w + v[1] ** 3, 7] * repeats)([-1, -2])
    assert found == [[0, 12], [0, 0]] * repeats
    assert w.grad == 0


def test_a_jacobian_has_a_row_for_each_output_in_the_shape_of_the_argument():
    x = np.array([[1.0, 2.0], [3.0, 4.0]])
    for f in (lambda m: m.sum(0), lambda m: list(m.sum(0))):
        expected = np.array([[[1.0, 0], [1, 0]], [[0, 1], [0, 1]]])
        np.testing.assert_array_equal(jacobian(f)(x), expected, strict=True)
    assert jacobian(lambda p: {"area": p["a"] * p["b"]})({"a": 2, "b": 3}) == {
        "area": {"a": 3, "b": 2}
    }
    assert jacobian(lambda t: (t, t * t))(3) == (1, 6)
    [[W, b], _] = jacobian(lambda p: p[0] @ x[0] + p[1])([x, np.zeros(2)])
    assert (W.tolist(), b.tolist()) == ([[1, 2], [0, 0]], [1, 0])


def test_scipy_fits_a_damped_pendulum_through_the_jacobian():
    optimize = pytest.importorskip("scipy.optimize")

    def swing(constants):
        (gravity, damping, angle), speed, angles = constants, 0.0, []
        for _ in range(1000):
            speed -= 0.01 * (gravity * engine.math.sin(angle) + damping * speed)
            angle += 0.01 * speed
            angles.append(angle)
        return np.array(angles)

    readings = swing([9.81, 0.3, 1.0]) + np.random.default_rng(0).normal(0, 0.01, 1000)

    def residuals(constants):
        return swing(constants) - readings

    found = optimize.least_squares(residuals, [9.0, 0.5, 0.8], jac=jacobian(residuals))
    assert found.x == pytest.approx([9.81, 0.3, 1.0], rel=5e-3)
    assert found.x == pytest.approx(optimize.least_squares(residuals, [9.0, 0.5, 0.8]).x, rel=1e-6)


def test_scipy_solves_rosenbrock():
    optimize = pytest.importorskip("scipy.optimize")
    f = value_and_grad(lambda x: sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2))
    start = np.array([-1.2, 1, 0.5])
    assert f(start)[1] == pytest.approx(optimize.rosen_der(start))
    for method in ("BFGS", "L-BFGS-B", "CG"):
        found = optimize.minimize(f, start, jac=True, method=method, tol=1e-12)
        assert found.x == pytest.approx([1] * 3, abs=1e-5)


@pytest.mark.parametrize("method", ["BFGS", "L-BFGS-B", "CG", "SLSQP", "trust-constr"])
def test_a_solver_that_is_given_grad_is_pointed_to_value_and_grad(method):
    optimize = pytest.importorskip("scipy.optimize")

    def f(x):
        return (x[0] - 1) ** 2 + (x[1] + 2) ** 2

    with pytest.raises(TypeError, match=r"minimize\(value_and_grad\(f\), x, jac=True\)"):
        optimize.minimize(f, [0, 0], jac=grad(f), method=method)
    assert optimize.minimize(f, [0, 0], jac=jacobian(f)).x == pytest.approx([1, -2], abs=1e-5)
    assert optimize.check_grad(f, grad(f), np.zeros(2)) < 1e-6


def test_a_long_loop_of_inner_derivatives_is_differentiated():
    def descend(x):
        for _ in range(6000):  # minutes, if each step looked at all the earlier ones
            x = x - 0.0001 * jacobian(lambda t: t * t)(x)
        return x

    assert grad(descend)(1.0).data == pytest.approx(0.9998**6000)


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
        (lambda: grad(grad(lambda v: v[0] * v[1]))([1, 2]), r"jacobian\(grad\(f\)\)"),
        (lambda: grad(sum)({1, 2}), "in order"),
        (lambda: grad(sum)(np.ma.masked_equal([1, 2], 2)), "real number"),
        (lambda: grad(math.exp)(1), r"v\.exp\(\)"),
        (lambda: grad(abs)("1"), "real number"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises(TypeError, match=message):
        mistake()


@pytest.mark.parametrize("name", sorted({*engine.math.__all__} - {"e", "pi"}))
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
