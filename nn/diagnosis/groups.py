"""A model's weights in groups, each a row of `diagnose`'s table."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from engine import Value
from nn.weights import parts

INSIDE_A_LAYER = re.compile(r"(^|\.)neurons\[\d+\]\.(w|b|w\[\d+\])$")
ROW_OF_A_MATRIX = re.compile(r"(?<=\w)\[\d+\]$")
LAYER_OF_AN_MLP = re.compile(r"layers\[(\d+)\]")


@dataclass(eq=False)
class Group:
    """The weights of one layer or one attribute, and what has been measured of them."""

    name: str
    weights: list[Value] = field(default_factory=list)
    used: bool = False  # whether any of them was in a row's graph
    reached: bool = False  # whether any of them got a gradient

    # A unit is a `dot` of these weights. It is known by its first one, and has its bias last.
    units: dict[Value, Sequence[Value]] = field(default_factory=dict)
    activation: str = "linear"
    reads_only_sums: bool = False  # whether no activation stands between it and the layer before

    # These add up over every run of every unit.
    runs: int = 0
    squared_outputs: float = 0.0  # Σ h²
    squared_gradients: float = 0.0  # Σ (∂loss/∂z)²
    flat_runs: Counter[Value] = field(default_factory=Counter)  # how often each unit was flat

    @property
    def flat_share(self) -> float:
        return self.flat_runs.total() / self.runs

    @property
    def gradient_size(self) -> float:
        """The length of ∂loss/∂z over its units, so that wide and narrow layers can be compared."""
        return math.sqrt(self.squared_gradients / self.runs * len(self.units))


def groups_of(model: Any, parameters: Sequence[Value]) -> dict[Value, Group]:
    """The group of each parameter."""
    wanted = set(parameters)
    by_name: dict[str, Group] = {}
    group_of: dict[Value, Group] = {}

    def add(name: str, weights: Sequence[Value]) -> None:
        if name not in by_name:
            by_name[name] = Group(name)
        for w in weights:
            if w in wanted and w not in group_of:
                group_of[w] = by_name[name]
                by_name[name].weights.append(w)

    for path, part in parts.Search(model).values:
        add(group_name(path), [part] if isinstance(part, Value) else part)
    add("the other weights", parameters)
    return group_of


def group_name(path: str) -> str:
    """What to call the group of the weights at this path.

    >>> [group_name(path) for path in ("layers[1].neurons[0].w", "cell.neurons[2].b", "W[3]")]
    ['layer 2', 'cell', 'W']
    """
    holder, count = INSIDE_A_LAYER.subn("", path)
    if count == 0:
        return ROW_OF_A_MATRIX.sub("", path)
    if not holder:  # the model is a Layer itself
        return "layer 1"
    layer = LAYER_OF_AN_MLP.fullmatch(holder)
    return f"layer {int(layer[1]) + 1}" if layer else holder
