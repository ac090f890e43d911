"""The picture of a network as a textbook draws it: a column for each layer.

`grid.py` works out every place, and Graphviz only inks it.
"""

import math
from collections import Counter

from engine.order import birth
from engine.value import Value
from engine.view import palette
from engine.view.network import Cell, Column
from engine.view.pictures.artist import Artist, Link, largest_finite
from engine.view.pictures.grid import DOWN, MOST_ROWS, ONE_SIZE, Grid, Size, Stack, TextWidths
from engine.view.pictures.labels import (
    SUMS_IN_A_ROW,
    chance_cells,
    share_label,
    sums_label,
    value_label,
    weight_label,
)
from engine.view.pictures.markup import (
    LARGE_FONT,
    POINTS_PER_INCH,
    SMALL_FONT,
    new_graph,
    table,
    td,
)
from engine.view.writing import number

Style = dict[str, str]  # Graphviz's attributes for a node or an edge

MOST_LABELS, MOST_LABELLED_ROWS = 24, 4  # Past these, the weights' labels would bury the edges.
MOST_SUMS = 24  # The table below the key lists no more weights than this.
MOST_STEPS = 4  # The box of a loss writes out no more operations than this.
GRAD_DROP = 8  # points from the bottom of a circle to the middle of its gradient

FAINT = {"dir": "none", "color": palette.tint(palette.GREY, 0.6)}
SWITCHED_OFF = {"fillcolor": palette.tint(palette.GREY, 0.35), "style": "filled,dashed,rounded"}
FIRING = {"color": palette.INK, "penwidth": "2.5"}

# Graphviz names the sides of a node as the points of the compass.
EXIT_SIDE = {"LR": "e", "RL": "w", "TB": "s", "BT": "n"}
ENTRY_SIDE = {"LR": "w", "RL": "e", "TB": "n", "BT": "s"}

# The key is one line below the picture. These are points from the middle of its title.
KEY_CENTRE = 220
KEY_FIRST_SAMPLE, KEY_SAMPLE_PITCH = 65, 95
KEY_OFF_UNIT, KEY_OFF_TEXT = 430, 477
KEY_FIRING_UNIT, KEY_FIRING_TEXT = 540, 637
KEY_SUMS_DROP, KEY_SUMS_PITCH = (
    22,
    17,
)  # to the table of sums, and from each of its rows to the next
# These are the sizes of its parts.
KEY_SAMPLE_LENGTH, KEY_NUMBER_WIDTH = 60, 56
KEY_UNIT_SIZE = Size(16, 16)


class Diagram:
    """One example's way through a network. `source` is its DOT."""

    def __init__(self, columns: list[Column], uses: int, artist: Artist) -> None:
        self.artist = artist
        cells = []
        for column in columns:
            cells += column.cells[:MOST_ROWS]
        neurons = [cell for cell in cells if cell.z is not None]
        links = shown_links(cells)
        weights = [link.weight for link in links]
        most_rows = max(len(column.cells) for column in columns)
        self.labelled = len(weights) <= MOST_LABELS and most_rows <= MOST_LABELLED_ROWS
        # The edges of these weights each show their own share of the gradient.
        self.shared = {weight for weight in repeated_weights(columns) if artist.has_grad(weight)}
        self.prepare_artist(cells, [*weights, *self.shared])

        self.weight_strengths = [self.strength(link) for link in links]
        self.strongest_weight = largest_finite(self.weight_strengths)
        self.strongest_unit = largest_finite(artist.strength(neuron.value) for neuron in neurons)

        self.grid = Grid(columns, artist, self.label_lines())
        notes = self.notes(uses)
        self.graph = new_graph(notes, layout="nop", splines="line", outputorder="edgesfirst")
        self.ids: dict[Value, str] = {}  # the Graphviz node from which each value's edges leave
        for k in range(len(columns)):
            self.draw_column(k)
        self.draw_key({neuron.activation for neuron in neurons})
        if not self.labelled and 0 < len(self.shared) <= MOST_SUMS:
            self.draw_sums()
        self.source = str(self.graph.source)

    def prepare_artist(self, cells: list[Cell], weights: list[Value]) -> None:
        """Tell the artist which values are shown, and which of them a reader can check."""
        values = [cell.value for cell in cells]
        sums = {cell.z for cell in cells if cell.z is not None}
        checkable = list(values)
        for cell in cells:
            checkable += steps_in(cell)[:MOST_STEPS]
        if not self.labelled:  # Nobody can check a weighted sum whose weights are not written.
            checkable = [value for value in checkable if value not in sums]
        self.artist.prepare([*values, *sums, *weights], checkable)

    def strength(self, link: Link) -> float:
        """The number that an edge's colour and width stand for."""
        if link.weight in self.shared:
            return self.artist.share_strength(link)
        return self.artist.strength(link.weight)

    def label_lines(self) -> int:
        """A weight's label has its value, perhaps its gradient, and perhaps the edge's share."""
        if not self.labelled:
            return 0
        if self.shared:
            return 3
        return 2 if self.artist.grads else 1

    def notes(self, uses: int) -> list[str]:
        notes = self.artist.notes()
        if self.shared:
            notes.append(
                "Where a weight lies on several edges, each shows its own share of the gradient. "
                "The weight's grad is the sum of its shares."
            )
        if uses > 1:
            note = f"The network ran {uses:,} times, and this is the first."
            if self.artist.grads:
                note += " A weight's gradient adds up over all of them."
            notes.append(note)
        return notes

    def put(self, label: str, place: complex, **style: str) -> str:
        """Add a node at this place, and give its id."""
        id = f"n{len(self.graph.body)}"
        # Adding 0 turns -0 into 0, on which the versions of Python differ.
        self.graph.node(id, label, pos=f"{place.real + 0:.1f},{place.imag + 0:.1f}", **style)
        return id

    def draw_column(self, k: int) -> None:
        stack = self.grid.stacks[k]
        before = self.grid.stacks[k - 1]  # The first column has no edges, so it never reads this.
        self.put(heading_label(stack), self.grid.headings[k])
        for cell in stack.cells:
            if stack.form == "box":
                self.draw_box(cell)
            else:
                self.draw_unit(cell, stack)
            self.draw_edges(cell, before, stack)
            if stack.form != "box" and cell.value in self.artist.chances:
                self.draw_chance(cell.value, stack)
        if stack.one is not None:
            self.ids[stack.one] = self.put("+1", self.grid.places[stack.one], **outline(ONE_SIZE))

    def draw_box(self, cell: Cell) -> None:
        steps = steps_in(cell)
        if len(steps) > MOST_STEPS:
            formula = f"after {len(steps):,} more steps"
        else:
            formula = self.artist.formula(cell.value, steps)
        label = value_label(self.artist, cell.value, formula)
        self.ids[cell.value] = self.put(label, self.grid.places[cell.value])

    def draw_unit(self, cell: Cell, stack: Stack) -> None:
        artist = self.artist
        value = cell.value
        place = self.grid.places[value]
        style = outline(stack.size) | self.unit_fill(cell)
        self.ids[value] = self.put("", place, **style)

        # The texts of flat units line up in columns. Those in a circle are simply centred.
        widths = stack.widths if stack.form == "flat" else TextWidths()
        texts = [td(artist.names.get(value, ""), size=SMALL_FONT, width=widths.name)]
        if cell.z is not None and cell.has_activation:
            texts.append(td(f"z {artist.data(cell.z)}", size=SMALL_FONT, width=widths.z))
        texts.append(td(artist.data(value), bold=True, width=widths.data))
        if artist.has_grad(value):
            # In an upright picture, edges run behind the gradient, so it needs a ground.
            ground = "" if self.grid.sideways else palette.WHITE
            grad = td(f"grad {artist.grad(value)}", ground, SMALL_FONT, width=stack.widths.grad)
            if stack.form == "flat":
                texts.append(grad)
            else:
                below = place + DOWN * (stack.size.height / 2 + GRAD_DROP)
                self.put(table([grad], padding=0), below)
        # The text is a node of its own, so that no length of it can move the ends of the edges.
        self.put(unit_label(texts, stack), place)

    def draw_chance(self, logit: Value, stack: Stack) -> None:
        """Write a logit's probability beside it. The edge to the loss will leave from that text."""
        distance = (stack.depth + stack.chance_width) / 2
        place = self.grid.places[logit] + distance * self.grid.along
        self.ids[logit] = self.put(unit_label(chance_cells(self.artist, logit), stack), place)

    def unit_fill(self, cell: Cell) -> Style:
        artist = self.artist
        if cell.z is None:
            return {"fillcolor": palette.KINDS.get(cell.value.kind, palette.WHITE)}
        style = {"fillcolor": palette.shade(artist.strength(cell.value), self.strongest_unit)}
        output = artist.now[cell.value]
        is_flat = cell.has_activation and output.local_grads == (0.0,)
        if artist.blank or not is_flat:
            return style
        if output.data == 0:
            return SWITCHED_OFF
        return style | FIRING if cell.activation == "step" else style

    def draw_edges(self, cell: Cell, before: Stack, stack: Stack) -> None:
        """Draw the edges into a cell of `stack`, which comes after the stack `before`."""
        artist = self.artist
        exit_side = EXIT_SIDE[artist.direction]
        end = self.ids[cell.value]
        if cell.z is None:  # Only a neuron has weights.
            for source in cell.sources:
                if source in self.ids:
                    self.graph.edge(f"{self.ids[source]}:{exit_side}", end)
        for link in links_into(cell):
            start = before.one if link.source is None else link.source
            if start is None or start not in self.ids:  # A tall column leaves some rows out.
                continue
            ends = f"{self.ids[start]}:{exit_side}", f"{end}:{ENTRY_SIDE[artist.direction]}"
            self.graph.edge(*ends, **self.stroke(self.strength(link)))
            if self.labelled:
                place = self.grid.label_place(start, cell.value, before, stack)
                self.put(self.edge_label(link), place)

    def edge_label(self, link: Link) -> str:
        if link.weight in self.shared:
            return share_label(self.artist, link, self.artist.largest_grad)
        return weight_label(self.artist, link.weight)

    def stroke(self, strength: float) -> Style:
        """An edge's look: hue for the sign, and both width and depth of colour for the size."""
        if self.artist.blank:
            return FAINT
        if strength == 0:
            return FAINT | {"style": "dashed"}
        size = palette.size(strength, self.strongest_weight)
        opacity = 0.3 + 0.65 * size
        width = 0.5 + 4 * size**2
        colour = f"{palette.signed(strength)}{round(255 * opacity):02x}"
        return {"dir": "none", "color": colour, "penwidth": f"{width:.2f}"}

    def draw_key(self, activations: set[str]) -> None:
        """Draw a few sample edges with their numbers, to say what the colours and widths mean."""
        blank = self.artist.blank
        place = self.key_place()
        # A blank picture has no colours to explain, but it keeps the key's room.
        visibility = {"style": "invis"} if blank else {}
        title = "a weight's gradient:" if self.artist.grads else "a weight:"
        if self.shared:
            title = "an edge's share:"
        self.put(title, place, **visibility)
        for i, strength in enumerate(self.key_strengths()):
            left = place + KEY_FIRST_SAMPLE + KEY_SAMPLE_PITCH * i
            text = "" if blank else f" {number(strength, 2)}"
            label = table([td(text, align="left", width=KEY_NUMBER_WIDTH)])
            start = self.put("", left, shape="point", style="invis")
            end = self.put(label, left + KEY_SAMPLE_LENGTH)
            style = self.stroke(strength) | visibility
            self.graph.edge(start, end, **style)
        if "relu" in activations or "step" in activations:
            style = outline(KEY_UNIT_SIZE) | SWITCHED_OFF | visibility
            self.put("", place + KEY_OFF_UNIT, **style)
            self.put("switched off", place + KEY_OFF_TEXT, **visibility)
        if "step" in activations:
            style = outline(KEY_UNIT_SIZE) | FIRING | visibility
            self.put("", place + KEY_FIRING_UNIT, **style)
            self.put("fires, but passes no gradient", place + KEY_FIRING_TEXT, **visibility)

    def draw_sums(self) -> None:
        """Below the key, give the whole gradient of each weight whose edges show only shares."""
        weights = sorted(self.shared, key=birth)
        rows = math.ceil(len(weights) / SUMS_IN_A_ROW)
        drop = KEY_SUMS_DROP + KEY_SUMS_PITCH * rows / 2
        self.put(sums_label(self.artist, weights), self.key_place() + KEY_CENTRE + DOWN * drop)

    def key_place(self) -> complex:
        """Where the key's title goes, so that the key is centred below the picture."""
        xs = [place.real for place in self.grid.places.values()]
        middle = (min(xs) + max(xs)) / 2
        bottom = min(place.imag for place in self.grid.places.values())
        margin = 60 if self.grid.sideways else 75
        return complex(middle - KEY_CENTRE, bottom - margin)

    def key_strengths(self) -> list[float]:
        """The numbers that the key has samples for. An inf or a nan among the weights is one."""
        strongest = 1.0 if self.artist.blank else self.strongest_weight
        not_finite = [x for x in self.weight_strengths if not math.isfinite(x)]
        second = not_finite[0] if not_finite else strongest / 10
        return list(dict.fromkeys([strongest, second, -strongest, 0.0]))  # each only once


def links_into(cell: Cell) -> list[Link]:
    """A neuron's weights, and then its bias. Any other cell has none."""
    if cell.z is None:
        return []
    pairs = zip(cell.weights, cell.sources, strict=True)
    links = [Link(weight, source, cell.z) for weight, source in pairs]
    if cell.bias is not None:
        links.append(Link(cell.bias, None, cell.z))
    return links


def shown_links(cells: list[Cell]) -> list[Link]:
    """The biases of these cells, and the weights on the edges between them."""
    shown = {cell.value for cell in cells}
    links = [link for cell in cells for link in links_into(cell)]
    return [link for link in links if link.source is None or link.source in shown]


def repeated_weights(columns: list[Column]) -> list[Value]:
    """The weights and biases that lie on more than one edge, as a kernel's or an RNN's do."""
    edges: Counter[Value] = Counter()
    for column in columns:
        for cell in column.cells:
            edges.update(cell.weights)
            if cell.bias is not None:
                edges[cell.bias] += 1
    return [weight for weight, count in edges.items() if count > 1]


def steps_in(cell: Cell) -> list[Value]:
    """The results that lead up to a cell's value, and have no cell of their own."""
    return [node for node in cell.inside if node.op is not None]


def heading_label(stack: Stack) -> str:
    """A column's name, above its activations and how many of its units are shown."""
    remarks = list(dict.fromkeys(cell.activation for cell in stack.cells if cell.activation))
    count = len(stack.column.cells)
    if count > MOST_ROWS:
        remarks.append(f"{MOST_ROWS} of {count:,}")
    return table([td(stack.column.heading, size=LARGE_FONT, bold=True), td(", ".join(remarks))])


def unit_label(texts: list[str], stack: Stack) -> str:
    """These table cells side by side for a flat unit, and one below another for a circle."""
    rows = ["".join(texts)] if stack.form == "flat" else texts
    return table(rows, padding=0)


def outline(size: Size) -> Style:
    """A white circle, or a rounded bar if it is wider than it is high."""
    return {
        "shape": "circle" if size.width == size.height else "box",
        "fixedsize": "true",
        "width": f"{size.width / POINTS_PER_INCH:.2f}",
        "height": f"{size.height / POINTS_PER_INCH:.2f}",
        "style": "filled,rounded",
        "fillcolor": palette.WHITE,
        "color": palette.GREY,
    }
