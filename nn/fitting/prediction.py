"""Using a trained model: classes, probabilities, numbers and accuracy, in plain Python types."""

import math
from types import MethodType
from typing import Any

from engine.order import now
from engine.plumbing.errors import blaming
from nn.checks import tables
from nn.fitting.evaluation import Rows, evaluate
from nn.fitting.meaning import (
    LOGITS,
    NUMBERS,
    PROBABILITIES,
    THRESHOLDS,
    UNKNOWN,
    Meaning,
    meaning_of,
)
from nn.fitting.targets import class_count, class_of
from nn.training import Model


def predict(model: Model, X: Any, *, jit: bool = False) -> list[Any]:
    """For each row the likeliest class, of which a tie goes to the lower.

    A model whose outputs are plain numbers gives those: a float a row, or a list of several.
    """
    rows, meaning = outputs_and_meaning(model, X, jit)
    if meaning.name == NUMBERS:
        return [row[0] if len(row) == 1 else row for row in rows]
    if meaning.is_doubtful:
        raise unknown(model, rows)
    check_classes(model, rows, meaning)
    return [likeliest(row, meaning) for row in rows]


def predict_proba(model: Model, X: Any, *, jit: bool = False) -> Rows:
    """For each row, the probability of each class. A model with one output has two classes.

    >>> import nn
    >>> predict_proba(nn.Layer.from_weights([[1.0]], activation="sigmoid"), [[0.0]])
    [[0.5, 0.5]]
    """
    rows, meaning = outputs_and_meaning(model, X, jit)
    check_classes(model, rows, meaning)
    return [probabilities(row, meaning) for row in rows]


def accuracy(model: Model, X: Any, y: Any, *, jit: bool = False) -> float:
    """The share of rows, from 0 to 1, whose likeliest class is the target."""
    X, y = tables.same_length(X, y)
    rows, meaning = scores_for_classes(model, X, jit)
    right = 0
    for i, (row, target) in enumerate(zip(rows, tables.table(y, "y"), strict=True)):
        truth = blaming(f"y, row {i}", class_of, target, class_count(len(row)))
        if likeliest(row, meaning) == truth:
            right += 1
    return right / len(rows)


def shares(model: Model, X: Any, jit: bool) -> Rows:
    """`predict_proba` for the plots, which know that the model is a classifier."""
    rows, meaning = scores_for_classes(model, X, jit)
    return [probabilities(row, meaning) for row in rows]


def likeliest(row: list[float], meaning: Meaning) -> int:
    if len(row) > 1:
        return row.index(max(row))
    return 1 if row[0] > THRESHOLDS[meaning.name] else 0


def probabilities(row: list[float], meaning: Meaning) -> list[float]:
    if meaning.name == LOGITS:
        scores = [0.0, *row] if len(row) == 1 else row  # a lone logit is class 1's lead
        top = max(scores)
        return adding_to_one([1.0 if z == top else math.exp(z - top) for z in scores])
    ps = [min(max(p, 0.0), 1.0) for p in row]  # those that were fitted with mse can stray a little
    if len(ps) == 1:
        return [1 - ps[0], ps[0]]
    return adding_to_one(ps) if meaning.adds_up else ps


def adding_to_one(ps: list[float]) -> list[float]:
    whole = sum(ps)
    return [p / whole if whole else 1 / len(ps) for p in ps]


def outputs_and_meaning(model: Model, X: Any, jit: bool) -> tuple[Rows, Meaning]:
    X = tables.sized(X)
    tables.check_columns(model, X)
    start = now()
    rows, first_outputs = evaluate(model, X, jit)
    return rows, meaning_of(model, first_outputs, start)


def scores_for_classes(model: Model, X: Any, jit: bool) -> tuple[Rows, Meaning]:
    """The same for a caller that has classes: of several outputs the largest wins, in any case."""
    rows, meaning = outputs_and_meaning(model, X, jit)
    if meaning.name == UNKNOWN and len(rows[0]) > 1:
        meaning = Meaning(LOGITS)
    check_classes(model, rows, meaning)
    return rows, meaning


def check_classes(model: Model, rows: Rows, meaning: Meaning) -> None:
    """Refuse outputs that give no class."""
    if meaning.name == UNKNOWN:
        raise unknown(model, rows)
    if meaning.name == NUMBERS:
        cause = "this model's outputs are plain numbers, so they give no class"
        raise ValueError(f"{cause}. {how_to_state(model)}")
    for i, row in enumerate(rows):
        if any(map(math.isnan, row)) or (len(row) > 1 and math.isinf(max(row))):
            raise ValueError(f"row {i}: the model's outputs are nan or inf, so it has no class")


def unknown(model: Model, rows: Rows) -> ValueError:
    outputs = "lone output means" if len(rows[0]) == 1 else "outputs mean"
    return ValueError(f"nothing says what this model's {outputs}. {how_to_state(model)}")


def how_to_state(model: Model) -> str:
    """Lines that set `output_meaning`, and that work for this kind of model."""
    if getattr(getattr(model, "__dataclass_params__", None), "frozen", False):
        target = 'vars(model)["output_meaning"]'
    elif hasattr(model, "__dict__") and not isinstance(model, MethodType):
        target = "model.output_meaning"
    else:  # it takes no attributes
        target = "import functools; model = functools.partial(model); model.output_meaning"
    return (
        "Say what they are with one of these lines:\n"
        f'    {target} = "{LOGITS}"  # scores for classes; a lone one says 1 above 0\n'
        f'    {target} = "{PROBABILITIES}"  # a lone one says class 1 above 0.5\n'
        f'    {target} = "{NUMBERS}"  # a regression: predict gives them as they are'
    )
