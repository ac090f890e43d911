"""A function's values and gradients over many rows."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.derivatives import reverse_mode
from engine.jit import kernels
from engine.jit.compiler import build
from engine.jit.function import Arrays, JitFunction, Rows
from engine.jit.program import Floats, Program
from engine.plumbing.errors import blaming
from engine.tape.placeholders import outputs_of
from engine.value import Value, as_values


class Gradients(NamedTuple):
    """What `value_and_grad` found."""

    values: Floats  # f of each row
    inputs: Floats  # inputs[r, i]: the gradient of row r's value for its input i
    params: Floats  # for each parameter, the gradient of the sum of all the values


def evaluate(f: Callable[..., Value | Iterable[Value]], rows: ArrayLike) -> Floats:
    """`f(*row)` for each row: one number a row or, if `f` returns several, a row of them.

    >>> evaluate(lambda a, b: a * b + 1, [[1, 2], [3, 4]])
    array([ 3., 13.])
    """
    table = replay_of(f, rows).run().values
    return table[:, 0] if table.shape[1] == 1 else table


def value_and_grad(
    f: Callable[..., Value], rows: ArrayLike, params: Iterable[Value] = ()
) -> Gradients:
    """`f(*row)` for each row, with its gradients for the inputs and for the Values in `params`.

    No `grad` changes. Each call records `f` anew, so it always sees the present numbers.

    >>> slope = Value(2)
    >>> found = value_and_grad(lambda x: slope * x * x, [1, 3], [slope])
    >>> found.values, found.inputs[:, 0], found.params
    (array([ 2., 18.]), array([ 4., 12.]), array([10.]))
    """
    params = list(params)
    if not all(isinstance(p, Value) and p.op is None for p in params):
        raise TypeError(f"params must be leaf Values, got {params!r:.80}")
    place = {p: i for i, p in enumerate(dict.fromkeys(params))}
    replay = replay_of(f, rows, list(place), backward=True)
    if (count := len(replay.program.outputs)) != 1:
        raise ValueError(f"f must return 1 Value, got {count}")
    values, inputs, sums = replay.run()
    return Gradients(values[:, 0], inputs, sums[[place[p] for p in params]])


def replay_of(
    f: Callable[..., Any], rows: ArrayLike, params: Sequence[Value] = (), backward: bool = False
) -> "Replay":
    table = as_table(rows)
    # f gets Values even in plain Python, so it cannot tell the two apart: a short audit will do.
    some = table[:: 1 + len(table) // 64]
    outputs_of(blaming(0, call_with_values, f, table[0].tolist()))
    return Replay(JitFunction(partial(call_with_values, f), [some], params), [table], backward)


def call_with_values(f: Callable[..., Any], row: Sequence[Value | float]) -> Any:
    return f(*as_values(row))


def as_table(rows: ArrayLike) -> NDArray[Any]:
    if np.ma.is_masked(rows):
        raise ValueError("rows must have no masked entries; fill them in or drop those rows")
    table = np.asarray(rows)
    if table.dtype.kind not in "biuf":
        raise TypeError(f"rows must hold real numbers, got {table.dtype}")
    if table.ndim not in (1, 2) or not len(table):
        raise ValueError(f"rows must be a list or table of at least 1 row, got shape {table.shape}")
    return table.reshape(len(table), -1).astype(float, copy=False)


class Replay:
    """Runs a recording on the rows of `arrays`, a block at a time; one in trouble in Python."""

    def __init__(self, recorded: JitFunction, arrays: Arrays, backward: bool = False) -> None:
        self.f, self.parameters = recorded.f, recorded.parameters
        self.rows, self.backward = Rows(arrays), backward
        wanted = range(recorded.tape.parameters.stop if backward else 0)
        self.program = program = Program(recorded, wanted, len(self.rows))
        # The lanes of the inputs, and of their gradients, seen as tables with a row for each row.
        self.inputs, self.slopes = (
            part[program.inputs : program.results].reshape(-1, program.rows).T
            for part in (program.data, program.grads)
        )
        self.outputs = np.add.outer(np.arange(program.rows), np.array(program.outputs, np.intp))

    def run(self) -> Gradients:
        """A row of `values` for each row, from the present weights; gradients if `backward`."""
        program, count = self.program, len(self.rows)
        program.data[program.parameters] = [p.item() for p in self.parameters]
        inputs = np.empty((count if self.backward else 0, self.inputs.shape[1]))
        values, params = np.empty((count, len(program.outputs))), np.zeros(len(self.parameters))
        found = Gradients(values, inputs, params)
        for start in range(0, count, program.rows):
            stop = min(start + program.rows, count)
            if not self.natively(found, slice(start, stop)):
                for i in range(start, stop):
                    self.call(found, i)
        return found

    def natively(self, found: Gradients, block: slice) -> bool:
        """Fill in what is `found` for a block of rows, and say whether all went well."""
        program, n = self.program, block.stop - block.start
        self.inputs[:n] = np.hstack([a[block].reshape(n, -1) for a in self.rows.arrays])
        self.inputs[n:] = self.inputs[0]  # spare lanes repeat a row, so that they cause no trouble
        if self.backward:
            program.grads[:] = 0
            program.grads[self.outputs[:n]] = 1
        fine = program.run(build(kernels.execute), program.code)
        found.values[block] = program.data[self.outputs[:n]]
        if not (fine and finite(found.values[block])):
            return False
        if self.backward:
            found.inputs[block], sums = self.slopes[:n], program.grads[program.parameters]
            if not (finite(found.inputs[block]) and finite(sums)):
                return False
            found.params[:] += sums
        return True

    def call(self, found: Gradients, i: int) -> None:
        """The same for one row, in Python."""
        row = [as_values(self.rows[i][0])] if self.backward else self.rows[i]
        outs = outputs_of(blaming(i, self.f, *row))
        found.values[i] = [out.data for out in outs]
        if self.backward:
            grads = reverse_mode(outs[0], [*row[0], *self.parameters])
            found.inputs[i] = grads[: len(row[0])]
            with np.errstate(all="ignore"):
                found.params[:] += grads[len(row[0]) :]


def finite(numbers: Floats) -> bool:
    return bool(np.isfinite(numbers).all())
