"""The training loop in native code: batches, both passes and the optimizer, step after step."""

import array
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numba import int32, int64, types

from engine.jit import kernels
from engine.jit.compiler import build
from engine.jit.kernels import execute
from engine.jit.program import Program, assemble
from engine.jit.recorded import Arrays, Recorded
from engine.jit.simd import FLOATS, INTS, gather, scatter

ORDER = types.CPointer(int32)
SIGNATURE = int64(FLOATS, FLOATS, INTS, INTS, FLOATS, FLOATS, ORDER, INTS, INTS, FLOATS, int64)

shuffle: Any = None  # `compiler.build` supplies it


def row_numbers(order: Any, shuffled: bool, i: int, last: int) -> tuple[int, int, int, int]:
    """The four rows from place i on. Spare lanes repeat the last row."""
    a, b, c, d = min(i, last), min(i + 1, last), min(i + 2, last), min(i + 3, last)
    if shuffled:
        return int64(order[a]), int64(order[b]), int64(order[c]), int64(order[d])
    return a, b, c, d


def descend(
    data: Any,
    grads: Any,
    passes: Any,
    updates: Any,
    X: Any,
    y: Any,
    order: Any,
    layout: Any,
    cursor: Any,
    totals: Any,
    steps: int,
) -> int:
    """Take up to `steps` steps, and say how many went well. See `Descent` for the arguments."""
    count, batch, x_size, y_size, rows = gather(layout, (0, 1, 2, 3, 4), 0)
    inputs, loss, shared, results, size, step_number = gather(layout, (5, 6, 7, 8, 9, 10), 0)
    for step in range(steps):
        position, state, epoch = gather(cursor, (0, 1, 2), 0)
        end, total, fine = min(position + batch, count), 0.0, True
        for k in range(shared):  # the weights' gradients add up over a batch's blocks
            grads[k] = 0.0
        for start in range(position, end, rows):
            live = min(rows, end - start)
            if step == 0 or min(batch, rows) < count:  # else the same rows are still in place
                for lane in range(0, rows, 4):  # four rows at a time fill memory in longer runs
                    a, b, c, d = row_numbers(order, batch < count, start + lane, start + live - 1)
                    for table, width, at in ((X, x_size, 0), (y, y_size, x_size)):
                        places = a * width, b * width, c * width, d * width
                        for k in range(width):
                            four = gather(table, places, k)
                            scatter(data, (0, 1, 2, 3), inputs + (at + k) * rows + lane, four)
            for k in range(results, size):
                grads[k] = 0.0
            for lane in range(live):
                grads[loss + lane] = 1 / (end - position)
            fine &= execute(data, grads, passes)
            for lane in range(live):
                total += data[loss + lane]
        data[step_number] += 1
        if not (fine and abs(total) < math.inf and execute(data, grads, updates)):
            return step
        totals[epoch] += total
        cursor[0] = end % count
        if end == count:
            cursor[1] = shuffle(order, count, state) if batch < count else state
            cursor[2] = epoch + 1
    return steps


class Descent:
    """Lowers the mean of a tape's one output over batches of the rows of (X, y).

    `rule(weight, grad, *memory, step, *settings)` gives the new `(weight, *memory)` for each
    of the first `trained` parameters. `shuffle(order, count, state)` gives the next state.
    """

    def __init__(
        self,
        recorded: Recorded,
        arrays: Arrays,
        batch: int,
        rule: Callable[..., tuple[float, ...]],
        trained: int,
        memories: int,
        settings: int,
        shuffle: Callable[..., int],
    ) -> None:
        program = Program(recorded, recorded.tape.parameters, batch)
        shared, size = program.shared_size, program.size
        # After the program's own data: a copy of the shared part for each memory, then settings.
        starts = [0, *(size + k * shared for k in range(memories))]
        self.shared, self.spare, self.settings = shared, size, size + memories * shared
        self.data, self.grads = program.memory(spare=memories * shared + 1 + settings)
        self.parameters = program.parameters
        self.state = np.add.outer(starts, program.parameters[:trained])

        shape = {"PLACES": tuple(range(1 + memories)), "SETTINGS": tuple(range(1 + settings))}
        update = build(kernels.update, rule=rule, **shape)
        updates = []
        places = np.sort(self.state[0])
        for run in np.split(places, 1 + np.flatnonzero(np.diff(places) > 1)):  # neighbours
            fields = [len(run), self.settings, *(run[0] + start for start in starts)]
            updates.append([update.address, *fields])

        X, y = (np.ascontiguousarray(a, float).reshape(len(a), -1) for a in arrays)
        self.fixed = program.code, assemble(updates), X, y
        layout = [len(X), batch, X.shape[1], y.shape[1], program.rows, program.inputs]
        layout += [*program.outputs, shared, program.results, size, self.settings]
        self.layout = np.array(layout, np.int64)
        self.descend = partial(program.in_python.call, build(descend, SIGNATURE, shuffle=shuffle))
        self.shuffle = build(shuffle, int64(ORDER, int64, int64))

    def load(self, weights: Sequence[float], memory: Sequence[Any], *settings: float) -> None:
        """Set every parameter, the optimizer's memory, its steps so far, and its settings."""
        self.data[self.parameters] = np.fromiter(weights, float, len(weights))
        self.data[self.settings :] = settings
        for places, numbers in zip(self.state[1:], memory, strict=True):
            self.data[places] = numbers

    def run(self, order: Any, cursor: Any, totals: Any, steps: int) -> int:
        """Take up to `steps` steps, stopping short of one that meets trouble. Gives how many.

        `cursor` is (place in the epoch, random state, epoch); `totals` has each epoch's loss.
        """
        changing = self.data[: self.shared], self.data[self.spare :], order, cursor, totals
        before = [part.copy() for part in changing]
        arguments = self.data, self.grads, *self.fixed, order, self.layout, cursor, totals
        done = -1
        try:
            done = self.descend(*arguments, steps)
        finally:
            if done < steps:  # that step, or Ctrl-C, may have left the weights half moved
                for part, numbers in zip(changing, before, strict=True):
                    part[:] = numbers
        return self.descend(*arguments, done) if 0 < done < steps else done

    def outcome(self) -> tuple[list[float], list[Any], int]:
        """The trained weights, the optimizer's memory, and its steps so far."""
        weights, *memory = self.data[self.state]
        # An array of doubles reads like a list, but passes to and from NumPy in one piece.
        memory = [array.array("d", numbers.tobytes()) for numbers in memory]
        return weights.tolist(), memory, int(self.data[self.settings])
