import copy
import math
import operator
import pickle
from fractions import Fraction

import numpy as np
import pytest

import engine
from engine import Value, dot, total

NUMBERS = [200, True, Fraction(1, 3), np.float32(0.1), np.uint8(200), np.True_, np.array(0.3)]
ARITHMETIC = [operator.add, operator.sub, operator.mul, operator.truediv, operator.pow]


@pytest.mark.parametrize("number", NUMBERS, ids=repr)
@pytest.mark.parametrize("operate", ARITHMETIC)
def test_numbers_become_python_floats_on_either_side(number, operate):
    for got, expected in [
        (operate(Value(1.1), number), operate(1.1, float(number))),
        (operate(number, Value(1.1)), operate(float(number), 1.1)),
        (Value(number), float(number)),
    ]:
        assert type(got.data) is float
        assert got.data == expected


@pytest.mark.parametrize(
    "bad",
    [
        "2",
        None,
        [1],
        1j,
        Value(1),
        np.complex64(1),
        np.array([1.0]),
        np.ma.masked,
        np.datetime64(1, "ns"),
        np.timedelta64(1, "ns"),
    ],
)
def test_anything_else_is_refused(bad):
    with pytest.raises(TypeError, match="real number"):
        Value(bad)


@pytest.mark.parametrize("children", [(Value(1),), [Value(1)], ()])
def test_micrograds_children_are_no_label(children):
    with pytest.raises(TypeError, match="label, a str"):
        Value(2.0, children)


@pytest.mark.parametrize("kind", ["weight", "Parameter", "", None, ["input"]])
def test_an_unknown_kind_is_refused(kind):
    with pytest.raises(ValueError, match=r'kind must be one of.*kind="parameter"'):
        Value(1.0, kind=kind)


@pytest.mark.parametrize("kind", ["input", "parameter", "constant", "result"])
def test_each_known_kind_is_kept(kind):
    assert Value(1.0, kind=kind).kind == kind


@pytest.mark.parametrize("other", ["2", None])
def test_arithmetic_with_anything_else_is_refused(other):
    with pytest.raises(TypeError, match="unsupported operand"):
        Value(1) + other


@pytest.mark.parametrize("cut", [float, math.exp])
def test_a_value_cannot_slip_out_of_the_graph(cut):
    with pytest.raises(TypeError, match=r"v\.exp\(\).*v\.data"):
        cut(Value(1))


def test_indexing_with_a_value_points_to_pick():
    with pytest.raises(TypeError, match=r"pick\(table, v\)"):
        [1, 2][Value(0)]


def test_comparisons_go_by_data():
    one, other, two = Value(1), Value(1), Value(2)
    assert [one == 1, one <= other, one != 2, one < two, one <= 1, one < 3] == [True] * 6
    assert [one > 1, one >= two, one == "1", bool(Value(0))] == [False] * 4
    assert max([one, two]) is two
    assert f"{two:.2f}" == "2.00"


def test_two_values_are_equal_only_if_they_are_one_node():
    a, b, c = values = [Value(0), Value(0), Value(0)]
    assert [a == a, a == b, a != b] == [True, False, True]
    assert [id(v) for v in values if v not in [b]] == [id(a), id(c)]
    assert values.index(c) == 2
    assert len(set(values)) == 3


@pytest.mark.parametrize("number", [np.uint8(200), np.float32(0.1), 200, Fraction(1, 3)], ids=repr)
def test_a_number_assigned_to_data_is_converted_before_any_arithmetic(number):
    a, x = Value(0), float(number)
    a.data = number
    for node, expected in [
        (a + a, x + x),
        (-a, -x),
        (dot([a], [Value(3)]), 3 * x),
        (total([a, a]), 2 * x),
    ]:
        assert (type(node.data), node.data) == (float, expected)
    (a * a).backward()
    assert (type(a.grad), a.grad, a.item()) == (float, 2 * x, x)


class Tagged(Value):
    pass


class Slotted(Value):
    __slots__ = ("tag",)


@pytest.mark.parametrize("kind", [Tagged, Slotted])
@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda v: pickle.loads(pickle.dumps(v))]
)
def test_a_copy_of_a_subclass_keeps_its_attributes(kind, clone):
    v = kind(2)
    v.tag = "mine"
    twin = clone(v)
    (twin * v).backward()
    assert (type(twin), twin.tag, twin.grad, v.grad) == (kind, "mine", 2, 2)


def test_a_node_can_be_inspected():
    a = Value(3, label="a")
    e = a * 2
    assert e.named("e") is e
    assert (e.op.name, e.local_grads, e.item()) == ("mul", (2, 3), 6)
    assert e.inputs[0] is a
    assert (a.op, a.inputs, e.detach().inputs) == (None, (), ())
    assert [v.kind for v in (e, *e.inputs)] == ["result", "input", "constant"]
    assert repr(e) == "Value(data=6.0, grad=0.0, label='e')"


def test_powers_of_negative_numbers_in_an_array_give_no_warning():
    negative = np.array([Value(-2)] * 200)  # enough for Python to specialise its comparisons
    assert {v.data for v in negative**2} == {4}


def test_object_arrays_carry_gradients():
    numbers, x = np.array([[0.1, 0.2], [0.3, -0.4]]), np.array([1.0, 2.0])
    W, scale = np.vectorize(Value)(numbers), Value(3)
    (scale * (np.tanh(W @ x) * scale)).mean().backward()
    h = np.tanh(numbers @ x)
    grads = [[w.grad for w in row] for row in W]
    np.testing.assert_allclose(grads, np.outer(9 * (1 - h**2) / 2, x))
    assert scale.grad == pytest.approx(6 * h.mean())
    assert [v.data for v in x * scale] == [3, 6]


@pytest.mark.parametrize(
    "f",
    [
        lambda x: np.tan(x).sum() + np.arctan(x).mean() * np.log1p(x * x).sum(),
        lambda x: x.std() + np.var(x, ddof=1) + x.std(axis=0)[1],
        lambda x: np.where(x > 0, x, 0.1 * x).sum() * np.where(x > 0, x, 0).sum(),
        lambda x: np.where(x[0, 0] > 0, x[0, 0], 0),
        lambda x: engine.math.exp(np.where(x[0, 1] > 0, 0, x[0, 1])) * x[0, 0],
    ],
)
def test_numpys_functions_give_what_they_give_on_floats(f):
    x = np.array([[0.3, -0.7], [1.1, 0.2], [-0.4, 0.9]])
    nudges = 1e-6 * np.eye(x.size).reshape(-1, *x.shape)
    value, slopes = engine.value_and_grad(f)(x)
    assert value == pytest.approx(float(f(x)))
    assert slopes.ravel() == pytest.approx([(f(x + h) - f(x - h)) / 2e-6 for h in nudges], abs=1e-7)
