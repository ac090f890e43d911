"""The Python state that a function can reach: its settings, counters and random generators."""

import itertools
import random
import sys
from collections.abc import Iterator
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from engine.objects import attributes
from engine.value import Value

LARGEST = 10_000  # a container with more items than this is taken to be data
LIBRARIES = {"engine", "numpy", "scipy", "pandas", "matplotlib", *sys.stdlib_module_names}
LIBRARIES -= {"types", "argparse"}  # their namespaces hold nothing but the user's settings
# Library code can draw from these two without our seeing how.
GENERATORS = [("random", random.random, ()), ("numpy.random", np.random.rand, ())]


def snapshot(f: object) -> dict[str, object]:
    """The numbers, texts and random states within reach of `f`, each by its path."""
    found: dict[str, object] = {}
    waiting: list[tuple[str, Any, tuple[str, ...]]] = [("", f, ()), *GENERATORS]
    entered = set()
    for path, held, names in waiting:
        if isinstance(held, (int, float, str, np.number, itertools.count)):
            found[path] = repr(held)
        elif type(held) is list and held and set(map(type, held)) == {Value}:
            continue  # weights, which the recording itself watches
        elif type(held) is list and len(held) > 8 and set(map(type, held)) <= {int, float}:
            found[f"{path}[:{len(held)}]"] = held[:LARGEST]  # in one go, for speed
        elif isinstance(held, random.Random) and not isinstance(held, random.SystemRandom):
            found[path] = held.getstate()
        elif isinstance(held, (np.random.Generator, np.random.RandomState)):
            found[path] = repr(getattr(held, "_bit_generator").state)  # noqa: B009
        elif isinstance(held, np.ndarray) and held.dtype != object:
            found[path] = held.flat[:LARGEST].tobytes()
        elif (key := (id(held), isinstance(held, ModuleType) and names)) not in entered:
            entered.add(key)
            if isinstance(held, FunctionType):
                names = names_in(held.__code__)
            waiting += [(path + step, part, names) for step, part in parts(held, names)]
    return found


def parts(held: Any, names: tuple[str, ...]) -> Iterator[tuple[str, object]]:
    """The things one step away. `names` are those in the code that got us here."""
    if isinstance(held, (list, tuple, dict, np.ndarray)):
        items = held.items() if isinstance(held, dict) else enumerate(held)
        yield from ((f"[{key!r}]", item) for key, item in itertools.islice(items, LARGEST))
    elif isinstance(held, partial):
        yield from [("", held.func), (".args", held.args), (".keywords", held.keywords)]
    elif isinstance(held, property):
        yield "", held.fget
    elif isinstance(held, ModuleType):
        yield from ((f".{name}", vars(held)[name]) for name in names if name in vars(held))
    elif hasattr(type(held), "__self__"):  # a method, such as random.random
        yield from [("", held.__self__), (".code", getattr(held, "__func__", None))]
    elif str(getattr(held, "__module__", "")).partition(".")[0] in LIBRARIES:
        return
    elif isinstance(held, FunctionType):
        yield from ((f".{name}", part) for name, part in variables(held).items())
        yield ".defaults", (held.__defaults__, held.__kwdefaults__)
    else:
        yield from ((f".{name}", part) for name, part in attributes(held).items())
        yield ".__class__", held.__bases__ if isinstance(held, type) else type(held)


def variables(f: FunctionType) -> dict[str, Any]:
    """The globals and enclosing variables that a function uses."""
    used = {name: f.__globals__[name] for name in names_in(f.__code__) if name in f.__globals__}
    for name, cell in zip(f.__code__.co_freevars, f.__closure__ or (), strict=True):
        try:
            used[name] = cell.cell_contents
        except ValueError:  # not assigned yet
            continue
    return used


def names_in(code: CodeType) -> tuple[str, ...]:
    inner = (names_in(c) for c in code.co_consts if isinstance(c, CodeType))
    return tuple(itertools.chain(code.co_names, *inner))
