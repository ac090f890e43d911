"""Labels for a network's weights, as in the textbook's matrices: W1[j][i] and b1[j]."""

from collections.abc import Sequence
from typing import Any

from engine import Op, Value
from engine.plumbing.units import Unit


def name_neuron(neuron: Any) -> None:
    """Name a neuron that stands alone: its sum is z, and its output a."""
    activation = op_name(neuron.activation)
    output = "z" if activation == "linear" else "a"
    label(neuron, "w", "b", Unit("neuron", 0, "z", output, activation))


def name_layers(layers: Sequence[Any], numbered: bool = True) -> None:
    """The weights also learn what pictures should call their sum and its output: z1[j], h1[j]."""
    for place, layer in enumerate(layers, 1):
        k = str(place) if numbered else ""
        heading = f"layer {k}" if numbered else ""
        letter = "y" if numbered and place == len(layers) else f"h{k}"
        for j, neuron in enumerate(layer.neurons):
            activation = op_name(neuron.activation)
            z = f"z{k}[{j}]"
            output = z if activation == "linear" else f"{letter}[{j}]"
            label(neuron, f"W{k}[{j}]", f"b{k}[{j}]", Unit(heading, j, z, output, activation))


def label(neuron: Any, weights: str, bias: str, unit: Unit) -> None:
    labels = [f"{weights}[{i}]" for i in range(len(neuron.w))]
    for w, text in zip([*neuron.w, neuron.b], [*labels, bias], strict=True):
        if isinstance(w, Value):  # the bias may be None, and any weight may be fixed as a float
            w.label = text
            if w.kind == "parameter":
                w.unit = unit


def op_name(activation: Any) -> str:
    """The name of the one operation that an activation is, or "" if it is a user's function."""
    if isinstance(activation, str):
        return activation
    if isinstance(activation, Op):
        return activation.name
    name = getattr(activation, "__name__", "")
    is_method_of_value = name.isalpha() and getattr(Value, name, None) is activation
    return name if is_method_of_value else ""
