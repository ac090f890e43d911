"""What to call each node. Only labels and the graph's shape are read, never a number."""

import itertools
import sys
from collections import Counter
from collections.abc import Iterable, Iterator

from engine.ops import OPS
from engine.value import Value
from engine.view.holders import Scope, cells_of, has_attributes, holders_of, written
from engine.view.network import Network, are_leaves
from engine.view.tracing.outline import Outline
from engine.view.writing import numbered, ranked

Names = dict[Value, str]
Suggestions = Iterator[tuple[Value, str]]

LONGEST_NAME = 200  # in characters
MOST_ITEMS = 1000  # No more of a list than this is searched for names, since it may be a data set.


def callers_scope() -> Scope:
    """The variables, locals first, of the code that called the function which calls this."""
    frame = sys._getframe(1).f_back
    if frame is None:
        return {}
    scope: Scope = {}
    for name, held in [*frame.f_locals.items(), *frame.f_globals.items()]:
        # Jupyter keeps old results under names that start with an underscore, and in Out.
        if name.isidentifier() and not name.startswith("_") and name != "Out":
            scope.setdefault(name, held)
    return scope


def name_nodes(
    nodes: list[Value],
    roots: list[Value],
    network: Network | None,
    scope: Scope,
    outline: Outline | None = None,
) -> tuple[Names, set[Value]]:
    """A different name for each node but a bare constant, and the nodes named only v1, v2, ..."""
    prefixes = prefixes_of(nodes, scope, outline)
    names: Names = {}
    unnamed = set()
    for node in nodes:
        label = printable(str(node.label))
        if label:
            names[node] = prefixes.get(node, "") + label
        elif node.kind != "constant":
            unnamed.add(node)

    # The best names come first. These are generators, so each sees the names given before it.
    suggestions = itertools.chain(
        from_outline(outline),
        from_variables(scope),
        from_layers(network, prefixes),
        from_containers(unnamed, scope),
        from_places(roots, network, names),
        from_operations(nodes),
    )
    for node, name in suggestions:
        if not unnamed:
            break
        if node in unnamed:
            names[node] = printable(name)
            unnamed.remove(node)
    made_up = [node for node in nodes if node in unnamed]
    names.update(zip(made_up, spare_names(taken=set(names.values())), strict=False))
    if network is not None:
        tell_inputs_apart(network, prefixes, names)
    number_shared_names(nodes, names)
    return names, unnamed


def prefixes_of(nodes: list[Value], scope: Scope, outline: Outline | None) -> Names:
    """What to put before a weight's label where several layers label theirs alike: `query.`."""
    weights = [node for node in nodes if node.kind == "parameter" and node.label]
    if outline is not None:
        holders = outline.holders
    elif len({weight.label for weight in weights}) < len(weights):
        holders = holders_of(weights, [scope])
    else:
        return {}
    models = [holder for holder in holders if holder.is_ours]
    if len(models) < 2:
        return {}
    return {weight: f"{printable(model.name)}." for model in models for _, weight in model.cells}


def tell_inputs_apart(network: Network, prefixes: Names, names: Names) -> None:
    """Two layers that are given plain numbers each make an x[0]: query.x[0] and key.x[0]."""
    readers: dict[str, dict[Value, str]] = {}  # for each name, the layer that reads each input
    for neuron in network.neurons.values():
        for source in neuron.sources:
            if source.kind == "input" and neuron.weights[0] in prefixes:
                layers = readers.setdefault(names[source], {})
                layers.setdefault(source, prefixes[neuron.weights[0]])
    for name, layers in readers.items():
        if len(set(layers.values())) > 1:
            for source, prefix in layers.items():
                names[source] = prefix + name


def number_shared_names(nodes: list[Value], names: Names) -> None:
    """Each example of a batch has its own x[0], so number them: x[0]⁽¹⁾, x[0]⁽²⁾, ...

    Two weights are never one thing at two times, so the second `w` is `w#2`.
    """
    counts = Counter(names.values())
    last_number: Counter[str] = Counter()
    for node in nodes:
        name = names.get(node)
        if name is None or counts[name] == 1:
            continue
        mark = ranked if node.kind == "parameter" else numbered
        while True:
            last_number[name] += 1
            names[node] = mark(name, last_number[name])
            # A numbered name may be some other node's label.
            if names[node] == name or names[node] not in counts:
                break


def from_outline(outline: Outline | None) -> Suggestions:
    """The names in a watched function. A node goes by the outermost variable that holds it."""
    if outline is None:
        return
    named = set()
    ranks: Counter[str] = Counter()
    for variable in outline.variables:
        new = [(path, node) for path, node in variable.cells if node.born not in named]
        if variable.is_named and new:
            title = variable.name_of((), rank=1)
            ranks[title] += 1
            for path, node in new:
                named.add(node.born)
                yield node, variable.name_of(path, ranks[title])


def from_variables(scope: Scope) -> Suggestions:
    for name, held in scope.items():
        if issubclass(type(held), Value):  # A mock can fool isinstance.
            yield held, name


def held_values(scope: Scope) -> Iterator[Value]:
    """The Values that the variables hold, by themselves or in lists, dicts and arrays."""
    for held in scope.values():
        if not has_attributes(held):
            yield from (node for _, node in cells_of(held, MOST_ITEMS))


def from_layers(network: Network | None, prefixes: Names) -> Suggestions:
    """What a layer calls each neuron's sum and output, such as z1[3] and h1[3]."""
    if network is None:
        return
    namesakes: dict[str, dict[Value, int]] = {}  # the rank of each neuron, by its first weight
    for z, neuron in network.neurons.items():
        if neuron.unit is None:
            continue
        weight = neuron.weights[0]
        prefix = prefixes.get(weight, "")
        ranks = namesakes.setdefault(prefix + neuron.unit.sum, {})
        rank = ranks.setdefault(weight, len(ranks) + 1)
        yield z, ranked(prefix + neuron.unit.sum, rank)
        yield neuron.value, ranked(prefix + neuron.unit.output, rank)


def from_containers(wanted: Iterable[Value], scope: Scope) -> Suggestions:
    """Names such as ws[1], for the Values that a variable's list, dict, array or model holds."""
    for holder in holders_of(wanted, [scope], MOST_ITEMS):
        for path, node in holder.cells:
            yield node, holder.name + written(path)


def from_places(roots: list[Value], network: Network | None, names: Names) -> Suggestions:
    """The roots, a network's inputs, and each example's share of a loss L: L⁽¹⁾, L⁽²⁾, ..."""
    for i, root in enumerate(roots):
        name = f"out[{i}]" if len(roots) > 1 else "out"
        yield root, name
    if network is None:
        return
    yield from network_inputs(network, x_is_taken="x[0]" in names.values())
    if len(roots) == 1:
        for use, end in network.ends.items():
            yield end, numbered(names[roots[0]], use + 1)


def network_inputs(network: Network, x_is_taken: bool) -> Suggestions:
    """A name for each leaf that a neuron reads, and for each result made straight from leaves."""
    for neuron in network.neurons.values():
        for i, source in enumerate(neuron.sources):
            if source in network.neuron_of or not are_leaves(source.inputs):
                continue
            if source.inputs and x_is_taken:
                # What is made from the real x[i], such as an embedding, is not x[i] itself.
                yield source, f"e[{i}]"
            else:
                yield source, f"x[{i}]"


def from_operations(nodes: list[Value]) -> Suggestions:
    """The name of a loss or of a user's operation, which says more than v1 would."""
    for node in nodes:
        if node.op is not None and node.op not in OPS and printable(node.op.name):
            yield node, node.op.name


def spare_names(taken: set[str]) -> Iterator[str]:
    for i in itertools.count(1):
        name = f"v{i}"
        if name not in taken:
            yield name


def printable(text: str) -> str:
    """The text as typed, but with characters that XML forbids or nobody can see spelled out."""
    if not text.strip():
        return ""
    if len(text) > LONGEST_NAME:
        text = text[:LONGEST_NAME] + "…"
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c).strip("'") for c in text)
