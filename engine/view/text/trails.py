"""Finding the largest paths from a value to the root without listing them all, and its uses."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from engine.ops import times
from engine.order import results_in_order
from engine.value import Value
from engine.view.scene import Scene


class Path(NamedTuple):
    """A way from a value to the root, with the local derivative on each of its edges."""

    nodes: list[Value]
    local_grads: list[float]
    product: float


class Use(NamedTuple):
    """One edge that leaves a value. Its share is the sum of all the paths that start with it."""

    reader: Value
    upstream: float  # the reader's gradient
    local: float

    @property
    def share(self) -> float:
        return float(times(self.upstream, self.local))


@dataclass(slots=True, eq=False)
class Trail:
    """A path that is still being followed. Trails share their beginnings, so steps are cheap."""

    product: float
    node: Value  # where it has got to
    local: float = 1.0  # the local derivative on its last edge
    before: Trail | None = None  # the same trail without that edge

    def path(self) -> Path:
        nodes = [self.node]
        local_grads = []
        trail = self
        while trail.before is not None:
            local_grads.append(trail.local)
            trail = trail.before
            nodes.append(trail.node)
        return Path(nodes[::-1], local_grads[::-1], self.product)


@dataclass(slots=True)
class Arrivals:
    """All the paths that reach one node."""

    largest: list[Trail]  # in order, from the very largest
    remainder: float  # the sum of the other paths' products
    count: float  # how many paths there are in all


def follow(scene: Scene, value: Value, keep: int) -> Arrivals:
    """The paths from `value` to the root. The `keep` largest are listed, and the rest summed.

    Paths can double with every node, so they cannot all be listed. But one of the largest to the
    root is also one of the largest to each node on its way, so each node keeps only those.
    """
    reached = {value: Arrivals([Trail(1.0, value)], remainder=0.0, count=1.0)}
    for node in scene.nodes:
        trails = []
        remainder = 0.0
        count = 0.0
        for input, local in zip(node.inputs, scene.now[node].local_grads, strict=True):
            if input in reached:
                arrivals = reached[input]
                for trail in arrivals.largest:
                    trails.append(Trail(times(trail.product, local), node, local, trail))
                remainder += times(arrivals.remainder, local)
                count += arrivals.count
        if trails:
            trails.sort(key=lambda trail: -abs(trail.product))
            remainder += sum(trail.product for trail in trails[keep:])
            reached[node] = Arrivals(trails[:keep], remainder, count)
    return reached[scene.roots[0]]


def uses_of(scene: Scene, value: Value) -> list[Use]:
    """The edges that leave `value`, in the order in which it was used."""
    uses = []
    for node, copy in scene.now.items():
        for input, local in zip(node.inputs, copy.local_grads, strict=True):
            if input is value:
                uses.append(Use(node, copy.grad, local))
    return uses


def is_only_way(scene: Scene, below: Value, above: Value) -> bool:
    """Whether just one path joins two values without passing another that has a real name."""
    ways = {below: 1}
    for node in results_in_order([above], since=below.born):
        if node is above or (node in scene.made_up and node is not below):
            count = sum(ways.get(input, 0) for input in node.inputs)
            ways[node] = min(count, 2)  # Paths can double at each node, and two are already many.
    return ways[above] == 1
