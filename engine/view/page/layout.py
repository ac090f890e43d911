"""Which values the page's picture shows, and in which columns."""

from dataclasses import dataclass, field

from engine.value import Value
from engine.view.network import Cell, Column, stacked
from engine.view.pictures.boxes import top_of_graph
from engine.view.scene import Detail, Scene

MOST_BOXES = 250  # in a picture with a box for each value
MOST_NETWORKED = 20_000  # values in a graph that is searched for a picture of a network
MOST_CELLS, MOST_LINES = 400, 3000  # in the picture of a network


@dataclass
class Layout:
    examples: list[list[Column]]  # the columns for each example of a batch
    is_network: bool = False
    notes: list[str] = field(default_factory=list)  # These say what is left out.


def choose_layout(scene: Scene, detail: Detail) -> Layout:
    """The layout at this level of detail or, if that is too large, at one that fits."""
    if detail == "variables":  # This is then the page's second picture.
        detail = "auto"
    root = scene.nodes[-1]
    values = [node for node in scene.nodes if node.kind != "constant" or node is root]
    if detail == "top" or len(scene.nodes) > MOST_NETWORKED:
        return top_layout(scene, values)
    boxes_fit = len(values) <= MOST_BOXES
    if scene.network is not None and (scene.shows_network(detail) or not boxes_fit):
        examples = [scene.network.columns(use) for use in range(scene.network.uses)]
        if network_fits(examples):
            return Layout(examples, is_network=True)
    if boxes_fit:
        return Layout([box_columns(values)])
    return top_layout(scene, values)


def network_fits(examples: list[list[Column]]) -> bool:
    """Whether the example with the most cells is small enough to draw."""
    largest: list[Cell] = []
    for columns in examples:
        cells = [cell for column in columns for cell in column.cells]
        if len(cells) > len(largest):
            largest = cells
    lines = sum(len(cell.sources) for cell in largest)
    return len(largest) <= MOST_CELLS and lines <= MOST_LINES


def top_layout(scene: Scene, values: list[Value]) -> Layout:
    """Boxes for those of the values that are nearest the root."""
    near = top_of_graph(scene)
    kept = [node for node in values if node in near]
    layout = Layout([box_columns(kept)])
    if len(kept) < len(values):
        note = f"Only the {len(kept)} values nearest the result are shown, of {len(values):,}."
        layout.notes.append(note)
    return layout


def box_columns(values: list[Value]) -> list[Column]:
    shown = set(values)
    cells = []
    for node in values:
        sources = [input for input in node.inputs if input in shown]
        cells.append(Cell(node, sources))
    return [Column("", stack) for stack in stacked(cells)]
