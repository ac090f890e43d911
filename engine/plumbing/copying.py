"""How a Value is copied and pickled, however deep its graph.

`pickle` and `deepcopy` work by recursion: to copy a result they copy its inputs, then the inputs of
those, and so on. A long chain would overflow Python's stack. So a result's state begins with a list
of all the results behind it, oldest first. By the time that one of those is copied its inputs have
been, and the recursion stops there.

Each result should be in only one such list, or the work would grow with the square of the graph.
`Progress` remembers which ones have been listed.
"""

import threading
import weakref
from typing import Any

from engine.order import birth, clock
from engine.plumbing.objects import attributes
from engine.plumbing.pickles import upgrade_value

this_thread = threading.local()


class Progress:
    """The results that one call of `pickle` or `deepcopy` has been given so far.

    Python does not say when such a call begins or ends. But a call keeps all that it has copied
    alive until it ends, and copies nothing twice. So this object is part of each result's state: it
    lives as long as the call does, and if it is asked for a copy, a new call has begun.
    """

    def __init__(self) -> None:
        self.listed: set[int] = set()  # their births

    def __reduce_ex__(self, protocol: Any) -> Any:
        self.listed.clear()
        return tuple, ()  # its copy is an empty tuple


def current_progress() -> Progress:
    reference = getattr(this_thread, "progress", None)
    progress: Progress | None = reference() if reference else None
    if progress is None:
        progress = Progress()
        this_thread.progress = weakref.ref(progress)
    return progress


class ResultsBehind:
    """Its copy is a tuple of the results behind `node` that have not been listed yet."""

    def __init__(self, node: Any, progress: Progress) -> None:
        self.node = node
        self.progress = progress

    def __reduce_ex__(self, protocol: Any) -> Any:
        listed = self.progress.listed
        listed.add(self.node.born)
        behind = []
        waiting = [self.node]
        while waiting:
            for input in waiting.pop().inputs:
                if input.op is not None and input.born not in listed:
                    listed.add(input.born)
                    behind.append(input)
                    waiting.append(input)
        return tuple, (sorted(behind, key=birth),)


def state_of(node: Any) -> tuple[Any, ...]:
    """What is copied of a Value, in this order. Only the last item, its fields, is kept."""
    if node.op is None:
        return None, attributes(node)
    progress = current_progress()
    return progress, ResultsBehind(node, progress), None, attributes(node)


def restore(node: Any, state: tuple[Any, ...]) -> None:
    """Fill an empty Value from a copy of that state."""
    of_subclass = state[-2] or {}  # releases 0.1 and 0.2 kept a subclass's attributes apart
    fields = {**of_subclass, **state[-1]}
    upgrade_value(fields)
    fields["born"] = next(clock)  # a pickle may come from another process, with another clock
    for name, held in fields.items():
        object.__setattr__(node, name, held)
