"""Using a trained model: classes, probabilities, numbers and accuracy, in plain Python types."""

import math
from collections.abc import Callable, Iterable, Sequence
from types import MethodType
from typing import Any

from engine import Op, Value, ops
from engine.plumbing.errors import blaming
from engine.tape import Tape
from engine.value import as_values
from nn.checks import tables
from nn.checks.arguments import listed
from nn.fitting import meaning
from nn.fitting.meaning import LOGITS, NUMBERS, PROBABILITIES, THRESHOLDS
from nn.layers import MLP, Layer, Neuron
from nn.training import Model
from nn.weights import parts

Rows = list[list[float]]

BLOCK = 2048  # rows that pass through a tape together
WORTH_A_TAPE, WORTH_ARRAYS = 10, 100  # rows


def predict(model: Model, X: Any, *, jit: bool = False) -> list[Any]:
    """For each row the likeliest class, of which a tie goes to the lower.

    A model whose outputs are plain numbers gives those: a float a row, or a list of several.
    """
    rows, means = interpreted(model, X, jit)
    if means == NUMBERS:
        return [row[0] if len(row) == 1 else row for row in rows]
    return [likeliest(row, means) for row in rows]


def predict_proba(model: Model, X: Any, *, jit: bool = False) -> Rows:
    """For each row, the probability of each class. A model with one output has two classes.

    >>> import nn
    >>> predict_proba(nn.Layer.from_weights([[1.0]], activation="sigmoid"), [[0.0]])
    [[0.5, 0.5]]
    """
    rows, means = interpreted(model, X, jit, classes=True)
    if meaning.held(model) is None and means == LOGITS and look_like_probabilities(rows):
        raise unknown(model, "this model's outputs add up to 1, and may be probabilities already")
    return [probabilities(row, means) for row in rows]


def accuracy(model: Model, X: Any, y: Any, *, jit: bool = False) -> float:
    """The share of rows, from 0 to 1, whose class `predict` gets right."""
    X, y = tables.examples(X, y, lambda data, name: data)
    rows, means = interpreted(model, X, jit, classes=True)
    right = 0
    for i, (row, target) in enumerate(zip(rows, tables.table(y, "y"), strict=True)):
        truth = blaming(f"y, row {i}", meaning.class_of, target, max(len(row), 2))
        right += truth == likeliest(row, means)
    return right / len(rows)


def likeliest(row: list[float], means: str) -> int:
    return int(row[0] > THRESHOLDS[means]) if len(row) == 1 else row.index(max(row))


def probabilities(row: list[float], means: str) -> list[float]:
    if means == LOGITS:
        scores = [0.0, *row] if len(row) == 1 else row  # a lone logit is class 1's lead
        top = max(scores)
        shares = [math.exp(z - top) if z != top else 1.0 for z in scores]
    else:  # those that were fitted with mse can stray a little
        shares = [min(max(p, 0.0), 1.0) for p in row]
        shares = [1 - shares[0], *shares] if len(row) == 1 else shares
    whole = sum(shares)
    return [share / whole if whole else 1 / len(shares) for share in shares]


def look_like_probabilities(rows: Rows) -> bool:
    return all(map(meaning.add_up_to_one, rows)) and any(0 < p < 1 for row in rows for p in row)


def interpreted(model: Model, X: Any, jit: bool, classes: bool = False) -> tuple[Rows, str]:
    """The model's outputs for each row, and what they mean."""
    tables.check_columns(model, X := tables.sized(X))
    rows, first = evaluate(model, X, jit)
    means = meaning_of(model, first, classes)
    for i, row in enumerate(rows if means != NUMBERS else ()):
        if any(map(math.isnan, row)) or (len(row) > 1 and math.isinf(max(row))):
            raise ValueError(f"row {i}: the model's outputs are nan or inf, so it has no class")
    return rows, means


def meaning_of(model: Model, outputs: Sequence[Value], classes: bool) -> str:
    means = meaning.settled(meaning.held(model), outputs)
    if means is None:
        raise unknown(model, "nothing says what this model's lone output means")
    if classes and means == NUMBERS:
        raise unknown(model, "this model's outputs are plain numbers, so they give no class")
    return means


def unknown(model: Model, cause: str) -> ValueError:
    takes_attributes = hasattr(model, "__dict__") and not isinstance(model, MethodType)
    wrap = "" if takes_attributes else "import functools; model = functools.partial(model); "
    frozen = getattr(getattr(model, "__dataclass_params__", None), "frozen", False)
    line = 'vars(model)["output_meaning"]' if frozen else f"{wrap}model.output_meaning"
    return ValueError(
        f"{cause}. Say what they are with one of these lines:\n"
        f'    {line} = "{LOGITS}"  # scores: a lone one says class 1 above 0\n'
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

        X = tables.array(X, "X")
        first = blaming("row 0", outputs, tables.fresh(X[0]))
        return native.evaluate(outputs, X), first
    if hasattr(X, "shape") and len(X) >= WORTH_ARRAYS and is_plain(model):
        X = tables.array(X, "X")
        first = blaming("row 0", outputs, tables.fresh(X[0]))
        return by_arrays(model, X.reshape(len(X), -1)), first
    rows = tables.table(X, "X")
    first = blaming("row 0", outputs, rows[0])
    if len(rows) >= WORTH_A_TAPE and is_plain(model):
        xs = list(map(listed, rows))
        if all(len(x) == len(xs[0]) and list not in map(type, x) for x in xs):
            return by_columns(model, xs), first
    rest = (blaming(f"row {i}", outputs, x) for i, x in enumerate(rows[1:], 1))
    return [[v.data for v in first], *([v.data for v in row] for row in rest)], first


def is_plain(model: Any) -> bool:
    """Whether it is made only of our own parts, which build the same graph for every row."""
    if type(model) is Neuron:
        return isinstance(model.activation, str)
    inner = model.layers if type(model) is MLP else model.neurons if type(model) is Layer else None
    return inner is not None and all(map(is_plain, inner))


def taped(model: Model, n_in: int) -> Callable[[Sequence[Any], Callable[[Op], Any]], list[Any]]:
    """A plain model as a function from columns of inputs to columns of outputs, with no graph."""
    x = [Value(0.0) for _ in range(n_in)]
    parameters = parts.values(model)
    tape, weights = Tape(x, parameters), [p.item() for p in parameters]
    outputs = tape.add_all(listed(model(x)))

    def run(columns: Sequence[Any], rule: Callable[[Op], Any]) -> list[Any]:
        numbers = tape.run([*columns, *weights], rule)
        return [numbers[t] for t in outputs]

    return run


def by_columns(model: Model, xs: list[Sequence[float]]) -> Rows:
    run, found = taped(model, len(xs[0])), []
    for start in range(0, len(xs), BLOCK):
        columns = list(zip(*xs[start : start + BLOCK], strict=True))
        found += [list(row) for row in zip(*run(columns, on_lists), strict=True)]
    return found


def on_lists(op: Op) -> Callable[..., list[float]]:
    forward = op.forward
    if op is ops.DOT:
        return lambda ws, columns, b: [forward(ws, x, b) for x in zip(*columns, strict=True)]
    return lambda column: list(map(forward, column))


def by_arrays(model: Model, X: Any) -> Rows:
    import numpy as np  # here, where an array has shown that it is installed

    def on_arrays(op: Op) -> Any:
        if op is ops.DOT:  # plain arithmetic, which runs on arrays as it is
            return op.forward
        return lambda column: np.fromiter(map(op.forward, column.tolist()), float)

    run, found = taped(model, X.shape[1]), []
    with np.errstate(all="ignore"):  # floats overflow without a word, too
        for start in range(0, len(X), BLOCK):
            columns = np.array(X[start : start + BLOCK].T, float, order="C")
            found += np.transpose(run(list(columns), on_arrays)).tolist()
    return found
