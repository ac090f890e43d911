"""The picture by variables: a small table of cells for each, with arrows between them."""

from collections.abc import Callable
from typing import Any

from engine.value import Value
from engine.view import palette
from engine.view.names import printable
from engine.view.pictures.artist import Artist, largest_finite
from engine.view.pictures.markup import (
    DIGIT_WIDTH,
    LARGE_FONT,
    SMALL_FONT,
    escape,
    new_graph,
    table,
    td,
)
from engine.view.tracing.board import Board, Box
from engine.view.tracing.outline import Outline
from engine.view.writing import number

MOST_BOXES = 400
# A box shows numbers up to these sizes. A larger one shows only their colours.
MOST_WRITTEN_COLUMNS, MOST_WRITTEN_CELLS, MOST_WRITTEN_WEIGHTS = 8, 64, 20
LEAST_PLAIN = 0.01  # A smaller number in a table is written with a power of ten.
SQUARE, SMALL_SQUARE, ROW_HEIGHT = 13, 7, 17  # in points
SIGNS = 4.5  # the room for a minus, a point and leading zeros, or for an exponent, in digits
FRAMES = {"input": palette.GREEN, "parameter": palette.ORANGE}


def tables_source(outline: Outline, artist: Artist) -> str | None:
    """The DOT of an outline's top level, or None if it has too many boxes to lay out."""
    board = Board(outline.top, outline.trace.inputs)
    if len(board.boxes) > MOST_BOXES:
        return None
    return Tables(board, artist).source()


class Tables:
    """Writes a board as DOT. `value` and `gradient` keep the answers out of a handout."""

    def __init__(self, board: Board, artist: Artist) -> None:
        self.board = board
        self.artist = artist
        shown = [cell for box in board.boxes if not box.is_closed for cell in box.table.cells]
        # The root's gradient is always 1, so it would say nothing about the scale of the others.
        inner = [cell for cell in shown if cell is not artist.scene.roots[0]]
        self.largest_grad = largest_finite(self.gradient(cell) or 0.0 for cell in inner)
        # A cell has to stand among many, so it has fewer digits than a box of its own has.
        self.digits = max(artist.digits - 2, min(artist.digits, 2))

    def source(self) -> str:
        boxes = self.board.boxes
        graph = new_graph(self.notes(), rankdir=self.artist.direction, ranksep="0.4", nodesep="0.2")
        for k, box in enumerate(boxes):
            graph.node(f"b{k}", self.label(box))
        for source, target in self.board.arrows:
            looks: dict[str, Any] = {"color": FRAMES.get(boxes[source].table.kind, palette.GREY)}
            if source >= target:
                looks |= {"style": "dashed", "constraint": "false"}
            graph.edge(f"b{source}", f"b{target}", **looks)
        return str(graph.source)

    def notes(self) -> list[str]:
        notes = ["Blue is positive and orange is negative. Deeper is larger."]
        if any(source >= target for source, target in self.board.arrows):
            notes.append("A dashed arrow leads to the next pass of a loop.")
        return notes + self.artist.notes()

    def label(self, box: Box) -> str:
        """A box: its name and shape, over its values and its gradients."""
        title = f'<font point-size="{LARGE_FONT}"><b>{escape(printable(box.title))}</b></font>'
        if box.table.shape:
            title += f'<font color="{palette.GREY}">&nbsp; {box.table.shape}</font>'
        blocks = [] if box.is_closed else self.blocks(box)
        across = 1
        if blocks and has_blocks_side_by_side(box, self.is_written(box)):
            across = len(blocks)
            blocks = ["".join(blocks)]
        frame = 'border="1" style="rounded"'
        if box.table.kind in FRAMES:
            frame += f' bgcolor="{palette.tint(palette.KINDS[box.table.kind], 0.5)}"'
        return table([f'<td colspan="{across}">{title}</td>', *blocks], frame, padding=3)

    def blocks(self, box: Box) -> list[str]:
        largest = max(1.0, largest_finite(self.value(cell) or 0.0 for cell in box.table.cells))
        if not self.artist.grads or box.table.kind == "constant":
            return [self.block(box, "", self.value, largest)]
        return [
            self.block(box, "value", self.value, largest),
            self.block(box, "grad", self.gradient, self.largest_grad),
        ]

    def value(self, node: Value) -> float | None:
        """None leaves the cell blank. A node that leads to no root still has its number."""
        if self.artist.blank == "all" and node.op is not None:
            return None
        return self.artist.now.get(node, node).data

    def gradient(self, node: Value) -> float | None:
        if self.artist.blank or node.kind == "constant":
            return None
        return self.artist.gradient(node) if node in self.artist.now else 0.0

    def is_written(self, box: Box) -> bool:
        """Whether a box has room for numbers. It is the same in a handout as in its key."""
        is_weights = box.table.kind == "parameter"
        most = MOST_WRITTEN_WEIGHTS if is_weights else MOST_WRITTEN_CELLS
        return len(box.table.cells) <= most and len(box.table.rows[0]) <= MOST_WRITTEN_COLUMNS

    def block(
        self, box: Box, caption: str, number_of: Callable[[Value], float | None], largest: float
    ) -> str:
        """A table cell that holds the values of a box, or its gradients."""
        is_written = self.is_written(box)
        rows = []
        for k, row in enumerate(box.table.rows):
            cells = [self.row_name(box.row_names[k])] if box.row_names and is_written else []
            for cell in row:
                if isinstance(cell, str):
                    cells.append(self.row_name(cell) if is_written else self.square(box, ""))
                    continue
                x = number_of(cell)
                if is_written and cell in self.artist.tokens and number_of == self.value:
                    word = self.artist.tokens[cell]
                    cells.append(td(word, palette.WHITE, SMALL_FONT, height=ROW_HEIGHT))
                elif is_written:
                    cells.append(self.written_cell(box, x, largest))
                else:
                    cells.append(self.square(box, strong_shade(x, largest)))
            rows.append("".join(cells))
        if caption:
            span = len(box.table.rows[0]) + bool(box.row_names and is_written)
            rows.insert(0, self.row_name(caption, colspan=span))
        body = "</tr><tr>".join(rows)
        style = 'border="0" cellborder="0" cellspacing="1" cellpadding="0"'
        return f"<td><table {style}><tr>{body}</tr></table></td>"

    def row_name(self, text: str, colspan: int = 1) -> str:
        words = f'<font point-size="{SMALL_FONT - 1}" color="{palette.GREY}">{text or " "}</font>'
        return f'<td colspan="{colspan}">{words}</td>'

    def written_cell(self, box: Box, x: float | None, largest: float) -> str:
        """Its width has room for most numbers, so that leaving them out moves little."""
        digits = self.artist.digits if box.table.size == 1 else self.digits
        width = round(SMALL_FONT * DIGIT_WIDTH * (digits + SIGNS))
        if x is None:
            frame: dict[str, Any] = {"border": 1, "color": palette.tint(palette.GREY, 0.4)}
            return td("", palette.WHITE, SMALL_FONT, width=width, height=ROW_HEIGHT, **frame)
        fill = palette.shade(x, largest)
        text = number(x, digits) if box.table.size == 1 else short_number(x, digits)
        return td(text, fill, SMALL_FONT, width=width, height=ROW_HEIGHT)

    def square(self, box: Box, fill: str) -> str:
        is_large = len(box.table.cells) > MOST_WRITTEN_CELLS
        side = SMALL_SQUARE if is_large else SQUARE
        colour = f' bgcolor="{fill}"' if fill else ""
        return f'<td width="{side}" height="{side}" fixedsize="true"{colour}></td>'


def has_blocks_side_by_side(box: Box, is_written: bool) -> bool:
    """Whether the gradients stand beside the values, rather than under them."""
    rows = box.table.rows
    return len(rows) > (2 * len(rows[0]) if is_written else 1)


def short_number(x: float, digits: int) -> str:
    """A small number as 3e-4, which is no wider than the others."""
    if not 0 < abs(x) < LEAST_PLAIN:
        return number(x, digits)
    return f"{x:.{max(digits - 2, 0)}e}".replace("e-0", "e-")


def strong_shade(x: float | None, largest: float) -> str:
    """The colour of a cell that has no text to keep readable."""
    if not x:
        return palette.tint(palette.GREY, 0.12)
    return palette.tint(palette.signed(x), 0.08 + 0.92 * palette.size(x, largest))
