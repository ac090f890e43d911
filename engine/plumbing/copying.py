"""How a Value is copied and pickled, however deep its graph.

Python copies by recursion. So a result first hands over the results behind it, oldest first, and
then each finds its own inputs copied already.
"""

import threading
import weakref
from typing import Any

from engine.order import birth, clock
from engine.plumbing.objects import attributes
from engine.plumbing.units import Weight

at_work = threading.local()


class Handed(set[int]):
    """The births of the results that one pickler or `deepcopy` has, whose memo keeps this alive."""

    def __reduce_ex__(self, protocol: Any) -> Any:
        self.clear()  # each asks only once, so this is a new one
        return tuple, ()


class Behind:
    """Turns into the list of those behind `node` that have not been handed over yet."""

    def __init__(self, node: Any, handed: Handed) -> None:
        self.node, self.handed = node, handed

    def __reduce_ex__(self, protocol: Any) -> Any:
        found = [self.node]
        self.handed.add(self.node.born)
        for node in found:
            for input in node.inputs:
                if input.op is not None and input.born not in self.handed:
                    self.handed.add(input.born)
                    found.append(input)
        return tuple, (sorted(found[1:], key=birth),)


def state_of(node: Any) -> tuple[Any, ...]:
    if node.op is None:
        return None, attributes(node)
    if (handed := getattr(at_work, "handed", lambda: None)()) is None:
        at_work.handed = weakref.ref(handed := Handed())
    return handed, Behind(node, handed), None, attributes(node)


def restore(node: Any, state: tuple[Any, ...]) -> None:
    """Releases 0.1 and 0.2 gave a subclass's attributes apart, and had other names for slots."""
    fields = {"used": False, **(state[-2] or {}), **state[-1]}
    if "inputs" in fields:
        fields["operands"], fields["operand_locals"] = map(fields.pop, ("inputs", "local_grads"))
        if unit := fields.pop("unit", None):
            fields["kind"] = Weight.of(unit)
    fields["born"] = next(clock)  # a pickle may come from another process, with another clock
    for name, held in fields.items():
        object.__setattr__(node, name, held)
