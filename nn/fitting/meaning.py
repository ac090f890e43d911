"""What a model's outputs mean: logits, probabilities or plain numbers.

What the user states comes first. Otherwise a loss that `fit` knows tells, and so does a model that
ends in a sigmoid, a step or a softmax. Several outputs about which nothing is known are logits.
"""

import math
import random
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from engine import Value, gradients, ops
from engine.order import birth, results_in_order
from engine.plumbing.errors import blaming
from engine.plumbing.pickles import formerly_in
from nn import losses
from nn.checks.arguments import listed
from nn.checks.tables import fresh
from nn.fitting.guards import one_value
from nn.module import TRAINABLE
from nn.training import Loss, Model
from nn.weights import parts

MEANINGS = LOGITS, PROBABILITIES, NUMBERS = "logits", "probabilities", "numbers"
THRESHOLDS = {LOGITS: 0.0, PROBABILITIES: 0.5}  # above this, a lone output says class 1
TRIALS = 60


class Noted(str):
    """A meaning that `fit` worked out, and that a later `fit` may therefore change."""


formerly_in("nn.support")
formerly_in("nn.support.meaning", Noted=Noted)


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
        lone = len(outputs) == 1
        suspect = outputs[0] >= 0 if lone else add_up_to_one([z.data for z in outputs])
        if stated(model) is None and suspect and never_negative(outputs):
            never = "this model's output is never below 0, so it could never say class 0"
            raise ValueError(
                losses.squashed_twice(name, never if lone else "these are probabilities already")
            )
        return stated(model) or Noted(LOGITS)
    if stated(model):
        return stated(model)
    if loss in (losses.cross_entropy, losses.binary_cross_entropy):
        return Noted(LOGITS)
    if loss is losses.mse or is_squared_error(outputs, cost, listed(fresh(y[0]))):
        # The best guess at a target of 0 or 1 is its probability. A regression stays one.
        return Noted(PROBABILITIES if held(model) != NUMBERS and are_indicators(y) else NUMBERS)
    if len(outputs) > 1 and not all(could_be_class(t, len(outputs)) for t in listed(y[:100])):
        return Noted(NUMBERS)
    return None


def reader_of_logits(outputs: Sequence[Any], cost: Value) -> str | None:
    """The cross-entropy, if any, that takes these very outputs, alone or inside another loss."""
    wanted = set(outputs)
    for node in results_in_order([cost], since=max(map(birth, outputs), default=0)):
        is_entropy = node.op in (losses.CROSS_ENTROPY, losses.BINARY_CROSS_ENTROPY)
        if node.op and is_entropy and set(node.inputs[:-1]) == wanted:
            return node.op.name
    return None


def never_negative(outputs: Sequence[Value]) -> bool:
    """Whether no weights could take the outputs below 0, however the ending is written.

    It runs the ending again and again, with wild numbers for the weights and the weighted sums.
    """
    rng, positive = random.Random(0), False
    ending, free, waiting = set[Value](), set[Value](), list(outputs)
    while waiting:
        node = waiting.pop()
        if node.kind in TRAINABLE or (node.op is ops.DOT and node.inputs[0].kind in TRAINABLE):
            free.add(node)
        elif node not in ending:
            ending.add(node)
            waiting += node.inputs
    starts, steps = sorted(free, key=birth), sorted(ending, key=birth)
    for _ in range(TRIALS):
        numbers = {node: rng.gauss(0, 1) * rng.choice((1, 30)) for node in starts}
        with suppress(ValueError, ZeroDivisionError):
            for node in steps:
                inputs = [numbers[input] for input in node.inputs]
                numbers[node] = node.op(*inputs).data if node.op else node.data
            if any(numbers[z] < 0 for z in outputs):
                return False
            positive = positive or any(numbers[z] > 0 for z in outputs)
    return positive


def is_squared_error(outputs: Sequence[Value], cost: Value, target: Sequence[Any]) -> bool:
    """Whether a loss pulls each of several outputs to its target as `mse` does, wrapped or not."""
    if not 1 < len(outputs) == len(target) or list in map(type, target):
        return False
    pulls = [slope.data for slope in gradients(cost, outputs)]
    errors = [z.data - t for z, t in zip(outputs, target, strict=True)]
    pull, error = max(zip(pulls, errors, strict=True), key=lambda pair: abs(pair[1]))
    alike = (math.isclose(p * error, pull * e) for p, e in zip(pulls, errors, strict=True))
    return pull * error > 0 and all(alike)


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
