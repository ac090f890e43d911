"""A model as the entries of a file, with the proof that they give it back."""

import json
import math
from typing import Any

from engine.plumbing.objects import attributes
from nn.files import blueprint
from nn.files.blueprint import Names
from nn.files.comparing import Comparison
from nn.files.reader import Reader
from nn.files.writer import Json, Unsavable, is_own, joined, outside_the_model, written_state
from nn.fitting import meaning
from nn.module import TRAINABLE, Module
from nn.weights import parts


def entries_for(model: Module) -> dict[str, Any]:
    meaning.stated(model)  # refuses a misspelt one
    names = blueprint.held_values(model)
    check_weights(model, names)
    state, shared = written_state(model, names)
    check_read_back(model, state, shared)
    return {"model": blueprint.describe(model, names), "state": state, "shared": shared}


def check_weights(model: Module, names: Names) -> None:
    """They must be finite, and the file must not lack any."""
    blueprint.check_count(len(names))
    for v, name in names.items():
        if v.kind in TRAINABLE and not math.isfinite(v.data):
            raise ValueError(f"cannot save a model whose parameter {name} is {v.data}")
    within_reach = parts.all_names(model)
    for v, name in within_reach.items():
        if v not in names and v.kind == "parameter":
            raise outside_the_model(name)
    for module in parts.modules(model).values():
        for v in module._outside:
            if v not in names:
                raise outside_the_model(within_reach.get(v) or repr(v))


def check_read_back(model: Module, state: Json, shared: list[Json]) -> None:
    """Read the state as `load` would for this very model, and compare each attribute."""
    state, shared = json.loads(json.dumps([state, shared]))
    reader = Reader(model, shared, numbers={})
    comparison = Comparison()
    for path, entry in state.items():
        module = reader.modules[path]
        held = attributes(module)
        for name, item in entry["attributes"].items():
            if is_own(item):
                continue
            try:
                copy = reader.read_attribute(module, path, name, item, is_same_class=True)
                is_same = comparison.same(held[name], copy)
            except (ValueError, RecursionError) as error:
                raise Unsavable(joined(path, name), held[name]) from error
            if not is_same:
                raise Unsavable(joined(path, name), held[name])
