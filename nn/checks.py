"""Checks on what users pass in, kept here so that the mathematics stays uncluttered."""

import math
import operator
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from engine.value import to_float

Seed = int | random.Random | None


def generator(seed: Seed) -> random.Random:
    """A source of random numbers. With no seed it follows `random.seed`."""
    if isinstance(seed, random.Random):
        return seed
    return random.Random(random.getrandbits(64) if seed is None else whole("seed", seed, None))


def whole(name: str, n: Any, least: int | None = 1) -> int:
    if not hasattr(n, "__index__"):
        raise TypeError(f"{name} must be a whole number, got {n!r:.60}")
    if least is not None and n < least:
        raise ValueError(f"{name} must be at least {least}, got {n}")
    return operator.index(n)


def within(name: str, x: float, below: float = math.inf) -> float:
    if not 0 <= (x := to_float(x)) < below:
        raise ValueError(f"{name} must be at least 0 and below {below:g}, got {x}")
    return x


def listed(x: Any) -> Sequence[Any]:
    """The items of a list, an array or a generator. A lone number is a list of one."""
    if type(x) is list or type(x) is tuple:
        return x
    if hasattr(x, "to_numpy"):  # looping over a pandas table would give its column names
        x = x.to_numpy()
    if hasattr(x, "tolist"):
        x = x.tolist()
    if isinstance(x, (Mapping, set, frozenset)):
        raise TypeError(f"expected numbers in order, such as a list, got a {type(x).__name__}")
    return list(x) if isinstance(x, Iterable) and not isinstance(x, (str, bytes)) else [x]


def table(data: Any, name: str) -> list[Any]:
    """Rows of equal shape, made of finite Python numbers. Whole numbers stay ints."""
    columns = getattr(data, "columns", None)

    def where(place: tuple[int, ...]) -> str:
        text = f"{name}, row {place[0]}" + "".join(f", column {j}" for j in place[1:])
        named = columns is not None and len(place) == 2 and isinstance(columns[place[1]], str)
        return f"{text} ({data.columns[place[1]]!r})" if named else text

    rows = [cleaned(row, where, (i,)) for i, row in enumerate(listed(data))]
    if not rows:
        raise ValueError(f"{name} has 0 rows; it needs at least 1")
    check_same_shape(rows, name, "row")
    return rows


def matrix(data: Any, name: str) -> list[list[float]]:
    rows = table(data, name)
    if not isinstance(rows[0], list):
        raise ValueError(f"{name} must be a list of rows, as in [{rows!s:.60}]")
    return rows


def sized(data: Any) -> Any:
    """An array or table as it is, and anything else as a list."""
    return data if getattr(data, "shape", ()) else listed(data)


def paired(X: Any, y: Any, prefix: str = "") -> tuple[Any, Any]:
    X, y = sized(X), sized(y)
    if len(X) != len(y):
        raise ValueError(f"{prefix}X has {len(X)} rows but {prefix}y has {len(y)}")
    return X, y


def cleaned(item: Any, where: Callable[[tuple[int, ...]], str], place: tuple[int, ...]) -> Any:
    if getattr(item, "shape", None) == ():  # a NumPy scalar
        item = item.item()
    if isinstance(item, Iterable) and not isinstance(item, (str, bytes)):
        items = listed(item)
        if set(map(type, items)) <= {int, float} and math.isfinite(sum(items)):
            return list(items)  # the usual row, passed without a call for each number
        items = [cleaned(inner, where, (*place, j)) for j, inner in enumerate(items)]
        check_same_shape(items, where(place), "column")
        return items
    missing = item is None or type(item).__name__ == "NAType"  # pandas' own nan
    try:
        number = math.nan if missing else to_float(item)
    except TypeError as error:
        raise TypeError(f"{where(place)}: {error}; encode it as a number") from None
    if not math.isfinite(number):
        raise ValueError(f"{where(place)} is {item}; fill it in or drop the row")
    return int(item) if isinstance(item, int) else number


def shape(item: Any) -> str:
    if not isinstance(item, list):
        return "a lone number"
    return f"{len(item)} × {shape(item[0])}" if item and type(item[0]) is list else f"{len(item)}"


def check_same_shape(items: list[Any], name: str, unit: str) -> None:
    first = shape(items[0])
    for i, size in enumerate(map(shape, items)):
        if size != first:
            raise ValueError(f"{name} is ragged: {unit} {i} has size {size}, {unit} 0 has {first}")
