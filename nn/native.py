"""What `jit=True` runs: the same training and predictions, through `engine.jit`."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from engine import Value, jit, pick
from engine.jit.descent import Descent
from engine.jit.record import example, record
from engine.jit.replay import Replay
from engine.jit.state import snapshot
from engine.jit.tape import Tape
from nn import checks
from nn.optimizers import Optimizer
from nn.run import Examples, Loss, Run, example_loss, shuffle

import numpy as np  # isort: skip (after engine.jit, which explains a missing extra)

MOMENT = 0.1  # seconds in native code, between chances to show progress and to hear Ctrl-C
MOST_CLASSES = 100


def table(data: Any, name: str) -> Any:
    """`checks.table` as an array, without making a Python number of each entry if all is well."""
    if hasattr(data, "shape"):
        array = np.asarray(data)
        numeric = array.dtype.kind in "biuf" and array.size and array.ndim
        if numeric and np.isfinite([array.min(), array.max()]).all():
            return array
    return np.array(checks.table(data, name))


def evaluate(f: Callable[[Any], Sequence[Value]], X: Any) -> list[list[float]]:
    return [row for block in Replay(f, [table(X, "X")]).blocks() for row in block.tolist()]


class NativeRun(Run):
    """Takes many steps at a time natively. A step that meets trouble is left to `Run`."""

    table = staticmethod(table)

    def prepare(self) -> None:
        optimizer = self.optimizer
        if getattr(optimizer.step, "__func__", None) is not Optimizer.step:
            raise jit.ReplayError(
                f"jit cannot replay {type(optimizer).__name__}'s own step(). "
                "Use SGD or Adam, with on_epoch for a schedule, or go without jit"
            )
        self.tape = self.record()
        sizes = len(optimizer.params), len(optimizer.memory), len(optimizer.settings())
        self.descent = Descent(
            self.tape, self.data, self.batch_size, optimizer.rule, *sizes, shuffle
        )
        self.seen = self.look()
        self.scorer: Replay | None = None
        self.pace = 1  # how many steps fill a moment

    def record(self) -> Tape:
        f = partial(example_loss, self.model, self.loss)
        try:
            return record(f, self.data, self.parameters)
        except jit.ReplayError:
            # A loss may use its target as an index or in an `if`. For class numbers that can
            # still be replayed: record the loss of every class, and pick one for each row.
            y = self.data[1]
            if y.ndim > 1 or y.min() < 0 or y.max() >= MOST_CLASSES or (y % 1).any():
                raise
            classes = np.arange(y.max() + 1).astype(y.dtype).tolist()
            f = partial(example_loss, self.model, partial(loss_by_class, self.loss, classes))
            return record(f, self.data, self.parameters)

    def look(self) -> object:
        return snapshot((self.model, self.loss, self.optimizer.rule), set(self.parameters))

    def refresh(self) -> None:
        if self.look() != self.seen:
            self.prepare()

    def reshuffle(self) -> None:
        self.state = self.descent.shuffle(np.asarray(self.order), self.count, self.state)

    def advance(self, epochs: int) -> None:
        per_epoch = -(-self.count // self.batch_size)
        left = (epochs - len(self.losses)) * per_epoch - self.position // self.batch_size
        steps, start = min(left, self.pace), time.perf_counter()
        done = self.attempt(steps)
        if done < steps:  # the step in trouble has spoiled the weights, so stop just short of it
            if done:
                self.attempt(done)
            super().advance(epochs)
        moment = MOMENT * max(1, len(self.parameters) / 20_000)  # many weights take long to copy
        self.pace = 1 + int(done * moment / (time.perf_counter() - start))

    def attempt(self, steps: int) -> int:
        """Try some steps, and keep the outcome only if all of them go well."""
        optimizer, descent = self.optimizer, self.descent
        weights = [p.data for p in self.parameters]
        descent.load(weights, optimizer.memory, optimizer.steps, *optimizer.settings())
        order = np.array(self.order if self.batch_size < self.count else [], np.int32)
        cursor, totals = np.array([self.position, self.state, 0], np.int64), np.zeros(steps + 1)
        totals[0] = self.total
        done = descent.run(order, cursor, totals, steps)
        if done == steps:
            weights, *memory = descent.data[descent.state].tolist()
            optimizer.commit(weights, memory, optimizer.steps + steps)
            grads = descent.grads[descent.parameters].tolist()
            for p, grad in zip(self.parameters, grads, strict=True):
                p.grad = grad
            self.position, self.state, epochs = cursor.tolist()
            self.losses += (totals[:epochs] / self.count).tolist()
            self.total = float(totals[epochs])
            if len(order):
                self.order = order
        return done

    def mean_loss(self, data: Examples) -> float:
        if any(a.shape[1:] != b.shape[1:] for a, b in zip(data, self.data, strict=True)):
            return super().mean_loss(data)  # the tape does not fit these rows
        if self.scorer is None:
            f = partial(example_loss, self.model, self.loss)
            self.scorer = Replay(f, data, self.parameters, tape=self.tape)
        return sum(float(block.sum()) for block in self.scorer.blocks()) / len(data[0])

    def example(self, data: Examples, i: int) -> Sequence[Any]:
        return example(data, i)


def loss_by_class(loss: Loss, classes: list[Any], outputs: Any, target: Any) -> Value:
    return pick([loss(outputs, k) for k in classes], target)
