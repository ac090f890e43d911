"""How a Value behaves among Python's other objects: compared, printed, named and copied.

None of this makes a node or touches a gradient, so it is kept out of `value.py`.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn, TypeVar

from engine.order import clock
from engine.plumbing.coercion import to_float
from engine.plumbing.pickles import formerly_in

Self = TypeVar("Self", bound="Manners")


class Unit(NamedTuple):
    """The neuron that a weight belongs to, and what a picture should call its parts."""

    layer: str  # its heading, or "" for a layer that has no number
    index: int  # type: ignore[assignment]
    sum: str
    output: str
    activation: str  # the name of the Op that makes the output, "linear", or "" for another


formerly_in("engine.manners", Unit)


class Manners:
    """The base class of `Value`, whose slots hold the fields that are used here."""

    __slots__ = ()
    data: float
    grad: float
    label: str
    kind: str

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

    def __isub__(self, other: Any) -> Any:
        """Refuse `p -= lr * p.grad`, which would make a new node and leave the weight as it was."""
        by_a_number = not isinstance(other, Manners) and self.kind in ("input", "parameter")
        if by_a_number and isinstance(self.grad, float) and self.grad != 0:
            raise TypeError(
                f"-=, +=, *= and /= cannot change {self!r}: they make a new Value. To move a "
                "weight write p.data -= lr * p.grad, and to build a graph write z = z + number"
            )
        return NotImplemented  # so Python goes on to the ordinary operator

    __iadd__ = __imul__ = __itruediv__ = __isub__

    def __setstate__(self, state: tuple[dict[str, Any] | None, dict[str, Any]]) -> None:
        attributes, slots = state  # only a subclass has the first
        # A pickle may come from another process, with another clock.
        for name, held in {
            "unit": None,
            **(attributes or {}),
            **slots,
            "born": next(clock),
        }.items():
            object.__setattr__(self, name, held)


def compare(test: Callable[[float, float], bool], a: Manners, b: object) -> bool:
    """Compare by the data. Anything but a Value or a number is left to answer for itself."""
    try:
        number = to_float(b.data if isinstance(b, Manners) else b)
    except TypeError:
        return NotImplemented  # type: ignore[no-any-return]
    return test(to_float(a.data), number)
