"""The picture with a box for each value: all of a graph, or the part nearest its roots."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from engine.order import birth
from engine.value import Value
from engine.view.network import Cell, lacks_bias, stacked
from engine.view.pictures.artist import Artist
from engine.view.pictures.labels import local_grad_label, value_label
from engine.view.pictures.markup import new_graph
from engine.view.scene import READABLE_VALUES, Scene
from engine.view.writing import counted

# The values to show. Each has the places, among its inputs, of those that get an edge.
Boxes = dict[Value, Sequence[int]]


class Limit(NamedTuple):
    boxes: int
    edges: int


READABLE = Limit(boxes=READABLE_VALUES, edges=130)
DRAWABLE = Limit(boxes=250, edges=600)  # Graphviz lays this much out in a second or two.
MOST_EDGE_LENGTH = 1800  # All the edges together may pass this many columns.

# These limit the picture of the part nearest the roots.
TOP_BOXES = 22
TOP_DEPTH = 8  # edges between a box and its root
TOP_EDGES = 3  # edges into one box


def shown_inputs(node: Value) -> tuple[Value, ...]:
    """A node's inputs, less the 0 that stands in for a missing bias."""
    return node.inputs[:-1] if lacks_bias(node) else node.inputs


def whole_graph(scene: Scene, limit: Limit) -> Boxes | None:
    """A box for every value, or None if the graph is too large."""
    if len(scene.nodes) > limit.boxes + limit.edges:
        return None
    shown = set(scene.roots)
    for node in scene.nodes:
        shown.update(shown_inputs(node))
    cells = [Cell(node, shown_inputs(node)) for node in shown]
    edge_count = sum(len(cell.sources) for cell in cells)
    if len(cells) > limit.boxes or edge_count > limit.edges:
        return None
    if total_edge_length(cells) > MOST_EDGE_LENGTH:
        return None
    return {cell.value: range(len(cell.sources)) for cell in cells}


def total_edge_length(cells: list[Cell]) -> int:
    """How many columns the edges pass. Graphviz spends time on a hidden node at each of those."""
    column_of = {}
    for k, stack in enumerate(stacked(cells)):
        for cell in stack:
            column_of[cell.value] = 0 if cell.value.kind == "input" else k
    length = 0
    for cell in cells:
        for source in cell.sources:
            length += column_of[cell.value] - column_of[source]
    return length


def top_of_graph(scene: Scene) -> Boxes:
    """The boxes nearest the roots, which are found by going outwards from those."""
    boxes: Boxes = dict.fromkeys(scene.roots[:TOP_BOXES], ())
    waiting = deque((root, 0) for root in boxes)
    while waiting:
        node, depth = waiting.popleft()
        inputs = shown_inputs(node)
        places = places_to_follow(inputs)
        new = dict.fromkeys(inputs[i] for i in places if inputs[i] not in boxes)
        if depth < TOP_DEPTH and len(boxes) + len(new) <= TOP_BOXES:
            boxes[node] = places
            for input in new:
                boxes[input] = ()
                waiting.append((input, depth + 1))
    return boxes


def places_to_follow(inputs: Sequence[Value]) -> list[int]:
    """The places of the few inputs that get an edge. Results come first, as they lead further."""
    results = [i for i, input in enumerate(inputs) if input.inputs]
    leaves = [i for i, input in enumerate(inputs) if not input.inputs]
    places = results + leaves
    if len(places) > TOP_EDGES:
        return places[: TOP_EDGES - 1]  # One edge is kept to say how many more there are.
    return places


def boxes_source(boxes: Boxes, artist: Artist) -> str:
    """The picture as DOT. Graphviz decides where each box goes."""
    artist.prepare(boxes, checkable=boxes)
    left_out = {node: len(shown_inputs(node)) - len(places) for node, places in boxes.items()}
    has_every_root = all(root in boxes for root in artist.scene.roots)
    is_whole = has_every_root and not any(left_out.values())
    notes = artist.notes()
    if not is_whole:
        notes.append(left_out_note(len(boxes), len(artist.scene.nodes)))

    graph = new_graph(notes, rankdir=artist.direction, nodesep="0.2", ranksep="0.5", nslimit="20")
    ids = {node: f"n{i}" for i, node in enumerate(sorted(boxes, key=birth))}
    for node, id in ids.items():
        graph.node(id, value_label(artist, node))
        for place in boxes[node]:
            input = node.inputs[place]
            label = None
            if artist.local_grads and input.kind != "constant":
                label = local_grad_label(artist, node, place)
            graph.edge(ids[input], id, label)
        if left_out[node] > 0:
            more = counted(left_out[node], "more input" if boxes[node] else "input")
            graph.node(f"more{id}", f"<<i>{more} </i>>")
            graph.edge(f"more{id}", id, style="dashed")

    if is_whole:
        with graph.subgraph(graph_attr={"rank": "min"}) as first_column:
            for node, id in ids.items():
                if node.kind == "input":
                    first_column.node(id)
    return str(graph.source)


def left_out_note(shown: int, total: int) -> str:
    return (
        f"Showing the {shown:,} of {total:,} values nearest the result; "
        f"{total - shown:,} are left out. Draw an inner value to see its part."
    )
