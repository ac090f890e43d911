"""What checked targets say: are they classes, and which?"""

from collections.abc import Iterator, Sequence
from typing import Any

from nn.checks.arguments import listed

BLOCK = 1024  # rows of an array that are turned into lists at a time


def rows_of(y: Any) -> Iterator[Any]:
    """The targets, each as a list. A caller that stops early does not pay for the rest."""
    for start in range(0, len(y), BLOCK):
        yield from map(listed, listed(y[start : start + BLOCK]))


def is_one_hot(row: Sequence[Any]) -> bool:
    return 1 in row and row.count(0) == len(row) - 1


def is_class(row: Sequence[Any], count: int) -> bool:
    """Whether a target names one of `count` classes, by its number or as a one-hot row."""
    if len(row) == 1:
        return row[0] in range(count)
    return len(row) == count and is_one_hot(row)


def class_count(n_outputs: int) -> int:
    """A model has a class for each output, but a lone output chooses between two."""
    return max(n_outputs, 2)


def are_classes(y: Any, n_outputs: int) -> bool:
    count = class_count(n_outputs)
    return all(is_class(row, count) for row in rows_of(y))


def class_of(target: Any, count: int) -> int:
    row = listed(target)
    if not is_class(row, count):
        raise ValueError(f"expected a class (or a one-hot row) from 0 to {count - 1}, got {target}")
    return int(row[0]) if len(row) == 1 else row.index(1)
