"""NumPy's and pandas' kinds of data. Neither is imported until a model or a file has one."""

from importlib import import_module
from typing import Any

from engine.plumbing.objects import home
from nn.files.kinds import Kind


def numpy() -> Any:
    return import_module("numpy")


def pandas() -> Any:
    return import_module("pandas")


def take_array_apart(x: Any) -> list[Any]:
    flat = x.ravel()
    if x.dtype.kind in "mM":  # dates and durations are whole numbers of ticks
        flat = flat.view("int64")
    return [str(x.dtype), list(x.shape), flat.tolist()]


def make_array(parts: list[Any]) -> Any:
    dtype, shape, items = parts
    if dtype == "object":  # `array` would take a list among the items for another dimension
        return numpy().fromiter(items, object).reshape(shape)
    return numpy().array(items, dtype).reshape(shape)


def take_column_apart(x: Any) -> list[Any]:
    """The dtype and the items of a Series, an Index or one of pandas' arrays."""
    dtype = x.dtype if x.dtype.name == "category" else str(x.dtype)
    return [dtype, x.tolist()]


def make_column(parts: list[Any]) -> Any:
    dtype, items = parts
    return pandas().array(items, dtype)


def make_series(parts: list[Any]) -> Any:
    (dtype, items), index, name = parts
    return pandas().Series(items, index, dtype, name)


def take_index_apart(x: Any) -> list[Any]:
    return [take_column_apart(x), x.name, getattr(x, "freqstr", None)]


def make_index(parts: list[Any]) -> Any:
    (dtype, items), name, frequency = parts
    index = pandas().Index(items, dtype, name=name, tupleize_cols=False)
    return type(index)(index, freq=frequency) if frequency else index


def take_table_apart(x: Any) -> list[Any]:
    return [x.columns, x.index, [take_column_apart(column) for _, column in x.items()]]


def make_table(parts: list[Any]) -> Any:
    names, index, columns = parts
    series = [pandas().Series(items, dtype=dtype) for dtype, items in columns]
    table = pandas().DataFrame(dict(enumerate(series)), range(len(index)))
    return table.set_axis(names, axis=1).set_axis(index, axis=0)


def make_timestamp(parts: list[Any]) -> Any:
    moment, zone = parts
    stamp = pandas().Timestamp(moment)
    return stamp if zone is None else stamp.tz_localize("UTC").tz_convert(zone)


ARRAY_KINDS = {
    "ndarray": Kind(take_array_apart, make_array),
    "numpy number": Kind(take_array_apart, lambda parts: make_array(parts)[()]),
    "numpy dtype": Kind(str, lambda name: numpy().dtype(name)),
    "pandas array": Kind(take_column_apart, make_column),  # as `unique()` gives
    "Series": Kind(lambda x: [take_column_apart(x), x.index, x.name], make_series),
    "DataFrame": Kind(take_table_apart, make_table),
    "Index": Kind(take_index_apart, make_index),
    "RangeIndex": Kind(
        lambda x: [x.start, x.stop, x.step, x.name],
        lambda parts: pandas().RangeIndex(*parts[:3], name=parts[3]),
    ),
    "MultiIndex": Kind(
        lambda x: [x.get_level_values(k) for k in range(x.nlevels)],
        lambda levels: pandas().MultiIndex.from_arrays(levels),
    ),
    "CategoricalDtype": Kind(
        lambda x: [x.categories, x.ordered], lambda parts: pandas().CategoricalDtype(*parts)
    ),
    "Timestamp": Kind(
        lambda x: [x.to_datetime64(), None if x.tz is None else str(x.tz)], make_timestamp
    ),
    "Timedelta": Kind(lambda x: x.to_timedelta64(), lambda ticks: pandas().Timedelta(ticks)),
    "NaTType": Kind(lambda x: None, lambda _: pandas().NaT),
    "NAType": Kind(lambda x: None, lambda _: pandas().NA),
}


def array_kind(x: Any) -> str | None:
    """The name of x's kind in `ARRAY_KINDS`, if it has one."""
    library = home(type(x))
    name = type(x).__name__
    if library not in ("numpy", "pandas"):
        return None
    if name in ARRAY_KINDS:
        return name
    if library == "numpy":
        if isinstance(x, numpy().dtype):
            return "numpy dtype"
        return "numpy number" if isinstance(x, numpy().generic) else None
    if isinstance(x, pandas().api.extensions.ExtensionArray):
        return "pandas array"
    return "Index" if isinstance(x, pandas().Index) else None
