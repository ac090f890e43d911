"""The probabilities inside a cross-entropy, which is one node and so has none of its own."""

from collections.abc import Sequence
from typing import Any, TypeGuard

from engine.operation import Builtin, Op


def is_cross_entropy(op: Op | None) -> TypeGuard[Op]:
    return isinstance(op, Builtin) and op.name in ("cross_entropy", "binary_cross_entropy")


def probabilities(op: Op | None, *inputs: Any) -> Sequence[Any]:
    """Each class's, from a node's inputs as floats or as Values. Any other operation has none.

    The loss's own derivative is probability minus truth, so it gives them where nothing is true.
    """
    if not is_cross_entropy(op):
        return []
    if len(inputs) == 2:  # one logit, which is class 1's
        return [op.slopes([z, 0.0], None)[0] for z in (-inputs[0], inputs[0])]
    return op.slopes([*inputs[:-1], -1.0], None)[:-1]
