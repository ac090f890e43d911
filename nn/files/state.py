"""The "state" entry of a model file: the plain data that a model holds, such as a running mean.

An attribute that has any is written whole, in its own shape. Null stands for a part that the model
must bring along itself: a module, a "parameter", or any other object.
"""

import copy
import importlib
import math
from collections import deque
from collections.abc import Hashable
from contextlib import ExitStack
from enum import Enum
from types import FunctionType, ModuleType
from typing import Any

from engine import Value
from engine.plumbing.objects import LIBRARIES, attributes, children, home, is_container
from nn.module import Module
from nn.weights import parts

SCALARS = {float, int, bool, str}
SEQUENCES = {"tuple": tuple, "deque": deque, "list": list}
SETS = {"set": set, "frozenset": frozenset}
OTHERS = {*LIBRARIES, "nn"}
NO_HELPERS = (Value, float, int, Module, Enum, type, FunctionType, ModuleType)
DEEPEST = 2  # a helper's helper; further off lies the rest of the program


def holders(model: Any) -> dict[str, Any]:
    """By their paths: its modules, and their helpers, which are any other objects of the user's."""
    found, seen = parts.modules(model), set[tuple[int, int]]()

    def search(held: dict[str, Any], path: str, depth: int) -> None:
        for step, x in held.items():
            if not isinstance(x, NO_HELPERS) and (id(x), depth) not in seen:
                seen.add((id(x), depth))  # a shorter way to it may see further
                if is_container(x):
                    search(children(x), path + step, depth)
                elif depth and home(type(x)) not in OTHERS:
                    found[(path + step).lstrip(".")] = x
                    search(attributes(x), f"{path}{step}.", depth - 1)

    for path, module in list(found.items()):
        search(attributes(module), f"{path}.", DEEPEST)
    return found


def state_of(model: Any) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for path, holder in holders(model).items():
        for name, x in attributes(holder).items():
            # A lone flag or word, such as training=True, says how the model is being used.
            if type(x) not in (bool, str) and name != "input_columns":
                saved = written(x, scalars := list[object]())
                if saved is not None and scalars:
                    found.setdefault(path, {})[name] = saved
    return found


def written(x: Any, scalars: list[object]) -> Any:
    """As JSON: a bare number or text, which also joins `scalars`, or else {kind: content}."""
    if type(x) in SCALARS:
        scalars.append(x)
        return {"float": str(x)} if type(x) is float and not math.isfinite(x) else x
    if isinstance(x, Value) and x.kind != "parameter":
        return {"input" if x.kind == "input" else "constant": written(x.item(), scalars)}
    if (home(type(x)), type(x).__name__) == ("pandas", "DataFrame"):
        return {"table": written(x.to_dict("tight"), scalars)}
    dtype = getattr(x, "dtype", None) if home(type(x)) in ("numpy", "pandas") else None
    if getattr(dtype, "kind", "?") in "biufUO":  # numbers, text, or objects that may be
        content = written(x.tolist(), scalars)
        if hasattr(x, "iloc"):
            return {"series": [content, written(x.index.tolist(), [])]}
        return {"array": [content, str(x.__array__().dtype)]} if x.ndim else content
    if isinstance(x, dict):
        return {"dict": [[written_key(key), written(item, scalars)] for key, item in x.items()]}
    if type(x) in SETS.values() and None not in map(written_key, x):  # as its items have no places
        return {type(x).__name__: written(sorted(x, key=repr), scalars)}
    kind = next((name for name, kind in SEQUENCES.items() if isinstance(x, kind)), None)
    items = [written(item, scalars) for item in x] if kind else None
    return items if kind in (None, "list") else {kind: items}


def written_key(key: Any) -> Any:
    """Null if any part of it cannot be written, since the rest may not tell it from other keys."""
    for item in key if isinstance(key, tuple) else ():
        if type(item) not in SCALARS and item is not None and written_key(item) is None:
            return None
    return None if isinstance(key, Value) else written(key, [])  # a copy would be another key


def put_state(model: Any, state: dict[str, Any], undo: ExitStack) -> None:
    """Replace the attributes that differ. Closing `undo` puts the model back as it was."""
    found, made = holders(model) if state else {}, dict[int, Any]()
    try:
        for path, held in state.items():
            for name, saved in held.items() if (holder := found.get(path)) is not None else ():
                now = (own := attributes(holder)).get(name, getattr(type(holder), name, None))
                if written(now, []) == saved:
                    continue
                if name in own:
                    undo.callback(object.__setattr__, holder, name, own[name])
                else:
                    undo.callback(vars(holder).pop, name, None)
                new = restored(now, saved)
                shared = name in own and not isinstance(now, Hashable)  # two names for one list
                object.__setattr__(holder, name, made.setdefault(id(now), new) if shared else new)
    except (TypeError, LookupError, AttributeError, OverflowError) as error:
        raise ValueError(f"its state does not fit the model at {path!r:.80}: {error}") from None


def restored(now: Any, saved: Any) -> Any:
    """What an attribute should hold, given what it holds now, which is left as it is."""
    [(kind, content)] = (saved if type(saved) is dict else {type(saved).__name__: saved}).items()
    if saved is None or (isinstance(now, Value) and now.kind not in ("result", "constant")):
        return now  # a weight gets its number by its name
    if not (isinstance(now, Value | None) or is_container(now)) and written(now, []) is None:
        raise TypeError(f"it has a {kind} for a {type(now).__name__}")
    if kind in ("input", "constant"):
        return Value(restored(None, content), kind="input" if kind == "input" else "constant")
    if kind in SEQUENCES:
        like: Any = now if isinstance(now, SEQUENCES[kind]) else SEQUENCES[kind]()
        olds = like if len(like) == len(content) else [None] * len(content)
        items = list(map(restored, olds, content))
        make = getattr(like, "_make", type(like))
        return deque(items, like.maxlen) if kind == "deque" else make(items)
    if kind == "dict":
        olds, new = (now, copy.copy(now)) if isinstance(now, dict) else ({}, {})
        own = list(olds)  # a key that is null, such as a member of an Enum, goes by its place
        if any(key is None for key, _ in content[len(own) :]):
            raise TypeError("a dict has keys that are no numbers or text; load into= one with them")
        keys = [own[i] if k is None else restored(None, k) for i, (k, _) in enumerate(content)]
        new.clear()
        new.update((k, restored(olds.get(k), x)) for k, (_, x) in zip(keys, content, strict=True))
        return new
    if kind in SETS:
        return SETS[kind](restored(None, content))
    if kind == "array":
        items = restored(now.tolist() if hasattr(now, "tolist") else None, content[0])
        return importlib.import_module("numpy").array(items, content[1])
    if kind == "series":
        olds = [now.tolist(), now.index.tolist()] if hasattr(now, "iloc") else None
        return importlib.import_module("pandas").Series(*restored(olds, content))
    if kind == "table":
        entries = restored(now.to_dict("tight") if hasattr(now, "iloc") else None, content)
        return importlib.import_module("pandas").DataFrame.from_dict(entries, "tight")
    return {"float": float, "int": int, "bool": bool, "str": str}[kind](content)
