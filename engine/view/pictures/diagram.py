"""The picture of a network as a textbook draws it: a column for each layer.

`grid.py` works out every place, and Graphviz only inks it.
"""

import math
from itertools import zip_longest

from engine.value import Value
from engine.view import palette
from engine.view.network import Cell, Column
from engine.view.pictures.artist import Artist, largest, new_graph, table, td
from engine.view.pictures.grid import CHANCE, MOST_ROWS, ONE, Grid, Stack
from engine.view.writing import number

MOST_LABELS, MOST_LABELLED_ROWS = 24, 4  # past these, the weights' labels would bury the edges
MOST_STEPS = 4  # that the box of a loss writes out
FAINT = {"dir": "none", "color": palette.tint(palette.GREY, 0.6)}
OFF = {"fillcolor": palette.tint(palette.GREY, 0.35), "style": "filled,dashed,rounded"}
SIDES = {"LR": "ew", "RL": "we", "TB": "sn", "BT": "ns"}  # by which edges leave and arrive


class Diagram:
    """One example's way through a network. `source` is its DOT."""

    def __init__(self, columns: list[Column], uses: int, artist: Artist) -> None:
        self.artist, self.sides = artist, SIDES[artist.direction]
        cells = {cell.value: cell for column in columns for cell in column.cells[:MOST_ROWS]}
        units = {cell.z: cell for cell in cells.values() if cell.z is not None}
        weights = [unit.bias for unit in units.values() if unit.bias is not None]
        for unit in units.values():
            weights += [w for w, x in zip(unit.weights, unit.sources, strict=True) if x in cells]
        tallest = max(len(column.cells) for column in columns)
        self.labelled = len(weights) <= MOST_LABELS and tallest <= MOST_LABELLED_ROWS
        steps = [v for cell in cells.values() for v in (cell.value, *steps_in(cell)[:MOST_STEPS])]
        checkable = [v for v in steps if self.labelled or v not in units]
        artist.prepare([*cells, *units, *weights], checkable)
        self.strengths = list(map(artist.strength, weights))
        self.strongest = largest(self.strengths)
        self.strongest_unit = largest(artist.strength(unit.value) for unit in units.values())

        notes = artist.notes()
        if uses > 1:
            summed = " A weight's gradient adds up over all of them." * artist.grads
            notes.append(f"The network ran {uses:,} times, and this is the first.{summed}")
        self.graph = new_graph(notes, layout="nop", splines="line", outputorder="edgesfirst")
        self.grid = Grid(columns, artist, self.labelled)
        self.ids: dict[Value, str] = {}
        for k in range(len(columns)):
            self.draw_column(k)
        self.draw_key(any(unit.activation in ("relu", "step") for unit in units.values()))
        self.source = str(self.graph.source)

    def put(self, label: str, place: complex, **look: str) -> str:
        id = f"n{len(self.graph.body)}"
        self.graph.node(id, label, pos=f"{place.real:.1f},{place.imag:.1f}", **look)
        return id

    def draw_column(self, k: int) -> None:
        stack = self.grid.stacks[k]
        about = [cell.activation for cell in stack.cells if cell.activation]
        if (count := len(stack.column.cells)) > MOST_ROWS:
            about.append(f"{MOST_ROWS} of {count:,}")
        heading = td(stack.column.heading, size=15, bold=True), td(", ".join(dict.fromkeys(about)))
        self.put(table(heading), self.grid.headings[k])
        for cell in stack.cells:
            boxed = stack.form == "box"
            self.ids[cell.value] = self.draw_box(cell) if boxed else self.draw_unit(cell, stack)
            self.draw_edges(cell, self.grid.stacks[k - 1], stack)
            if not boxed and (chance := self.artist.chances.get(cell.value)):
                flat = stack.form == "flat"  # the edge to the loss will leave from this text
                place = self.grid.places[cell.value]
                place += (stack.depth + CHANCE * (1 + flat)) / 2 * self.grid.along
                label = table(["".join(chance)] if flat else chance, padding=0)
                self.ids[cell.value] = self.put(label, place)
        for one in stack.one:
            self.ids[one] = self.put("+1", self.grid.places[one], **outline(ONE))

    def draw_box(self, cell: Cell) -> str:
        artist, value, inside = self.artist, cell.value, steps_in(cell)
        summary = f"after {len(inside):,} more steps"
        operation = summary if len(inside) > MOST_STEPS else artist.written(value, inside)
        return self.put(artist.box(value, operation), self.grid.places[value])

    def draw_unit(self, cell: Cell, stack: Stack) -> str:
        artist, value, place = self.artist, cell.value, self.grid.places[cell.value]
        id = self.put("", place, **outline(stack.size) | self.fill(cell))

        # The text is a node of its own, so that no length of it can move the ends of the edges.
        flat = stack.form == "flat"
        name, z, data, _ = (width * flat for width in stack.widths)
        lines = [td(artist.names.get(value, ""), size=11, width=name)]
        if cell.z is not None and cell.z is not value:
            lines.append(td(f"z {artist.data(cell.z)}", size=11, width=z))
        lines.append(td(artist.data(value), bold=True, width=data))
        if artist.has_grad(value):
            ground = "" if self.grid.sideways else palette.WHITE  # edges run behind it
            grad = td(f"grad {artist.grad(value)}", ground, size=11, width=stack.widths[3])
            if flat:
                lines.append(grad)
            else:
                self.put(table([grad], padding=0), place - 1j * (stack.size.imag / 2 + 8))
        self.put(table(["".join(lines)] if flat else lines, padding=0), place)
        return id

    def fill(self, cell: Cell) -> dict[str, str]:
        if cell.z is None:
            return {"fillcolor": palette.KINDS.get(cell.value.kind, palette.WHITE)}
        off = cell.z is not cell.value and self.artist.now[cell.value].local_grads == (0.0,)
        colour = palette.shade(self.artist.strength(cell.value), self.strongest_unit)
        return OFF if off and not self.artist.blank else {"fillcolor": colour}

    def draw_edges(self, cell: Cell, before: Stack, stack: Stack) -> None:
        artist, end = self.artist, self.ids[cell.value]
        edges = list(zip_longest(cell.sources, cell.weights))
        if cell.bias is not None:
            edges.append((before.one[0], cell.bias))
        for source, weight in edges:
            if source not in self.ids:
                continue
            start = f"{self.ids[source]}:{self.sides[0]}"
            if weight is None:
                self.graph.edge(start, end)
                continue
            self.graph.edge(start, f"{end}:{self.sides[1]}", **self.stroke(artist.strength(weight)))
            if self.labelled:
                lines = [td(artist.equation(weight), palette.WHITE, 11, align="left")]
                lines += [artist.grad_slot(weight, 11)] * artist.has_grad(weight)
                place = self.grid.label_place(source, cell.value, before, stack)
                self.put(table(lines, 'border="1"', padding=1), place)

    def stroke(self, strength: float) -> dict[str, str]:
        """An edge's look: hue for the sign, and both width and depth of colour for the size."""
        if self.artist.blank:
            return FAINT
        if strength == 0:
            return FAINT | {"style": "dashed"}
        size = palette.size(strength, self.strongest)
        colour = f"{palette.signed(strength)}{round(255 * (0.3 + 0.65 * size)):02x}"
        return {"dir": "none", "color": colour, "penwidth": f"{0.5 + 4 * size**2:.2f}"}

    def draw_key(self, switches: bool) -> None:
        xs = [place.real for place in self.grid.places.values()]
        bottom = min(place.imag for place in self.grid.places.values())
        place = complex((min(xs) + max(xs)) / 2 - 220, bottom - (60 if self.grid.sideways else 75))
        # A blank picture has no colours to explain, but keeps the key's room.
        look = {"style": "invis"} if self.artist.blank else {}
        self.put("a weight's gradient:" if self.artist.grads else "a weight:", place, **look)
        top = 1.0 if self.artist.blank else self.strongest
        second = next((x for x in self.strengths if not math.isfinite(x)), top / 10)
        for i, strength in enumerate(dict.fromkeys((top, second, -top, 0.0))):
            left = place + 65 + 95 * i
            size = "" if self.artist.blank else f" {number(strength, 2)}"
            start = self.put("", left, shape="point", style="invis")
            end = self.put(table([td(size, align="left", width=56)]), left + 60)
            self.graph.edge(start, end, **self.stroke(strength) | look)
        if switches:
            self.put("", place + 430, **outline(16 + 16j) | OFF | look)
            self.put("switched off", place + 477, **look)


def steps_in(cell: Cell) -> list[Value]:
    return [node for node in cell.inside if node.op]


def outline(size: complex) -> dict[str, str]:
    """A white circle, or a rounded bar if it is wider than it is high."""
    shape = "circle" if size.real == size.imag else "box"
    inches = {"width": f"{size.real / 72:.2f}", "height": f"{size.imag / 72:.2f}"}
    look = {"style": "filled,rounded", "fillcolor": palette.WHITE, "color": palette.GREY}
    return {"shape": shape, "fixedsize": "true", **inches, **look}
