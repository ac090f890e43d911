"""Predictions follow what a model's outputs mean, and refuse to guess it."""

from dataclasses import dataclass

import numpy as np
import pytest

import nn
from engine import total
from nn.xor import X, Y

AND = [0, 0, 0, 1]


class Ending(nn.Module):
    def __init__(self, n_out, ending):
        self.mlp, self.ending = nn.MLP(2, [8, n_out], seed=0), ending

    def __call__(self, x):
        return self.ending(self.mlp(x))


def softmax_by_hand(zs):
    return [z.exp() / total(z.exp() for z in zs) for z in zs]


@pytest.mark.parametrize("y", [Y, np.eye(2)[Y]], ids=["0 and 1", "one-hot"])
def test_mse_on_classes_gives_classes(y, jit):
    model = nn.MLP(2, [8, np.ndim(y)], seed=0)
    nn.fit(model, X, y, loss=nn.mse, epochs=200, jit=jit)
    assert nn.predict(model, X, jit=jit) == Y
    assert nn.accuracy(model, X, y) == nn.accuracy(model, X, Y) == 1
    np.testing.assert_allclose(nn.predict_proba(model, X), np.eye(2)[Y], atol=0.01)


@pytest.mark.parametrize("slopes", [2, [2, -1]])
def test_a_regression_gives_its_numbers(slopes, jit):
    xs, model = np.linspace(-1, 1, 9), nn.MLP(1, [np.size(slopes)], seed=0)
    ys = np.multiply.outer(xs, slopes) + 5
    nn.fit(model, xs, ys, loss=nn.mse, optimizer=nn.SGD(model.parameters(), 0.4), jit=jit)
    np.testing.assert_allclose(nn.predict(model, xs, jit=jit), ys, atol=1e-6, strict=True)
    with pytest.raises(ValueError, match="plain numbers"):
        nn.predict_proba(model, xs)


def test_a_regression_stays_one_through_a_batch_of_zeros_and_ones():
    model = nn.MLP(1, [1])
    for y in ([2, 3], [0, 1]):
        nn.fit(model, [0, 1], y, loss=nn.mse, epochs=1)
    assert nn.predict(model, [7]) == [model(7)[0].data]


@pytest.mark.parametrize(
    "sigmoid",
    [
        lambda z: z.sigmoid(),
        lambda z: 1 / (1 + (-z).exp()),
        lambda z: z.exp() / (z.exp() + 1),
        lambda z: (1 + (-z).exp()) ** -1,
        lambda z: 0.5 * (z / 2).tanh() + 0.5,
    ],
)
def test_a_sigmoid_ending_however_written_is_refused_as_a_logit(sigmoid, jit):
    model = Ending(1, lambda zs: sigmoid(zs[0]))
    with pytest.raises(ValueError, match=r'takes logits.*"linear"'):
        nn.fit(model, X, AND, loss=nn.binary_cross_entropy, jit=jit)
    nn.fit(model, X, AND, loss=nn.mse, jit=jit)
    assert nn.predict(model, X) == AND


@pytest.mark.parametrize("softmax", [nn.softmax, softmax_by_hand])
def test_a_softmax_ending_is_refused_as_logits(softmax):
    with pytest.raises(ValueError, match=r"cross_entropy takes logits.*probabilities"):
        nn.fit(Ending(2, softmax), X, Y)


def test_a_softmax_ending_gives_its_own_probabilities(jit):
    model = Ending(2, nn.softmax)
    nn.fit(model, X, Y, loss=lambda ps, target: -ps[target].log(), jit=jit)
    own = [[p.data for p in model(x)] for x in X]
    np.testing.assert_allclose(nn.predict_proba(model, X, jit=jit), own)
    with pytest.raises(ValueError, match="add up to 1"):
        nn.predict_proba(Ending(2, softmax_by_hand), X)


GATE = nn.Layer.from_weights([[2, 2]], [-3], "linear")


@dataclass(frozen=True)
class Frozen(nn.Module):
    gate: nn.Layer

    def __call__(self, x):
        return self.gate(x)


@pytest.mark.parametrize(
    "model", [nn.MLP.from_layers([GATE]), lambda x: GATE(x), GATE.__call__, Frozen(GATE)]
)
def test_a_lone_output_is_refused_with_a_line_that_works(model):
    with pytest.raises(ValueError, match="lone output") as refusal:
        nn.predict(model, X)
    answers = []
    for line in str(refusal.value).splitlines()[1:]:
        exec(line.strip(), scope := {"model": model})
        answers.append(nn.predict(scope["model"], [*X, [0.8, 0.8]]))
    assert answers == [[*AND, 1], [*AND, 0], pytest.approx([-3, -1, -1, 1, 0.2])]


def test_a_loss_of_your_own_tells_only_what_it_shows():
    model = nn.MLP(2, [1], seed=0)
    nn.fit(model, X, AND, loss=lambda z, t: 2 * nn.binary_cross_entropy(z, t), epochs=300)
    assert nn.predict(model, X) == AND
    nn.fit(model, X, AND, loss=lambda z, t: abs(z[0] - t), epochs=1)
    with pytest.raises(ValueError, match="lone output"):
        nn.predict(model, X)
    model = nn.MLP(2, [2], seed=0)
    nn.fit(model, X, [[2, 3]] * 4, loss=lambda z, t: abs(z[0] - t[0]) + abs(z[1] - t[1]), epochs=1)
    assert nn.predict(model, [[1, 1]]) == [[z.data for z in model([1, 1])]]


def test_a_stated_meaning_outlasts_fit_and_must_be_a_known_one():
    model = nn.MLP(2, [1], seed=0)
    model.output_meaning = "logits"
    nn.fit(model, X, [-1, -1, -1, 1], loss=nn.mse, epochs=300)
    assert nn.predict(model, X) == AND
    model.output_meaning = "logit"
    with pytest.raises(ValueError, match="one of"):
        nn.predict(model, X)


def test_a_refused_fit_notes_nothing():
    model = nn.MLP(2, [1])
    with pytest.raises(ValueError, match="row 3"):
        nn.fit(model, X, [0, 1, 0, 7], loss=nn.binary_cross_entropy)
    assert model.output_meaning is None
