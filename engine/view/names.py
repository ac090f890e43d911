"""What to call each node. Only labels and the graph's shape are read, never a number."""

import itertools
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

from engine.ops import OPS
from engine.value import Value
from engine.view.network import Network, are_leaves

Names = dict[Value, str]
Scope = dict[str, Any]  # variables, by their names
Suggestions = Iterator[tuple[Value, str]]

LONGEST_NAME = 200  # in characters
MOST_ITEMS = 1000  # No more of a list than this is searched for Values.
SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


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
    nodes: list[Value], roots: list[Value], network: Network | None, scope: Scope
) -> tuple[Names, set[Value]]:
    """A different name for each node but a bare constant, and the nodes named only v1, v2, ..."""
    names: Names = {}
    unnamed = set()
    for node in nodes:
        label = printable(str(node.label))
        if label:
            names[node] = label
        elif node.kind != "constant":
            unnamed.add(node)

    # The best names come first. These are generators, so each sees the names given before it.
    suggestions = itertools.chain(
        from_variables(scope),
        from_layers(network),
        from_containers(scope),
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
    number_shared_names(nodes, names)
    return names, unnamed


def number_shared_names(nodes: list[Value], names: Names) -> None:
    """Each example of a batch has its own x[0], so number them: x[0]⁽¹⁾, x[0]⁽²⁾, ..."""
    counts = Counter(names.values())
    last_number: Counter[str] = Counter()
    for node in nodes:
        name = names.get(node)
        if name is not None and counts[name] > 1:
            while names[node] in counts:  # A numbered name may be some other node's label.
                last_number[name] += 1
                names[node] = numbered(name, last_number[name])


def from_variables(scope: Scope) -> Suggestions:
    for name, held in scope.items():
        if isinstance(held, Value):
            yield held, name


def held_values(scope: Scope) -> set[Value]:
    """The Values that the variables hold, by themselves or in lists and dicts."""
    return {node for name, held in scope.items() for node, _ in items_of(name, held, depth=2)}


def from_layers(network: Network | None) -> Suggestions:
    """What a layer calls each neuron's sum and output, such as z1[3] and h1[3]."""
    if network is None:
        return
    for z, neuron in network.neurons.items():
        if neuron.unit is not None:
            yield z, neuron.unit.sum
            yield neuron.value, neuron.unit.output


def from_containers(scope: Scope) -> Suggestions:
    """Names such as ws[1], for the Values that a variable's list, dict or module holds."""
    for name, held in scope.items():
        # We ask the type, because some objects, such as mocks, claim to have every attribute.
        if hasattr(type(held), "named_parameters"):
            for path, parameter in held.named_parameters():
                if isinstance(parameter, Value):
                    yield parameter, path
        else:
            yield from items_of(name, held, depth=2)


def items_of(name: str, held: object, depth: int) -> Suggestions:
    """The Values in `held` that can be reached with at most `depth` subscripts."""
    if isinstance(held, Value):
        yield held, name
    elif depth > 0 and isinstance(held, (list, tuple, dict)):
        items = held.items() if isinstance(held, dict) else enumerate(held)
        for key, item in itertools.islice(items, MOST_ITEMS):
            if isinstance(item, (Value, list, tuple)):
                yield from items_of(f"{name}[{key!r}]", item, depth - 1)
            elif not isinstance(held, dict):
                break  # This is a list of data, which may be long.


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


def numbered(name: str, count: int) -> str:
    return f"{name}⁽{str(count).translate(SUPERSCRIPTS)}⁾"


def printable(text: str) -> str:
    """The text as typed, but with characters that XML forbids or nobody can see spelled out."""
    if not text.strip():
        return ""
    if len(text) > LONGEST_NAME:
        text = text[:LONGEST_NAME] + "…"
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c).strip("'") for c in text)
