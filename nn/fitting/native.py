"""What `jit=True` runs: the same training and predictions, through `engine.jit`."""

import time
from collections.abc import Callable, Generator, Sequence
from typing import Any

from engine import Value, jit, topological_order
from nn.checks import tables
from nn.fitting.guards import one_value
from nn.fitting.recordable import with_recordable_loss
from nn.fitting.run import Run, shuffle
from nn.optimizers import SGD, Adam

import numpy as np  # isort: skip (after engine.jit, which explains a missing extra)

MOMENT = 0.1  # seconds in native code, between chances to show progress and to hear Ctrl-C


def evaluate(f: Callable[[Any], Sequence[Value]], X: Any) -> list[list[float]]:
    arrays = [tables.array(X, "X")]
    blocks = jit.Replay(jit.Recorded(f, arrays, ()), arrays).blocks()
    return [row for block in blocks for row in block.tolist()]


class NativeRun(Run):
    """Takes many steps at a time natively. A step that meets trouble is left to `Run`."""

    position, total = 0, 0.0  # how many rows of this epoch are done, and the sum of their losses
    loaded = False  # whether the newest weights are in native memory, and not in the model

    def epochs(self, count: int, report: Callable[[int], object]) -> Generator[float, None, None]:
        if not count:
            return
        self.count = len(self.data[0])
        with jit.no_collecting():
            self.checked_cost(0)  # native steps pass the guard by, but all have this one's graph
            self.prepare()
        self.order = np.arange(self.count if self.batch_size < self.count else 1, dtype=np.int32)
        self.reshuffle()
        per_epoch, pace = -(-self.count // self.batch_size), 1  # pace: the steps in a moment
        try:
            while count:
                left = (1 if self.watched else count) * per_epoch - self.position // self.batch_size
                before, start = self.position, time.perf_counter()
                done, losses = self.advance(min(left, pace))
                pace = 1 + int(done * MOMENT / (time.perf_counter() - start))
                report(len(losses) * self.count + self.position - before)
                count -= len(losses)
                if losses and self.watched:
                    self.store()
                yield from losses
                if losses and count and self.callback:
                    self.refresh()
        finally:
            self.store()

    def prepare(self) -> None:
        optimizer = self.guard.optimizer
        if type(optimizer) not in (SGD, Adam) or "step" in vars(optimizer):
            raise jit.ReplayError(
                f"jit cannot replay {type(optimizer).__name__}'s own step or schedule. "
                "Use SGD or Adam as they are, with on_epoch for a schedule, or go without jit"
            )

        def record(loss: Any) -> jit.Recorded:
            def cost(x: Any, target: Any) -> Value:
                return one_value(loss(model(x), target))

            return jit.Recorded(cost, self.data, self.guard.parameters)

        guard, model, y = self.guard, self.guard.model, self.data[1]
        self.recorded = with_recordable_loss(
            record, guard.loss, lambda: np.unique(y, axis=0).tolist()
        )
        # The guard has seen one target only, and nothing since any callback.
        recording = self.recorded.recording
        for v, _ in recording.tape.constants.values():
            if v.kind != "constant" and v.born < recording.start and v not in guard.others:
                guard.carried.add(v)
                guard.judge(v, in_model=v.born > guard.start)
        guard.unused -= set(topological_order(*recording.outputs) if guard.unused else ())
        guard.check_optimizer()
        sizes = len(optimizer.params), len(optimizer.memory), len(optimizer.settings())
        self.descent = jit.Descent(
            self.recorded, self.data, self.batch_size, optimizer.rule, *sizes, shuffle
        )
        self.scorer: jit.Replay | None = None
        if not self.watched:
            del self.recorded  # its graph is large, and nothing will ask for it again

    def refresh(self) -> None:
        """Catch up with whatever a callback has changed."""
        if self.recorded.is_current():
            self.load(self.recorded.hidden.numbers)  # it has just read every weight
        else:
            self.prepare()

    def load(self, weights: Sequence[float]) -> None:
        optimizer = self.guard.optimizer
        self.descent.load(weights, optimizer.memory, optimizer.steps, *optimizer.settings())
        self.loaded = True

    def advance(self, steps: int) -> tuple[int, list[float]]:
        """Take up to `steps` steps. Gives how many went natively, and finished epochs' losses."""
        if not self.loaded:
            self.load([p.data for p in self.guard.parameters])
        cursor, totals = np.array([self.position, self.state, 0], np.int64), np.zeros(steps + 1)
        totals[0] = self.total
        if not (done := self.descent.run(self.order, cursor, totals, steps)):
            return 0, self.step_in_python()
        self.position, self.state, epochs = cursor.tolist()
        self.total = float(totals[epochs])
        return done, (totals[:epochs] / self.count).tolist()

    def store(self) -> None:
        """Hand the weights back to the model, with the last gradients if a callback may look."""
        if self.loaded:
            self.guard.optimizer.commit(*self.descent.outcome())
            self.loaded = False
            grads = self.descent.grads[self.descent.parameters].tolist() if self.callback else ()
            for p, grad in zip(self.guard.parameters, grads, strict=False):
                p.grad = grad

    def step_in_python(self) -> list[float]:
        self.store()
        order: Any = self.order if self.batch_size < self.count else range(self.count)
        rows = order[self.position : self.position + self.batch_size]
        self.total += len(rows) * self.steps([rows])
        self.position += len(rows)
        if self.position < self.count:
            return []
        loss, self.position, self.total = self.total / self.count, 0, 0.0
        self.reshuffle()
        return [loss]

    def reshuffle(self) -> None:
        if self.batch_size < self.count:
            self.state = self.descent.shuffle(self.order, self.count, self.state)

    def mean_loss(self, data: tables.Examples) -> float:
        if any(a.shape[1:] != b.shape[1:] for a, b in zip(data, self.data, strict=True)):
            return super().mean_loss(data)  # the recording does not fit these rows
        if self.scorer is None:
            self.scorer = jit.Replay(self.recorded, data)
        return sum(float(block.sum()) for block in self.scorer.blocks()) / len(data[0])
