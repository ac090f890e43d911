"""Compile a kernel around gradwalk's own rules, and keep the result on disk."""

import ctypes
import hashlib
import inspect
import math
import operator
from contextlib import suppress
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.errors import NumbaError

from engine import ops
from engine.jit import simd
from engine.plumbing import floats
from engine.plumbing.objects import names_in, variables

# Like NumPy, give inf or nan where Python would raise; and let a·b + c be one instruction.
OPTIONS = {"error_model": "numpy", "fastmath": {"contract"}}
INLINED = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
NATIVE: dict[object, object] = {
    floats.exp: simd.exp,
    floats.pow: operator.pow,
    floats.probability: lambda x: x if 0 <= x <= 1 else math.nan,  # there is nobody to raise to
    math.tanh: simd.tanh,
    math.log: simd.log,
}
SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
EDITION = hashlib.sha256(SOURCES).hexdigest()


class Native:
    """A compiled function. Python calls it with NumPy arrays where it takes pointers."""

    def __init__(self, function: Any) -> None:
        self.function, self.address = function, int(function.address)
        kinds = function.ctypes.argtypes
        plain = [kind if kind is ctypes.c_int64 else ctypes.c_void_p for kind in kinds]
        self.call = ctypes.CFUNCTYPE(ctypes.c_int64, *plain)(self.address)

    def __call__(self, *arguments: Any) -> int:
        return int(self.call(*[a if type(a) is int else a.ctypes.data for a in arguments]))


compiled: dict[str, Native] = {}


def build(template: Any, signature: Any, **rules: object) -> Native:
    """`template` as a C function, in which the names of `rules` mean those rules."""
    parts = [EDITION, *map(fingerprint, (template.__code__, *rules.values()))]
    name = f"{template.__name__}_{hashlib.sha256(repr(parts).encode()).hexdigest()[:24]}"
    if name not in compiled:
        kernel = rebuilt(template, rules)
        kernel.__qualname__ = name  # numba's cache goes by name, and cannot see the rules
        compiled.setdefault(name, Native(cached(kernel, signature)))  # threads may race
    return compiled[name]


def cached(kernel: FunctionType, signature: Any) -> Any:
    """numba's cache only saves time, so do without one that is damaged or cannot be written."""
    try:
        return numba.cfunc(signature, cache=True, **OPTIONS)(kernel)
    except NumbaError:
        raise
    except Exception:
        with suppress(Exception):
            FunctionCache(kernel).flush()  # so that the next process can write it afresh
        return numba.cfunc(signature, **OPTIONS)(kernel)


def rebuilt(f: FunctionType, overrides: dict[str, object]) -> FunctionType:
    """A copy of `f` in which every function that it uses is one that numba can call."""
    names = names_in(f.__code__)
    scope = {name: native(used, names) for name, used in {**variables(f), **overrides}.items()}
    cells = tuple(CellType(scope[name]) for name in f.__code__.co_freevars)
    return FunctionType(f.__code__, {**scope, "__name__": f.__module__}, None, None, cells)


def native(used: Any, names: tuple[str, ...] = ()) -> Any:
    if parts := parts_of(used, names):
        module = ModuleType(used.__name__)
        vars(module).update({name: native(part) for name, part in parts.items()})
        return module
    if callable(used := on_floats(used)):
        used = NATIVE.get(used, used)
    is_python = isinstance(used, FunctionType)
    return numba.njit(**OPTIONS, **INLINED)(rebuilt(used, {})) if is_python else used


def parts_of(used: Any, names: tuple[str, ...]) -> dict[str, Any]:
    """What some code takes from a module of rules, as `ops.probability` takes from `ops`."""
    is_rules = used is math or used is floats or used is ops
    return {name: vars(used)[name] for name in names if name in vars(used)} if is_rules else {}


def on_floats(f: Any) -> Any:
    """Native code has no Values, so `engine.math.exp` and its like are just their float rules."""
    return inspect.unwrap(f) if isinstance(f, FunctionType) else f


def fingerprint(used: Any, names: tuple[str, ...] = ()) -> object:
    """All that decides a rule's native code."""
    if isinstance(used := on_floats(used), FunctionType):
        names = names_in(used.__code__)
        return [fingerprint(part, names) for part in (used.__code__, *variables(used).values())]
    if isinstance(used, CodeType):
        return used.co_code, used.co_names, list(map(fingerprint, used.co_consts))
    parts = parts_of(used, names).values()
    return list(map(fingerprint, parts)) or getattr(used, "__name__", None) or repr(used)
