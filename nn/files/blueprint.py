"""A model as plain dicts and lists, and back. This is the "model" entry of a model file."""

import itertools
import math
from collections import deque
from contextlib import ExitStack, suppress
from numbers import Real
from typing import Any

from engine import Op, Value
from nn.embedding import Embedding
from nn.files.state import put_state
from nn.layers import MLP, Layer, Neuron
from nn.module import TRAINABLE, Module
from nn.weights import parts
from nn.weights.naming import name_neuron, op_name

Description = dict[str, Any]

MOST_PARAMETERS = 1_000_000


def describe(model: Module) -> Description:
    if not isinstance(model, Module):
        raise TypeError(f"expected a model and then a path, got a {type(model).__name__} first")
    check_count(len(held := held_values(model)))
    for v, name in held.items():
        if v.kind in TRAINABLE and not math.isfinite(v.data):
            raise ValueError(f"cannot save a model whose parameter {name} is {v.data}")
    for v, name in parts.all_names(model).items():
        if v not in held and (v.kind == "parameter" or v in getattr(model, "_outside", ())):
            raise ValueError(
                f"cannot save {v if name.startswith('_outside') else name!s}, which is not among "
                "the model's parameters. Store it in the model, or in an nn.Module that it holds"
            )
    # Tied weights or an added attribute would be lost in a description, so try it out.
    with suppress(ValueError):
        twin = build(whole := structure(model))
        same_names = list(held_values(twin).values()) == list(held.values())
        if same_names and activations(twin) == activations(model):
            return whole
    return weights_only(model)


def held_values(model: Module, skipped: Any = ()) -> dict[Value, str]:
    """Every Value that the model holds, with its name: frozen ones and stored results too."""
    found = {
        v: name for v, name in parts.names(model, 0, skipped).items() if isinstance(v.data, Real)
    }
    if type(model).parameters is not Module.parameters and not skipped:  # it may know of more
        for i, p in enumerate(model.parameters()):
            found.setdefault(p, f"parameters()[{i}]")
    return found


def weights_only(model: Module) -> Description:
    named = held_values(model).items()
    return {
        "type": "weights",
        "class": type(model).__name__,
        "activations": [{"name": name, "units": count} for name, count in activations(model)],
        "parameters": {name: v.item() for v, name in named if v.kind in TRAINABLE},
        # An infinite constant is a mask that the model's code makes, and JSON cannot hold one.
        "constants": {
            name: v.item() for v, name in named if v.kind not in TRAINABLE and math.isfinite(v.data)
        },
    }


def activations(model: Module, version: float = 3, skipped: Any = ()) -> list[Any]:
    """A name and a count for each run of like neurons. Version 3 names Value.sin and its like."""

    def name(f: Any) -> str:
        known = op_name(f) if isinstance(f, str) or version == 3 else ""
        return repr(f) if isinstance(f, Op) else known or "custom"

    modules = parts.modules(model, skipped).values()
    return in_runs((name(m.activation), 1) for m in modules if isinstance(m, Neuron))


def in_runs(counts: Any) -> list[Any]:
    groups = itertools.groupby(counts, key=lambda pair: pair[0])
    return [(name, sum(count for _, count in group)) for name, group in groups]


def check_activations(theirs: list[Any], ours: list[Any], version: float) -> None:
    if version == 1:  # which has only the names
        ours = [name for name, _ in ours]
    else:
        theirs = in_runs([(field(run, "name", str), field(run, "units", Real)) for run in theirs])
    if theirs != ours:
        raise ValueError(f"its activations are {theirs!r:.400}, but the model's are {ours!r:.400}")


def structure(model: Any) -> Description:
    if type(model) is MLP:
        return {"type": "MLP", "layers": [structure(layer) for layer in model.layers]}
    if type(model) is Embedding:
        return {"type": "Embedding", "weights": [list(map(float, row)) for row in model.weights]}
    units = model.neurons if type(model) is Layer else [model]
    if any(type(unit) is not Neuron for unit in units):
        raise ValueError("a class of the user's own")
    numbers = list(map(parts.numbers_of, units))
    return {
        "type": type(model).__name__,
        "activation": units[0].activation,
        "weights": [ws for ws, _ in numbers],
        "biases": [b for _, b in numbers if b is not None] or None,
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
        Layer.from_weights(p["weights"], field(p, "biases"), field(p, "activation", str))
        for p in entries
    ]
    if kind == "Neuron":
        if len(rows) != 1:
            raise ValueError(f"a Neuron has 1 row of weights, got {len(rows)}")
        name_neuron(layers[0].neurons[0])
        return layers[0].neurons[0]
    return MLP.from_layers(layers) if kind == "MLP" else layers[0]


def fill(model: Module, saved: Description, state: Description, version: float) -> Module:
    """Copy saved numbers into `model`, which stays as it was unless all of them fit."""
    skipped = (deque,) if version == 1 else ()  # which release 0.1 did not look into
    if field(saved, "type", str) != "weights":
        saved, version = weights_only(build(saved)), 3
    constants = {} if version == 1 else field(saved, "constants", dict)
    check_numbers((numbers := {**field(saved, "parameters", dict), **constants}).values())
    before = {name: v for v, name in held_values(model, skipped).items()}
    with ExitStack() as undo:
        put_state(model, state, undo)
        held = {name: v for v, name in held_values(model).items()} if state else before
        for name, v in before.items():
            if v.kind in TRAINABLE and (name not in numbers or held.get(name) is not v):
                raise ValueError(f"{name!r:.80} is only in the model, or in a list of another size")
        # Only a model of the same class can have lacked a Value that a call leaves behind.
        known = held if saved.get("class") == type(model).__name__ else before
        if odd := sorted(saved["parameters"].keys() - known.keys()):
            raise ValueError(f"{odd[0]!r:.80} is only in the file")
        theirs = field(saved, "activations", list)
        check_activations(theirs, activations(model, version, skipped), version)
        undo.pop_all()
    for name in numbers.keys() & held.keys():
        held[name].data = float(numbers[name])
    return model


def field(holder: Any, name: str, kind: type = object) -> Any:
    if not isinstance(holder, dict) or name not in holder:
        raise ValueError(f'an entry "{name}" is missing')
    if not isinstance(holder[name], kind):
        raise ValueError(f'"{name}" must be a {kind.__name__}, got a {type(holder[name]).__name__}')
    return holder[name]


def check_numbers(numbers: Any) -> None:
    for number in numbers:
        if type(number) not in (float, int) or not math.isfinite(number):
            shown = number if isinstance(number, float) else f"a {type(number).__name__}"
            raise ValueError(f"every weight must be a finite number, got {shown}")


def check_count(count: int) -> None:
    if count > MOST_PARAMETERS:
        raise ValueError(f"{count:,} parameters is past the limit of {MOST_PARAMETERS:,} a file")
