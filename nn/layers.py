"""`Neuron`, `Layer` and `MLP`: a weighted sum, a row of them, and a stack of rows."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any

from engine import Value, dot
from engine.functions import affine
from engine.value import to_float
from nn.checks import Seed, generator, listed, matrix, table, whole
from nn.module import Module

Activation = str | Callable[[Value], Value]
Inputs = Iterable[Value | float]

ACTIVATIONS: dict[str, Callable[[Value], Value]] = {
    "tanh": Value.tanh,
    "sigmoid": Value.sigmoid,
    "relu": Value.relu,
    "step": Value.step,
    "linear": operator.pos,
}
# These two shrink the signal that passes through them, so they start with larger weights.
GAINS = {"relu": math.sqrt(2), "sigmoid": 2.0}


class Neuron(Module):
    """One unit: a = f(w·x + b).

    >>> unit = Neuron(2, "step")
    >>> unit.w[0].data, unit.w[1].data, unit.b.data = 1.0, 1.0, -1.0
    >>> [unit(x).data for x in ([0, 0], [0, 1], [1, 0], [1, 1])]
    [0.0, 0.0, 0.0, 1.0]
    """

    def __init__(
        self, n_in: int, activation: Activation = "tanh", *, bias: bool = True, seed: Seed = None
    ) -> None:
        if not callable(activation) and activation not in list(ACTIVATIONS):
            raise ValueError(
                f"activation must be a function or one of {list(ACTIVATIONS)}, got {activation!r}"
            )
        rng = generator(seed)
        # A variance of 1 / n_in keeps w·x about as large as one input, however many there are.
        limit = GAINS.get(str(activation), 1.0) * math.sqrt(3 / whole("n_in", n_in))
        self.w = [parameter(rng.uniform(-limit, limit), f"w[{i}]") for i in range(n_in)]
        self.b = parameter(0.0, "b") if bias else None
        self.f = activation if callable(activation) else ACTIVATIONS[activation]

    def __call__(self, x: Inputs) -> Value:
        return self.f(dot(self.w, as_inputs(x), 0.0 if self.b is None else self.b))

    @property
    def activation(self) -> Activation:
        """The activation's name or, for one of your own, the function."""
        return next((name for name, f in ACTIVATIONS.items() if f is self.f), self.f)

    def label_parameters(self, weights: str, bias: str) -> None:
        for i, w in enumerate(self.w):
            w.label = f"{weights}[{i}]"
        if self.b is not None:
            self.b.label = bias

    def settings(self) -> str:
        name = getattr(self.activation, "__name__", self.activation)
        return f"{name}, no bias" if self.b is None else f"{name}"

    def __repr__(self) -> str:
        return f"Neuron({len(self.w)} -> 1, {self.settings()})"


class Layer(Module):
    """Units side by side, all reading the same inputs: h = f(Wx + b).

    >>> layer = Layer.from_weights([[1, 1], [1, 1]], [0, -1], "relu")
    >>> [h.data for h in layer([1, 1])]
    [2.0, 1.0]
    """

    def __init__(
        self,
        n_in: int,
        n_out: int,
        activation: Activation = "tanh",
        *,
        bias: bool = True,
        seed: Seed = None,
    ) -> None:
        rng = generator(seed)
        self.neurons = [
            Neuron(n_in, activation, bias=bias, seed=rng) for _ in range(whole("n_out", n_out))
        ]
        self.label_parameters("W", "b")

    def __call__(self, x: Inputs) -> list[Value]:
        zs = affine(self.neurons, as_inputs(x))
        return [unit.f(z) for unit, z in zip(self.neurons, zs)]  # noqa: B905 (one z a unit)

    @classmethod
    def from_weights(cls, W: Any, b: Any = None, activation: Activation = "tanh") -> Layer:
        """A layer in which W[j][i] joins input i to unit j. With no `b` it has no bias."""
        W = matrix(W, "W")
        biases = [] if b is None else table(b, "b")
        if b is not None and len(biases) != len(W):
            raise ValueError(f"W has {len(W)} rows but b has {len(biases)} numbers")
        layer = cls(len(W[0]), len(W), activation, bias=b is not None, seed=0)
        for j, unit in enumerate(layer.neurons):
            for w, number in zip(unit.w, W[j], strict=True):
                w.data = to_float(number)
            if unit.b is not None:
                unit.b.data = to_float(biases[j])
        return layer

    @property
    def n_in(self) -> int:
        return len(self.neurons[0].w)

    @property
    def n_out(self) -> int:
        return len(self.neurons)

    @property
    def weights(self) -> list[list[float]]:
        """A copy of the matrix W, a row for each unit."""
        return [[w.data for w in unit.w] for unit in self.neurons]

    @property
    def biases(self) -> list[float] | None:
        """A copy of the vector b, or None in a layer without bias."""
        return [unit.b.data for unit in self.neurons if unit.b is not None] or None

    def label_parameters(self, weights: str, biases: str) -> None:
        for j, unit in enumerate(self.neurons):
            unit.label_parameters(f"{weights}[{j}]", f"{biases}[{j}]")

    def __repr__(self) -> str:
        return f"Layer({self.n_in} -> {self.n_out}, {self.neurons[0].settings()})"


class MLP(Module):
    """Layers one after another. The last is linear, so the outputs are logits.

    >>> MLP(2, [4, 2])
    MLP(Layer(2 -> 4, tanh), Layer(4 -> 2, linear))
    """

    def __init__(
        self,
        n_in: int,
        sizes: Iterable[int],
        activation: Activation = "tanh",
        *,
        bias: bool = True,
        seed: Seed = None,
    ) -> None:
        rng = generator(seed)
        shapes = list(pairwise([n_in, *listed(sizes)]))
        self.stack(
            Layer(*shape, activation if k < len(shapes) else "linear", bias=bias, seed=rng)
            for k, shape in enumerate(shapes, 1)
        )

    def __call__(self, x: Inputs) -> list[Value]:
        h = self.layers[0](x)
        for layer in self.layers[1:]:
            h = layer(h)
        return h

    @classmethod
    def from_layers(cls, layers: Iterable[Layer]) -> MLP:
        """A network of these very layers, each keeping its own activation."""
        model = cls.__new__(cls)
        model.stack(layers)
        return model

    def stack(self, layers: Iterable[Layer]) -> None:
        self.layers = list(layers)
        if not self.layers:
            raise ValueError("an MLP needs at least 1 layer, got 0")
        for k, (lower, upper) in enumerate(pairwise(self.layers), 1):
            if lower.n_out != upper.n_in:
                raise ValueError(
                    f"layer {k} has {lower.n_out} outputs but layer {k + 1} takes {upper.n_in}"
                )
        for k, layer in enumerate(self.layers, 1):
            layer.label_parameters(f"W{k}", f"b{k}")

    def __repr__(self) -> str:
        return f"MLP({', '.join(map(repr, self.layers))})"


def parameter(data: float, label: str) -> Value:
    return Value(data, label, kind="parameter")


def as_inputs(x: Inputs) -> Sequence[Value]:
    """Numbers become Values named x[0], x[1], ... Another layer's outputs pass as they are."""
    xs = listed(x)
    for v in xs:
        if type(v) is not Value:
            return [v if isinstance(v, Value) else Value(v, f"x[{i}]") for i, v in enumerate(xs)]
    return xs
