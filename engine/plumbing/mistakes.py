"""Two mistakes in a hand-written training loop, which would give no error and a wrong answer."""

import functools
from collections.abc import Callable
from contextlib import suppress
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
    with suppress(ValueError, ZeroDivisionError):  # it has moved right out of the domain
        if then is None:
            out = op.forward(*op.arguments(now))
            now, then = [out, *op.slopes(now, out)], [node.data, *node.local_grads]
        if now == then or not any(map(differ, now, then)):
            return
    raise ValueError(
        f"backward() has been through this {op.name} before, and a leaf under it has moved since "
        f"(it read {', '.join(leaf.label or repr(leaf) for leaf in leaves[:3])}), so its gradient "
        "is out of date. Compute the loss again after each update, and detach() any state that "
        "is carried from one step to the next"
    )


# `p -= ...` cannot move a weight: it makes a new Value, just as `z += ...` must when z starts as a
# bias. What tells the mistake apart is that nothing ever looks at the new Value.


class Latest:
    """The last such assignment to a leaf, and what has become of its result."""

    leaf: Any = None
    born = -1
    wasted = False  # dropped unseen,
    at_once = False  # before any other node was made


class Unseen:
    """Mixed into the class of such a result, until the first look at it."""

    __slots__ = ()

    def __getattribute__(self, name: str) -> Any:
        if name != "grad":  # that is 0, and the update may have a second line that reads it
            self.__class__ = type(self).__bases__[1]
        return object.__getattribute__(self, name)

    def __del__(self) -> None:
        if self.born == Latest.born:
            Latest.wasted, Latest.at_once = True, next(clock) == Latest.born + 1


@functools.cache
def unseen(kind: type) -> type:
    return type(kind.__name__, (Unseen, kind), {"__slots__": ()})


def in_place(operate: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def assign(self: Any, other: Any) -> Any:
        if not isinstance(self, Unseen):
            if self.op is not None or self.kind == "constant":
                return NotImplemented  # so Python goes on to the ordinary operator
            wasted, leaf = Latest.wasted, Latest.leaf
            Latest.wasted, Latest.leaf = False, self
            if wasted and (Latest.at_once or leaf is self):
                raise TypeError(
                    f"-=, +=, *= and /= cannot change {leaf!r}: they make a new Value, which was "
                    "then thrown away. To move a weight write p.data -= lr * p.grad, or "
                    "p.data -= lr * g.data for a gradient that is a Value"
                )
        result = operate(self, other)
        if type(getattr(result, "data", None)) is float:  # not an array, nor being recorded
            Latest.born, result.__class__ = result.born, unseen(result.__class__)
        return result

    return assign
