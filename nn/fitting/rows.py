"""Running a model and its loss on one row."""

from collections.abc import Iterable, Sequence
from typing import Any

from engine import Value
from nn.checks.tables import fresh
from nn.training import Loss, Model
from nn.weights import parts


def outputs_for(model: Model, x: Any) -> Any:
    """The model's outputs. A generator's come as a list, so that they can be read twice."""
    outputs = model(fresh(x))
    return list(outputs) if hasattr(outputs, "__next__") else outputs


def cost_of(loss: Loss, outputs: Any, target: Any) -> Value:
    cost = loss(outputs, fresh(target))
    if not isinstance(cost, Value):
        raise TypeError(
            f"the loss must be one Value, got {type(cost).__name__} {cost!r:.60}. "
            "For max(0, z) write z.relu(), and for several terms use mean or total"
        )
    return cost


def run_row(model: Model, loss: Loss, x: Any, target: Any) -> tuple[list[Value], Value]:
    """The Values among a row's outputs, taken before the loss can change their list; its loss."""
    outputs = outputs_for(model, x)
    values = parts.values(outputs)
    return values, cost_of(loss, outputs, target)


def sources(roots: Iterable[Value], results: Sequence[Value]) -> set[Value]:
    """What these results and their roots read from outside: leaves, and older results."""
    found = set(roots)
    found.update(*[node.inputs for node in results])
    found.difference_update(results)
    return found
