"""Record a row's loss, even if the loss uses its target as an index, or in an `if`."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

from engine import Value, pick, total
from engine.functions import Values
from engine.plumbing.shapes import flat
from engine.tape import ReplayError
from engine.value import as_values
from nn.checks.arguments import listed
from nn.fitting.guards import Guard, one_value, outputs_for
from nn.training import Loss

Result = TypeVar("Result")
Targets = Callable[[], Iterable[Any]]  # a function, as they may take long to find

MOST_CLASSES = 100


def record_cost(
    record: Callable[..., Result], guard: Guard, targets: Targets, with_outputs: bool = False
) -> Result:
    """`record(cost)`. If that is refused and `targets()` are few, once more with `by_class`.

    `cost` takes a row and its target, and gives their loss and, if wanted, the model's outputs.
    """
    model, loss = guard.model, indexable(guard.loss)

    def cost(loss: Loss, x: Any, target: Any) -> list[Value]:
        outputs = outputs_for(model, x)
        shown = as_values(listed(outputs)) if with_outputs else ()  # before the loss changes them
        return [one_value(loss(outputs, target)), *shown]

    try:
        return record(partial(cost, loss))
    except ReplayError:
        classes = {flat(target)[0]: target for target in targets() if len(flat(target)) == 1}
        if not 0 < len(classes) <= MOST_CLASSES:
            raise
        return record(partial(cost, by_class(loss, classes)))


def indexable(loss: Loss) -> Loss:
    """Let the loss index a list of outputs with its target, even once that is a Value."""
    return lambda zs, target: loss(Values(zs) if type(zs) is list else zs, target)


def by_class(loss: Loss, targets: dict[float, Any]) -> Loss:
    """Work out the loss for each different target, and pick one."""
    numbers = sorted(targets)

    def chosen(outputs: Any, target: Any) -> Value:
        if not isinstance(given := flat(target)[0], Value):
            return loss(outputs, target)
        place = total((given - number).step() for number in numbers[:-1])  # how many it is above
        stranger = abs(given - pick(numbers, place)).step()  # half a place goes back to Python
        losses = [loss(outputs, targets[number]) for number in numbers]
        return pick(losses, place + stranger / 2)  # type: ignore[no-any-return]

    return chosen
