"""Two mistakes in a hand-written training loop, which would give no error and a wrong answer."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

from engine.order import clock
from engine.plumbing.coercion import to_float
from engine.plumbing.floats import differ


def refuse_if_outdated(node: Any) -> None:
    """Refuse to go back through a result again, if a leaf that it read has moved."""
    op, inputs = node.op, node.inputs
    if not (leaves := [input for input in inputs if input.op is None]):
        return
    now, then = [to_float(input.data) for input in inputs], getattr(node, "given", None)
    try:
        if then is None:
            out = op.forward(*op.arguments(now))
            now, then = [out, *op.slopes(now, out)], [node.data, *node.local_grads]
        if now == then or not any(map(differ, now, then)):
            return
    except (ValueError, ZeroDivisionError):
        pass  # it has moved right out of the domain
    raise ValueError(
        f"backward() has been through this {op.name} before, and a leaf under it has moved since "
        f"(it read {', '.join(leaf.label or repr(leaf) for leaf in leaves[:3])}), so its gradient "
        "is out of date. Compute the loss again after each update, and detach() any state that "
        "is carried from one step to the next"
    )


# `p -= ...` cannot move a weight: it makes a new Value, just as `z += ...` must when z starts as a
# bias. What tells the mistake apart is that p has a gradient, and that the new Value goes to waste:
# it is dropped before any other node is made, as the loop goes on to the next weight; or it has
# not even been read when the same weight's turn comes again.


def expect_updates(values: Iterable[Any]) -> None:
    """Note of any leaves among these that they have a gradient, though not in their `grad`."""
    for value in values:
        if value.op is None:
            value.used = True


class Latest:
    """The last such assignment to a leaf, and what has become of its result."""

    leaf: Any = None
    result = 0  # its id
    unread = dropped_at_once = False


class Watched:
    """Mixed into the class of such a result, until it is used for more than its numbers."""

    __slots__ = ()

    def __getattribute__(self, name: str) -> Any:
        if name != "grad" and id(self) == Latest.result:
            Latest.unread = False
        if name not in ("data", "grad", "label", "item"):
            self.__class__ = type(self).__bases__[1]
        return object.__getattribute__(self, name)

    def __del__(self) -> None:
        if id(self) == Latest.result:
            Latest.result = 0
            Latest.dropped_at_once = next(clock) == self.born + 1


@functools.cache
def watched(kind: type) -> type:
    return type(kind.__name__, (Watched, kind), {"__slots__": ()})


def in_place(operate: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def assign(self: Any, other: Any) -> Any:
        if not isinstance(self, Watched):
            movable = self.op is None and self.kind != "constant" and type(self.grad) is float
            if not (movable and (self.grad or getattr(self, "used", False))):
                return NotImplemented  # so Python goes on to the ordinary operator
            leaf, unread = Latest.leaf, Latest.unread and not Latest.result
            if unread if leaf is self else Latest.dropped_at_once:
                Latest.unread = Latest.dropped_at_once = False
                raise TypeError(
                    f"-=, +=, *= and /= cannot change {leaf!r}: they make a new Value, which was "
                    "then thrown away. To move a weight write p.data -= lr * p.grad, or "
                    "p.data -= lr * g.data for a gradient that is a Value"
                )
            Latest.leaf = self
        result = operate(self, other)
        if type(getattr(result, "data", None)) is float:  # not an array, nor being recorded
            Latest.result, Latest.unread, Latest.dropped_at_once = id(result), True, False
            result.__class__ = watched(result.__class__)
        return result

    return assign
