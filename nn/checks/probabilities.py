"""Whether outputs are probabilities already, which is known only where we made them so."""

from collections.abc import Sequence
from typing import Any

from engine import Value, ops

SQUASHING = {ops.SIGMOID: "sigmoid", ops.STEP: "step", ops.SOFTMAX_DIV: "softmax"}


def are_probabilities(outputs: Sequence[Any]) -> bool:
    return all(isinstance(p, Value) and p.op in SQUASHING for p in outputs)


def refuse_probabilities(loss: str, outputs: Sequence[Any]) -> None:
    if are_probabilities(outputs):
        ending = SQUASHING[outputs[0].op]
        raise ValueError(squashed_twice(loss, f"these are probabilities from {ending}"))


def squashed_twice(loss: str, cause: str) -> str:
    return (
        f"{loss} takes logits and turns them into probabilities itself, but {cause}. "
        'End the model before that step, as with the activation "linear", or use mse'
    )
