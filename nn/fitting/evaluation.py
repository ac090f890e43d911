"""A model's outputs for many rows, as plain floats.

Calling the model always works. A network of our own layers needs no graph to give its numbers, so
it has two quicker ways, which run the same forward rules: row by row, or on an array's columns.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from engine import Value, ops
from engine.plumbing.errors import blaming
from engine.value import as_values
from nn.checks import tables
from nn.checks.arguments import listed
from nn.layers import ACTIVATIONS, MLP, Layer, Neuron
from nn.training import Model
from nn.weights.parts import numbers_of

Rows = list[list[float]]
FloatNeuron = tuple[list[float], float, Callable[[float], float]]  # weights, bias and activation

WORTH_ARRAYS = 100  # from this many rows on, whole columns are quicker
BLOCK = 2048  # rows of an array that pass through a layer together

weighted_sum: Any = ops.DOT.forward
FORWARD_RULES = {op.name: op.forward for op in ops.OPS} | {"linear": float}
# Each of our activations on floats. We go by id, since one of the user's own may have no hash.
ON_FLOATS = {id(f): FORWARD_RULES[name] for name, f in ACTIVATIONS.items()}


def evaluate(model: Model, X: Any, jit: bool) -> tuple[Rows, Sequence[Value]]:
    """The numbers of the model's outputs for each row, and the first row's outputs as Values."""
    refuse_a_lone_row(model, X)

    def outputs(x: Any) -> Sequence[Value]:
        return as_values(listed(model(x)))

    if jit:
        from nn.fitting import native  # here, because it needs numba

        X = tables.array(X, "X")
        first = blaming(0, outputs, tables.fresh(X[0]))
        return native.evaluate(outputs, X), first

    layers = float_layers(model) if len(X) > 1 else []
    if layers and hasattr(X, "shape") and len(X) >= WORTH_ARRAYS:
        X = tables.array(X, "X")
        first = blaming(0, outputs, tables.fresh(X[0]))
        return by_columns(layers, X), first

    X = tables.table(X, "X")
    first = blaming(0, outputs, tables.fresh(X[0]))
    rest = by_rows(layers, X) if layers else None
    if rest is None:
        rest = [[v.data for v in blaming(i, outputs, X[i])] for i in range(1, len(X))]
    return [[v.data for v in first], *rest], first


def refuse_a_lone_row(model: Model, X: Any) -> None:
    n_in = getattr(model.layers[0], "n_in", 0) if isinstance(model, MLP) else 0
    if n_in > 1 and len(X) == n_in and not isinstance(listed(X[:1])[0], Iterable):
        raise ValueError(f"X must be a list of rows. For one row of {n_in} inputs, pass [x]")


def plain_layers(model: Any) -> list[list[Neuron]]:
    """The neurons, a list for each layer, if the model is made only of our own parts. Else []."""
    parts = model.layers if type(model) is MLP else [model]
    layers = [part.neurons if type(part) is Layer else [part] for part in parts]
    is_plain = all(type(n) is Neuron and id(n.f) in ON_FLOATS for layer in layers for n in layer)
    return layers if is_plain else []


def float_layers(model: Any) -> list[list[FloatNeuron]]:
    return [list(map(on_floats, layer)) for layer in plain_layers(model)]


def on_floats(neuron: Neuron) -> FloatNeuron:
    weights, bias = numbers_of(neuron)
    return weights, bias or 0.0, ON_FLOATS[id(neuron.f)]


def by_rows(layers: list[list[FloatNeuron]], X: list[Any]) -> Rows | None:
    """The outputs for all rows but the first, or None if one of them is not shaped like it."""
    width = len(listed(X[0]))
    rows: list[Any] = list(map(listed, X[1:]))
    if any(len(x) != width or list in map(type, x) for x in rows):
        return None  # calling the model will say what is wrong
    for neurons in layers:
        rows = [[f(weighted_sum(ws, x, b)) for ws, b, f in neurons] for x in rows]
    return rows


def by_columns(layers: list[list[FloatNeuron]], X: Any) -> Rows:
    """A weighted sum is plain arithmetic, so it runs on whole columns of an array too."""
    import numpy as np  # here, where an array has shown that it is installed

    table = X.reshape(len(X), -1)
    found = []
    with np.errstate(all="ignore"):  # floats overflow without a word, too
        for block in np.array_split(table, 1 + len(table) // BLOCK):
            columns = list(np.array(block.T, float, order="C"))
            for neurons in layers:
                columns = [
                    np.fromiter(map(f, weighted_sum(ws, columns, b).tolist()), float)
                    for ws, b, f in neurons
                ]
            found += np.transpose(columns).tolist()
    return found
