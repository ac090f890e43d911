"""The warning at the end of a `fit` that has plainly failed."""

import random
import warnings

from nn.checks.tables import fresh
from nn.diagnosis.baseline import best_constant
from nn.diagnosis.findings import findings
from nn.diagnosis.rules import LITTLE_BETTER
from nn.diagnosis.survey import Survey
from nn.fitting.logits import always_between_0_and_1
from nn.fitting.run import Run

FAIR_TRIAL = 20  # steps, after which a run should have learned something
FAR_ABOVE = 3  # times the first loss, above which a run has gone wrong however short it was
NO_BETTER = 0.999  # as a share of a constant answer's loss
MOST_TARGETS = 500  # that are read to tell whether a run needs a closer look
MOST_WORK = 300_000  # rows times weights in that closer look,
FEWEST_ROWS = 4  # though it has at least this many rows
MOST_CAUSES = 2

SQUASHED = (
    "every output of the model lies between 0 and 1, as if it ended in a sigmoid. The loss takes "
    "logits and turns them into probabilities itself, so from these it can never be sure of a "
    "class, and a lone output always says class 1. End the model before its sigmoid"
)


def warn_if_failed(run: Run, losses: list[float]) -> None:
    """`losses` has that of each epoch."""
    if not losses:
        return
    has_risen = losses[-1] > FAR_ABOVE * losses[0] > 0
    steps = len(losses) * len(run.data[0]) / run.batch_size
    if steps < FAIR_TRIAL and not has_risen:
        return
    if run.may_be_squashed and always_between_0_and_1(run.guard.model, run.data[0]):
        message: str | None = SQUASHED
    else:
        message = failure(run, losses[0], losses[-1], has_risen)
    if message:
        warnings.warn(message, RuntimeWarning, stacklevel=3)


def failure(run: Run, first: float, last: float, has_risen: bool) -> str | None:
    """What to say of a run whose loss went from `first` to `last`, or None if it has learned.

    One that is no better than the best constant answer always gets a word. One that is only a
    little better, or whose loss is the user's own, gets one if there is a cause to name.
    """
    guard = run.guard
    X, y = run.data
    rows = random.Random(0).sample(range(len(X)), min(len(X), MOST_TARGETS))
    estimate = best_constant(guard.loss, [y[i] for i in rows])
    # For a loss of the user's own we know no best constant, so we ask whether it has fallen.
    to_beat = first if estimate is None else estimate
    if to_beat <= 0 or last < LITTLE_BETTER * to_beat:
        return None

    rows = rows[: max(MOST_WORK // len(guard.parameters), FEWEST_ROWS)]
    sample = [fresh(X[i]) for i in rows], [fresh(y[i]) for i in rows]
    survey = Survey(guard.model, guard.loss, sample, guard.optimizer.params)
    if estimate is None and (survey.constant_loss is None or survey.is_below(LITTLE_BETTER)):
        return None  # it did not fall because it had little left to learn

    causes = findings(survey, run.columns)
    if has_risen:
        causes.insert(0, f"It has risen from {first:.3g}, so lower the learning rate.")
    verdict = f"fit has learned little or nothing: the loss is {last:.3g}"
    # The last epoch's mean lags behind the model as it is now, so the survey must agree with it.
    constant = None if survey.is_below(NO_BETTER) else best_constant(guard.loss, y)
    if constant is not None and last >= NO_BETTER * constant:
        verdict += f", and a constant answer gets {constant:.3g}"
        causes = causes or ["Try more units, more epochs or another learning rate."]
    if not causes:
        return None
    return " ".join([f"{verdict}.", *causes[:MOST_CAUSES]])
