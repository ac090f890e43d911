"""The warning at the end of a `fit` that has plainly failed, if there is a cause to name."""

import math
import random
import warnings

from nn.diagnosis.report import findings
from nn.diagnosis.survey import Survey, best_constant
from nn.fitting.run import Run

FAIR_TRIAL = 20  # steps, after which a run should have learned something
LITTLE_BETTER, FAR_ABOVE = 0.9, 3
TARGETS, WORK = 500, 300_000  # how many targets to judge by, and rows times weights to survey


def warn_if_failed(run: Run, names: list[str] | None, curve: list[float]) -> None:
    """A run has failed if it ends little better than a constant answer."""
    (X, y), guard = run.data, run.guard
    risen = bool(curve) and curve[-1] > FAR_ABOVE * curve[0] > 0
    if not risen and len(curve) * len(X) < FAIR_TRIAL * run.batch_size:
        return
    rows = random.Random(0).sample(range(len(X)), min(len(X), TARGETS))
    best = best_constant(guard.loss, [y[i] for i in rows])
    if not curve[-1] >= LITTLE_BETTER * (curve[0] if math.isnan(best) else best) > 0:
        return
    rows = rows[: max(WORK // len(guard.parameters), 4)]
    sample = [X[i] for i in rows], [y[i] for i in rows]
    survey = Survey(guard.model, guard.loss, sample, guard.optimizer.params)
    if math.isnan(best) and not survey.loss >= LITTLE_BETTER * survey.constant_loss:
        return  # it had little left to learn
    rise = [f"It has risen from {curve[0]:.3g}, so lower the learning rate."] * risen
    if causes := [*rise, *findings(survey, names)][:2]:
        failure = f"fit has learned little or nothing: the loss is {curve[-1]:.3g}."
        warnings.warn(" ".join([failure, *causes]), RuntimeWarning, stacklevel=3)
