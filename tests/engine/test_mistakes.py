"""Two mistakes in a hand-written loop are refused, and the right programs beside them run."""

import math
import operator
import random

import pytest

import nn
from engine import Op, Value, dot, gradients


def backward_through(model):
    (loss := nn.mse(model([1, 2]), 3)).backward()
    return loss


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
        p.grad = 0.0


@pytest.mark.parametrize("update", [by_a_number, with_decay, by_a_value, in_two_steps])
def test_an_update_that_moves_nothing_points_to_data(update):
    model = nn.MLP(2, [2, 1], seed=0)
    with pytest.raises(TypeError, match=r"W1\[0\]\[0\].*p\.data -= "):
        update(model, backward_through(model))


@pytest.mark.parametrize("update", [operator.isub, operator.iadd, operator.imul, operator.itruediv])
def test_so_does_that_of_a_lone_weight_at_its_second_step(update):
    w = Value(3)
    with pytest.raises(TypeError, match=r"p\.data -= "):
        for _ in range(2):
            (w * w).backward()
            for p in [w]:
                p = update(p, 0.1 * p.grad)


def test_positions_are_added_to_an_embedding():
    table = nn.Embedding.from_weights([[1, 2, 3]])
    for _ in range(3):
        e = table(0)
        for i in range(3):
            e[i] += math.sin(i)
        (e[0] * e[1]).backward()  # the last is never used
    assert [p.grad for p in table.parameters()] == pytest.approx([3 * (2 + math.sin(1)), 3, 0])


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
