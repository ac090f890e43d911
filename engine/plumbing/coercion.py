"""What counts as a number, and as a Value's label or kind."""

from numbers import Real
from typing import Any, Literal, NoReturn, get_args

Kind = Literal["input", "parameter", "constant", "result"]
KINDS = get_args(Kind)


def to_float(x: Any) -> float:
    """Any real number as a Python float, so that no sum is done in float32 or uint8."""
    if type(x) is float:
        return x
    if isinstance(x, (float, int, Unknown)):
        return float(x)
    x = unwrapped(x)
    if not isinstance(x, Real) or is_time(x):
        raise TypeError(f"expected a real number, got {type(x).__name__} {x!r:.60}")
    return float(x)


def unwrapped(x: Any) -> Any:
    """What is inside a NumPy scalar, or an array of no dimensions such as `np.where` can give."""
    if getattr(x, "shape", None) != ():
        return x
    if is_time(x) or getattr(x, "mask", False):  # a masked entry would give its hidden number
        return x
    return x.item()


def is_time(x: Any) -> bool:
    """NumPy would give a date or a duration, or an array of them, as a count of ticks."""
    dtype = getattr(x, "dtype", None)
    return getattr(dtype, "kind", "") in ("m", "M")


def to_label(label: object) -> str:
    if not isinstance(label, str):
        raise TypeError(
            f"a Value's second argument is its label, a str, got {label!r:.60}. "
            "Operations record their own inputs; declare a new one with Op"
        )
    return label


def to_kind(kind: Kind) -> Kind:
    if kind not in KINDS:
        raise ValueError(
            f"a Value's kind must be one of {KINDS}, got {kind!r:.60}. "
            'For a weight write kind="parameter"'
        )
    return kind


class Unknown:
    """Stands where a number is not known, and refuses every look at it, saying why.

    It is the `data` of a Value that is being recorded, or a derivative that no rule can give.
    """

    def __init__(self, reason: str) -> None:
        self.reason = reason

    def refuse(self, *_: Any) -> NoReturn:
        raise TypeError(self.reason)

    def __repr__(self) -> str:
        return "?"

    # `result(op, inputs)` and `row(rows, index)` stand in for an operation that meets this.
    result: Any = refuse
    row: Any = refuse
    __float__ = __bool__ = __ne__ = __eq__ = __mul__ = __rmul__ = refuse
