"""Looking inside the user's own objects and functions."""

import dis
import functools
import itertools
import sys
from collections import deque
from contextlib import suppress
from types import CodeType, FunctionType, MemberDescriptorType
from typing import Any

LIBRARIES = {"engine", "numpy", "scipy", "pandas", "matplotlib", *sys.stdlib_module_names}
LIBRARIES -= {"types", "argparse"}  # their namespaces hold nothing but the user's settings
WRAPPERS = (functools.partial, property, staticmethod, classmethod)
WRAPPED = ("func", "args", "keywords", "__self__", "__func__", "fget")


def children(holder: Any) -> dict[str, Any]:
    """What an object holds, each under the step that leads to it: `[2]`, `['key']` or `.name`."""
    if isinstance(holder, dict):
        return {f"[{key!r}]": child for key, child in holder.items()}
    if is_container(holder) or isinstance(holder, (set, frozenset)):
        return {f"[{i}]": child for i, child in enumerate(getattr(holder, "flat", holder))}
    if isinstance(holder, FunctionType):
        held = variables(holder, "<global>.")
        held["defaults"] = holder.__defaults__, holder.__kwdefaults__
    elif isinstance(holder, WRAPPERS) or hasattr(type(holder), "__self__"):  # or a method
        held = {name: getattr(holder, name, None) for name in WRAPPED}
    elif isinstance(holder, type):
        held = {**vars(holder), "bases": holder.__bases__, "__init__": None}
    else:
        held = {**attributes(holder), "class": type(holder)}
    return {f".{name}": child for name, child in held.items()}


def home(held: object) -> str:
    return str(getattr(held, "__module__", "builtins")).partition(".")[0]


def is_container(x: Any) -> bool:
    return isinstance(x, (list, tuple, dict, deque)) or (
        hasattr(type(x), "flat") and x.dtype == "object" and x.ndim > 0
    )


def attributes(holder: Any) -> dict[str, Any]:
    """Like `vars`, but also for a class with `__slots__`."""
    found: dict[str, Any] = getattr(holder, "__dict__", {})
    if not (slots := slots_of(holder.__class__)):
        return found
    return {**found, **{name: getattr(holder, name) for name in slots if hasattr(holder, name)}}


@functools.lru_cache(maxsize=1024)
def slots_of(kind: type) -> list[str]:
    members = (vars(base).items() for base in kind.__mro__ if "__slots__" in vars(base))
    return [name for name, m in itertools.chain(*members) if isinstance(m, MemberDescriptorType)]


def variables(f: FunctionType, mark: str = "") -> dict[str, Any]:
    """The globals and enclosing variables that a function uses. A global's name follows `mark`."""
    used = {mark + n: f.__globals__[n] for n in globals_in(f.__code__) if n in f.__globals__}
    for name, cell in zip(f.__code__.co_freevars, f.__closure__ or (), strict=True):
        with suppress(ValueError):  # not assigned yet
            used[name] = cell.cell_contents
    return used


def names_in(code: CodeType) -> tuple[str, ...]:
    """The global and attribute names in some code, and in the functions inside it."""
    inner = (names_in(c) for c in code.co_consts if isinstance(c, CodeType))
    return tuple(itertools.chain(code.co_names, *inner))


@functools.lru_cache(maxsize=1024)
def globals_in(code: CodeType) -> tuple[str, ...]:
    own = (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    inner = (globals_in(c) for c in code.co_consts if isinstance(c, CodeType))
    return tuple(itertools.chain(own, *inner))
