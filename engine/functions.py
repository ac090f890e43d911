"""Operations on several Values. Each makes one node, however many inputs it has."""

from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import Protocol

from engine import ops
from engine.value import Value, apply, as_value, as_values, new_node


def dot(
    ws: Iterable[Value | float], xs: Iterable[Value | float], bias: Value | float = 0.0
) -> Value:
    """w·x + b, the weighted sum inside a neuron. Its inputs are (*ws, *xs, bias).

    >>> dot([1, 2], [3, 4], bias=5).data
    16.0
    """
    [z] = affine([SimpleNamespace(w=as_values(ws), b=as_value(bias))], as_values(xs))
    return z


class Unit(Protocol):
    """Anything with weights and perhaps a bias, such as a neuron."""

    w: list[Value]
    b: Value | None


def affine(units: Iterable[Unit], xs: Sequence[Value]) -> list[Value]:
    """Wx + b: a `dot` for each unit, with x's numbers read only once."""
    op, forward, derivatives = ops.DOT, ops.DOT.forward, ops.DOT.derivatives
    x_data, n = [x.data for x in xs], len(xs)
    zs = []
    for unit in units:
        ws, bias = unit.w, as_value(0.0) if unit.b is None else unit.b
        if len(ws) != n:
            raise ValueError(f"{len(ws)} weights need {len(ws)} inputs, got {n}")
        w_data, b = [w.data for w in ws], bias.data
        z = forward(w_data, x_data, b)
        zs.append(new_node(z, op, (*ws, *xs, bias), derivatives(w_data, x_data, b, z)))
    return zs


def total(values: Iterable[Value | float]) -> Value:
    """The sum. Python's `sum` works too, but makes a node for every term.

    >>> total([1, 2, 3]).data
    6.0
    """
    return apply(ops.TOTAL, list(values) or [0.0])


def mean(values: Iterable[Value | float]) -> Value:
    """The average.

    >>> mean([1, 2, 3]).data
    2.0
    """
    if not (values := list(values)):
        raise ValueError("mean needs at least 1 value, got 0")
    return apply(ops.MEAN, values)


def maximum(a: Value | float, b: Value | float) -> Value:
    """The larger of two. At a tie each gets half of the gradient."""
    return apply(ops.MAXIMUM, (a, b))


def minimum(a: Value | float, b: Value | float) -> Value:
    """The smaller of two. At a tie each gets half of the gradient."""
    return apply(ops.MINIMUM, (a, b))


def pick(values: Iterable[Value | float], index: Value | float) -> Value:
    """values[index] as a node, so that the index may be a Value too.

    >>> pick([10, 20, 30], Value(1)).data
    20.0
    """
    return apply(ops.PICK, (*values, index))
