"""The Python that Copy weights gives. The page fills in the numbers as they are at the time."""

from collections.abc import Sequence
from typing import Any

from engine import Value, ops
from nn.diagnosis.groups import Group
from nn.diagnosis.units import parts_of
from nn.pages.anatomy import Anatomy

Code = list[str | int]  # text, and between it the terms of the tape whose numbers go there

NAMED_ACTIVATIONS = (ops.TANH, ops.SIGMOID, ops.RELU, ops.STEP)

FILL = """
try:
    model({x})  # This fails if there is no model, or if it takes other inputs.
    parameters = dict(zip(model.parameters(), weights, strict=True))
except Exception as error:
    raise ValueError(needed) from error

# The right model will give what the page's did. Any other gets its own weights back.
before = [parameter.data for parameter in parameters]
try:
    for parameter, weight in parameters.items():
        parameter.data = weight
    outputs = model({x})
    outputs = [outputs] if isinstance(outputs, Value) else outputs
    if any(abs(a - b) > 1e-6 * (1 + abs(b)) for a, b in zip(outputs, expected, strict=True)):
        raise ValueError("this model gives other outputs with them")
except Exception as error:
    for parameter, weight in zip(parameters, before):
        parameter.data = weight
    raise ValueError(needed) from error
"""


def filling(needed: str, weights: Sequence[int], x: Any, outputs: Sequence[int]) -> Code:
    """Code that puts the weights into the reader's own model. `outputs` are its answer to `x`.

    If that is not the right model, the error says what is `needed`.
    """
    return [
        f"from engine import Value\n\nneeded = {needed!r}\nweights = ",
        *as_list(weights),
        "\nexpected = ",
        *as_list(outputs),
        FILL.format(x=x),
    ]


def building(anatomy: Anatomy, term_of: dict[Value, int]) -> Code:
    """Code that makes a new MLP, for a model that `is_mlp`."""
    code: Code = ["import nn\n\nmodel = nn.MLP.from_layers([\n"]
    for layer in anatomy.layers:
        code.append("    nn.Layer.from_weights(\n        [\n")
        for *weights, _bias in layer.units.values():
            code += [" " * 12, *as_list([term_of[w] for w in weights]), ",\n"]
        biases = [term_of[bias] for *_, bias in layer.units.values() if bias in term_of]
        code += ["        ],\n        ", *(as_list(biases) if biases else ["None"])]
        code.append(f',\n        "{layer.activation}",\n    ),\n')
    return [*code, "])\n"]


def is_mlp(anatomy: Anatomy, inputs: list[Value], outputs: list[Value], own: list[Value]) -> bool:
    """Whether an MLP would compute just the same from `inputs`, and have just these parameters."""
    parameters: list[Value] = []
    signal = inputs
    for layer, sums in anatomy.layers.items():
        with_bias = parts_of(sums[0], anatomy.group_of)[2] in anatomy.group_of
        for z in sums:
            weights, sources, bias = parts_of(z, anatomy.group_of)
            if list(sources) != signal or not has_its_layers_activation(anatomy, layer, z):
                return False
            if not with_bias and (bias.kind != "constant" or bias.data != 0):
                return False
            parameters += [*weights, bias] if with_bias else weights
        signal = [anatomy.activation_of[z] for z in sums]
    return signal == outputs and parameters == own


def has_its_layers_activation(anatomy: Anatomy, layer: Group, z: Value) -> bool:
    h = anatomy.activation_of[z]
    if h is z:
        return layer.activation == "linear"
    return h.op in NAMED_ACTIVATIONS and h.op.name == layer.activation


def as_list(terms: Sequence[int]) -> Code:
    """The terms in brackets, with commas between them."""
    code: Code = ["["]
    for i, term in enumerate(terms):
        code += [", ", term] if i else [term]
    return [*code, "]"]
