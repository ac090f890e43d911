"""Right programs, which nothing may refuse or warn about. A warning would fail these tests."""

import math
import random

import numpy as np
import pytest

import nn
from engine import Value, dot, mean, total

rng = np.random.default_rng(0)
POINTS = rng.normal(size=(24, 2))
CLASSES = (POINTS[:, 0] > POINTS[:, 1]).astype(int)


class Net(nn.Module):
    """Two layers, with `between` to change the hidden units."""

    def __init__(self):
        self.lower, self.upper = nn.Layer(2, 6, seed=0), nn.Layer(6, 2, "linear", seed=1)

    def __call__(self, x):
        return self.upper(self.between(self.lower(x)))


class Dropout(Net):
    def between(self, hs):
        self.mask = [Value(2.0 * (random.random() > 0.5)) for _ in hs]
        return [h * keep for h, keep in zip(hs, self.mask, strict=True)]


class BatchNorm(Net):
    def __init__(self):
        super().__init__()
        self.gain, self.mean, self.variance = [Value(1) for _ in range(6)], [0.0] * 6, np.ones(6)

    def between(self, hs):
        self.mean = [0.99 * m + 0.01 * h.data for m, h in zip(self.mean, hs, strict=True)]
        hs = [h - m for h, m in zip(hs, self.mean, strict=True)]
        self.variance = 0.99 * self.variance + [0.01 * h.data**2 for h in hs]
        return [g * h / math.sqrt(v) for g, h, v in zip(self.gain, hs, self.variance, strict=True)]


class Frozen(Net):
    def between(self, hs):
        return [h.detach() for h in hs]


class Tied(Net):
    def between(self, hs):
        x = [dot([n.w[i] for n in self.lower.neurons], hs) for i in range(2)]
        return self.lower(x)


class Truncated(Net):
    last = 0.0

    def between(self, hs):
        hs[0] += 0.01 * self.last
        self.last = Value(hs[0].data)
        return hs


@pytest.mark.parametrize("kind", [Dropout, BatchNorm, Frozen, Tied, Truncated])
def test_it_trains_twice_and_comes_back_from_a_file(kind, tmp_path):
    random.seed(0)
    model = kind()
    optimizer = nn.Adam(model.parameters(), 0.03)
    for _ in range(2):
        nn.fit(model, POINTS, CLASSES, optimizer=optimizer, epochs=20)
    assert nn.accuracy(model, POINTS, CLASSES) > 0.85
    nn.save(model, tmp_path / "model.json")
    answers = []
    for each in (nn.load(tmp_path / "model.json", into=kind()), model):
        random.seed(1)
        answers.append(nn.predict_proba(each, POINTS))
    assert answers[0] == answers[1]


def test_two_heads_share_a_body_and_an_optimizer(jit):
    body = nn.Layer(2, 4, seed=0)
    heads = [nn.MLP.from_layers([body, nn.Layer(4, 2, "linear", seed=k)]) for k in (1, 2)]
    optimizer = nn.Adam([p for head in heads for p in head.parameters()], 0.05)
    for _ in range(5):
        for head, y in zip(heads, (CLASSES, 1 - CLASSES), strict=True):
            nn.fit(head, POINTS, y, optimizer=optimizer, epochs=10, jit=jit)
    assert nn.accuracy(heads[1], POINTS, 1 - CLASSES) > 0.9


class Critic(nn.Module):
    def __init__(self):
        self.w, self.b = Value(0.1, kind="parameter"), Value(0, kind="parameter")

    def __call__(self, x):
        return [self.w * x[0] + self.b]


@pytest.mark.parametrize("make", [Critic, lambda: nn.MLP(1, [4, 1], seed=1)])
def test_a_gan_moves_towards_its_data(make):
    generator, critic = nn.MLP(1, [1], seed=0), make()
    noise, real = POINTS[:12, :1], 3 + POINTS[12:, :1]

    def fooling(fake, target):
        return nn.binary_cross_entropy(critic(fake), target)

    for _ in range(4):
        fakes = [[generator(z)[0].data] for z in noise]
        y = [1] * 12 + [0] * 12
        nn.fit(critic, [*real, *fakes], y, loss=nn.binary_cross_entropy, epochs=25)
        nn.fit(generator, noise, [1] * 12, loss=fooling, epochs=25)
    assert generator([0])[0].data > 1


def test_a_vae_learns_to_rebuild_its_rows():
    class VAE(nn.Module):
        def __init__(self):
            self.encode, self.decode = nn.MLP(2, [4, 2], seed=0), nn.MLP(1, [4, 2], seed=1)
            self.noise = random.Random(0)

        def __call__(self, x):
            centre, log_spread = self.encode(x)
            self.z = centre + log_spread.exp() * Value(self.noise.gauss(0, 1))
            return self.decode([self.z]), centre, log_spread

    def loss(outputs, x):
        rebuilt, centre, log_spread = outputs
        prior = (centre**2 + (2 * log_spread).exp() - 1) / 2 - log_spread
        return nn.mse(rebuilt, x) + 0.05 * prior

    model = VAE()
    first, second = (nn.fit(model, POINTS, POINTS, loss=loss, epochs=40).loss for _ in range(2))
    assert second[-1] < 0.6 * first[0]
    assert nn.diagnose(model, POINTS, POINTS, loss=loss).findings == []


def test_positional_encodings_tell_an_order(jit):
    class Reader(nn.Module):
        def __init__(self):
            self.embed, self.mlp = nn.Embedding(900, 3, seed=0), nn.MLP(3, [6, 2], seed=0)

        def __call__(self, tokens):
            vectors = [self.embed(token) for token in tokens]
            for place, e in enumerate(vectors):
                for i in range(3):
                    e[i] += math.sin(2 * place + i)
            return [mean(zs) for zs in zip(*map(self.mlp, vectors), strict=True)]

    model, X, y = Reader(), [[800, 899], [899, 800]], [0, 1]
    assert nn.diagnose(model, X, y).findings == []
    nn.fit(model, X, y, jit=jit)
    assert nn.predict(model, X) == y


@pytest.mark.parametrize("loss", [nn.mse, lambda z, t: total([(z[0] - t) ** 2])])
def test_a_converged_model_may_be_fitted_again(loss, jit):
    xs = np.linspace(0, 100, 30)
    model, y = nn.Layer.from_weights([[0.25]], [0], "linear"), xs / 4 + rng.normal(size=30)
    history = nn.fit(model, xs, y, loss=loss, optimizer=nn.SGD(model.parameters(), 1e-5), jit=jit)
    assert 0.9 * history.loss[0] < history.loss[-1] < y.var() / 20
