"""A row's loss as one function that can be recorded, for jit and for the pages.

While it is recorded the target is a Value whose number is hidden. A loss that uses its target as
an index, or in an `if`, needs help with that.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

from engine import Value, pick, total
from engine.functions import Values
from engine.plumbing.shapes import flat
from engine.tape import ReplayError
from engine.value import as_values
from nn.checks.arguments import listed
from nn.fitting.guards import Guard
from nn.fitting.rows import cost_of, outputs_for
from nn.training import Loss

Result = TypeVar("Result")
Targets = Callable[[], Iterable[Any]]  # a function, as they may take long to find

MOST_CLASSES = 100


def record_cost(
    record: Callable[..., Result], guard: Guard, targets: Targets, with_outputs: bool = False
) -> Result:
    """Call `record` on a function from a row and its target to their loss.

    `with_outputs` adds the model's outputs after the loss. If the recording is refused, and there
    are only a few different targets, it is tried once more with `by_class`.
    """
    model = guard.model

    def cost(loss: Loss, x: Any, target: Any) -> list[Value]:
        outputs = outputs_for(model, x)
        # They are taken first, since the loss may change their list.
        shown = as_values(listed(outputs)) if with_outputs else ()
        return [cost_of(loss, outputs, target), *shown]

    loss = indexable(guard.loss)
    with guard.differentiating:
        try:
            return record(partial(cost, loss))
        except ReplayError:
            classes = {flat(target)[0]: target for target in targets() if len(flat(target)) == 1}
            if not 0 < len(classes) <= MOST_CLASSES:
                raise
            return record(partial(cost, by_class(loss, classes)))


def indexable(loss: Loss) -> Loss:
    """Let the loss index a list of outputs with its target, even once that is a Value."""

    def with_values(outputs: Any, target: Any) -> Value:
        return loss(Values(outputs) if type(outputs) is list else outputs, target)

    return with_values


def by_class(loss: Loss, targets: dict[float, Any]) -> Loss:
    """Work out the loss for each of these targets, and pick the one that the row has."""
    numbers = sorted(targets)

    def chosen(outputs: Any, target: Any) -> Value:
        given = flat(target)[0]
        if not isinstance(given, Value):
            return loss(outputs, target)
        # Its place among the sorted targets is how many of them it is above.
        place = total((given - number).step() for number in numbers[:-1])
        # A held-out row may have a target that is not among them. That gets half a place, which
        # `pick` refuses, and so the row is run in plain Python.
        is_unknown = abs(given - pick(numbers, place)).step()
        losses = [loss(outputs, targets[number]) for number in numbers]
        return pick(losses, place + is_unknown / 2)  # type: ignore[no-any-return]

    return chosen
