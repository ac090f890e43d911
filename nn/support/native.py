"""What `jit=True` runs: the same training and predictions, through `engine.jit`."""

import time
from array import array
from collections.abc import Callable, Generator, Sequence
from functools import partial
from typing import Any

from engine import Value, jit
from nn.optimizers import SGD, Adam
from nn.support import tables
from nn.support.recordable import with_recordable_loss
from nn.support.run import Examples, Run, example_loss, shuffle

import numpy as np  # isort: skip (after engine.jit, which explains a missing extra)

MOMENT = 0.1  # seconds in native code, between chances to show progress and to hear Ctrl-C


def evaluate(f: Callable[[Any], Sequence[Value]], X: Any) -> list[list[float]]:
    arrays = [tables.array(X, "X")]
    blocks = jit.Replay(jit.Recorded(f, arrays, ()), arrays).blocks()
    return [row for block in blocks for row in block.tolist()]


class NativeRun(Run):
    """Takes many steps at a time natively. A step that meets trouble is left to `Run`."""

    table = staticmethod(tables.array)
    position, total = 0, 0.0  # how many rows of this epoch are done, and the sum of their losses

    def epochs(self, count: int, report: Callable[[int], object]) -> Generator[float, None, None]:
        self.prepare()
        self.reshuffle()
        per_epoch, pace = -(-self.count // self.batch_size), 1  # pace: the steps in a moment
        moment = MOMENT * max(1, len(self.parameters) / 20_000)  # many weights take long to copy
        while count:
            left = (1 if self.watched else count) * per_epoch - self.position // self.batch_size
            steps, before, start = min(left, pace), self.position, time.perf_counter()
            done, losses = self.attempt(steps)
            if done < steps:  # the step in trouble has spoiled the weights: stop just short of it
                losses = self.attempt(done)[1] if done else self.step_in_python()
            pace = 1 + int(done * moment / (time.perf_counter() - start))
            report(len(losses) * self.count + self.position - before)
            count -= len(losses)
            yield from losses
            if losses and count and self.callback and not self.recorded.is_current():
                self.prepare()

    def prepare(self) -> None:
        optimizer = self.optimizer
        if type(optimizer) not in (SGD, Adam) or "step" in vars(optimizer):
            raise jit.ReplayError(
                f"jit cannot replay {type(optimizer).__name__}'s own step or schedule. "
                "Use SGD or Adam as they are, with on_epoch for a schedule, or go without jit"
            )

        def record(loss: Any) -> jit.Recorded:
            return jit.Recorded(partial(example_loss, self.model, loss), self.data, self.parameters)

        y = self.data[1]
        self.recorded = with_recordable_loss(
            record, self.loss, lambda: np.unique(y, axis=0).tolist()
        )
        sizes = len(optimizer.params), len(optimizer.memory), len(optimizer.settings())
        self.descent = jit.Descent(
            self.recorded, self.data, self.batch_size, optimizer.rule, *sizes, shuffle
        )
        self.scorer: jit.Replay | None = None

    def reshuffle(self) -> None:
        if self.batch_size < self.count:
            self.state = self.descent.shuffle(np.asarray(self.order), self.count, self.state)

    def attempt(self, steps: int) -> tuple[int, list[float]]:
        """Try some steps, and keep the outcome only if all of them go well.

        Gives how many did, and the mean loss of each epoch that they finished.
        """
        optimizer, descent = self.optimizer, self.descent
        weights = [p.data for p in self.parameters]
        descent.load(weights, optimizer.memory, optimizer.steps, *optimizer.settings())
        order = np.array(self.order if self.batch_size < self.count else [], np.int32)
        cursor, totals = np.array([self.position, self.state, 0], np.int64), np.zeros(steps + 1)
        totals[0] = self.total
        if (done := descent.run(order, cursor, totals, steps)) < steps:
            return done, []
        moved, *memory = descent.data[descent.state]
        # An array of doubles reads like a list, but passes to and from NumPy in one piece.
        memory = [array("d", numbers.tobytes()) for numbers in memory]
        optimizer.commit(moved.tolist(), memory, optimizer.steps + steps)
        if self.callback:  # which may want to look at the last step's gradients
            grads = descent.grads[descent.parameters].tolist()
            for p, grad in zip(self.parameters, grads, strict=True):
                p.grad = grad
        self.position, self.state, epochs = cursor.tolist()
        self.order, self.total = order if len(order) else self.order, float(totals[epochs])
        return done, (totals[:epochs] / self.count).tolist()

    def step_in_python(self) -> list[float]:
        rows = self.order[self.position : self.position + self.batch_size]
        self.total += self.step(rows)
        self.position += len(rows)
        if self.position < self.count:
            return []
        loss, self.position, self.total = self.total / self.count, 0, 0.0
        self.reshuffle()
        return [loss]

    def mean_loss(self, data: Examples) -> float:
        if any(a.shape[1:] != b.shape[1:] for a, b in zip(data, self.data, strict=True)):
            return super().mean_loss(data)  # the recording does not fit these rows
        if self.scorer is None:
            self.scorer = jit.Replay(self.recorded, data)
        return sum(float(block.sum()) for block in self.scorer.blocks()) / len(data[0])
