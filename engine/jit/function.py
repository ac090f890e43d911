"""A function recorded on arrays of rows, and a quick test of whether that recording still holds."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from threading import get_ident
from typing import Any

from engine.jit.lowering import COLUMN, LOOKUP, Lowered, spelled
from engine.operation import Builtin, Op
from engine.plumbing.errors import ONE_AT_A_TIME, blaming
from engine.plumbing.shapes import flat, shaped
from engine.tape.placeholders import Hidden, Look, ReplayError, Traced, forward, refusal
from engine.tape.recording import Recording, alike
from engine.tape.terms import at
from engine.value import Value, as_values

Arrays = Sequence[Any]  # one for each argument of a function, with a row for each example


class Rows(Sequence[Any]):
    """Arrays seen a row at a time, as Python's own lists and numbers."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays

    def __len__(self) -> int:
        return len(self.arrays[0])

    def __getitem__(self, i: Any) -> list[Any]:
        return [array[i].tolist() for array in self.arrays]


@contextmanager
def no_collecting() -> Iterator[None]:
    """Graphs have no cycles, yet searching for some would take a third of a large recording."""
    with ONE_AT_A_TIME, ExitStack() as afterwards:
        if gc.isenabled():
            afterwards.callback(gc.enable)
        gc.disable()
        yield


class JitFunction:
    """`f`, recorded and audited on the rows of `arrays`."""

    @no_collecting()
    def __init__(self, f: Callable[..., Any], arrays: Arrays, parameters: Sequence[Value]) -> None:
        self.f, self.parameters, self.rows = f, parameters, Rows(arrays)
        self.hidden = Rehearsal(parameters)
        extremes = [[a.min(0).tolist() for a in arrays], [a.max(0).tolist() for a in arrays]]
        self.recording = Recording(f, self.rows, extremes, self.hidden)
        self.script = self.hidden.nodes
        self.tape = Lowered(self.recording.tape)
        self.outputs = [self.tape.moved[t] for t in self.recording.results]
        if self.tape.spellings:
            self.check_users_ops()

    def check_users_ops(self) -> None:
        """Refuse a rule that reads a weight, which would go stale, or tells floats from Values."""
        numbers = [*map(float, flat(self.rows[0])), *(p.item() for p in self.parameters)]
        tape, results = self.recording.tape, self.recording.results
        plain = Hidden(self.parameters).call(lambda: at(tape.run(numbers, both_rules), results), [])
        spelled_out = at(self.tape.run(numbers), self.outputs)
        if not all(map(alike, (v.data for v in plain), spelled_out)):
            raise refusal("an Op gives other numbers on Values", "Treat numbers and Values alike")

    def __del__(self) -> None:
        vars(self.hidden).clear()  # its nodes point back at it, which would keep them all alive

    def is_current(self) -> bool:
        """Whether `f` still builds the same graph. Only running it can tell, so it is run."""
        recording, hidden, row = self.recording, self.hidden, self.rows[0]
        # A gradient that is now read gives a constant that the script lacks, so it need not hide.
        hidden.script, hidden.hides_grads = iter(self.script), False
        try:
            outputs = hidden.call(self.f, shaped(row, recording.inputs))
            same = are_same(outputs, recording.outputs)
        except (ReplayError, Look):  # if it is a true refusal, recording anew will say so again
            same = False
        same = same and all(v.data is number for v, number in recording.tape.constants.values())
        same = same and all(spelled(*key) == old for key, old in self.tape.spellings.items())
        if recording.caches or not same:  # leave it holding Values that have numbers
            blaming(0, self.f, *row)
        return same


def both_rules(op: Op, numbers: Sequence[float]) -> float:
    return forward(op, numbers) if isinstance(op, Builtin) else op(*numbers).data


class Rehearsal(Hidden):
    """Given the `script` of an earlier call, it hands out that call's nodes while they fit.

    So the same graph costs no new node, and comes out with the very same outputs.
    """

    def __init__(self, parameters: Sequence[Value]) -> None:
        super().__init__(parameters)
        self.script: Iterator[Value] = iter(())
        self.tables: dict[int, tuple[list[Any], list[Value]]] = {}

    def result(self, op: Op, operands: tuple[Value | float, ...]) -> Value:
        old = next(self.script, None) if self.thread == get_ident() else None
        if old is not None and old.op is op and are_same(operands, old.inputs):
            return old
        return super().result(op, operands)

    def row(self, rows: Sequence[Any], index: Value) -> list[Value]:
        """A look-up in a table of weights, at the cost of one row."""
        copy, columns = self.tables.get(id(rows), (None, []))
        if copy != rows:  # it is new, or has been changed
            entries = [as_values(column) for column in zip(*rows, strict=True)]
            if type(rows[0]) is not list or any(Traced in map(type, c) for c in entries):
                return super().row(rows, index)
            columns = [self.node(COLUMN, column) for column in entries]
            self.tables[id(rows)] = list(map(list, rows)), columns
        return [self.result(LOOKUP, (column, index)) for column in columns]


def are_same(new: Sequence[Any], old: Sequence[Value]) -> bool:
    """Whether these are the same nodes, or constants with the same numbers."""
    if len(new) != len(old):
        return False
    if new == old:  # quick on the very same nodes; any other varying one refuses, so is stale
        return True
    pairs = zip(as_values(new), old, strict=True)
    return all(a is b or (type(a.data) is float and repr(a.data) == repr(b.data)) for a, b in pairs)
