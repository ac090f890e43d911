"""Using a trained model: classes, probabilities and accuracy, as plain Python numbers."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from engine import Value, ops
from engine.errors import blaming
from engine.value import as_value, as_values
from nn import checks
from nn.layers import MLP, Layer
from nn.losses import softmax

Model = Callable[[Any], Any]


def predict_proba(model: Model, X: Any, *, jit: bool = False) -> list[list[float]]:
    """For each row, the probability of each class. A model with one output has two classes.

    >>> import nn
    >>> predict_proba(nn.Layer.from_weights([[1.0]], activation="linear"), [[0.0]])
    [[0.5, 0.5]]
    """
    rows = evaluate(model, X, jit, probabilities)
    for i, ps in enumerate(rows):
        if math.isnan(ps[0]):
            raise ValueError(f"row {i}: the model's outputs are nan or inf, so it has no class")
    return rows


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


def without_graph(model: Model) -> Model:
    """For a plain MLP, the same outputs three times as fast: the rules run on bare floats."""
    if type(model) is not MLP or any(type(layer) is not Layer for layer in model.layers):
        return model
    rules: dict[str, Any] = {op.name: op.forward for op in ops.OPS} | {"linear": float}
    layers = [
        [
            ([w.data for w in u.w], 0.0 if u.b is None else u.b.data, rules.get(str(u.activation)))
            for u in layer.neurons
        ]
        for layer in model.layers
    ]
    if any(rule is None for layer in layers for *_, rule in layer):
        return model
    *hidden, last = layers
    dot, n_in, units = ops.DOT.forward, model.layers[0].n_in, model.layers[-1].neurons

    def forward(x: Any) -> Any:
        if type(x) is not list or len(x) != n_in or type(x[0]) is list:
            return model(x)  # which knows what to say about such a row
        for layer in hidden:
            x = [rule(dot(ws, x, b)) for ws, b, rule in layer]  # type: ignore[misc]
        return [u.f(as_value(dot(ws, x, b))) for u, (ws, b, _) in zip(units, last, strict=True)]

    return forward


def evaluate(
    model: Model, X: Any, jit: bool, finish: Callable[[Any], Sequence[Value]] = list
) -> list[list[float]]:
    """The numbers that `finish` makes of the model's outputs, for each row."""
    if isinstance(model, MLP) and (n_in := model.layers[0].n_in) > 1:
        X = checks.sized(X)
        if len(X) == n_in and not isinstance(checks.listed(X[:1])[0], Iterable):
            raise ValueError(f"X must be a list of rows. For one row of {n_in} inputs, pass [x]")
    if jit:
        from nn import native  # here, because it needs numba

        return native.evaluate(lambda x: finish(model(x)), X)
    forward = without_graph(model)
    rows = enumerate(checks.table(X, "X"))
    return [[value.data for value in finish(blaming(f"row {i}", forward, x))] for i, x in rows]
