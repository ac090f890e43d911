"""One run of `fit`: it deals the rows out in batches to the loop in `nn.training`."""

from array import array
from collections.abc import Callable, Generator, Iterator, MutableSequence, Sequence
from dataclasses import dataclass
from typing import Any

from engine import Value
from engine.plumbing.errors import blaming
from nn.checks import tables
from nn.checks.arguments import Seed, generator
from nn.checks.tables import Examples as Examples
from nn.fitting.guards import Guard, one_value
from nn.module import Module
from nn.optimizers import Optimizer
from nn.training import Loss as Loss
from nn.training import train_epoch, train_step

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
    """Trains in plain Python. `jit=True` uses a subclass."""

    table: Callable[[Any, str], Any] = staticmethod(tables.table)

    def __init__(
        self,
        model: Module,
        loss: Loss,
        optimizer: Optimizer,
        own: list[Value],
        data: Examples,
        batch_size: int,
        seed: Seed,
        watched: bool,
        callback: bool,
    ) -> None:
        self.model, self.loss, self.optimizer, self.data = model, loss, optimizer, data
        same = optimizer.params == own  # the usual case, and quick to tell
        self.parameters = own if same else list(dict.fromkeys([*optimizer.params, *own]))
        self.watched = watched  # whether anything looks at the model after each epoch
        self.callback = callback  # whether that is the user's own code
        self.count = len(data[0])
        self.batch_size = min(batch_size, self.count)
        self.state = generator(seed).randrange(1, PRIME)
        self.order: Any = range(self.count)
        if self.batch_size < self.count:
            self.order = array("i", self.order)
        self.guard = Guard(model, loss, own)
        self.place = Place()

    def epochs(self, count: int, report: Callable[[int], object]) -> Generator[float, None, None]:
        """Train, and give each epoch's mean loss. `report` hears how many more rows are done."""
        for _ in range(count):
            if self.batch_size < self.count:
                self.state = shuffle(self.order, self.count, self.state)
            yield self.through(train_epoch, self.batches(report))

    def step(self, rows: Sequence[int]) -> float:
        """One step on the rows with these numbers. Returns the sum of their losses."""
        return self.through(train_step, Batch(self, rows))

    def batches(self, report: Callable[[int], object]) -> Iterator["Batch"]:
        for start in range(0, self.count, self.batch_size):
            yield (batch := Batch(self, self.order[start : start + self.batch_size]))
            report(len(batch))

    def through(self, loop: Callable[..., float], work: object) -> float:
        place: Any = self.place
        return blaming(place, loop, self.guard.model, self.guard.loss, self.optimizer, work)

    def mean_loss(self, data: Examples) -> float:
        rows, model, loss = range(len(data[0])), self.model, self.loss
        losses = (
            blaming(f"row {i}", example_loss, model, loss, *self.example(data, i)) for i in rows
        )
        return sum(value.data for value in losses) / len(rows)

    def example(self, data: Examples, i: int) -> Sequence[Any]:
        return tables.fresh(data[0][i]), tables.fresh(data[1][i])


@dataclass
class Place:
    """Where the loop is now, for an error to start with."""

    row: int | None = None

    def __str__(self) -> str:
        return "the optimizer" if self.row is None else f"row {self.row}"


@dataclass
class Batch:
    """Gives fresh examples one at a time, and keeps the run's place."""

    run: Run
    rows: Sequence[int]

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Sequence[Any]]:
        run = self.run
        for frozen in run.parameters[len(run.optimizer.params) :]:
            frozen.grad = 0.0  # the optimizer clears only its own
        for i in self.rows:
            run.place.row = i
            yield run.example(run.data, i)
        run.place.row = None


def example_loss(model: Callable[[Any], Any], loss: Loss, x: Any, target: Any) -> Value:
    return one_value(loss(model(x), target))
