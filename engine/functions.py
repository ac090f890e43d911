"""Operations on several Values. Each makes one node, however many inputs it has."""

from collections.abc import Iterable, Sequence
from typing import Any

from engine import ops
from engine.plumbing import floats
from engine.plumbing.coercion import Unknown, to_float
from engine.value import Value, as_value, as_values, new_result

Numbers = Iterable[Value | float]


def dot(ws: Numbers, xs: Numbers, bias: Value | float = 0.0) -> Value:
    """w·x + b, the weighted sum inside a neuron.

    >>> dot([1, 2], [3, 4], bias=5).data
    16.0
    """
    weights = ws if type(ws) is list else list(ws)
    b = bias if type(bias) is Value else as_value(bias)
    inputs: tuple[Any, ...] = (*weights, *xs, b)
    n = len(weights)
    if len(inputs) != 2 * n + 1:
        raise ValueError(f"{n} weights need {n} inputs, got {len(inputs) - n - 1}")

    # The rest is `ops.DOT(*inputs)`. A network spends its time here, so the usual case is
    # written out: all the inputs are Values, and they hold floats.
    if type(b.data) is not float and isinstance(b.data, Unknown):  # jit is recording the graph
        return b.data.result(ops.DOT, inputs)  # type: ignore[no-any-return]
    forward, derivatives = ops.DOT.forward, ops.DOT.derivatives
    try:
        numbers = [input.data for input in inputs]
        w, x = numbers[:n], numbers[n:-1]
        out = forward(w, x, b.data)
    except (AttributeError, TypeError):
        return ops.DOT(*inputs)
    if type(out) is not float:
        return ops.DOT(*inputs)
    return new_result(ops.DOT, out, inputs, derivatives(w, x, b.data, out))


def total(values: Numbers) -> Value:
    """The sum. Python's `sum` works too, but makes a node for every term.

    >>> total([1, 2, 3]).data
    6.0
    """
    terms = list(values) or [0.0]
    return ops.TOTAL(*terms)


def mean(values: Numbers) -> Value:
    """The average.

    >>> mean([1, 2, 3]).data
    2.0
    """
    terms = list(values)
    if not terms:
        raise ValueError("mean needs at least 1 value, got 0")
    return ops.MEAN(*terms)


def maximum(a: Value | float, b: Value | float) -> Value:
    """The larger of two. At a tie each gets half of the gradient."""
    return ops.MAXIMUM(a, b)


def minimum(a: Value | float, b: Value | float) -> Value:
    """The smaller of two. At a tie each gets half of the gradient."""
    return ops.MINIMUM(a, b)


def pick(values: Iterable[Any], index: Value | float) -> Any:
    """values[index], where the index may be a Value too. From a list of rows it gives a row.

    >>> pick([10, 20, 30], Value(1)).data
    20.0
    >>> [v.data for v in pick([[1, 2], [3, 4]], 1)]
    [3.0, 4.0]
    """
    items = values if isinstance(values, Sequence) else list(values)
    if items and hasattr(items[0], "__len__"):
        return pick_row(items, index)
    return ops.PICK(*items, index)


def pick_row(rows: Sequence[Any], index: Any) -> list[Value]:
    """rows[index]. It needs no node: the row's own Values will get the gradient."""
    place = index.data if isinstance(index, Value) else index
    if isinstance(place, Unknown):  # jit is recording the graph, so it could be any row
        return place.row(rows, index)  # type: ignore[no-any-return]
    try:
        row = floats.entry(rows, to_float(place))
    except ValueError as error:
        raise ops.PICK.refusal(error) from None
    return list(as_values(row))


class Values(list[Value]):
    """A list whose index may also be a Value, as in `log_softmax(logits)[target]`."""

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, Value):
            return pick(self, index)
        return super().__getitem__(index)
