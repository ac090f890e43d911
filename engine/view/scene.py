"""`Scene`: what every picture, page and explanation of a graph has to know about it."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Literal, get_args

from engine.order import topological_order
from engine.plumbing.floats import differ
from engine.value import Value
from engine.view.names import Scope, name_nodes
from engine.view.network import find_network
from engine.view.writing import DIGITS, formula, number, operand

Detail = Literal["auto", "values", "neurons", "top"]
Roots = Value | Iterable[Value]

STALE = "Some leaves have changed. These numbers are worked out from the leaves as they are now."
EASY_VALUES = 30  # "auto" gives each value a box up to here, even if some make up neurons
READABLE_VALUES = 70  # and up to here if they make no network


class Scene:
    """The nodes behind `roots`, their names, the network that they form, and their numbers.

    Only `now` and `stale` need its numbers, so the rest also works on a recorded graph.
    """

    def __init__(self, roots: Roots, scope: Scope) -> None:
        self.roots = as_roots(roots)
        self.nodes = topological_order(*self.roots)
        self.network = find_network(self.nodes, self.roots)
        self.names = name_nodes(self.nodes, self.roots, self.network, scope)

    def symbol(self, node: Value, digits: int = DIGITS) -> str:
        """What stands for a node in a formula: its name, or a constant's number."""
        return self.names.get(node) or operand(node.data, digits)

    def shows_network(self, detail: Detail) -> bool:
        """Whether this level of detail has a column for each layer, or a box for each value."""
        if detail not in get_args(Detail):
            raise ValueError(f"detail must be one of {get_args(Detail)}, got {detail!r}")
        if self.network is None:
            return False
        if detail != "auto":
            return detail == "neurons"
        neurons = self.network.neurons
        if len(neurons) == 1:
            return len(self.nodes) > READABLE_VALUES
        return any(neuron.unit for neuron in neurons.values()) or len(self.nodes) > EASY_VALUES

    @cached_property
    def partial_edges(self) -> set[tuple[Value, Value]]:
        """Each (node, input) for which ∂node/∂input would be false without "along this edge".

        They are the twin edges of x * x, and an edge to the root from a value with other uses.
        """
        uses = Counter(input for node in self.nodes for input in node.inputs)
        edges = Counter((v, input) for v in self.nodes for input in v.inputs if uses[input] > 1)
        return {edge for edge, count in edges.items() if count > 1 or edge[0] is self.nodes[-1]}

    @cached_property
    def now(self) -> dict[Value, Value]:
        """A copy of the graph, run from the leaves as they are now, and back from a lone root.

        The graph's own numbers may not agree with one another: an optimizer moves the leaves
        but no result, and `grad` adds up over passes.
        """
        now: dict[Value, Value] = {}
        for node in self.nodes:
            try:
                now[node] = node.op(*[now[v] for v in node.inputs]) if node.op else Value(node.data)
            except (ValueError, ZeroDivisionError) as error:
                place = f"{self.names[node]} has no value at the leaves as they are now"
                raise type(error)(f"{place}: {error}") from None
        if len(self.roots) == 1:
            now[self.roots[0]].backward()
        return now

    def blow_up(self, backward: bool = True) -> str:
        """Where the first inf or nan arises, going forward and then back, or "" if none does."""
        for node, now in self.now.items():
            if not math.isfinite(now.data):
                numbers = [operand(input.data, DIGITS) for input in now.inputs]
                how = f" = {formula(now.op, numbers)}" if now.op and len(numbers) < 4 else ""
                place = f"{self.symbol(node)}{how} = {number(now.data)}"
                return f"The numbers stop being finite at {place}, so do not trust what follows."
        for node, now in reversed(self.now.items()) if backward else ():
            if node.kind != "constant" and not math.isfinite(now.grad):
                return f"Going back, the gradient first becomes {now.grad} at {self.symbol(node)}."
        return ""

    @cached_property
    def by_hand(self) -> bool:
        """Whether the gradients were set by hand: no pass was made, or it has been wiped since."""
        results = [node for node in self.nodes if node.op]
        wiped = any(not v.grad and self.now[v].grad for v in results) and not self.stale
        passed = any(node.used for node in results) and not (wiped and self.roots[0].grad)
        return not passed and any(node.grad for node in results)

    @cached_property
    def stale(self) -> bool:
        """Whether the graph holds other numbers than `now` does."""
        for node, copy in self.now.items():
            if node.op:
                olds, news = (node.data, *node.local_grads), (copy.data, *copy.local_grads)
                for old, new in zip(olds, news, strict=True):
                    # A rule with no second derivative leaves a refusal in place of a float.
                    if isinstance(old, float) and differ(old, new):
                        return True
        return False


def as_roots(roots: Roots) -> list[Value]:
    listed = list(roots) if isinstance(roots, Iterable) else [roots]
    for root in listed:
        if not isinstance(root, Value):
            raise TypeError(f"expected a Value or a list of Values, got {type(root).__name__}")
    if not listed:
        raise ValueError("expected a Value or a list of Values, got an empty list")
    return list(dict.fromkeys(listed))


def one_value(root: object) -> Value:
    """`root`, which must be a single Value: a gradient is the gradient of one number."""
    if not isinstance(root, Value):
        hint = "; a model returns a list, so pass one output or a loss" * isinstance(root, list)
        raise TypeError(f"expected one Value, got {type(root).__name__}{hint}")
    return root
