"""The training loop in native code: batches, both passes and the optimizer, step after step."""

import array
import math
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from engine.jit.compiler import build
from engine.jit.kernels import execute, four
from engine.jit.program import Floats, Program, assemble, zeros
from engine.jit.recorded import Arrays, Recorded
from engine.jit.simd import alarm, pointer, read, skip, store

MOMENT = 0.1  # seconds in native code, between chances to show progress and to hear Ctrl-C

# `compiler.build` supplies these.
shuffle: Any = None
rule: Any = None
STATE: Any = None  # (0, 1, ...): one for the weights, and one for each memory
SETTINGS: Any = None  # the same, one for the step and one for each setting


def update(data: Any, grads: Any, fields: Any) -> bool:
    """The optimizer's rule, for a run of weights."""
    settings, alarms = read(pointer(fields[2], 0.0), SETTINGS), 0
    state = pointer(read(skip(fields, 3), STATE), 0.0)
    for i in range(fields[0], fields[1]):
        old = read(state, i)
        new = rule(*((old[0], grads[i]) + old[1:] + settings))
        alarms |= alarm(sum(store(state, i, new)))
    return not alarms


def descend(data: Any, grads: Any, fields: Any) -> int:
    """Take up to `steps` steps, and say how many went well. `Descent` lists the fields."""
    position, steps, count, batch, x_size, y_size = read(fields, (1, 2, 4, 5, 6, 7))
    rows, inputs, loss, shared, results, size = read(fields, (8, 9, 10, 11, 12, 13))
    totals, X, y, settings = pointer(read(fields, (3, 14, 15, 16)), 0.0)
    passes, updates = pointer(read(fields, (17, 18)), 0)
    order = pointer(fields[19], np.int32(0))
    for step in range(steps):
        if position == 0 and batch < count:
            fields[0] = shuffle(order, count, fields[0])
        end, total, fine = min(position + batch, count), 0.0, True
        for k in range(shared):  # the weights' gradients add up over a batch's blocks
            grads[k] = 0.0
        for start in range(position, end, rows):
            if step == 0 or min(batch, rows) < count:  # else the same rows are still in place
                for lane in range(0, rows, 4):  # four rows at a time fill memory in longer runs
                    a, b, c, d = four(start + lane, end, 1)  # spare lanes repeat the last row
                    if batch < count:
                        a, b, c, d = read(order, (a, b, c, d))
                    for table, width, at in ((X, x_size, 0), (y, y_size, x_size)):
                        sources = skip(table, (a * width, b * width, c * width, d * width))
                        lanes = skip(skip(data, inputs + at * rows + lane), (0, 1, 2, 3))
                        for k in range(width):
                            store(lanes, k * rows, read(sources, k))
            for k in range(results, size):
                grads[k] = 0.0
            live = min(rows, end - start)
            for lane in range(live):
                grads[loss + lane] = 1 / (end - position)
            fine &= execute(data, grads, passes)
            for lane in range(live):
                total += data[loss + lane]
        settings[0] += 1
        if not (fine and abs(total) < math.inf and execute(data, grads, updates)):
            return step
        totals[0] += total
        position, totals = (end, totals) if end < count else (0, skip(totals, 1))
    return steps


class Descent:
    """Lowers the mean of a recording's one output over batches of the rows of (X, y).

    `shuffle(order, count, state)` deals the rows anew, and gives the next random state.
    """

    def __init__(self, arrays: Arrays, batch: int, shuffle: Callable[..., int], state: int) -> None:
        self.X, self.y = (np.ascontiguousarray(a, float).reshape(len(a), -1) for a in arrays)
        self.count, self.batch, self.shuffle, self.state = len(self.X), batch, shuffle, state
        self.order = np.arange(self.count if batch < self.count else 0, dtype=np.int32)
        self.step, self.total = 0, 0.0  # the batches of this epoch that are done, and their loss
        self.pace = 1  # the steps that fit in a moment

    def compile(self, recorded: Recorded, rule: Callable[..., Any], *sizes: int) -> None:
        """`rule(weight, grad, *memory, step, *settings)` gives the new `(weight, *memory)`.

        `sizes`: to how many of the first parameters it applies, its memories and its settings.
        """
        trained, memories, settings = sizes
        self.program = program = Program(recorded, recorded.tape.parameters, self.batch)
        self.trained, shared = program.parameters[:trained], program.shared_size
        # The weights, and then each memory of them, with the same places in all.
        self.moving = [program.data[:shared], *(zeros(shared) for _ in range(memories))]
        self.settings = np.zeros(1 + settings)

        shape = {"STATE": tuple(range(1 + memories)), "SETTINGS": tuple(range(1 + settings))}
        kernel, places = build(update, rule=rule, **shape), np.sort(self.trained)
        runs = np.split(places, 1 + np.flatnonzero(np.diff(places) > 1))  # neighbours
        memory = addresses(self.settings, *self.moving)
        self.updates = assemble([kernel, run[0], run[-1] + 1, *memory] for run in runs)
        self.layout = [self.count, self.batch, self.X.shape[1], self.y.shape[1], program.rows]
        self.layout += [program.inputs, *program.outputs, shared, program.results, program.size]
        self.layout += addresses(
            self.X, self.y, self.settings, program.code, self.updates, self.order
        )

    def load(self, weights: Sequence[float], memory: Sequence[Any], *settings: float) -> None:
        """Set every parameter, the optimizer's memory, its steps so far, and its settings."""
        self.program.data[self.program.parameters] = np.fromiter(weights, float, len(weights))
        self.settings[:] = settings
        for kept, numbers in zip(self.moving[1:], memory, strict=True):
            kept[self.trained] = numbers

    def outcome(self) -> tuple[list[float], list[Any], int]:
        """The trained weights, the optimizer's memory, and its steps so far."""
        weights, *memory = (numbers[self.trained] for numbers in self.moving)
        # An array of doubles reads like a list, but passes to and from NumPy in one piece.
        memory = [array.array("d", numbers.tobytes()) for numbers in memory]
        return weights.tolist(), memory, int(self.settings[0])

    def advance(self, epochs: int, in_python: Callable[[Any], float]) -> tuple[int, list[float]]:
        """Train for a moment, but not past so many ends of an epoch.

        Gives how many rows that took, and the loss of each epoch that ended. A step that meets
        trouble is left to `in_python(rows)`, which gives their mean loss.
        """
        per_epoch, position = -(-self.count // self.batch), self.step * self.batch
        start = time.perf_counter()
        done, totals = self.attempt(min(self.pace, epochs * per_epoch - self.step))
        self.pace = 1 + int(done * MOMENT / (time.perf_counter() - start))
        if not done:
            rows = self.order[position:][: self.batch] if self.order.size else range(self.count)
            totals[0] += len(rows) * in_python(rows)
        ended, self.step = divmod(self.step + max(done, 1), per_epoch)
        self.total, losses = totals[ended], (totals[:ended] / self.count).tolist()
        return ended * self.count + self.step * self.batch - position, losses

    def attempt(self, steps: int) -> tuple[int, Floats]:
        """Stop short of a step that meets trouble. Gives how many went well, and epochs' totals."""
        totals, done = np.zeros(steps + 1), -1
        totals[0] = self.total
        given = [self.state, self.step * self.batch, steps, *addresses(totals)]
        fields, changing = np.array([*given, *self.layout], np.int64), [*self.moving, self.settings]
        before, order = [part.copy() for part in changing], self.order.copy()
        try:
            done = self.program.run(build(descend, shuffle=self.shuffle), fields)
        finally:
            if done < steps:  # that step, or Ctrl-C, may have left the weights half moved
                for part, numbers in zip(changing, before, strict=True):
                    part[:] = numbers
        if 0 < done < steps:
            self.order[:] = order
            return self.attempt(done)
        self.state = int(fields[0])
        return done, totals


def addresses(*arrays: Any) -> list[int]:
    return [array.ctypes.data for array in arrays]
