"""Finding the Values and modules that a model holds, with no need to register them."""

from collections.abc import Sequence
from types import FunctionType, ModuleType
from typing import Any

import nn  # `module.py` imports this file, so we reach its class only later, as `nn.Module`
from engine import Value
from engine.plumbing.coercion import to_float
from engine.plumbing.objects import attributes, children, is_container
from engine.value import as_value, as_values

HOLD_NOTHING = frozenset([float, int, bool, str, type(None), ModuleType])
ONLY_VALUES = {Value}
# The attributes in which `fit` and `zero_grad` keep their notes. Those are no part of the model.
BOOKKEEPING = frozenset(["_note", "_outside", "_update_check"])


class Search:
    """All that lies under `root`, in the order in which it was stored, and the path to each part.

    It looks into modules and containers. With `detours` it may also pass through that many other
    objects, such as a helper or a closure. It never enters an object of a `skipped` type.
    """

    def __init__(self, root: Any, detours: int = 0, skipped: Sequence[type] = ()) -> None:
        self.modules: dict[str, Any] = {}
        # A list that is all Values is taken whole, with one path, which keeps large models quick.
        self.values: list[tuple[str, Value | Sequence[Value]]] = []
        self.skipped = HOLD_NOTHING.union(skipped) if skipped else HOLD_NOTHING
        self.entered: dict[int, Any] = {}  # by id, since a part may be shared or hold its owner
        self.visit(root, "", detours)

    def visit(self, part: Any, path: str, detours: int) -> None:
        kind = type(part)
        if kind is list or kind is tuple:
            kinds_inside = set(map(type, part))
            if kinds_inside == ONLY_VALUES:
                self.values.append((path, part))
                return
            if kinds_inside <= self.skipped:
                return
        if isinstance(part, Value):
            self.values.append((path, part))
        elif kind not in self.skipped and id(part) not in self.entered:
            self.entered[id(part)] = part
            if isinstance(part, nn.Module):
                self.visit_module(part, path, detours)
            elif is_container(part):
                self.visit_each(children(part), path, detours)
            elif detours and not isinstance(part, type):
                self.visit_each(hiding_places(part), path, detours - 1)

    def visit_module(self, module: Any, path: str, detours: int) -> None:
        self.modules[path] = module
        prefix = f"{path}." if path else ""
        for name, part in attributes(module).items():
            # A network has thousands of biases and activations, so those are spared a call.
            if type(part) is Value:
                self.values.append((prefix + name, part))
            elif name not in BOOKKEEPING and (detours or type(part) is not FunctionType):
                self.visit(part, prefix + name, detours)
        if detours:  # a weight may also be an attribute of its class
            for base in type(module).__mro__[:-1]:
                if id(base) not in self.entered:
                    self.entered[id(base)] = base
                    self.visit_each(hiding_places(base), path, detours - 1)

    def visit_each(self, steps: dict[str, Any], path: str, detours: int) -> None:
        for step, part in steps.items():
            self.visit(part, path + step if path else step.lstrip("."), detours)


def hiding_places(holder: Any) -> dict[str, Any]:
    """Its children, less a class's methods and a function's globals: those lead everywhere."""
    held = children(holder).items()
    if isinstance(holder, type):
        return {step: child for step, child in held if not isinstance(child, FunctionType)}
    return {step: child for step, child in held if "<global>" not in step}


def values(root: Any) -> list[Value]:
    """Every Value under `root`, once."""
    found: list[Value] = []
    for _, part in Search(root).values:
        if isinstance(part, Value):
            found.append(part)
        else:
            found += part
    if len(set(found)) == len(found):  # as it nearly always is, and this is the quicker test
        return found
    return list(dict.fromkeys(found))


def names(root: Any, detours: int = 0, skipped: Sequence[type] = ()) -> dict[Value, str]:
    """The same, each with its first path, such as `layers[0].neurons[1].b`."""
    found: dict[Value, str] = {}
    for path, part in Search(root, detours, skipped).values:
        if isinstance(part, Value):
            found.setdefault(part, path)
        else:
            for i, value in enumerate(part):
                found.setdefault(value, f"{path}[{i}]")
    return found


def all_names(model: Any) -> dict[Value, str]:
    """Also the Values that `parameters()` does not look for, so that an error can name them."""
    return names(model, detours=2)  # further off lie the notebook's other models


def modules(root: Any, skipped: Sequence[type] = ()) -> dict[str, Any]:
    """Every module under `root`, by its first path. That of `root` itself is ""."""
    return Search(root, skipped=skipped).modules


def numbers_of(neuron: Any) -> tuple[list[float], float | None]:
    """Its weights, and its bias if it has one. Any of them may have been fixed as a bare number."""
    bias = None if neuron.b is None else as_value(neuron.b).item()
    return [to_float(w.data) for w in as_values(neuron.w)], bias
