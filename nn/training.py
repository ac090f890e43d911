"""`fit`: the training loop, with batches, validation and a progress bar."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from engine.errors import blaming
from nn.checks import Seed, whole
from nn.losses import cross_entropy
from nn.module import Module
from nn.optimizers import Adam, Optimizer
from nn.run import Examples, Loss, Run

DEFAULT_LR = 0.02
PATIENCE = 2.0  # seconds of work before a progress bar appears


@dataclass(repr=False)
class History:
    """What `fit` saw, one number an epoch.

    `loss` is the mean over the rows, each taken just before the step that used it.
    `val_loss` is the mean over the validation rows at the end of the epoch, if there are any.
    """

    loss: list[float] = field(default_factory=list)
    val_loss: list[float] = field(default_factory=list)

    def __repr__(self) -> str:
        ends = [f", {name} {v[0]:.4g} -> {v[-1]:.4g}" for name, v in vars(self).items() if v]
        return f"History({len(self.loss)} epochs{''.join(ends)})"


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
    `on_epoch(history)` is called after each epoch. `jit=True` trains in native code.

    >>> import nn
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1]
    >>> model = nn.MLP(2, [2], seed=0)
    >>> history = fit(model, X, y, epochs=300)
    >>> nn.predict(model, X)
    [0, 0, 0, 1]
    """
    kind = Run
    if jit:
        from nn.native import NativeRun  # here, because it needs numba

        kind = NativeRun
    epochs = whole("epochs", epochs, least=0)
    data = kind.check(X, y)
    if validation is not None:
        if not isinstance(validation, (tuple, list)) or len(validation) != 2:
            raise TypeError(f"validation must be a pair (X, y), got {validation!r:.60}")
        validation = kind.check(*validation, "validation ")
    if optimizer is None:
        optimizer = Adam(model.parameters(), DEFAULT_LR)
    elif not hasattr(optimizer, "params"):
        raise TypeError(
            f"expected an optimizer like SGD(model.parameters(), lr), got {optimizer!r}"
        )
    elif set(optimizer.params).isdisjoint(model.parameters()):
        raise ValueError("the optimizer holds none of this model's parameters; make a new one")
    size = len(data[0]) if batch_size is None else whole("batch_size", batch_size)

    run = kind(model, loss, optimizer, data, size, seed)
    history = History(run.losses)
    with progress_bar(run, epochs, progress) as report:
        while (done := len(history.loss)) < epochs:
            run.advance(done + 1 if validation or on_epoch else epochs)
            if len(history.loss) > done:
                if validation:
                    history.val_loss.append(blaming("validation", run.mean_loss, validation))
                if on_epoch:
                    on_epoch(history)
                    run.refresh()
            report()
    return history


@contextmanager
def progress_bar(run: Run, epochs: int, wanted: bool | None) -> Iterator[Callable[[], None]]:
    """Gives a function that brings the bar up to date, and first opens it when it is due."""
    due = time.monotonic() + (PATIENCE if wanted is None else 0 if wanted else math.inf)
    bar = None

    def report() -> None:
        nonlocal bar
        rows = len(run.losses) * run.count + run.position
        if bar is None:
            if time.monotonic() < due:
                return
            from tqdm import tqdm  # here, so that short runs never pay for the import

            bar = tqdm(total=epochs * run.count, initial=rows, unit=" rows", unit_scale=True)
            bar.mininterval = 0.25
            stack.enter_context(bar)
        if run.losses:
            status = f"epoch {len(run.losses)}/{epochs}, loss {run.losses[-1]:.4g}"
            bar.set_description_str(status, refresh=False)
        bar.update(rows - bar.n)

    with ExitStack() as stack:
        yield report
