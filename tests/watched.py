"""Models to watch, each with a twin in NumPy that works out every variable and its gradient.

A twin passes each variable through `keep(name, array)`. To find a gradient, `keep` adds a tiny
imaginary number to one cell. The loss's imaginary part is then its slope, exact to rounding.
"""

import inspect

import numpy as np

import nn
from benchmarks.watching import loss_of_transformer
from engine import dot, total
from tests.shared_weights import Rnn, sequence

TINY = 1e-100


class Twin:
    def __init__(self, forward):
        self.forward, self.values = forward, {}
        forward(lambda name, array: self.values.setdefault(name, np.array(array)))

    def slopes(self, name, of="result"):
        """∂of/∂cell for each cell of a variable. The axes of `of` come last."""
        cells = np.ndindex(self.values[name].shape)
        slopes = [self.nudged(name, cell)[of].imag / TINY for cell in cells]
        return np.reshape(slopes, self.values[name].shape + self.values[of].shape)

    def nudged(self, nudged_name, cell):
        seen = {}

        def keep(name, array):
            seen[name] = np.array(array, complex)
            if name == nudged_name:
                seen[name][cell] += TINY * 1j
            return seen[name]

        self.forward(keep)
        return seen


def matrix(layer):
    return (
        np.column_stack([layer.weights, layer.biases]) if layer.biases else np.array(layer.weights)
    )


def affine(W, x):
    return W @ np.append(x, 1)


def softmax(z):
    return np.exp(z) / np.exp(z).sum()


def relu(z):
    return z * (z.real > 0)


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def step(name, count):
    return f"{name}⁽{str(count).translate(str.maketrans('0123456789', '⁰¹²³⁴⁵⁶⁷⁸⁹'))}⁾"


def ending(keep, logits):
    keep("result", -np.log(softmax(logits)[1]))


class Attention(nn.Module):
    def __init__(self):
        self.table = nn.Embedding(5, 3, seed=0)
        self.ask, self.match = (nn.Layer(3, 2, "linear", bias=False, seed=i) for i in (1, 2))
        self.choose = nn.Layer(3, 5, "linear", seed=3)

    def __call__(self, tokens):
        rows = [[entry.tanh() for entry in self.table(token)] for token in tokens]
        question = self.ask(rows[0])
        offers = [self.match(row) for row in rows]
        attention = nn.softmax([dot(question, offer) for offer in offers])
        blend = [dot(attention, column) for column in zip(*rows, strict=True)]
        return self.choose(blend)


def attention():
    model, tokens = Attention(), [4, 0, 2, 0]

    def twin(keep):
        rows = keep("rows", np.tanh(keep("table", model.table.weights)[tokens]))
        question = keep("question", keep("ask", matrix(model.ask)) @ rows[0])
        offers = keep("offers", rows @ keep("match", matrix(model.match)).T)
        blend = keep("blend", keep("attention", softmax(offers @ question)) @ rows)
        ending(keep, keep("output", affine(keep("choose", matrix(model.choose)), blend)))

    return [lambda: nn.cross_entropy(model(tokens), 1)], Twin(twin)


def recurrent(steps):
    model, xs = Rnn(), sequence(steps)

    def twin(keep):
        W, h = keep("cell", matrix(model.cell)), np.zeros(2)
        for t, x in enumerate(keep("xs", xs), 1):
            h = keep(step("h", t), np.tanh(affine(W, [x, *h])))
        ending(keep, keep("output", affine(keep("out", matrix(model.out)), h)))

    return [lambda xs: nn.cross_entropy(model(xs), 1), xs], Twin(twin)


def convolution():
    kernel, last = nn.Neuron(3, "relu", seed=5), nn.Layer(2, 2, "linear", seed=0)
    image = [[0.5, -1, 2, 0.3, 1], [1, 0.2, -0.7, 1.5, -2]]

    def loss(image):
        edges = [[kernel(row[i : i + 3]) for i in range(3)] for row in image]
        sums = [total(row) for row in edges]
        result = nn.cross_entropy(last(sums), 1)
        return result

    def twin(keep):
        k, rows = keep("kernel", [w.data for w in kernel.parameters()]), keep("image", image)
        edges = [[relu(affine(k, row[i : i + 3])) for i in range(3)] for row in rows]
        sums = keep("sums", keep("edges", edges).sum(axis=1))
        ending(keep, affine(keep("last", matrix(last)), sums))

    return [loss, image], Twin(twin)


class Lstm(nn.Module):
    def __init__(self):
        self.gates, self.news = nn.Layer(3, 6, "sigmoid", seed=0), nn.Layer(3, 2, seed=1)

    def cell(self, x, h, c):
        gates = self.gates([x, *h])
        news = self.news([x, *h])
        c = [gates[k] * c[k] + gates[2 + k] * news[k] for k in range(2)]
        h = [gates[4 + k] * c[k].tanh() for k in range(2)]
        return h, c

    def __call__(self, xs):
        h = c = [0.0, 0.0]
        for x in xs:
            h, c = self.cell(x, h, c)
        return h


def lstm():
    model, xs = Lstm(), [0.5, -1.0, 2.0]

    def twin(keep):
        G, N = keep("gates", matrix(model.gates)), keep("news", matrix(model.news))
        h = c = np.zeros(2)
        for t, x in enumerate(keep("xs", xs), 1):
            gates = keep(step("gates", t), sigmoid(affine(G, [x, *h])))
            news = keep(step("news", t), np.tanh(affine(N, [x, *h])))
            c = keep(step("c", t), gates[:2] * c + gates[2:4] * news)
            h = keep(step("h", t), gates[4:] * np.tanh(c))
        ending(keep, h)

    return [lambda xs: nn.cross_entropy(model(xs), 1), xs], Twin(twin)


def residual():
    blocks, x = [nn.Layer(2, 2, seed=i) for i in range(3)], [1.0, -0.5]

    def loss(x):
        for block in blocks:
            x = [old + new for old, new in zip(x, block(x), strict=True)]
        result = nn.cross_entropy(x, 1)
        return result

    def twin(keep):
        h = keep("x", x)
        for k, block in enumerate(blocks):
            h = keep(step("x", k + 1), h + np.tanh(affine(keep(f"blocks[{k}]", matrix(block)), h)))
        ending(keep, h)

    return [loss, x], Twin(twin)


def transformer(width=2, length=3):
    loss = loss_of_transformer(width=width, length=length)
    weights = inspect.getclosurevars(loss).nonlocals["m"]

    def normalised(x):
        return x / np.sqrt(np.mean(x * x) + 1e-5)

    def twin(keep):
        m = {k: keep(f"m[{k!r}]", [[w.data for w in row] for row in W]) for k, W in weights.items()}
        keys, values, so_far = [], [], 0
        for t in range(length):
            x = keep(step("x", t + 1), normalised(m["token"][t] + m["place"][t]))
            keys.append(keep(f"keys[{t}]", m["key"] @ x))
            values.append(keep(f"values[{t}]", m["value"] @ x))
            shares = keep(step("shares", t + 1), softmax(np.array(keys) @ m["query"] @ x))
            x = keep(step("x#2", t + 1), x + m["mix"] @ (shares @ np.array(values)))
            x = keep(step("x#3", t + 1), x + m["down"] @ relu(m["up"] @ normalised(x)))
            so_far = keep(step("total", t + 1), so_far - np.log(softmax(m["out"] @ x)[t + 1]))
        keep("result", keep("loss", so_far / length))

    return [loss], Twin(twin)


# Each gives the arguments for `walk`, and the twin.
WATCHED = {
    "attention": attention,
    "recurrent": lambda: recurrent(5),
    "rolled up": lambda: recurrent(30),
    "convolution": convolution,
    "lstm": lstm,
    "residual": residual,
    "transformer": transformer,
}
