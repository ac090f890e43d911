"""`walk`: a live page that steps through the forward pass, the backward pass and the update."""

import html
import math
import os
from collections.abc import Sequence
from functools import cache
from numbers import Real
from typing import Any

from engine.order import topological_order
from engine.tape import ReplayError
from engine.value import Value
from engine.view.names import callers_scope
from engine.view.page.cells_json import Json
from engine.view.page.document import asset, joined_modules, packed, save_page, style_sheet, widget
from engine.view.page.graph_json import DEFAULT_LOOK, frozen_graph_json, live_graph_json
from engine.view.page.update_rule import update_rule_json
from engine.view.pictures.artist import Artist, Direction
from engine.view.pictures.drawing import compose
from engine.view.scene import STALE, Detail, Function, Scene, one_value, roots_and_trace

MOST_VALUES, MOST_EDGES = 10_000, 50_000
MOST_WATCHED_VALUES, MOST_WATCHED_EDGES = 800_000, 3_000_000  # when it is given a function
MOST_ROWS = 250  # in the table that stands in for the page
UNTRUSTED = (
    "This is a still copy. For the buttons, run the cell again or trust the notebook, "
    "or open the page in a browser that runs scripts."
)


class Stepper:
    """What `walk`, `nn.playground` and `nn.lab` return. It shows itself in a notebook."""

    def __init__(
        self, page: Json, still: Scene, detail: Detail = "auto", inputs: Sequence[Value] = ()
    ) -> None:
        """`page` is the script's JSON, and `still` is what to show where scripts may not run.

        In a playground, `inputs` are those of the row that `still` shows.
        """
        self.page = DEFAULT_LOOK | page
        self.name = page.get("name", "walk")
        artist = Artist(still, self.page["direction"], self.page["digits"])
        if "lab" in page:
            words = page["lab"]["words"]
            artist.classes = words["classes"]
            if words["tokens"]:
                artist.tokens = {x: words["tokens"][int(x.data)] for x in inputs}
        # The table is made first, or it would get the stars that point to the picture's caption.
        self.table = table(artist)
        self.picture = compose(artist, detail)

    def save(self, path: str | os.PathLike[str], *, title: str = "", text: str = "") -> None:
        """Write one HTML file that works anywhere, with `title` and `text` above the page."""
        header = header_element("h1", title, "title") + header_element("p", text, "text")
        body = f"<header>{header}</header>{self._repr_html_()}"
        save_page(path, title or f"Backpropagation: a {self.name}", body)

    def _repr_html_(self) -> str:
        try:
            picture = self.picture._repr_html_()
            still = f"{picture}<details><summary>The steps</summary>{self.table}</details>"
        except RuntimeError:  # Without Graphviz, the table stands alone.
            still = self.table
        fallback = f"<p><i>{UNTRUSTED}</i></p>{still}"
        is_large = len(self.page.get("nodes", ())) > MOST_VALUES
        data = {"whole": packed(self.page)} if is_large else self.page
        data = data | {"html": asset("page.html"), "css": style_sheet()}
        return widget("gradwalk-stepper", fallback, data, joined_modules("main.js"))

    def _repr_png_(self) -> bytes | None:
        return self.picture._repr_png_()

    def __repr__(self) -> str:
        return f"<Stepper: show it in a notebook, or call .save('{self.name}.html')>"


def walk(
    root: Value | Function,
    *arguments: Any,
    lr: float | None = None,
    detail: Detail = "auto",
    direction: Direction = "LR",
    digits: int = 4,
) -> Stepper:
    """Step through the forward pass, the backward pass and an update, in a page that is live.

    `root` may be a function and its arguments, as for `draw`. The page then steps through its
    statements, and shows its source. `detail` is as for `draw`, and `lr` is the update's rate.

    It takes a root with up to 10,000 values and 50,000 edges, and a function with up to 800,000
    and 3,000,000. The page works on its own copy: no `data` or `grad` changes here.

    >>> x = Value(3)
    >>> walk(x * x)
    <Stepper: show it in a notebook, or call .save('walk.html')>
    """
    method = descent_at(lr)
    roots, trace = roots_and_trace(root, arguments)
    check_size(one_value(roots), is_watched=trace is not None)
    scene = Scene(roots, callers_scope(), trace)
    leaves = {}
    for node in scene.nodes:
        if node.op is None and node.kind != "constant":
            leaves[node] = scene.now[node].data
    parameters = [leaf for leaf in leaves if leaf.kind == "parameter"]
    # With no parameters, as in L = c(a + 2b), an update moves the inputs.
    movable = parameters or list(leaves)
    try:
        page = live_graph_json(scene, leaves, movable, detail)
    except ReplayError as error:
        reason = f"These numbers cannot be changed, since {error}."
        page = frozen_graph_json(scene, movable, detail, reason)
    for columns in page["examples"]:
        if not columns[-1]["heading"]:
            columns[-1]["heading"] = "result"
    if scene.stale:
        page["notes"].append(STALE)
    page |= {"method": method, "direction": direction, "digits": digits}
    return Stepper(page, scene, detail)


def check_size(root: Value, is_watched: bool) -> None:
    nodes = topological_order(root)
    edges = sum(len(node.inputs) for node in nodes)
    most_values, most_edges = MOST_VALUES, MOST_EDGES
    advice = "Give walk the function that builds it, or walk one example"
    if is_watched:
        most_values, most_edges = MOST_WATCHED_VALUES, MOST_WATCHED_EDGES
        advice = "Walk one example"
    if len(nodes) > most_values or edges > most_edges:
        raise ValueError(
            f"this graph is too large to walk: it has {len(nodes):,} values and {edges:,} edges, "
            f"and the limits are {most_values:,} and {most_edges:,}. {advice} or a narrower "
            "network; draw() and explain() take a root of any size"
        )


def descent_at(lr: float | None) -> Json:
    """Plain descent. With no rate given, the page finds one that does not overshoot."""
    if lr is None:
        return plain_descent()
    if isinstance(lr, bool) or not isinstance(lr, Real) or not 0 <= lr < math.inf:
        raise ValueError(f"lr must be a number that is not negative, got {lr!r}")
    return plain_descent() | {"rate": float(lr), "stated": True}


@cache
def plain_descent() -> Json:
    return update_rule_json(lambda weight, grad, step, lr, decay: [weight - lr * grad], rate=0.1)


def header_element(tag: str, words: object, argument: str) -> str:
    """The words in an HTML element, or "" if there are none. An error names the `argument`."""
    if not isinstance(words, str):
        raise TypeError(f"{argument} must be a string, got {words!r:.60}")
    words = words.strip()
    return f"<{tag}>{html.escape(words)}</{tag}>" if words else ""


def table(artist: Artist) -> str:
    """Each value with its formula and its gradient: down is forward, and up is backward."""
    named = [node for node in artist.scene.nodes if node.kind != "constant"]
    rows = [row("th", "name", "formula", "value", "gradient")]
    if len(named) > MOST_ROWS:
        rows.append(row("td", "…", f"{len(named) - MOST_ROWS:,} earlier values", "", ""))
    for node in named[-MOST_ROWS:]:
        name = artist.names[node]
        rows.append(row("td", name, artist.formula(node), artist.data(node), artist.grad(node)))
    return f"<table>{''.join(rows)}</table>"


def row(tag: str, *texts: str) -> str:
    cells = (f'<{tag} style="text-align:left">{html.escape(text)}</{tag}>' for text in texts)
    return f"<tr>{''.join(cells)}</tr>"
