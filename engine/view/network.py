"""Finding the network in a graph: its neurons, and the columns in which a textbook draws them.

Only the graph's shape is read, never a number.
"""

import operator
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from engine.ops import DOT
from engine.order import birth, results_in_order
from engine.plumbing.units import Unit, unit_of
from engine.value import Value

SEVERAL = -1  # in place of the number of a use, for a value that several of them feed
MOST_FOLDED = 100  # roots that get their sources: each output of a softmax reads every logit


@dataclass(eq=False)
class Cell:
    """One place in a column: a neuron, or an input, a feature or a loss."""

    value: Value  # what it passes on
    sources: Sequence[Value] = ()  # the values of the cells that it reads
    inside: list[Value] = field(default_factory=list)  # the other nodes that it stands for
    # The rest is a neuron's.
    z: Value | None = None
    weights: Sequence[Value] = ()  # one for each source
    bias: Value | None = None
    activation: str = ""  # an operation's name, "linear", or "" if it takes several steps
    unit: Unit | None = None  # what its layer calls it

    @property
    def has_activation(self) -> bool:
        """Whether this is a neuron that passes on something other than its weighted sum."""
        return self.z is not None and self.z is not self.value


class Column(NamedTuple):
    heading: str
    cells: list[Cell]


class Network:
    """The `neurons` among `nodes`, by their sums. A batch uses them again for each example."""

    def __init__(self, neurons: dict[Value, Cell], nodes: list[Value], roots: list[Value]) -> None:
        self.neurons, self.roots = neurons, roots
        self.users = Counter(input for node in nodes for input in node.inputs)
        sources = {source for neuron in neurons.values() for source in neuron.sources}
        self.passed_on = sources.union(roots) if len(roots) > 1 else sources
        for z, steps in steps_after(neurons, nodes).items():
            self.activate(neurons[z], steps)
        self.neuron_of = {neuron.value: neuron for neuron in neurons.values()}

        # Every value that some neuron depends on. The other neurons make up the last layer.
        feeding = sources.union(*(node.inputs for node in results_in_order(sources)))
        # The k-th time that one of those runs belongs to the k-th use.
        self.use_of: dict[Value, int] = {}
        self.last: dict[int, list[Cell]] = defaultdict(list)
        runs = Counter[tuple[Value, ...]]()
        for z, neuron in neurons.items():
            if z not in feeding:
                use = self.use_of[z] = runs[tuple(neuron.weights)]
                runs[tuple(neuron.weights)] += 1
                self.last[use].append(neuron)
        self.uses, self.ends = len(self.last), self.find_ends(nodes)

        # The value of the cell that stands for each node. Any other is folded into its reader's.
        kept = (v for v in feeding if v.kind == "input" or (v.inputs and self.users[v] > 1))
        self.shown_as = {v: v for v in (*sources, *kept, *self.ends.values(), *self.neuron_of)}
        self.shown_as |= {z: neuron.value for z, neuron in neurons.items()}

    def activate(self, neuron: Cell, steps: list[Value]) -> None:
        """Extend a neuron from its sum to its activation, where it is plain which value that is."""
        z, unit = neuron.value, neuron.unit
        single = [step for step in steps if step.inputs == (z,)]
        if unit and unit.activation:
            outputs = [step for step in single if step.op and step.op.name == unit.activation]
        else:
            outputs = [step for step in steps if step in self.passed_on]
            if not outputs and self.users[z] == 1 and (unit is None or steps == single):
                outputs = single
        if len(outputs) == 1 and z not in self.passed_on:
            neuron.value = out = outputs[0]
            neuron.activation = out.op.name if out.op and out in single else ""
            steps = [step for step in steps if step.born <= out.born]
            leaves = {input for step in steps for input in step.inputs if not input.inputs}
            neuron.inside = sorted({z, *steps[:-1], *leaves}, key=birth)

    def find_ends(self, nodes: list[Value]) -> dict[int, Value]:
        """The value in which each use ends before it meets the others: that example's loss."""
        ends: dict[int, set[Value]] = defaultdict(set)
        for node in nodes:
            fed = {input: self.use_of[input] for input in node.inputs if input in self.use_of}
            if uses := set(fed.values()):
                self.use_of[node] = uses.pop() if len(uses) == 1 else SEVERAL
                if self.use_of[node] == SEVERAL:
                    for input, use in fed.items():
                        ends[use].add(input)
        return {use: end.pop() for use, end in ends.items() if len(end) == 1 and use != SEVERAL}

    def columns(self, use: int = 0) -> list[Column]:
        """One example's way through the network, from the inputs to the roots."""
        cells = {neuron.value: neuron for neuron in self.last[use]}
        found = list(cells.values())
        for cell in found:  # the list grows as we go
            for source in cell.sources:
                if source not in cells:
                    cells[source] = self.neuron_of.get(source) or self.fold(source)
                    found.append(cells[source])
        found.sort(key=lambda cell: -1 if cell.z is None else cell.z.born)
        columns = [Column(heading(stack, k), stack) for k, stack in enumerate(stacked(found))]

        roots = [root for root in self.roots if self.use_of.get(root, use) in (use, SEVERAL)]
        for values in ([self.ends[use]] if use in self.ends else [], roots):
            new = [value for value in values if value not in cells]
            if stack := [*map(self.fold, new[:MOST_FOLDED]), *map(Cell, new[MOST_FOLDED:])]:
                for cell in stack:
                    cell.sources = [source for source in cell.sources if source in cells]
                cells.update((cell.value, cell) for cell in stack)
                columns.append(Column("", stack))
        return columns

    def fold(self, value: Value) -> Cell:
        """A cell for `value` and all that lies between it and the cells before it."""
        inside, reached = set(), list(value.inputs)
        for node in reached:  # the list grows as we go
            if node not in self.shown_as and node not in inside:
                inside.add(node)
                reached += node.inputs
        sources = dict.fromkeys(self.shown_as[node] for node in reached if node not in inside)
        return Cell(value, list(sources), sorted(inside, key=birth))


def stacked(cells: list[Cell]) -> list[list[Cell]]:
    """The cells in columns, each just before the first that reads it, and otherwise in order."""
    depth = {cell.value: 0 for cell in cells}
    for cell in sorted(cells, key=lambda cell: -birth(cell.value if cell.z is None else cell.z)):
        for source in cell.sources:
            depth[source] = max(depth[source], depth[cell.value] + 1)
    stacks: list[list[Cell]] = [[] for _ in range(max(depth.values()) + 1)]
    for cell in cells:
        stacks[-1 - depth[cell.value]].append(cell)
    return stacks


def find_network(nodes: list[Value], roots: list[Value]) -> Network | None:
    neurons = {z: neuron for z in nodes if z.op is DOT and (neuron := neuron_at(z))}
    return Network(neurons, nodes, roots) if neurons else None


def neuron_at(z: Value) -> Cell | None:
    """A weighted sum is a neuron if its weights and its bias are leaves."""
    ws, xs, bias = DOT.arguments(z.inputs)
    if likeness_to_weights(xs) > likeness_to_weights(ws):
        ws, xs = xs, ws  # written as dot(xs, ws)
    if not ws or not likeness_to_weights(ws) or bias.inputs or any(map(operator.is_, ws, xs)):
        return None  # the last is dot(ws, ws), a penalty on the weights
    first, last = unit_of(ws[0]), unit_of(ws[-1])
    unit = first if first == last else None
    return Cell(z, xs, [], z, ws, None if lacks_bias(z) else bias, "linear", unit)


def likeness_to_weights(values: Sequence[Value]) -> int:
    return all(not v.inputs for v in values) + all(v.kind == "parameter" for v in values)


def lacks_bias(node: Value) -> bool:
    """Whether this is a `dot` whose last input is the 0 that it adds when it is given no bias."""
    return node.op is DOT and node.inputs[-1].kind == "constant" and node.inputs[-1].data == 0


def steps_after(sums: Iterable[Value], nodes: list[Value]) -> dict[Value, list[Value]]:
    """For each weighted sum, the results that are computed from it and from leaves alone."""
    owner = {z: z for z in sums}
    steps: dict[Value, list[Value]] = {z: [] for z in owner}
    for node in nodes:
        if node.inputs and node not in owner:
            owners = {owner.get(input) for input in node.inputs if input.inputs}
            if len(owners) == 1 and (z := owners.pop()) is not None:
                owner[node] = z
                steps[z].append(node)
    return steps


def heading(cells: list[Cell], place: int) -> str:
    layers = ((c.unit and c.unit.layer) or f"layer {place}" for c in cells if c.z is not None)
    return ", ".join(dict.fromkeys(layers)) if place else "inputs"
