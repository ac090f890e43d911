"""One run of `fit`: it deals the rows out in batches to the loop in `nn.training`."""

from array import array
from collections.abc import Callable, Iterable, Iterator, MutableSequence, Sequence
from dataclasses import dataclass

from engine import Value
from engine.plumbing.errors import blaming
from nn.checks.tables import Examples
from nn.fitting.guards import Guard
from nn.fitting.meaning import after_fit
from nn.fitting.prediction import plain_layers
from nn.losses import binary_cross_entropy, cross_entropy, mse
from nn.training import Batch, train_epoch

PRIME = 2**31 - 1
OUR_LOSSES = (cross_entropy, binary_cross_entropy, mse)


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
    """Trains in plain Python. `jit=True` uses a subclass.

    The guard looks only into calls that training makes anyway, so dropout sees no others.
    """

    guard: Guard
    data: Examples
    held_out: Examples  # or (), if there are none
    batch_size: int
    state: int  # of the shuffling
    callback: bool  # whether the user's own code runs after each epoch
    report: Callable[[int, list[float]], None]  # hears of more rows done, and of epochs' losses
    seen = due = 0  # how many calls the guard has looked into, and how many it is to

    def __post_init__(self) -> None:
        self.order = array("i", range(len(self.data[0])))
        # Our own parts build one graph for all rows. Else three calls tell a weight from a state.
        is_ours = self.guard.loss in OUR_LOSSES and plain_layers(self.guard.model)
        self.due = 1 if is_ours else max(len(self.order), 3)

    def train(self, epochs: int) -> None:
        """Go on for so many epochs. Between calls the model may be looked at, and changed."""
        if self.callback:  # which may have changed the model
            self.due = max(self.due, self.seen + 1)
        for _ in range(epochs):
            self.report(0, [self.steps(self.batches())])

    def batches(self) -> Iterator[Sequence[int]]:
        """One epoch's row numbers."""
        order, size = self.order, self.batch_size
        if size < len(order):
            self.state = shuffle(order, len(order), self.state)
        for start in range(0, len(order), size):
            yield (rows := order[start : start + size])
            self.report(len(rows), [])

    def steps(self, batches: Iterable[Sequence[int]]) -> float:
        """A step for each batch of row numbers. Returns the mean loss."""
        optimizer = self.guard.optimizer

        def examples(rows: Sequence[int]) -> Batch:
            for p in self.guard.parameters[len(optimizer.params) :]:
                p.grad = 0.0  # the optimizer clears only its own
            return [(i, None) for i in rows]

        # To the loop the model is all the way from a row's number to its loss.
        return train_epoch(self.cost, lambda cost, _: cost, optimizer, map(examples, batches))

    def cost(self, i: int) -> Value:
        if self.seen >= self.due:
            return blaming(i, self.guard.cost, self.data[0][i], self.data[1][i])
        cost = self.checked_cost(i)
        if self.seen == min(self.batch_size, self.due):
            self.guard.check_optimizer()
        return cost

    def checked_cost(self, i: int) -> Value:
        guard, (X, y) = self.guard, self.data
        outputs, cost = blaming(i, guard.checked, X[i], y[i])
        if not self.seen:
            means = after_fit(guard.model, guard.loss, outputs, cost, y, len(guard.own))
            guard.notes["output_meaning"] = means
        self.seen += 1
        return cost

    def held_out_loss(self) -> float:
        X, y = self.held_out
        return sum(blaming(i, self.guard.cost, X[i], y[i]).data for i in range(len(X))) / len(X)
