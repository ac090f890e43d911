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
    if seed is None:
        return random.Random(random.getrandbits(64))
    return random.Random(whole_number("seed", seed, least=None))


def whole_number(name: str, n: Any, least: int | None = 1) -> int:
    try:
        number = operator.index(n)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, got {n!r:.60}") from None
    if least is not None and number < least:
        raise ValueError(f"{name} must be at least {least}, got {n}")
    return number


def within(name: str, x: float, below: float = math.inf) -> float:
    x = to_float(x)
    if not 0 <= x < below:
        raise ValueError(f"{name} must be at least 0 and below {below:g}, got {x}")
    return x


def listed(x: Any) -> Sequence[Any]:
    """The items of a list, an array or a generator. A lone number is a list of one."""
    if isinstance(x, (list, tuple)):
        return x
    if type(x) in (Value, float, int):
        return [x]
    # As one NumPy array, a table of Arrow or polars would give its dates as numbers.
    if hasattr(x, "num_rows") and hasattr(type(x), "schema"):  # Arrow's
        return list(zip(*map(listed, x.columns), strict=True))
    if hasattr(type(x), "schema"):  # polars', which gives its columns in a loop
        return list(zip(*x, strict=True))
    if hasattr(x, "to_pylist"):  # a column of Arrow's
        return list(x.to_pylist())
    if hasattr(x, "to_numpy"):  # looping over a pandas table would give its column names
        x = x.to_numpy()
    if hasattr(x, "tolist"):
        if is_time(x):
            raise TypeError(f"expected numbers, got {x.dtype}; encode it as a number, such as days")
        x = x.tolist()
    if isinstance(x, (Mapping, set, frozenset)):
        raise TypeError(f"expected numbers in order, such as a list, got a {type(x).__name__}")
    if isinstance(x, Iterable) and not isinstance(x, (str, bytes)):
        return list(x)
    return [x]


def as_inputs(x: Any) -> list[Value]:
    """Numbers become leaves. Another layer's outputs pass as they are."""
    if type(x) is list and x and isinstance(x[0], Value):
        return x  # every neuron asks, so we look no further: `dot` takes numbers too
    if hasattr(x, "iloc") and all(type(name) is str for name in x.index):  # a table's row
        return [v if isinstance(v, Value) else Value(v, name) for name, v in x.items()]
    return [v if isinstance(v, Value) else Value(v) for v in listed(x)]


def sole_item(x: Any, what: str) -> Any:
    """A lone number, which may come in a list of one."""
    items = listed(x)
    if len(items) != 1:
        raise ValueError(f"this loss takes 1 {what}, got a list of {len(items)}")
    return items[0]
