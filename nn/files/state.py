"""The "state" entry of a model file: the plain numbers that a model holds, such as a running mean.

An attribute that has any is written whole, in its own shape. Null stands for a part that the model
must bring along itself: a module, a "parameter", or any other object.
"""

import copy
import importlib
import math
from collections import deque
from contextlib import ExitStack
from types import FunctionType, ModuleType
from typing import Any

from engine import Value
from engine.plumbing.objects import LIBRARIES, attributes, home, is_container
from nn.weights import parts

SCALARS = {float, int, bool, str}
SEQUENCES = {"tuple": tuple, "deque": deque, "list": list}
OTHERS = {*LIBRARIES, "nn"}


def holders(model: Any) -> dict[str, Any]:
    """By their paths: its modules, and the user's other objects among their attributes."""
    found = parts.modules(model)
    for path, module in list(found.items()):
        for name, x in attributes(module).items():
            if not isinstance(x, (type, FunctionType, ModuleType)) and home(type(x)) not in OTHERS:
                found.setdefault(f"{path}.{name}".lstrip("."), x)
    return found


def state_of(model: Any) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for path, holder in holders(model).items():
        for name, x in attributes(holder).items():
            numbers: list[object] = []
            if (saved := written(x, numbers)) is not None and numbers and type(x) is not bool:
                found.setdefault(path, {})[name] = saved
    return found


def written(x: Any, numbers: list[object]) -> Any:
    """As JSON: a bare number or text, or else {kind: content}. Each number also joins `numbers`."""
    if type(x) in SCALARS:
        if type(x) is not str:
            numbers.append(x)
        return {"float": str(x)} if type(x) is float and not math.isfinite(x) else x
    if isinstance(x, Value) and x.kind != "parameter":
        return {"input" if x.kind == "input" else "constant": written(x.item(), numbers)}
    dtype = getattr(x, "dtype", None) if home(type(x)) in ("numpy", "pandas") else None
    if getattr(dtype, "kind", "?") in "biufUO":  # numbers, text, or objects that may be
        content = written(x.tolist(), numbers)
        if hasattr(x, "iloc"):
            return {"series": [content, written(x.index.tolist(), [])]}
        return {"array": [content, str(x.dtype)]} if x.ndim else content
    if isinstance(x, dict):
        return {"dict": [(written_key(key), written(item, numbers)) for key, item in x.items()]}
    kind = next((name for name, kind in SEQUENCES.items() if isinstance(x, kind)), None)
    items = [written(item, numbers) for item in x] if kind else None
    return items if kind in (None, "list") else {kind: items}


def written_key(key: Any) -> Any:
    """Null if any part of it cannot be written, since the rest may not tell it from other keys."""
    for item in key if isinstance(key, tuple) else ():
        if type(item) not in SCALARS and item is not None and written_key(item) is None:
            return None
    return written(key, [])


def put_state(model: Any, state: dict[str, Any], undo: ExitStack) -> None:
    """Closing `undo` puts the model back as it was."""
    found, made = holders(model), dict[int, Any]()
    try:
        for path, held in state.items():
            for name, saved in held.items() if (holder := found.get(path)) is not None else ():
                if name in (own := attributes(holder)):
                    undo.callback(object.__setattr__, holder, name, own[name])
                else:
                    undo.callback(vars(holder).pop, name, None)
                new = restored(now := own.get(name, getattr(type(holder), name, None)), saved)
                shared = name in own and hasattr(now, "__setitem__")  # two names for one list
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
    if kind in ("array", "series"):
        items = restored(now.tolist() if hasattr(now, "tolist") else None, content[0])
        if kind == "series":
            return importlib.import_module("pandas").Series(items, restored(None, content[1]))
        return importlib.import_module("numpy").array(items, content[1])
    return {"float": float, "int": int, "bool": bool, "str": str}[kind](content)
