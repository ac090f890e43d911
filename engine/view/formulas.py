"""An operation and its local derivatives in writing, from the `Op`'s own declaration."""

import re
from collections.abc import Sequence

from engine.ops import Op
from engine.value import Value
from engine.view.names import Names


def number(x: float, digits: int) -> str:
    return f"{x + 0.0:.{digits}g}"  # adding 0.0 turns -0 into 0


def operand(x: float, digits: int) -> str:
    return f"({number(x, digits)})" if x < 0 else number(x, digits)


def symbols(node: Value, names: Names, digits: int) -> list[str]:
    """What stands for each input in a formula: its name, or a constant's number."""
    return [names.get(input) or operand(input.data, digits) for input in node.inputs]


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
