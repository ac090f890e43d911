"""The warning at the end of a `fit` that has plainly failed, if there is a cause to name."""

import math
import random
import warnings
from collections import Counter
from typing import Any

from nn import losses
from nn.checks.arguments import listed
from nn.diagnosis.report import findings
from nn.diagnosis.survey import Survey
from nn.fitting.run import Run

FAIR_TRIAL = 20  # steps, after which a run should have learned something
LITTLE_BETTER, FAR_ABOVE = 0.9, 3
TARGETS, WORK = 500, 300_000  # how many targets to judge by, and rows times weights to survey


def warn_if_failed(run: Run, names: list[str] | None, curve: list[float]) -> None:
    """A run has failed if it ends little better than a constant answer."""
    (X, y), model, loss = run.data, run.guard.its_model, run.guard.its_loss
    risen = bool(curve) and curve[-1] > FAR_ABOVE * curve[0] > 0
    if not risen and len(curve) * len(X) < FAIR_TRIAL * run.batch_size:
        return
    rows = random.Random(0).sample(range(len(X)), min(len(X), TARGETS))
    best = best_constant(loss, [listed(y[i]) for i in rows])
    if not curve[-1] >= LITTLE_BETTER * (curve[0] if best is None else best) > 0:
        return
    rows = rows[: max(WORK // len(run.parameters), 8)]
    survey = Survey(model, loss, ([X[i] for i in rows], [y[i] for i in rows]), run.optimizer.params)
    if best is None and not survey.loss >= LITTLE_BETTER * survey.constant_loss:
        return  # it had little left to learn
    rise = [f"It has risen from {curve[0]:.3g}, so lower the learning rate."] * risen
    if causes := [*rise, *findings(survey, names)][:2]:
        failure = f"fit has learned little or nothing: the loss is {curve[-1]:.3g}."
        warnings.warn(" ".join([failure, *causes]), RuntimeWarning, stacklevel=3)


def best_constant(loss: Any, targets: list[Any]) -> float | None:
    """The least loss of an answer that ignores the inputs, if the loss is one of ours."""
    if loss is losses.mse and len(set(map(len, targets))) == 1 and type(targets[0][0]) is not list:
        centre = [sum(column) / len(targets) for column in zip(*targets, strict=True)]
        return sum(math.dist(row, centre) ** 2 for row in targets) / len(targets) / len(centre)
    if loss not in (losses.cross_entropy, losses.binary_cross_entropy):
        return None
    shares = [count / len(targets) for count in Counter(t for [t] in targets).values()]
    return None if any(t % 1 for [t] in targets) else -sum(p * math.log(p) for p in shares)
