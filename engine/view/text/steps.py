"""`backward_steps`: the backward pass as data."""

import html
from typing import NamedTuple

from engine.ops import times
from engine.value import Value
from engine.view.names import callers_scope
from engine.view.scene import STALE, Scene, one_value
from engine.view.text import latex
from engine.view.writing import for_printing, number, operand


class Numbers(NamedTuple):
    node: Value
    input: Value
    upstream: float
    local: float
    contribution: float
    grad_after: float


class Step(Numbers):
    """One edge of the backward pass: `input` receives `upstream` × `local` from `node`.

    That is its `contribution`, and `grad_after` is the sum of all that it has received so far.
    """

    scene: Scene

    def __repr__(self) -> str:
        names = self.scene.names
        root, node = names[self.scene.roots[0]], names[self.node]
        if self.input.kind == "constant":
            constant = number(self.input.data)
            return for_printing(f"(the constant {constant} in {node} needs no gradient)")
        input = names[self.input]
        along = " along this edge" * ((self.node, self.input) in self.scene.partial_edges)
        # The root's own gradient is 1, and ∂L/∂c += ∂L/∂L · ∂L/∂c would only puzzle.
        if node == root:
            rule = f"the local derivative{along}"
        else:
            rule = f"∂{root}/∂{node} · ∂{node}/∂{input}{along} = "
            rule += f"{number(self.upstream)} × {operand(self.local)}"
        contribution, now = number(self.contribution), number(self.grad_after)
        return for_printing(f"∂{root}/∂{input} += {rule} = {contribution}  (now {now})")


class Steps(list[Step]):
    """A list that prints one step a line."""

    def __repr__(self) -> str:
        notes = [STALE] if self and self[0].scene.stale else []
        return "\n".join([*notes, *map(repr, self)])

    def _repr_html_(self) -> str:
        return f'<pre class="tex2jax_ignore mathjax_ignore">{html.escape(repr(self))}</pre>'

    def _repr_latex_(self) -> str:
        """For a notebook that is exported to PDF, whose typewriter font has no ∂."""
        return "\n\n".join(f"${latex.name(line)}$" for line in repr(self).splitlines())


def backward_steps(root: Value) -> Steps:
    """What `root.backward()` does from zeroed gradients, one `Step` an edge. No `grad` changes.

    >>> x = Value(3)
    >>> square = x * x
    >>> y = 2 * square
    >>> backward_steps(y)
    (the constant 2 in y needs no gradient)
    ∂y/∂square += the local derivative = 2  (now 2)
    ∂y/∂x += ∂y/∂square · ∂square/∂x along this edge = 2 × 3 = 6  (now 6)
    ∂y/∂x += ∂y/∂square · ∂square/∂x along this edge = 2 × 3 = 6  (now 12)
    """
    scene, steps = Scene(one_value(root), callers_scope()), Steps()
    received = dict.fromkeys(scene.nodes, 0.0)
    for node in reversed(scene.nodes):
        upstream = scene.now[node].grad
        for input, local in zip(node.inputs, scene.now[node].local_grads, strict=True):
            contribution = times(local, upstream)
            received[input] += contribution
            step = Step(node, input, upstream, local, contribution, received[input])
            step.scene = scene
            steps.append(step)
    return steps
