"""Two mistakes in a hand-written loop are refused, and the right programs beside them run."""

import math
import operator
import random

import pytest

import nn
from engine import Op, Value, dot, gradients, value_and_grad


def by_a_number(model, loss):
    for p in model.parameters():
        p += -0.1 * p.grad


def with_decay(model, loss):
    for p in model.parameters():
        p -= 0.1 * (p.grad + 0.01 * p)


def by_a_value(model, loss):
    for p, g in zip(model.parameters(), gradients(loss, model.parameters()), strict=True):
        p -= 0.1 * g


def in_two_steps(model, loss):
    for p in model.parameters():
        p *= 0.99
        p -= 0.1 * p.grad
        p.data = min(p.data, 1.0)


def in_a_list(model, loss):
    ps = model.parameters()
    for i in range(len(ps)):
        ps[i] -= 0.1 * ps[i].grad


def rightly(model, loss):
    for p in model.parameters():
        p.data -= 0.1 * p.grad


def step(model, clearer, update):
    loss = nn.mse(model([1, 0]), 3)  # the weights on the second input get no gradient
    clearer.zero_grad()
    loss.backward()
    update(model, loss)
    return loss.data


@pytest.mark.parametrize("update", [by_a_number, with_decay, by_a_value, in_two_steps, in_a_list])
@pytest.mark.parametrize("by_optimizer", [False, True])
def test_zero_grad_points_to_data_after_an_update_that_moved_nothing(update, by_optimizer):
    model = nn.MLP(2, [2, 1], seed=0)
    clearer = nn.SGD(model.parameters(), 0.1) if by_optimizer else model
    first = step(model, clearer, update)
    with pytest.raises(TypeError, match=r"no weight has moved.*p\.data -= "):
        step(model, clearer, update)
    assert step(model, clearer, rightly) == first  # the mended loop runs on the same model
    assert step(model, clearer, rightly) < first


def test_it_is_noticed_after_right_updates_too():
    model = nn.MLP(2, [2, 1], seed=0)
    step(model, model, rightly)
    with pytest.raises(TypeError, match="no weight has moved"):
        for _ in range(3):
            step(model, model, by_a_number)


def test_an_optimizer_that_has_trained_before_notices_it_too():
    model = nn.MLP(2, [2, 1], seed=0)
    optimizer = nn.Adam(model.parameters())
    nn.fit(model, [[1, 0]], [3], loss=nn.mse, optimizer=optimizer, epochs=2)
    with pytest.raises(TypeError, match="no weight has moved"):
        for _ in range(3):
            step(model, optimizer, by_a_number)


@pytest.mark.parametrize("lr", [0, 0.25])
def test_an_optimizer_may_rest_while_another_steps(lr):
    w, b = Value(0), Value(1)
    stepping, resting = nn.SGD([w], lr), nn.SGD([b], lr)
    for _ in range(4):
        z = b
        z += w
        stepping.zero_grad()
        resting.zero_grad()
        (z * z).backward()
        stepping.step()
    assert (w.data, b.data) == ((1 - 2 * lr) ** 4 - 1, 1)


def test_a_step_need_not_move_a_weight():
    b = Value(1)
    optimizer = nn.SGD([b], lr=0)  # as at the start of a warm-up
    for _ in range(3):
        optimizer.zero_grad()
        z = b
        z += 1
        (z * z).backward()
        optimizer.step()
    assert (b.data, b.grad) == (1, 4)


IN_PLACE = {
    operator.iadd: operator.add,
    operator.isub: operator.sub,
    operator.imul: operator.mul,
    operator.itruediv: operator.truediv,
    operator.ipow: operator.pow,
}


@pytest.mark.parametrize("in_place", IN_PLACE)
def test_an_in_place_operator_makes_a_new_value_and_never_raises(in_place):
    w = Value(3)
    for _ in range(3):
        (w * w).backward()
        new = in_place(w, 2)
        assert (type(new), new.data, w.data) == (Value, IN_PLACE[in_place](3, 2), 3)


def test_what_one_function_drops_is_not_held_against_another():
    def f(v):
        v += 1
        return v.data

    a, z = Value(1), Value(2)
    (a * z).backward()
    assert f(a) == 2
    z += 1
    assert z.data == 3


@pytest.mark.parametrize("clears_first", [True, False])
def test_a_model_may_add_to_every_weight_that_it_trains(clears_first):
    table = nn.Embedding.from_weights([[5.0, 7.0]])
    for _ in range(40):
        if clears_first:
            table.zero_grad()
        e = table(0)
        e[0] += 1
        e[1] -= 1
        if not clears_first:
            table.zero_grad()
        dot(e, e).backward()
        for p in table.parameters():
            p.data -= 0.25 * p.grad
    assert table.weights == [pytest.approx([-1, 1])]


def test_gradients_may_be_looked_at_with_no_update():
    unit = nn.Neuron(1, seed=0)
    for x in (1, 2, 3):
        unit.zero_grad()
        z = unit.b
        z += unit.w[0] * x
        z.backward()
        assert (unit.w[0].grad, unit.b.grad) == (x, 1)


def test_positions_are_added_to_an_embedding():
    table = nn.Embedding.from_weights([[1, 2, 3]])
    for _ in range(3):
        e = table(0)
        for i in range(3):
            e[i] += math.sin(i)
        (e[0] * e[1]).backward()  # the last is never used
    assert [p.grad for p in table.parameters()] == pytest.approx([3 * (2 + math.sin(1)), 3, 0])


def test_a_sum_that_is_not_needed_may_be_dropped():
    def position(start):
        x, speed = start
        x += 0.1 * speed
        speed += -0.98
        return x

    assert [value_and_grad(position)([0, 1]) for _ in range(3)] == [(0.1, [1, 0.1])] * 3


def test_horners_rule():
    cs = [Value(2), Value(3), Value(4)]
    for _ in range(2):
        r = cs[0]
        for c in cs[1:]:
            r *= 5
            r += c
        r.backward()
    assert (r.data, [c.grad for c in cs], type(r)) == (69, [50, 10, 2], Value)


def test_a_function_may_add_to_its_argument():
    def f(x):
        x += 1
        return x

    x = Value(3)
    for _ in range(2):
        f(x).backward()
        assert (f(x).data, (f(x) * f(x)).data) == (4, 16)
    assert (x.data, x.grad) == (3, 2)


@pytest.mark.parametrize(
    "loss",
    [
        lambda w: (w - 1) ** 2,
        lambda w: w.log(),
        lambda w: dot([2], [3], w) ** 2,
        Op("cube", lambda x: x**3, lambda x, out: 3 * x**2),
    ],
)
def test_a_loss_that_is_built_once_is_refused_at_the_second_pass(loss):
    w = Value(3)
    L = loss(w)
    L.backward()
    first = w.grad
    L.backward()
    w.data -= 4
    with pytest.raises(ValueError, match=r"Compute the loss again.*detach\(\)"):
        L.backward()
    assert w.grad == 2 * first


def test_results_whose_own_leaves_have_not_moved_may_be_used_again():
    frozen, w = Value(2), Value(1)
    sample = Op("sample", lambda p: p + random.random(), lambda p, out: 1)
    features = [frozen * frozen, sample(frozen), (Value(math.nan) * 2).step()]
    for _ in range(3):
        for feature in features:
            (w * feature).backward()
        w.data += 1
    assert frozen.grad == (4 + 1) * (1 + 2 + 3)


def test_a_state_that_is_carried_through_fit_must_be_detached():
    class Recurrent(nn.Module):
        def __init__(self):
            self.cell, self.h = nn.Layer(3, 2, seed=0), [0.0, 0.0]

        def __call__(self, x):
            self.h = self.cell([x, *self.h])
            return self.h

    with pytest.raises(ValueError, match=r"detach\(\) any state"):
        nn.fit(Recurrent(), [0, 1, 1], [0, 1, 1], epochs=2)


def test_a_caret_is_no_power():
    for attempt in (lambda: Value(3) ^ 2, lambda: 2 ^ Value(3)):
        with pytest.raises(TypeError, match=r"write x \*\* 2"):
            attempt()
