"""`Unit`: what pictures need to know of a neuron. Each of its weights has one, as `weight.unit`."""

from typing import NamedTuple


class Unit(NamedTuple):
    """The neuron that a weight belongs to, and what a picture should call its parts."""

    layer: str  # its heading, or "" for a layer that has no number
    place: int
    sum: str
    output: str
    activation: str  # the name of the Op that makes the output, "linear", or "" for another


def unit_of(weight: object) -> Unit | None:
    """None for any Value but the weight or bias of a `Neuron`."""
    return getattr(weight, "unit", None)
