"""`fit`: the options, checks and progress bar around the loop in `nn.training`."""

import itertools
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from typing import Any

from engine import Value
from engine.plumbing.errors import blaming
from nn.checks import tables
from nn.checks.arguments import Seed, generator, whole_number
from nn.checks.tables import Examples
from nn.diagnosis.failure import warn_if_failed
from nn.fitting.guards import Guard
from nn.fitting.meaning import after_fit
from nn.fitting.progress import progress_bar
from nn.fitting.run import PRIME, Run
from nn.layers import MLP, Layer, Neuron
from nn.losses import cross_entropy
from nn.module import Module
from nn.optimizers import Adam, Optimizer
from nn.training import History, Loss

DEFAULT_LR = 0.02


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
    optimizer, own = checked_optimizer(model, optimizer)
    count, columns = len(data[0]), tables.columns(X)
    size = count if batch_size is None else min(whole_number("batch_size", batch_size), count)
    guard, state = Guard(model, loss, own, optimizer.params), generator(seed).randrange(1, PRIME)
    run = kind(guard, optimizer, data, size, state, bool(held_out or on_epoch), bool(on_epoch))
    history, calls = History(), itertools.count(1)
    notes: dict[str, Any] = {}

    def after_row(outputs: list[Value], cost: Value) -> None:
        if (call := next(calls)) == 1:
            notes["output_meaning"] = after_fit(model, loss, outputs, cost, data[1], len(own))
            notes["input_columns"] = columns or getattr(model, "input_columns", None)
        if call == size and not jit:
            guard.check_optimizer()

    def report(rows: int) -> None:
        while notes and rows:  # only now that a weight has moved are they true of the model
            note(model, *notes.popitem())
        if history.loss:
            status = f"epoch {len(history.loss)}/{epochs}, loss {history.loss[-1]:.4g}"
            bar.set_description_str(status, refresh=False)
        bar.update(rows)

    guard.after_row = after_row
    with ExitStack() as stack:
        stack.callback(tidy_up, model, run)
        bar = stack.enter_context(
            progress_bar(progress, total=epochs * count, unit=" rows", unit_scale=True)
        )
        stack.callback(report, 0)
        for epoch_loss in stack.enter_context(closing(run.epochs(epochs, report))):
            history.loss.append(epoch_loss)
            if held_out:
                history.val_loss.append(blaming("validation", run.mean_loss, held_out))
            try:
                if on_epoch:
                    on_epoch(history)
            except StopIteration:
                break
    warn_if_failed(run, columns, history.loss)
    return history


def checked_data(
    read: Any, model: Module, X: Any, y: Any, validation: Any
) -> tuple[Examples, Examples | None]:
    if set(tables.columns(X) or ()) & set(getattr(model, "input_columns", None) or ()):
        tables.check_columns(model, X)  # with no name in common, it is learning a new task
    data = tables.examples(X, y, read)
    if type(model) in (MLP, Layer, Neuron) and isinstance(data[0], list):
        tables.check_same_shape(data[0], "X")  # a model of the user's own may take any length
    if validation is None:
        return data, None
    if not isinstance(validation, (tuple, list)) or len(validation) != 2:
        raise TypeError(f"validation must be a pair (X, y), got {validation!r:.60}")
    if tables.columns(X) is None:
        blaming("validation", tables.check_columns, model, validation[0])
    for name, trained, given in zip("Xy", (X, y), validation, strict=True):
        known, names = tables.columns(trained), tables.columns(given)
        tables.check_same_columns(known, names, f"validation {name}")
    return data, tables.examples(validation[0], validation[1], read, "validation ")


def checked_optimizer(model: Module, optimizer: Any) -> tuple[Optimizer, list[Value]]:
    """The optimizer, and the model's parameters."""
    if not hasattr(model, "parameters"):
        raise TypeError(f"fit needs a model, such as an nn.Module, got {model!r:.60}")
    own = list(model.parameters())
    if optimizer is None:
        optimizer = Adam(own, DEFAULT_LR)
        return optimizer, optimizer.params
    if not all(hasattr(optimizer, name) for name in ("params", "step", "zero_grad")):
        raise TypeError(
            f"expected an optimizer like SGD(model.parameters(), lr), got {optimizer!r}"
        )
    if optimizer.params != own and set(optimizer.params).isdisjoint(own):
        raise ValueError("the optimizer holds none of this model's parameters; make a new one")
    return optimizer, own


def note(model: Module, name: str, fact: object) -> None:
    with suppress(AttributeError):  # it is no Module, and has no room for notes
        object.__setattr__(model, name, fact)


def tidy_up(model: Module, run: Run) -> None:
    for p in (*run.parameters, *run.guard.others):
        p.grad = 0.0
    if run.guard.outside:  # so that `save` can refuse to leave them out
        note(model, "_outside", frozenset(run.guard.outside).union(getattr(model, "_outside", ())))
