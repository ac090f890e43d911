"""Compile a kernel around gradwalk's own rules, and keep the result on disk.

A kernel such as `elementwise` is a template: it calls `forward`, a name that has no meaning yet.
`build` copies it with that name bound to one Op's rule, and hands the copy to numba.
"""

import hashlib
import inspect
import marshal
import math
import operator
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import CellType, FunctionType, ModuleType
from typing import Any

import numba
from numba.core.caching import FunctionCache

from engine import ops
from engine.jit import fast_math
from engine.plumbing import floats
from engine.plumbing.objects import names_in, variables

# Like NumPy, give inf or nan where Python would raise; and let a·b + c be one instruction.
OPTIONS = {"error_model": "numpy", "fastmath": {"contract"}}
# A helper is written into the kernel that uses it, so it needs no way in from Python or C.
INLINED = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
SIGNATURE = "int64(CPointer(float64), CPointer(float64), CPointer(int64))"  # data, grads, fields

# A change to any file in this folder makes the kernels on disk out of date.
SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))


def probability_or_nan(x: float) -> float:
    """Native code cannot raise an error, but a nan sends the row back to Python, which can."""
    return x if 0 <= x <= 1 else math.nan


# Where a rule calls one of these functions, native code calls the other.
REPLACEMENTS: dict[object, object] = {
    floats.exp: fast_math.exp,
    floats.pow: operator.pow,
    floats.probability: probability_or_nan,
    math.tanh: fast_math.tanh,
    math.log: fast_math.log,
}

compiled: dict[object, Any] = {}  # numba's C functions, by their template and rules


def build(template: Callable[..., int], **rules: object) -> int:
    """The address of `template` as a C function, in which the names of `rules` mean those rules."""
    key = (template, *rules.values())
    if key not in compiled:
        assert isinstance(template, FunctionType)
        digest = hashlib.sha256(SOURCES)
        kernel = native_copy(template, rules, digest.update)
        # numba's cache goes by name and cannot see the rules, so the name must tell them apart.
        kernel.__qualname__ = f"{template.__name__}_{digest.hexdigest()[:24]}"
        # If another thread has got there first, its kernel stays, since it may be in use.
        compiled.setdefault(key, compile_with_cache(kernel))
    return int(compiled[key].address)


def compile_with_cache(kernel: FunctionType) -> Any:
    """numba's cache only saves time, so do without one that is damaged or cannot be written."""
    try:
        return numba.cfunc(SIGNATURE, cache=True, **OPTIONS)(kernel)
    except numba.NumbaError:  # the fault is in the kernel, and not in the cache
        raise
    except Exception:
        with suppress(Exception):
            FunctionCache(kernel).flush()  # so that the next process can write it afresh
        return numba.cfunc(SIGNATURE, **OPTIONS)(kernel)


def native_copy(
    f: FunctionType, rules: dict[str, object], add_to_digest: Callable[[bytes], None]
) -> FunctionType:
    """A copy of `f` in which every function that it uses is one that numba can call.

    All that decides the native code is added to the digest on the way.
    """
    add_to_digest(marshal.dumps(f.__code__, 2))  # formats after version 2 vary from run to run
    scope = {}
    for name, used in (variables(f) | rules).items():
        scope[name] = native_version(used, f, add_to_digest)
    closure = tuple(CellType(scope[name]) for name in f.__code__.co_freevars)
    scope["__name__"] = f.__module__
    return FunctionType(f.__code__, scope, closure=closure)


def native_version(
    used: object, user: FunctionType, add_to_digest: Callable[[bytes], None]
) -> object:
    """What the function `user` gets in place of something that it uses."""
    if used is math or used is floats or used is ops:  # as in `ops.probability(target)`
        module = ModuleType(used.__name__)
        for name in names_in(user.__code__):
            if name in vars(used):
                setattr(module, name, native_version(getattr(used, name), user, add_to_digest))
        return module

    if isinstance(used, FunctionType):
        used = inspect.unwrap(used)  # there are no Values, so `ops.exp` is just its float rule
    if callable(used):
        used = REPLACEMENTS.get(used, used)
    if isinstance(used, FunctionType):
        return numba.njit(**OPTIONS, **INLINED)(native_copy(used, {}, add_to_digest))

    # Anything else, such as a number or `math.sin`, is something that numba knows already.
    add_to_digest(repr(getattr(used, "__name__", used)).encode())
    return used
