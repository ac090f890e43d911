"""What pictures need to know of a neuron, and of a softmax. A leaf's `kind` carries it."""

from typing import Any, NamedTuple


class Unit(NamedTuple):
    """The neuron that a weight belongs to, and what a picture should call its parts."""

    layer: str  # its heading, or "" for a layer that has no number
    place: int
    sum: str
    output: str
    activation: str  # the name of the Op that makes the output, "linear", or "" for another


class Weight(str):
    """The `kind` that a neuron's weights share: it is "parameter", and knows their `unit`."""

    unit: Unit

    @classmethod
    def of(cls, unit: Unit) -> Any:
        kind = cls("parameter")
        kind.unit = unit
        return kind


class Shift(str):
    """The `kind` of the constant that softmax takes off its scores: it is the largest of them."""
