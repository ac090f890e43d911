"""The training loop in native code: batches, both passes and the optimizer, step after step."""

import array
import math
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from engine.jit.compiler import build
from engine.jit.function import Arrays, JitFunction
from engine.jit.kernels import execute, four
from engine.jit.program import Floats, Program, addresses, assemble, zeros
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
        new = rule(*(old[:1] + read(grads, (i,)) + old[1:] + settings))
        alarms |= alarm(sum(store(state, i, new)))
    return not alarms


def descend(data: Any, grads: Any, fields: Any) -> int:
    """Take up to `steps` steps, and say how many went well. `Descent.attempt` lists the fields.

    The first field is the random state, which is kept up to date. `totals` has each epoch's loss.
    """
    position, steps, count, batch, x_size, y_size = read(fields, (1, 2, 3, 4, 5, 6))
    rows, inputs, loss, shared, results, size = read(fields, (7, 8, 9, 10, 11, 12))
    X, y, settings, totals = pointer(read(fields, (13, 14, 15, 16)), 0.0)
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
    return int(steps)


class Descent:
    """Lowers the mean of a recording's one output over batches of the rows of (X, y).

    `shuffle(order, count, state)` deals the rows anew, and gives the next random state.
    """

    loaded = False  # whether the newest weights are in native memory, and not in their Values
    step, total = 0, 0.0  # how many batches of this epoch are done, and the sum of their losses
    pace = 1  # the steps in a moment

    def __init__(self, arrays: Arrays, batch: int, shuffle: Callable[..., int], state: int) -> None:
        self.X, self.y = (np.ascontiguousarray(a, float).reshape(len(a), -1) for a in arrays)
        self.count, self.batch, self.shuffle, self.state = len(self.X), batch, shuffle, state
        self.order = np.arange(self.count if batch < self.count else 0, dtype=np.int32)

    def compile(self, recorded: JitFunction, optimizer: Any) -> None:
        """From now on, follow this recording, whose first parameters are the optimizer's `params`.

        Its `rule(weight, grad, *memory, step, *settings)` gives the new `(weight, *memory)`.
        """
        self.optimizer, self.parameters = optimizer, recorded.parameters
        self.program = program = Program(recorded, recorded.tape.parameters, self.batch)
        self.trained = program.parameters[: len(optimizer.params)]
        # The weights, and then each of the optimizer's memories, with the same places in all.
        self.moving = [program.data[: program.shared_size]]
        self.moving += [zeros(program.shared_size) for _ in optimizer.memory]
        self.settings = np.zeros(1 + len(optimizer.settings()))

        state, settings = tuple(range(len(self.moving))), tuple(range(len(self.settings)))
        kernel = build(update, rule=optimizer.rule, STATE=state, SETTINGS=settings)
        places, arrays = np.sort(self.trained), addresses(self.settings, *self.moving)
        runs = np.split(places, 1 + np.flatnonzero(np.diff(places) > 1))  # neighbours
        self.updates = assemble([kernel, run[0], run[-1] + 1, *arrays] for run in runs)
        self.layout = [program.rows, program.inputs, *program.outputs]
        self.layout += [program.shared_size, program.results, program.size]

    def load(self, weights: Sequence[float]) -> None:
        """Set every parameter, and read the optimizer's memory, steps so far, and settings."""
        self.program.data[self.program.parameters] = np.fromiter(weights, float, len(weights))
        self.settings[:] = self.optimizer.steps, *self.optimizer.settings()
        for kept, numbers in zip(self.moving[1:], self.optimizer.memory, strict=True):
            kept[self.trained] = numbers
        self.loaded = True

    def store(self, with_grads: bool = False) -> None:
        """Hand what has changed back to the optimizer, and perhaps the last step's gradients."""
        if self.loaded:
            weights, *memories = (numbers[self.trained] for numbers in self.moving)
            # An array of doubles reads like a list, but passes to and from NumPy in one piece.
            memory = [array.array("d", numbers.tobytes()) for numbers in memories]
            self.optimizer.commit(weights.tolist(), memory, int(self.settings[0]))
            self.loaded = False
            grads = self.program.grads[self.program.parameters].tolist() if with_grads else ()
            for p, grad in zip(self.parameters, grads, strict=False):
                p.grad = grad

    def advance(self, epochs: int, in_python: Callable[[Any], float]) -> tuple[int, list[float]]:
        """Train for a moment, but not past so many ends of an epoch.

        Gives how many rows that took, and the loss of each epoch that ended. A step that meets
        trouble is left to `in_python(batches)`, which gives the mean loss.
        """
        if not self.loaded:
            self.load([p.data for p in self.parameters])
        per_epoch, position = -(-self.count // self.batch), self.step * self.batch
        start = time.perf_counter()
        done, totals = self.attempt(min(self.pace, epochs * per_epoch - self.step))
        self.pace = 1 + int(done * MOMENT / (time.perf_counter() - start))
        if not done:
            rows = self.order[position:][: self.batch] if self.order.size else range(self.count)
            self.store()
            totals[0] += len(rows) * in_python([rows])
        ended, self.step = divmod(self.step + max(done, 1), per_epoch)
        self.total, losses = totals[ended], (totals[:ended] / self.count).tolist()
        return ended * self.count + self.step * self.batch - position, losses

    def attempt(self, steps: int) -> tuple[int, Floats]:
        """Stop short of a step that meets trouble. Gives how many went well, and epochs' totals."""
        program, X, y, totals = self.program, self.X, self.y, np.zeros(steps + 1)
        totals[0] = self.total
        sizes = self.step * self.batch, steps, self.count, self.batch, X.shape[1], y.shape[1]
        arrays = addresses(X, y, self.settings, totals, program.code, self.updates, self.order)
        fields = np.array([self.state, *sizes, *self.layout, *arrays], np.int64)

        changing, done = [*self.moving, self.settings], -1
        before, order = [part.copy() for part in changing], self.order.copy()
        try:
            done = program.run(build(descend, shuffle=self.shuffle), fields)
        finally:
            if done < steps:  # that step, or Ctrl-C, may have left the weights half moved
                for part, numbers in zip(changing, before, strict=True):
                    part[:] = numbers
        if 0 < done < steps:
            self.order[:] = order
            return self.attempt(done)
        self.state = int(fields[0])
        return done, totals
