"""What counts as a number."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from engine.plumbing.operation import Op
    from engine.value import Value


def to_float(x: Any) -> float:
    """Any real number as a Python float, so that no sum is done in float32 or uint8."""
    if type(x) is float:
        return x
    if not isinstance(x, (float, int, Unknown)):
        if getattr(x, "shape", None) == () and not is_missing_or_time(x):  # a NumPy scalar
            x = x.item()
        if not isinstance(x, Real) or is_missing_or_time(x):
            raise TypeError(f"expected a real number, got {type(x).__name__} {x!r:.60}")
    return float(x)


def is_missing_or_time(x: Any) -> bool:
    """NumPy would give a masked entry as its hidden number, and a time as a count of ticks."""
    kind = getattr(getattr(x, "dtype", None), "kind", "")
    return kind in ("m", "M") or bool(getattr(x, "mask", False))


class Unknown:
    """Stands where a number is not known, and refuses every look at it, saying why.

    It is the `data` of a Value that is being recorded, or a derivative that no rule can give.
    """

    def __init__(self, reason: str) -> None:
        self.reason = reason

    def refuse(self, *_: object) -> NoReturn:
        raise TypeError(self.reason)

    def result(self, op: Op, operands: tuple[Value | float, ...]) -> Value:
        """The node for an operation that has this as the `data` of one of its operands."""
        self.refuse()

    def row(self, rows: Sequence[Any], index: Value) -> list[Value]:
        """rows[index], for an index that has this as its `data`."""
        self.refuse()

    def __repr__(self) -> str:
        return "?"

    __float__ = __bool__ = __ne__ = __eq__ = __mul__ = __rmul__ = refuse
