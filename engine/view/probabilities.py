"""The probabilities inside a cross-entropy, which is one node and so has none of its own."""

from collections.abc import Sequence
from typing import Any, TypeGuard

from engine.operation import Builtin, Op

NO_CLASS = -1.0  # a target that matches no class


def is_cross_entropy(op: Op | None) -> TypeGuard[Op]:
    return isinstance(op, Builtin) and op.name in ("cross_entropy", "binary_cross_entropy")


def probabilities(op: Op | None, *inputs: Any) -> Sequence[Any]:
    """Each class's probability, given the logits and the target as floats or as Values.

    The loss's own derivative is probability minus truth, so with a target that makes every truth
    0 it is the probability. An operation that is not a cross-entropy gives an empty list.
    """
    if not is_cross_entropy(op):
        return []
    logits = inputs[:-1]
    if len(logits) == 1:  # A lone logit z is that of class 1, and -z is that of class 0.
        z = logits[0]
        return [op.slopes([logit, 0.0], None)[0] for logit in (-z, z)]
    slopes = op.slopes([*logits, NO_CLASS], None)
    return slopes[:-1]  # The last slope is the target's.
