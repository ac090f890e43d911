"""Finding the Values that a model holds, with no need to register them."""

from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

import nn  # a Module asks this file for its parameters, so its class can only be reached later
from engine import Value
from engine.plumbing.objects import attributes

Steps = Iterable[tuple[str, Any]]

HOLD_NOTHING = {float, int, bool, str, type(None)}
FUNCTIONS = {FunctionType, BuiltinFunctionType}
ONLY_VALUES = {Value}


def parts(root: Any, detours: int = 0) -> list[tuple[str, Any]]:
    """The modules and Values under `root`, in the order stored, each with the path to it.

    A list made only of Values counts as one part, which keeps large models quick. A path may
    pass through `detours` objects that are neither modules nor containers.
    """
    found: list[tuple[str, Any]] = []
    search([("", root)], "", detours, found, {})
    return found


def search(
    steps: Steps, path: str, detours: int, found: list[Any], entered: dict[int, Any]
) -> None:
    for step, part in steps:
        if (kind := type(part)) in HOLD_NOTHING or (kind in FUNCTIONS and not detours):
            continue
        kinds = set(map(type, part)) if kind is list or kind is tuple else None
        if kinds == ONLY_VALUES or isinstance(part, Value):
            found.append((path + step, part))
        elif id(part) not in entered and (kinds is None or not kinds <= HOLD_NOTHING):
            entered[id(part)] = part  # a part may be shared, or point back at its owner
            if isinstance(part, nn.Module):
                found.append((path + step, part))
            search(contents(part), path + step, detours, found, entered)
            if detours:
                search(hiding_places(part), path + step, detours - 1, found, entered)


def values(root: Any) -> list[Value]:
    """Every Value under `root`, once."""
    found: list[Value] = []
    for _, part in parts(root):
        if not isinstance(part, nn.Module):
            found += [part] if isinstance(part, Value) else part
    return list(dict.fromkeys(found))


def names(root: Any, detours: int = 0) -> dict[Value, str]:
    """The same, each with its first path, such as `layers[0].neurons[1].b`."""
    found: dict[Value, str] = {}
    for path, part in parts(root, detours):
        if isinstance(part, Value):
            found.setdefault(part, path.lstrip("."))
        elif not isinstance(part, nn.Module):
            for i, value in enumerate(part):
                found.setdefault(value, f"{path.lstrip('.')}[{i}]")
    return found


def all_names(model: Any) -> dict[Value, str]:
    """Also the Values that `parameters()` does not look for, so that an error can name them."""
    return names(model, detours=2)  # further off lie the notebook's other models


def contents(holder: Any) -> Steps:
    if isinstance(holder, nn.Module):
        return fields(attributes(holder))
    if isinstance(holder, dict):
        return ((f"[{key!r}]", part) for key, part in holder.items())
    if isinstance(holder, (list, tuple, deque)):
        return [(f"[{i}]", part) for i, part in enumerate(holder)]
    if getattr(holder, "dtype", None) == "object" and hasattr(holder, "flat"):
        return contents(list(holder.flat))
    return ()


def hiding_places(holder: Any) -> Steps:
    if isinstance(holder, nn.Module):  # class attributes; a method's closure is not the model's
        for kind in type(holder).__mro__[:-1]:
            for step, part in fields(vars(kind)):
                if not step.startswith(".__") and not isinstance(part, FunctionType):
                    yield step, part
    elif isinstance(holder, FunctionType):
        for name, cell in zip(holder.__code__.co_freevars, holder.__closure__ or (), strict=True):
            with suppress(ValueError):  # a variable that has no value yet
                yield f".<closure>.{name}", cell.cell_contents
        yield ".__defaults__", holder.__defaults__
    elif isinstance(holder, MethodType):
        yield ".__self__", holder.__self__
    elif isinstance(holder, partial):
        yield from fields({"func": holder.func, "args": holder.args, "keywords": holder.keywords})
    elif isinstance(holder, (set, frozenset)):
        yield ".<set>", list(holder)
    elif not isinstance(holder, (type, ModuleType)):
        yield from fields(attributes(holder))


def fields(held: Any) -> Steps:
    return [(f".{name}", part) for name, part in held.items()]
