"""From a file's entries to the changes that make a model what was saved."""

from typing import Any

from engine import Value
from nn.files import blueprint
from nn.files.blueprint import field
from nn.files.changes import Changes
from nn.files.older import OlderReader
from nn.files.reader import Reader
from nn.files.writer import Json, joined
from nn.module import TRAINABLE, Module
from nn.weights import parts


def changes_for(model: Module, document: dict[str, Any], is_new: bool) -> Changes:
    """A model that `is_new` was built from this file, and has its weights already."""
    version = document["version"]
    saved = field(document, "model", dict)
    parameters, constants = ({}, {}) if is_new else blueprint.saved_numbers(model, saved, version)

    if version <= 3:
        changes = OlderReader(model, document).changes()
    else:
        reader = Reader(model, field(document, "shared", list), parameters | constants, is_new)
        changes = reader.changes(field(document, "state", dict))
    if is_new:
        return changes

    names = blueprint.held_values(model, blueprint.skipped_by(version))
    weights = {name: v for v, name in names.items()}
    check_all_saved(weights, parameters.keys() | constants.keys())
    missing = parameters.keys() - weights.keys()
    if missing:
        check_made_anew(model, saved, missing, changes)
    for name, weight in weights.items():
        if name in parameters:
            changes.numbers.append((weight, float(parameters[name])))
        # The caller may share a constant, so the file's "state" replaces it like other data.
        # But version 2 has no state, and a weight that trains must stay the same object.
        elif name in constants and (version == 2 or weight.kind in TRAINABLE):
            changes.numbers.append((weight, float(constants[name])))
    return changes


def check_all_saved(weights: dict[str, Value], saved_names: set[str]) -> None:
    for name, v in weights.items():
        if v.kind in TRAINABLE and name not in saved_names:
            raise ValueError(f"{name!r:.80} is only in the model")


def check_made_anew(model: Module, saved: Json, missing: set[str], changes: Changes) -> None:
    """A weight that the model lacks must be one that a call leaves behind, such as a mask."""
    paths = {id(module): path for path, module in parts.modules(model).items()}
    made: set[str] = set()
    if saved.get("class") == type(model).__name__:
        for module, name, new in changes.settings:
            path = joined(paths.get(id(module), ""), name)
            made.update(path + inside for inside in parts.names(new).values())
    if missing - made:
        raise ValueError(f"{min(missing - made)!r:.80} is only in the file")
