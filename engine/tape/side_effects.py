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
from collections.abc import Callable, Iterator
from functools import partial
from types import FunctionType, ModuleType, NoneType
from typing import Any

from engine.plumbing.objects import LIBRARIES, WRAPPERS, children, home, is_container, names_in
from engine.value import Value

Snapshot = dict[str, list[tuple[type, object]]]
Names = tuple[str, ...]
Part = tuple[str, list[Any], Names]  # a path, the things at it, and the names in the code behind

DRAWS = "it may draw random numbers"  # the summary of a function that makes a generator, say
CHANCE = {"numpy.random", "random", "secrets", "uuid"}
TRIES = 6  # another thread may draw a random number too, but hardly during every try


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
    """Summaries of the things within reach of `f`, by their path.

    A model has thousands of like parts, so things of one type at one path are taken as a group.
    """
    # Library code can draw from the two global generators without our seeing how.
    numpy = getattr(sys.modules.get("numpy.random"), "rand", None)
    shared = [getattr(draw, "__self__", None) for draw in (random.random, numpy)]
    waiting: list[Part] = [("", [f], ()), ("random", shared, ())]
    found: Snapshot = {}
    entered: set[object] = set()
    for path, group, names in waiting:
        for kind in (kinds := dict.fromkeys(map(type, group))):
            items = group if len(kinds) == 1 else [item for item in group if type(item) is kind]
            if not issubclass(kind, (Value, int, float, str, NoneType)):
                scope = names if kind is ModuleType else ()
                new = {(id(item), scope): item for item in items}
                items = [item for key, item in new.items() if key not in entered]
                entered.update(new)
            summary, parts = examine(kind, items, names) if items else (None, [])
            found.setdefault(path, []).append((kind, summary))
            waiting += [(path + step, inner, used) for step, inner, used in parts]
    return found


def examine(kind: type, items: list[Any], names: Names) -> tuple[object, list[Part]]:
    """A summary of `items`, and the things one step away. `names` are in the code that led here."""
    if issubclass(kind, Value):  # many at once are weights, which the recording itself watches
        return (len(items), repr([v.data for v in items[:8] if v.op is None])), []
    if issubclass(kind, (int, float, str, NoneType)):
        return digest(items), []
    if issubclass(kind, (list, tuple, deque, dict)):
        inner = map(dict.values, items) if issubclass(kind, dict) else items
        return list(map(len, items)), [("", [*itertools.chain(*inner)], names)]
    is_code = issubclass(kind, (FunctionType, ModuleType, type, partial))
    if is_code or not LIBRARIES.isdisjoint([home(kind), home(items[0])]):
        summaries, steps = zip(*(examine_one(item, names) for item in items), strict=True)
        return summaries, [*itertools.chain(*steps)]
    held = list(map(children, items))
    fields = dict.fromkeys(itertools.chain(*held))
    return None, [(step, [one.get(step) for one in held], names) for step in fields]


def examine_one(held: Any, names: Names) -> tuple[object, list[Part]]:
    if isinstance(held, ModuleType):
        return None, [(f".{n}", [vars(held)[n]], names) for n in names if n in vars(held)]
    wraps = isinstance(held, WRAPPERS) or hasattr(type(held), "__self__") or is_container(held)
    if home(held) in LIBRARIES and not wraps:
        module = ".".join(str(getattr(held, "__module__", "")).split(".")[:2])
        draws = module in CHANCE or held is os.urandom
        return digest(held) if not callable(held) else draws and DRAWS, []
    names = names_in(held.__code__) if isinstance(held, FunctionType) else names
    return None, [(step, [child], names) for step, child in children(held).items()]


def may_draw(found: Snapshot) -> bool:
    """Whether the function could make a random generator, which no snapshot would see."""
    summaries = (summary for entries in found.values() for _, summary in entries)
    return any(type(summary) is tuple and DRAWS in summary for summary in summaries)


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
