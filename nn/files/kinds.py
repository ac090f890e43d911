"""The types of data that a file can hold besides JSON's own, and the things that are no data.

Each `Kind` takes an object apart into simpler data, and makes one from that again. Nothing here
has to be complete: `save` reads back what it wrote, and refuses whatever came out changed.
"""

import array
import builtins
import datetime
import io
import os
import random
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterator
from decimal import Decimal
from fractions import Fraction
from types import FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any, NamedTuple

from engine import Op, Value
from engine.plumbing.objects import home, is_wrapper
from nn.module import Module


class Kind(NamedTuple):
    take_apart: Callable[[Any], Any]
    make: Callable[[Any], Any]


class Container(NamedTuple):
    """A kind that is made empty and then filled, since it may hold something that holds it."""

    type: Any
    take_apart: Callable[[Any], Any]
    fill: Callable[[Any, Any], object]


def in_order(items: Any) -> list[Any]:
    """A set's items, in an order that is the same in every run."""
    return sorted(items, key=repr)


def fill_deque(empty: Any, content: Any) -> None:
    items, maxlen = content
    deque.__init__(empty, items, maxlen)


def fill_defaultdict(empty: Any, content: Any) -> None:
    items, factory = content
    defaultdict.__init__(empty, factory, items)


CONTAINERS = {
    "list": Container(list, list, list.extend),
    "dict": Container(dict, dict, dict.update),
    "set": Container(set, in_order, set.update),
    "deque": Container(deque, lambda x: [list(x), x.maxlen], fill_deque),
    "Counter": Container(Counter, dict, dict.update),
    "OrderedDict": Container(OrderedDict, dict, OrderedDict.update),
    "defaultdict": Container(defaultdict, lambda x: [dict(x), x.default_factory], fill_defaultdict),
}

KINDS: dict[type, Kind] = {
    float: Kind(float.__repr__, float),  # for inf and nan, which JSON lacks
    int: Kind(hex, lambda text: int(text, 16)),  # for one with too many digits to be read
    str: Kind(str.__str__, str),
    bytes: Kind(bytes.hex, bytes.fromhex),
    bytearray: Kind(bytearray.hex, bytearray.fromhex),
    complex: Kind(lambda z: [z.real, z.imag], lambda parts: complex(*parts)),
    Fraction: Kind(lambda x: [x.numerator, x.denominator], lambda parts: Fraction(*parts)),
    Decimal: Kind(str, Decimal),
    tuple: Kind(list, tuple),
    frozenset: Kind(in_order, frozenset),
    range: Kind(lambda r: [r.start, r.stop, r.step], lambda parts: range(*parts)),
    slice: Kind(lambda s: [s.start, s.stop, s.step], lambda parts: slice(*parts)),
    array.array: Kind(lambda a: [a.typecode, a.tolist()], lambda parts: array.array(*parts)),
    MappingProxyType: Kind(dict, MappingProxyType),
    datetime.date: Kind(datetime.date.isoformat, datetime.date.fromisoformat),
    datetime.time: Kind(datetime.time.isoformat, datetime.time.fromisoformat),
    datetime.datetime: Kind(
        lambda t: [t.isoformat(), t.fold],
        lambda parts: datetime.datetime.fromisoformat(parts[0]).replace(fold=parts[1]),
    ),
    datetime.timedelta: Kind(
        lambda t: [t.days, t.seconds, t.microseconds], lambda parts: datetime.timedelta(*parts)
    ),
}
if hasattr(builtins, "frozendict"):  # new in Python 3.15
    KINDS[builtins.frozendict] = Kind(dict, builtins.frozendict)

# The name that a file gives to each of those types.
NAMES = {kind: kind.__name__ for kind in KINDS} | {c.type: n for n, c in CONTAINERS.items()}
TYPES = {name: kind for kind, name in NAMES.items()}


def base_of(kind: type) -> str | None:
    """The name of the nearest of those types that a class inherits from, as a named tuple does."""
    return next((NAMES[base] for base in kind.__mro__ if base in NAMES), None)


def take_apart(name: str, x: Any) -> Any:
    return (CONTAINERS.get(name) or KINDS[TYPES[name]]).take_apart(x)


CODE = (FunctionType, ModuleType, type, Op)
TOOLS = (os.PathLike, random.Random, io.IOBase)
LIBRARIES_OF_TOOLS = {
    *("logging", "re", "functools", "operator", "weakref", "tempfile", "sqlite3", "socket"),
    *("threading", "_thread", "queue", "concurrent", "multiprocessing", "asyncio"),
    *("matplotlib", "tqdm", "IPython"),
}


def is_data(x: Any) -> bool:
    """False for code, and for tools such as a logger, a path, a lock or a random generator.

    A file does not hold those. The model that it is loaded into keeps its own.
    """
    kind = type(x)
    if kind in NAMES:
        return True
    if kind is object or isinstance(x, CODE + TOOLS) or is_wrapper(x):
        return False
    if any(home(base) in LIBRARIES_OF_TOOLS for base in kind.__mro__):
        return False
    if home(kind) == "numpy":
        is_function = hasattr(x, "__name__")  # such as np.tanh
        return not (is_function or kind.__module__.startswith("numpy.random"))
    if kind.__module__ in ("builtins", "itertools"):
        return not (callable(x) or isinstance(x, Iterator))
    return True


def is_method_of_data(x: Any) -> bool:
    """Whether x is like `scaler.transform`. That is code, but the scaler in it is data.

    A method of a module or of a weight is only code, since `load` keeps those very objects.
    """
    if not hasattr(type(x), "__self__"):
        return False
    owner = x.__self__
    return owner is not None and not isinstance(owner, (Module, Value)) and is_data(owner)


def rebound(method: Any, owner: Any) -> Any:
    """The same method of another object of the same class."""
    if type(owner) is not type(method.__self__):
        raise TypeError(f"it has a method of a {type(owner).__name__}")
    if isinstance(method, MethodType):
        return MethodType(method.__func__, owner)
    return getattr(owner, method.__name__)  # it is written in C, as a dict's `get` is
