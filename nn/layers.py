"""`Neuron`, `Layer` and `MLP`: a weighted sum, a row of them, and a stack of rows."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any

from engine import Value, dot
from engine.value import as_value
from nn.checks import networks
from nn.checks.arguments import Seed, as_inputs, generator, listed, whole_number
from nn.module import Module
from nn.weights.naming import name_layers, name_neuron

Activation = str | Callable[[Value], Value]

ACTIVATIONS: dict[str, Callable[[Value], Value]] = {
    "tanh": Value.tanh,
    "sigmoid": Value.sigmoid,
    "relu": Value.relu,
    "step": Value.step,
    "linear": operator.pos,  # +z, which is z itself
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
        rng = generator(seed)
        n_in = whole_number("n_in", n_in)
        # Weights within ±limit have a variance of limit² / 3. At 1 / n_in, w·x stays about as
        # large as one input, however many there are.
        limit = GAINS.get(str(activation), 1.0) * math.sqrt(3 / n_in)
        self.w = [Value(rng.uniform(-limit, limit), kind="parameter") for _ in range(n_in)]
        self.b = Value(0.0, kind="parameter") if bias else None
        self.f: Callable[[Value], Value] = networks.checked_activation(activation, ACTIVATIONS)
        name_neuron(self)

    def __call__(self, x: Iterable[Value | float]) -> Value:
        z = dot(self.w, as_inputs(x), 0.0 if self.b is None else self.b)
        return self.f(z)

    @property
    def activation(self) -> Activation:
        """The activation's name or, for one of your own, the function."""
        for name, f in ACTIVATIONS.items():
            if f is self.f:
                return name
        return self.f

    def __repr__(self) -> str:
        return f"Neuron({len(self.w)} -> 1, {settings(self)})"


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
        n_out = whole_number("n_out", n_out)
        self.neurons = [Neuron(n_in, activation, bias=bias, seed=rng) for _ in range(n_out)]
        name_layers([self], numbered=False)

    def __call__(self, x: Iterable[Value | float]) -> list[Value]:
        x = as_inputs(x)  # once, so that the neurons share the same nodes
        return [neuron.__call__(x) for neuron in self.neurons]  # neuron(x), but quicker

    @classmethod
    def from_weights(cls, W: Any, b: Any = None, activation: Activation = "tanh") -> Layer:
        """A layer in which W[j][i] joins input i to unit j. With no `b` it has no bias."""
        W, b = networks.checked_weights(W, b)
        layer = cls(len(W[0]), len(W), activation, bias=b is not None, seed=0)
        for j, neuron in enumerate(layer.neurons):
            for w, number in zip(neuron.w, W[j], strict=True):
                w.data = number
            if neuron.b is not None:
                neuron.b.data = b[j]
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
        return [[as_value(w).data for w in neuron.w] for neuron in self.neurons]

    @property
    def biases(self) -> list[float] | None:
        """A copy of the vector b, or None in a layer without bias."""
        return [as_value(unit.b).data for unit in self.neurons if unit.b is not None] or None

    __setattr__ = networks.refusing_activation  # since setting one here would do nothing

    def __repr__(self) -> str:
        return f"Layer({self.n_in} -> {self.n_out}, {settings(self.neurons[0])})"


class MLP(Module):
    """A multi-layer perceptron: each layer reads the one before. The last is linear.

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
        widths = [n_in, *listed(sizes)]
        layers = []
        for k in range(1, len(widths)):
            f = "linear" if k == len(widths) - 1 else activation
            layers.append(Layer(widths[k - 1], widths[k], f, bias=bias, seed=rng))
        self.layers = networks.checked_stack(layers)
        name_layers(self.layers)

    def __call__(self, x: Iterable[Value | float]) -> list[Value]:
        h: Any = x
        for layer in self.layers:
            h = layer(h)
        return list(h)

    @classmethod
    def from_layers(cls, layers: Iterable[Layer]) -> MLP:
        """A network of these very layers, each keeping its own activation."""
        model = cls.__new__(cls)  # without `__init__`, which would make new ones
        model.layers = networks.checked_stack(layers)
        name_layers(model.layers)
        return model

    __setattr__ = networks.refusing_activation  # since setting one here would do nothing

    def __repr__(self) -> str:
        return f"MLP({', '.join(map(repr, self.layers))})"


def settings(neuron: Neuron) -> str:
    """How a repr ends, such as "tanh, no bias"."""
    name = getattr(neuron.activation, "__name__", neuron.activation)
    return f"{name}, no bias" if neuron.b is None else f"{name}"
