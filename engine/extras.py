"""What to say when an optional dependency is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager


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
