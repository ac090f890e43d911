"""Models written in bare `*` and `+`, as people write them, for any engine's `Value`."""

import random
from collections.abc import Callable
from itertools import pairwise
from typing import Any

Step = Callable[[], None]


def matrices(Value: Any, **shapes: tuple[int, int]) -> dict[str, list[list[Any]]]:
    rng = random.Random(0)
    return {
        name: [[Value(rng.gauss(0, 0.1)) for _ in range(columns)] for _ in range(rows)]
        for name, (rows, columns) in shapes.items()
    }


def times(W: list[list[Any]], x: list[Any]) -> list[Any]:
    return [sum(w * v for w, v in zip(row, x, strict=True)) for row in W]


def plus(x: list[Any], y: list[Any]) -> list[Any]:
    return [a + b for a, b in zip(x, y, strict=True)]


def softmax(zs: list[Any]) -> list[Any]:
    top = max(z.data for z in zs)
    exps = [(z - top).exp() for z in zs]
    whole = sum(exps)
    return [e / whole for e in exps]


def normalised(x: list[Any]) -> list[Any]:
    scale = (sum(v * v for v in x) / len(x) + 1e-5) ** -0.5
    return [v * scale for v in x]


def descending(weights: dict[str, list[list[Any]]], loss: Callable[[], Any]) -> Step:
    parameters = [p for W in weights.values() for row in W for p in row]

    def step() -> None:
        loss().backward()
        for p in parameters:
            p.data -= 0.01 * p.grad
            p.grad = 0.0

    return step


def transformer(Value: Any, width: int = 16, length: int = 8) -> Step:
    """One block with one head, on 27 tokens. At the default width it has 4,192 weights."""
    square = dict.fromkeys(["query", "key", "value", "mix"], (width, width))
    wide = {"up": (4 * width, width), "down": (width, 4 * width)}
    m = matrices(Value, token=(27, width), place=(16, width), out=(27, width), **square, **wide)

    def loss() -> Any:
        keys, values, total = [], [], 0.0
        for t in range(length):
            x = normalised(plus(m["token"][t], m["place"][t]))
            keys.append(times(m["key"], x))
            values.append(times(m["value"], x))
            shares = softmax(times(keys, times(m["query"], x)))
            x = plus(x, times(m["mix"], times(list(zip(*values, strict=True)), shares)))
            x = plus(x, times(m["down"], [h.relu() for h in times(m["up"], normalised(x))]))
            total = total - softmax(times(m["out"], x))[t + 1].log()
        return total / length

    return descending(m, loss)


def recurrent(Value: Any, width: int = 16, length: int = 20) -> Step:
    m = matrices(Value, token=(27, width), hidden=(width, width), out=(27, width))

    def loss() -> Any:
        h, total = m["token"][0], 0.0
        for t in range(length):
            h = [z.tanh() for z in plus(m["token"][t], times(m["hidden"], h))]
            total = total - softmax(times(m["out"], h))[t + 1].log()
        return total / length

    return descending(m, loss)


class MLP:
    """ReLU layers and then a linear one, for an engine that brings no network of its own."""

    def __init__(self, Value: Any, sizes: list[int]) -> None:
        shapes = {str(k): (n, m + 1) for k, (m, n) in enumerate(pairwise(sizes))}
        self.layers = list(matrices(Value, **shapes).values())  # a row is weights, then a bias
        self.weights = [p for W in self.layers for row in W for p in row]

    def __call__(self, x: list[Any]) -> list[Any]:
        for W in self.layers:
            x = [sum((w * v for w, v in zip(row, x, strict=False)), row[-1]) for row in W]
            x = x if W is self.layers[-1] else [z.relu() for z in x]
        return x

    def parameters(self) -> list[Any]:
        return self.weights

    def zero_grad(self) -> None:
        for p in self.weights:
            p.grad = 0.0
