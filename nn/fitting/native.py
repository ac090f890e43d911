"""What `jit=True` runs: the same training and predictions, through `engine.jit`."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from engine import Value, jit
from nn.checks.tables import Examples
from nn.fitting.row_loss import record_cost
from nn.fitting.run import Run, shuffle
from nn.optimizers import SGD, Adam
from nn.training import train_epoch

import numpy as np  # isort: skip (after engine.jit, which explains a missing extra)


def evaluate(f: Callable[[Any], Sequence[Value]], X: Any) -> list[list[float]]:
    """`f` of each row of a checked array."""
    replay = jit.Replay(jit.JitFunction(f, [X], ()), [X])
    return list(replay.run().values.tolist())


class NativeLoop:
    """Stands in for `train_epoch`, and takes many steps at a time in native code."""

    def __init__(self, run: Run, held_out: Examples | None, has_callback: bool) -> None:
        self.run = run
        self.held_out = held_out
        self.has_callback = has_callback  # whether the user's own code runs after each epoch
        self.descent = jit.Descent(run.data, run.batch_size, shuffle, run.random_state)
        self.function: jit.JitFunction | None = None  # kept only if the callback may outdate it
        self.scorer: jit.Replay | None = None  # of the held-out rows
        self.is_compiled = False

    def train(self, epochs: int, report: Callable[[int, list[float]], None]) -> None:
        """`report` is told now and then of the rows done, and of the loss of each epoch."""
        self.get_ready()
        try:
            while epochs:
                rows, losses = self.descent.advance(epochs, self.in_python)
                report(rows, losses)
                epochs -= len(losses)
        finally:
            self.descent.store(with_grads=self.has_callback)

    def in_python(self, batches: Iterable[Sequence[int]]) -> float:
        """Native code hands a batch back if it meets a number that is not finite."""
        run = self.run
        return train_epoch(run.model, run.loss, run.guard.optimizer, map(run.batch, batches))

    def get_ready(self) -> None:
        if not self.is_compiled:
            with jit.no_collecting():
                # The guard never sees a native step. But all rows have one graph, so show it one.
                self.run.check_first_row()
                self.compile()
        elif self.function is not None:  # catch up with whatever the callback has changed
            if self.function.is_current():
                # `is_current` has just read every weight, so we need not read them again.
                self.descent.load(self.function.hidden.numbers)
            else:
                self.compile()

    def compile(self) -> None:
        """Record the model and the loss as they are now, and compile them."""
        guard = self.run.guard
        optimizer = guard.optimizer
        if type(optimizer) not in (SGD, Adam) or "step" in vars(optimizer):
            raise jit.ReplayError(
                f"jit cannot replay {type(optimizer).__name__}'s own step or schedule. "
                "Use SGD or Adam as they are, with on_epoch for a schedule, or go without jit"
            )
        X, y = self.run.data
        record = partial(jit.JitFunction, arrays=(X, y), parameters=guard.parameters)
        function = record_cost(record, guard, lambda: np.unique(y, axis=0).tolist())
        # So far the guard has seen one target only, and nothing since any callback.
        guard.check_replay(function.recording, X[0])
        self.descent.compile(function, optimizer)
        self.is_compiled = True
        if self.has_callback:
            self.function = function
        # A recording fits only rows of its own shape.
        if self.held_out and row_shapes(self.held_out) == row_shapes((X, y)):
            self.scorer = jit.Replay(function, self.held_out)

    def mean_loss(self, held_out: Examples) -> float:
        if self.scorer is None:
            return self.run.mean_loss(held_out)
        return float(self.scorer.run().values.sum()) / len(held_out[0])


def row_shapes(data: Examples) -> list[tuple[int, ...]]:
    return [array.shape[1:] for array in data]
