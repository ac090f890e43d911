"""What `jit=True` runs: the same training and predictions, through `engine.jit`."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from engine import Value, jit, pick, total
from engine.jit.compiler import fingerprint
from engine.jit.descent import Descent
from engine.jit.record import example, record, trace
from engine.jit.replay import Replay
from engine.value import as_value
from nn import checks
from nn.optimizers import SGD, Adam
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
        if type(optimizer) not in (SGD, Adam) or "step" in vars(optimizer):
            raise jit.ReplayError(
                f"jit cannot replay {type(optimizer).__name__}'s own step or schedule. "
                "Use SGD or Adam as they are, with on_epoch for a schedule, or go without jit"
            )
        self.f = partial(example_loss, self.model, self.loss)
        try:
            self.tape = record(self.f, self.data, self.parameters)
        except jit.ReplayError:
            # A loss may use its target as an index or in an `if`. With few different targets
            # that can still be replayed: record the loss for each, and pick one for each row.
            y = self.data[1]
            if y.size > len(y) or len(classes := np.unique(y, axis=0)) > MOST_CLASSES:
                raise
            loss = partial(loss_by_class, self.loss, classes.tolist())
            self.f = partial(example_loss, self.model, loss)
            self.tape = record(self.f, self.data, self.parameters)
        sizes = len(optimizer.params), len(optimizer.memory), len(optimizer.settings())
        self.descent = Descent(
            self.tape, self.data, self.batch_size, optimizer.rule, *sizes, shuffle
        )
        self.rules = self.users_rules()
        self.scorer: Replay | None = None
        self.pace = 1  # how many steps fill a moment

    def users_rules(self) -> object:
        return [(fingerprint(op.forward), fingerprint(op.derivatives)) for op in self.tape.samples]

    def refresh(self) -> None:
        with suppress(jit.ReplayError):  # `prepare` will try its other way, or say it again
            tape = trace(self.f, example(self.data, 0), self.parameters)
            if tape == self.tape and self.users_rules() == self.rules:
                return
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
    """`classes` is sorted, so a target's place is the number of classes that it is above."""
    [target], numbers = checks.listed(target), [checks.listed(k)[0] for k in classes]
    place = total(as_value(target - number).step() for number in numbers[:-1])
    stranger = abs(target - pick(numbers, place)).step()  # half a place sends it back to Python
    return pick([loss(outputs, k) for k in classes], place + stranger / 2)
