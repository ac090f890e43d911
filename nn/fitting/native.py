"""What `jit=True` runs: the same training and predictions, through `engine.jit`."""

from collections.abc import Callable, Generator, Sequence
from typing import Any

from engine import Value, jit
from nn.checks import tables
from nn.fitting.guards import one_value, outputs_for
from nn.fitting.recordable import with_recordable_loss
from nn.fitting.run import Run, shuffle
from nn.optimizers import SGD, Adam

import numpy as np  # isort: skip (after engine.jit, which explains a missing extra)


def evaluate(f: Callable[[Any], Sequence[Value]], X: Any) -> list[list[float]]:
    arrays = [tables.array(X, "X")]
    rows: list[list[float]] = jit.Replay(jit.Recorded(f, arrays, ()), arrays).run().values.tolist()
    return rows


class NativeRun(Run):
    """Takes many steps at a time natively. A step that meets trouble is left to `Run`."""

    def epochs(self, count: int, report: Callable[[int], object]) -> Generator[float, None, None]:
        if not count:
            return
        self.descent = jit.Descent(self.data, self.batch_size, shuffle, self.state)
        with jit.no_collecting():
            self.checked_cost(0)  # native steps pass the guard by, but all have this one's graph
            self.prepare()
        try:
            while count:
                rows, losses = self.descent.advance(1 if self.watched else count, self.steps)
                report(rows)
                count -= len(losses)
                if losses and self.watched:
                    self.descent.store(with_grads=self.callback)
                yield from losses
                if losses and count and self.callback:
                    self.refresh()
        finally:
            self.descent.store()

    def prepare(self) -> None:
        optimizer = self.guard.optimizer
        if type(optimizer) not in (SGD, Adam) or "step" in vars(optimizer):
            raise jit.ReplayError(
                f"jit cannot replay {type(optimizer).__name__}'s own step or schedule. "
                "Use SGD or Adam as they are, with on_epoch for a schedule, or go without jit"
            )

        def record(loss: Any) -> jit.Recorded:
            def cost(x: Any, target: Any) -> Value:
                return one_value(loss(outputs_for(model, x), target))

            return jit.Recorded(cost, self.data, self.guard.parameters)

        guard, model, y = self.guard, self.guard.model, self.data[1]
        self.recorded = with_recordable_loss(
            record, guard.loss, lambda: np.unique(y, axis=0).tolist()
        )
        # The guard has seen one target only, and nothing since any callback.
        recording = self.recorded.recording
        fixed = (v for v, _ in recording.tape.constants.values() if v.born < recording.start)
        guard.check_replay(recording.outputs[0], fixed)
        self.descent.compile(self.recorded, optimizer)
        self.scorer: jit.Replay | None = None
        if not self.watched:
            del self.recorded  # its graph is large, and nothing will ask for it again

    def refresh(self) -> None:
        """Catch up with whatever a callback has changed."""
        if self.recorded.is_current():
            self.descent.load(self.recorded.hidden.numbers)  # it has just read every weight
        else:
            self.prepare()

    def mean_loss(self, data: tables.Examples) -> float:
        if any(a.shape[1:] != b.shape[1:] for a, b in zip(data, self.data, strict=True)):
            return super().mean_loss(data)  # the recording does not fit these rows
        if self.scorer is None:
            self.scorer = jit.Replay(self.recorded, data)
        return float(self.scorer.run().values.sum()) / len(data[0])
