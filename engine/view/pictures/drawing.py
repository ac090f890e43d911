"""`draw`: choosing the picture that suits a graph."""

from collections.abc import Iterable
from typing import Literal, get_args

from engine.value import Value
from engine.view.names import callers_scope
from engine.view.pictures.artist import Artist, Blank
from engine.view.pictures.boxes import LIMIT, READABLE, boxes_source, top, whole
from engine.view.pictures.diagram import Diagram
from engine.view.pictures.grid import fits
from engine.view.pictures.picture import Picture
from engine.view.scene import Detail, Scene
from engine.view.writing import check_digits

Direction = Literal["LR", "RL", "TB", "BT"]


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
    if blank not in (None, "grads", "all"):
        raise ValueError(f"blank must be None, 'grads' or 'all', got {blank!r}")
    if blank == "grads" and len(scene.roots) > 1:
        raise ValueError(f"blank='grads' needs one root to differentiate, got {len(scene.roots)}")
    # Leaves alone prove nothing: they keep the gradients of earlier graphs.
    ran_backward = scene.roots[0].grad != 0 or any(v.grad for v in scene.nodes if v.op is not None)
    return picture_of(
        scene,
        detail=detail,
        direction=direction,
        digits=digits,
        grads=ran_backward or blank is not None,
        local_grads=local_grads,
        blank=blank,
    )


def picture_of(
    scene: Scene,
    *,
    detail: Detail = "auto",
    direction: Direction = "LR",
    digits: int = 4,
    grads: bool = True,
    local_grads: bool = False,
    blank: Blank = None,
) -> Picture:
    check_digits(digits)
    if direction not in get_args(Direction):
        raise ValueError(f"direction must be one of {get_args(Direction)}, got {direction!r}")
    as_network = scene.shows_network(detail)
    grads = grads and len(scene.roots) == 1
    artist = Artist(scene, digits, grads=grads, local_grads=local_grads, blank=blank)

    if detail != "top":
        # A network's edges are its weights, so local derivatives need a box for each value.
        if (local_grads or not as_network) and (
            boxes := whole(scene, READABLE if detail == "auto" else LIMIT)
        ):
            return Picture(boxes_source(boxes, artist, direction))
        if scene.network and not local_grads and fits(columns := scene.network.columns()):
            return Picture(Diagram(columns, scene.network.uses, artist, direction).source)
    return Picture(boxes_source(top(scene), artist, direction))
