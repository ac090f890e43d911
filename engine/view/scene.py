"""`Scene`: what every picture, page and explanation of a graph has to know about it."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, Literal, get_args

from engine.order import topological_order
from engine.plumbing.floats import differ
from engine.plumbing.other_engines import refuse_to_show
from engine.value import Value
from engine.view.holders import Scope
from engine.view.names import held_values, name_nodes
from engine.view.network import find_network
from engine.view.stacks import is_plain_stack
from engine.view.tracing.outline import Outline
from engine.view.tracing.trace import Trace, with_inputs
from engine.view.writing import DIGITS, formula, number, operand

Detail = Literal["auto", "variables", "values", "neurons", "top"]
Roots = Value | Iterable[Value]
Function = Callable[..., Any]

STALE = "Some leaves have changed. These numbers are worked out from the leaves as they are now."

# With detail="auto", each value gets a box in a graph of up to so many values:
EASY_VALUES = 30  # if several of them are neurons that no layer made,
READABLE_VALUES = 70  # or if at most one is a neuron.

MOST_WRITTEN_INPUTS = 3  # A note on an inf or a nan leaves out a formula with more than this.


class Scene:
    """The nodes behind `roots`, their names, the network that they form, and their numbers.

    No number is read until it is asked for, so the rest also works on a recorded graph.
    If the roots came from a function that was watched, its `trace` gives the scene an `outline`.
    """

    def __init__(self, roots: Roots, scope: Scope, trace: Trace | None = None) -> None:
        self.roots = as_roots(roots)
        self.nodes = topological_order(*self.roots)
        self.network = find_network(self.nodes, self.roots, held_values(scope))
        self.outline = None if trace is None else Outline(trace, self.nodes, scope)
        self.names, self.made_up = name_nodes(
            self.nodes, self.roots, self.network, scope, self.outline
        )

    def symbol(self, node: Value, digits: int = DIGITS) -> str:
        """What stands for a node in a formula: its name, or a constant's number."""
        return self.names.get(node) or operand(node.data, digits)

    def shows_variables(self, detail: Detail) -> bool:
        """Whether this level of detail has a box for each variable of a watched function."""
        if detail not in get_args(Detail):
            raise ValueError(f"detail must be one of {get_args(Detail)}, got {detail!r}")
        if self.outline is None:
            if detail == "variables":
                raise ValueError(
                    "a finished graph has forgotten its variables, so detail='variables' needs "
                    "the function that builds it, such as lambda: loss(model(x), y)"
                )
            return False
        if detail != "auto":
            return detail == "variables"
        return not self.is_small_expression(self.outline) and not is_plain_stack(self.network)

    def is_small_expression(self, outline: Outline) -> bool:
        """Whether a box for each value is easy to read: it has no layer, and no long loop."""
        neurons = self.network.neurons.values() if self.network else []
        if any(neuron.unit is not None for neuron in neurons):
            return False
        has_shapes = any(len(v.cells) > 1 or v.passes for v in outline.variables if v.is_named)
        count = sum(node.kind != "constant" for node in self.nodes)
        return count <= (EASY_VALUES if has_shapes else READABLE_VALUES)

    def shows_network(self, detail: Detail) -> bool:
        """Whether this level of detail has a column for each layer, rather than a box a value."""
        if self.network is None:
            return False
        if detail != "auto":
            return detail == "neurons"
        neurons = self.network.neurons
        if len(neurons) == 1:
            return len(self.nodes) > READABLE_VALUES
        has_layers = any(neuron.unit is not None for neuron in neurons.values())
        return has_layers or len(self.nodes) > EASY_VALUES

    @cached_property
    def partial_edges(self) -> set[tuple[Value, Value]]:
        """Each (node, input) for which ∂node/∂input would be false without "along this edge".

        They are the twin edges of x * x, and an edge to the root from a value with other uses.
        """
        root = self.nodes[-1]
        uses = Counter(input for node in self.nodes for input in node.inputs)
        partial = set()
        for node in self.nodes:
            seen = set()
            for input in node.inputs:
                if uses[input] > 1:
                    if input in seen or node is root:
                        partial.add((node, input))
                    seen.add(input)
        return partial

    @cached_property
    def now(self) -> dict[Value, Value]:
        """A copy of the graph, run from the leaves as they are now, and back from a lone root.

        The graph's own numbers may not agree with one another: an optimizer moves the leaves
        but no result, and `grad` adds up over passes.
        """
        now: dict[Value, Value] = {}
        for node in self.nodes:
            try:
                if node.op is None:
                    now[node] = Value(node.data)
                else:
                    now[node] = node.op(*[now[input] for input in node.inputs])
            except (ValueError, ZeroDivisionError) as error:
                place = f"{self.names[node]} has no value at the leaves as they are now"
                raise type(error)(f"{place}: {error}") from None
        if len(self.roots) == 1:
            now[self.roots[0]].backward()
        return now

    def blow_up(self, backward: bool = True) -> str:
        """Where the first inf or nan arises, going forward and then back, or "" if none does."""
        for node, copy in self.now.items():
            if not math.isfinite(copy.data):
                place = self.worked_out(node)
                return f"The numbers stop being finite at {place}, so do not trust what follows."
        if backward:
            for node, copy in reversed(self.now.items()):
                if node.kind != "constant" and not math.isfinite(copy.grad):
                    place = self.symbol(node)
                    return f"Going back, the gradient first becomes {copy.grad} at {place}."
        return ""

    def worked_out(self, node: Value) -> str:
        """An equation such as "y = exp(1000) = inf"."""
        copy = self.now[node]
        sides = [self.symbol(node)]
        if copy.op is not None and len(copy.inputs) <= MOST_WRITTEN_INPUTS:
            sides.append(formula(copy.op, [operand(input.data) for input in copy.inputs]))
        sides.append(number(copy.data))
        return " = ".join(sides)

    @cached_property
    def by_hand(self) -> bool:
        """Whether the gradients were set by hand: no pass was made, or it has been wiped since."""
        results = [node for node in self.nodes if node.op is not None]
        if not any(node.grad != 0 for node in results):
            return False
        if not any(node.used for node in results):
            return True
        # There was a pass. If it was wiped and begun again by hand, the root has its gradient
        # while some result still lacks one. A changed leaf could also explain such a lack.
        some_are_missing = any(node.grad == 0 and self.now[node].grad != 0 for node in results)
        return some_are_missing and self.roots[0].grad != 0 and not self.stale

    @cached_property
    def stale(self) -> bool:
        """Whether the graph holds other numbers than `now` does."""
        for node, copy in self.now.items():
            if node.op is None:
                continue
            old_numbers = (node.data, *node.local_grads)
            new_numbers = (copy.data, *copy.local_grads)
            for old, new in zip(old_numbers, new_numbers, strict=True):
                # A rule with no second derivative leaves a refusal in place of a float.
                if isinstance(old, float) and differ(old, new):
                    return True
        return False


def scene_of(
    root: Roots | Function, arguments: Sequence[Any], scope: Scope, *, needs_one: bool = False
) -> Scene:
    """The scene of what the user gave: its roots, or a function to call once on `arguments`."""
    roots, trace = roots_and_trace(root, arguments)
    return Scene(one_value(roots) if needs_one else roots, scope, trace)


def roots_and_trace(root: Roots | Function, arguments: Sequence[Any]) -> tuple[Roots, Trace | None]:
    if not callable(root):
        refuse_to_show(root)
        if arguments:
            raise TypeError(
                f"only a function takes more arguments, got a {type(root).__name__} and "
                f"{len(arguments)} more. Put several roots in a list, and give options by name"
            )
        return root, None
    trace = Trace(root, with_inputs(arguments))
    roots = trace.roots
    return (roots[0] if len(roots) == 1 else roots), trace


def as_roots(roots: Roots) -> list[Value]:
    """A Value or several as a list, which has each of them once."""
    listed = list(roots) if isinstance(roots, Iterable) else [roots]
    for root in listed:
        if not isinstance(root, Value):
            refuse_to_show(root)
            raise TypeError(f"expected a Value or a list of Values, got {type(root).__name__}")
    if not listed:
        raise ValueError("expected a Value or a list of Values, got an empty list")
    return list(dict.fromkeys(listed))


def one_value(root: object) -> Value:
    """`root`, which must be a single Value: a gradient is the gradient of one number."""
    if not isinstance(root, Value):
        refuse_to_show(root)
        message = f"expected one Value, got {type(root).__name__}"
        if isinstance(root, list):
            message += "; a model returns a list, so pass one output or a loss"
        raise TypeError(message)
    return root
