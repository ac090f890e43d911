"""Functions of plain floats, for the operations in which Python's own will not do.

Python raises an error on some overflows, yet 1e200 * 1e200 is inf. Here an overflow is always
inf, and a nan always goes through.
"""

import math
from collections.abc import Sequence
from math import inf, nan
from typing import Any, TypeVar

Item = TypeVar("Item")


def exp(x: float) -> float:
    try:
        return math.exp(x)
    except OverflowError:
        return inf


def pow(a: float, b: float) -> float:
    try:
        out: float = a**b
    except OverflowError:
        sign = math.pow(math.copysign(1.0, a), b)
        return sign * inf
    if type(out) is complex:
        raise ValueError("the result is complex")
    return out


def log_base(x: float) -> float:
    """log(x), for the slope of x ** y in y. That is 0 at x = 0, and does not exist below."""
    if x > 0.0:
        return math.log(x)
    return 0.0 if x == 0 else nan


def sin(x: float) -> float:
    return math.sin(x) if abs(x) < inf else nan


def cos(x: float) -> float:
    return math.cos(x) if abs(x) < inf else nan


def tan(x: float) -> float:
    return math.tan(x) if abs(x) < inf else nan


def sigmoid(x: float) -> float:
    small = exp(-abs(x))  # at most 1, so nothing overflows
    return (1.0 if x >= 0 else small) / (1.0 + small)


def relu(x: float) -> float:
    return 0.0 if x <= 0.0 else x


def step(x: float) -> float:
    if x > 0.0:
        return 1.0
    return 0.0 if x <= 0.0 else nan


def maximum(a: float, b: float) -> float:
    if a >= b:
        return a
    return b if b > a else nan


def minimum(a: float, b: float) -> float:
    if a <= b:
        return a
    return b if b < a else nan


def probability(x: float) -> float:
    if x < 0 or x > 1:
        raise ValueError("it is not a probability")
    return x


def entry(items: Sequence[Item], index: float) -> Item:
    """items[index], but -1 and 0.5 are mistakes, and 1.0 is 1."""
    if not (0 <= index < len(items) and index == int(index)):
        raise ValueError(f"expected a whole number from 0 to {len(items) - 1}, got {index:g}")
    return items[int(index)]


def differ(a: float, b: float) -> bool:
    """a != b, but nan is the same as nan."""
    return a != b and not (math.isnan(a) and math.isnan(b))


def pass_back_extreme(node: Any) -> None:
    """The chain rule for a gradient that is 0, inf or nan. A path with a 0 on it adds nothing."""
    if node.grad != 0.0:
        for input, local in zip(node.inputs, node.local_grads, strict=True):
            if local != 0.0:
                input.grad += local * node.grad
