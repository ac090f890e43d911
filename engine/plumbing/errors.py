"""Helpers that make an error say more, or do less harm."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

Result = TypeVar("Result")

ONE_AT_A_TIME = threading.RLock()  # held while weights are hidden, nudged or half moved


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Add the install command to an import that fails inside this block."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ImportError(
            f"{feature} needs {error.name}, which is not installed. "
            f'In your clone of gradwalk, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error


def blaming(place: str | int, f: Callable[..., Result], *arguments: object) -> Result:
    """Call `f`. If it fails, the error starts with `place`, which may be a row's number."""
    try:
        return f(*arguments)
    except (ValueError, TypeError, ZeroDivisionError) as error:
        if len(error.args) == 1 and isinstance(error.args[0], str):
            error.args = (f"{'' if isinstance(place, str) else 'row '}{place}: {error.args[0]}",)
        raise


def finish(work: Callable[[], object]) -> None:
    """Do work that must not be left half done. On Ctrl-C it is first done again."""
    try:
        with ONE_AT_A_TIME:
            work()
    except KeyboardInterrupt:
        work()
        raise


@contextmanager
def restoring(values: Sequence[Any], graded: Sequence[Any] = ()) -> Iterator[list[float]]:
    """Gives the Values' data. Afterwards, even on Ctrl-C, puts that back, and `graded`'s grads."""

    def restore() -> None:
        for value, number in zip(values, numbers, strict=True):
            value.data = number
        for value, grad in zip(graded, grads, strict=True):
            value.grad = grad

    with ONE_AT_A_TIME:
        numbers, grads = [value.data for value in values], [value.grad for value in graded]
        try:
            yield numbers
        finally:
            finish(restore)
