"""The gradient at each step of a recurrent network, which is one whose uses feed one another."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

from engine import Value
from engine.order import results_in_order
from nn.diagnosis.groups import Group

FEWEST_STEPS = 3  # A weight that is used only twice is more likely tied than recurrent.


def through_time(groups: list[Group], results: list[Value]) -> Iterator[tuple[Group, list[float]]]:
    """Each recurrent group in one row's graph, with the length of its gradient at each step."""
    # Two weights stand for a group. Its first may read only the row, but its last is then likely
    # to be a bias or to read the state.
    uses: dict[Value, list[Value]] = {}
    for group in groups:
        for weight in group.weights[:1] + group.weights[-1:]:
            uses[weight] = []
    watched = set(uses)
    readers = [node for node in results if not watched.isdisjoint(node.inputs)]
    for node in readers:
        for weight in watched.intersection(node.inputs):
            uses[weight].append(node)

    for group in groups:
        for weight in group.weights[:1] + group.weights[-1:]:
            steps = last_chain(uses[weight])
            if len(steps) >= FEWEST_STEPS:
                yield group, gradient_sizes(group, steps, results)
                break


def last_chain(uses: list[Value]) -> list[Value]:
    """The last of a weight's uses, as far back as each was computed from the one before it.

    A kernel is used side by side, so its chain is only one use long.
    """
    chain = uses[-1:]
    for later, earlier in pairwise(reversed(uses)):
        oldest = results_in_order([later], since=earlier.born)[0]
        if oldest is not earlier:
            break
        chain.append(earlier)
    return chain[::-1]


def gradient_sizes(group: Group, steps: list[Value], results: list[Value]) -> list[float]:
    """The length of ∂loss/∂z at each step, where z is all that reads the group's weights in it."""
    weights = set(group.weights)
    gradients: list[list[float]] = [[] for _ in steps]
    starts = [step.born for step in steps]
    for node in results:
        if node.born >= starts[0] and not weights.isdisjoint(node.inputs):
            step = bisect_right(starts, node.born) - 1
            gradients[step].append(node.grad)
    return [math.hypot(*grads) for grads in gradients]
