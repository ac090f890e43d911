"""Whether a loss takes the outputs as logits, and whether they are probabilities instead.

A cross-entropy itself refuses the results of our own `softmax` and `sigmoid`. One that is written
by hand is just arithmetic to it, and shows only in the numbers of many rows.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from engine import Value, total
from engine.derivatives import reverse_mode
from engine.order import birth, results_in_order
from engine.plumbing.errors import blaming
from nn import losses
from nn.checks.probabilities import squashed_twice
from nn.fitting.rows import outputs_for
from nn.training import Loss, Model
from nn.weights import parts

ENTROPIES = (losses.CROSS_ENTROPY, losses.BINARY_CROSS_ENTROPY)
MOST_ROWS = 200  # of more, this many are tried, evenly spaced
TOLERANCE = 1e-6  # people add a little to a softmax's divisor


def reader_of_logits(loss: Loss, outputs: Sequence[Value], cost: Value) -> str | None:
    """The name of the cross-entropy that takes these very outputs, alone or inside another loss."""
    if loss in (losses.cross_entropy, losses.binary_cross_entropy):
        return loss.__name__
    newest_output = max(map(birth, outputs), default=0)
    for node in results_in_order([cost], since=newest_output):
        if node.op is not None and node.op in ENTROPIES:
            *logits, _target = node.inputs
            if set(logits) == set(outputs):
                return node.op.name
    return None


def refuse_own_softmax(reader: str, model: Any, X: Any, first_outputs: Sequence[Value]) -> None:
    """The model is run on more rows only if the first one looks like a softmax."""
    if not sum_to_one(first_outputs):
        return
    weights = list(model.parameters())
    some_move = False
    for outputs in outputs_on_rows(model, X):
        if not sum_to_one(outputs):
            return
        # Logits may start out with a sum of 1, but then some weight can change that sum.
        if any(abs(slope) > TOLERANCE for slope in reverse_mode(total(outputs), weights)):
            return
        some_move = some_move or any(reverse_mode(outputs[0], weights))
    if some_move:  # or else they are just stuck, as behind units that are all off
        cause = "the model's outputs sum to 1 on every row, as a softmax's do"
        raise ValueError(squashed_twice(reader, cause))


def always_between_0_and_1(model: Model, X: Any) -> bool:
    return all(map(between_0_and_1, outputs_on_rows(model, X)))


def between_0_and_1(outputs: Sequence[Value]) -> bool:
    return bool(outputs) and all(0 <= out.data <= 1 for out in outputs)


def sum_to_one(outputs: Sequence[Value]) -> bool:
    if len(outputs) < 2 or not between_0_and_1(outputs):
        return False
    return math.isclose(sum(out.data for out in outputs), 1, abs_tol=TOLERANCE)


def outputs_on_rows(model: Model, X: Any) -> Iterator[list[Value]]:
    for i in range(0, len(X), math.ceil(len(X) / MOST_ROWS)):
        yield parts.values(blaming(i, outputs_for, model, X[i]))
