"""The gradient at each step of a recurrent network, which is one whose uses feed one another."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from engine import Value
from engine.order import results_in_order
from nn.diagnosis import rules
from nn.diagnosis.groups import Group

FEWEST_STEPS = 3  # A weight that is used only twice is more likely tied than recurrent.

Steps = list[list[Value]]  # at each time step, the results z that read a group's weights


def through_time(groups: list[Group], results: list[Value]) -> Iterator[tuple[Group, Steps]]:
    """Each recurrent group in one row's graph, with its steps."""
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
            chain = last_chain(uses[weight])
            if len(chain) >= FEWEST_STEPS:
                yield group, steps_of(group, chain, results)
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


def steps_of(group: Group, chain: list[Value], results: list[Value]) -> Steps:
    """A step begins at each use in the chain."""
    weights = set(group.weights)
    steps: Steps = [[] for _ in chain]
    starts = [use.born for use in chain]
    for node in results:
        if node.born >= starts[0] and not weights.isdisjoint(node.inputs):
            steps[bisect_right(starts, node.born) - 1].append(node)
    return steps


class TimeFault(NamedTuple):
    """A gradient that fades or blows up on its way back to the first steps."""

    finding: str
    group: Group
    sizes: dict[int, float]  # the length of ∂loss/∂z at the first step and at the last, from 1


def time_fault(groups: list[Group], results: list[Value]) -> TimeFault | None:
    """Only the first, since an LSTM's gates would all say the same."""
    for group, steps in through_time(groups, results):
        sizes = [math.hypot(*[z.grad for z in step]) for step in steps]
        # A step can have no gradient at all, as a forget gate has while the state is still 0.
        reached = [step for step, size in enumerate(sizes) if size > 0]
        if not reached:
            continue
        first, last = reached[0], reached[-1]
        ends = {first + 1: sizes[first], last + 1: sizes[last]}
        ratio = sizes[first] / sizes[last]
        if ratio < rules.FADED_IN_TIME and len(steps) >= rules.LONG_SEQUENCE:
            return TimeFault("fades in time", group, ends)
        if ratio > rules.BLOWN_UP_IN_TIME:
            return TimeFault("blows up in time", group, ends)
    return None
