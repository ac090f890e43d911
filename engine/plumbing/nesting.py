"""One derivative inside another.

`jacobian` and `value_and_grad` give plain floats. But if their result is about to be differentiated
in its turn, by `grad` or by `nn.fit`, floats would cut the graph. So whoever differentiates says by
which Values, and those two give Values whenever their result depends on one of them.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from engine.order import birth

if TYPE_CHECKING:
    from engine.value import Value

under_way: list[Differentiating] = []


class Differentiating:
    """Says, for the length of a `with` block, that a derivative by `xs` is being taken."""

    def __init__(self, xs: Sequence[Value]) -> None:
        self.xs = xs
        # For each result that has been looked at, by its birth: does it depend on an x? With this
        # a loop of many inner derivatives looks at each node once, and not once for each of them.
        self.answers: dict[int, bool] = {}

    def __enter__(self) -> None:
        under_way.append(self)

    def __exit__(self, *error: object) -> None:
        under_way.remove(self)

    def forget(self) -> None:
        """Free the answers, once the graph that they are about is done with."""
        self.answers.clear()

    @cached_property
    def births(self) -> set[int]:
        return set(map(birth, self.xs))

    @cached_property
    def oldest(self) -> int:
        return min(self.births, default=0)

    def reaches(self, ys: Sequence[Value]) -> bool:
        """Whether any of the ys was computed from one of the xs."""
        for node in self.new_results(ys):
            self.answers[node.born] = any(map(self.depends, node.inputs))
        return any(map(self.depends, ys))

    def depends(self, node: Value) -> bool:
        return node.born in self.births or self.answers.get(node.born, False)

    def new_results(self, ys: Sequence[Value]) -> list[Value]:
        """The results behind the ys that have no answer yet, oldest first."""
        found: dict[int, Value] = {}
        waiting = list(ys)
        while waiting:
            node = waiting.pop()
            is_new = node.born not in found and node.born not in self.answers
            if is_new and node.op is not None and node.born > self.oldest:
                found[node.born] = node
                waiting += node.inputs
        return sorted(found.values(), key=birth)


def is_nested(ys: Sequence[Value]) -> bool:
    """Whether a derivative further out needs the ys, so that plain floats would cut its graph."""
    return any(outer.reaches(ys) for outer in under_way.copy())  # another thread may change it
