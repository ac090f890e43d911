"""What a picture shows of a graph: every value, a box a neuron, or the part nearest the root."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal, NamedTuple, get_args

from engine.ops import DOT
from engine.value import Value, birth, topological_order

Detail = Literal["auto", "values", "neurons", "top"]


class Size(NamedTuple):
    boxes: int
    links: int


EASY_VALUES, EASY_NEURONS = Size(30, 60), Size(70, 130)  # what "auto" finds easy to read
LIMIT = Size(250, 600)  # what Graphviz lays out in a second or two,
LONGEST_LINKS = 1800  # provided that the links, taken together, pass no more columns than this
TOP_BOXES, TOP_DEPTH, TOP_LINKS = 22, 8, 3


class Link(NamedTuple):
    """An arrow into a box: the edge from input number `place`, perhaps with its weight."""

    source: Value
    place: int
    local: float
    weight: Value | None = None


@dataclass
class Box:
    node: Value
    links: list[Link]
    z: Value | None = None  # in a neuron's box, the weighted sum,
    bias: Value | None = None  # and its bias
    hidden: int = 0  # how many links are left out


@dataclass
class Outline:
    boxes: list[Box]  # in topological order
    notes: list[str] = field(default_factory=list)

    def numbers(self) -> dict[Value, int]:
        """Each box's number, by which the picture and the stepper's frames both refer to it."""
        return {box.node: i for i, box in enumerate(self.boxes)}

    def values(self) -> list[Value]:
        """Every value that the picture accounts for, in topological order."""
        parts = chain.from_iterable(
            (box.node, box.z, box.bias, *(link.weight for link in box.links)) for box in self.boxes
        )
        return sorted({part for part in parts if part is not None}, key=birth)


def outline(root: Value, detail: Detail) -> Outline:
    if detail not in get_args(Detail):
        raise ValueError(f"detail must be one of {get_args(Detail)}, got {detail!r}")
    auto = detail == "auto"
    if detail in ("auto", "values") and (found := whole(root, EASY_VALUES if auto else LIMIT)):
        return found

    nodes = topological_order(root)
    uses = Counter(input for node in nodes for input in node.inputs)

    def box_of(node: Value) -> Box:
        return neuron_box(node, uses)

    found = None if detail == "top" else whole(root, EASY_NEURONS if auto else LIMIT, box_of)
    if not found:
        found = top(root, box_of)
        shown, count = len(found.values()), len(nodes)
        if any(box.hidden for box in found.boxes):
            found.notes.append(
                f"Showing the {shown:,} of {count:,} values nearest the result; "
                f"{count - shown:,} are left out. Draw an inner value to see its part."
            )
    if any(box.z is not None for box in found.boxes):
        found.notes.append("A neuron is one box, and its weights sit on its edges.")
    return found


def plain_box(node: Value) -> Box:
    edges = enumerate(zip(node.inputs, node.local_grads, strict=True))
    links = [Link(input, place, local) for place, (input, local) in edges]
    if node.op is DOT and node.inputs[-1].kind == "constant" and node.inputs[-1].data == 0:
        links.pop()  # no bias
    return Box(node, links)


def neuron_box(node: Value, uses: Counter[Value]) -> Box:
    """A weighted sum, together with the activation that alone uses it."""
    activation = len(node.inputs) == 1 and uses[node.inputs[0]] == 1
    z, slope = (node.inputs[0], node.local_grads[0]) if activation else (node, 1.0)
    if z.op is not DOT:
        return plain_box(node)
    edges = [link._replace(local=slope * link.local) for link in plain_box(z).links]
    n, box = len(z.inputs) // 2, Box(node, [], z)
    for w, x in zip(edges[:n], edges[n : 2 * n], strict=True):
        if w.source.op is not None or x.source.kind == "parameter" != w.source.kind:
            w, x = x, w  # written as dot(xs, ws)
        box.links += [x._replace(weight=w.source)] if w.source.op is None else [x, w]
    for bias in edges[2 * n :]:
        if bias.source.op is None:
            box.bias = bias.source
        else:
            box.links.append(bias)
    return box


def whole(root: Value, limit: Size, box_of: Callable[[Value], Box] = plain_box) -> Outline | None:
    """The whole graph, or None as soon as it proves too large."""
    boxes: dict[Value, Box] = {}
    waiting, links = [root], 0
    while waiting:
        if (node := waiting.pop()) not in boxes:
            boxes[node] = box = box_of(node)
            links += len(box.links)
            if len(boxes) > limit.boxes or links > limit.links:
                return None
            waiting += [link.source for link in box.links]
    ordered = [boxes[node] for node in sorted(boxes, key=birth)]

    # Graphviz puts a hidden node in each column that an edge passes, and they cost the time.
    column = dict.fromkeys(boxes, 0)
    edges = [(link.source, box.node) for box in reversed(ordered) for link in box.links]
    for source, target in edges:
        column[source] = max(column[source], column[target] + 1)
    if sum(column[source] - column[target] for source, target in edges) > LONGEST_LINKS:
        return None
    return Outline(ordered)


def top(root: Value, box_of: Callable[[Value], Box]) -> Outline:
    """Outwards from the root, following only the first few links of a box that has many."""
    boxes = {root: box_of(root)}
    waiting = deque([(boxes[root], 0)])
    while waiting:
        box, depth = waiting.popleft()
        kept = box.links if len(box.links) <= TOP_LINKS else box.links[: TOP_LINKS - 1]
        new = [s for s in dict.fromkeys(link.source for link in kept) if s not in boxes]
        if depth == TOP_DEPTH or len(boxes) + len(new) > TOP_BOXES:
            kept, new = [], []
        box.links, box.hidden = kept, len(box.links) - len(kept)
        for source in new:
            boxes[source] = box_of(source)
            waiting.append((boxes[source], depth + 1))
    return Outline([boxes[node] for node in sorted(boxes, key=birth)])
