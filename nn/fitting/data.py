"""The data of a run, checked against the model and against each other."""

from collections.abc import Callable
from typing import Any

from engine.plumbing.errors import blaming
from nn.checks import tables
from nn.checks.tables import Examples
from nn.layers import MLP, Layer, Neuron


def checked_data(
    read: Callable[[Any, str], Any], model: Any, X: Any, y: Any, validation: Any
) -> tuple[Examples, Examples | None]:
    """The pair (X, y) to learn from, and any held-out pair. `read` checks each table."""
    known_columns = getattr(model, "input_columns", None) or ()
    is_same_task = not set(known_columns).isdisjoint(tables.columns(X) or ())
    if is_same_task:
        tables.check_columns(model, X)
    data = tables.examples(X, y, read)
    if type(model) in (MLP, Layer, Neuron) and isinstance(data[0], list):
        tables.check_same_shape(data[0], "X")  # a model of the user's own may take any length
    if validation is None:
        return data, None

    if not isinstance(validation, (tuple, list)) or len(validation) != 2:
        raise TypeError(f"validation must be a pair (X, y), got {validation!r:.60}")
    X_held, y_held = validation
    if tables.columns(X) is None:
        blaming("validation", tables.check_columns, model, X_held)
    tables.check_same_columns(tables.columns(X), tables.columns(X_held), "validation X")
    tables.check_same_columns(tables.columns(y), tables.columns(y_held), "validation y")
    return data, tables.examples(X_held, y_held, read, "validation ")
