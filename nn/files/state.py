"""The "state" entry of a model file: the plain numbers that a model's modules hold.

Each attribute is written in its own shape, with null wherever it holds no number. A Value that is
no "parameter" is marked by its kind, so that one which a call left behind can be made again.
"""

import copy
import math
from collections import deque
from contextlib import ExitStack
from numbers import Integral, Real
from typing import Any

from engine import Value
from engine.plumbing.objects import attributes, is_container
from nn.weights import parts

SEQUENCES = (list, tuple, deque)


def state_of(model: Any) -> dict[str, Any]:
    """For each module's path, its attributes that hold any such thing."""
    found = {}
    for path, module in parts.modules(model).items():
        if held := {k: x for k, v in attributes(module).items() if (x := written(v)) is not None}:
            found[path] = held
    return found


def written(x: Any) -> Any:
    if isinstance(x, Value):
        return None if x.kind == "parameter" else "input" if x.kind == "input" else "constant"
    if isinstance(x, Real) and not isinstance(x, bool):  # JSON has no inf or nan
        return int(x) if isinstance(x, Integral) else float(x) if math.isfinite(x) else str(x)
    if hasattr(type(x), "flat") and x.dtype.kind in "iuf" and x.size:
        return {"array": written(x.tolist()), "dtype": x.dtype.name}
    if isinstance(x, dict):
        pairs = [(key, written(item)) for key, item in x.items() if isinstance(key, (str, int))]
        return {"dict": pairs} if (pairs := [p for p in pairs if p[1] is not None]) else None
    items = list(map(written, x)) if isinstance(x, SEQUENCES) else []
    return items if any(item is not None for item in items) else None


def put_state(model: Any, state: dict[str, Any], undo: ExitStack) -> None:
    """Closing `undo` puts the model back as it was."""
    modules = parts.modules(model)
    try:
        for path, held in state.items():
            for name, saved in held.items():
                if name in (own := attributes(module := modules[path])):
                    undo.callback(object.__setattr__, module, name, own[name])
                else:
                    undo.callback(vars(module).pop, name, None)
                now = own.get(name, getattr(type(module), name, None))
                object.__setattr__(module, name, restored(now, saved))
    except (TypeError, KeyError, AttributeError, OverflowError) as error:
        raise ValueError(f"its state does not fit the model at {path!r:.80}: {error}") from None


def restored(now: Any, saved: Any) -> Any:
    """What an attribute should hold, given what it holds now, which is left as it is."""
    if saved is None or isinstance(now, Value):
        return now
    if not (now is None or isinstance(now, Real) or is_container(now) or hasattr(now, "dtype")):
        raise TypeError(f"it has numbers for a {type(now).__name__}")
    if isinstance(saved, list):
        like: Any = now if isinstance(now, SEQUENCES) else []
        items = list(map(restored, like if len(like) == len(saved) else [None] * len(saved), saved))
        make = getattr(like, "_make", type(like))
        return deque(items, like.maxlen) if isinstance(like, deque) else make(items)
    if isinstance(saved, dict) and "dict" in saved:
        new = copy.copy(now) if isinstance(now, dict) else {}
        for key, item in saved["dict"]:
            new[key] = restored(new.get(key), item)
        return new
    if isinstance(saved, dict):
        import numpy as np  # here, since a model that held an array has it

        return np.array(restored(None, saved["array"]), saved["dtype"])
    if saved in ("input", "constant"):
        return Value(0.0, kind=saved)  # its number is among the named ones
    return saved if type(saved) is int else float(saved)
