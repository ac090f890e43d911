"""A model as plain dicts and lists, and back. This is the "model" entry of a model file."""

import itertools
import math
from contextlib import suppress
from typing import Any

from engine import Op
from nn.embedding import Embedding
from nn.layers import MLP, Layer, Neuron
from nn.module import Module
from nn.support import building, parts as held

Description = dict[str, Any]

MOST_PARAMETERS = 1_000_000


def describe(model: Module) -> Description:
    if not isinstance(model, Module):
        raise TypeError(f"expected a model and then a path, got a {type(model).__name__} first")
    plain = weights_only(model)
    check_count(len(plain["parameters"]))
    for name, number in plain["parameters"].items():
        if not math.isfinite(number):
            raise ValueError(f"cannot save a model whose parameter {name} is {number}")
    # Tied weights or an added attribute would be lost in a description, so try it out.
    with suppress(ValueError):
        whole = structure(model)
        if weights_only(build(whole)) == plain:
            return whole
    return plain


def activations(model: Module) -> list[str]:
    """The neurons' activations in order, with repeats in a row written once."""
    units = [part.activation for _, part in held.parts(model) if isinstance(part, Neuron)]
    names = [f if isinstance(f, str) else repr(f) if isinstance(f, Op) else "custom" for f in units]
    return [name for name, _ in itertools.groupby(names)]


def weights_only(model: Module) -> Description:
    return {
        "type": "weights",
        "class": type(model).__name__,
        "activations": activations(model),
        "parameters": {name: float(p.data) for name, p in model.named_parameters()},
    }


def structure(model: Module) -> Description:
    if type(model) is MLP:
        return {"type": "MLP", "layers": [structure(layer) for layer in model.layers]}
    if type(model) is Embedding:
        return {"type": "Embedding", "weights": [list(map(float, row)) for row in model.weights]}
    if type(model) is not Layer and type(model) is not Neuron:
        raise ValueError("a class of the user's own")
    units = [model] if isinstance(model, Neuron) else model.neurons
    return {
        "type": type(model).__name__,
        "activation": units[0].activation,
        "weights": [[float(w.data) for w in unit.w] for unit in units],
        "biases": [float(unit.b.data) for unit in units if unit.b is not None] or None,
    }


def build(saved: Description) -> Module:
    kind = field(saved, "type", str)
    if kind == "weights":
        raise ValueError(
            f"it holds only the weights of a {field(saved, 'class', str):.60}, whose class or "
            "activation is your own code. Make such a model, then call load(path, into=model)"
        )
    if kind not in ("MLP", "Layer", "Neuron", "Embedding"):
        raise ValueError(f"there is no type of model called {kind!r:.60}")
    parts = field(saved, "layers", list) if kind == "MLP" else [saved]
    rows = [row for part in parts for row in field(part, "weights", list)]
    biases = [part["biases"] for part in parts if part.get("biases") is not None]
    if not all(isinstance(row, list) for row in rows + biases):
        raise ValueError('"weights" must be a list of rows, and "biases" a list or null')
    check_count(sum(map(len, rows + biases)))  # before a single Value is made
    check_numbers(itertools.chain(*rows, *biases))

    if kind == "Embedding":
        return Embedding.from_weights(saved["weights"])
    if any(part.get("type") != "Layer" for part in parts) and kind == "MLP":
        raise ValueError("each of an MLP's layers must have the type Layer")
    layers = [
        Layer.from_weights(p["weights"], field(p, "biases", object), field(p, "activation", str))
        for p in parts
    ]
    if kind == "Neuron":
        if len(rows) != 1:
            raise ValueError(f"a Neuron has 1 row of weights, got {len(rows)}")
        building.name_neuron(layers[0].neurons[0])
        return layers[0].neurons[0]
    return MLP.from_layers(layers) if kind == "MLP" else layers[0]


def fill(model: Module, saved: Description) -> Module:
    """Copy saved weights into `model`, but only once all of them are known to fit."""
    if field(saved, "type", str) != "weights":
        saved = weights_only(build(saved))
    numbers, parameters = field(saved, "parameters", dict), dict(model.named_parameters())
    check_numbers(numbers.values())
    if odd := sorted(numbers.keys() ^ parameters.keys()):
        raise ValueError(
            f"it has {len(numbers)} parameters and the model has {len(parameters)}; "
            f"{odd[0]!r:.80} is only in the {'file' if odd[0] in numbers else 'model'}"
        )
    theirs, ours = field(saved, "activations", list), activations(model)
    if theirs != ours:
        raise ValueError(f"its activations are {theirs!r:.200}, but the model's are {ours}")
    for name, p in parameters.items():
        p.data = numbers[name]
    return model


def field(holder: Any, name: str, kind: type) -> Any:
    if not isinstance(holder, dict) or name not in holder:
        raise ValueError(f'an entry "{name}" is missing')
    if not isinstance(holder[name], kind):
        raise ValueError(f'"{name}" must be a {kind.__name__}, got a {type(holder[name]).__name__}')
    return holder[name]


def check_numbers(numbers: Any) -> None:
    for number in numbers:
        if type(number) is not float or not math.isfinite(number):
            shown = number if isinstance(number, float) else f"a {type(number).__name__}"
            raise ValueError(f"every weight must be a finite number, got {shown}")


def check_count(count: int) -> None:
    if count > MOST_PARAMETERS:
        raise ValueError(f"{count:,} parameters is past the limit of {MOST_PARAMETERS:,} a file")
