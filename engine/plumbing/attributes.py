"""Looking inside the user's own objects and functions."""

import dis
import functools
import itertools
from contextlib import suppress
from types import CodeType, FunctionType, MemberDescriptorType
from typing import Any


def attributes(holder: Any) -> dict[str, Any]:
    """Like `vars`, but also for a class with `__slots__`."""
    found: dict[str, Any] = getattr(holder, "__dict__", {})
    if not hasattr(type(holder), "__slots__"):
        return found
    members = (item for kind in type(holder).__mro__ for item in vars(kind).items())
    slots = [name for name, member in members if isinstance(member, MemberDescriptorType)]
    return {**found, **{name: getattr(holder, name, None) for name in slots}}


def variables(f: FunctionType) -> dict[str, Any]:
    """The globals and enclosing variables that a function uses."""
    used = {name: f.__globals__[name] for name in globals_in(f.__code__) if name in f.__globals__}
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
