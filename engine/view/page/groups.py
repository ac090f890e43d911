"""Runs of nodes that the page takes as one step inside a statement: a layer, or a softmax."""

from collections.abc import Iterator
from itertools import groupby

from engine import ops
from engine.value import Value
from engine.view.names import printable
from engine.view.network import Cell, Column, Network
from engine.view.page.cells_json import Json, column_json
from engine.view.tracing.outline import Outline

SOFTMAX_OPS = (ops.SOFTMAX_SUB, ops.EXP, ops.TOTAL, ops.SOFTMAX_DIV)


def groups_json(
    outline: Outline, network: Network | None, index_of: dict[Value, int]
) -> list[Json]:
    nodes = outline.nodes
    groups = list(softmaxes(nodes))
    for cells in layers(network):
        results = [node for cell in cells for node in (*cell.inside, cell.value) if node.inputs]
        first = min(index_of[node] for node in results)
        end = max(index_of[node] for node in results) + 1
        is_unbroken = sum(bool(node.inputs) for node in nodes[first:end]) == len(results)
        if is_unbroken:
            column = column_json(Column(heading_of(cells[0], outline), cells), index_of)
            groups.append({"first": first, "end": end, "column": column})
    return groups


def heading_of(neuron: Cell, outline: Outline) -> str:
    """What the user calls a neuron's layer: "query", or "mlp, layer 2"."""
    home = outline.outside.home_of(neuron.weights[0])
    parts = [] if home is None else [printable(home.name)]
    if neuron.unit is not None and neuron.unit.layer not in ("", "neuron"):
        parts.append(neuron.unit.layer)
    return ", ".join(parts) or "a layer"


def layers(network: Network | None) -> Iterator[list[Cell]]:
    """Neurons that come one after another and read the same values. Each layer starts afresh."""
    neurons = network.neurons.values() if network else []
    for _, alike in groupby(neurons, key=lambda cell: [source.born for source in cell.sources]):
        layer: list[Cell] = []
        for cell in alike:
            if layer and cell.unit is not None and cell.unit.place == 0:
                yield layer
                layer = []
            layer.append(cell)
        yield layer


def softmaxes(nodes: list[Value]) -> Iterator[Json]:
    """Each run of nodes from a softmax's first subtraction to its last division."""
    first = end = None
    for place, node in enumerate([*nodes, nodes[0]]):  # The first node is a leaf, and ends a run.
        if node.op is None and place < len(nodes):
            continue
        if first is not None and end is not None and node.op is not ops.SOFTMAX_DIV:
            yield {"first": first, "end": end}
            first = end = None
        if node.op is ops.SOFTMAX_SUB and first is None:
            first = place
        elif node.op is ops.SOFTMAX_DIV and first is not None:
            end = place + 1
        elif node.op not in SOFTMAX_OPS:
            first = None
