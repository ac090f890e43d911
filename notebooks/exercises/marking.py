"""What the markers share: reading an answer in whatever form it comes, and saying what is wrong."""

import math
from collections.abc import Iterable, Sequence
from types import CodeType, FunctionType
from typing import Any


class NotYet(Exception):
    """An answer is not right. The message is the hint."""


def require(condition: object, hint: str) -> None:
    if not condition:
        raise NotYet(hint)


def has_gap(answer: Any) -> bool:
    """Whether a `...` is left in an answer, or in the code of a function."""
    if isinstance(answer, FunctionType):
        return has_gap(answer.__code__)
    if isinstance(answer, CodeType):
        return has_gap(answer.co_consts)
    if isinstance(answer, (tuple, list)):
        return any(map(has_gap, answer))
    return answer is ...


def kind(answer: Any) -> str:
    if isinstance(answer, type):
        return f"the class {answer.__name__} itself"
    return "None" if answer is None else f"something of type {type(answer).__name__}"


def items(answer: Any) -> list[Any]:
    """What a list, tuple or array holds. Anything else is one item."""
    is_lone = isinstance(answer, (str, bytes, dict, set)) or getattr(answer, "shape", None) == ()
    return list(answer) if isinstance(answer, Iterable) and not is_lone else [answer]


def number(answer: Any) -> float:
    """A plain number, from a Value, a NumPy number or a list of one just as well."""
    found = items(answer)
    require(len(found) == 1, f"One number is wanted, and this has {len(found)} items.")
    [x] = found
    require(not isinstance(x, str), "A number is wanted, and this is text: leave out the quotes.")
    is_number = hasattr(x, "__float__") and not isinstance(x, (bool, type))
    require(is_number, f"A number is wanted, and this is {kind(x)}.")
    return float(x.item() if hasattr(x, "item") else x)


def agree(yours: Sequence[float], wanted: Sequence[float], within: float = 1e-6) -> bool:
    pairs = zip(yours, wanted, strict=False)
    return len(yours) == len(wanted) and all(math.isclose(a, b, abs_tol=within) for a, b in pairs)


def compare(
    rows: Sequence[Any],
    yours: Sequence[float],
    wanted: Sequence[float],
    hint: str,
    headings: tuple[str, str, str] = ("x", "yours", "wanted"),
) -> None:
    """Require the wanted numbers, or else show them beside the student's."""
    width = max(len(str(row)) for row in [headings[0], *rows])
    lines = [hint, f"  {headings[0]:{width}} {headings[1]:>12} {headings[2]:>12}"]
    for row, got, right in zip(rows, yours, wanted, strict=True):
        mark = "" if agree([got], [right]) else "  differs"
        lines.append(f"  {row!s:{width}} {got:12.7g} {right:12.7g}{mark}")
    require(agree(yours, wanted), "\n".join(lines))
