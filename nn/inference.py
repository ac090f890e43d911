"""Using a trained model: classes, probabilities and accuracy, as plain Python numbers."""

from collections.abc import Callable, Sequence
from typing import Any

from engine import Value, ops
from engine.errors import on_row
from engine.value import as_values
from nn import checks
from nn.losses import softmax

Model = Callable[[Any], Any]


def predict_proba(model: Model, X: Any, *, jit: bool = False) -> list[list[float]]:
    """For each row, the probability of each class. A model with one output has two classes.

    >>> import nn
    >>> predict_proba(nn.Layer.from_weights([[1.0]], activation="linear"), [[0.0]])
    [[0.5, 0.5]]
    """
    return evaluate(lambda x: probabilities(model(x)), X, jit)


def predict(model: Model, X: Any, *, jit: bool = False) -> list[int]:
    """For each row, the number of the likeliest class. A tie goes to the lower number."""
    return list(map(likeliest, predict_proba(model, X, jit=jit)))


def accuracy(model: Model, X: Any, y: Any, *, jit: bool = False) -> float:
    """The share of rows, from 0 to 1, whose class `predict` gets right."""
    X, y = checks.paired(X, y)
    right = 0
    rows = zip(predict_proba(model, X, jit=jit), checks.table(y, "y"), strict=True)
    for i, (ps, target) in enumerate(rows):
        classes = checks.listed(target)
        if len(classes) != 1 or classes[0] not in range(len(ps)):
            raise ValueError(f"y, row {i}: expected a class from 0 to {len(ps) - 1}, got {target}")
        right += classes[0] == likeliest(ps)
    return right / len(y)


def likeliest(ps: list[float]) -> int:
    return ps.index(max(ps))


def probabilities(outputs: Any) -> list[Value]:
    logits = as_values(checks.listed(outputs))
    if len(logits) != 1:
        return softmax(logits)
    [z] = logits
    if z.op in (ops.SIGMOID, ops.STEP):  # the unit has already made it a probability
        return [1 - z, z]
    return [(-z).sigmoid(), z.sigmoid()]


def evaluate(f: Callable[[Any], Sequence[Value]], X: Any, jit: bool) -> list[list[float]]:
    """The numbers that `f` gives for each row."""
    if jit:
        from nn import native  # here, because it needs numba

        return native.evaluate(f, X)
    return [[v.data for v in on_row(i, f, x)] for i, x in enumerate(checks.table(X, "X"))]
