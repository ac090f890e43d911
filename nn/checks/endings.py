"""Whether outputs are probabilities already, which is known only where we made them so."""

from collections.abc import Sequence
from typing import Any

from engine import Value, ops


class Share(str):
    """The `kind` of one of `softmax`'s results. It is "result", but can be told from others."""


SHARE: Any = Share("result")
SQUASHING = (ops.SIGMOID, ops.STEP)


def as_share(p: Value) -> Value:
    p.kind = SHARE
    return p


def are_probabilities(outputs: Sequence[Any]) -> bool:
    return all(
        isinstance(p, Value) and (p.op in SQUASHING or type(p.kind) is Share) for p in outputs
    )


def refuse_probabilities(loss: str, outputs: Sequence[Any]) -> None:
    if are_probabilities(outputs):
        ending = outputs[0].op.name if outputs[0].op in SQUASHING else "softmax"
        raise ValueError(squashed_twice(loss, f"these are probabilities from {ending}"))


def squashed_twice(loss: str, cause: str) -> str:
    return (
        f"{loss} takes logits and turns them into probabilities itself, but {cause}. "
        'End the model before that step, as with the activation "linear", or use mse'
    )
