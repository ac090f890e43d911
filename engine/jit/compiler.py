"""Compile a kernel around the rules that it is to run, and keep the result on disk."""

import ctypes
import hashlib
import math
import operator
from contextlib import suppress
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.errors import NumbaError
from numba.extending import is_jitted

from engine.jit import integers, simd
from engine.plumbing import floats
from engine.plumbing.attributes import attributes, names_in, variables
from engine.plumbing.operation import Op
from engine.tape import ReplayError

# Like NumPy, give inf or nan where Python would raise; and let a·b + c be one instruction.
OPTIONS = {"error_model": "numpy", "fastmath": {"contract"}}
INLINED = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
# A user's rule must fail where Python would, and not go on with garbage.
CAREFUL = {"boundscheck": True, "error_model": "python", "pipeline_class": integers.Careful}
NATIVE: dict[object, object] = {
    floats.exp: simd.exp,
    floats.pow: operator.pow,
    math.exp: simd.exp,
    math.tanh: simd.tanh,
    math.log: simd.log,
    **{f: integers.fitting(f) for f in (math.floor, math.ceil, math.trunc)},
}
WITH_A_DOMAIN = (math.log, math.log1p, math.log2, math.log10, math.sqrt, math.pow)
WITH_A_DOMAIN += (math.asin, math.acos, math.acosh, math.atanh)  # type: ignore[assignment]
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


def build(template: Any, signature: Any, about: str = "", **rules: object) -> Native:
    """`template` as a C function, in which the names of `rules` mean those rules."""
    own = None if template.__module__.startswith("engine.jit") else fingerprint(template)
    key = hashlib.sha256(repr([EDITION, template.__qualname__, fingerprint(rules), own]).encode())
    name = f"{template.__name__}_{key.hexdigest()[:24]}"
    if name not in compiled:
        try:
            kernel = rebuilt(template, rules)
            kernel.__qualname__ = name  # numba's cache goes by name, and cannot see the rules
            compiled.setdefault(name, Native(cached(kernel, signature)))  # threads may race
        except (NumbaError, RecursionError) as error:
            raise ReplayError(
                f"jit cannot compile {about}; numba's reason is shown above. Write its rules as "
                "plain functions with arithmetic, `if` and simple math calls, or go without jit"
            ) from error
    return compiled[name]


def cached(kernel: FunctionType, signature: Any) -> Any:
    """numba's cache only saves time, so do without one that is damaged or cannot be written."""
    try:
        return numba.cfunc(signature, cache=True, **OPTIONS)(kernel)
    except (NumbaError, RecursionError):
        raise
    except Exception:
        with suppress(Exception):
            FunctionCache(kernel).flush()  # so that the next process can write it afresh
        return numba.cfunc(signature, **OPTIONS)(kernel)


def rebuilt(f: FunctionType, overrides: dict[str, object]) -> FunctionType:
    """A copy of `f` in which every function that it uses is one that numba can call."""
    scope = {name: native(used, f) for name, used in {**variables(f), **overrides}.items()}
    cells = tuple(CellType(scope[name]) for name in f.__code__.co_freevars)
    return FunctionType(
        f.__code__, {**scope, "__name__": f.__module__}, None, f.__defaults__, cells
    )


def native(used: Any, user: FunctionType) -> Any:
    is_module = isinstance(used, ModuleType) and (used is math or is_ours(used.__name__))
    if is_module or isinstance(used, Op):  # one rule may call another, as in `op.forward(x)`
        module, parts = ModuleType(repr(used)), parts_of(used, names_in(user.__code__))
        vars(module).update({name: native(part, user) for name, part in parts.items()})
        return module
    if callable(used := on_floats(used)):
        checked = used in WITH_A_DOMAIN and not is_ours(user.__module__)
        used = raising(used) if checked else NATIVE.get(used, used)
    if isinstance(used, FunctionType):
        options = {**OPTIONS, **INLINED, **({} if is_ours(used.__module__) else CAREFUL)}
        return numba.njit(**options)(rebuilt(used, {}))
    return used


def parts_of(holder: ModuleType | Op, names: tuple[str, ...]) -> dict[str, Any]:
    held = attributes(holder)
    return {name: held[name] for name in names if name in held}


def raising(f: Any) -> Any:
    """Outside its domain a compiled `math` function gives nan, which a later `max` could hide."""

    def checked(*xs: float) -> float:
        y: float = f(*xs)
        if not abs(y) < math.inf:
            raise ValueError
        return y

    return checked


def is_ours(module: str | None) -> bool:
    """gradwalk's own rules need no checks, which would keep them from running across lanes."""
    return str(module).partition(".")[0] in ("engine", "nn")


def on_floats(f: Any) -> Any:
    """Native code has no Values, so `engine.math.exp` and its like are just their float rules."""
    return (
        getattr(f, "__wrapped__", f) if isinstance(f, FunctionType) and is_ours(f.__module__) else f
    )


def fingerprint(used: Any, names: tuple[str, ...] = (), outer: tuple[int, ...] = ()) -> object:
    """All that decides the native code. numba freezes a rule's globals, so they count too."""
    if id(used) in outer:
        return "itself"
    outer, used = (*outer, id(used)), on_floats(used)
    if isinstance(used, dict):
        return [(key, fingerprint(item, names, outer)) for key, item in used.items()]
    if isinstance(used, FunctionType):
        parts = {"code": used.__code__, "defaults": used.__defaults__, **variables(used)}
        return fingerprint(parts, names_in(used.__code__), outer)
    if isinstance(used, CodeType):
        return used.co_code, used.co_names, [fingerprint(c, (), outer) for c in used.co_consts]
    if isinstance(used, (ModuleType, Op)):
        return getattr(used, "__name__", ""), fingerprint(parts_of(used, names), names, outer)
    if is_jitted(used):
        return fingerprint(used.py_func, (), outer)
    return (used.dtype, used.shape, used.tobytes()) if hasattr(used, "flags") else repr(used)
