"""Helpers that make an error say more, or do less harm."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

Result = TypeVar("Result")

ONE_AT_A_TIME = threading.RLock()  # held while weights are hidden, nudged or half moved
# These hold only a message. Another error may hold data that a program reads, as a KeyError does.
WITH_A_MESSAGE = (ValueError, TypeError, ZeroDivisionError, IndexError)


@contextmanager
def needs_extra(extra: str, feature: str, *, in_browser: str) -> Iterator[None]:
    """Add the install command to an import that fails inside this block.

    A browser has no clone and no pip, so there the advice is `in_browser`.
    """
    advice = f'In your clone of gradwalk, run: pip install ".[{extra}]"'
    if sys.platform == "emscripten":
        advice = in_browser
    try:
        yield
    except ModuleNotFoundError as error:
        message = f"{feature} needs {error.name}, which is not installed. {advice}"
        raise ImportError(message, name=error.name) from error


def blaming(place: str | int, f: Callable[..., Result], *arguments: object) -> Result:
    """Call `f`. If it fails, the error names `place`, which may be a row's number."""
    try:
        return f(*arguments)
    except Exception as error:
        blame(place, error)
        raise


def blame(place: str | int, error: Exception) -> None:
    """Put the place in front of the error's message, or else in a note that is printed below it."""
    where = place if isinstance(place, str) else f"row {place}"
    is_one_text = len(error.args) == 1 and isinstance(error.args[0], str)
    if isinstance(error, WITH_A_MESSAGE) and is_one_text:
        error.args = (f"{where}: {error.args[0]}",)
    else:  # this is `error.add_note`, which Python 3.10 lacks
        vars(error).setdefault("__notes__", []).append(f"raised for {where}")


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
    """Put the data of `values` and the grads of `graded` back after this block, even on Ctrl-C.

    `with restoring(values) as numbers` gives the data that they held.
    """

    def restore() -> None:
        for value, number in zip(values, numbers, strict=True):
            value.data = number
        for value, grad in zip(graded, grads, strict=True):
            value.grad = grad

    with ONE_AT_A_TIME:
        numbers = [value.data for value in values]
        grads = [value.grad for value in graded]
        try:
            yield numbers
        finally:
            finish(restore)
