import math
import operator
from fractions import Fraction

import numpy as np
import pytest

from engine import Value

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


@pytest.mark.parametrize("bad", ["2", None, [1], 1j, Value(1), np.complex64(1), np.array([1.0])])
def test_anything_else_is_refused(bad):
    with pytest.raises(TypeError, match="real number"):
        Value(bad)


def test_arithmetic_with_text_is_refused():
    with pytest.raises(TypeError, match="unsupported operand"):
        Value(1) + "2"


@pytest.mark.parametrize("cut", [float, math.exp])
def test_a_value_cannot_slip_out_of_the_graph(cut):
    with pytest.raises(TypeError, match=r"v\.exp\(\).*v\.data"):
        cut(Value(1))


def test_comparisons_go_by_data_and_hashing_by_identity():
    one, other, two = Value(1), Value(1), Value(2)
    assert [one == 1, one == other, one != two, one < two, one <= 1, one < 3] == [True] * 6
    assert [one > 1, one >= two, one == "1", bool(Value(0))] == [False] * 4
    assert max([one, two]) is two
    assert len({one, other}) == 2
    assert f"{two:.2f}" == "2.00"


def test_a_node_can_be_inspected():
    a = Value(3, label="a")
    e = a * 2
    assert e.named("e") is e
    assert (e.op.name, e.local_grads, e.item()) == ("mul", (2, 3), 6)
    assert e.inputs[0] is a
    assert (a.op, a.inputs, e.detach().inputs) == (None, (), ())
    assert [v.kind for v in (e, *e.inputs)] == ["result", "input", "constant"]
    assert repr(e) == "Value(data=6.0, grad=0.0, label='e')"


def test_object_arrays_carry_gradients():
    numbers, x = np.array([[0.1, 0.2], [0.3, -0.4]]), np.array([1.0, 2.0])
    W, scale = np.vectorize(Value)(numbers), Value(3)
    (scale * (np.tanh(W @ x) * scale)).mean().backward()
    h = np.tanh(numbers @ x)
    grads = [[w.grad for w in row] for row in W]
    np.testing.assert_allclose(grads, np.outer(9 * (1 - h**2) / 2, x))
    assert scale.grad == pytest.approx(6 * h.mean())
    assert [v.data for v in x * scale] == [3, 6]
