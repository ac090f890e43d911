"""One run of `fit`: it deals the rows out in batches to the loop in `nn.training`."""

from array import array
from collections.abc import Callable, Generator, Iterable, Iterator, MutableSequence, Sequence
from dataclasses import dataclass
from functools import cached_property

from engine import Value
from engine.plumbing.errors import blaming
from nn.checks.tables import Examples, fresh
from nn.fitting.guards import Guard, one_value
from nn.optimizers import Optimizer
from nn.training import Batch, Loss, Model, train_epoch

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


@dataclass
class Run:
    """Trains in plain Python. `jit=True` uses a subclass."""

    guard: Guard
    optimizer: Optimizer
    data: Examples
    batch_size: int
    state: int  # of the shuffling
    watched: bool  # whether anything looks at the model after each epoch
    callback: bool  # whether that is the user's own code

    def epochs(self, count: int, report: Callable[[int], object]) -> Generator[float, None, None]:
        """Train, and give each epoch's mean loss. `report` hears how many more rows are done."""
        order, size = array("i", range(len(self.data[0]))), self.batch_size

        def batches() -> Iterator[Sequence[int]]:
            for start in range(0, len(order), size):
                yield (rows := order[start : start + size])
                report(len(rows))

        self.guard.due = max(len(order), 3)  # it takes three calls to tell a weight from a state
        for _ in range(count):
            if size < len(order):
                self.state = shuffle(order, len(order), self.state)
            yield self.steps(batches())
            self.guard.due = max(self.guard.due, self.callback)  # which may have changed the model

    def steps(self, batches: Iterable[Sequence[int]]) -> float:
        """A step for each batch of row numbers. Returns the mean loss."""

        def examples(rows: Sequence[int]) -> Batch:
            for p in self.parameters[len(self.optimizer.params) :]:
                p.grad = 0.0  # the optimizer clears only its own
            return [(i, i) for i in rows]

        guard = self.guard
        pair = (guard.model, guard.loss) if guard.due else (guard.its_model, guard.its_loss)
        model, loss = by_number(*pair, self.data)
        return train_epoch(model, loss, self.optimizer, map(examples, batches))

    @cached_property
    def parameters(self) -> list[Value]:
        """The optimizer's, and then the rest of the model's."""
        own, trained = self.guard.own, self.optimizer.params
        return own if own == trained else list(dict.fromkeys([*trained, *own]))

    def mean_loss(self, data: Examples) -> float:
        model, loss = by_number(self.guard.its_model, self.guard.its_loss, data)
        return sum(loss(model(i), i).data for i in range(len(data[0]))) / len(data[0])


def by_number(model: Model, loss: Loss, data: Examples) -> tuple[Model, Loss]:
    """The same for a row's number, so that each call gets a new list, and an error says where."""
    X, y = data
    return (
        lambda i: blaming(i, model, fresh(X[i])),
        lambda outputs, i: one_value(blaming(i, loss, outputs, fresh(y[i]))),
    )
