"""What to call each node. Only labels and the graph's shape are read, never a number."""

import itertools
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

from engine.ops import OPS
from engine.value import Value
from engine.view.network import Network

Names = dict[Value, str]
Scope = dict[str, Any]
Suggestions = Iterator[tuple[Value, str]]

LONGEST = 200  # characters of a name
SEARCHED = 1000  # items of a list that are looked through for Values
SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def callers_scope() -> Scope:
    """The variables, locals first, of the code that called the function which calls this."""
    frame = sys._getframe(1).f_back
    variables = [*frame.f_locals.items(), *frame.f_globals.items()] if frame else []
    scope: Scope = {}
    for name, held in variables:
        # Jupyter keeps old results under names that start with an underscore, and in Out.
        if name.isidentifier() and not name.startswith("_") and name != "Out":
            scope.setdefault(name, held)
    return scope


def name_nodes(
    nodes: list[Value], roots: list[Value], network: Network | None, scope: Scope
) -> Names:
    """A different name for each node, but none for a constant without a label."""
    names = {node: name for node in nodes if (name := printable(str(node.label)))}
    unnamed = {node for node in nodes if node not in names and node.kind != "constant"}
    sources = known_as(scope, network), by_place(roots, network, names), made_up(nodes, names)
    for node, name in itertools.chain(*sources):
        if not unnamed:
            break
        if node in unnamed:
            names[node] = printable(name)
            unnamed.remove(node)

    # Each example of a batch has its own x[0], so number them: x[0]⁽¹⁾, x[0]⁽²⁾, ...
    counts, so_far = Counter(names.values()), Counter[str]()
    for node in nodes:
        if counts[name := names.get(node, "")] > 1:
            while names[node] in counts:
                so_far[name] += 1
                names[node] = numbered(name, so_far[name])
    return names


def known_as(scope: Scope, network: Network | None) -> Suggestions:
    """The variables; then a layer's units; then what lists, dicts and modules hold, as ws[1]."""
    yield from ((held, name) for name, held in scope.items() if isinstance(held, Value))
    for z, neuron in network.neurons.items() if network else ():
        if neuron.unit:
            yield z, neuron.unit.sum
            yield neuron.value, neuron.unit.output
    for name, held in scope.items():
        if hasattr(type(held), "named_parameters"):
            yield from ((p, path) for path, p in held.named_parameters() if isinstance(p, Value))
        else:
            yield from items_of(name, held, depth=2)


def items_of(name: str, held: Any, depth: int) -> Suggestions:
    if isinstance(held, Value):
        yield held, name
    elif depth and isinstance(held, (list, tuple, dict)):
        items = held.items() if isinstance(held, dict) else enumerate(held)
        for key, item in itertools.islice(items, SEARCHED):
            if isinstance(item, (Value, list, tuple)):
                yield from items_of(f"{name}[{key!r}]", item, depth - 1)
            elif not isinstance(held, dict):
                break  # a list of data, which may be long


def by_place(roots: list[Value], network: Network | None, names: Names) -> Suggestions:
    """The roots, a network's inputs, and each example's share of a loss L: L⁽¹⁾, L⁽²⁾, ..."""
    for i, root in enumerate(roots):
        yield root, f"out[{i}]" if len(roots) > 1 else "out"
    if network:
        labels = set(names.values())
        for neuron in network.neurons.values():
            for i, source in enumerate(neuron.sources):
                early = not any(input.inputs for input in source.inputs)
                if early and source not in network.neuron_of:
                    # What is made from the real x[i], such as an embedding, is not x[i] itself.
                    yield source, f"e[{i}]" if source.inputs and "x[0]" in labels else f"x[{i}]"
        if len(roots) == 1:
            for use, end in network.ends.items():
                yield end, numbered(names[roots[0]], use + 1)


def made_up(nodes: list[Value], names: Names) -> Suggestions:
    """The name of a loss or of a user's operation, which says more than v1 would; or else v1."""
    taken = set(names.values())
    spare = (name for i in itertools.count(1) if (name := f"v{i}") not in taken)
    for node in nodes:
        if node not in names and node.kind != "constant":
            own = printable(node.op.name) if node.op and node.op not in OPS else ""
            yield node, own or next(spare)


def numbered(name: str, count: int) -> str:
    return f"{name}⁽{str(count).translate(SUPERSCRIPTS)}⁾"


def printable(text: str) -> str:
    """The text as typed, but with characters that XML forbids or nobody can see spelled out."""
    if not text.strip():
        return ""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:LONGEST])
    return shown + "…" * (len(text) > LONGEST)
