"""Numbers that come in a shape: lists, tuples, dicts and arrays, inside one another at will."""

from collections.abc import Callable, Iterable, Mapping, Set
from typing import Any

from engine.plumbing.coercion import unwrapped
from engine.plumbing.value_base import is_value


def mapped(f: Callable[[Any], Any], x: Any) -> Any:
    """The same shape, made anew with f of each number. Any other sequence becomes a list.

    >>> mapped(abs, {"w": [-1, 2], "b": (-3,)})
    {'w': [1, 2], 'b': (3,)}
    """
    # A list and a float are the usual cases. They come first, as the tests for the rest are slow.
    if type(x) is list:
        return [f(v) if type(v) is float or is_value(v) else mapped(f, v) for v in x]
    if type(x) is float:
        return f(x)

    x = unwrapped(x)
    if not isinstance(x, Iterable) or isinstance(x, str):
        return f(x)
    if isinstance(x, Mapping):
        return {key: mapped(f, item) for key, item in x.items()}
    if isinstance(x, (Set, bytes)):
        raise TypeError(f"expected numbers in order, such as a list, got a {type(x).__name__}")
    if hasattr(x, "__array__"):
        import numpy as np  # here, where an array has shown that it is installed

        array = np.asanyarray(x)
        return stacked(list(map(f, array.flat)), array.shape)
    items = [mapped(f, item) for item in x]
    if hasattr(x, "_make"):  # a named tuple
        return x._make(items)
    return tuple(items) if isinstance(x, tuple) else items


def stacked(items: Any, shape: tuple[int, ...]) -> Any:
    """One array, in which each item has its place in `shape`. Ragged items are left as they are."""
    import numpy as np

    try:
        array = np.array(items)
    except ValueError:
        return items
    return array.reshape(shape + array.shape[1:])


def flat(x: Any) -> list[Any]:
    """All the numbers in a shape, in one list."""
    found: list[Any] = []
    mapped(found.append, x)
    return found


def shaped(like: Any, items: Iterable[Any]) -> Any:
    """The reverse of `flat`: the items, in the shape of `like`."""
    remaining = iter(items)
    return mapped(lambda _: next(remaining), like)


def copied(x: Any) -> Any:
    """New lists with the same numbers, for a function that may change what it is given."""
    return mapped(lambda item: item, x)
