"""Finding the network in a graph: its neurons, and the columns in which a textbook draws them.

Only the graph's shape is read, never a number.
"""

import operator
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from engine.ops import DOT
from engine.order import birth, results_in_order
from engine.plumbing.units import Unit, unit_of
from engine.value import Value

SEVERAL = -1  # This stands for the number of a use, where several uses feed one value.
# Only so many roots get their sources, since each output of a softmax reads every logit.
MOST_FOLDED = 100


@dataclass(eq=False)
class Cell:
    """One place in a column: a neuron, or an input, a feature or a loss."""

    value: Value  # what it passes on
    sources: Sequence[Value] = ()  # the values of the cells that it reads
    inside: list[Value] = field(default_factory=list)  # the other nodes that it stands for
    # Only a neuron has the rest.
    z: Value | None = None  # the weighted sum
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
    """The `neurons` among `nodes`, each under its weighted sum.

    A batch runs the same weights once for each example. Each such run is called a use.
    `held` are the values that the user keeps in variables.
    """

    def __init__(
        self,
        neurons: dict[Value, Cell],
        nodes: list[Value],
        roots: list[Value],
        held: Container[Value],
    ) -> None:
        self.neurons = neurons
        self.roots = roots
        self.reader_count = Counter(input for node in nodes for input in node.inputs)
        sources = {source for neuron in neurons.values() for source in neuron.sources}
        # A value that a neuron reads, or one of several roots, is plainly some unit's output.
        self.passed_on = sources.union(roots) if len(roots) > 1 else sources
        for z, steps in steps_after(neurons, nodes).items():
            self.activate(neurons[z], steps)
        self.neuron_of = {neuron.value: neuron for neuron in neurons.values()}

        # These are the values that some neuron depends on. The other neurons are the last layer.
        feeding = set(sources)
        for node in results_in_order(sources):
            feeding.update(node.inputs)
        self.use_of: dict[Value, int] = {}
        self.last_layer: dict[int, list[Cell]] = defaultdict(list)  # for each use
        self.number_uses(feeding)
        self.uses = len(self.last_layer)
        self.ends = self.find_ends(nodes)
        named = self.named_results(nodes, held)
        self.named_later = self.after_the_layers([node for node in named if node not in feeding])
        self.shown_as = self.choose_cells(sources, feeding, named)

    def activate(self, neuron: Cell, steps: list[Value]) -> None:
        """Extend a neuron from its sum to its activation, where it is plain which value that is."""
        z = neuron.value
        if z in self.passed_on:
            return
        outputs = self.possible_outputs(neuron, steps)
        if len(outputs) != 1:
            return
        output = outputs[0]
        neuron.value = output
        if output.op is not None and output.inputs == (z,):
            neuron.activation = output.op.name
        else:
            neuron.activation = ""
        inside = {z}
        for step in steps:
            if step.born <= output.born:
                inside.add(step)
                inside.update([input for input in step.inputs if not input.inputs])
        inside.remove(output)
        neuron.inside = sorted(inside, key=birth)

    def possible_outputs(self, neuron: Cell, steps: list[Value]) -> list[Value]:
        """Those of the steps after a neuron's sum that could be its activation."""
        z = neuron.value
        unit = neuron.unit
        direct = [step for step in steps if step.inputs == (z,)]  # such as tanh(z)
        if unit is not None and unit.activation:  # Its layer has told us which operation it is.
            return [step for step in direct if step.op and step.op.name == unit.activation]
        passed_on = [step for step in steps if step in self.passed_on]
        if passed_on:
            # The neuron ends early at a step with a label, which it would otherwise hide.
            labelled = [step for step in steps if step.label and step.born < passed_on[0].born]
            return labelled[:1] or passed_on
        # A layer's own function may take several steps, and then the first is not its output.
        may_go_on = unit is not None and steps != direct
        if self.reader_count[z] == 1 and not may_go_on:
            return direct
        return []

    def number_uses(self, feeding: set[Value]) -> None:
        """Sort the last layer into uses: the k-th run of the same weights belongs to use k."""
        runs: Counter[tuple[Value, ...]] = Counter()
        for z, neuron in self.neurons.items():
            if z not in feeding:
                weights = tuple(neuron.weights)
                use = runs[weights]
                runs[weights] += 1
                self.use_of[z] = use
                self.last_layer[use].append(neuron)

    def find_ends(self, nodes: list[Value]) -> dict[int, Value]:
        """The value in which each use ends before it meets the others: that example's loss.

        On the way, this fills in `use_of` for all that is computed from the last layer.
        """
        ends: dict[int, set[Value]] = defaultdict(set)
        for node in nodes:
            used_inputs = [input for input in node.inputs if input in self.use_of]
            if not used_inputs:
                continue
            uses = {self.use_of[input] for input in used_inputs}
            if len(uses) == 1:
                self.use_of[node] = uses.pop()
            else:
                self.use_of[node] = SEVERAL
                for input in used_inputs:
                    ends[self.use_of[input]].add(input)
        ends.pop(SEVERAL, None)
        return {use: values.pop() for use, values in ends.items() if len(values) == 1}

    def named_results(self, nodes: list[Value], held: Container[Value]) -> list[Value]:
        """The results that the user has named, and that are not part of a neuron.

        An MLP keeps the textbook's picture, in which all that follows the layers is the loss.
        If it was written with `dot`, a label counts, but not a variable that is lying around.
        """
        named = [node for node in nodes if node.inputs and (node.label or node in held)]
        if not named:
            return []
        if self.has_only_layers(nodes):
            if all(neuron.unit is not None for neuron in self.neurons.values()):
                return []
            named = [node for node in named if node.label]
        in_neurons = set(self.neuron_of)
        for neuron in self.neurons.values():
            in_neurons.update(neuron.inside)
        return [node for node in named if node not in in_neurons]

    def has_only_layers(self, nodes: list[Value]) -> bool:
        """Whether nothing is computed between the layers, and each layer has one activation."""
        from_neurons = set(self.neurons)
        for node in nodes:
            if not from_neurons.isdisjoint(node.inputs):
                from_neurons.add(node)
        between = from_neurons.difference(self.neuron_of)
        activations: dict[tuple[Value, ...], str] = {}  # A layer's neurons read the same sources.
        for neuron in self.neurons.values():
            usual = activations.setdefault(tuple(neuron.sources), neuron.activation)
            if neuron.activation != usual or not between.isdisjoint(neuron.sources):
                return False
        return True

    def after_the_layers(self, named: list[Value]) -> dict[int, list[Value]]:
        """For each use, the named results that get a cell between its last layer and its loss."""
        closing = {*self.roots, *self.ends.values()}  # These have columns of their own.
        later = defaultdict(list)
        for node in named:
            use = self.use_of.get(node, SEVERAL) if self.uses > 1 else 0
            if use != SEVERAL and node not in closing:
                later[use].append(node)
        return {use: values for use, values in later.items() if len(values) <= MOST_FOLDED}

    def choose_cells(
        self, sources: set[Value], feeding: set[Value], named: list[Value]
    ) -> dict[Value, Value]:
        """The value of the cell that shows each node. Other nodes are folded into their readers."""
        with_cells = [*sources, *self.ends.values(), *self.neuron_of]
        with_cells += feeding.intersection(named)
        for values in self.named_later.values():
            with_cells += values
        for node in feeding:
            is_shared_result = node.inputs and self.reader_count[node] > 1
            if node.kind == "input" or is_shared_result:
                with_cells.append(node)
        shown_as = {node: node for node in with_cells}
        for z, neuron in self.neurons.items():
            shown_as[z] = neuron.value
        return shown_as

    def columns(self, use: int = 0) -> list[Column]:
        """One example's way through the network, from the inputs to the roots."""
        cells = self.cells_behind(self.last_layer[use])
        columns = [Column(heading(stack, k), stack) for k, stack in enumerate(stacked(cells))]

        # After the layers come the named results, this example's loss, and then the roots.
        named = [self.fold(value) for value in self.named_later.get(use, [])]
        results = [[cell.value for cell in stack] for stack in stacked(named)]
        own_loss = [self.ends[use]] if use in self.ends else []
        roots = [root for root in self.roots if self.use_of.get(root, use) in (use, SEVERAL)]
        shown = {cell.value for cell in cells}
        for values in (*results, own_loss, roots):
            stack = self.closing_cells(values, shown)
            if stack:
                columns.append(Column("", stack))
                shown.update(cell.value for cell in stack)
        return columns

    def cells_behind(self, last_layer: list[Cell]) -> list[Cell]:
        """These neurons and every cell that feeds them. The neurons come last, oldest first."""
        cells = list(last_layer)
        seen = {cell.value for cell in cells}
        for cell in cells:  # The list grows as we go.
            for source in cell.sources:
                if source not in seen:
                    seen.add(source)
                    cells.append(self.neuron_of.get(source) or self.fold(source))
        neurons = [cell for cell in cells if cell.z is not None]
        others = [cell for cell in cells if cell.z is None]
        return others + sorted(neurons, key=cell_birth)

    def closing_cells(self, values: list[Value], shown: set[Value]) -> list[Cell]:
        """Cells for those values that are not `shown` yet, with edges from those that are."""
        new = [value for value in values if value not in shown]
        cells = [self.fold(value) for value in new[:MOST_FOLDED]]
        for cell in cells:
            cell.sources = [source for source in cell.sources if source in shown]
        return cells + [Cell(value) for value in new[MOST_FOLDED:]]

    def fold(self, value: Value) -> Cell:
        """A cell for `value` and all that lies between it and the cells before it."""
        inside = set()
        reached = list(value.inputs)
        for node in reached:  # The list grows as we go.
            if node not in self.shown_as and node not in inside:
                inside.add(node)
                reached += node.inputs
        sources = dict.fromkeys(self.shown_as[node] for node in reached if node not in inside)
        return Cell(value, list(sources), sorted(inside, key=birth))


def stacked(cells: list[Cell]) -> list[list[Cell]]:
    """The cells in columns, each just before the first that reads it, and otherwise in order."""
    depth = {cell.value: 0 for cell in cells}  # how many columns come after its own
    for cell in sorted(cells, key=cell_birth, reverse=True):
        for source in cell.sources:
            if source in depth:
                depth[source] = max(depth[source], depth[cell.value] + 1)
    deepest = max(depth.values(), default=-1)
    stacks: list[list[Cell]] = [[] for _ in range(deepest + 1)]
    for cell in cells:
        stacks[deepest - depth[cell.value]].append(cell)
    return stacks


def cell_birth(cell: Cell) -> int:
    """When a cell read its sources, which for a neuron is when its sum was made."""
    return cell.value.born if cell.z is None else cell.z.born


def find_network(nodes: list[Value], roots: list[Value], held: Iterable[Value]) -> Network | None:
    """The network that these nodes form, or None if there is no neuron among them."""
    neurons = {}
    for node in nodes:
        if node.op is DOT:
            neuron = neuron_at(node)
            if neuron is not None:
                neurons[node] = neuron
    return Network(neurons, nodes, roots, set(held)) if neurons else None


def neuron_at(z: Value) -> Cell | None:
    """A weighted sum is a neuron if its weights and its bias are leaves."""
    weights, sources, bias = DOT.arguments(z.inputs)
    if are_likelier_weights(sources, weights):  # It was written as dot(xs, ws).
        weights, sources = sources, weights
    if not weights or not are_leaves(weights) or bias.inputs:
        return None
    if any(map(operator.is_, weights, sources)):  # dot(ws, ws) is a penalty on the weights.
        return None
    unit = unit_of(weights[0])
    if unit != unit_of(weights[-1]):  # The weights were gathered from several neurons.
        unit = None
    if lacks_bias(z):
        bias = None
    return Cell(z, sources, z=z, weights=weights, bias=bias, activation="linear", unit=unit)


def are_likelier_weights(these: Sequence[Value], those: Sequence[Value]) -> bool:
    """Parameters are likelier to be weights than other leaves are, and leaves than results."""
    if are_parameters(those):
        return False
    if are_parameters(these):
        return True
    return are_leaves(these) and not are_leaves(those)


def are_leaves(values: Sequence[Value]) -> bool:
    return not any(value.inputs for value in values)


def are_parameters(values: Sequence[Value]) -> bool:
    return all(value.kind == "parameter" for value in values)


def lacks_bias(node: Value) -> bool:
    """Whether this is a `dot` whose last input is the 0 that it adds when it is given no bias."""
    if node.op is not DOT:
        return False
    bias = node.inputs[-1]
    return bias.kind == "constant" and bias.data == 0


def steps_after(sums: Iterable[Value], nodes: list[Value]) -> dict[Value, list[Value]]:
    """For each weighted sum, the results that are computed from it and from leaves alone."""
    owner = {z: z for z in sums}  # the sum that each such result comes from
    steps: dict[Value, list[Value]] = {z: [] for z in owner}
    for node in nodes:
        if node.inputs and node not in owner:
            owners = {owner.get(input) for input in node.inputs if input.inputs}
            z = owners.pop() if len(owners) == 1 else None
            if z is not None:
                owner[node] = z
                steps[z].append(node)
    return steps


def heading(cells: list[Cell], place: int) -> str:
    """What to call the column at this place. It may hold the neurons of several layers."""
    if place == 0:
        return "inputs"
    layers = []
    for cell in cells:
        if cell.unit is not None and cell.unit.layer:
            layers.append(cell.unit.layer)
        elif cell.z is not None:
            layers.append(f"layer {place}")
    return ", ".join(dict.fromkeys(layers))
