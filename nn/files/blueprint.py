"""A model as plain dicts and lists, and back. This is the "model" entry of a model file."""

import itertools
import math
from contextlib import suppress
from numbers import Real
from typing import Any

from engine import Op, Value, topological_order
from engine.value import as_value
from nn.embedding import Embedding
from nn.layers import MLP, Activation, Layer, Neuron
from nn.module import TRAINABLE, Module
from nn.weights import building, parts

Description = dict[str, Any]

MOST_PARAMETERS = 1_000_000
PROBES = (-8.0, -0.5, 0.5, 2.0, 8.0)  # where an activation of the user's own is sampled


def describe(model: Module) -> Description:
    if not isinstance(model, Module):
        raise TypeError(f"expected a model and then a path, got a {type(model).__name__} first")
    plain = weights_only(model)
    check_count(len(numbers := numbers_in(plain)))
    for name, number in plain["parameters"].items():
        if not math.isfinite(number):
            raise ValueError(f"cannot save a model whose parameter {name} is {number}")
    kept = held_values(model)
    for v, name in parts.all_names(model).items():
        if v.kind == "parameter" and v not in kept:
            raise ValueError(
                f"cannot save {name}, which is not among the model's parameters. "
                "Make what holds it an nn.Module, or remove it from the model"
            )
    # Tied weights or an added attribute would be lost in a description, so try it out.
    with suppress(ValueError):
        whole = structure(model)
        twin = weights_only(build(whole))
        if (twin["parameters"], twin["activations"]) == (numbers, plain["activations"]):
            return whole
    return plain


def held_values(model: Module) -> dict[Value, str]:
    """Every Value that the model holds, with its name: frozen ones and stored results too."""
    found = {v: name for v, name in parts.names(model).items() if isinstance(v.data, Real)}
    for i, p in enumerate(model.parameters()):  # a class's own method may know of more
        found.setdefault(p, f"parameters()[{i}]")
    return found


def weights_only(model: Module) -> Description:
    named = held_values(model).items()
    return {
        "type": "weights",
        "class": type(model).__name__,
        "activations": activations(model),
        "parameters": {name: v.item() for v, name in named if v.kind in TRAINABLE},
        # An infinite constant is a mask that the model's code makes, and JSON cannot hold one.
        "constants": {
            name: v.item() for v, name in named if v.kind not in TRAINABLE and math.isfinite(v.data)
        },
    }


def numbers_in(saved: Description) -> dict[str, float]:
    return {**field(saved, "parameters", dict), **field(saved, "constants", dict)}


def activations(model: Module) -> list[Description]:
    """An entry for each run of neurons that have the same activation."""
    fs = [part.activation for _, part in parts.parts(model) if isinstance(part, Neuron)]
    distinct = {id(f): f for f in fs}
    marks = {key: (name_of(f), samples(f)) for key, f in distinct.items()}
    runs = itertools.groupby(marks[id(f)] for f in fs)
    return [{"name": name, "units": len([*run]), "samples": ys} for (name, ys), run in runs]


def name_of(f: Activation) -> str:
    return f if isinstance(f, str) else repr(f) if isinstance(f, Op) else "custom"


def samples(f: Activation) -> list[float] | None:
    """What a function gives at the probes, unless that depends on weights or on chance."""

    def at(z: float) -> float:
        try:
            out = as_value(f(as_value(z)))  # type: ignore[operator]
        except (ValueError, ArithmeticError):  # outside its domain
            return 0.0
        if any(v.kind in TRAINABLE for v in topological_order(out)):
            return math.nan
        return out.data if math.isfinite(out.data) else 0.0

    if isinstance(f, str):
        return None
    first = [at(z) for z in PROBES]
    steady = all(at(z) == y for _ in range(50) for z, y in zip(PROBES, first, strict=True))
    return first if steady else None


def check_activations(theirs: list[Any], ours: list[Description], version: float) -> None:
    if version == 1:  # which has only the names, with repeats in a row written once
        same = theirs == [name for name, _ in itertools.groupby(run["name"] for run in ours)]
    else:
        same = len(theirs) == len(ours) and all(map(same_run, theirs, ours))
    if not same:
        raise ValueError(f"its activations are {theirs!r:.400}, but the model's are {ours!r:.400}")


def same_run(theirs: Any, ours: Description) -> bool:
    if (field(theirs, "name", str), field(theirs, "units", object)) != (
        ours["name"],
        ours["units"],
    ):
        return False
    if field(theirs, "samples", object) is None or ours["samples"] is None:
        return True
    check_numbers(field(theirs, "samples", list))
    pairs = zip(theirs["samples"], ours["samples"], strict=True)
    return all(math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-12) for a, b in pairs)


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
    entries = field(saved, "layers", list) if kind == "MLP" else [saved]
    rows = [row for part in entries for row in field(part, "weights", list)]
    biases = [part["biases"] for part in entries if part.get("biases") is not None]
    if not all(isinstance(row, list) for row in rows + biases):
        raise ValueError('"weights" must be a list of rows, and "biases" a list or null')
    check_count(sum(map(len, rows + biases)))  # before a single Value is made
    check_numbers(itertools.chain(*rows, *biases))

    if kind == "Embedding":
        return Embedding.from_weights(saved["weights"])
    if any(part.get("type") != "Layer" for part in entries) and kind == "MLP":
        raise ValueError("each of an MLP's layers must have the type Layer")
    layers = [
        Layer.from_weights(p["weights"], field(p, "biases", object), field(p, "activation", str))
        for p in entries
    ]
    if kind == "Neuron":
        if len(rows) != 1:
            raise ValueError(f"a Neuron has 1 row of weights, got {len(rows)}")
        building.name_neuron(layers[0].neurons[0])
        return layers[0].neurons[0]
    return MLP.from_layers(layers) if kind == "MLP" else layers[0]


def fill(model: Module, saved: Description, version: float) -> Module:
    """Copy saved weights into `model`, but only once all of them are known to fit."""
    if field(saved, "type", str) != "weights":
        saved, version = weights_only(build(saved)), 2
    numbers = numbers_in({"constants": {}, **saved} if version == 1 else saved)
    check_numbers(numbers.values())
    held = {name: v for v, name in held_values(model).items()}
    # A constant may be on one side only: it can be something that a call left behind.
    needed = {*saved["parameters"], *(name for name, v in held.items() if v.kind in TRAINABLE)}
    if odd := sorted(needed - (numbers.keys() & held.keys())):
        raise ValueError(
            f"it has {len(numbers)} parameters and the model has {len(held)}; "
            f"{odd[0]!r:.80} is only in the {'file' if odd[0] in numbers else 'model'}"
        )
    check_activations(field(saved, "activations", list), activations(model), version)
    for name in numbers.keys() & held.keys():
        held[name].data = numbers[name]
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
