"""What a model's outputs mean: logits, probabilities or plain numbers.

There are three ways to know, and the first that applies decides. The user has stated it. Or `fit`
has noted it, from its loss and its targets. Or the outputs come straight from our own `softmax`,
sigmoid or step, and so are probabilities. Otherwise nobody knows.
"""

from collections.abc import Sequence, Set
from typing import Any, NamedTuple

from engine import Value, ops
from engine.order import now
from engine.plumbing.errors import blaming
from engine.plumbing.nesting import Differentiating
from nn import losses
from nn.checks.probabilities import are_probabilities, squashed_twice
from nn.checks.tables import Examples
from nn.fitting import notes
from nn.fitting.logits import reader_of_logits, refuse_own_softmax
from nn.fitting.notes import Note
from nn.fitting.rows import run_row
from nn.fitting.targets import are_classes, class_count, is_one_hot, rows_of
from nn.training import Loss

MEANINGS = LOGITS, PROBABILITIES, NUMBERS = "logits", "probabilities", "numbers"
UNKNOWN = "unknown"
THRESHOLDS = {LOGITS: 0.0, PROBABILITIES: 0.5}  # above this, a lone output says class 1


class Meaning(NamedTuple):
    name: str  # one of MEANINGS, or UNKNOWN
    adds_up: bool = False  # whether probabilities should be scaled to add up to 1
    is_doubtful: bool = False  # they come from a sigmoid, which an encoder may end in as well


def stated(model: Any) -> str | None:
    meaning: str | None = notes.stated_meaning(model)
    if meaning is not None and meaning not in MEANINGS:
        raise ValueError(f"output_meaning must be one of {MEANINGS}, got {meaning!r:.60}")
    return meaning


def meaning_of(model: Any, outputs: Sequence[Value], start: int) -> Meaning:
    """The meaning to go by, given the outputs of a call that began at the birth `start`."""
    said = stated(model)
    if said is not None:
        return Meaning(said)
    return from_note(valid_note(model, outputs, start), outputs)


def from_note(note: Note | None, outputs: Sequence[Value]) -> Meaning:
    if note is not None:
        return Meaning(note.meaning, note.adds_up)
    if not are_probabilities(outputs):
        return Meaning(UNKNOWN)
    endings = [out.op for out in outputs]
    picks_a_class = endings == [ops.STEP] or all(op is ops.SOFTMAX_DIV for op in endings)
    return Meaning(PROBABILITIES, is_doubtful=not picks_a_class)


def valid_note(model: Any, outputs: Sequence[Value], start: int) -> Note | None:
    """`fit`'s note, unless the model has been given another ending since."""
    note = notes.note_of(model)
    if note is None or not note.fits_sizes(model, len(outputs)):
        return None
    if note.meaning == LOGITS and are_probabilities(outputs):
        return None
    return None if ends_in_other_weights(model, outputs, start, note.weights) else note


def ends_in_other_weights(
    model: Any, outputs: Sequence[Value], start: int, known: Set[Value]
) -> bool:
    """Go back from the outputs. Does some way meet a new weight before it meets a known one?"""
    new_leaves: list[Value] = []
    seen = set(outputs)
    waiting = list(outputs)
    while waiting:
        node = waiting.pop()
        if node.born < start:  # it was there before the call, so it is none of the row's inputs
            if node.op is None and node.kind != "constant" and node not in known:
                new_leaves.append(node)
        elif known.isdisjoint(node.inputs):
            waiting += [input for input in node.inputs if input not in seen]
            seen.update(node.inputs)
    # A state from the last call is such a leaf too, but this call has replaced it.
    return bool(new_leaves) and not set(model.parameters()).isdisjoint(new_leaves)


class FirstRow(NamedTuple):
    """One row's outputs and their loss, from a call that began at the birth `start`."""

    outputs: Sequence[Value]
    cost: Value
    start: int


def note_for(
    model: Any, loss: Loss, data: Examples, row: FirstRow, weights: Set[Value]
) -> Note | None:
    """What training will make the outputs mean. It refuses a loss that contradicts the model."""
    X, y = data
    said = stated(model)
    reader = reader_of_logits(loss, row.outputs, row.cost)
    if reader is not None:
        if said == PROBABILITIES:
            raise ValueError(squashed_twice(reader, "output_meaning says probabilities"))
        refuse_own_softmax(reader, model, X, row.outputs)
    if said is not None:
        if loss is losses.mse:
            check_targets(said, y)
        return None

    sizes = len(row.outputs), len(weights)
    if reader is not None:
        return Note(LOGITS, weights, sizes)
    if loss is losses.mse:
        # The best guess at a target of 0 or 1 is its probability. But a regression stays one.
        earlier = valid_note(model, row.outputs, row.start)
        was_regression = earlier is not None and earlier.meaning == NUMBERS
        if not was_regression and all(target == [0] or is_one_hot(target) for target in rows_of(y)):
            return Note(PROBABILITIES, weights, sizes, adds_up=True)
        return Note(NUMBERS, weights, sizes)
    if are_probabilities(row.outputs):
        if are_classes(y, len(row.outputs)):
            return Note(PROBABILITIES, weights, sizes)
        whole = range(class_count(len(row.outputs)))
        if not all(number in whole for target in rows_of(y) for number in target):
            # It is a regression, though it ends as probabilities do.
            return Note(UNKNOWN, weights, sizes)
    return None


def under(model: Any, loss: Loss, X: Any, y: Any) -> str | None:
    """What the outputs would mean after a `fit` on these checked rows. It changes nothing."""
    weights = list(model.parameters())
    start = now()
    with Differentiating(weights):
        outputs, cost = blaming(0, run_row, model, loss, X[0], y[0])
        note = note_for(model, loss, (X, y), FirstRow(outputs, cost, start), set(weights))
    name = stated(model) or from_note(note, outputs).name
    return None if name == UNKNOWN else name


def check_targets(meaning: str, y: Any) -> None:
    """Under `mse` the outputs become like the targets, which must suit what was stated."""
    if meaning == LOGITS:
        if any(min(row) < 0 for row in rows_of(y)) or all(map(is_one_hot, rows_of(y))):
            return
        fault = "of which none is below 0"
    elif meaning == PROBABILITIES:
        if all(min(row) >= 0 and max(row) <= 1 for row in rows_of(y)):
            return
        fault = "that are not all from 0 to 1"
    else:
        return
    raise ValueError(
        f'output_meaning says "{meaning}", but mse would fit the outputs to targets {fault}. '
        f'For a regression state "{NUMBERS}", or set it to None and let fit note it'
    )
