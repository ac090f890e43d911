"""`draw`: choosing the picture that suits a graph."""

from collections.abc import Iterable

from engine.value import Value
from engine.view.names import callers_scope
from engine.view.pictures.artist import Artist, Blank, Direction
from engine.view.pictures.boxes import LIMIT, READABLE, boxes_source, top, whole
from engine.view.pictures.diagram import Diagram
from engine.view.pictures.grid import fits
from engine.view.pictures.picture import Picture
from engine.view.scene import Detail, Scene


def draw(
    root: Value | Iterable[Value],
    *,
    detail: Detail = "auto",
    direction: Direction = "LR",
    digits: int = 4,
    local_grads: bool = False,
    blank: Blank = None,
) -> Picture:
    """A picture of the graph behind a Value or a list of them, with gradients after `backward()`.

    `detail` is "values" (a box each), "neurons" (a column for each layer), "top" (the part
    nearest the root) or "auto". A level too large to lay out gives way to the next.
    `local_grads=True` writes each edge's local derivative. `blank="grads"` leaves the
    gradients for a student to fill in, and `blank="all"` every result's data too.

    >>> a, b = Value(2), Value(3)
    >>> d = a * b
    >>> "a · b" in draw(d).source
    True
    """
    scene = Scene(root, callers_scope())
    # Leaves alone prove nothing: they keep the gradients of earlier graphs.
    ran_backward = scene.roots[0].grad != 0 or any(v.grad for v in scene.nodes if v.op is not None)
    grads = ran_backward or blank is not None
    by_hand = scene.by_hand and not blank
    return compose(Artist(scene, direction, digits, grads, local_grads, blank, by_hand), detail)


def compose(artist: Artist, detail: Detail) -> Picture:
    scene = artist.scene
    as_network = scene.shows_network(detail)
    if detail != "top":
        # A network's edges are its weights, so local derivatives need a box for each value.
        limit = READABLE if detail == "auto" else LIMIT
        if (artist.local_grads or not as_network) and (boxes := whole(scene, *limit)):
            return Picture(boxes_source(boxes, artist))
        if scene.network and not artist.local_grads and fits(columns := scene.network.columns()):
            return Picture(Diagram(columns, scene.network.uses, artist).source)
    return Picture(boxes_source(top(scene), artist))
