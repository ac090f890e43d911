"""`Outline`: a trace as levels. A level is a list of pieces, and a piece may open into a level.

Only births and the graph's shape are read, never a number.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field, replace

from engine.value import Value
from engine.view.holders import Cells, Holder, Scope, cells_of, holders_of
from engine.view.tracing.trace import Trace
from engine.view.tracing.variables import Variable, model_variable
from engine.view.tracing.watcher import Call, Run

UNNAMED_LEAVES = {"input": "inputs", "parameter": "weights"}


@dataclass(eq=False)
class Piece:
    """One step: a statement, one of the calls in it, or what it does between those calls."""

    run: Run
    is_between: bool = False  # whether it is only the work before, between or after calls
    call: Call | None = None  # if it is one of several calls in its statement
    inner: Level | None = None


@dataclass(eq=False)
class Level:
    pieces: list[Piece]
    outer: Level | None = None
    homes: dict[int, Variable] = field(default_factory=dict)  # of its nodes, by their births
    titles: Counter[str] = field(default_factory=Counter)  # how often each has been given

    def home_of(self, node: Value) -> Variable | None:
        """The variable that shows a node at this level, or else at the nearest one outside."""
        level: Level | None = self
        while level is not None and node.born not in level.homes:
            level = level.outer
        return None if level is None else level.homes[node.born]


class Outline:
    """The levels of a trace, for the graph that has these `nodes`."""

    def __init__(self, trace: Trace, nodes: list[Value], scope: Scope) -> None:
        self.trace = trace
        self.nodes = nodes
        self.births = [node.born for node in nodes]
        # For each node, the birth of the last one that reads it.
        self.last_use = {input.born: node.born for node in nodes for input in node.inputs}

        self.scopes = [*trace.scopes, scope, {"model": trace.function}]
        given = {node.born for variable in trace.inputs for _, node in variable.cells}
        older = [n for n in self.nodes_between(-1, trace.whole.first) if n.born not in given]
        leaves = [node for node in older if node.op is None and node.kind != "constant"]
        self.holders = holders_of(leaves, self.scopes)
        for holder in self.holders:  # The call may have put its own results beside the weights.
            holder.cells = [(path, node) for path, node in holder.cells if node.op is None]
        weights = [as_variable(holder) for holder in self.holders]
        self.variables: list[Variable] = []  # all of them, with the outermost first
        self.outside = Level([])
        for variable in (*trace.inputs, *weights):
            self.settle(variable, self.outside, since=-1)

        # Results from before the call get a piece too, so the whole run starts with the clock.
        result = Variable("output", cells_of(trace.result), is_named=False)
        whole = replace(trace.whole, first=-1, variables=trace.whole.variables or [result])
        self.top = Level(self.opened(Piece(whole)), self.outside, titles=self.outside.titles)
        waiting: list[tuple[Level, tuple[int, ...], int]] = [(self.top, (), 0)]
        for level, passes, depth in waiting:  # The list grows as we go.
            for piece in level.pieces:
                inner_passes = (*passes, *piece.run.passes)
                self.fill(piece, level, inner_passes, depth)
                if piece.call is not None or piece.run.calls:
                    piece.inner = Level(self.opened(piece), level)
                    waiting.append((piece.inner, inner_passes, depth + 1))

    def span(self, first: int, end: int) -> range:
        """The places in `nodes` of those that were born between two times."""
        return range(bisect_left(self.births, first), bisect_left(self.births, end))

    def nodes_between(self, first: int, end: int) -> list[Value]:
        span = self.span(first, end)
        return self.nodes[span.start : span.stop]

    def opened(self, piece: Piece) -> list[Piece]:
        """The pieces inside one. A function that only wraps a call of another is seen through."""
        pieces = self.parts_of(piece)
        while True:
            whole = [part for part in pieces if not part.is_between and not part.run.only_gathers]
            if len(whole) != 1 or not whole[0].run.calls or whole[0].run.passes:
                return pieces
            pieces = [part for part in pieces if not part.run.only_gathers]
            place = pieces.index(whole[0])
            pieces[place : place + 1] = self.parts_of(whole[0])

    def parts_of(self, piece: Piece) -> list[Piece]:
        run = piece.run
        if piece.call is not None:
            return [Piece(inner) for inner in piece.call.runs if self.matters(inner)]
        pieces = []
        time = run.first
        for call in run.calls:
            pieces += self.between(run, time, call.first)
            results = [] if call.result is None else [call.result]
            own = Run(call.first, call.end, run.function, run.statement, variables=results)
            if len(run.calls) == 1:
                pieces += self.parts_of(Piece(own, call=call))
            elif self.matters(own):
                pieces.append(Piece(own, call=call))
            time = call.end
        return pieces + self.between(run, time, run.end)

    def between(self, run: Run, first: int, end: int) -> list[Piece]:
        """A piece for what a statement did itself in this time, if it did anything."""
        finished = []
        if end == run.end:  # A statement assigns after the last of its calls.
            finished = [replace(v) for v in run.variables if newest_birth(v) > first]
        part = Run(first, end, run.function, run.statement, variables=finished)
        return [Piece(part, is_between=True)] if self.matters(part) else []

    def matters(self, run: Run) -> bool:
        """Whether a run left a variable, or made a part of the graph that has no variable yet."""
        if run.variables:
            return True
        nodes = self.nodes_between(run.first, run.end)
        return any(
            node.kind != "constant" and node.born not in self.outside.homes for node in nodes
        )

    def fill(self, piece: Piece, level: Level, passes: tuple[int, ...], depth: int) -> None:
        """Give a home to each of a piece's nodes that is an input, a weight, or of use later."""
        run = piece.run
        if run.first < self.trace.whole.first:
            run.variables += self.earlier_results()
        held = {node.born for variable in run.variables for _, node in variable.cells}
        unnamed: dict[str, list[Value]] = {}
        for node in self.nodes_between(run.first, run.end):
            if node.born in held or node.born in self.outside.homes:
                continue
            if node.op is None and node.kind in UNNAMED_LEAVES:
                unnamed.setdefault(UNNAMED_LEAVES[node.kind], []).append(node)
            elif node.op is not None and self.last_use.get(node.born, run.end + 1) > run.end:
                unnamed.setdefault(node.op.name, []).append(node)
        for name, nodes in unnamed.items():
            run.variables.append(Variable(name, as_row(nodes), is_named=False))

        run.variables.sort(key=newest_birth)
        for variable in run.variables:
            variable.statement, variable.passes, variable.depth = run.statement, passes, depth
            self.settle(variable, level, since=run.first)

    def earlier_results(self) -> list[Variable]:
        """The variables that hold what was computed before the call, and is read in it."""
        start = self.trace.whole.first
        read = {
            node
            for node in self.nodes_between(-1, start)
            if node.op is not None
            and node.born not in self.outside.homes
            and self.last_use.get(node.born, -1) > start
        }
        variables = []
        for holder in holders_of(read, self.scopes):
            cells = [(path, node) for path, node in holder.cells if node in read]
            variables.append(Variable(holder.name, cells))
        return variables

    def settle(self, variable: Variable, level: Level, since: int) -> None:
        """Make a variable the home of its new cells. The second `x` becomes `x#2`."""
        for _, node in variable.cells:
            if node.born > since and node.born not in self.outside.homes:
                level.homes.setdefault(node.born, variable)
        if variable.is_named:
            title = variable.title
            level.titles[title] += 1
            variable.rank = level.titles[title]
        self.variables.append(variable)


def newest_birth(variable: Variable) -> int:
    return max(node.born for _, node in variable.cells)


def as_row(nodes: list[Value]) -> Cells:
    if len(nodes) == 1:
        return [((), nodes[0])]
    return [((i,), node) for i, node in enumerate(nodes)]


def as_variable(holder: Holder) -> Variable:
    if holder.is_ours:
        return model_variable(holder.name, holder.cells)
    return Variable(holder.name, holder.cells)
