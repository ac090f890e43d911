"""One run of gradient descent: the batches, the steps, and the loss of each epoch."""

import math
from array import array
from collections.abc import Callable, MutableSequence, Sequence
from typing import Any

from engine import Value
from engine.errors import blaming
from nn import checks
from nn.module import Module
from nn.optimizers import Optimizer, diverged

Loss = Callable[[Any, Any], Value]
Examples = tuple[Any, Any]

PRIME = 2**31 - 1


def shuffle(order: MutableSequence[int], count: int, state: int) -> int:
    """Shuffle in place (Fisher and Yates), and return the random generator's next state.

    `random.shuffle` cannot be compiled. This can, so `jit=True` sees the very same batches.
    """
    for i in range(count - 1, 0, -1):
        state = state * 48271 % PRIME  # Park and Miller's generator
        j = state * (i + 1) >> 31
        order[i], order[j] = order[j], order[i]
    return state


class Run:
    """Trains a model a little at a time, so that `fit` can report in between."""

    table: Callable[[Any, str], Any] = staticmethod(checks.table)

    def __init__(
        self,
        model: Module,
        loss: Loss,
        optimizer: Optimizer,
        data: Examples,
        batch_size: int,
        seed: checks.Seed,
    ) -> None:
        self.model, self.loss, self.optimizer, self.data = model, loss, optimizer, data
        self.parameters = list(dict.fromkeys([*optimizer.params, *model.parameters()]))
        self.count = len(data[0])
        self.batch_size = min(batch_size, self.count)
        self.state = checks.generator(seed).randrange(1, PRIME)
        self.losses: list[float] = []  # one for each finished epoch
        self.position = 0  # how many rows of this epoch are done,
        self.total = 0.0  # and the sum of their losses
        self.prepare()
        self.order: Any = range(self.count)
        if self.batch_size < self.count:
            self.order = array("i", self.order)
            self.reshuffle()

    @classmethod
    def check(cls, X: Any, y: Any, prefix: str = "") -> Examples:
        """The data, in the form that this kind of run reads."""
        X, y = checks.paired(X, y, prefix)
        return cls.table(X, f"{prefix}X"), cls.table(y, f"{prefix}y")

    def advance(self, epochs: int) -> None:
        """Train for a moment, but not past the end of epoch number `epochs`. Here: one step."""
        batch = self.order[self.position : self.position + self.batch_size]
        self.total += self.step(batch)
        self.position += len(batch)
        if self.position == self.count:
            self.losses.append(self.total / self.count)
            self.position, self.total = 0, 0.0
            if self.batch_size < self.count:
                self.reshuffle()

    def reshuffle(self) -> None:
        self.state = shuffle(self.order, self.count, self.state)

    def prepare(self) -> None:
        """Get ready for the first step. Plain Python has nothing to get ready,"""

    def refresh(self) -> None:
        """and nothing to bring up to date after the user's own code has run."""

    def step(self, batch: Sequence[int]) -> float:
        """One step down the batch's mean loss. Returns the sum of its losses."""
        for p in self.parameters:
            p.grad = 0.0
        total = 0.0
        for i in batch:
            # Gradients add up in the leaves, so one row's graph at a time is all we hold.
            loss = self.row_loss(self.data, i)
            (loss / len(batch)).backward()
            total += loss.data
            if not math.isfinite(total):
                raise diverged(f"the loss became {total} in epoch {len(self.losses) + 1}")
        self.optimizer.step()
        return total

    def mean_loss(self, data: Examples) -> float:
        count = len(data[0])
        return sum(self.row_loss(data, i).data for i in range(count)) / count

    def row_loss(self, data: Examples, i: int) -> Value:
        return blaming(f"row {i}", example_loss, self.model, self.loss, *self.example(data, i))

    def example(self, data: Examples, i: int) -> Sequence[Any]:
        return data[0][i], data[1][i]


def example_loss(model: Module, loss: Loss, x: Any, target: Any) -> Value:
    result = loss(model(x), target)
    if not isinstance(result, Value):
        raise TypeError(
            f"the loss must be one Value, got {type(result).__name__} {result!r:.60}. "
            "For max(0, z) write z.relu(), and for several terms use mean or total"
        )
    return result
