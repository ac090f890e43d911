"""A model as plain dicts and lists, and back. This is the "model" entry of a model file."""

import itertools
import math
from collections import deque
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

from engine import Op, Value
from nn.embedding import Embedding
from nn.layers import MLP, Layer, Neuron
from nn.module import TRAINABLE, Module
from nn.weights import parts
from nn.weights.naming import name_neuron, op_name

Description = dict[str, Any]
Names = dict[Value, str]
Numbers = dict[str, float]  # by the names of their weights
Runs = list[tuple[str, int]]  # each an activation, and how many neurons in a row have it

MOST_PARAMETERS = 1_000_000


def describe(model: Module, names: Names) -> Description:
    """The whole design if it is one of ours, and else only the weights."""
    try:
        whole = structure(model)
        twin = build(whole)
    except ValueError:
        return weights_only(model, names)
    # The description would lose a tie between weights, or an added one. Then the twin differs.
    same_names = list(held_values(twin).values()) == list(names.values())
    if same_names and activations(twin) == activations(model):
        return whole
    return weights_only(model, names)


def held_values(model: Module, skipped: Sequence[type] = ()) -> Names:
    """Every Value that the model holds, with its name: frozen ones and stored results too."""
    found = {}
    for v, name in parts.names(model, skipped=skipped).items():
        # A Value that the model stored while jit was recording it has no number.
        if type(v.data) is float or isinstance(v.data, Real):
            found[v] = name
    # A `parameters()` of the user's own may know of more. Version 1 did not ask it.
    if type(model).parameters is not Module.parameters and not skipped:
        for i, p in enumerate(model.parameters()):
            found.setdefault(p, f"parameters()[{i}]")
    return found


def weights_only(model: Module, names: Names) -> Description:
    parameters, constants = {}, {}
    for v, name in names.items():
        if v.kind in TRAINABLE:
            parameters[name] = v.item()
        elif math.isfinite(v.data):  # JSON has no inf, so a mask is only in the file's "state"
            constants[name] = v.item()
    return {
        "type": "weights",
        "class": type(model).__name__,
        "activations": [{"name": name, "units": count} for name, count in activations(model)],
        "parameters": parameters,
        "constants": constants,
    }


def activations(model: Module, version: int | None = None) -> Runs:
    """The activations of the model's neurons, named as in a file of `version` or of today."""
    names = []
    for module in parts.modules(model, skipped_by(version)).values():
        if isinstance(module, Neuron):
            f = module.activation
            if isinstance(f, Op):
                names.append(repr(f))
            elif callable(f) and version in (1, 2):  # these had no name for Value.sin and its like
                names.append("custom")
            else:
                names.append(op_name(f) or "custom")
    return merged((name, 1) for name in names)


def skipped_by(version: int | None) -> tuple[type, ...]:
    """Version 1 did not look into a deque."""
    return (deque,) if version == 1 else ()


def merged(runs: Iterable[tuple[str, int]]) -> Runs:
    """The same runs, in which neighbours with the same name have become one run."""
    groups = itertools.groupby(runs, key=lambda run: run[0])
    return [(name, sum(count for _, count in group)) for name, group in groups]


def check_activations(model: Module, saved: Description, version: int | None) -> None:
    theirs = field(saved, "activations", list)
    ours: list[Any] = activations(model, version)
    if version == 1:  # it has only the names
        ours = [name for name, _ in ours]
    else:
        theirs = merged([(field(run, "name", str), field(run, "units", Real)) for run in theirs])
    if theirs != ours:
        raise ValueError(f"its activations are {theirs!r:.400}, but the model's are {ours!r:.400}")


def structure(model: Any) -> Description:
    """A description from which `build` can make the model again."""
    if type(model) is MLP:
        return {"type": "MLP", "layers": [structure(layer) for layer in model.layers]}
    if type(model) is Embedding:
        return {"type": "Embedding", "weights": [list(map(float, row)) for row in model.weights]}
    units = model.neurons if type(model) is Layer else [model]
    if any(type(unit) is not Neuron for unit in units):
        raise ValueError("only our own classes can be described")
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
    check_entries(entries)

    if kind == "Embedding":
        return Embedding.from_weights(saved["weights"])
    if kind == "MLP":
        if any(entry.get("type") != "Layer" for entry in entries):
            raise ValueError("each of an MLP's layers must have the type Layer")
        return MLP.from_layers(map(build_layer, entries))
    layer = build_layer(saved)
    if kind == "Layer":
        return layer
    if layer.n_out != 1:
        raise ValueError(f"a Neuron has 1 row of weights, got {layer.n_out}")
    [neuron] = layer.neurons
    name_neuron(neuron)
    return neuron


def build_layer(entry: Description) -> Layer:
    activation = field(entry, "activation", str)
    return Layer.from_weights(entry["weights"], field(entry, "biases"), activation)


def check_entries(entries: list[Description]) -> None:
    """Check the weights and biases of all the layers, before a single Value is made."""
    rows = []
    for entry in entries:
        rows += field(entry, "weights", list)
        if entry.get("biases") is not None:
            rows.append(entry["biases"])
    if not all(isinstance(row, list) for row in rows):
        raise ValueError('"weights" must be a list of rows, and "biases" a list or null')
    check_count(sum(map(len, rows)))
    check_numbers(itertools.chain(*rows))


def saved_numbers(model: Module, saved: Description, version: int) -> tuple[Numbers, Numbers]:
    """The numbers of the saved parameters and constants, if the model's activations match."""
    if field(saved, "type", str) == "weights":
        check_activations(model, saved, version)
        constants = {} if version == 1 else field(saved, "constants", dict)
    else:
        twin = build(saved)
        saved = weights_only(twin, held_values(twin))
        check_activations(model, saved, version=None)
        constants = {}
    parameters = field(saved, "parameters", dict)
    check_numbers([*parameters.values(), *constants.values()])
    return parameters, constants


def field(holder: Any, name: str, kind: type = object) -> Any:
    """An entry of a file, which may be damaged."""
    if not isinstance(holder, dict) or name not in holder:
        raise ValueError(f'an entry "{name}" is missing')
    if not isinstance(holder[name], kind):
        wanted = "number" if kind is Real else kind.__name__
        raise ValueError(f'"{name}" must be a {wanted}, got a {type(holder[name]).__name__}')
    return holder[name]


def check_numbers(numbers: Any) -> None:
    for number in numbers:
        if type(number) not in (float, int) or not math.isfinite(number):
            shown = number if isinstance(number, float) else f"a {type(number).__name__}"
            raise ValueError(f"every weight must be a finite number, got {shown}")


def check_count(count: int) -> None:
    if count > MOST_PARAMETERS:
        raise ValueError(f"{count:,} parameters is past the limit of {MOST_PARAMETERS:,} a file")
