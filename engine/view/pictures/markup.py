"""Graphviz's markup: an empty graph in our style, and the tables that label its nodes.

The labels are HTML-like tables, because Graphviz's older record labels give the characters
{, | and < meanings of their own.
"""

import html
from collections.abc import Iterable
from typing import Any

from engine.view import palette

POINTS_PER_INCH = 72
SMALL_FONT, NORMAL_FONT, LARGE_FONT = 11, 12, 15  # in points
TEXT = {
    "fontname": "Helvetica,Arial,sans-serif",
    "fontsize": str(NORMAL_FONT),
    "fontcolor": palette.INK,
}

# These widths are multiples of the font's size.
LETTER_WIDTH, DIGIT_WIDTH = 0.5, 0.56
SIGNS_WIDTH = 2.9  # the minus, the point and the exponent of a number such as -1.234e-05
CELL_MARGIN = 4  # in points


def new_graph(notes: list[str], **attributes: str) -> Any:
    """An empty `graphviz.Digraph`, with `notes` as its caption."""
    import graphviz  # It is imported late, because plots and explanations do without it.

    if notes:
        caption = "<br/>".join(escape(note) for note in notes)
        attributes["label"] = f"<<br/>{caption}>"
    return graphviz.Digraph(
        # Its own white ground keeps the picture readable on a dark page.
        graph_attr={**TEXT, "bgcolor": palette.WHITE, "pad": "0.15", **attributes},
        node_attr={**TEXT, "shape": "plain"},
        edge_attr={**TEXT, "color": palette.GREY, "arrowsize": "0.7"},
    )


def table(rows: Iterable[str], frame: str = 'border="0"', padding: int = 2) -> str:
    """A whole label. Each of `rows` is one cell, or several that are joined together."""
    style = f'{frame} color="{palette.GREY}" cellborder="0" cellspacing="0" cellpadding="{padding}"'
    body = "</tr><tr>".join(rows)
    return f"<<table {style}><tr>{body}</tr></table>>"


def td(
    text: str, fill: str = "", size: int = NORMAL_FONT, *, bold: bool = False, **layout: object
) -> str:
    """A table cell. `layout` has its other attributes, such as `width` and `align`."""
    attributes = ""
    for name, setting in layout.items():
        attributes += f' {name}="{setting}"'
    if fill:
        attributes += f' bgcolor="{fill}"'
    content = escape(text or " ")  # Graphviz refuses a <font> that has nothing in it.
    if bold:
        content = f"<b>{content}</b>"
    return f'<td{attributes}><font point-size="{size}">{content}</font></td>'


def slot(name: str, text: str, digits: int, fill: str = "", size: int = NORMAL_FONT) -> str:
    """A cell with room for any number, so that leaving the number out moves nothing."""
    width = text_width(len(name) + 1, digits, size)
    return td(f"{name} {text}", fill, size, align="left", width=width)


def text_width(letters: int, digits: int, size: int) -> int:
    """The points needed for some letters and then the longest number with so many digits."""
    width = LETTER_WIDTH * letters + DIGIT_WIDTH * digits + SIGNS_WIDTH
    return round(size * width) + CELL_MARGIN


def escape(text: str) -> str:
    # Backslashes are doubled, or Graphviz would put the node's id in place of \N.
    return html.escape(text).replace("\\", "\\\\")
