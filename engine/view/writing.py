"""Numbers and formulas in writing. The formulas come from each `Op`'s own declaration."""

import math
import re
import sys
from collections.abc import Callable, Sequence

from engine.operation import Op

DIGITS = 4  # significant, where the user has no say
EXACT = 17  # digits that tell any two floats apart
PLAIN = str.maketrans("∂−·×…⁽⁾⁰¹²³⁴⁵⁶⁷⁸⁹", "d-**~()0123456789")


def number(x: float, digits: int = DIGITS) -> str:
    """x to `digits` significant digits, but 10001 in full, where that would give 1e+04."""
    text = f"{x + 0.0:.{digits}g}"  # adding 0.0 turns -0 into 0
    return f"{x:.0f}" if "e+" in text and abs(x) < 1e7 else text


def operand(x: float, digits: int = DIGITS) -> str:
    return f"({number(x, digits)})" if x < 0 else number(x, digits)


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'s' * (count > 1)}" if count < 1e15 else f"countless {noun}s"


def enough_digits(f: Callable[[list[float]], float], numbers: Sequence[float], digits: int) -> int:
    """How many digits `numbers` need if a reader is to get about `digits` of f(numbers) from them.

    >>> enough_digits(sum, [1.00001, -1.0], 4)
    6
    """
    exact = f(list(numbers))
    for more in range(digits, EXACT if math.isfinite(exact) else 0):
        try:
            read = f([float(number(x, more)) for x in numbers])
        except (ValueError, ArithmeticError):
            continue  # rounding left the domain
        if math.isclose(read, exact, rel_tol=min(0.05, 2 * 10.0 ** (1 - digits))):
            return more
    return EXACT if math.isfinite(exact) else digits


def formula(op: Op, inputs: Sequence[str]) -> str:
    """The operation applied to `inputs`, which may be names or numbers."""
    if callable(op.formula):
        return op.formula(*op.arguments(inputs))
    return filled(op.formula, inputs, "") or f"{op.name}({', '.join(inputs)})"


def local_formulas(op: Op, inputs: Sequence[str], out: str) -> Sequence[str]:
    """∂out/∂input for each input, or "" where the operation does not say."""
    given = op.local_formulas
    if callable(given):
        return given(*op.arguments(inputs), out)
    templates = [given] if isinstance(given, str) else list(given)
    return [filled(t, inputs, out) for t in templates] + [""] * (len(inputs) - len(templates))


def filled(template: str, inputs: Sequence[str], out: str) -> str:
    # Not str.format: other braces, as in e^{-x}, are just text.
    fields = {"out": out, **{str(i): text for i, text in enumerate(inputs)}}
    return re.sub(r"\{(\w+)\}", lambda field: fields.get(field[1], field[0]), template)


def for_printing(text: str) -> str:
    """The text, with dL/dw for ∂L/∂w if standard output has no ∂, as in a pipe on Windows."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    if not "∂".encode(encoding, "ignore"):
        text = text.translate(PLAIN)
    return text.encode(encoding, "backslashreplace").decode(encoding)
