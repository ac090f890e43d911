"""Record a function once, so that it can be replayed on any row.

The function must be pure: its result may depend only on its arguments and on the parameters,
and it must change nothing. Hiding the numbers makes sure of most of that. The rest is audited,
by comparing the recording with plain Python.
"""

import itertools
import math
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from engine.order import clock
from engine.plumbing.errors import ONE_AT_A_TIME, restoring
from engine.plumbing.shapes import copied, flat, shaped
from engine.tape.placeholders import Hidden, Look, outputs_of, refusal
from engine.tape.side_effects import always_changed, changed_paths, may_draw, snapshot
from engine.tape.terms import Tape
from engine.value import Value

Function = Callable[..., Any]
Row = Sequence[Any]  # a function's arguments: numbers, or nested lists of them
Rows = Sequence[Row]

AUDIT_EDGES = 150_000  # the audit's budget, which lasts about ten milliseconds,
EDGES_A_NODE = 50  # where a node costs as much as this many edges
CALLS_FOR_LUCK = 64  # a random draw may do nothing many times running
PURE = "Pass whatever varies in as a column of the data, and treat numbers and Values alike"


def record(f: Function, rows: Rows, parameters: Sequence[Value] = ()) -> "Recording":
    """The graph of `f(*row)`, or a ReplayError if that graph would not be right for every row.

    Call `f` on the first row beforehand, so that a plain mistake gives its usual error, and what
    only a first call does is out of the way.
    """
    return Recording(f, rows, [extreme(min, rows), extreme(max, rows)], Hidden(parameters))


class Recording:
    """The graph of one call with the numbers hidden, and the same as a tape.

    `extremes` are two made-up rows, of each column's least and greatest number.
    """

    def __init__(self, f: Function, rows: Rows, extremes: Rows, hidden: Hidden) -> None:
        self.f, self.parameters = f, hidden.parameters
        self.inputs = [hidden.node() for _ in flat(rows[0])]  # a leaf for each number in a row
        try:
            with ONE_AT_A_TIME:
                before = snapshot(f)
                self.trace(hidden, shaped(rows[0], self.inputs))
                changes = changed_paths(before, snapshot(f))
                budget = max(affordable(self.tape), CALLS_FOR_LUCK * may_draw(before))
                self.audit([*extremes, *spread(rows, max(budget - 2, 2))], budget)
            if changes and (name := always_changed(f, lambda: self.plain(rows[0]), changes)):
                cause = f"it changes {name} at each call, as a counter or a random draw does"
                raise refusal(cause, PURE)
        except BaseException as error:
            hidden.reveal(self.inputs, flat(rows[0]))
            if isinstance(error, Look):  # a plain call has met a node of the hidden one
                raise refusal("it carries a Value over from one call to the next", PURE) from None
            raise
        self.caches = bool(changes)  # whether the function holds on to Values that it made

    def trace(self, hidden: Hidden, row: Row) -> None:
        self.start = next(clock)  # any node that was born before this is older than the call
        self.outputs = hidden.call(self.f, row)
        self.tape = tape = Tape(self.inputs, self.parameters, keeps=lambda op: True)
        self.results = tape.add_all(self.outputs)  # the outputs' terms
        for born, t in itertools.islice(tape.term_of.items(), tape.parameters.stop, None):
            if born < self.start and tape.terms[t].op != "constant":
                cause = "it uses a Value that was computed from a parameter before the call"
                raise refusal(cause, "Compute that Value inside the function")

    def plain(self, row: Row) -> list[float]:
        return [out.item() for out in outputs_of(self.f(*copied(row)))]

    def audit(self, rows: Iterable[Row], budget: int) -> None:
        """Refuse a function that gives other numbers in plain Python than on its tape."""
        zeros, rng = [p for p in self.parameters if p.data == 0], random.Random(0)
        with restoring(zeros):
            for p in zeros:  # a weight of 0 would hide whatever goes wrong behind it
                p.data = rng.uniform(1e-3, 2e-3)
            weights = [float(p.data) for p in self.parameters]
            for row in rows:
                if budget <= 0:
                    return
                try:
                    expected = self.plain(row)
                    replayed = self.tape.run([*map(float, flat(row)), *weights])
                except Look:
                    raise
                except Exception:  # it may be a made-up row, or a fault that can wait for its batch
                    continue
                budget -= 1
                found = [replayed[t] for t in self.results]
                if len(found) != len(expected) or not all(map(alike, found, expected)):
                    raise refusal("it builds a different graph from call to call", PURE)


def affordable(tape: Tape) -> int:
    """How many rows the audit has time for."""
    nodes = len(tape.terms) - len(tape.parameters) - len(tape.inputs) * 3 // 4
    edges = sum(len(term.operands) for term in tape.terms[tape.parameters.stop :])
    return max(AUDIT_EDGES // (edges + EDGES_A_NODE * max(nodes, 1)), 2)


def spread(rows: Rows, most: int) -> Iterator[Row]:
    """Evenly spaced rows, from the first to the last. A few rows are tried several times."""
    calls = min(most, max(len(rows), CALLS_FOR_LUCK))
    return (rows[k * (len(rows) - 1) // (calls - 1)] for k in range(calls))


def alike(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-12) or not math.isfinite(a + b)


def extreme(choose: Callable[..., Any], items: Sequence[Any]) -> Any:
    if isinstance(items[0], (list, tuple)):
        return [extreme(choose, column) for column in zip(*items, strict=True)]
    return choose(items)
