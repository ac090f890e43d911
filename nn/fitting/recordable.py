"""Record a loss even if it uses its target as an index, or in an `if`."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from engine import Value, pick, total
from engine.functions import Values
from engine.tape import ReplayError
from nn.checks.arguments import listed
from nn.training import Loss

Result = TypeVar("Result")

MOST_CLASSES = 100


def with_recordable_loss(
    record: Callable[[Loss], Result], loss: Loss, targets: Callable[[], Iterable[Any]]
) -> Result:
    """`record(loss)`. If that is refused and `targets()` are few, once more with `by_class`."""

    def indexable(outputs: Any, target: Any) -> Value:
        return loss(Values(outputs) if type(outputs) is list else outputs, target)

    try:
        return record(indexable)
    except ReplayError:
        classes = {listed(target)[0]: target for target in targets() if is_lone(target)}
        if not 0 < len(classes) <= MOST_CLASSES:
            raise
        return record(by_class(indexable, classes))


def is_lone(target: Any) -> bool:
    return [type(item) is list for item in listed(target)] == [False]


def by_class(loss: Loss, targets: dict[float, Any]) -> Loss:
    """Work out the loss for each different target, and pick one."""
    numbers = sorted(targets)

    def chosen(outputs: Any, target: Any) -> Value:
        if not isinstance(given := listed(target)[0], Value):
            return loss(outputs, target)
        place = total((given - number).step() for number in numbers[:-1])  # how many it is above
        stranger = abs(given - pick(numbers, place)).step()  # half a place goes back to Python
        losses = [loss(outputs, targets[number]) for number in numbers]
        return pick(losses, place + stranger / 2)  # type: ignore[no-any-return]

    return chosen
