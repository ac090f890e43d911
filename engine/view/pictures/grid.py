"""Where each part of a network's picture goes.

Lengths are in points. A place is a complex number, x + yj, so that places add and scale as
vectors do, and a size is width + height·j.
"""

from itertools import pairwise

from engine.value import Value, as_value
from engine.view.network import Column
from engine.view.pictures.artist import Artist, room

MOST_COLUMNS, MOST_ROWS, MOST_CELLS = 32, 16, 300
MOST_CIRCLES, MOST_LETTERS = 8, 12  # with more units, or longer names, they lie flat, a line each
SLIDE = 1100  # the length that the columns spread over
BOX, ONE, BAR = 170 + 90j, 28 + 28j, 21j  # a loss, the +1 of the biases, a flat unit's height
CHANCE = 110  # the room for a probability beside its logit

# The way that values flow, and the way that a column runs.
DIRECTIONS = {"LR": (1, -1j), "RL": (-1, -1j), "TB": (-1j, 1), "BT": (1j, 1)}


def fits(columns: list[Column]) -> bool:
    shown = sum(min(len(column.cells), MOST_ROWS) for column in columns)
    return len(columns) <= MOST_COLUMNS and shown <= MOST_CELLS


class Stack:
    """What is shown of one column, and the room that each of its cells needs."""

    def __init__(self, column: Column, one: bool, artist: Artist, sideways: bool):
        self.column, self.cells = column, column.cells[:MOST_ROWS]
        # The next column's biases are weights on an input that is always 1, in the last row.
        self.one = [as_value(1.0)] * one
        self.rows = [cell.value for cell in self.cells] + self.one

        digits = max(artist.digits_of(cell.value) for cell in self.cells)
        activated = any(cell.z not in (None, cell.value) for cell in self.cells)
        z, data, grad = room(2, digits, 11), room(0, digits, 12), room(5, digits, 11)
        letters = max(len(artist.names.get(cell.value, "")) for cell in self.cells)
        name = 46 if letters <= MOST_LETTERS else 6 * letters
        self.widths = (name, z * activated, data, grad * artist.grads)  # of a unit's four texts
        if len(self.cells) <= 2 and all(cell.z is None and cell.value.op for cell in self.cells):
            self.form, self.size = "box", BOX
        elif (len(self.cells) > MOST_CIRCLES or letters > MOST_LETTERS) and sideways:
            self.form, self.size = "flat", sum(self.widths) + BAR
        else:
            self.form, self.size = "circle", (36 + 6 * digits) * (1 + 1j)
        width, height = self.size.real, self.size.imag
        below = 4 + 13 * (artist.grads and self.form == "circle")  # where its gradient stands
        self.depth, self.pitch = (width, height + below) if sideways else (height, width + 34)


class Grid:
    """The `places` of the values, and of the `headings`. `labelled` makes room for weights."""

    def __init__(self, columns: list[Column], artist: Artist, labelled: bool):
        self.along, self.across = DIRECTIONS[artist.direction]
        self.sideways = artist.direction in ("LR", "RL")
        biased = [any(cell.bias is not None for cell in column.cells) for column in columns[1:]]
        with_ones = zip(columns, [*biased, False], strict=True)
        self.stacks = [Stack(column, one, artist, self.sideways) for column, one in with_ones]
        gap, pitches = self.room_for_labels(artist.grads) if labelled else self.spread()
        spaced = list(zip(self.stacks, pitches, strict=True))
        span = max((len(stack.rows) - 1) * pitch + stack.pitch for stack, pitch in spaced)
        above = span / 2 + (24 if self.sideways else 45)

        self.places: dict[Value, complex] = {}
        self.exits: dict[Value, complex] = {}  # where a value's edges leave it
        self.headings: list[complex] = []
        start = 0.0
        for stack, pitch in spaced:
            start += gap if any(cell.weights for cell in stack.cells) else 45
            self.headings.append((start + stack.depth / 2) * self.along - above * self.across)
            start += stack.depth
            for i, value in enumerate(stack.rows):
                exit = start * self.along + (i - (len(stack.rows) - 1) / 2) * pitch * self.across
                depth = ONE.real if value in stack.one else stack.depth
                self.exits[value], self.places[value] = exit, exit - depth / 2 * self.along
            if any(value in artist.chances for value in stack.rows):
                start += CHANCE * (1 + (stack.form == "flat"))

    def spread(self) -> tuple[float, list[float]]:
        """The gap between columns, and each one's pitch. Tall columns need wide gaps."""
        stacks = self.stacks
        spare = (SLIDE - sum(stack.depth for stack in stacks)) / max(1, len(stacks) - 2)
        tallest = max(len(stack.rows) for stack in stacks)
        span = max(len(stack.rows) * stack.pitch for stack in stacks)
        pitches = [min(1.6 * stack.pitch, span / len(stack.rows)) for stack in stacks]
        return max(8 * tallest, min(spare, 30 * tallest)), pitches

    def room_for_labels(self, grads: bool) -> tuple[float, list[float]]:
        """The same, where the labels of all the edges between two columns stand in one line."""
        to_a_row = 1 + max(min(len(a.rows), len(b.rows)) for a, b in pairwise(self.stacks))
        label, depth = (22 + 15 * grads, 62) if self.sideways else (110, 36)
        pitch = max(to_a_row * label, *(stack.pitch for stack in self.stacks))
        return (to_a_row + 1) * depth, [pitch] * len(self.stacks)

    def label_place(self, source: Value, target: Value, before: Stack, stack: Stack) -> complex:
        """The point of an edge at which it is evenly spaced among those beside it."""
        n, m = len(before.rows), len(stack.cells)
        share = 1 / (n + 1) if n <= m else m / (m + 1)
        entrance = self.exits[target] - stack.depth * self.along
        return entrance + share * (self.exits[source] - entrance)
