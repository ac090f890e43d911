"""`fit`: the options, checks and progress bar around the loop in `nn.training`."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

from engine.plumbing.errors import blaming
from nn.checks import tables
from nn.checks.arguments import Seed, generator, whole_number
from nn.checks.tables import Examples
from nn.diagnosis.failure import warn_if_failed
from nn.fitting.guards import Guard
from nn.fitting.progress import progress_bar
from nn.fitting.run import PRIME, Run
from nn.layers import MLP, Layer, Neuron
from nn.losses import cross_entropy
from nn.module import Module
from nn.optimizers import Optimizer
from nn.training import History, Loss


def fit(
    model: Module,
    X: Any,
    y: Any,
    *,
    loss: Loss = cross_entropy,
    optimizer: Optimizer | None = None,
    epochs: int = 100,
    batch_size: int | None = None,
    seed: Seed = None,
    validation: Examples | None = None,
    progress: bool | None = None,
    on_epoch: Callable[[History], object] | None = None,
    jit: bool = False,
) -> History:
    """Train `model` in place: each step lowers the mean of `loss(model(x), target)` over a batch.

    X and y may be lists, NumPy arrays or pandas objects. The default optimizer is Adam at
    a rate of 0.02. With a `batch_size`, `seed` shuffles the rows anew for each epoch;
    without, a batch is all of them. `validation` is a pair (X, y) that is scored but not
    learned from. `progress` is a bar: always, never or, by default, on long work.
    `on_epoch(history)` is called after each epoch, and may raise StopIteration to end the run.
    `jit=True` trains in native code.

    >>> import nn
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1]
    >>> model = nn.MLP(2, [2], seed=0)
    >>> history = fit(model, X, y, epochs=300)
    >>> nn.predict(model, X)
    [0, 0, 0, 1]
    """
    kind, read = Run, tables.table
    if jit:
        from nn.fitting.native import NativeRun  # here, because it needs numba

        kind, read = NativeRun, tables.array
    epochs = whole_number("epochs", epochs, least=0)
    data, held_out = checked_data(read, model, X := tables.sized(X), y, validation)
    count, columns = len(data[0]), tables.columns(X)
    size = count if batch_size is None else min(whole_number("batch_size", batch_size), count)
    guard, state = Guard(model, loss, optimizer), generator(seed).randrange(1, PRIME)
    guard.notes["input_columns"] = columns or getattr(model, "input_columns", None)
    history = History()

    def report(rows: int, losses: list[float]) -> None:
        if losses:
            history.loss += losses
            status = f"epoch {len(history.loss)}/{epochs}, loss {losses[-1]:.4g}"
            bar.set_description_str(status, refresh=False)
        bar.update(rows)
        guard.write_notes()

    run = kind(guard, data, held_out, size, state, bool(on_epoch), report)
    stride = 1 if held_out or on_epoch else max(epochs, 1)  # epochs between looks at the model
    bar = progress_bar(progress, total=epochs * count, unit=" rows", unit_scale=True)
    with bar, closing(guard):
        for _ in range(0, epochs, stride):
            run.train(stride)
            if held_out:
                history.val_loss.append(blaming("validation", run.held_out_loss))
            if on_epoch:
                try:
                    on_epoch(history)
                except StopIteration:
                    break
    warn_if_failed(run, columns, history.loss)
    return history


def checked_data(read: Any, model: Any, X: Any, y: Any, validation: Any) -> tuple[Examples, Any]:
    """The pair (X, y) to learn from, and the held-out pair or else ()."""
    if set(tables.columns(X) or ()) & set(getattr(model, "input_columns", None) or ()):
        tables.check_columns(model, X)  # with no name in common, it is learning a new task
    data = tables.examples(X, y, read)
    if type(model) in (MLP, Layer, Neuron) and isinstance(data[0], list):
        tables.check_same_shape(data[0], "X")  # a model of the user's own may take any length
    if validation is None:
        return data, ()
    if not isinstance(validation, (tuple, list)) or len(validation) != 2:
        raise TypeError(f"validation must be a pair (X, y), got {validation!r:.60}")
    if tables.columns(X) is None:
        blaming("validation", tables.check_columns, model, validation[0])
    for name, trained, given in zip("Xy", (X, y), validation, strict=True):
        known, names = tables.columns(trained), tables.columns(given)
        tables.check_same_columns(known, names, f"validation {name}")
    return data, tables.examples(validation[0], validation[1], read, "validation ")
