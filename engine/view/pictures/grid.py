"""Where each part of a network's picture goes.

Lengths are in points. A place is a complex number, x + yj, so that places add and scale as
vectors do.
"""

from itertools import pairwise
from typing import Literal, NamedTuple

from engine.value import Value, as_value
from engine.view.network import Cell, Column
from engine.view.pictures.artist import Artist
from engine.view.pictures.markup import NORMAL_FONT, SMALL_FONT, text_width

# A cell is drawn as a circle, as a flat bar with its texts in one line, or as a loss's box.
Form = Literal["circle", "flat", "box"]


class Size(NamedTuple):
    width: float
    height: float


class TextWidths(NamedTuple):
    """The room for each of a unit's four texts. It is 0 for a text that is not shown."""

    name: int = 0
    z: int = 0
    data: int = 0
    grad: int = 0


class Spacing(NamedTuple):
    gap: float  # between two columns that weights join
    pitches: list[float]  # for each column, from the middle of one row to the middle of the next


MOST_COLUMNS, MOST_ROWS, MOST_CELLS = 32, 16, 300
MOST_CIRCLES, MOST_LETTERS = 8, 12  # With more units, or longer names, a column is drawn flat.
MOST_BOXES = 2  # A column of more results than this is drawn as units.

SLIDE_LENGTH = 1100  # The columns spread out over this length.
PLAIN_GAP = 45  # before a column that has no weights
BOX_SIZE = Size(170, 90)
ONE_SIZE = Size(28, 28)  # of the +1 below a column
FLAT_HEIGHT = 21
CIRCLE_WIDTH = 36  # before any digits are added
CHARACTER_WIDTH = 6
NAME_WIDTH = 46
CHANCE_WIDTH = 110  # for the probability beside a logit
GAP_BELOW, GAP_BESIDE = 4, 34  # between two cells of a column
GRAD_HEIGHT = 13  # for the gradient below a circle
LINE_HEIGHT, LABEL_MARGIN = 15, 7  # of a weight's label

RIGHT, LEFT, UP, DOWN = 1, -1, 1j, -1j
FLOW = {"LR": RIGHT, "RL": LEFT, "TB": DOWN, "BT": UP}  # the way from the inputs to the roots


def fits(columns: list[Column]) -> bool:
    """Whether a network is small enough to be drawn in columns."""
    shown = sum(min(len(column.cells), MOST_ROWS) for column in columns)
    return len(columns) <= MOST_COLUMNS and shown <= MOST_CELLS


class Stack:
    """What is shown of one column, and the room that each of its cells needs.

    `depth` is that room along the flow of the values, and `pitch` is that room across it.
    """

    def __init__(self, column: Column, feeds_biases: bool, artist: Artist, sideways: bool) -> None:
        self.column = column
        self.cells = column.cells[:MOST_ROWS]
        self.rows = [cell.value for cell in self.cells]
        # The next column's biases are weights on an input that is always 1, in the last row.
        self.one: Value | None = None
        if feeds_biases:
            self.one = as_value(1.0)
            self.rows.append(self.one)

        digits = max(artist.digits_of(cell.value) for cell in self.cells)
        letters = max(len(artist.names.get(cell.value, "")) for cell in self.cells)
        self.widths = text_widths(self.cells, letters, digits, artist.grads)
        self.form = choose_form(self.cells, letters, sideways)
        self.size = cell_size(self.form, self.widths, digits)
        self.chance_width = 2 * CHANCE_WIDTH if self.form == "flat" else CHANCE_WIDTH
        chances = [artist.chances[value] for value in self.rows if value in artist.chances]
        if artist.classes and chances:
            self.chance_width += CHARACTER_WIDTH * max(len(each.class_name) for each in chances)

        if sideways:
            self.depth = self.size.width
            self.pitch = self.size.height + GAP_BELOW
            if artist.grads and self.form == "circle":
                self.pitch += GRAD_HEIGHT
        else:
            self.depth = self.size.height
            self.pitch = self.size.width + GAP_BESIDE


def text_widths(cells: list[Cell], letters: int, digits: int, grads: bool) -> TextWidths:
    shows_z = any(cell.has_activation for cell in cells)
    return TextWidths(
        name=NAME_WIDTH if letters <= MOST_LETTERS else CHARACTER_WIDTH * letters,
        z=text_width(len("z "), digits, SMALL_FONT) if shows_z else 0,
        data=text_width(0, digits, NORMAL_FONT),
        grad=text_width(len("grad "), digits, SMALL_FONT) if grads else 0,
    )


def choose_form(cells: list[Cell], letters: int, sideways: bool) -> Form:
    has_neurons = any(cell.z is not None for cell in cells)
    has_leaves = any(cell.value.op is None for cell in cells)
    if len(cells) <= MOST_BOXES and not has_neurons and not has_leaves:
        return "box"
    is_crowded = len(cells) > MOST_CIRCLES or letters > MOST_LETTERS
    if is_crowded and sideways:
        return "flat"
    return "circle"


def cell_size(form: Form, widths: TextWidths, digits: int) -> Size:
    if form == "box":
        return BOX_SIZE
    if form == "flat":
        return Size(sum(widths), FLAT_HEIGHT)
    diameter = CIRCLE_WIDTH + CHARACTER_WIDTH * digits
    return Size(diameter, diameter)


class Grid:
    """The `places` of the values, and of the `headings`. Each weight's label has `label_lines`."""

    def __init__(self, columns: list[Column], artist: Artist, label_lines: int) -> None:
        self.sideways = artist.direction in ("LR", "RL")
        self.along = FLOW[artist.direction]
        self.across = DOWN if self.sideways else RIGHT  # the way that a column runs

        self.stacks: list[Stack] = []
        for k, column in enumerate(columns):
            next_cells = columns[k + 1].cells if k + 1 < len(columns) else []
            feeds_biases = any(cell.bias is not None for cell in next_cells)
            self.stacks.append(Stack(column, feeds_biases, artist, self.sideways))

        self.places: dict[Value, complex] = {}
        self.exits: dict[Value, complex] = {}  # where a value's edges leave it
        self.headings: list[complex] = []
        spacing = self.spacing_for_labels(label_lines) if label_lines else self.plain_spacing()
        self.place_columns(spacing, artist)

    def place_columns(self, spacing: Spacing, artist: Artist) -> None:
        spaced = list(zip(self.stacks, spacing.pitches, strict=True))
        longest = max((len(stack.rows) - 1) * pitch + stack.pitch for stack, pitch in spaced)
        heading_margin = 24 if self.sideways else 45
        to_heading = longest / 2 + heading_margin

        distance = 0.0  # how far along the flow we have come
        for stack, pitch in spaced:
            has_weights = any(cell.weights for cell in stack.cells)
            distance += spacing.gap if has_weights else PLAIN_GAP
            middle = distance + stack.depth / 2
            self.headings.append(middle * self.along - to_heading * self.across)
            distance += stack.depth
            self.place_rows(stack, pitch, distance)
            if any(value in artist.chances for value in stack.rows):
                distance += stack.chance_width

    def place_rows(self, stack: Stack, pitch: float, distance: float) -> None:
        """Centre a column on the line of the flow, so that its cells all end at `distance`."""
        middle_row = (len(stack.rows) - 1) / 2
        for row, value in enumerate(stack.rows):
            exit = distance * self.along + (row - middle_row) * pitch * self.across
            depth = ONE_SIZE.width if value is stack.one else stack.depth
            self.exits[value] = exit
            self.places[value] = exit - depth / 2 * self.along

    def plain_spacing(self) -> Spacing:
        """The spacing for edges that have no labels."""
        stacks = self.stacks
        spare = SLIDE_LENGTH - sum(stack.depth for stack in stacks)
        wide_gaps = max(1, len(stacks) - 2)  # The last gap, before the loss, is a plain one.
        # Tall columns need wide gaps, or their edges would be too steep to tell apart.
        most_rows = max(len(stack.rows) for stack in stacks)
        narrowest, widest = 8 * most_rows, 30 * most_rows
        gap = max(narrowest, min(spare / wide_gaps, widest))

        # A short column stretches towards the length of the longest, but only so far.
        most_stretch = 1.6
        longest = max(len(stack.rows) * stack.pitch for stack in stacks)
        pitches = [min(most_stretch * stack.pitch, longest / len(stack.rows)) for stack in stacks]
        return Spacing(gap, pitches)

    def spacing_for_labels(self, lines: int) -> Spacing:
        """The spacing at which the labels of all edges between two columns stand in one line."""
        if self.sideways:
            label_along = 62
            label_across = LABEL_MARGIN + LINE_HEIGHT * lines
        else:
            label_along = 6 + LINE_HEIGHT * max(lines, 2)
            label_across = 110
        labels_per_row = 1 + max(min(len(a.rows), len(b.rows)) for a, b in pairwise(self.stacks))
        widest_pitch = max(stack.pitch for stack in self.stacks)
        pitch = max(labels_per_row * label_across, widest_pitch)
        gap = (labels_per_row + 1) * label_along
        return Spacing(gap, [pitch] * len(self.stacks))

    def label_place(self, source: Value, target: Value, before: Stack, stack: Stack) -> complex:
        """The point of an edge at which it is evenly spaced among those beside it."""
        sources, targets = len(before.rows), len(stack.cells)
        share = 1 / (sources + 1) if sources <= targets else targets / (targets + 1)
        entrance = self.exits[target] - stack.depth * self.along
        return entrance + share * (self.exits[source] - entrance)
