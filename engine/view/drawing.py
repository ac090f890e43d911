"""`draw`: an outline of a graph, written as DOT."""

import html
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

import graphviz

from engine.value import Value
from engine.view import palette
from engine.view.formulas import formula, number, symbols
from engine.view.names import Names, name_nodes, printable
from engine.view.outline import Box, Detail, Link, Outline, outline
from engine.view.picture import Picture
from engine.view.steps import check_arguments

Direction = Literal["LR", "RL", "TB", "BT"]

FONT = "Helvetica,Arial,sans-serif"
BARE, ROUNDED = 'border="0"', 'border="1" style="rounded"'
LONGEST_FORMULA = 20  # characters; past that a box gives the operation's name instead
MOST_WEIGHTS = 100  # past that, their labels would bury the edges


def draw(
    root: Value,
    *,
    detail: Detail = "auto",
    direction: Direction = "LR",
    digits: int = 4,
    local_grads: bool = False,
) -> Picture:
    """A picture of the graph behind `root`, with gradients once `backward()` has run.

    `detail` is "values" (a box each), "neurons" (a box each, with the weights on the edges),
    "top" (the part nearest the root) or "auto", which picks by size. A level too large to
    lay out gives way to the next. `local_grads=True` writes each edge's local derivative.

    >>> a, b = Value(2), Value(3)
    >>> d = a * b
    >>> "a · b" in draw(d).source
    True
    """
    check_arguments(root, digits)
    shown = outline(root, detail)
    values = shown.values()
    # Leaves alone prove nothing: they keep the gradients of earlier graphs.
    ran_backward = root.grad != 0 or any(v.grad for v in values if v.op is not None)
    grads = {v: v.grad for v in values if ran_backward and v.kind != "constant"}
    artist = Artist(name_nodes(values), digits, grads, largest(grads.values()), local_grads)
    return artist.picture(shown, direction)


def largest(grads: Iterable[float]) -> float:
    return max((abs(grad) for grad in grads if math.isfinite(grad)), default=0.0)


@dataclass
class Artist:
    """Writes the DOT. Box i has the id `n{i}`, and the edge from its input j has `e{i}-{j}`."""

    names: Names
    digits: int
    grads: dict[Value, float]  # the gradients to show,
    largest: float  # and the size that gets the deepest colour
    local_grads: bool = False
    room: int = 0  # the least width of a box, for text that will be put in later

    def picture(self, shown: Outline, direction: Direction) -> Picture:
        if direction not in get_args(Direction):
            raise ValueError(f"direction must be one of {get_args(Direction)}, got {direction!r}")
        notes = list(shown.notes)
        weights = sum(link.weight is not None for box in shown.boxes for link in box.links)
        if weights > MOST_WEIGHTS:
            notes.append(f"The labels of its {weights} weights are left out.")
        text = {"fontname": FONT, "fontsize": "11", "fontcolor": palette.INK}
        graph = graphviz.Digraph(
            # Its own white ground keeps the picture readable on a dark page.
            graph_attr={**text, "rankdir": direction, "bgcolor": palette.WHITE, "pad": "0.15"},
            node_attr={**text, "shape": "plain"},
            edge_attr={**text, "color": palette.GREY, "arrowsize": "0.7"},
        )
        graph.attr(nodesep="0.16", ranksep="0.45" if weights else "0.7", nslimit="20")
        if 0 < weights <= MOST_WEIGHTS:
            graph.attr(ordering="in")  # a layer's units then come in their own order
        if notes:
            graph.attr(label=f"<<br/>{'<br/>'.join(notes)}>")

        ids = shown.numbers()
        for box in shown.boxes:
            i = ids[box.node]
            graph.node(f"n{i}", self.box(box), id=f"n{i}", group=f"g{i}")
            for link in box.links:
                source, edge = f"n{ids[link.source]}", f"e{i}-{link.place}"
                if link.weight is not None and weights <= MOST_WEIGHTS:
                    # A node in mid-edge: a floating label could belong to any edge nearby.
                    # Edges within a group are not crossed, so it stays beside its neuron.
                    graph.node(f"w{edge}", f"<{table(self.weight(link.weight))}>", group=f"g{i}")
                    graph.edge(source, f"w{edge}", arrowhead="none")
                    source = f"w{edge}"
                graph.edge(source, f"n{i}", self.slope(box, link), id=edge)
            if box.hidden:
                more = f"{box.hidden:,} {'more ' * bool(box.links)}input{'s' * (box.hidden > 1)}"
                graph.node(f"more{i}", f"<<i>{more} </i>>")
                graph.edge(f"more{i}", f"n{i}", style="dashed")
        return Picture(graph.source)

    def box(self, box: Box) -> str:
        node = box.node
        if node.kind == "constant":
            return f"<{table([cell(self.equation(node), width=20)], ROUNDED)}>"
        fill = palette.KINDS[node.kind]
        cells = [
            cell(f"<b>{escape(self.names[node])}</b>", fill, size=13, width=self.room),
            cell(escape(self.operation(box)), fill, size=10),
        ]
        if box.bias is not None:
            side_by_side = "".join(self.weight(box.bias))
            cells.append(f'<td cellpadding="0">{table([side_by_side], BARE)}</td>')
        cells.append(cell(f"data {number(node.data, self.digits)}", align="left"))
        if node in self.grads:
            cells.append(cell(*self.grad(self.grads[node]), align="left"))
        return f"<{table(cells)}>"

    def operation(self, box: Box) -> str:
        node = box.node
        if node.op is None:
            return node.kind
        if box.z is not None:
            z = "w·x" if box.bias is None else "w·x + b"
            return z if box.z is node else printable(formula(node.op, [z]))
        if not box.hidden and len(node.inputs) < LONGEST_FORMULA:
            written = formula(node.op, symbols(node, self.names, self.digits))
            if len(written) <= LONGEST_FORMULA:
                return printable(written)
        return printable(node.op.name) or "?"

    def weight(self, weight: Value) -> list[str]:
        cells = [cell(self.equation(weight), palette.KINDS.get(weight.kind, ""), size=9)]
        if weight in self.grads:
            cells.append(cell(*self.grad(self.grads[weight]), size=9))
        return cells

    def equation(self, node: Value) -> str:
        data = number(node.data, self.digits)
        return escape(f"{self.names[node]} = {data}") if node in self.names else data

    def grad(self, grad: float) -> tuple[str, str]:
        """A gradient's text and background."""
        return f"grad {number(grad, self.digits)}", palette.shade(grad, self.largest)

    def slope(self, box: Box, link: Link) -> str | None:
        if not self.local_grads or link.source.kind == "constant":
            return None
        derivative = f"∂{self.names[box.node]}/∂{self.names[link.source]}"
        return f"< {escape(derivative)} = {number(link.local, self.digits)} >"


def table(rows: list[str], frame: str = 'border="1"') -> str:
    # An HTML-like label, because the older record labels give { | < meanings of their own.
    style = f'{frame} color="{palette.GREY}" cellborder="0" cellspacing="0" cellpadding="3"'
    return f"<table {style}><tr>{'</tr><tr>'.join(rows)}</tr></table>"


def cell(
    text: str, fill: str = "", *, size: int = 11, align: str = "center", width: int = 0
) -> str:
    background = f' bgcolor="{fill}"' if fill else ""
    content = f'<font point-size="{size}">{text}</font>'
    return f'<td align="{align}" width="{width}"{background}>{content}</td>'


def escape(text: str) -> str:
    return html.escape(text).replace("\\", "\\\\")  # Graphviz would expand \N and its like
