"""`backward_steps`: the backward pass as data."""

import html
from collections.abc import Iterator, Sequence
from functools import total_ordering
from typing import Any

from engine.ops import times
from engine.value import Value
from engine.view.names import callers_scope
from engine.view.scene import STALE, Function, Scene, scene_of
from engine.view.text import latex
from engine.view.writing import for_printing, number, operand


@total_ordering
class Step(Sequence[Any]):
    """One edge of the backward pass: `input` receives `upstream` × `local` from `node`.

    That is its `contribution`, and `grad_after` is the sum of all that it has received so far.
    A step unpacks and compares as a tuple of those six. Its `scene` only gives it names to print.
    """

    # As for a named tuple, these tell a `match` statement and pandas what the six are called.
    __match_args__ = ("node", "input", "upstream", "local", "contribution", "grad_after")
    _fields = __match_args__

    def __init__(
        self,
        node: Value,
        input: Value,
        upstream: float,
        local: float,
        contribution: float,
        grad_after: float,
        scene: Scene | None = None,
    ) -> None:
        self.node = node
        self.input = input
        self.upstream = upstream
        self.local = local
        self.contribution = contribution
        self.grad_after = grad_after
        self.scene = scene

    def __repr__(self) -> str:
        if self.scene is None:
            return f"Step{tuple(self)}"
        return for_printing(self._sentence(self.scene))

    def _sentence(self, scene: Scene) -> str:
        root = scene.names[scene.roots[0]]
        node = scene.names[self.node]
        if self.input.kind == "constant":
            return f"(the constant {number(self.input.data)} in {node} needs no gradient)"
        input = scene.names[self.input]
        along = " along this edge" if (self.node, self.input) in scene.partial_edges else ""
        # The root's own gradient is 1, and ∂L/∂c += ∂L/∂L · ∂L/∂c would only puzzle.
        if node == root:
            rule = f"the local derivative{along}"
        else:
            rule = f"∂{root}/∂{node} · ∂{node}/∂{input}{along} = "
            rule += f"{number(self.upstream)} × {operand(self.local)}"
        contribution = number(self.contribution)
        return f"∂{root}/∂{input} += {rule} = {contribution}  (now {number(self.grad_after)})"

    # The rest makes a step behave as the tuple of its six fields.

    def __iter__(self) -> Iterator[Any]:
        return iter(
            (self.node, self.input, self.upstream, self.local, self.contribution, self.grad_after)
        )

    def __len__(self) -> int:
        return len(self._fields)

    def __getitem__(self, index: int | slice) -> Any:
        return tuple(self)[index]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, (Step, tuple)):
            return NotImplemented
        return tuple(self) == tuple(other)

    def __lt__(self, other: object) -> bool:
        if not isinstance(other, (Step, tuple)):
            return NotImplemented
        return tuple(self) < tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))


class Steps(list[Step]):
    """A list that prints one step a line."""

    def __repr__(self) -> str:
        lines = [repr(step) for step in self]
        scene = self[0].scene if self else None
        if scene is not None and scene.stale:
            lines.insert(0, STALE)
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return f'<pre class="tex2jax_ignore mathjax_ignore">{html.escape(repr(self))}</pre>'

    def _repr_latex_(self) -> str:
        """For a notebook that is exported to PDF, whose typewriter font has no ∂."""
        return "\n\n".join(f"${latex.name(line)}$" for line in repr(self).splitlines())


def backward_steps(root: Value | Function, *arguments: Any) -> Steps:
    """What `root.backward()` does from zeroed gradients, one `Step` an edge. No `grad` changes.

    `root` may be a function and its arguments, as for `draw`.

    >>> x = Value(3)
    >>> square = x * x
    >>> y = 2 * square
    >>> backward_steps(y)
    (the constant 2 in y needs no gradient)
    ∂y/∂square += the local derivative = 2  (now 2)
    ∂y/∂x += ∂y/∂square · ∂square/∂x along this edge = 2 × 3 = 6  (now 6)
    ∂y/∂x += ∂y/∂square · ∂square/∂x along this edge = 2 × 3 = 6  (now 12)
    """
    scene = scene_of(root, arguments, callers_scope(), needs_one=True)
    steps = Steps()
    received = dict.fromkeys(scene.nodes, 0.0)
    for node in reversed(scene.nodes):
        upstream = scene.now[node].grad
        for input, local in zip(node.inputs, scene.now[node].local_grads, strict=True):
            contribution = times(local, upstream)
            received[input] += contribution
            steps.append(Step(node, input, upstream, local, contribution, received[input], scene))
    return steps
