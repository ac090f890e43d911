"""The loss of a constant answer, which ignores the inputs. A model must beat it to be of use."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from engine import Value
from engine.plumbing.shapes import copied, flat, mapped
from nn import losses
from nn.checks.tables import fresh
from nn.fitting.targets import rows_of
from nn.training import Loss


def kind_of_baseline(loss: Loss) -> str:
    """A constant answer's least loss is the targets' "variance" or "entropy", or unknown ("")."""
    if loss is losses.mse:
        return "variance"
    return "entropy" if loss in (losses.cross_entropy, losses.binary_cross_entropy) else ""


def best_constant(loss: Loss, y: Any) -> float | None:
    """The least loss that a constant answer can get, if that is known."""
    kind = kind_of_baseline(loss)
    if kind == "variance":
        return variance(list(rows_of(y)))
    if kind == "entropy":
        return entropy([target for [target] in rows_of(y)])
    return None


def variance(targets: Sequence[Sequence[Any]]) -> float | None:
    """Under `mse` the best constant is the mean of the targets."""
    is_table = len(set(map(len, targets))) == 1 and type(targets[0][0]) is not list
    if not is_table:
        return None
    centre = [sum(column) / len(targets) for column in zip(*targets, strict=True)]
    distances = [math.dist(row, centre) for row in targets]
    return sum(d * d for d in distances) / len(targets) / len(centre)


def entropy(classes: Sequence[float]) -> float | None:
    """Under a cross-entropy the best constant gives each class its share of the rows."""
    counts = Counter(classes)
    if any(target % 1 for target in counts):
        return None
    shares = [count / len(classes) for count in counts.values()]
    return -sum(p * math.log(p) for p in shares)


def loss_of_mean_answer(loss: Loss, answers: list[list[float]], like: Any, y: Any) -> float | None:
    """For any loss: what the mean of the model's `answers` gets, in the shape of `like`."""
    try:
        means = iter([Value(sum(column) / len(y)) for column in zip(*answers, strict=True)])
        usual = mapped(lambda out: next(means) if isinstance(out, Value) else out, like)
        return sum(loss(copied(usual), fresh(target)).data for target in y) / len(y)
    except (ValueError, ZeroDivisionError):  # the answers differ in size, or their mean will not do
        return None


def numbers_in(outputs: Any) -> list[float]:
    return [out.data for out in flat(outputs) if isinstance(out, Value)]
