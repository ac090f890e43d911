"""The order of a graph: every node after its own inputs."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine.value import Value

# Each node takes the next number as it is made. No node can be made before its inputs are, so
# sorting by that number puts a graph in order.
clock = itertools.count()
birth = operator.attrgetter("born")


def now() -> int:
    """A number above the birth of every node so far, and below that of every node to come."""
    return next(clock)


def results_in_order(roots: Iterable[Value], since: int = 0) -> list[Value]:
    """The results that `roots` were computed from, and `roots` themselves, oldest first.

    Leaves are left out, as they have no gradient to pass on. `since` lets `gradients`
    stop at nodes that are too old to matter.
    """
    found: dict[int, Value] = {}
    groups = [roots]  # each is the inputs of some node
    while groups:  # a loop, not recursion, so that no graph is too deep
        for node in groups.pop():
            if node.op is not None and node.born not in found and node.born >= since:
                found[node.born] = node
                groups.append(node.operands or (node.left, node.right))  # its inputs
    return sorted(found.values(), key=birth)


def topological_order(root: Value, *others: Value) -> list[Value]:
    """Every node that `root` was computed from, leaves too, once and after all of its inputs.

    >>> from engine import Value
    >>> a = Value(2, "a")
    >>> b = (a * a).named("b")
    >>> [node.label for node in topological_order((b + a).named("c"))]
    ['a', 'b', 'c']
    """
    roots = [root, *others]
    inputs = (input for node in results_in_order(roots) for input in node.inputs)
    nodes = {node.born: node for node in itertools.chain(inputs, roots)}
    return sorted(nodes.values(), key=birth)
