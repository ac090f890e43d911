"""How a Value behaves among Python's other objects: compared, printed, named and copied.

None of this makes a node or touches a gradient, so it is kept out of `value.py`.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

from engine.plumbing import copying
from engine.plumbing.coercion import to_float
from engine.plumbing.mistakes import in_place

Self = TypeVar("Self", bound="Manners")


class Manners:
    """The base class of `Value`, whose slots hold the fields that are used here."""

    __slots__ = ("given",)
    given: list[float]  # what a user's Op was run on, as running it again may give something else
    data: float
    grad: float
    label: str

    def named(self: Self, label: str) -> Self:
        """Set the label and return this same node."""
        self.label = label
        return self

    def item(self) -> float:
        """The number, as a plain float."""
        return to_float(self.data)

    def __repr__(self) -> str:
        label = f", label={self.label!r}" if self.label else ""
        return f"Value(data={self.data!s}, grad={self.grad!s}{label})"

    def __format__(self, spec: str) -> str:
        return format(self.data, spec)

    def __float__(self) -> NoReturn:
        raise TypeError(
            "turning a Value into a float would cut it out of the graph: "
            "write v.exp() instead of math.exp(v), or v.data for the bare number"
        )

    def __index__(self) -> NoReturn:
        raise TypeError(
            "a Value is not a whole number: write pick(table, v) instead of table[v], "
            "for a list of numbers or of rows"
        )

    def __pos__(self: Self) -> Self:
        return self

    # NumPy's functions look for methods of these names: `std` and `var` for the first.
    conjugate = __pos__

    def arctan(self: Any) -> Any:
        return self.atan()

    def __bool__(self) -> bool:
        return bool(self.data)

    def __eq__(self, other: object) -> bool:
        # Two weights that both hold 0 are still two weights: `w in frozen` must tell them apart.
        return self is other if isinstance(other, Manners) else compare(operator.eq, self, other)

    __hash__ = object.__hash__

    def __lt__(self, other: object) -> bool:
        return compare(operator.lt, self, other)

    def __le__(self, other: object) -> bool:
        return compare(operator.le, self, other)

    def __gt__(self, other: object) -> bool:
        return compare(operator.gt, self, other)

    def __ge__(self, other: object) -> bool:
        return compare(operator.ge, self, other)

    __iadd__, __isub__ = in_place(operator.add), in_place(operator.sub)
    __imul__, __itruediv__ = in_place(operator.mul), in_place(operator.truediv)
    __getstate__, __setstate__ = copying.state_of, copying.restore


def compare(test: Callable[[float, float], bool], a: Manners, b: object) -> bool:
    """Compare by the data. Anything but a Value or a number is left to answer for itself."""
    try:
        number = to_float(b.data if isinstance(b, Manners) else b)
    except TypeError:
        return NotImplemented  # type: ignore[no-any-return]
    return test(to_float(a.data), number)
