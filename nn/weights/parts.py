"""Finding the Values that a model holds, with no need to register them."""

from types import FunctionType, ModuleType
from typing import Any

import nn  # a Module asks this file for its parameters, so its class can only be reached later
from engine import Value
from engine.plumbing.objects import attributes, children, is_container
from engine.value import as_value, as_values

HOLD_NOTHING = {float, int, bool, str, type(None), ModuleType}
ONLY_VALUES = {Value}


def parts(root: Any, detours: int = 0, skipped: Any = ()) -> list[tuple[str, Any]]:
    """The modules and Values under `root`, in the order stored, each with the path to it.

    A list made only of Values counts as one part, which keeps large models quick. A path may
    pass through `detours` objects that are neither modules nor containers, and through no object
    of a `skipped` type.
    """
    found: list[tuple[str, Any]] = []
    search({"": root}, "", detours, (found, {}, HOLD_NOTHING.union(skipped)))
    return found


def search(steps: dict[str, Any], path: str, detours: int, so_far: tuple[Any, ...]) -> None:
    found, entered, barren = so_far
    for step, part in steps.items():
        if (kind := type(part)) in barren or (kind is FunctionType and not detours):
            continue
        kinds = set(map(type, part)) if kind is list or kind is tuple else None
        if kinds == ONLY_VALUES or isinstance(part, Value):
            found.append((path + step, part))
        elif id(part) not in entered and not (kinds and kinds <= barren):
            entered[id(part)] = part  # a part may be shared, or point back at its owner
            if isinstance(part, nn.Module):
                found.append((path + step, part))
                search(attributes(part), f"{path}{step}.", detours, so_far)
                for base in kind.__mro__[:-1] if detours else ():
                    if entered.setdefault(id(base), part) is part:
                        search(hiding_places(base), path + step, detours - 1, so_far)
            elif is_container(part):
                search(children(part), path + step, detours, so_far)
            elif detours and not isinstance(part, type):
                search(hiding_places(part), path + step, detours - 1, so_far)


def hiding_places(holder: Any) -> dict[str, Any]:
    """Its children, less what only the code around a model holds: globals, and methods' own."""
    held = children(holder).items()
    if isinstance(holder, type):
        return {step: child for step, child in held if not isinstance(child, FunctionType)}
    return {step: child for step, child in held if "<global>" not in step}


def values(root: Any) -> list[Value]:
    """Every Value under `root`, once."""
    found: list[Value] = []
    for _, part in parts(root):
        if not isinstance(part, nn.Module):
            found += [part] if isinstance(part, Value) else part
    return list(dict.fromkeys(found))


def names(root: Any, detours: int = 0, skipped: Any = ()) -> dict[Value, str]:
    """The same, each with its first path, such as `layers[0].neurons[1].b`."""
    found: dict[Value, str] = {}
    for path, part in parts(root, detours, skipped):
        if isinstance(part, Value):
            found.setdefault(part, path.lstrip("."))
        elif not isinstance(part, nn.Module):
            for i, value in enumerate(part):
                found.setdefault(value, f"{path.lstrip('.')}[{i}]")
    return found


def modules(root: Any, skipped: Any = ()) -> dict[str, Any]:
    found = parts(root, 0, skipped)
    return {path.lstrip("."): part for path, part in found if isinstance(part, nn.Module)}


def numbers_of(neuron: Any) -> tuple[list[float], float | None]:
    """Its weights, and its bias if it has one. Any of them may have been fixed as a bare number."""
    bias = None if neuron.b is None else as_value(neuron.b).item()
    return [w.item() for w in as_values(neuron.w)], bias


def all_names(model: Any) -> dict[Value, str]:
    """Also the Values that `parameters()` does not look for, so that an error can name them."""
    return names(model, detours=2)  # further off lie the notebook's other models
