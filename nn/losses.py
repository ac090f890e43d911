"""Softmax, and the losses that say how wrong a model's outputs are."""

from collections.abc import Sequence
from typing import Any

from engine import Value, mean, ops, total
from engine.functions import Numbers, Values
from engine.math import exp, log, log1p, maximum, sigmoid
from engine.operation import Builtin, Fused
from engine.value import apply, as_value, as_values
from nn.checks.arguments import listed, sole_item
from nn.checks.probabilities import refuse_probabilities


def softmax(zs: Numbers) -> Values:
    """exp(z) / Σ exp(z): scores turned into probabilities.

    >>> [round(p.data, 3) for p in softmax([0, 0, log(2)])]
    [0.25, 0.25, 0.5]
    """
    exps = [z.exp() for z in shifted(zs)]
    exp_sum = total(exps)
    return Values(apply(ops.SOFTMAX_DIV, e, exp_sum) for e in exps)


def log_softmax(zs: Numbers) -> Values:
    """z - log Σ exp(z): the log of softmax, finite even where softmax rounds to 0.

    >>> [z.data for z in log_softmax([1000, 0])]
    [0.0, -1000.0]
    """
    scores = shifted(zs)
    log_sum = total(z.exp() for z in scores).log()
    return Values(z - log_sum for z in scores)


def shifted(zs: Numbers) -> list[Value]:
    """The scores less the largest. That changes no probability, and exp cannot overflow."""
    scores = as_values(listed(zs))
    if not scores:
        raise ValueError("softmax needs at least 1 score, got 0")
    top = ops.largest(scores)
    return [apply(ops.SOFTMAX_SUB, z, top) for z in scores]


def cross_entropy(logits: Numbers, target: Value | float) -> Value:
    """-log P(target), where P = softmax(logits) and the classes count from 0.

    >>> round(cross_entropy([0, 0], 1).data, 4)  # a coin toss costs log 2
    0.6931
    """
    scores = listed(logits)
    if len(scores) < 2:
        raise ValueError(
            f"cross_entropy needs a logit for each of at least 2 classes, got {len(scores)}; "
            "for one output use binary_cross_entropy, or mse"
        )
    refuse_probabilities("cross_entropy", scores)
    return CROSS_ENTROPY(*scores, sole_item(target, "class number as its target"))


def binary_cross_entropy(logit: Value | float | Numbers, target: Value | float) -> Value:
    """-log P(target) for two classes, where P(1) = sigmoid(logit).

    >>> round(binary_cross_entropy(0, 1).data, 4)
    0.6931
    """
    z = sole_item(logit, "logit")
    refuse_probabilities("binary_cross_entropy", [z])
    return BINARY_CROSS_ENTROPY(z, sole_item(target, "target"))


def mse(predictions: Value | float | Numbers, targets: Value | float | Numbers) -> Value:
    """The mean of (prediction - target)².

    >>> mse([1, 2], [1, 4]).data
    2.0
    """
    ps, ts = listed(predictions), listed(targets)
    if len(ps) != len(ts):
        raise ValueError(f"mse got {len(ps)} predictions but {len(ts)} targets")
    errors: list[Value] = [one_prediction(p) - t for p, t in zip(ps, ts, strict=True)]
    if len(errors) == 1:
        return errors[0] ** 2
    return mean(error**2 for error in errors)


def one_prediction(p: Any) -> Value:
    """A model's outputs for one row are a list, even when there is just one."""
    if type(p) is Value:
        return p
    return as_value(sole_item(p, "number for each prediction"))


# Each cross-entropy is one node, since its derivative is so simple: probability minus truth.
# As in the engine's own table, these rules run on floats and just as well on Values.


def cross_entropy_forward(logits: Sequence[Any], target: Any) -> Any:
    # -log softmax(z)[target] is log Σ exp(z) - z[target].
    top = ops.largest(logits)
    return log(ops.total([exp(z - top) for z in logits])) + (top - ops.entry(logits, target))


def cross_entropy_derivatives(logits: Sequence[Any], target: Any, out: Any) -> tuple[Any, ...]:
    top = ops.largest(logits)
    exps = [exp(z - top) for z in logits]
    exp_sum = ops.total(exps)
    slopes = [e / exp_sum - ops.equal(target, float(i)) for i, e in enumerate(exps)]
    return (*slopes, 0.0)  # the last is the target's


def cross_entropy_formulas(logits: Sequence[str], target: str, out: str) -> list[str]:
    """The same in writing. The target is a class number, or else the name of a Value."""
    probabilities = f"softmax({', '.join(logits)})"
    formulas = []
    for i in range(len(logits)):
        truth = int(target == str(i)) if target.isdigit() else f"[{target} = {i}]"
        formulas.append(f"{probabilities}[{i}] − {truth}")
    return [*formulas, "0"]


def binary_forward(logit: Any, target: Any) -> Any:
    # -t·log(p) - (1 - t)·log(1 - p), rearranged so that nothing overflows.
    # At a logit of 0 `maximum` and `abs` have the slopes ½ and 0, which add up to the true one.
    return maximum(logit, 0.0) - logit * ops.probability(target) + log1p(exp(-abs(logit)))


CROSS_ENTROPY = Fused(
    "cross_entropy",
    forward=cross_entropy_forward,
    derivatives=cross_entropy_derivatives,
    formula=lambda zs, target: f"−log softmax({', '.join(zs)})[{target}]",
    local_formulas=cross_entropy_formulas,
    domain="the target must be a class number",
    arguments=lambda flat: (flat[:-1], flat[-1]),
)
BINARY_CROSS_ENTROPY = Builtin(
    "binary_cross_entropy",
    forward=binary_forward,
    derivatives=lambda logit, target, out: (sigmoid(logit) - target, -logit),
    formula="log(1 + exp({0})) − {1} · {0}",
    local_formulas=("sigmoid({0}) − {1}", "−{0}"),
    domain="the target must be from 0 to 1",
)
