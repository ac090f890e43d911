"""A function's values and gradients over many rows."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.derivatives import reverse_mode
from engine.jit import kernels
from engine.jit.compiler import build
from engine.jit.function import Arrays, JitFunction, Rows
from engine.jit.memory import Floats
from engine.jit.program import Program
from engine.plumbing.errors import blaming
from engine.tape.placeholders import outputs_of
from engine.value import Value, as_values

AUDITED_ROWS = 64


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
    if table.shape[1] == 1:
        return table[:, 0]
    return table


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
    distinct = list(dict.fromkeys(params))  # a parameter may be listed twice, but has one place
    replay = replay_of(f, rows, distinct, backward=True)
    output_count = len(replay.program.output_places)
    if output_count != 1:
        raise ValueError(f"f must return 1 Value, got {output_count}")
    found = replay.run()
    index_of = {p: i for i, p in enumerate(distinct)}
    param_grads = found.params[[index_of[p] for p in params]]
    return Gradients(found.values[:, 0], found.inputs, param_grads)


def replay_of(
    f: Callable[..., Any], rows: ArrayLike, params: Sequence[Value] = (), backward: bool = False
) -> "Replay":
    """Check the rows, record `f`, and make ready to run it on them."""
    table = as_table(rows)
    # A plain call comes first, so that a plain mistake gives its usual error.
    outputs_of(blaming(0, call_with_values, f, table[0].tolist()))
    # f gets Values even in plain Python, so it cannot tell the two apart: a short audit will do.
    spacing = 1 + len(table) // AUDITED_ROWS
    function = JitFunction(partial(call_with_values, f), [table[::spacing]], params)
    return Replay(function, [table], backward)


def call_with_values(f: Callable[..., Any], row: Sequence[Value | float]) -> Any:
    return f(*as_values(row))


def as_table(rows: ArrayLike) -> Floats:
    """The user's rows, checked, as a table of floats."""
    if np.ma.is_masked(rows):
        raise ValueError("rows must have no masked entries; fill them in or drop those rows")
    table = np.asarray(rows)
    if table.dtype.kind not in "biuf":  # bools, signed and unsigned integers, and floats
        raise TypeError(f"rows must hold real numbers, got {table.dtype}")
    if table.ndim not in (1, 2) or len(table) == 0:
        raise ValueError(f"rows must be a list or table of at least 1 row, got shape {table.shape}")
    return table.reshape(len(table), -1).astype(float, copy=False)


class Replay:
    """Runs a function on the rows of `arrays`, a block at a time.

    A block that meets trouble natively is run again in Python, a row at a time.
    """

    def __init__(self, function: JitFunction, arrays: Arrays, backward: bool = False) -> None:
        self.f = function.f
        self.parameters = function.parameters
        self.rows = Rows(arrays)
        self.backward = backward

        leaves = range(function.tape.parameters.stop)  # the inputs and the parameters
        self.program = Program(function, leaves if backward else (), len(self.rows))
        self.inputs = self.input_lanes(self.program.data)
        self.input_grads = self.input_lanes(self.program.grads)
        # Output k of a block's row r lies at output_places[r, k].
        first_lanes = np.array(self.program.output_places, np.intp)
        self.output_places = np.add.outer(np.arange(self.program.rows), first_lanes)

    def input_lanes(self, memory: Floats) -> Floats:
        """A view of the inputs' lanes, as a table with a row for each row of a block."""
        lanes = memory[self.program.inputs_start : self.program.results_start]
        return lanes.reshape(-1, self.program.rows).T

    def run(self) -> Gradients:
        """A row of `values` for each row, from the present weights, and gradients if `backward`."""
        program = self.program
        program.data[program.parameter_places] = [p.item() for p in self.parameters]
        total_rows = len(self.rows)
        rows_with_grads = total_rows if self.backward else 0
        found = Gradients(
            values=np.empty((total_rows, len(program.output_places))),
            inputs=np.empty((rows_with_grads, self.inputs.shape[1])),
            params=np.zeros(len(self.parameters)),
        )
        for start in range(0, total_rows, program.rows):
            stop = min(start + program.rows, total_rows)
            went_well = self.run_natively(found, slice(start, stop))
            if not went_well:
                for i in range(start, stop):
                    self.run_in_python(found, i)
        return found

    def run_natively(self, found: Gradients, block: slice) -> bool:
        """Fill in what is `found` for a block of rows, and say whether all went well."""
        program = self.program
        count = block.stop - block.start
        output_places = self.output_places[:count]
        arguments = [array[block].reshape(count, -1) for array in self.rows.arrays]
        self.inputs[:count] = np.hstack(arguments)
        self.inputs[count:] = self.inputs[0]  # spare lanes repeat a row, so they cause no trouble
        if self.backward:
            program.grads[:] = 0
            program.grads[output_places] = 1

        fine = program.run(build(kernels.execute), program.code)
        found.values[block] = program.data[output_places]
        if not (fine and all_finite(found.values[block])):
            return False
        if self.backward:
            found.inputs[block] = self.input_grads[:count]
            param_grads = program.grads[program.parameter_places]
            if not (all_finite(found.inputs[block]) and all_finite(param_grads)):
                return False
            found.params[:] += param_grads
        return True

    def run_in_python(self, found: Gradients, i: int) -> None:
        """Fill in what is `found` for row i, or raise the error that it causes."""
        if not self.backward:
            outputs = outputs_of(blaming(i, self.f, *self.rows[i]))
            found.values[i] = [output.data for output in outputs]
            return
        inputs = as_values(self.rows[i][0])  # only a function of one flat list is run backward
        outputs = outputs_of(blaming(i, self.f, inputs))
        found.values[i] = [output.data for output in outputs]
        grads = reverse_mode(outputs[0], [*inputs, *self.parameters])
        found.inputs[i] = grads[: len(inputs)]
        with np.errstate(all="ignore"):  # inf - inf gives nan with no warning, as in Python
            found.params[:] += grads[len(inputs) :]


def all_finite(numbers: Floats) -> bool:
    return bool(np.isfinite(numbers).all())
