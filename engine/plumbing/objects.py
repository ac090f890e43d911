"""Looking inside the user's own objects and functions."""

import builtins
import dis
import functools
import sys
from collections import deque
from contextlib import suppress
from types import CodeType, FunctionType, MappingProxyType, MemberDescriptorType
from typing import Any

LIBRARIES = {"engine", "numpy", "scipy", "pandas", "matplotlib", *sys.stdlib_module_names}
LIBRARIES -= {"types", "argparse"}  # their namespaces hold nothing but the user's settings

# Python has a `frozendict` only from 3.15 on.
DICTS = (dict, MappingProxyType, getattr(builtins, "frozendict", dict))
CONTAINERS = (list, tuple, deque, *DICTS)
WRAPPERS = (functools.partial, property, staticmethod, classmethod)
WRAPPED = ("func", "args", "keywords", "__self__", "__func__", "fget")  # where they keep things
UNSET = object()  # stands for a slot that has never been assigned


def children(holder: Any) -> dict[str, Any]:
    """What an object holds, each under the step that leads to it: `[2]`, `['key']` or `.name`."""
    if isinstance(holder, DICTS):
        return {f"[{key!r}]": child for key, child in holder.items()}
    if is_container(holder) or isinstance(holder, (set, frozenset)):
        items = holder.flat if is_object_array(holder) else holder
        return {f"[{i}]": child for i, child in enumerate(items)}

    if isinstance(holder, FunctionType):
        held = variables(holder, global_prefix="<global>.")
        held["defaults"] = holder.__defaults__, holder.__kwdefaults__
    elif is_wrapper(holder):
        held = {name: getattr(holder, name, None) for name in WRAPPED}
    elif isinstance(holder, type):  # `__init__` has done its work, so what it uses does not count
        held = {**vars(holder), "bases": holder.__bases__, "__init__": None}
    else:
        held = {**attributes(holder), "class": type(holder)}
    return {f".{name}": child for name, child in held.items()}


def home(held: object) -> str:
    """The package that a class, a function or an object comes from, such as "numpy"."""
    module = str(getattr(held, "__module__", type(held).__module__))
    return module.partition(".")[0]


def is_container(x: Any) -> bool:
    return isinstance(x, CONTAINERS) or is_object_array(x)


def is_object_array(x: Any) -> bool:
    return hasattr(type(x), "flat") and x.dtype == "object" and x.ndim > 0


def is_wrapper(x: Any) -> bool:
    """Whether it stands for another function, as a partial or a bound method does."""
    return isinstance(x, WRAPPERS) or hasattr(type(x), "__self__")


def attributes(holder: Any) -> dict[str, Any]:
    """Like `vars`, but also for a class with `__slots__`."""
    in_dict: dict[str, Any] = getattr(holder, "__dict__", {})
    slots = slots_of(holder.__class__)
    if not slots:
        return in_dict
    found = dict(in_dict)
    for name in slots:
        held = getattr(holder, name, UNSET)
        if held is not UNSET:
            found[name] = held
    return found


@functools.lru_cache(maxsize=1024)
def slots_of(kind: type) -> list[str]:
    """The names of a class's slots, with those that it inherits."""
    names = []
    for base in kind.__mro__:
        if "__slots__" in vars(base):
            names += [name for name, x in vars(base).items() if type(x) is MemberDescriptorType]
    return names


def variables(f: FunctionType, global_prefix: str = "") -> dict[str, Any]:
    """The globals and enclosing variables that a function uses, by their names."""
    used = {}
    for name in globals_in(f.__code__):
        if name in f.__globals__:
            used[global_prefix + name] = f.__globals__[name]
    for name, cell in zip(f.__code__.co_freevars, f.__closure__ or (), strict=True):
        with suppress(ValueError):  # the variable has not been assigned yet
            used[name] = cell.cell_contents
    return used


def names_in(code: CodeType) -> tuple[str, ...]:
    """The global and attribute names in some code, and in the functions inside it."""
    names = code.co_names
    for inner in functions_in(code):
        names += names_in(inner)
    return names


@functools.lru_cache(maxsize=1024)
def globals_in(code: CodeType) -> tuple[str, ...]:
    """The same for the global names alone."""
    steps = dis.get_instructions(code)
    names = tuple(step.argval for step in steps if step.opname == "LOAD_GLOBAL")
    for inner in functions_in(code):
        names += globals_in(inner)
    return names


def functions_in(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]
