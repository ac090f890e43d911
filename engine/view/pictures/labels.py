"""The labels in a picture: the numbers that an `Artist` chooses, set in Graphviz's tables."""

import textwrap

from engine.value import Value
from engine.view import palette
from engine.view.names import printable
from engine.view.pictures.artist import Artist, Link
from engine.view.pictures.markup import LARGE_FONT, NORMAL_FONT, SMALL_FONT, slot, table, td

FORMULA_LINE = 32  # characters in one line of a formula
LONGEST_FORMULA = 72  # A formula with more characters than this loses its middle.
CONSTANT_WIDTH, MARKS_WIDTH = 22, 96  # in points
SUMS_IN_A_ROW = 4


def value_label(artist: Artist, node: Value, formula: str = "") -> str:
    """The box for a value: its name, how it was made, its data and its gradient."""
    if node.kind == "constant":
        cell = td(artist.equation(node), width=CONSTANT_WIDTH)
        return table([cell], 'border="1" style="rounded"')

    fill = palette.KINDS[node.kind]
    cells = [td(artist.names[node], fill, LARGE_FONT, bold=True)]
    for line in formula_lines(formula or artist.formula(node)):
        cells.append(td(line, fill, SMALL_FONT))
    cells.append(slot("data", artist.data(node), artist.digits_of(node)))
    if node in artist.chances:
        cells += chance_cells(artist, node)
    if artist.has_grad(node):
        cells.append(grad_cell(artist, node))
    return table(cells, 'border="1"')


def weight_label(artist: Artist, weight: Value) -> str:
    """The label on a network's edge: the weight and its gradient."""
    cells = [td(artist.equation(weight), palette.WHITE, SMALL_FONT, align="left")]
    if artist.has_grad(weight):
        cells.append(grad_cell(artist, weight, SMALL_FONT))
    return table(cells, 'border="1"', padding=1)


def share_label(artist: Artist, link: Link, strongest: float) -> str:
    """The label on one of a weight's several edges: this edge's share, and the sum of them all."""
    fill = palette.shade(artist.share_strength(link), strongest)
    cells = [
        td(artist.equation(link.weight), palette.WHITE, SMALL_FONT, align="left"),
        slot("share", artist.share(link), artist.digits, fill, SMALL_FONT),
        slot("grad", artist.grad(link.weight), artist.digits, palette.WHITE, SMALL_FONT),
    ]
    return table(cells, 'border="1"', padding=1)


def sums_label(artist: Artist, weights: list[Value]) -> str:
    """A table of these weights' gradients, for a picture whose edges have no labels."""
    cells = []
    for weight in weights:
        name = f"{artist.symbol(weight)} grad"
        cells.append(slot(name, artist.grad(weight), artist.digits, size=SMALL_FONT))
    starts = range(0, len(cells), SUMS_IN_A_ROW)
    return table(["".join(cells[start : start + SUMS_IN_A_ROW]) for start in starts])


def local_grad_label(artist: Artist, node: Value, place: int) -> str:
    """The label on the edge from `node.inputs[place]` to `node`: its local derivative."""
    input = node.inputs[place]
    name = f"∂{artist.names[node]}/∂{artist.symbol(input)} ="
    if (node, input) in artist.scene.partial_edges:
        name = f"along this edge {name}"
    return table([slot(name, artist.local_grad(node, place), artist.digits, size=SMALL_FONT)])


def grad_cell(artist: Artist, node: Value, size: int = NORMAL_FONT) -> str:
    """A table cell with the gradient, on a colour that gives its sign and size."""
    fill = palette.shade(artist.strength(node), artist.largest_grad)
    return slot("grad", artist.grad(node), artist.digits, fill, size)


def chance_cells(artist: Artist, logit: Value) -> list[str]:
    """Two table cells for a logit: its probability, and whether it is the target or predicted."""
    chance = artist.chances[logit]
    marks = []
    if chance.is_target:
        marks.append("target")
    if chance.is_predicted:
        marks.append("predicted")
    return [
        slot(f"P({chance.class_name})", chance.probability, artist.digits),
        td(", ".join(marks), size=SMALL_FONT, align="left", width=MARKS_WIDTH),
    ]


def formula_lines(formula: str) -> list[str]:
    """A formula in lines that fit a box. Of a long one, only the start and the end are kept."""
    if len(formula) > LONGEST_FORMULA:
        start = formula[:FORMULA_LINE]
        end = formula[-(FORMULA_LINE - len("… ")) :]
        # Each cut may have gone through a name, so the word at the cut is dropped.
        start = start.rsplit(" ", 1)[0]
        end = end.split(" ", 1)[-1]
        formula = f"{start} … {end}"
    return textwrap.wrap(printable(formula), FORMULA_LINE, break_long_words=False)
