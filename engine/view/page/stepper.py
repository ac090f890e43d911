"""`walk`: a live page that steps through the forward pass, the backward pass and the update."""

import html
import os
from contextlib import suppress
from functools import cache

from engine.order import topological_order
from engine.tape import ReplayError
from engine.value import Value
from engine.view.names import callers_scope
from engine.view.page.document import asset, joined_modules, save_page, style_sheet, widget
from engine.view.page.graph_json import LOOK, Json, frozen_graph_json, live_graph_json
from engine.view.page.update_rule import update_rule_json
from engine.view.pictures.artist import Artist, Direction
from engine.view.pictures.drawing import compose
from engine.view.scene import STALE, Detail, Scene, one_value

MOST_VALUES, MOST_EDGES = 10_000, 50_000
MOST_ROWS = 250  # of the table that stands in for the page
UNTRUSTED = (
    "This is a still copy. For the buttons, run the cell again or trust the notebook, "
    "or open the page in a browser that runs scripts."
)


class Stepper:
    """What `walk`, `nn.playground` and `nn.lab` return. It shows itself in a notebook."""

    def __init__(self, page: Json, still: Scene, detail: Detail = "auto") -> None:
        """`page` is a briefing, and `still` is what to show wherever scripts may not run."""
        self.page, self.name = LOOK | page, page.get("name", "walk")
        artist = Artist(still, self.page["direction"], self.page["digits"])
        self.table = table(artist)  # first, as a picture marks some numbers for its own caption
        self.picture = compose(artist, detail)

    def save(self, path: str | os.PathLike[str], *, title: str = "", text: str = "") -> None:
        """Write one HTML file that works anywhere, with `title` and `text` above the page."""
        header = ""
        for name, tag, words in (("title", "h1", title), ("text", "p", text)):
            if not isinstance(words, str):
                raise TypeError(f"{name} must be a string, got {words!r:.60}")
            header += f"<{tag}>{html.escape(words.strip())}</{tag}>" if words.strip() else ""
        body = f"<header>{header}</header>{self._repr_html_()}"
        save_page(path, title or f"Backpropagation: a {self.name}", body)

    def _repr_html_(self) -> str:
        still = self.table
        with suppress(RuntimeError):  # without Graphviz the table stands alone
            steps = f"<details><summary>The steps</summary>{self.table}</details>"
            still = self.picture._repr_html_() + steps
        fallback = f"<p><i>{UNTRUSTED}</i></p>{still}"
        data = self.page | {"html": asset("page.html"), "css": style_sheet()}
        return widget("gradwalk-stepper", fallback, data, joined_modules("main.js"))

    def _repr_png_(self) -> bytes | None:
        return self.picture._repr_png_()

    def __repr__(self) -> str:
        return f"<Stepper: show it in a notebook, or call .save('{self.name}.html')>"


def walk(
    root: Value, *, detail: Detail = "auto", direction: Direction = "LR", digits: int = 4
) -> Stepper:
    """Step through the forward pass, the backward pass and an update, in a page that is live.

    `detail` is as for `draw`. It takes graphs of up to 10,000 values and 50,000 edges.
    The page works on its own copy: no `data` or `grad` changes here.

    >>> x = Value(3)
    >>> walk(x * x)
    <Stepper: show it in a notebook, or call .save('walk.html')>
    """
    nodes = topological_order(one_value(root))
    edges = sum(len(node.inputs) for node in nodes)
    if len(nodes) > MOST_VALUES or edges > MOST_EDGES:
        raise ValueError(
            f"this graph is too large to walk: it has {len(nodes):,} values and {edges:,} edges, "
            f"and the limits are {MOST_VALUES:,} and {MOST_EDGES:,}. Walk one example or a "
            "narrower network; draw() and explain() take any size"
        )
    scene = Scene(root, callers_scope())
    leaves = {v: scene.now[v].data for v in nodes if v.op is None and v.kind != "constant"}
    # With no parameters, as in L = c(a + 2b), an update moves the inputs.
    movable = [leaf for leaf in leaves if leaf.kind == "parameter"] or list(leaves)
    try:
        page = live_graph_json(scene, leaves, movable, detail)
    except ReplayError as error:
        reason = f"These numbers cannot be changed, since {error}."
        page = frozen_graph_json(scene, movable, detail, reason)
    for *_, last in page["examples"]:
        last["heading"] = last["heading"] or "result"
    page["notes"] += [STALE] * scene.stale
    page |= {"method": descent(), "direction": direction, "digits": digits}
    return Stepper(page, scene, detail)


@cache
def descent() -> Json:
    return update_rule_json(lambda weight, grad, step, lr, decay: [weight - lr * grad], rate=0.1)


def table(artist: Artist) -> str:
    """Each value with its formula and its gradient: down is forward, and up is backward."""
    named = [node for node in artist.scene.nodes if node.kind != "constant"]
    rows = [row("th", "name", "formula", "value", "gradient")]
    if len(named) > MOST_ROWS:
        rows.append(row("td", "…", f"{len(named) - MOST_ROWS:,} earlier values", "", ""))
    for node in named[-MOST_ROWS:]:
        texts = artist.names[node], artist.formula(node), artist.data(node), artist.grad(node)
        rows.append(row("td", *texts))
    return f"<table>{''.join(rows)}</table>"


def row(tag: str, *texts: str) -> str:
    cells = (f'<{tag} style="text-align:left">{html.escape(text)}</{tag}>' for text in texts)
    return f"<tr>{''.join(cells)}</tr>"
