"""Notice a function that changes something: a counter, a list, an iterator, a random generator.

Such a change may alter the graph only after thousands of calls, which no audit would see.
"""

import io
import itertools
import operator
import os
import pickle
import random
import sys
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from types import FunctionType, ModuleType
from typing import Any

from engine.attributes import attributes, names_in, variables
from engine.value import Value

Snapshot = dict[str, object]

DRAWS = "it may draw random numbers"  # the summary of a function that makes a generator, say
CHANCE = {"numpy.random", "random", "secrets", "uuid"}
TRIES = 6  # another thread may draw a random number too, but hardly during every try
LIBRARIES = {"engine", "numpy", "scipy", "pandas", "matplotlib", *sys.stdlib_module_names}
LIBRARIES -= {"types", "argparse"}  # their namespaces hold nothing but the user's settings


def differences(before: Snapshot, after: Snapshot) -> list[str]:
    return [path for path, summary in after.items() if before.get(path, summary) != summary]


def always_changed(f: object, call: Callable[[], object], suspects: list[str]) -> str:
    """The name of the first of `suspects` that every `call()` changes, or ""."""
    before = snapshot(f)
    for _ in range(TRIES):
        call()
        changed = set(differences(before, before := snapshot(f)))
        if not (suspects := [path for path in suspects if path in changed]):
            return ""
    return ".".join(suspects[0].split(".")[-3:]).strip(".")


def snapshot(f: object) -> Snapshot:
    """A summary of each thing within reach of `f`, by its path."""
    # Library code can draw from the two global generators without our seeing how.
    shared = {
        "random": random.random,
        "numpy.random": getattr(sys.modules.get("numpy.random"), "rand", 0),
    }
    waiting: list[tuple[str, Any, tuple[str, ...]]] = [("", f, ())]
    waiting += [(name, getattr(draw, "__self__", None), ()) for name, draw in shared.items()]
    found: Snapshot = {}
    entered = set()
    for path, held, names in waiting:
        if isinstance(held, Value):
            found[path] = type(held), held.op is None and repr(held.data)
        elif held is None or isinstance(held, (int, float, str)):
            found[path] = repr(held)
        elif (key := (id(held), isinstance(held, ModuleType) and names)) not in entered:
            entered.add(key)
            names = names_in(held.__code__) if isinstance(held, FunctionType) else names
            found[path], parts = examine(held, names)
            waiting += [(path + step, part, names) for step, part in parts]
    return found


def examine(held: Any, names: tuple[str, ...]) -> tuple[object, Iterable[tuple[str, object]]]:
    """A summary of `held`, and the things one step away. `names` are in the code that led here."""
    if isinstance(held, (list, tuple, deque, dict)) or getattr(held, "dtype", 0) == "object":
        items = held.values() if isinstance(held, dict) else getattr(held, "flat", held)
        items = items if type(items) is list else list(items)
        if (kinds := set(map(type, items))) <= {int, float, str}:
            return digest(items), ()
        if all(issubclass(kind, Value) for kind in kinds):
            return (len(items), kinds), ()
        keys = held if isinstance(held, dict) else range(len(items))
        return len(items), ((f"[{key!r}]", item) for key, item in zip(keys, items, strict=True))
    if isinstance(held, ModuleType):
        return None, ((f".{name}", vars(held)[name]) for name in names if name in vars(held))
    if isinstance(held, partial):
        return None, [("", held.func), (".args", held.args), (".keywords", held.keywords)]
    if isinstance(held, (property, staticmethod, classmethod)) or hasattr(type(held), "__self__"):
        return None, [(f".{n}", getattr(held, n, None)) for n in ("__self__", "__func__", "fget")]
    home = str(getattr(held, "__module__", "builtins"))
    if home.partition(".")[0] in LIBRARIES:
        draws = ".".join(home.split(".")[:2]) in CHANCE or held is os.urandom
        return digest(held) if not callable(held) else DRAWS if draws else None, ()
    parts = variables(held) if isinstance(held, FunctionType) else attributes(held)
    found = [(f".{name}", part) for name, part in parts.items() if name != "__init__"]
    if isinstance(held, FunctionType):
        return None, [*found, (".defaults", (held.__defaults__, held.__kwdefaults__))]
    return None, [*found, (".class", held.__bases__ if isinstance(held, type) else type(held))]


def digest(held: object) -> object:
    """A checksum of a library's object. An iterator that shows no position is taken to move."""
    if isinstance(held, Iterator) and not isinstance(held, io.IOBase):
        if isinstance(held, itertools.count):
            return repr(held)
        left = operator.length_hint(held, -1)
        return left if left >= 0 else object()
    try:
        first = zlib.crc32(pickle.dumps(held))
        steady = hasattr(held, "dtype") or first == zlib.crc32(pickle.dumps(held))  # no figure is
        return first if steady else None
    except Exception:  # a file or a lock, say
        return None
