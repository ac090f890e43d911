"""`Descent`: train in native code for a moment at a time, and hand any trouble back to Python."""

import array
import math
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from engine.jit.compiler import build
from engine.jit.function import Arrays, JitFunction
from engine.jit.memory import Floats, address_of, aligned_zeros
from engine.jit.program import Program, assemble
from engine.jit.training_kernels import RANDOM_STATE, Job, descend, update
from engine.value import Value

MOMENT = 0.1  # seconds in native code, between chances to show progress and to hear Ctrl-C


class Optimizer(Protocol):
    """What `Descent` needs of an optimizer from `nn`, which the engine may not import.

    `rule(weight, grad, *memory, step, *settings)` gives the new `(weight, *memory)`.
    """

    params: list[Value]
    memory: Sequence[Sequence[float]]
    steps: int
    rule: Callable[..., tuple[float, ...]]

    def settings(self) -> Sequence[float]: ...

    def commit(self, weights: list[float], memory: Sequence[Sequence[float]], steps: int) -> None:
        """Store the outcome of whole steps."""


class Attempt(NamedTuple):
    """What came of some native steps."""

    steps_done: int
    totals: Floats  # the sum of the rows' losses, for this epoch and for each later one


class Descent:
    """Lowers the mean of a function's one output over batches of the rows of (X, y).

    `shuffle(order, count, state)` deals the rows anew, and gives the next random state.
    """

    def __init__(self, arrays: Arrays, batch: int, shuffle: Callable[..., int], state: int) -> None:
        X, y = arrays
        self.X = as_matrix(X)
        self.y = as_matrix(y)
        self.total_rows = len(self.X)
        self.batch_size = batch
        self.steps_per_epoch = math.ceil(self.total_rows / batch)

        self.shuffle = shuffle
        self.random_state = state
        self.is_shuffled = batch < self.total_rows  # one batch of all the rows needs no order
        self.order = np.arange(self.total_rows if self.is_shuffled else 0, dtype=np.int32)

        self.loaded = False  # whether the newest weights are in native memory, not in their Values
        self.step = 0  # how many batches of this epoch are done
        self.epoch_total = 0.0  # the sum of their rows' losses
        self.steps_per_moment = 1

    def compile(self, function: JitFunction, optimizer: Optimizer) -> None:
        """From now on, follow this function, whose first parameters are the optimizer's."""
        self.optimizer = optimizer
        self.parameters = function.parameters
        self.program = Program(function, function.tape.parameters, self.batch_size)
        self.trained_places = self.program.parameter_places[: len(optimizer.params)]

        # A weight has the same place in each of the optimizer's memories as among the weights.
        size = self.program.shared_size
        self.weights = self.program.data[:size]
        self.memories = [aligned_zeros(size) for _ in optimizer.memory]
        self.settings = np.zeros(1 + len(optimizer.settings()))  # the count of steps comes first
        self.updates = self.assemble_updates()

    def assemble_updates(self) -> NDArray[np.int64]:
        """An `update` instruction for each run of trained weights that lie side by side."""
        state = [self.weights, *self.memories]
        kernel = build(
            update,
            rule=self.optimizer.rule,
            STATE=tuple(range(len(state))),
            SETTINGS=tuple(range(len(self.settings))),
        )
        addresses = [address_of(numbers) for numbers in (self.settings, *state)]
        places = np.sort(self.trained_places)
        after_gaps = 1 + np.flatnonzero(np.diff(places) > 1)
        runs = np.split(places, after_gaps)
        return assemble([kernel, run[0], run[-1] + 1, *addresses] for run in runs)

    def load(self, weights: Sequence[float]) -> None:
        """Set every parameter, and read the optimizer's memory, steps so far, and settings."""
        program = self.program
        program.data[program.parameter_places] = np.fromiter(weights, float, len(weights))
        self.settings[:] = [self.optimizer.steps, *self.optimizer.settings()]
        for memory, numbers in zip(self.memories, self.optimizer.memory, strict=True):
            memory[self.trained_places] = numbers
        self.loaded = True

    def store(self, with_grads: bool = False) -> None:
        """Hand what has changed back to the optimizer, and perhaps the last step's gradients."""
        if not self.loaded:
            return
        places = self.trained_places
        weights = self.weights[places].tolist()
        # An array of doubles reads like a list, but passes to and from NumPy in one piece.
        memories = [array.array("d", memory[places].tobytes()) for memory in self.memories]
        steps = int(self.settings[0])
        self.optimizer.commit(weights, memories, steps)
        self.loaded = False
        if with_grads:
            grads = self.program.grads[self.program.parameter_places].tolist()
            for p, grad in zip(self.parameters, grads, strict=True):
                p.grad = grad

    def advance(self, epochs: int, in_python: Callable[[Any], float]) -> tuple[int, list[float]]:
        """Train for a moment, but not past so many ends of an epoch.

        Gives how many rows that took, and the loss of each epoch that ended. A step that meets
        trouble is left to `in_python(batches)`, which gives the mean loss.
        """
        if not self.loaded:
            self.load([p.data for p in self.parameters])
        old_position = self.position()
        steps_left = epochs * self.steps_per_epoch - self.step

        started = time.perf_counter()
        steps_done, totals = self.attempt(min(self.steps_per_moment, steps_left))
        seconds = time.perf_counter() - started
        self.steps_per_moment = 1 + int(steps_done * MOMENT / seconds)

        if steps_done == 0:
            rows = self.next_batch()
            self.store()
            totals[0] += len(rows) * in_python([rows])
            steps_done = 1

        epochs_ended, self.step = divmod(self.step + steps_done, self.steps_per_epoch)
        self.epoch_total = totals[epochs_ended]
        losses = totals[:epochs_ended] / self.total_rows
        rows_done = epochs_ended * self.total_rows + self.position() - old_position
        return rows_done, losses.tolist()

    def position(self) -> int:
        """How many rows of this epoch are done."""
        return self.step * self.batch_size

    def next_batch(self) -> range | NDArray[np.int32]:
        """The numbers of the rows for the step that comes next."""
        if not self.is_shuffled:
            return range(self.total_rows)
        start = self.position()
        return self.order[start : start + self.batch_size]

    def attempt(self, steps: int) -> Attempt:
        """Take so many steps natively, but stop short of one that meets trouble."""
        totals = np.zeros(steps + 1)
        totals[0] = self.epoch_total
        fields = np.array(self.job(steps, totals), np.int64)

        changing = [self.weights, *self.memories, self.settings]
        backups = [numbers.copy() for numbers in changing]
        old_order = self.order.copy()
        steps_done = 0
        try:
            steps_done = self.program.run(build(descend, shuffle=self.shuffle), fields)
        finally:
            if steps_done < steps:  # a bad step, or Ctrl-C, may have left the weights half moved
                for numbers, backup in zip(changing, backups, strict=True):
                    numbers[:] = backup

        if 0 < steps_done < steps:  # the good steps were undone too, so they are taken again
            self.order[:] = old_order
            return self.attempt(steps_done)
        self.random_state = int(fields[RANDOM_STATE])
        return Attempt(steps_done, totals)

    def job(self, steps: int, totals: Floats) -> Job:
        program = self.program
        return Job(
            random_state=self.random_state,
            steps=steps,
            position=self.position(),
            total_rows=self.total_rows,
            batch_size=self.batch_size,
            block_size=program.rows,
            x_width=self.X.shape[1],
            y_width=self.y.shape[1],
            shared_size=program.shared_size,
            inputs_start=program.inputs_start,
            results_start=program.results_start,
            loss=program.output_places[0],
            end=len(program.data),
            X=address_of(self.X),
            y=address_of(self.y),
            order=address_of(self.order),
            settings=address_of(self.settings),
            totals=address_of(totals),
            passes=address_of(program.code),
            updates=address_of(self.updates),
        )


def as_matrix(rows: NDArray[np.number]) -> Floats:
    """The rows as floats that follow one another in memory, as native code reads them."""
    return np.ascontiguousarray(rows, float).reshape(len(rows), -1)
