"""Using a trained model: classes, probabilities, numbers and accuracy, in plain Python types."""

import math
from collections.abc import Iterable, Sequence
from types import MethodType
from typing import Any

from engine import Value, ops
from engine.plumbing.errors import blaming
from engine.value import as_values
from nn.checks import tables
from nn.checks.arguments import listed
from nn.fitting import meaning
from nn.fitting.meaning import LOGITS, NUMBERS, PROBABILITIES, THRESHOLDS, UNKNOWN
from nn.layers import ACTIVATIONS, MLP, Layer, Neuron
from nn.training import Model
from nn.weights.parts import numbers_of

Rows = list[list[float]]

BLOCK = 2048  # rows that pass through a layer together
WORTH_ARRAYS = 100  # rows
DOT: Any = ops.DOT.forward
FORWARD = {op.name: op.forward for op in ops.OPS} | {"linear": float}
RULES = {id(f): FORWARD[name] for name, f in ACTIVATIONS.items()}  # each activation, on floats


def predict(model: Model, X: Any, *, jit: bool = False) -> list[Any]:
    """For each row the likeliest class, of which a tie goes to the lower.

    A model whose outputs are plain numbers gives those: a float a row, or a list of several.
    """
    rows, means = interpreted(model, X, jit, also=NUMBERS)
    if means == NUMBERS:
        return [row[0] if len(row) == 1 else row for row in rows]
    return [likeliest(row, means) for row in rows]


def predict_proba(model: Model, X: Any, *, jit: bool = False) -> Rows:
    """For each row, the probability of each class. A model with one output has two classes.

    >>> import nn
    >>> predict_proba(nn.Layer.from_weights([[1.0]], activation="sigmoid"), [[0.0]])
    [[0.5, 0.5]]
    """
    rows, means = interpreted(model, X, jit)
    return [probabilities(row, means) for row in rows]


def accuracy(model: Model, X: Any, y: Any, *, jit: bool = False) -> float:
    """The share of rows, from 0 to 1, whose class `predict` gets right."""
    X, y = tables.examples(X, y, lambda data, name: data)
    rows, means = interpreted(model, X, jit, also=UNKNOWN)
    right = 0
    for i, (row, target) in enumerate(zip(rows, tables.table(y, "y"), strict=True)):
        truth = blaming(f"y, row {i}", meaning.class_of, target, max(len(row), 2))
        right += truth == likeliest(row, means)
    return right / len(rows)


def likeliest(row: list[float], means: str) -> int:
    return int(row[0] > THRESHOLDS[means]) if len(row) == 1 else row.index(max(row))


def shares(model: Model, X: Any, jit: bool) -> Rows:
    """For the plots: `predict_proba`, but several outputs of unknown meaning pass as scores."""
    rows, means = interpreted(model, X, jit, also=UNKNOWN)
    return [probabilities(row, means) for row in rows]


def probabilities(row: list[float], means: str) -> list[float]:
    if means == LOGITS:
        scores = [0.0, *row] if len(row) == 1 else row  # a lone logit is class 1's lead
        top = max(scores)
        ps = [math.exp(z - top) if z != top else 1.0 for z in scores]
    else:  # those that were fitted with mse can stray a little
        ps = [min(max(p, 0.0), 1.0) for p in row]
        if len(row) == 1:
            return [1 - ps[0], *ps]
        if not isinstance(means, meaning.Noted):  # only one-hot targets say that they add up to 1
            return ps
    whole = sum(ps)
    return [p / whole if whole else 1 / len(ps) for p in ps]


def interpreted(model: Model, X: Any, jit: bool, also: str = "") -> tuple[Rows, str]:
    """The model's outputs for each row, and what they mean, which must be classes.

    A caller may `also` take NUMBERS or, if it needs only the largest of several outputs, UNKNOWN.
    """
    tables.check_columns(model, X := tables.sized(X))
    rows, first = evaluate(model, X, jit)
    means = meaning.settled(model, meaning.held(model), first)
    if means is None and not (also == UNKNOWN and len(first) > 1):
        outputs = "lone output means" if len(first) == 1 else "outputs mean"
        raise unknown(model, f"nothing says what this model's {outputs}")
    if means == NUMBERS and also != NUMBERS:
        raise unknown(model, "this model's outputs are plain numbers, so they give no class")
    for i, row in enumerate(rows if means != NUMBERS else ()):
        if any(map(math.isnan, row)) or (len(row) > 1 and math.isinf(max(row))):
            raise ValueError(f"row {i}: the model's outputs are nan or inf, so it has no class")
    return rows, means or LOGITS


def unknown(model: Model, cause: str) -> ValueError:
    takes_attributes = hasattr(model, "__dict__") and not isinstance(model, MethodType)
    wrap = "" if takes_attributes else "import functools; model = functools.partial(model); "
    frozen = getattr(getattr(model, "__dataclass_params__", None), "frozen", False)
    line = 'vars(model)["output_meaning"]' if frozen else f"{wrap}model.output_meaning"
    return ValueError(
        f"{cause}. Say what they are with one of these lines:\n"
        f'    {line} = "{LOGITS}"  # scores for classes; a lone one says 1 above 0\n'
        f'    {line} = "{PROBABILITIES}"  # a lone one says class 1 above 0.5\n'
        f'    {line} = "{NUMBERS}"  # a regression: predict gives them as they are'
    )


def evaluate(model: Model, X: Any, jit: bool) -> tuple[Rows, Sequence[Value]]:
    """The numbers of the model's outputs for each row, and the first row's as Values."""
    n_in = getattr(model.layers[0], "n_in", 0) if isinstance(model, MLP) else 0
    if len(X) == n_in > 1 and not isinstance(listed(X[:1])[0], Iterable):
        raise ValueError(f"X must be a list of rows. For one row of {n_in} inputs, pass [x]")

    def outputs(x: Any) -> Sequence[Value]:
        return as_values(listed(model(x)))

    if jit:
        from nn.fitting import native  # here, because it needs numba
    plain = [] if jit or len(X) == 1 else plain_layers(model)
    layers = [list(map(on_floats, layer)) for layer in plain]
    as_array = jit or (layers and hasattr(X, "shape") and len(X) >= WORTH_ARRAYS)
    X = tables.array(X, "X") if as_array else tables.table(X, "X")
    first, width = blaming(0, outputs, tables.fresh(X[0])), len(listed(X[0]))
    if as_array:
        return native.evaluate(outputs, X) if jit else by_columns(layers, X), first
    rest: list[Any] = list(map(listed, X[1:])) if layers else []
    if layers and all(len(x) == width and list not in map(type, x) for x in rest):
        for units in layers:
            rest = [[f(DOT(ws, x, b)) for ws, b, f in units] for x in rest]
    else:
        rest = [[v.data for v in blaming(i, outputs, x)] for i, x in enumerate(X[1:], 1)]
    return [[v.data for v in first], *rest], first


def plain_layers(model: Any) -> list[list[Neuron]]:
    """The neurons, a list for each layer; or none, unless it is made only of our own parts."""
    layers = model.layers if type(model) is MLP else [model]
    layers = [layer.neurons if type(layer) is Layer else [layer] for layer in layers]
    is_plain = all(type(n) is Neuron and id(n.f) in RULES for layer in layers for n in layer)
    return layers if is_plain else []


def on_floats(neuron: Neuron) -> tuple[list[float], float, Any]:
    """Its weights, its bias and its activation, which need no graph."""
    ws, b = numbers_of(neuron)
    return ws, b or 0.0, RULES[id(neuron.f)]


def by_columns(layers: list[Any], X: Any) -> Rows:
    """A weighted sum is plain arithmetic, so it runs on a whole column of an array too."""
    import numpy as np  # here, where an array has shown that it is installed

    found = []
    with np.errstate(all="ignore"):  # floats overflow without a word, too
        for block in np.array_split(X.reshape(len(X), -1), 1 + len(X) // BLOCK):
            xs = list(np.array(block.T, float, order="C"))
            for units in layers:
                xs = [np.fromiter(map(f, DOT(ws, xs, b).tolist()), float) for ws, b, f in units]
            found += np.transpose(xs).tolist()
    return found
