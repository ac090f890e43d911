"""`Artist`: which numbers a picture shows, and how it writes them in Graphviz's labels."""

import html
import math
import textwrap
from collections.abc import Container, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, get_args

from engine.order import birth
from engine.plumbing.floats import differ
from engine.tape.placeholders import forward
from engine.value import Value
from engine.view import palette
from engine.view.names import printable
from engine.view.network import lacks_bias
from engine.view.probabilities import probabilities
from engine.view.scene import STALE, Scene
from engine.view.writing import EXACT, enough_digits, formula, number

Direction = Literal["LR", "RL", "TB", "BT"]
Blank = Literal["grads", "all"] | None

TEXT = {"fontname": "Helvetica,Arial,sans-serif", "fontsize": "12", "fontcolor": palette.INK}
LONGEST_FORMULA, FORMULA_LINE = 72, 32  # characters; a longer formula loses its middle
MOST_LEFT_OVER = 3  # that a caption lists


@dataclass
class Artist:
    """Every number, and every colour that stands for one, comes from here.

    So this is the one place that has to keep a blank picture's secrets.
    """

    scene: Scene
    direction: Direction
    digits: int
    grads: bool = True
    local_grads: bool = False
    blank: Blank = None
    by_hand: bool = False  # whether to show each `grad` as it is, and leave those of 0 empty

    def __post_init__(self) -> None:
        check(self.direction, self.digits, self.blank, len(self.scene.roots))
        self.names, self.now = self.scene.names, self.scene.now
        self.grads &= len(self.scene.roots) == 1  # several roots have no one gradient
        self.more_digits: dict[Value, int] = {}
        self.left_over: dict[Value, float] = {}  # whose `grad` holds something else than is shown
        self.chances: dict[Value, list[str]] = {}  # the cells that go beside each logit
        self.deepest = 0.0  # the size of gradient that gets the deepest colour

    def prepare(self, shown: Iterable[Value], checkable: Iterable[Value]) -> None:
        """Fit the colours to what is shown, and the digits to the results that can be checked."""
        nodes = sorted(set(shown), key=birth)
        graded = [node for node in nodes if self.has_grad(node)]
        self.deepest = largest(self.gradient(v) for v in graded if v not in self.scene.roots)
        self.left_over = {v: v.grad for v in graded if v.grad and differ(v.grad, self.gradient(v))}
        for node in sorted(checkable, key=birth, reverse=True):
            if node.op:
                numbers = [self.now[input].data for input in node.inputs]
                self.note_chances(node, numbers)
                need = enough_digits(partial(forward, node.op), numbers, self.digits_of(node))
                for input in node.inputs:
                    self.more_digits[input] = max(need, self.digits_of(input))

    def note_chances(self, loss: Value, numbers: list[float]) -> None:
        """For each logit of a cross-entropy: its probability, and if it is target or predicted."""
        ps, hidden = probabilities(loss.op, *numbers), self.blank == "all"
        best = ps.index(max(ps)) if ps and not hidden else None
        for k, logit in enumerate(loss.inputs[:-1] if ps else (), start=len(numbers) == 2):
            marks = ["target"] * (k == numbers[-1]) + ["predicted"] * (k == best)
            chance = slot(f"P({k:d})", "" if hidden else number(ps[k], self.digits), self.digits)
            self.chances[logit] = [chance, td(", ".join(marks), size=11, align="left", width=96)]

    def gradient(self, node: Value) -> float:
        return (node if self.by_hand else self.now[node]).grad

    def strength(self, node: Value) -> float:
        """The number that a colour or a width stands for."""
        shown = self.gradient(node) if self.grads else self.now[node].data
        return 0.0 if self.blank else shown

    def digits_of(self, node: Value) -> int:
        return self.more_digits.get(node, self.digits)

    def has_grad(self, node: Value) -> bool:
        return self.grads and node.kind != "constant"

    def data(self, node: Value) -> str:
        hidden = self.blank == "all" and node.op is not None
        return "" if hidden else number(self.now[node].data, self.digits_of(node))

    def grad(self, node: Value) -> str:
        shown = number(self.gradient(node), self.digits) + "*" * (node in self.left_over)
        return "" if self.blank or (self.by_hand and not node.grad) else shown

    def grad_slot(self, node: Value, size: int = 12) -> str:
        """A table cell with the gradient, on a colour that gives its sign and size."""
        fill = palette.shade(self.strength(node), self.deepest)
        return slot("grad", self.grad(node), self.digits, fill, size)

    def slope(self, node: Value, place: int) -> str:
        """A table cell with one edge's local derivative."""
        input, local = node.inputs[place], self.now[node].local_grads[place]
        along = "along this edge " * ((node, input) in self.scene.partial_edges)
        name = f"{along}∂{self.names[node]}/∂{self.symbol(input)} ="
        return slot(name, "" if self.blank else number(local, self.digits), self.digits, size=11)

    def symbol(self, node: Value) -> str:
        return self.scene.symbol(node, self.digits_of(node))

    def equation(self, leaf: Value) -> str:
        return f"{self.names[leaf]} = {self.data(leaf)}" if leaf in self.names else self.data(leaf)

    def written(self, node: Value, inside: Container[Value] = ()) -> str:
        """A leaf's kind, or a result's formula with the results `inside` it written in place."""
        if node.op is None:
            return node.kind
        inputs = [
            f"({self.written(v, inside)})" if v.op and v in inside else self.symbol(v)
            for v in node.inputs
        ]
        text = formula(node.op, inputs)
        return text.removesuffix(" + 0") if lacks_bias(node) else text

    def box(self, node: Value, operation: str = "") -> str:
        """The label for a value: its name, how it was made, its data and its gradient."""
        if node.kind == "constant":
            return table([td(self.equation(node), width=22)], 'border="1" style="rounded"')
        operation = operation or self.written(node)
        if len(operation) > LONGEST_FORMULA:
            start = operation[:FORMULA_LINE].rsplit(" ", 1)[0]
            operation = f"{start} … {operation[-FORMULA_LINE + 2 :].split(' ', 1)[-1]}"
        lines = textwrap.wrap(printable(operation), FORMULA_LINE, break_long_words=False)
        fill = palette.KINDS[node.kind]
        cells = [
            td(self.names[node], fill, size=15, bold=True),
            *(td(line, fill, size=11) for line in lines),
            slot("data", self.data(node), self.digits_of(node)),
            *self.chances.get(node, ()),
        ]
        return table(cells + [self.grad_slot(node)] * self.has_grad(node), 'border="1"')

    def notes(self) -> list[str]:
        """What a reader must be told for the numbers to make sense."""
        notes = [STALE] * self.scene.stale
        if not self.blank and (blow_up := self.scene.blow_up(self.grads and not self.by_hand)):
            notes.append(blow_up)
        if self.left_over and not self.blank:
            held = [f"{self.names[v]} {number(g, self.digits)}" for v, g in self.left_over.items()]
            if len(held) > MOST_LEFT_OVER:
                held[MOST_LEFT_OVER:] = [f"and {len(held) - MOST_LEFT_OVER:,} more"]
            notes.append(f"* This pass's gradient. Left over in .grad: {', '.join(held)}.")
        return notes


def check(direction: str, digits: object, blank: Blank, roots: int) -> None:
    if direction not in get_args(Direction):
        raise ValueError(f"direction must be one of {get_args(Direction)}, got {direction!r}")
    if not isinstance(digits, int) or not 1 <= digits <= EXACT:
        raise ValueError(f"digits must be a whole number from 1 to {EXACT}, got {digits!r}")
    if blank not in (None, "grads", "all"):
        raise ValueError(f"blank must be None, 'grads' or 'all', got {blank!r}")
    if blank == "grads" and roots > 1:
        raise ValueError(f"blank='grads' needs one root to differentiate, got {roots}")


def new_graph(notes: list[str], **attributes: str) -> Any:
    """An empty `graphviz.Digraph` in the house style, with `notes` as its caption."""
    import graphviz  # not at the top: plots and explanations do without it

    if notes:
        attributes["label"] = f"<<br/>{'<br/>'.join(map(escape, notes))}>"
    return graphviz.Digraph(
        # Its own white ground keeps the picture readable on a dark page.
        graph_attr={**TEXT, "bgcolor": palette.WHITE, "pad": "0.15", **attributes},
        node_attr={**TEXT, "shape": "plain"},
        edge_attr={**TEXT, "color": palette.GREY, "arrowsize": "0.7"},
    )


def largest(numbers: Iterable[float]) -> float:
    return max((abs(x) for x in numbers if math.isfinite(x)), default=0.0)


# HTML-like labels, because Graphviz's older record labels give { | < meanings of their own.


def table(rows: Iterable[str], frame: str = 'border="0"', padding: int = 2) -> str:
    style = f'{frame} color="{palette.GREY}" cellborder="0" cellspacing="0" cellpadding="{padding}"'
    return f"<<table {style}><tr>{'</tr><tr>'.join(rows)}</tr></table>>"


def td(text: str, fill: str = "", size: int = 12, *, bold: bool = False, **layout: object) -> str:
    """A table cell. `layout` has its other attributes, such as `width` and `align`."""
    attributes = "".join(f' {name}="{setting}"' for name, setting in layout.items())
    background = f' bgcolor="{fill}"' if fill else ""
    content = f"<b>{escape(text or ' ')}</b>" if bold else escape(text or " ")
    return f'<td{attributes}{background}><font point-size="{size}">{content}</font></td>'


def slot(name: str, text: str, digits: int, fill: str = "", size: int = 12) -> str:
    """A cell with room for any number, so that leaving the number out moves nothing."""
    return td(f"{name} {text}", fill, size, align="left", width=room(len(name) + 1, digits, size))


def room(letters: int, digits: int, size: int) -> int:
    """Points enough for some letters and then the longest number, as -1.234e-05 is for 4 digits."""
    return round(size * (0.5 * letters + 0.56 * digits + 2.9)) + 4


def escape(text: str) -> str:
    return html.escape(text).replace("\\", "\\\\")  # Graphviz would expand \N and its like
