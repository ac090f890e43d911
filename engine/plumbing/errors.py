"""Helpers that make an error say more, or do less harm."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

Result = TypeVar("Result")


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


def blaming(place: str, f: Callable[..., Result], *arguments: object) -> Result:
    """Call `f`. If it fails, the error starts with `place`, such as the row that it was given."""
    try:
        return f(*arguments)
    except (ValueError, TypeError, ZeroDivisionError) as error:
        if len(error.args) == 1 and isinstance(error.args[0], str):
            error.args = (f"{place}: {error.args[0]}",)
        raise


def finish(work: Callable[[], None]) -> None:
    """Do work that must not be left half done. On Ctrl-C it is first done again."""
    try:
        work()
    except KeyboardInterrupt:
        work()
        raise
