"""Labels for a network's weights, as in the textbook's matrices: W1[j][i] and b1[j]."""

from collections.abc import Sequence
from typing import Any

from engine import Op, Value
from engine.plumbing.units import Unit, Weight
from engine.value import as_value, as_values


def name_neuron(neuron: Any) -> None:
    mark(neuron, "w", "b", Unit("neuron", 0, "z", "a", op_name(neuron.activation)))


def name_layers(layers: Sequence[Any], numbered: bool = True) -> None:
    """The weights also learn what pictures should call their sum and its output: z1[j], h1[j]."""
    for place, layer in enumerate(layers, 1):
        k = place if numbered else ""
        output = "y" if k == len(layers) else f"h{k}"
        for j, neuron in enumerate(layer.neurons):
            names = f"layer {k}" if k else "", j, f"z{k}[{j}]", f"{output}[{j}]"
            mark(neuron, f"W{k}[{j}]", f"b{k}[{j}]", Unit(*names, op_name(neuron.activation)))


def mark(neuron: Any, weights: str, bias: str, unit: Unit) -> None:
    kind = Weight.of(unit._replace(output=unit.sum) if unit.activation == "linear" else unit)
    for i, w in enumerate(as_values(neuron.w)):
        w.label, w.kind = f"{weights}[{i}]", kind if w.kind == kind else w.kind
    if neuron.b is not None:
        b = as_value(neuron.b)
        b.label, b.kind = bias, kind if b.kind == kind else b.kind


def op_name(f: Any) -> str:
    if isinstance(f, (str, Op)):
        return f if isinstance(f, str) else f.name
    name = getattr(f, "__name__", "")
    return name if getattr(Value, name, None) is f and name.isalpha() else ""
