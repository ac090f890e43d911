"""The training loop as native code: batches, both passes and the optimizer, step after step.

It is written like `kernels.py`, whose instructions it runs. `descent.py` sets it going.
"""

# ruff: noqa: RUF005 (numba joins tuples with +, not with *)

import math
from typing import Any, NamedTuple

import numpy as np

from engine.jit.kernels import execute, four
from engine.jit.simd import Pointer, alarm, pointer, read, skip, store

# `compiler.build` supplies these.
shuffle: Any = None
rule: Any = None
STATE: Any = None  # (0, 1, ...), with a number for the weights and one for each memory
SETTINGS: Any = None  # (0, 1, ...), with a number for the count of steps and one for each setting


class Job(NamedTuple):
    """The fields of `descend`."""

    random_state: int  # `descend` keeps this field up to date
    steps: int  # how many to take
    position: int  # how many rows of this epoch are done
    total_rows: int
    batch_size: int
    block_size: int  # how many rows the program takes at once
    x_width: int
    y_width: int

    # These are places in the program's `data` and `grads`.
    shared_size: int
    inputs_start: int
    results_start: int
    loss: int
    end: int

    # These are the addresses of arrays.
    X: int
    y: int
    order: int  # the numbers of the rows, as shuffled for this epoch
    settings: int  # the optimizer's count of steps, and then its settings
    totals: int  # for each epoch, the sum of its rows' losses
    passes: int  # the instructions that run forward and backward
    updates: int  # the instructions that move the weights


JOB_FIELDS = tuple(range(len(Job._fields)))
RANDOM_STATE = Job._fields.index("random_state")


def descend(data: Pointer, grads: Pointer, fields: Pointer) -> int:
    """Take the steps of a `Job`, and say how many went well before any met trouble."""
    job = Job(*read(fields, JOB_FIELDS))
    settings, totals = pointer((job.settings, job.totals), 0.0)
    passes, updates = pointer((job.passes, job.updates), 0)
    order = pointer(job.order, np.int32(0))
    is_shuffled = job.batch_size < job.total_rows
    is_one_block = not is_shuffled and job.total_rows <= job.block_size

    position = job.position
    epoch = 0
    for step in range(job.steps):
        if position == 0 and is_shuffled:
            fields[RANDOM_STATE] = shuffle(order, job.total_rows, fields[RANDOM_STATE])
        batch_end = min(position + job.batch_size, job.total_rows)
        batch_total = 0.0
        fine = True
        for k in range(job.shared_size):  # the weights' gradients add up over a batch's blocks
            grads[k] = 0.0

        for start in range(position, batch_end, job.block_size):
            if step == 0 or not is_one_block:  # otherwise the same rows are still in place
                load_block(data, job, order, start, batch_end)
            for k in range(job.results_start, job.end):
                grads[k] = 0.0
            used_lanes = min(job.block_size, batch_end - start)
            for lane in range(used_lanes):  # the loss of the batch is the mean of its rows'
                grads[job.loss + lane] = 1 / (batch_end - position)
            if not execute(data, grads, passes):
                fine = False
            for lane in range(used_lanes):
                batch_total += data[job.loss + lane]

        settings[0] += 1  # this is the optimizer's count of steps
        if not (fine and math.isfinite(batch_total)):
            return step
        if not execute(data, grads, updates):
            return step
        totals[epoch] += batch_total
        position = batch_end
        if position == job.total_rows:
            position = 0
            epoch += 1
    return job.steps


def load_block(data: Pointer, job: Job, order: Pointer, start: int, batch_end: int) -> None:
    """Copy the epoch's rows from `start` on into the lanes of the inputs.

    Four rows at a time fill memory in longer runs. Spare lanes repeat the batch's last row.
    """
    X, y = pointer((job.X, job.y), 0.0)
    x_start = job.inputs_start
    y_start = x_start + job.x_width * job.block_size
    for lane in range(0, job.block_size, 4):
        a, b, c, d = four(start + lane, batch_end, 1)
        if job.batch_size < job.total_rows:
            a, b, c, d = read(order, (a, b, c, d))
        for table, width, place in ((X, job.x_width, x_start), (y, job.y_width, y_start)):
            rows = skip(table, (a * width, b * width, c * width, d * width))
            lanes = skip(skip(data, place + lane), (0, 1, 2, 3))
            for column in range(width):
                store(lanes, column * job.block_size, read(rows, column))


def update(data: Pointer, grads: Pointer, fields: Pointer) -> bool:
    """The optimizer's rule, for a run of weights that lie side by side. The fields are:

    0, 1  where the run begins and ends
    2     the address of the optimizer's count of steps and its settings
    3…    the address of the weights, and then that of each of the optimizer's memories
    """
    start, end = read(fields, (0, 1))
    settings = read(pointer(fields[2], 0.0), SETTINGS)
    state = pointer(read(skip(fields, 3), STATE), 0.0)
    alarms = 0
    for i in range(start, end):
        old = read(state, i)
        weight = old[0]
        memory = old[1:]
        arguments = (weight, grads[i]) + memory + settings
        new = store(state, i, rule(*arguments))
        alarms |= alarm(sum(new))
    return alarms == 0
