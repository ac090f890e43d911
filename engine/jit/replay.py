"""A function's values and gradients over many rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.derivatives import reverse_mode
from engine.jit import kernels
from engine.jit.compiler import build
from engine.jit.program import Floats, Program
from engine.jit.recorded import Arrays, Recorded, Rows
from engine.plumbing.errors import blaming
from engine.tape.hidden import outputs_of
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
    table = np.concatenate(list(replay_of(f, rows).blocks()))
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
    found = replay_of(f, rows, list(place), backward=True).gradients()
    return found._replace(params=found.params[[place[p] for p in params]])


def replay_of(
    f: Callable[..., Any], rows: ArrayLike, params: Sequence[Value] = (), backward: bool = False
) -> "Replay":
    table = as_table(rows)
    # f gets Values even in plain Python, so it cannot tell the two apart: a short audit will do.
    some = table[:: 1 + len(table) // 64]
    outputs_of(blaming(0, call_with_values, f, table[0].tolist()))
    return Replay(Recorded(partial(call_with_values, f), [some], params), [table], backward)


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

    def __init__(self, recorded: Recorded, arrays: Arrays, backward: bool = False) -> None:
        self.f, self.arrays, self.parameters = recorded.f, arrays, recorded.parameters
        tape = recorded.tape
        wanted = range(tape.parameters.stop if backward else 0)
        self.program = program = Program(recorded, wanted, len(arrays[0]))
        self.inputs = slice(program.inputs, program.inputs + len(tape.inputs) * program.rows)
        self.outputs = np.add.outer(np.arange(program.rows), np.array(program.outputs, np.intp))

    def run(self) -> Iterator[tuple[range, Floats | None]]:
        """Each block's row numbers, and its outputs if all went well."""
        program, count = self.program, len(self.arrays[0])
        program.data[program.parameters] = [p.item() for p in self.parameters]
        lanes = program.data[self.inputs].reshape(-1, program.rows).T
        for start in range(0, count, program.rows):
            n = min(program.rows, count - start)
            lanes[:n] = np.hstack([a[start : start + n].reshape(n, -1) for a in self.arrays])
            lanes[n:] = lanes[0]  # spare lanes repeat a row, so that they cause no trouble
            if program.needs_grad:
                program.grads[:] = 0
                program.grads[self.outputs[:n]] = 1
            fine = program.run(build(kernels.execute), program.code)
            results = program.data[self.outputs[:n]]
            yield range(start, start + n), results if fine and finite(results) else None

    def blocks(self) -> Iterator[Floats]:
        for rows, results in self.run():
            if results is None:
                calls = (self.call(i, Rows(self.arrays)[i]) for i in rows)
                results = np.array([[out.data for out in outs] for outs in calls])
            yield results

    def gradients(self) -> Gradients:
        if len(self.program.outputs) != 1:
            raise ValueError(f"f must return 1 Value, got {len(self.program.outputs)}")
        [table] = self.arrays
        found = Gradients(
            np.empty(len(table)), np.empty(table.shape), np.zeros(len(self.parameters))
        )
        for rows, results in self.run():
            inputs = self.program.grads[self.inputs].reshape(-1, self.program.rows).T[: len(rows)]
            params = self.program.grads[self.program.parameters]
            if results is not None and finite(inputs) and finite(params):
                block = slice(rows.start, rows.stop)
                found.values[block], found.inputs[block] = results[:, 0], inputs
                found.params[:] += params
            else:
                for i in rows:
                    self.add_row(found, i, [Value(x) for x in table[i]])
        return found

    def add_row(self, found: Gradients, i: int, inputs: list[Value]) -> None:
        [out] = self.call(i, [inputs])
        grads = reverse_mode(out, [*inputs, *self.parameters])
        found.values[i], found.inputs[i] = out.data, grads[: len(inputs)]
        with np.errstate(all="ignore"):
            found.params[:] += grads[len(inputs) :]

    def call(self, i: int, arguments: Sequence[Any]) -> Sequence[Value]:
        return outputs_of(blaming(i, self.f, *arguments))


def finite(numbers: Floats) -> bool:
    return bool(np.isfinite(numbers).all())
