"""How a Value behaves among Python's other objects: compared, printed, named and copied.

None of it is needed to follow the chain rule, so it is kept out of `value.py`.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

from engine.plumbing import copying
from engine.plumbing.coercion import to_float
from engine.plumbing.units import Unit

Self = TypeVar("Self", bound="ValueBase")


class ValueBase:
    """The base class of `Value`, whose slots hold the fields that are used here."""

    data: float
    grad: float
    label: str

    # Only some Values have these facts. On the others they are left unset, which costs no time.
    __slots__ = ("given", "unit", "was_target")
    unit: Unit  # on a neuron's weight: which neuron it is, for the pictures
    given: list[float]  # on the result of a user's Op: the numbers that it was run on
    was_target: bool  # whether it has stood on the left of `-=` or the like; see `UpdateCheck`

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

    def __xor__(self, other: object) -> NoReturn:
        raise TypeError("in Python ^ is not a power: write x ** 2 for x squared")

    __rxor__ = __xor__

    def __float__(self) -> NoReturn:
        raise TypeError(
            "turning a Value into a float would cut it out of the graph: "
            "write v.exp() instead of math.exp(v), or v.data for the bare number. "
            "For a gradient as floats, use value_and_grad in place of grad"
        )

    def __index__(self) -> NoReturn:
        raise TypeError(
            "a Value is not a whole number: write pick(table, v) instead of table[v], "
            "for a list of numbers or of rows"
        )

    def __pos__(self: Self) -> Self:
        return self

    # NumPy looks for methods of these two names. It needs the first for `std` and `var`.

    def conjugate(self: Self) -> Self:
        return self

    def arctan(self: Any) -> Any:
        return self.atan()

    def __bool__(self) -> bool:
        return bool(self.data)

    def __eq__(self, other: object) -> bool:
        # Two weights that both hold 0 are still two weights: `w in frozen` must tell them apart.
        if isinstance(other, ValueBase):
            return self is other
        return compare(operator.eq, self, other)

    __hash__ = object.__hash__

    def __lt__(self, other: object) -> bool:
        return compare(operator.lt, self, other)

    def __le__(self, other: object) -> bool:
        return compare(operator.le, self, other)

    def __gt__(self, other: object) -> bool:
        return compare(operator.gt, self, other)

    def __ge__(self, other: object) -> bool:
        return compare(operator.ge, self, other)

    def _in_place(self, other: object) -> Any:
        """`v -= x` makes a new Value, as it does for a float. `zero_grad()` needs to know of it."""
        self.was_target = True
        return NotImplemented  # so Python goes on to the ordinary operator: v = v - x

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ipow__ = _in_place

    def __getstate__(self) -> tuple[Any, ...]:
        return copying.state_of(self)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        copying.restore(self, state)


def is_value(x: object) -> bool:
    """`isinstance(x, Value)`, for the files that `value.py` itself imports."""
    return isinstance(x, ValueBase)


def compare(test: Callable[[float, float], bool], a: ValueBase, b: object) -> bool:
    """Compare by the data. Anything but a Value or a number is left to answer for itself."""
    try:
        number = to_float(b.data if isinstance(b, ValueBase) else b)
    except TypeError:
        return NotImplemented  # type: ignore[no-any-return]
    return test(to_float(a.data), number)
