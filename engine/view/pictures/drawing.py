"""`draw`: choosing the picture that suits a graph."""

from collections.abc import Iterable
from typing import Any

from engine.value import Value
from engine.view.names import callers_scope
from engine.view.pictures.artist import Artist, Blank, Direction
from engine.view.pictures.boxes import DRAWABLE, READABLE, boxes_source, top_of_graph, whole_graph
from engine.view.pictures.diagram import Diagram
from engine.view.pictures.grid import fits
from engine.view.pictures.picture import Picture
from engine.view.pictures.tables import tables_source
from engine.view.scene import Detail, Function, Scene, scene_of


def draw(
    root: Value | Iterable[Value] | Function,
    *arguments: Any,
    detail: Detail = "auto",
    direction: Direction = "LR",
    digits: int = 4,
    local_grads: bool = False,
    blank: Blank = None,
) -> Picture:
    """A picture of the graph behind a Value or a list of them, with gradients after `backward()`.

    `root` may also be a function, such as a model. It is called once, and watched. The numbers in
    `arguments` become its inputs, and if it gives one Value the picture has gradients.

    `detail` is "variables" (a box for each of a function's), "values" (a box each), "neurons" (a
    column for each layer), "top" (the part nearest the root) or "auto". A level too large to lay
    out gives way to the next.
    `local_grads=True` writes each edge's local derivative. `blank="grads"` leaves the
    gradients for a student to fill in, and `blank="all"` every result's data too.

    >>> a, b = Value(2), Value(3)
    >>> d = a * b
    >>> "a · b" in draw(d).source
    True
    """
    scene = scene_of(root, arguments, callers_scope())
    grads = has_gradients(scene) or blank is not None or callable(root)
    by_hand = scene.by_hand and not blank
    artist = Artist(scene, direction, digits, grads, local_grads, blank, by_hand)
    return compose(artist, detail)


def has_gradients(scene: Scene) -> bool:
    """Whether the root or any result has a gradient. A leaf's may be from an earlier graph."""
    if scene.roots[0].grad != 0:
        return True
    return any(node.grad != 0 for node in scene.nodes if node.op is not None)


def compose(artist: Artist, detail: Detail) -> Picture:
    """The picture at this level of detail or, if that is too large, at the next that fits."""
    scene = artist.scene
    wants_variables = scene.shows_variables(detail)
    if scene.outline is not None and wants_variables and not artist.local_grads:
        source = tables_source(scene.outline, artist)
        if source is not None:
            return Picture(source)
        detail = "auto"
    # A network's edges are its weights, so local derivatives need a box for each value.
    wants_boxes = not scene.shows_network(detail) or artist.local_grads
    if detail != "top":
        if wants_boxes:
            boxes = whole_graph(scene, READABLE if detail == "auto" else DRAWABLE)
            if boxes is not None:
                return Picture(boxes_source(boxes, artist))
        if scene.network is not None and not artist.local_grads:
            columns = scene.network.columns()
            if fits(columns):
                return Picture(Diagram(columns, scene.network.uses, artist).source)
    return Picture(boxes_source(top_of_graph(scene), artist))
