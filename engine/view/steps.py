"""`backward_steps`: the backward pass as data."""

from typing import NamedTuple

from engine.value import Value, topological_order
from engine.view.formulas import number, operand
from engine.view.names import Names, name_nodes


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

    names: Names
    root: Value

    def rule(self, digits: int = 4) -> tuple[str, str]:
        """The chain rule for this edge, in symbols and in numbers."""
        root, node = self.names[self.root], self.names[self.node]
        input = self.names.get(self.input) or operand(self.input.data, digits)
        return (
            f"∂{root}/∂{input} += ∂{root}/∂{node} · ∂{node}/∂{input}",
            f"{number(self.upstream, digits)} × {operand(self.local, digits)}",
        )

    def __repr__(self) -> str:
        if self.input.kind == "constant":
            constant, node = number(self.input.data, 4), self.names[self.node]
            return f"(the constant {constant} in {node} needs no gradient)"
        line = " = ".join([*self.rule(), number(self.contribution, 4)])
        return f"{line}  (now {number(self.grad_after, 4)})"


class Steps(list[Step]):
    """A list that prints one step a line."""

    def __repr__(self) -> str:
        return "\n".join(map(repr, self))


def backward_steps(root: Value) -> Steps:
    """What `root.backward()` does from zeroed gradients, one `Step` an edge. No `grad` changes.

    >>> x = Value(3)
    >>> y = x * x
    >>> backward_steps(y)
    ∂y/∂x += ∂y/∂y · ∂y/∂x = 1 × 3 = 3  (now 3)
    ∂y/∂x += ∂y/∂y · ∂y/∂x = 1 × 3 = 3  (now 6)
    """
    check_arguments(root)
    nodes = topological_order(root)
    names, steps = name_nodes(nodes), Steps()
    grads = {**dict.fromkeys(nodes, 0.0), root: 1.0}
    for node in reversed(nodes):
        upstream = grads[node]
        for input, local in zip(node.inputs, node.local_grads, strict=True):
            contribution = local * upstream if local and upstream else 0.0
            grads[input] += contribution
            step = Step(node, input, upstream, local, contribution, grads[input])
            step.names, step.root = names, root
            steps.append(step)
    return steps


def check_arguments(root: object, digits: object = 1) -> None:
    if not isinstance(root, Value):
        hint = "; a model returns a list, so pass one output or a loss" * isinstance(root, list)
        raise TypeError(f"expected one Value, got {type(root).__name__}{hint}")
    if not isinstance(digits, int) or not 1 <= digits <= 17:
        raise ValueError(f"digits must be a whole number from 1 to 17, got {digits!r}")
