import pytest
from hypothesis import given

import nn
from engine import Op, Value, gradcheck
from tests import graphs

wrong = Op("wrong", lambda x: x**2, lambda x, out: 2.002 * x)


@given(graphs.programs, graphs.points)
def test_right_gradients_pass(program, point):
    assert gradcheck(lambda *values: graphs.run(program, values), point)


@pytest.mark.parametrize(
    ("f", "x"),
    [(Value.log, 1e-9), (Value.sin, 1e6), (lambda x: x**3, 0), (lambda x: x * x, 1e12)],
)
def test_right_gradients_pass_at_any_scale(f, x):
    assert gradcheck(f, [x])


@pytest.mark.parametrize("x", [1e-9, 0.5, 1e9])
@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_a_slightly_wrong_gradient_fails_at_any_scale(x, scale):
    assert not gradcheck(lambda v: scale * wrong(v), [x])


def test_the_table_marks_the_input_at_fault():
    _, first, second = str(gradcheck(lambda a, b: a + wrong(b), [1, 2])).splitlines()
    assert first.endswith("ok")
    assert second.split() == ["1", "2", "4.004", "4", "DIFFERS"]


def test_nan_and_a_cut_graph_fail():
    assert not gradcheck(Op("nan", lambda x: x, lambda x, out: float("nan")), [1])
    assert not gradcheck(lambda x: Value(x.data**2), [1])


def test_other_values_keep_their_gradients():
    w = Value(2)
    w.grad = 7.0
    assert gradcheck(lambda x: w * x, [1])
    assert w.grad == 7


@pytest.mark.parametrize(("activation", "right"), [("tanh", True), (wrong, False)])
def test_a_models_own_weights_are_nudged_and_put_back(activation, right):
    model = nn.MLP(1, [2, 1], activation, seed=0)
    before = repr(model.parameters())
    check = gradcheck(lambda *_: nn.mse(model([1]), 3), model.parameters())
    assert (bool(check), repr(model.parameters())) == (right, before)
    assert all(row.nudged for row in check.rows)


def test_a_point_that_the_function_never_uses_is_refused():
    model = nn.MLP(1, [1])
    with pytest.raises(ValueError, match="does not depend"):
        gradcheck(lambda *_: model([1])[0], [p.data for p in model.parameters()])
