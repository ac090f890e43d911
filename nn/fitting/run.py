"""`Run`: what one call of `fit` hands to the loop in `nn.training`.

That is the model, the loss and the batches. The first two are the user's own, wrapped so that the
guard can look at their graph, and so that an error names its row.
"""

from array import array
from collections.abc import Callable, Iterator, MutableSequence, Sequence
from typing import Any

from engine import Value
from engine.plumbing.errors import blaming
from nn.checks.tables import Examples
from nn.fitting import notes
from nn.fitting.evaluation import plain_layers
from nn.fitting.guards import Guard
from nn.fitting.logits import between_0_and_1, reader_of_logits
from nn.fitting.meaning import FirstRow, note_for
from nn.fitting.rows import cost_of, outputs_for
from nn.losses import binary_cross_entropy, cross_entropy, mse
from nn.training import Batch

PRIME = 2**31 - 1
OUR_LOSSES = (cross_entropy, binary_cross_entropy, mse)
FEWEST_CHECKS = 3  # it takes three calls to tell a weight from a state that is carried over


def shuffle(order: MutableSequence[int], count: int, state: int) -> int:
    """Shuffle in place (Fisher and Yates), and return the random generator's next state.

    `random.shuffle` cannot be compiled. This can, so `jit=True` sees the very same batches.
    """
    for i in range(count - 1, 0, -1):
        state = state * 48271 % PRIME  # Park and Miller's generator
        j = state * (i + 1) >> 31  # from 0 to i
        order[i], order[j] = order[j], order[i]
    return state


class Run:
    """The guard looks only at calls that training makes anyway, so dropout sees no others."""

    def __init__(
        self, guard: Guard, data: Examples, columns: list[str] | None, batch_size: int, seed: int
    ) -> None:
        self.guard = guard
        self.data = data
        self.columns = columns  # X's column names, if it has any
        self.batch_size = batch_size
        self.random_state = seed
        self.order: MutableSequence[int] = array("i")  # the row numbers, as last shuffled

        self.row = 0  # the number of the row that is being run
        self.rows_to_come: Iterator[int] = iter(())  # the numbers of the rest of its batch

        # Our own layers and losses build the same graph for all rows, so one check will do.
        self.is_plain_network = bool(plain_layers(guard.model))
        is_all_ours = self.is_plain_network and guard.loss in OUR_LOSSES
        self.checks_due = 1 if is_all_ours else max(len(data[0]), FEWEST_CHECKS)
        self.checks_done = 0

        self.note: notes.Note | None = None
        self.has_written_note = False
        self.may_be_squashed = False  # all logits seen so far lie between 0 and 1

    def model(self, x: Any) -> Any:
        """The user's model, run on the next row of the batch."""
        self.row = next(self.rows_to_come)
        self.guard.differentiating.forget()
        if self.checks_done < self.checks_due:
            self.guard.start_row()
        return blaming(self.row, outputs_for, self.guard.model, x)

    def loss(self, outputs: Any, target: Any) -> Value:
        """The user's loss. On the first rows the guard also looks at its graph."""
        if self.checks_done >= self.checks_due:
            return blaming(self.row, cost_of, self.guard.loss, outputs, target)
        values, cost = blaming(self.row, self.guard.checked_loss, outputs, target)
        if self.checks_done == 0:
            self.learn_from(FirstRow(values, cost, self.guard.row_start))
        self.may_be_squashed = self.may_be_squashed and between_0_and_1(values)
        self.checks_done += 1
        if self.checks_done == min(self.batch_size, self.checks_due):  # before the first step
            self.guard.check_optimizer()
        return cost

    def batches(self, after_each: Callable[[int], object]) -> Iterator[Batch]:
        """One epoch's batches. `after_each` is told how many rows each step took."""
        count = len(self.data[0])
        if not self.order:
            self.order = array("i", range(count))
        if self.batch_size < count:
            self.random_state = shuffle(self.order, count, self.random_state)
        for start in range(0, count, self.batch_size):
            rows = self.order[start : start + self.batch_size]
            yield self.batch(rows)
            after_each(len(rows))

    def batch(self, rows: Sequence[int]) -> Batch:
        """The examples with these row numbers, which `model` must be given next, in this order."""
        guard = self.guard
        for p in guard.parameters[len(guard.optimizer.params) :]:
            p.grad = 0.0  # the optimizer clears only its own
        self.rows_to_come = iter(rows)
        X, y = self.data
        return [(X[i], y[i]) for i in rows]

    def check_first_row(self) -> None:
        """Show the guard a row without training on it, for a loop that never calls the model."""
        [(x, target)] = self.batch([0])
        values, cost = blaming(0, self.guard.checked_loss, self.model(x), target)
        self.learn_from(FirstRow(values, cost, self.guard.row_start))
        self.checks_done += 1

    def check_again(self) -> None:
        """Look at one more row, since the user's callback may have changed the model."""
        self.checks_due = max(self.checks_due, self.checks_done + 1)

    def mean_loss(self, data: Examples) -> float:
        X, y = data
        return sum(blaming(i, self.guard.cost, X[i], y[i]).data for i in range(len(X))) / len(X)

    def learn_from(self, row: FirstRow) -> None:
        """Work out what the outputs will mean, and whether to watch for a hand-written sigmoid."""
        guard = self.guard
        # The guard's set usually has just the model's weights, and a second one would be large.
        own = guard.known if guard.parameters is guard.own else set(guard.own)
        self.note = note_for(guard.model, guard.loss, self.data, row, own)
        if not self.is_plain_network and between_0_and_1(row.outputs):
            self.may_be_squashed = reader_of_logits(guard.loss, row.outputs, row.cost) is not None

    def write_notes(self) -> None:
        """After a step: tell `predict` and `save` what is now true of the model."""
        if not self.has_written_note:
            self.has_written_note = True
            notes.write(self.guard.model, "_note", self.note)
            if self.columns:
                notes.write(self.guard.model, "input_columns", self.columns)
        self.write_outside_weights()

    def write_outside_weights(self) -> None:
        """Tell `save` of the trained weights that the model uses but does not hold."""
        model = self.guard.model
        if self.guard.outside:
            earlier = getattr(model, "_outside", ())
            notes.write(model, "_outside", frozenset(self.guard.outside).union(earlier))
            self.guard.outside.clear()

    def close(self) -> None:
        """After the last step, or an error: leave no gradient behind."""
        for p in (*self.guard.parameters, *self.guard.others):
            p.grad = 0.0
        self.write_outside_weights()
