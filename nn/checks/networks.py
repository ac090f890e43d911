"""Checks on the parts of a network, as it is built."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from engine.plumbing.coercion import to_float
from nn.checks.tables import matrix, table


def checked_activation(activation: Any, known: dict[str, Any]) -> Any:
    """The function that an activation stands for."""
    if callable(activation):
        return activation
    if not isinstance(activation, str) or activation not in known:
        raise ValueError(f"activation must be a function or one of {[*known]}, got {activation!r}")
    return known[activation]


def checked_weights(W: Any, b: Any) -> tuple[list[list[float]], Any]:
    W = matrix(W, "W")
    if b is not None:
        b = list(map(to_float, table(b, "b")))
        if len(b) != len(W):
            raise ValueError(f"W has {len(W)} rows but b has {len(b)} numbers")
    return W, b


def checked_stack(layers: Iterable[Any]) -> list[Any]:
    """Layers that fit one after another."""
    stack = list(layers)
    if not stack:
        raise ValueError("an MLP needs at least 1 layer, got 0")
    for k, (a, b) in enumerate(pairwise(stack), 1):
        if a.n_out != b.n_in:
            raise ValueError(f"layer {k} has {a.n_out} outputs but layer {k + 1} takes {b.n_in}")
    return stack


def refusing_activation(model: object, name: str, value: object) -> None:
    """The neurons keep the activation, so setting one on our Layer or MLP would do nothing."""
    if name == "activation" and type(model).__module__ == "nn.layers":
        raise AttributeError(
            "an activation is chosen when a layer is made. For another with the same weights, "
            f"write Layer.from_weights(layer.weights, layer.biases, {value!r:.60})"
        )
    object.__setattr__(model, name, value)
