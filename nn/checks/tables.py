"""Checks on data: rows of finite numbers, in the columns that the model knows."""

import math
from collections.abc import Callable, Iterable
from typing import Any

from engine.plumbing.coercion import to_float
from engine.plumbing.errors import blaming
from nn.checks.arguments import listed

Examples = tuple[Any, Any]  # X and y

NUMERIC = "biuf"  # NumPy's letters for bools, integers and floats


def table(data: Any, name: str) -> list[Any]:
    """New rows made of finite Python numbers. Whole numbers stay ints, and lengths may differ."""

    def where(place: tuple[int, ...]) -> str:
        text = f"{name}, row {place[0]}" + "".join(f", column {j}" for j in place[1:])
        names = columns(data)
        if names and len(place) == 2 and named(names):
            text += f" ({names[place[1]]!r})"
        return text

    rows = [cleaned(row, where, (i,)) for i, row in enumerate(blaming(name, listed, data))]
    if not rows:
        raise ValueError(f"{name} has 0 rows; it needs at least 1")
    return rows


def array(data: Any, name: str) -> Any:
    """The same as a NumPy array, without making a Python number of each entry if all is well."""
    import numpy as np  # here, because plain training does without it

    if hasattr(data, "shape") and converts_truly(data):
        found = np.asarray(data)
        is_numeric = found.dtype.kind in NUMERIC and found.size > 0 and found.ndim > 0
        if is_numeric and np.isfinite([found.min(), found.max()]).all():
            return found
    rows = table(data, name)
    check_same_shape(rows, name, "; pad the rows to one length, as jit and the plots need")
    return np.array(rows)


def converts_truly(data: Any) -> bool:
    """False if `np.asarray` would make numbers of masked entries, or of a polars table's dates."""
    import numpy as np

    if hasattr(data, "harden_mask"):  # only a masked array has this
        return not np.ma.is_masked(data)
    if hasattr(type(data), "schema"):  # a table of polars or Arrow
        return all(np.asarray(data[name]).dtype.kind in NUMERIC for name in columns(data) or ())
    return True


def matrix(data: Any, name: str) -> list[list[float]]:
    rows = table(data, name)
    check_same_shape(rows, name)
    if not isinstance(rows[0], list):
        raise ValueError(f"{name} must be a list of rows, as in [{rows!s:.60}]")
    return [list(map(to_float, row)) for row in rows]


def examples(X: Any, y: Any, read: Callable[[Any, str], Any] = table, prefix: str = "") -> Examples:
    """X and y, each checked by `read`, with a target for every row."""
    X, y = same_length(X, y, prefix)
    return read(X, f"{prefix}X"), read(y, f"{prefix}y")


def same_length(X: Any, y: Any, prefix: str = "") -> Examples:
    X, y = sized(X), sized(y)
    if len(X) != len(y):
        raise ValueError(f"{prefix}X has {len(X)} rows but {prefix}y has {len(y)}")
    return X, y


def sized(data: Any) -> Any:
    """An array or table as it is, and anything else as a list."""
    return data if getattr(data, "shape", ()) else listed(data)


def fresh(row: Any) -> Any:
    """A checked row as new Python lists and numbers, which a model may change as it likes."""
    if type(row) is not list:
        return row.tolist() if hasattr(row, "tolist") else row
    return list(map(fresh, row)) if list in map(type, row) else row.copy()


def cleaned(item: Any, where: Callable[[tuple[int, ...]], str], place: tuple[int, ...]) -> Any:
    """A row or an entry as finite Python numbers. `where(place)` says where it is, for an error."""
    if getattr(item, "shape", None) == ():  # a NumPy scalar
        [item] = blaming(where(place), listed, item)
    if isinstance(item, Iterable) and not isinstance(item, (str, bytes)):
        items = item if type(item) is list else blaming(where(place), listed, item)
        if set(map(type, items)) <= {int, float} and math.isfinite(sum(items)):
            return list(items)  # the usual row, passed without a call for each number
        return [cleaned(inner, where, (*place, j)) for j, inner in enumerate(items)]
    # A masked entry has become None by now, and pandas has a nan of its own.
    missing = item is None or type(item).__name__ == "NAType"
    try:
        number = math.nan if missing else to_float(item)
    except TypeError as error:
        raise TypeError(f"{where(place)}: {error}; encode it as a number") from None
    if not math.isfinite(number):
        shown = "masked or None" if item is None else item
        raise ValueError(f"{where(place)} is {shown}; fill it in or drop the row")
    return int(item) if isinstance(item, int) else number


def check_same_shape(rows: list[Any], name: str, advice: str = "", unit: str = "row") -> None:
    first = shape(rows[0])
    for i, row in enumerate(rows):
        if type(row) is list and list in map(type, row):
            check_same_shape(row, f"{name}, {unit} {i}", advice, "column")
        if shape(row) != first:
            raise ValueError(
                f"{name} is ragged: {unit} {i} has size {shape(row)}, {unit} 0 has {first}{advice}"
            )


def shape(item: Any) -> str:
    if not isinstance(item, list):
        return "a lone number"
    if item and type(item[0]) is list:
        return f"{len(item)} × {shape(item[0])}"
    return str(len(item))


def columns(data: Any) -> list[str] | None:
    """The names of a table's columns. A list or a plain array has none."""
    if type(data) is list and data:  # of a pandas table's rows, or of named tuples
        names = data[0].index if hasattr(data[0], "iloc") else getattr(data[0], "_fields", None)
    elif hasattr(type(data), "column_names"):  # Arrow's
        names = data.column_names
    elif hasattr(data, "columns"):  # pandas' and polars'
        names = data.columns
    else:  # a NumPy array may have named fields
        names = getattr(getattr(data, "dtype", None), "names", None)
    return None if names is None else list(map(str, names))


def named(names: list[str]) -> bool:
    """False for 0, 1, 2, ..., which is what pandas calls columns that nobody named."""
    return names != list(map(str, range(len(names))))


def check_columns(model: Any, X: Any) -> None:
    known = getattr(model, "input_columns", None)
    if known:
        remedy = ". If they were only renamed, set model.input_columns = None"
        check_same_columns(known, columns(X), "X", remedy)


def check_same_columns(
    known: list[str] | None, given: list[str] | None, name: str, remedy: str = ""
) -> None:
    if not known or not given or known == given:
        return
    if set(known) == set(given) or (named(known) and named(given)):
        raise ValueError(
            f"{name} has the columns {given!s:.300}, but the model is trained on {known!s:.300}. "
            f"Select those, in that order{remedy}"
        )
