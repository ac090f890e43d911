"""Softmax, and the losses that say how wrong a model's outputs are."""

import math
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

from engine import Op, Value, maximum, mean, total
from engine.ops import Fused, entry, exp, sigmoid
from engine.value import apply, as_value, as_values
from nn.checks import listed

Numbers = Iterable[Value | float]


def softmax(zs: Numbers) -> list[Value]:
    """exp(z) / Σ exp(z): scores turned into probabilities.

    >>> [round(p.data, 3) for p in softmax([0, 0, math.log(2)])]
    [0.25, 0.25, 0.5]
    """
    exps = [z.exp() for z in shifted(zs)]
    whole = total(exps)
    return [e / whole for e in exps]


def log_softmax(zs: Numbers) -> list[Value]:
    """z - log Σ exp(z): the log of softmax, finite even where softmax rounds to 0.

    >>> [z.data for z in log_softmax([1000, 0])]
    [0.0, -1000.0]
    """
    scores = shifted(zs)
    log_whole = total(z.exp() for z in scores).log()
    return [z - log_whole for z in scores]


def shifted(zs: Numbers) -> list[Value]:
    """The scores less the largest. That changes no probability, and exp cannot overflow."""
    scores = as_values(listed(zs))
    if not scores:
        raise ValueError("softmax needs at least 1 score, got 0")
    top = reduce(maximum, scores).detach()
    return [z - top for z in scores]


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
    return apply(CROSS_ENTROPY, (*scores, only(target, "class number as its target")))


def binary_cross_entropy(logit: Value | float | Numbers, target: Value | float) -> Value:
    """-log P(target) for two classes, where P(1) = sigmoid(logit).

    >>> round(binary_cross_entropy(0, 1).data, 4)
    0.6931
    """
    return apply(BINARY_CROSS_ENTROPY, (only(logit, "logit"), only(target, "target")))


def mse(predictions: Value | float | Numbers, targets: Value | float | Numbers) -> Value:
    """The mean of (prediction - target)².

    >>> mse([1, 2], [1, 4]).data
    2.0
    """
    ps, ts = listed(predictions), listed(targets)
    if len(ps) != len(ts):
        raise ValueError(f"mse got {len(ps)} predictions but {len(ts)} targets")
    # A model's outputs for one row are a list, even when there is just one.
    errors = [as_value(only(p, "number a prediction")) - t for p, t in zip(ps, ts, strict=True)]
    return errors[0] ** 2 if len(errors) == 1 else mean(error**2 for error in errors)


def only(x: Any, what: str) -> Any:
    items = listed(x)
    if len(items) != 1:
        raise ValueError(f"this loss takes 1 {what}, got a list of {len(items)}")
    return items[0]


# Each cross-entropy is one node, since its derivative is so simple: probability minus truth.


def surprise(logits: Sequence[float], target: float) -> float:
    top = max(logits)
    return math.log(sum([exp(z - top) for z in logits])) + (top - entry(logits, target))


def surprise_derivatives(logits: Sequence[float], target: float, out: float) -> list[float]:
    top = max(logits)
    exps = [exp(z - top) for z in logits]
    whole = sum(exps)
    return [e / whole - (i == target) for i, e in enumerate(exps)] + [0.0]


def surprise_formulas(logits: Sequence[str], target: str, out: str) -> list[str]:
    classes = map(str, range(len(logits)))
    truths = [int(i == target) if target.isdigit() else f"[{target} = {i}]" for i in classes]
    return [f"P(class {i}) − {truth}" for i, truth in enumerate(truths)] + ["0"]


def binary_surprise(logit: float, target: float) -> float:
    if target < 0 or target > 1:
        raise ValueError
    # The same as -t·log(p) - (1 - t)·log(1 - p), rearranged so that nothing overflows.
    return max(logit, 0.0) - logit * target + math.log1p(exp(-abs(logit)))


CROSS_ENTROPY = Fused(
    "cross_entropy",
    surprise,
    surprise_derivatives,
    lambda zs, target: f"−log softmax({', '.join(zs)})[{target}]",
    surprise_formulas,
    domain="the target must be a class number",
    split=lambda v: (v[:-1], v[-1]),
)
BINARY_CROSS_ENTROPY = Op(
    "binary_cross_entropy",
    binary_surprise,
    lambda logit, target, out: (sigmoid(logit) - target, -logit),
    "log(1 + exp({0})) − {1} · {0}",
    ("sigmoid({0}) − {1}", "−{0}"),
    domain="the target must be from 0 to 1",
)
