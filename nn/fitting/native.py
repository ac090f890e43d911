"""What `jit=True` runs: the same training and predictions, through `engine.jit`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from engine import Value, jit
from nn.fitting.row_loss import record_cost
from nn.fitting.run import Run, shuffle
from nn.optimizers import SGD, Adam

import numpy as np  # isort: skip (after engine.jit, which explains a missing extra)


def evaluate(f: Callable[[Any], Sequence[Value]], X: Any) -> list[list[float]]:
    """`f` of each row of a checked array."""
    return list(jit.Replay(jit.JitFunction(f, [X], ()), [X]).run().values.tolist())


class NativeRun(Run):
    """Takes many steps at a time natively. A step that meets trouble is left to `Run`."""

    def __post_init__(self) -> None:
        self.descent = jit.Descent(self.data, self.batch_size, shuffle, self.state)
        self.recorded: jit.JitFunction | None = None  # kept only if a callback may outdate it

    def train(self, epochs: int) -> None:
        if not self.seen:
            with jit.no_collecting():
                self.checked_cost(0)  # native steps pass the guard by, but all have this graph
                self.prepare()
        elif self.recorded and self.recorded.is_current():  # catch up with the callback
            self.descent.load(self.recorded.hidden.numbers)  # it has just read every weight
        elif self.recorded:
            self.prepare()
        try:
            while epochs:
                rows, losses = self.descent.advance(epochs, self.steps)
                self.report(rows, losses)
                epochs -= len(losses)
        finally:
            self.descent.store(with_grads=self.callback)

    def prepare(self) -> None:
        """Record the model and the loss as they are now, and compile them."""
        guard, optimizer, y = self.guard, self.guard.optimizer, self.data[1]
        if type(optimizer) not in (SGD, Adam) or "step" in vars(optimizer):
            raise jit.ReplayError(
                f"jit cannot replay {type(optimizer).__name__}'s own step or schedule. "
                "Use SGD or Adam as they are, with on_epoch for a schedule, or go without jit"
            )
        record = partial(jit.JitFunction, arrays=self.data, parameters=guard.parameters)
        recorded = record_cost(record, guard, lambda: np.unique(y, axis=0).tolist())
        # The guard has seen one target only, and nothing since any callback.
        guard.check_replay(recorded.recording, self.data[0][0])
        self.descent.compile(recorded, optimizer)
        self.recorded = recorded if self.callback else None
        # The recording fits only rows of its own shape.
        alike = [a.shape[1:] for a in self.held_out] == [a.shape[1:] for a in self.data]
        self.scorer = jit.Replay(recorded, self.held_out) if alike else None

    def held_out_loss(self) -> float:
        if self.scorer is None:
            return super().held_out_loss()
        return float(self.scorer.run().values.sum()) / len(self.held_out[0])
