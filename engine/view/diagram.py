"""The picture of a network as a textbook draws it: a column for each layer.

Every place is worked out here, in points, and Graphviz only inks it.
"""

from engine.value import Value
from engine.view import palette
from engine.view.artist import Artist, cell, largest, new_graph, room, table
from engine.view.network import Cell, Column
from engine.view.writing import number

MOST_COLUMNS, MOST_ROWS = 24, 16
MOST_CIRCLES = 8  # in a column; more units than that lie flat, a line each
MOST_LABELS, MOST_LABELLED_ROWS = 30, 5  # past these, the weights' labels would bury the edges
MOST_STEPS = 4  # that the box of a loss or a feature writes out
FAINT = palette.tint(palette.GREY, 0.55)
CLOSED = {"color": FAINT, "style": "dashed", "penwidth": "0.7"}  # an edge that carries exactly 0

Point = complex  # x + yj, so that places add and scale as vectors do


class Diagram:
    """One example's way through a network. `source` is its DOT."""

    def __init__(self, columns: list[Column], uses: int, artist: Artist, direction: str) -> None:
        self.artist, self.columns = artist, columns
        self.along = {"LR": 1, "RL": -1, "TB": -1j, "BT": 1j}[direction]
        self.sideways = direction in ("LR", "RL")
        self.across = -1j if self.sideways else 1

        # A row is a cell's value, or the name of a column's ⋮ or of the 1 that its biases weigh.
        self.stacks = [column.cells[:MOST_ROWS] for column in columns]
        self.cells = {c.value: c for stack in self.stacks for c in stack}
        self.edges = [
            edge
            for k, stack in enumerate(self.stacks)
            for c in stack
            for edge in self.edges_into(c, k)
        ]
        self.rows: list[list[Value | str]] = [[c.value for c in stack] for stack in self.stacks]
        for k, rows in enumerate(self.rows):
            rows += [f"more{k}"] * (len(columns[k].cells) > MOST_ROWS)
            rows += [f"one{k}"] * any(source == f"one{k}" for source, _, _ in self.edges)
        self.ids = {
            row: f"n{k}_{i}" for k, rows in enumerate(self.rows) for i, row in enumerate(rows)
        }

        weights = [weight for _, _, weight in self.edges if weight is not None]
        self.tallest = max(map(len, self.rows))
        self.labelled = len(weights) <= MOST_LABELS and self.tallest <= MOST_LABELLED_ROWS
        self.flat = self.sideways and max(map(len, self.stacks)) > MOST_CIRCLES
        units = [c for c in self.cells.values() if c.z is not None]
        artist.prepare(
            [*self.cells, *(c.z for c in units if c.z is not None), *weights], sums=self.labelled
        )
        self.strongest = largest(map(self.strength, weights))
        self.strongest_unit = largest(self.strength(c.value) for c in units)
        self.diameter = 38 + 6 * max(map(artist.digits_of, self.cells))

        notes = artist.notes()
        if uses > 1:
            summed = " The weights' gradients add up over all of them." * artist.grads
            notes.append(f"The network ran {uses:,} times, and this is the first.{summed}")
        self.graph = new_graph(notes, layout="nop", splines="line", outputorder="edgesfirst")
        self.places: dict[Value | str, Point] = {}
        self.draw_columns()
        self.draw_edges()
        self.draw_key()
        self.source = str(self.graph.source)

    def edges_into(self, c: Cell, k: int) -> list[tuple[Value | str, Cell, Value | None]]:
        weights = c.weights or [None] * len(c.sources)
        edges = [(s, c, w) for s, w in zip(c.sources, weights, strict=True) if s in self.cells]
        return [*edges, *([] if c.bias is None else [(f"one{k - 1}", c, c.bias)])]

    def strength(self, node: Value) -> float:
        """The number that a colour or a width stands for."""
        now = self.artist.now[node]
        return now.grad if self.artist.grads else now.data

    def put(self, id: str, label: str, place: Point, **attributes: str) -> None:
        self.graph.node(id, label, pos=f"{place.real:.1f},{place.imag:.1f}", **attributes)

    def draw_columns(self) -> None:
        artist, grads = self.artist, self.artist.grads
        chip = room(5, artist.digits, 10)
        width, height = max(self.diameter, chip * grads), self.diameter + 12 * grads
        if self.flat:
            width, height = 2 * chip + chip * grads, 20
        depth, pitch = (width, height + 6) if self.sideways else (height, width + 6)
        gap = min(190, max(30, 1000 / len(self.rows) - depth))
        if self.flat:
            gap = 130
        if self.labelled:
            # Labels a k-th of the way along the edges between columns of k - 1 never meet.
            crossing = 1 + max(
                min(len(a), len(b)) for a, b in zip(self.rows, self.rows[1:], strict=False)
            )
            lines = 1 + grads + artist.local_grads
            pitch = max(pitch, crossing * (15 * lines + 3 if self.sideways else 110))
            gap = 90 * crossing if self.sideways else 40 * crossing
        self.reach = (self.tallest - 1) * pitch / 2 + (height if self.sideways else width) / 2

        distance = 0.0
        for k, rows in enumerate(self.rows):
            boxed = any(c.z is None and c.value.op for c in self.stacks[k])
            room_for = max(depth, 170 if self.sideways else 100) if boxed else depth
            weighted = any(c.z is not None for c in self.stacks[k])
            distance += (gap if weighted else 45) + room_for / 2
            step = (
                max(pitch, 100 if self.sideways else 180)
                if boxed and not self.is_crowded(k)
                else pitch
            )
            if self.is_crowded(k):
                distance -= (room_for - depth) / 2
                room_for = depth
            for i, row in enumerate(rows):
                self.places[row] = (
                    distance * self.along + (i - (len(rows) - 1) / 2) * step * self.across
                )
                self.draw_row(row, k)
            self.draw_heading(
                k,
                distance * self.along - (self.reach + (24 if self.sideways else 50)) * self.across,
            )
            distance += room_for / 2

    def is_crowded(self, k: int) -> bool:
        return len(self.rows[k]) > 2 or any(c.z is not None for c in self.stacks[k])

    def draw_heading(self, k: int, place: Point) -> None:
        kinds = dict.fromkeys(c.activation for c in self.stacks[k] if c.z is not None)
        lines = [
            cell(self.columns[k].heading, size=15, bold=True),
            cell(", ".join(filter(None, kinds))),
        ]
        self.put(f"heading{k}", table(lines), place)

    def draw_row(self, row: Value | str, k: int) -> None:
        artist, id, place = self.artist, self.ids[row], self.places[row]
        if row == f"more{k}":
            self.put(id, f"{len(self.columns[k].cells) - MOST_ROWS:,} more", place)
        elif isinstance(row, str):
            self.put(
                id,
                "+1",
                place,
                shape="circle",
                fixedsize="true",
                width="0.32",
                style="filled",
                fillcolor=palette.WHITE,
                color=palette.GREY,
                fontsize="11",
            )
        elif self.cells[row].z is None and row.op and not self.is_crowded(k):
            inside = [node for node in self.cells[row].inside if node.op]
            steps = f"after {len(inside):,} more steps"
            operation = artist.written(row, inside) if len(inside) <= MOST_STEPS else steps
            self.put(id, artist.box(row, operation), place)
        else:
            self.draw_unit(self.cells[row], id, place)

    def draw_unit(self, unit: Cell, id: str, place: Point) -> None:
        artist, value = self.artist, unit.value
        name, data = artist.names.get(value, ""), artist.data(value)
        z = "" if unit.z is None or unit.z is value else f"z {artist.data(unit.z)}"
        fill, style = palette.KINDS.get(value.kind, palette.WHITE), "filled"
        if unit.z is not None:
            fill = palette.WHITE
            if not artist.blank:
                fill = palette.shade(self.strength(value), self.strongest_unit)
                if z and artist.now[value].local_grads == (0.0,):
                    fill, style = palette.tint(palette.GREY, 0.3), "filled,dashed"
        look = {"fillcolor": fill, "color": palette.INK, "fixedsize": "shape"}
        grad = [artist.grad(value, 10, shaded=False)] * artist.has_grad(value)
        if self.flat:
            wide = room(2, artist.digits, 11)
            parts = [
                cell(name, size=11, bold=True, width=50),
                *[cell(z, size=11, width=wide, align="left")] * bool(z),
                cell(data, size=11, width=wide - 10, bold=True),
                *grad,
            ]
            self.put(
                id,
                table(["".join(parts)]),
                place,
                shape="box",
                style=f"{style},rounded",
                margin="0.03,0",
                height="0.27",
                fillcolor=fill,
                color=palette.GREY,
            )
        else:
            lines = [
                cell(name, size=11),
                *[cell(z, size=10)] * bool(z),
                cell(data, size=12, bold=True),
            ]
            self.put(
                id,
                table(lines, padding=0),
                place,
                shape="circle",
                width=f"{self.diameter / 72:.2f}",
                style=style,
                **look,
            )
            if grad:
                self.put(
                    f"grad{id}",
                    table([artist.grad(value, 10, shaded=False)], padding=0),
                    place - 1j * (self.diameter / 2 + 7),
                )

    def draw_edges(self) -> None:
        ports = (
            {"tailport": "e", "headport": "w"}
            if self.along == 1
            else {"tailport": "w", "headport": "e"}
        )
        for i, (source, target, weight) in enumerate(self.edges):
            look = {"color": palette.GREY} if weight is None else self.stroke(self.strength(weight))
            self.graph.edge(
                self.ids[source],
                self.ids[target.value],
                arrowhead="none" if weight is not None else "normal",
                **look,
                **(ports if self.flat else {}),
            )
            if self.labelled and weight is not None:
                self.draw_weight(f"w{i}", source, target, weight)

    def stroke(self, strength: float) -> dict[str, str]:
        """An edge's look: hue for the sign, and both width and depth of colour for the size."""
        if self.artist.blank:
            return {"color": FAINT}
        if strength == 0:
            return CLOSED
        size = palette.size(strength, self.strongest)
        opacity = round(255 * (0.12 + 0.83 * size))
        widest = 3 if self.flat else 4.5
        return {
            "color": f"{palette.signed(strength)}{opacity:02x}",
            "penwidth": f"{0.4 + widest * size:.2f}",
        }

    def draw_weight(self, id: str, source: Value | str, target: Cell, weight: Value) -> None:
        artist = self.artist
        before, after = (
            next(len(rows) for rows in self.rows if row in rows) for row in (source, target.value)
        )
        # Nearer to the end where the edges fan out from fewer places, they are evenly spread.
        share = 1 / (before + 1) if before <= after else after / (after + 1)
        start, end = self.places[target.value], self.places[source]
        lines = [cell(artist.equation(weight), palette.KINDS.get(weight.kind, palette.WHITE), 11)]
        lines += [artist.grad(weight, 11)] * artist.has_grad(weight)
        self.put(id, table(lines, padding=1), start + share * (end - start))

    def draw_key(self) -> None:
        artist = self.artist
        left = min(place.real for place in self.places.values())
        right = max(place.real for place in self.places.values())
        bottom = min(place.imag for place in self.places.values()) - (36 if self.flat else 70)
        place = complex((left + right) / 2 - 250, bottom)
        self.put(
            "key", table([cell("a weight's gradient:" if artist.grads else "a weight:")]), place
        )
        for i, share in enumerate((1, 0.1, -1, 0)):
            start = place + 70 + 110 * i
            strength = share * self.strongest
            self.put(f"key{i}", "", start, shape="point", width="0", style="invis")
            text = "" if artist.blank else number(strength, 2)
            self.put(f"size{i}", table([cell(text, width=60, align="left")]), start + 65)
            self.graph.edge(f"key{i}", f"size{i}", arrowhead="none", **self.stroke(strength))
