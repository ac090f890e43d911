"""Numbers and formulas in writing. The formulas come from each `Op`'s own declaration."""

import math
import re
import sys
from collections.abc import Callable, Sequence

from engine.operation import Op

DIGITS = 4  # the significant digits that are shown where the user has no say
EXACT = 17  # This many digits tell any two floats apart.
WRITTEN_IN_FULL = 1e7  # A large number below this needs no power of ten.
COUNTLESS = 1e15  # Not far above this, a float can no longer count in ones.
TO_ASCII = str.maketrans("∂−·×…⁽⁾⁰¹²³⁴⁵⁶⁷⁸⁹", "d-**~()0123456789")
SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
FIELD = re.compile(r"\{(\w+)\}")  # such as {0} or {out}


def number(x: float, digits: int = DIGITS) -> str:
    """x to `digits` significant digits, but 10001 in full, where that would give 1e+04."""
    text = f"{x + 0.0:.{digits}g}"  # Adding 0.0 turns -0 into 0.
    if "e+" in text and abs(x) < WRITTEN_IN_FULL:
        return f"{x:.0f}"
    return text


def operand(x: float, digits: int = DIGITS) -> str:
    """A number that can follow an operator, so in brackets if it is negative."""
    return f"({number(x, digits)})" if x < 0 else number(x, digits)


def counted(count: float, noun: str) -> str:
    """A count and its noun, such as "1 path" or "1,024 paths"."""
    if count >= COUNTLESS:
        return f"countless {noun}s"
    if count > 1:
        noun += "s"
    return f"{count:,.0f} {noun}"


def numbered(name: str, count: int) -> str:
    """The name in one pass of a loop, or for one example of a batch: h⁽³⁾."""
    return f"{name}⁽{str(count).translate(SUPERSCRIPTS)}⁾"


def ranked(name: str, rank: int) -> str:
    """The name of another thing that is called the same: the second x is x#2."""
    return name if rank == 1 else f"{name}#{rank}"


def enough_digits(f: Callable[[list[float]], float], numbers: Sequence[float], digits: int) -> int:
    """How many digits `numbers` need if a reader is to get about `digits` of f(numbers) from them.

    >>> enough_digits(sum, [1.00001, -1.0], 4)
    6
    """
    exact = f(list(numbers))
    if not math.isfinite(exact):
        return digits
    tolerance = min(0.05, 2 * 10.0 ** (1 - digits))  # The last digit may be a little off.
    for tried in range(digits, EXACT):
        rounded = [float(number(x, tried)) for x in numbers]
        try:
            result = f(rounded)
        except (ValueError, ArithmeticError):
            continue  # Rounding has moved a number out of f's domain.
        if math.isclose(result, exact, rel_tol=tolerance):
            return tried
    return EXACT


def formula(op: Op, inputs: Sequence[str]) -> str:
    """The operation applied to `inputs`, which may be names or numbers."""
    if callable(op.formula):
        return op.formula(*op.arguments(inputs))
    text = filled(op.formula, inputs, out="")
    return text or f"{op.name}({', '.join(inputs)})"


def local_formulas(op: Op, inputs: Sequence[str], out: str) -> Sequence[str]:
    """∂out/∂input for each input, or "" where the operation does not say."""
    given = op.local_formulas
    if callable(given):
        return given(*op.arguments(inputs), out)
    templates = [given] if isinstance(given, str) else list(given)
    formulas = [filled(template, inputs, out) for template in templates]
    missing = len(inputs) - len(formulas)
    return formulas + [""] * missing


def filled(template: str, inputs: Sequence[str], out: str) -> str:
    """The template with the inputs in place of {0}, {1}, ..., and `out` in place of {out}."""
    fields = {str(i): text for i, text in enumerate(inputs)}
    fields["out"] = out
    # str.format would not do, because other braces, as in e^{-x}, are just text.
    return FIELD.sub(lambda match: fields.get(match.group(1), match.group()), template)


def for_printing(text: str) -> str:
    """The text, with dL/dw for ∂L/∂w if standard output has no ∂, as in a pipe on Windows."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    has_curly_d = "∂".encode(encoding, "ignore") != b""
    if not has_curly_d:
        text = text.translate(TO_ASCII)
    return text.encode(encoding, "backslashreplace").decode(encoding)
