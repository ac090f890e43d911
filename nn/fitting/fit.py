"""`fit`: the options, checks and progress bar around the loop in `nn.training`."""

from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

from engine.plumbing.errors import blaming
from nn.checks import tables
from nn.checks.arguments import Seed, generator, whole_number
from nn.checks.tables import Examples
from nn.diagnosis.failure import warn_if_failed
from nn.fitting.data import checked_data
from nn.fitting.guards import Guard
from nn.fitting.progress import progress_bar
from nn.fitting.run import PRIME, Run
from nn.losses import cross_entropy
from nn.module import Module
from nn.optimizers import Optimizer
from nn.training import History, Loss, train_epoch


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
    if jit:
        from nn.fitting.native import NativeLoop  # here, because it needs numba

    epochs = whole_number("epochs", epochs, least=0)
    X = tables.sized(X)
    data, held_out = checked_data(tables.array if jit else tables.table, model, X, y, validation)
    count = len(data[0])
    size = count if batch_size is None else min(whole_number("batch_size", batch_size), count)

    guard = Guard(model, loss, optimizer)
    run = Run(guard, data, tables.columns(X), size, generator(seed).randrange(1, PRIME))
    native = NativeLoop(run, held_out, has_callback=on_epoch is not None) if jit else None
    history = History()
    bar = progress_bar(progress, total=epochs * count, unit=" rows", unit_scale=True)

    def report(rows: int, losses: Sequence[float] = ()) -> None:
        """So many more rows have been learned from, and epochs have ended with these losses."""
        if losses:
            history.loss += losses
            status = f"epoch {len(history.loss)}/{epochs}, loss {losses[-1]:.4g}"
            bar.set_description_str(status, refresh=False)
        bar.update(rows)
        run.write_notes()

    with bar, closing(run):
        epoch = 0
        while epoch < epochs:
            with guard.differentiating:  # so that a `jacobian` inside the model gives Values
                if native is None:
                    batches = run.batches(after_each=report)
                    epoch_loss = train_epoch(run.model, run.loss, guard.optimizer, batches)
                    report(rows=0, losses=[epoch_loss])  # each batch has reported its own rows
                    epoch += 1
                else:  # if nobody looks at the model in between, it takes all epochs in one go
                    at_once = 1 if held_out or on_epoch else epochs
                    native.train(at_once, report)
                    epoch += at_once
                if held_out:
                    scorer = native or run
                    history.val_loss.append(blaming("validation", scorer.mean_loss, held_out))
            if on_epoch:
                try:
                    on_epoch(history)
                except StopIteration:
                    break
                run.check_again()
    warn_if_failed(run, history.loss)
    return history
