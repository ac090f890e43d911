"""A node's local derivatives as Values, even if its rule can only give them as floats."""

import math
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

from engine.operation import Op
from engine.plumbing.coercion import Unknown, to_float
from engine.plumbing.floats import differ
from engine.value import Value, new_result


def local_values(node: Value) -> Sequence[Value | float]:
    """A node's local derivatives as Values, from the same rule that gave them as floats.

    `op.slopes` runs `op.derivatives`. The rest is for a rule that cannot run on Values.
    """
    op = node.op
    assert op is not None
    if isinstance(node.data, Unknown):  # it is being recorded, and has no floats to fall back on
        return op.slopes(node.inputs, node)
    try:
        slopes = op.slopes(node.inputs, node)
        numbers = [s.data if isinstance(s, Value) else to_float(s) for s in slopes]
    except (TypeError, AttributeError, ValueError, ArithmeticError):
        why = "Write its `derivatives` with arithmetic and engine.math, not with math or NumPy"
        return [first_order(op, node, i, why) for i in range(len(node.inputs))]
    why = (
        "Its rule now gives other numbers than in the forward pass. If an input's data has "
        "changed, compute the result again; if the rule has a == b, write a - b == 0"
    )
    checked = list(slopes)
    for i, in_forward_pass in enumerate(node.local_grads):
        if not is_same(in_forward_pass, numbers[i]):
            checked[i] = first_order(op, node, i, why)
    return checked


def is_same(a: float, b: float) -> bool:
    return not differ(a, b) or math.isclose(a, b, abs_tol=1e-15)


def first_order(op: Op, node: Value, i: int, why: str) -> Value:
    """A local derivative with the right number, which refuses to be differentiated itself."""
    refusal = Unknown(f"{op.name} has no second derivative here. {why}")
    inputs = (*node.inputs, node)
    slope = new_result(slope_of(op, i), node.local_grads[i], inputs, (refusal,) * len(inputs))
    slope.given = [input.item() for input in inputs]
    return slope


@lru_cache(maxsize=256)  # so that a graph, and a copy of it, has one such Op and not one a node
def slope_of(op: Op, i: int) -> Op:
    """An operation that takes `op`'s inputs and its output, and gives ∂out/∂input number i."""
    return Op(f"{op.name}′", partial(one_slope, op, i), no_slopes)  # no lambda can be pickled


def one_slope(op: Op, i: int, *inputs_and_out: float) -> Any:
    *inputs, out = inputs_and_out
    return op.slopes(inputs, out)[i]


def no_slopes(*inputs_and_out: float) -> list[float]:
    return [math.nan] * (len(inputs_and_out) - 1)
