"""From a function and arrays of rows to a tape on which every operation has a kernel."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from engine import floats, ops
from engine.jit.compiler import fingerprint
from engine.operation import Fused, Op
from engine.tape.hidden import Hidden, Look, ReplayError, Traced
from engine.tape.recording import record, trace
from engine.tape.terms import PRIMITIVES, Tape, Term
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


class Recorded:
    """`f`, recorded and audited on the rows of `arrays`."""

    def __init__(self, f: Callable[..., Any], arrays: Arrays, parameters: Sequence[Value]) -> None:
        self.f, self.parameters, self.first = f, parameters, Rows(arrays)[0]
        extremes = [[a.min(0).tolist() for a in arrays], [a.max(0).tolist() for a in arrays]]
        self.recording = record(f, Rows(arrays), parameters, extremes=extremes, hiding=Tables)
        self.tape = Lowered(self.recording.tape)
        self.outputs = [self.tape.moved[t] for t in self.recording.results]
        used = {term.op for term in self.recording.tape.terms[self.tape.parameters.stop :]}
        self.users_ops = [op for op in used - PRIMITIVES if type(op) is Op and op is not LOOKUP]
        self.rules = self.users_rules()

    def users_rules(self) -> object:
        return [fingerprint({"f": op.forward, "df": op.derivatives}) for op in self.users_ops]

    def is_current(self) -> bool:
        """Whether `f` still builds the same graph, whatever may have changed since."""
        with suppress(ReplayError):  # recording it anew will say so again
            again = trace(self.f, self.first, self.parameters, Tables)
            return again.same_as(self.recording) and self.users_rules() == self.rules
        return False


def no_slopes(*_: object) -> Any:
    raise Look("it takes `gradients` for the entries of a table", "Leave the table out of them")


# As a `pick`, each look-up would have the whole table as its inputs. With these two, a column of
# the table is one node however often it is used, and a look-up has only that and its index.
COLUMN = Fused("column", lambda entries: entries, no_slopes)
LOOKUP = Op("lookup", floats.entry, no_slopes)


class Tables(Hidden):
    """Records a look-up in a table of weights at the cost of one row."""

    def __init__(self, parameters: Sequence[Value]) -> None:
        super().__init__(parameters)
        self.tables: dict[int, tuple[list[Any], list[Value]]] = {}

    def row(self, rows: Sequence[Any], index: Value) -> list[Value]:
        copy, columns = self.tables.get(id(rows), (None, []))
        if copy != rows:  # it is new, or has been changed
            entries = [as_values(column) for column in zip(*rows, strict=True)]
            if type(rows[0]) is not list or any(Traced in map(type, c) for c in entries):
                return super().row(rows, index)
            columns = [self.node(COLUMN, column) for column in entries]
            self.tables[id(rows)] = list(map(list, rows)), columns
        return [self.node(LOOKUP, (column, index)) for column in columns]


class Lowered(Tape):
    """Keeps scalar operations, sums, look-ups, and `dot` where all rows share the weights."""

    def __init__(self, source: Tape) -> None:
        super().__init__([], [])
        self.inputs, self.parameters = source.inputs, source.parameters
        self.terms = source.terms[: self.parameters.stop]
        self.unit_of: dict[int, tuple[int, ...]] = {}  # the weights that a parameter is one of
        self.moved = list(range(len(self.terms)))  # each of the source's terms, on this tape
        for op, operands, constant in source.terms[len(self.terms) :]:
            if isinstance(op, str):
                self.moved.append(self.constant(constant))
            else:
                self.moved.append(self.operation(op, tuple([self.moved[t] for t in operands])))

    def keeps(self, op: Op) -> bool:
        return not isinstance(op, Fused) or op in (ops.TOTAL, ops.LARGEST, ops.PICK, COLUMN)

    def operation(self, op: Op, operands: tuple[int, ...]) -> int:
        if op is ops.DOT:
            ws, xs, bias = op.arguments(operands)
            for weights, inputs in ((ws, xs), (xs, ws)):
                if inputs and self.claim((*weights, bias)):
                    return self.store(term := Term(op, (*weights, *inputs, bias)), term)
            products = [self.operation(ops.MUL, pair) for pair in zip(ws, xs, strict=True)]
            return self.operation(ops.TOTAL, (*products, bias))
        if op in (ops.POW, ops.POWER) and self.terms[operands[1]] == Term("constant", (), 2.0):
            op, operands = ops.MUL, operands[:1] * 2  # pow takes a row at a time
        return super().operation(op, operands)

    def claim(self, unit: tuple[int, ...]) -> bool:
        """Whether these weights can lie side by side in memory: a parameter has just one place."""
        parameters = [t for t in unit if self.terms[t].op != "constant"]
        if parameters and not (
            min(parameters) in self.parameters and max(parameters) in self.parameters
        ):
            return False
        if not self.unit_of.keys().isdisjoint(parameters):
            return self.unit_of.get(parameters[0]) == unit
        if len(set(parameters)) < len(parameters):
            return False
        self.unit_of.update(dict.fromkeys(parameters, unit))
        return True
