"""Compile a kernel around gradwalk's own rules, and keep the result on disk."""

import hashlib
import inspect
import marshal
import math
import operator
from contextlib import suppress
from pathlib import Path
from types import CellType, FunctionType, ModuleType
from typing import Any

import numba
from numba.core.caching import FunctionCache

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
KERNEL = "int64(CPointer(float64), CPointer(float64), CPointer(int64))"  # data, grads, fields

compiled: dict[object, Any] = {}


def build(template: Any, **rules: object) -> int:
    """The address of `template` as a C function, in which the names of `rules` mean those rules."""
    if (key := (template, *rules.values())) not in compiled:
        kernel = rebuilt(template, rules, digest := hashlib.sha256(SOURCES))
        # numba's cache goes by name, and cannot see the rules.
        kernel.__qualname__ = f"{template.__name__}_{digest.hexdigest()[:24]}"
        compiled.setdefault(key, cached(kernel))  # threads may race
    return int(compiled[key].address)


def cached(kernel: FunctionType) -> Any:
    """numba's cache only saves time, so do without one that is damaged or cannot be written."""
    try:
        return numba.cfunc(KERNEL, cache=True, **OPTIONS)(kernel)
    except numba.NumbaError:
        raise
    except Exception:
        with suppress(Exception):
            FunctionCache(kernel).flush()  # so that the next process can write it afresh
        return numba.cfunc(KERNEL, **OPTIONS)(kernel)


def rebuilt(f: FunctionType, rules: dict[str, object], digest: Any) -> FunctionType:
    """A copy of `f` in which every function that it uses is one that numba can call.

    All that decides the native code goes into `digest` on the way.
    """
    digest.update(marshal.dumps(f.__code__, 2))  # later formats vary from run to run
    scope = {name: native(used, f, digest) for name, used in (variables(f) | rules).items()}
    cells = tuple(CellType(scope[name]) for name in f.__code__.co_freevars)
    return FunctionType(f.__code__, {**scope, "__name__": f.__module__}, None, None, cells)


def native(used: Any, user: FunctionType, digest: Any) -> Any:
    """What the function `user` gets in place of something that it uses."""
    if used is math or used is floats or used is ops:  # as in `ops.probability(target)`
        module = ModuleType(used.__name__)
        for name in filter(vars(used).__contains__, names_in(user.__code__)):
            setattr(module, name, native(getattr(used, name), user, digest))
        return module
    if isinstance(used, FunctionType):
        used = inspect.unwrap(used)  # there are no Values, so `ops.exp` is just its float rule
    if callable(used) and isinstance(used := NATIVE.get(used, used), FunctionType):
        return numba.njit(**OPTIONS, **INLINED)(rebuilt(used, {}, digest))
    digest.update(repr(getattr(used, "__name__", used)).encode())
    return used
