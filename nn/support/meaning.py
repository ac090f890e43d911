"""What a model's outputs mean: logits, probabilities or plain numbers.

What the user states comes first. Otherwise a loss that `fit` knows tells, and so does a model that
ends in a sigmoid, a step or a softmax. Several outputs about which nothing is known are logits.
"""

import math
from collections.abc import Sequence
from typing import Any

from engine import Value
from engine.toolkit import blaming, ops
from nn import losses
from nn.support import parts
from nn.support.arguments import listed
from nn.support.guards import one_value
from nn.support.tables import fresh
from nn.training import Loss, Model

MEANINGS = LOGITS, PROBABILITIES, NUMBERS = "logits", "probabilities", "numbers"
THRESHOLDS = {LOGITS: 0.0, PROBABILITIES: 0.5}  # above this, a lone output says class 1


class Noted(str):
    """A meaning that `fit` worked out, and that a later `fit` may therefore change."""


def held(model: Any) -> str | None:
    meaning: str | None = getattr(model, "output_meaning", None)
    if meaning is not None and meaning not in MEANINGS:
        raise ValueError(f"output_meaning must be one of {MEANINGS}, got {meaning!r:.60}")
    return meaning


def stated(model: Any) -> str | None:
    return None if isinstance(meaning := held(model), Noted) else meaning


def settled(meaning: str | None, outputs: Sequence[Any]) -> str | None:
    """The meaning to go by, given one row's outputs. None if nobody can tell."""
    outdated = isinstance(meaning, Noted) and meaning == LOGITS  # if the ending has changed since
    if (meaning is None or outdated) and losses.are_probabilities(outputs):
        return PROBABILITIES
    return meaning or (LOGITS if len(outputs) > 1 else None)


def under(model: Model, loss: Loss, X: Any, y: Any) -> str | None:
    """What the outputs would mean after a `fit` on these checked rows. It changes nothing."""
    outputs = blaming("row 0", model, fresh(X[0]))
    cost = one_value(blaming("row 0", loss, outputs, fresh(y[0])))
    roots = parts.values(outputs)
    return settled(after_fit(model, loss, roots, cost, y), roots)


def after_fit(model: Any, loss: Loss, outputs: Sequence[Any], cost: Value, y: Any) -> str | None:
    """The meaning that training gives, judged from one row's outputs and their cost."""
    if name := reader_of_logits(outputs, cost):
        if stated(model) == PROBABILITIES:
            raise ValueError(losses.squashed_twice(name, "output_meaning says probabilities"))
        if stated(model) is None and all(lowest(z) >= 0 for z in outputs):
            if len(outputs) == 1:
                cause = "this model's output is never below 0, so it could never say class 0"
                raise ValueError(losses.squashed_twice(name, cause))
            if add_up_to_one([z.data for z in outputs]) and all(0 < z < 1 for z in outputs):
                raise ValueError(losses.squashed_twice(name, "these are probabilities already"))
        return stated(model) or Noted(LOGITS)
    if stated(model):
        return stated(model)
    if loss in (losses.cross_entropy, losses.binary_cross_entropy):
        return Noted(LOGITS)
    if loss is losses.mse:
        # The best guess at a target of 0 or 1 is its probability. A regression stays one.
        return Noted(PROBABILITIES if held(model) != NUMBERS and are_indicators(y) else NUMBERS)
    if len(outputs) > 1 and not all(could_be_class(t, len(outputs)) for t in listed(y[:100])):
        return Noted(NUMBERS)
    return None


def reader_of_logits(outputs: Sequence[Any], cost: Value) -> str | None:
    """The cross-entropy, if any, that takes these very outputs, alone or inside another loss."""
    wanted = set(map(id, outputs))
    waiting, seen = [cost], wanted.copy()
    while waiting:
        node = waiting.pop()
        is_entropy = node.op in (losses.CROSS_ENTROPY, losses.BINARY_CROSS_ENTROPY)
        if node.op and is_entropy and set(map(id, node.inputs[:-1])) == wanted:
            return node.op.name
        waiting += [v for v in node.inputs if v.op is not None and id(v) not in seen]
        seen.update(map(id, node.inputs))
    return None


def lowest(node: Value, depth: int = 6) -> float:
    """A number that `node` cannot go below, whatever the weights. It sees through 1 / (1 + e⁻ᶻ)."""
    if node.kind == "constant":
        return node.data
    if node.op in (ops.EXP, ops.SIGMOID, ops.STEP, ops.RELU, ops.ABS, ops.SQRT, losses.SOFTMAX):
        return 0.0
    if node.op not in (ops.ADD, ops.TOTAL, ops.MUL, ops.DIV, ops.POW) or not depth:
        return -1.0 if node.op is ops.TANH else -math.inf
    lows = [lowest(input, depth - 1) for input in node.inputs]
    if node.op in (ops.ADD, ops.TOTAL):
        return sum(lows)
    if min(lows[:1] if node.op is ops.POW else lows) >= 0:
        return 0.0
    if node.op is ops.MUL and any(v.kind == "constant" and v.data > 0 for v in node.inputs):
        return lows[0] * lows[1]  # as in 0.5 * tanh(z) + 0.5
    return -math.inf


def are_indicators(y: Any) -> bool:
    """Whether each target is a lone 0 or 1, or each is one-hot."""
    if not hasattr(y, "dtype"):
        rows = map(listed, y)
        return all(all(t in (0, 1) for t in r) and (len(r) == 1 or sum(r) == 1) for r in rows)
    blocks = (y[i : i + 8192].reshape(-1, y[0].size) for i in range(0, len(y), 8192))
    return all(
        ((b == 0) | (b == 1)).all() and (b.shape[1] == 1 or (b.sum(1) == 1).all()) for b in blocks
    )


def could_be_class(target: Any, count: int) -> bool:
    row = listed(target)
    return row[0] in range(count) if len(row) == 1 else len(row) == count and add_up_to_one(row)


def add_up_to_one(row: Sequence[Any]) -> bool:
    fractions = all(type(p) is not list and 0 <= p <= 1 for p in row)
    return fractions and len(row) > 1 and abs(sum(row) - 1) < 1e-6


def class_of(target: Any, count: int) -> int:
    """The class that a target names, by its number or as a one-hot row."""
    row = list(listed(target))
    if len(row) == 1 and row[0] in range(count):
        return int(row[0])
    if len(row) == count and row.count(0) == count - 1 and 1 in row:
        return row.index(1)
    raise ValueError(f"expected a class (or a one-hot row) from 0 to {count - 1}, got {target}")
