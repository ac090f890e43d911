"""The picture of a network as a textbook draws it: a column for each layer.

Every place is worked out here, in points, and Graphviz only inks it. A place is a complex
number, x + yj, so that places add and scale as vectors do.
"""

from itertools import pairwise

from engine.value import Value, as_value
from engine.view import palette
from engine.view.artist import Artist, largest, new_graph, room, table, td
from engine.view.network import Cell, Column
from engine.view.writing import number

MOST_COLUMNS, MOST_ROWS = 24, 16
MOST_CIRCLES = 8  # in a column; more units than that lie flat, a line each
MOST_LABELS, MOST_LABELLED_ROWS = 30, 5  # past these, the weights' labels would bury the edges
MOST_STEPS = 4  # that the box of a loss writes out
FAINT = palette.tint(palette.GREY, 0.6)
OFF = {"fillcolor": palette.tint(palette.GREY, 0.35), "style": "filled,dashed,rounded"}

# The way that values flow, the way that a column runs, and the sides where edges leave and arrive.
DIRECTIONS = {
    "LR": (1, -1j, "e", "w"),
    "RL": (-1, -1j, "w", "e"),
    "TB": (-1j, 1, "s", "n"),
    "BT": (1j, 1, "n", "s"),
}


class Stack:
    """What is shown of one column, and the room that each of its cells needs."""

    def __init__(self, column: Column, following: list[Cell], artist: Artist, sideways: bool):
        self.heading, self.cells = column.heading, column.cells[:MOST_ROWS]
        about = [c.activation for c in self.cells if c.z is not None and c.activation]
        about += [f"{MOST_ROWS} of {len(column.cells):,}"] * (len(column.cells) > MOST_ROWS)
        self.about = ", ".join(dict.fromkeys(about))
        # A bias is a weight on an input that is always 1.
        self.one = as_value(1.0) if any(c.bias is not None for c in following) else None
        self.rows = [c.value for c in self.cells] + ([] if self.one is None else [self.one])

        self.diameter = 36 + 6 * max(artist.digits_of(c.value) for c in self.cells)
        if len(self.cells) <= 2 and all(c.z is None and c.inside for c in self.cells):
            self.form, width, height = "box", 170, 100
        elif len(self.cells) > MOST_CIRCLES and sideways:
            numbers = 1 + any(c.z is not None for c in self.cells) + artist.grads
            self.form, width, height = "flat", 50 + numbers * room(1, artist.digits, 11), 25
        else:
            self.form, width = "circle", self.diameter
            height = self.diameter + 4 + 13 * artist.grads
        self.depth, self.pitch = (width, height) if sideways else (height, width + 20)


class Diagram:
    """One example's way through a network. `source` is its DOT."""

    def __init__(self, columns: list[Column], uses: int, artist: Artist, direction: str) -> None:
        self.artist, self.sideways = artist, direction in ("LR", "RL")
        self.along, self.across, self.exit, self.entrance = DIRECTIONS[direction]
        self.ids: dict[Value, str] = {}
        self.exits: dict[Value, complex] = {}
        self.corner = 0j  # as far to the right, and as far down, as anything reaches

        cells = [cell for column in columns for cell in column.cells[:MOST_ROWS]]
        shown = {cell.value for cell in cells}
        units = [cell for cell in cells if cell.z is not None]
        weights = [
            w for u in units for w, x in zip(u.weights, u.sources, strict=True) if x in shown
        ]
        weights += [unit.bias for unit in units if unit.bias is not None]
        tallest = max(len(column.cells) for column in columns)
        self.labelled = len(weights) <= MOST_LABELS and tallest < MOST_LABELLED_ROWS
        sums = [unit.z for unit in units if unit.z is not None]
        artist.prepare([*shown, *sums, *weights], sums=self.labelled)
        self.strongest = largest(map(self.strength, weights))
        self.strongest_unit = largest(self.strength(unit.value) for unit in units)

        notes = artist.notes()
        if uses > 1:
            summed = " A weight's gradient adds up over all of them." * artist.grads
            notes.append(f"The network ran {uses:,} times, and this is the first.{summed}")
        self.graph = new_graph(notes, layout="nop", splines="line", outputorder="edgesfirst")
        following = [*(column.cells for column in columns[1:]), []]
        self.draw_stacks(
            [
                Stack(c, after, artist, self.sideways)
                for c, after in zip(columns, following, strict=True)
            ]
        )
        self.draw_key(any(unit.activation in ("relu", "step") for unit in units))
        self.source = str(self.graph.source)

    def strength(self, node: Value) -> float:
        """The number that a colour or a width stands for."""
        now = self.artist.now[node]
        return now.grad if self.artist.grads else now.data

    def put(self, label: str, place: complex, **look: str) -> str:
        id = f"n{len(self.graph.body)}"
        self.graph.node(id, label, pos=f"{place.real:.1f},{place.imag:.1f}", **look)
        self.corner = complex(max(self.corner.real, place.real), min(self.corner.imag, place.imag))
        return id

    def draw_stacks(self, stacks: list[Stack]) -> None:
        gap = max(
            40, min(220, (1100 - sum(stack.depth for stack in stacks)) / max(1, len(stacks) - 2))
        )
        span = max(len(stack.rows) * stack.pitch for stack in stacks)
        pitches = [min(1.6 * stack.pitch, span / len(stack.rows)) for stack in stacks]
        if self.labelled:
            # The labels between two columns stand in one line, `share` of them to each row.
            share = 1 + max(min(len(a.rows), len(b.rows)) for a, b in pairwise(stacks))
            label = 18 + 15 * self.artist.grads if self.sideways else 110
            pitches = [max(share * label, 82, *(s.pitch for s in stacks if s.form != "box"))] * len(
                stacks
            )
            gap = share * (75 if self.sideways else 40)
        reach = (
            max(
                (len(s.rows) - 1) * pitch + s.pitch
                for s, pitch in zip(stacks, pitches, strict=True)
            )
            / 2
        )

        distance = 0.0
        for k, (stack, pitch) in enumerate(zip(stacks, pitches, strict=True)):
            weighted = any(cell.weights for cell in stack.cells)
            middle = distance + (gap if weighted else 45 * bool(k)) + stack.depth / 2
            distance = middle + stack.depth / 2
            heading = table([td(stack.heading, size=15, bold=True), td(stack.about)])
            self.put(
                heading, middle * self.along - (reach + (18 if self.sideways else 45)) * self.across
            )
            for i, value in enumerate(stack.rows):
                aside = (i - (len(stack.rows) - 1) / 2) * pitch * self.across
                self.exits[value] = aside + distance * self.along
                if value is stack.one:
                    self.ids[value] = self.put(
                        "+1", aside + (distance - 13) * self.along, **circle(26)
                    )
                else:
                    self.ids[value] = self.draw_cell(
                        stack.cells[i], stack, aside + middle * self.along
                    )
                    self.draw_edges(stack.cells[i], stacks[k - 1], stack)

    def draw_cell(self, cell: Cell, stack: Stack, place: complex) -> str:
        artist, value = self.artist, cell.value
        if stack.form == "box":
            inside = [node for node in cell.inside if node.op]
            many = f"after {len(inside):,} more steps" * (len(inside) > MOST_STEPS)
            return self.put(artist.box(value, many or artist.written(value, inside)), place)

        look = {
            "fillcolor": palette.KINDS.get(value.kind, palette.WHITE),
            "style": "filled,rounded",
        }
        if cell.z is not None and not artist.blank:
            look["fillcolor"] = palette.shade(self.strength(value), self.strongest_unit)
            if cell.z is not value and artist.now[value].local_grads == (0.0,):
                look = OFF
        wide = room(0, artist.digits, 11) * (stack.form == "flat")
        parts = [td(artist.names.get(value, ""), size=11, width=wide)]
        if cell.z is not None and cell.z is not value:
            parts.append(td(f"z {artist.data(cell.z)}", size=11, width=wide))
        parts.append(td(artist.data(value), size=12, bold=True, width=wide))
        grad = [
            td(f"grad {artist.grad(value)}", size=11, width=room(5, artist.digits, 11))
        ] * artist.has_grad(value)
        if stack.form == "flat":
            size = {"width": f"{stack.depth / 72:.2f}", "height": "0.29", "fixedsize": "shape"}
            return self.put(
                table(["".join(parts + grad)], padding=0),
                place,
                shape="box",
                color=palette.GREY,
                **size,
                **look,
            )
        if grad:
            self.put(table(grad, padding=0), place - 1j * (stack.diameter / 2 + 7))
        return self.put(table(parts, padding=0), place, **circle(stack.diameter) | look)

    def draw_edges(self, cell: Cell, before: Stack, stack: Stack) -> None:
        artist, ports = self.artist, {"tailport": self.exit, "headport": self.entrance}
        edges = list(zip(cell.sources, cell.weights or [None] * len(cell.sources), strict=True))
        if cell.bias is not None and before.one is not None:
            edges.append((before.one, cell.bias))
        for source, weight in edges:
            if source not in self.ids:
                continue
            if weight is None:
                self.graph.edge(self.ids[source], self.ids[cell.value], tailport=self.exit)
                continue
            self.graph.edge(
                self.ids[source],
                self.ids[cell.value],
                **ports,
                **self.stroke(self.strength(weight)),
            )
            if self.labelled:
                # This far along, the edges between the two columns are evenly spaced.
                n, m = len(before.rows), len(stack.cells)
                share = 1 / (n + 1) if n <= m else m / (m + 1)
                entrance = self.exits[cell.value] - stack.depth * self.along
                lines = [
                    td(artist.equation(weight), palette.KINDS.get(weight.kind, palette.WHITE), 11)
                ]
                lines += [artist.grad_slot(weight, 11)] * artist.has_grad(weight)
                self.put(
                    table(lines, padding=1), entrance + share * (self.exits[source] - entrance)
                )

    def stroke(self, strength: float) -> dict[str, str]:
        """An edge's look: hue for the sign, and both width and depth of colour for the size."""
        if self.artist.blank or strength == 0:
            return {
                "dir": "none",
                "color": FAINT,
                "style": "solid" if self.artist.blank else "dashed",
            }
        size = palette.size(strength, self.strongest)
        colour = f"{palette.signed(strength)}{round(255 * (0.3 + 0.65 * size)):02x}"
        return {"dir": "none", "color": colour, "penwidth": f"{0.5 + 4 * size**2:.2f}"}

    def draw_key(self, switches: bool) -> None:
        # A blank picture has no colours to explain, but keeps the key's room.
        blank = self.artist.blank is not None
        look = {"style": "invis"} if blank else {}
        place = self.corner.real / 2 - 220 + 1j * (self.corner.imag - 50)
        self.put("a weight's gradient:" if self.artist.grads else "a weight:", place, **look)
        for i, share in enumerate((1, 0.1, -1, 0)):
            strength, start = share * self.strongest, place + 65 + 95 * i
            text = td("" if blank else f" {number(strength, 2)}", width=56, align="left")
            ends = (
                self.put("", start, shape="point", style="invis"),
                self.put(table([text]), start + 60),
            )
            self.graph.edge(*ends, **self.stroke(strength) | look)
        if switches:
            self.put("", place + 430, **circle(16) | OFF | look)
            self.put("switched off", place + 477, **look)


def circle(diameter: float) -> dict[str, str]:
    size = {"shape": "circle", "width": f"{diameter / 72:.2f}", "fixedsize": "shape"}
    return {**size, "style": "filled", "fillcolor": palette.WHITE, "color": palette.GREY}
