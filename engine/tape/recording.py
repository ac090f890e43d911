"""Record a function once, so that it can be replayed on any row.

The function must be pure: its result may depend only on its arguments and on the parameters,
and it must change nothing. Hiding the numbers makes sure of most of that. The rest is audited,
by comparing the recording with plain Python.
"""

import itertools
import math
import random
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from engine.order import now
from engine.plumbing.errors import ONE_AT_A_TIME, restoring
from engine.plumbing.shapes import copied, flat, shaped
from engine.tape.placeholders import Hidden, Look, outputs_of, refusal
from engine.tape.side_effects import always_changed, changed_paths, may_draw, snapshot
from engine.tape.terms import Tape
from engine.value import Value

Function = Callable[..., Any]
Row = Sequence[Any]  # a function's arguments: numbers, or nested lists of them
Rows = Sequence[Row]

AUDIT_EDGES = 150_000  # the audit runs this many edges in all, which takes about ten milliseconds
EDGES_PER_NODE = 50  # a node takes as long as this many edges
CALLS_FOR_LUCK = 64  # a random draw may do nothing many times running
HOW_TO_BE_PURE = (
    "Pass whatever varies in as a column of the data, and treat numbers and Values alike"
)


def record(f: Function, rows: Rows, parameters: Sequence[Value] = ()) -> "Recording":
    """The graph of `f(*row)`, or a ReplayError if that graph would not be right for every row.

    Call `f` on the first row beforehand, so that a plain mistake gives its usual error, and what
    only a first call does is out of the way.
    """
    extremes = [extreme(min, rows), extreme(max, rows)]
    return Recording(f, rows, extremes, Hidden(parameters))


class Recording:
    """The graph of one call with the numbers hidden, and the same as a tape.

    `extremes` are two made-up rows, of each column's least and greatest number.
    """

    def __init__(self, f: Function, rows: Rows, extremes: Rows, hidden: Hidden) -> None:
        self.f = f
        self.parameters: Sequence[Value] = hidden.parameters
        self.inputs = [hidden.node() for _ in flat(rows[0])]  # a leaf for each number in a row
        try:
            changes = self.trace_and_audit(hidden, rows, extremes)
            self.refuse_side_effects(changes, rows[0])
        except BaseException as error:
            hidden.reveal(self.inputs, flat(rows[0]))
            if isinstance(error, Look):  # a plain call has met a node of the hidden one
                cause = "it carries a Value over from one call to the next"
                raise refusal(cause, HOW_TO_BE_PURE) from None
            raise
        self.nodes = hidden.take_nodes()  # every result that the call made, in order
        # A change that plain calls do not repeat is taken for the function keeping its Values.
        self.keeps_values = bool(changes)

    def trace_and_audit(self, hidden: Hidden, rows: Rows, extremes: Rows) -> list[str]:
        """Record the function and test the tape. Gives the paths of what the recording changed."""
        with ONE_AT_A_TIME:
            before = snapshot(self.f)
            self.trace(hidden, shaped(rows[0], self.inputs))
            changes = changed_paths(before, snapshot(self.f))

            calls = affordable_calls(self.tape)
            if may_draw(before):
                calls = max(calls, CALLS_FOR_LUCK)
            real_rows = evenly_spaced(rows, most=max(calls - len(extremes), 2))
            self.audit([*extremes, *real_rows], calls)
        return changes

    def trace(self, hidden: Hidden, row: Row) -> None:
        """Call the function on a row of placeholders, and put its graph on a tape."""
        self.start = now()  # any node that was born before this is older than the call
        self.outputs = hidden.call(self.f, row)
        self.tape = Tape(self.inputs, self.parameters, keeps=lambda op: True)
        self.results = self.tape.add_all(self.outputs)  # the outputs' terms
        self.refuse_older_results()

    def refuse_older_results(self) -> None:
        """Plain Python would not compute such a result again when its parameter moves."""
        tape = self.tape
        after_the_leaves = itertools.islice(tape.term_of.items(), tape.parameters.stop, None)
        for born, t in after_the_leaves:
            if born < self.start and tape.terms[t].op != "constant":
                cause = "it uses a Value that was computed from a parameter before the call"
                raise refusal(cause, "Compute that Value inside the function")

    def audit(self, rows: Iterable[Row], calls: int) -> None:
        """Refuse a function that gives other numbers in plain Python than on its tape."""
        zeros = [p for p in self.parameters if p.data == 0]
        rng = random.Random(0)
        with restoring(zeros):
            for p in zeros:  # a weight of 0 would hide whatever goes wrong behind it
                p.data = rng.uniform(1e-3, 2e-3)
            weights = [float(p.data) for p in self.parameters]
            compared = 0
            for row in rows:
                if compared == calls:
                    return
                try:
                    expected = self.call_plainly(row)
                    replayed = self.replay(row, weights)
                except Look:
                    raise
                except Exception:  # it may be a made-up row, or a fault that can wait for its batch
                    continue
                if not all_close(replayed, expected):
                    raise refusal("it builds a different graph from call to call", HOW_TO_BE_PURE)
                compared += 1

    def refuse_side_effects(self, changes: list[str], row: Row) -> None:
        """Refuse a function if every plain call repeats one of these changes."""
        if not changes:
            return
        name = always_changed(self.f, lambda: self.call_plainly(row), changes)
        if name:
            cause = f"it changes {name} at each call, as a counter or a random draw does"
            raise refusal(cause, HOW_TO_BE_PURE)

    def call_plainly(self, row: Row) -> list[float]:
        """The function's outputs for a row, with nothing hidden."""
        outputs = outputs_of(self.f(*copied(row)))
        return [output.item() for output in outputs]

    def replay(self, row: Row, weights: list[float]) -> list[float]:
        """The same outputs according to the tape."""
        inputs = [float(x) for x in flat(row)]
        numbers = self.tape.run(inputs + weights)
        return [numbers[t] for t in self.results]


def affordable_calls(tape: Tape) -> int:
    """How many rows the audit has time for. It always tries two."""
    computed = tape.terms[tape.parameters.stop :]
    edges = sum(len(term.operands) for term in computed)
    nodes = len(computed) + math.ceil(len(tape.inputs) / 4)  # an input costs a quarter as much
    cost_of_a_call = edges + EDGES_PER_NODE * max(nodes, 1)
    return max(AUDIT_EDGES // cost_of_a_call, 2)


def evenly_spaced(rows: Rows, most: int) -> list[Row]:
    """Some rows, from the first to the last. If there are few, each is given several times."""
    count = min(most, max(len(rows), CALLS_FOR_LUCK))
    last = len(rows) - 1
    return [rows[k * last // (count - 1)] for k in range(count)]


def all_close(found: Sequence[float], expected: Sequence[float]) -> bool:
    """Whether the numbers agree but for rounding. A pair with an inf or a nan is let through."""
    if len(found) != len(expected):
        return False
    for a, b in zip(found, expected, strict=True):
        if math.isfinite(a + b) and not math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-12):
            return False
    return True


def extreme(choose: Callable[..., Any], items: Sequence[Any]) -> Any:
    """An item of the same shape as the others, in which `choose` has picked each number.

    >>> extreme(max, [[1, [5, 0]], [2, [3, 4]]])
    [2, [5, 4]]
    """
    if isinstance(items[0], (list, tuple)):
        return [extreme(choose, column) for column in zip(*items, strict=True)]
    return choose(items)
