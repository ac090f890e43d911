"""Operations on several Values. Each makes one node, however many inputs it has."""

from collections.abc import Iterable, Sequence
from typing import Any

from engine import ops
from engine.value import Value, as_value

Numbers = Iterable[Value | float]


def dot(ws: Numbers, xs: Numbers, bias: Value | float = 0.0) -> Value:
    """w·x + b, the weighted sum inside a neuron.

    >>> dot([1, 2], [3, 4], bias=5).data
    16.0
    """
    ws = ws if type(ws) is list else list(ws)
    inputs = (*ws, *xs, bias if type(bias) is Value else as_value(bias))
    if len(inputs) != 2 * (n := len(ws)) + 1:
        raise ValueError(f"{n} weights need {n} inputs, got {len(inputs) - n - 1}")
    return ops.DOT.of(inputs, n)


def total(values: Numbers) -> Value:
    """The sum. Python's `sum` works too, but makes a node for every term.

    >>> total([1, 2, 3]).data
    6.0
    """
    return ops.TOTAL(*(list(values) or [0.0]))


def mean(values: Numbers) -> Value:
    """The average.

    >>> mean([1, 2, 3]).data
    2.0
    """
    if not (values := list(values)):
        raise ValueError("mean needs at least 1 value, got 0")
    return ops.MEAN(*values)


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
        return ops.PICK.row(items, index)
    return ops.PICK(*items, index)


class Values(list[Value]):
    """A list whose index may also be a Value, as in `log_softmax(logits)[target]`."""

    def __getitem__(self, index: Any) -> Any:
        return pick(self, index) if isinstance(index, Value) else super().__getitem__(index)
