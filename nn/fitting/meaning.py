"""What a model's outputs mean: logits, probabilities or plain numbers.

The user states it, or `fit` notes it from one of our own losses, or an ending of ours gives it: a
sigmoid, a step or `softmax`. Otherwise nobody knows.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from engine import Value
from engine.order import birth, results_in_order
from engine.plumbing.errors import blaming
from nn import losses
from nn.checks.arguments import listed
from nn.checks.probabilities import are_probabilities, squashed_twice
from nn.fitting.guards import run_row
from nn.training import Loss, Model

MEANINGS = LOGITS, PROBABILITIES, NUMBERS = "logits", "probabilities", "numbers"
UNKNOWN = "unknown"  # noted where the ending would say probabilities, but the targets did not
THRESHOLDS = {LOGITS: 0.0, PROBABILITIES: 0.5}  # above this, a lone output says class 1
ENTROPIES = (losses.CROSS_ENTROPY, losses.BINARY_CROSS_ENTROPY)


class Noted(str):
    """A meaning that `fit` worked out, and that a later `fit` may therefore change."""

    sizes: Sequence[int] = ()  # how many outputs and parameters the model had then


def noted(meaning: str, *sizes: int) -> Noted:
    note = Noted(meaning)
    note.sizes = sizes
    return note


def held(model: Any) -> Any:
    meaning = getattr(model, "output_meaning", None)
    if meaning is not None and meaning not in MEANINGS and not isinstance(meaning, Noted):
        raise ValueError(f"output_meaning must be one of {MEANINGS}, got {meaning!r:.60}")
    return meaning


def stated(model: Any) -> str | None:
    return None if isinstance(meaning := held(model), Noted) else meaning


def settled(model: Any, meaning: str | None, outputs: Sequence[Any]) -> str | None:
    """The meaning to go by, given one row's outputs. None if nobody can tell."""
    if isinstance(meaning, Noted):  # it holds only until the model is given another ending
        count, size = meaning.sizes or (len(outputs), 0)
        resized = count != len(outputs) and size != len(list(model.parameters()))
        meaning = None if resized or (meaning == LOGITS and are_probabilities(outputs)) else meaning
    if meaning is None and are_probabilities(outputs):
        return PROBABILITIES
    return None if meaning == UNKNOWN else meaning


def under(model: Model, loss: Loss, X: Any, y: Any) -> str | None:
    """What the outputs would mean after a `fit` on these checked rows. It changes nothing."""
    outputs, cost = blaming(0, run_row, model, loss, X[0], y[0])
    return settled(model, after_fit(model, loss, outputs, cost, y), outputs)


def after_fit(
    model: Any, loss: Loss, outputs: Sequence[Any], cost: Value, y: Any, size: int = 0
) -> str | None:
    """The meaning that training gives, from one row's outputs and their cost."""
    said, meaning = stated(model), None
    if name := reader_of_logits(loss, outputs, cost):
        if said == PROBABILITIES:
            raise ValueError(squashed_twice(name, "output_meaning says probabilities"))
        meaning = LOGITS
    elif loss is losses.mse and said:
        check_targets(said, y)
    elif loss is losses.mse:
        # The best guess at a target of 0 or 1 is its probability. A regression stays one.
        classes = held(model) != NUMBERS and all(r == [0] or is_one_hot(r) for r in rows_of(y))
        meaning = PROBABILITIES if classes else NUMBERS
    elif are_probabilities(outputs):
        whole = range(max(len(outputs), 2))
        meaning = None if all(t in whole for row in rows_of(y) for t in row) else UNKNOWN
    return said or (meaning and noted(meaning, len(outputs), size))


def reader_of_logits(loss: Loss, outputs: Sequence[Any], cost: Value) -> str | None:
    """The cross-entropy, if any, that takes these very outputs, alone or inside another loss."""
    if loss in (losses.cross_entropy, losses.binary_cross_entropy):
        return loss.__name__
    nodes = results_in_order([cost], since=max(map(birth, outputs), default=0))
    readers = (v.op for v in nodes if v.op in ENTROPIES and {*v.inputs[:-1]} == {*outputs})
    return next((op.name for op in readers if op), None)


def check_targets(meaning: str, y: Any) -> None:
    """Under `mse` the outputs become like the targets, which must suit what was stated."""
    if meaning == LOGITS and all(min(row) >= 0 for row in rows_of(y)):
        fault = "" if all(map(is_one_hot, rows_of(y))) else "of which none is below 0"
    else:
        odd = meaning == PROBABILITIES and any(min(row) < 0 or max(row) > 1 for row in rows_of(y))
        fault = "that are not all from 0 to 1" * odd
    if fault:
        raise ValueError(
            f'output_meaning says "{meaning}", but mse would fit the outputs to targets {fault}. '
            f'For a regression state "{NUMBERS}", or set it to None and let fit note it'
        )


def rows_of(y: Any) -> Iterator[Any]:
    """Checked targets, each as a list."""
    for start in range(0, len(y), 1024):
        yield from map(listed, listed(y[start : start + 1024]))


def is_one_hot(row: Sequence[Any]) -> bool:
    return 1 in row and row.count(0) == len(row) - 1


def is_class(row: Sequence[Any], count: int) -> bool:
    """Whether a target names one of `count` classes, by its number or as a one-hot row."""
    return row[0] in range(count) if len(row) == 1 else len(row) == count and is_one_hot(row)


def class_of(target: Any, count: int) -> int:
    if not is_class(row := listed(target), count):
        raise ValueError(f"expected a class (or a one-hot row) from 0 to {count - 1}, got {target}")
    return int(row[0]) if len(row) == 1 else row.index(1)
