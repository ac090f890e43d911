"""Checks on single arguments, kept here so that the mathematics stays uncluttered."""

import math
import operator
import random
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from engine import Value
from engine.plumbing.coercion import is_time, to_float

Seed = int | random.Random | None


def generator(seed: Seed) -> random.Random:
    """A source of random numbers. With no seed it follows `random.seed`."""
    if isinstance(seed, random.Random):
        return seed
    number = random.getrandbits(64) if seed is None else whole_number("seed", seed, least=None)
    return random.Random(number)


def whole_number(name: str, n: Any, least: int | None = 1) -> int:
    try:
        number = operator.index(n)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, got {n!r:.60}") from None
    if least is not None and number < least:
        raise ValueError(f"{name} must be at least {least}, got {n}")
    return number


def within(name: str, x: float, below: float = math.inf) -> float:
    if not 0 <= (x := to_float(x)) < below:
        raise ValueError(f"{name} must be at least 0 and below {below:g}, got {x}")
    return x


def listed(x: Any) -> Sequence[Any]:
    """The items of a list, an array or a generator. A lone number is a list of one."""
    if isinstance(x, (list, tuple)):
        return x
    if type(x) in (Value, float, int):
        return [x]
    if hasattr(type(x), "schema"):  # as one array, a polars or Arrow table gives dates as numbers
        columns = (column.to_pylist() for column in x.columns) if hasattr(x, "num_rows") else x
        return list(zip(*columns, strict=True))
    if hasattr(x, "to_numpy"):  # looping over a pandas table would give its column names
        x = x.to_numpy()
    if hasattr(x, "tolist"):
        if is_time(x):
            raise TypeError(f"expected numbers, got {x.dtype}; encode it as a number, such as days")
        x = x.tolist()
    if isinstance(x, (Mapping, set, frozenset)):
        raise TypeError(f"expected numbers in order, such as a list, got a {type(x).__name__}")
    return list(x) if isinstance(x, Iterable) and not isinstance(x, (str, bytes)) else [x]


def as_inputs(x: Any) -> list[Value]:
    """Numbers become leaves. Another layer's outputs pass as they are."""
    if type(x) is list and x and isinstance(x[0], Value):
        return x  # unread, since each neuron asks; `dot` takes any later number as it is
    if hasattr(x, "iloc") and all(type(name) is str for name in x.index):  # a table's row
        return [v if isinstance(v, Value) else Value(v, name) for name, v in x.items()]
    return [v if isinstance(v, Value) else Value(v) for v in listed(x)]


def sole_item(x: Any, what: str) -> Any:
    """A lone number, which may come in a list of one."""
    items = listed(x)
    if len(items) != 1:
        raise ValueError(f"this loss takes 1 {what}, got a list of {len(items)}")
    return items[0]
