"""Small models that use a weight several times, and their gradients worked out with NumPy."""

import random

import numpy as np

import nn
from engine import Value, dot, mean


class Rnn(nn.Module):
    def __init__(self, seed=0):
        self.cell, self.out = nn.Layer(3, 2, seed=seed), nn.Layer(2, 2, "linear", seed=1)

    def __call__(self, xs):
        h = [0.0, 0.0]
        for x in xs:
            h = self.cell([x, *h])
        return self.out(h)


def sequence(steps, seed=0):
    rng = random.Random(seed)
    return [rng.choice([-1.0, 1.0]) for _ in range(steps)]


def by_hand(model, xs, target):
    """Backpropagation through time: each step's ∂loss/∂z, and its share of ∂loss/∂W."""
    W, b = np.array(model.cell.weights), np.array(model.cell.biases)
    V, c = np.array(model.out.weights), np.array(model.out.biases)
    states = [np.zeros(2)]
    for x in xs:
        states.append(np.tanh(W @ [x, *states[-1]] + b))
    exps = np.exp(V @ states[-1] + c)
    upstream = V.T @ (exps / exps.sum() - np.eye(2)[target])
    deltas, shares = [], []
    for t in reversed(range(len(xs))):
        delta = upstream * (1 - states[t + 1] ** 2)
        deltas.insert(0, delta)
        shares.insert(0, np.outer(delta, [xs[t], *states[t]]))
        upstream = W[:, 1:].T @ delta
    return np.array(deltas), np.array(shares)


class Slide(nn.Module):
    """A kernel of two weights, moved along a row."""

    def __init__(self):
        self.kernel = nn.Layer.from_weights([[1.0, -0.5]], [0.1], "relu")
        self.out = nn.Layer(1, 2, "linear", seed=1)

    def __call__(self, x):
        found = [self.kernel(x[i : i + 2])[0] for i in range(len(x) - 1)]
        return self.out([mean(found)])


class Lstm(nn.Module):
    """One cell, written with `dot`. Its state and its gates have labels."""

    def __init__(self, seed=0):
        rng = random.Random(seed)
        self.gates = {
            name: [Value(rng.uniform(-1, 1), f"w{name}{i}", kind="parameter") for i in range(3)]
            for name in "figo"
        }

    def __call__(self, xs):
        h = c = 0.0
        for t, x in enumerate(xs):
            z = {name: dot(weights, [x, h, 1.0]) for name, weights in self.gates.items()}
            f, i, o = (z[name].sigmoid().named(f"{name}{t}") for name in "fio")
            g = z["g"].tanh().named(f"g{t}")
            c = (f * c + i * g).named(f"c{t}")
            h = (o * c.tanh()).named(f"h{t}")
        return [h]


def step_xor():
    hidden = nn.Layer.from_weights([[1, 1], [1, 1]], [-0.5, -1.5], "step")
    return nn.MLP.from_layers([hidden, nn.Layer.from_weights([[1, -1]], [-0.5], "step")])
