"""What happens once, as a network is built: its shape is checked, and its weights are named."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from engine import Op, Value
from engine.plumbing.coercion import to_float
from engine.plumbing.units import Unit, Weight
from nn.checks.arguments import listed
from nn.checks.tables import matrix, table

if TYPE_CHECKING:
    from nn.layers import Activation, Layer, Neuron


def as_inputs(x: Any) -> list[Value]:
    """Numbers become leaves. Another layer's outputs pass as they are."""
    if type(x) is list and x and isinstance(x[0], Value):
        return x  # unread, since each neuron asks; `dot` takes any later number as it is
    return [v if isinstance(v, Value) else Value(v) for v in listed(x)]


def chosen(activation: Activation, known: dict[str, Any]) -> Any:
    """The function that an activation stands for."""
    if not callable(activation) and activation not in list(known):
        raise ValueError(
            f"activation must be a function or one of {list(known)}, got {activation!r}"
        )
    return activation if callable(activation) else known[activation]


def name_neuron(neuron: Neuron) -> None:
    mark(neuron, "w", "b", Unit("neuron", 0, "z", "a", op_name(neuron.activation)))


def name_layer(layer: Layer, k: int | str = "", output: str = "h") -> None:
    """Label the weights as in the textbook's matrices: W1[j][i], b1[j], z1[j] and h1[j]."""
    for j, neuron in enumerate(layer.neurons):
        names = f"layer {k}" if k else "", j, f"z{k}[{j}]", f"{output}[{j}]"
        mark(neuron, f"W{k}[{j}]", f"b{k}[{j}]", Unit(*names, op_name(neuron.activation)))


def mark(neuron: Neuron, weights: str, bias: str, unit: Unit) -> None:
    if unit.activation == "linear":
        unit = unit._replace(output=unit.sum)
    kind = Weight.of(unit)
    for i, w in enumerate(neuron.w):
        w.label, w.kind = f"{weights}[{i}]", kind if w.kind == kind else w.kind
    if (b := neuron.b) is not None:
        b.label, b.kind = bias, kind if b.kind == kind else b.kind


def op_name(f: Activation) -> str:
    if isinstance(f, (str, Op)):
        return f if isinstance(f, str) else f.name
    name = getattr(f, "__name__", "")
    return name if getattr(Value, name, None) is f and name.isalpha() else ""


def stacked(layers: Iterable[Layer]) -> list[Layer]:
    """Layers that fit one after another, numbered from 1."""
    stack = list(layers)
    if not stack:
        raise ValueError("an MLP needs at least 1 layer, got 0")
    for k, (lower, upper) in enumerate(pairwise(stack), 1):
        if lower.n_out != upper.n_in:
            raise ValueError(
                f"layer {k} has {lower.n_out} outputs but layer {k + 1} takes {upper.n_in}"
            )
    for k, layer in enumerate(stack, 1):
        name_layer(layer, k, "y" if k == len(stack) else f"h{k}")
    return stack


def unit_rows(W: Any, b: Any) -> tuple[int, list[list[float]]]:
    """The number of inputs, and for each unit its weights and then any bias."""
    W = matrix(W, "W")
    if b is not None and len(b := table(b, "b")) != len(W):
        raise ValueError(f"W has {len(W)} rows but b has {len(b)} numbers")
    return len(W[0]), W if b is None else [[*row, bias] for row, bias in zip(W, b, strict=True)]


def assign(parameters: Iterable[Sequence[Value]], rows: Sequence[Sequence[float]]) -> None:
    for group, row in zip(parameters, rows, strict=True):
        for p, number in zip(group, row, strict=True):
            p.data = to_float(number)


def settings(neuron: Neuron) -> str:
    name = getattr(neuron.activation, "__name__", neuron.activation)
    return f"{name}, no bias" if neuron.b is None else f"{name}"
