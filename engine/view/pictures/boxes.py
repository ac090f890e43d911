"""The picture with a box for each value: all of a graph, or the part nearest its roots."""

from collections.abc import Sequence

from engine.order import birth
from engine.value import Value
from engine.view.network import Cell, lacks_bias, stacked
from engine.view.pictures.artist import Artist, new_graph, table
from engine.view.scene import READABLE_VALUES, Scene
from engine.view.writing import counted

Boxes = dict[Value, Sequence[int]]  # the values to show, and which of their inputs get an edge

# The most boxes and edges.
READABLE = READABLE_VALUES, 130
LIMIT = 250, 600  # what Graphviz lays out in a second or two,
LONGEST_EDGES = 1800  # provided that the edges, taken together, pass no more columns than this
TOP_BOXES, TOP_DEPTH, TOP_EDGES = 22, 8, 3


def shown_inputs(node: Value) -> tuple[Value, ...]:
    return node.inputs[:-1] if lacks_bias(node) else node.inputs


def whole(scene: Scene, most_boxes: int, most_edges: int) -> Boxes | None:
    """The whole graph, or None if it is too large."""
    if len(scene.nodes) > most_boxes + most_edges:
        return None
    edges = [(input, node) for node in scene.nodes for input in shown_inputs(node)]
    cells = [Cell(v, shown_inputs(v)) for v in {*scene.roots, *(input for input, _ in edges)}]
    # Graphviz puts a hidden node in each column that an edge passes, and they cost the time.
    column = {cell.value: k for k, stack in enumerate(stacked(cells)) for cell in stack}
    column |= {node: 0 for node in column if node.kind == "input"}
    length = sum(column[node] - column[input] for input, node in edges)
    if len(cells) > most_boxes or len(edges) > most_edges or length > LONGEST_EDGES:
        return None
    return {cell.value: range(len(cell.sources)) for cell in cells}


def top(scene: Scene) -> Boxes:
    """Outwards from the roots. Of a box's many edges it follows a few, to results if it can."""
    boxes: Boxes = dict.fromkeys(scene.roots[:TOP_BOXES], ())
    reached = [(root, 0) for root in boxes]
    for node, depth in reached:  # the list grows as we go
        inputs = shown_inputs(node)
        kept = sorted(range(len(inputs)), key=[not v.inputs for v in inputs].__getitem__)
        kept = kept if len(kept) <= TOP_EDGES else kept[: TOP_EDGES - 1]
        new = {inputs[i]: () for i in kept if inputs[i] not in boxes}
        if depth < TOP_DEPTH and len(boxes) + len(new) <= TOP_BOXES:
            boxes |= {node: kept, **new}
            reached += [(input, depth + 1) for input in new]
    return boxes


def boxes_source(boxes: Boxes, artist: Artist) -> str:
    """The DOT. Graphviz decides where each box goes."""
    artist.prepare(boxes, checkable=boxes)
    notes, count = artist.notes(), len(artist.scene.nodes)
    hidden = {node: len(shown_inputs(node)) - len(kept) for node, kept in boxes.items()}
    partial = any(hidden.values()) or any(root not in boxes for root in artist.scene.roots)
    if partial:
        notes.append(
            f"Showing the {len(boxes):,} of {count:,} values nearest the result; "
            f"{count - len(boxes):,} are left out. Draw an inner value to see its part."
        )
    graph = new_graph(notes, rankdir=artist.direction, nodesep="0.2", ranksep="0.5", nslimit="20")
    ids = {node: f"n{i}" for i, node in enumerate(sorted(boxes, key=birth))}
    for node, id in ids.items():
        graph.node(id, artist.box(node))
        for i in boxes[node]:
            input = node.inputs[i]
            labelled = artist.local_grads and input.kind != "constant"
            graph.edge(ids[input], id, table([artist.slope(node, i)]) if labelled else None)
        if count := hidden[node]:
            more = counted(count, "more input" if boxes[node] else "input")
            graph.node(f"more{id}", f"<<i>{more} </i>>")
            graph.edge(f"more{id}", id, style="dashed")
    if not partial:
        with graph.subgraph(graph_attr={"rank": "min"}) as first_column:
            for node, id in ids.items():
                if node.kind == "input":
                    first_column.node(id)
    return str(graph.source)
