"""Finding Values in the user's variables: in lists, dicts, arrays and models."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from engine.value import Value
from engine.view.ownership import file_of, is_library, is_ours

Scope = dict[str, Any]  # variables, by their names
Key = int | str  # a place in a list, or else text such as ".bias" or "['up']"
Path = tuple[Key, ...]
Cells = list[tuple[Path, Value]]

MOST_DEPTH = 8  # No Value is looked for behind more subscripts and attributes than this.
MOST_MISSES = 16  # A list or dict that starts with so many items and no Value is data.
MOST_APART = 8  # A dict of more Values than this is one holder, rather than one for each.


@dataclass
class Holder:
    """Values that the user knows by one name: a number, a row, a matrix or one of our layers."""

    name: str
    cells: Cells
    is_ours: bool = False
    owner: str = ""  # the variable of whose object this is an attribute, if there is one


def holders_of(wanted: Iterable[Value], scopes: Iterable[Scope]) -> list[Holder]:
    """The first holder of each wanted Value. `model.query` is just `query` if one model has all."""
    missing = {node.born for node in wanted}
    found = []
    for holder in all_holders(scopes):
        if not missing:
            break
        births = {node.born for _, node in holder.cells}
        if not births.isdisjoint(missing):
            missing -= births
            found.append(holder)
    owners = {holder.owner for holder in found if holder.owner}
    if len(owners) == 1:
        for holder in found:
            holder.name = holder.name.removeprefix(f"{holder.owner}.")
    return found


def all_holders(scopes: Iterable[Scope]) -> Iterator[Holder]:
    for scope in scopes:
        # A model says more about a weight than a list of all the parameters does.
        models = {name: held for name, held in scope.items() if has_attributes(held)}
        for name, held in (models | scope).items():
            owner = name if name in models else ""
            for holder in split(name, held, cells_of(held)):
                holder.owner = owner if holder.name != owner else ""
                yield holder


def split(name: str, held: object, cells: Cells) -> Iterator[Holder]:
    """One holder for all of these cells, or else the holders in each part of `held`."""
    if not cells:
        return
    if is_our_model(held) or is_table(cells):
        yield Holder(name, cells, is_our_model(held))
        return
    cells_by_key: dict[Key, Cells] = {}
    for path, node in cells:
        cells_by_key.setdefault(path[0], []).append((path[1:], node))
    for key, part in parts_of(held):
        yield from split(name + written((key,)), part, cells_by_key.get(key, []))


def is_table(cells: Cells) -> bool:
    """Whether the cells make a number, a row or a matrix."""
    depths = {len(path) for path, _ in cells}
    if depths == {1} and len(cells) > MOST_APART:
        return True
    is_numbered = all(isinstance(key, int) for path, _ in cells for key in path)
    return is_numbered and depths in ({0}, {1}, {2})


def cells_of(held: object) -> Cells:
    """Each Value in `held`, with the way to it.

    >>> [written(path) for path, _ in cells_of({"w": [Value(1), 2, Value(3)]})]
    ["['w'][0]", "['w'][2]"]
    """
    cells: Cells = []
    seen = set()  # Objects may refer to one another in circles.

    def search(item: object, path: Path) -> None:
        if isinstance(item, Value):
            cells.append((path, item))
            return
        if len(path) == MOST_DEPTH or id(item) in seen:
            return
        is_object = has_attributes(item)
        if is_object or isinstance(item, dict):
            seen.add(id(item))
        count_before = len(cells)
        for tried, (key, part) in enumerate(parts_of(item)):
            if tried == MOST_MISSES and len(cells) == count_before and not is_object:
                return
            search(part, (*path, key))

    search(held, ())
    return cells


def parts_of(held: Any) -> Iterable[tuple[Key, Any]]:
    """The items of a container, or the attributes of an object. Anything else has no parts."""
    if isinstance(held, (list, tuple, deque)):
        return enumerate(held)
    if isinstance(held, dict):
        return ((subscript(key, k), item) for k, (key, item) in enumerate(held.items()))
    if is_array_of_objects(held):
        return enumerate(held)
    if has_attributes(held):
        return ((f".{name}", item) for name, item in vars(held).items())
    return ()


def is_array_of_objects(held: Any) -> bool:
    is_array = type(held).__name__ == "ndarray"
    return is_array and held.dtype == object and held.ndim > 0


def has_attributes(held: object) -> bool:
    """Whether this is an object that may keep weights: the user's own, or one of our models."""
    kind = type(held)
    if kind.__module__ == "builtins":
        return False
    may_keep = kind is SimpleNamespace or is_our_model(held) or not is_library(file_of(kind))
    return may_keep and hasattr(held, "__dict__")


def is_our_model(held: object) -> bool:
    """Whether this is a layer or a network of gradwalk's, whose weights have labels already."""
    # We ask the type, because some objects, such as mocks, claim to have every attribute.
    return hasattr(type(held), "named_parameters") and is_ours(file_of(type(held)))


def subscript(key: object, place: int) -> str:
    """A dict's key in brackets. An object has no plain name, so it goes by its place."""
    return f"[{key!r}]" if is_plain(key) else f"[#{place + 1}]"


def is_plain(key: object) -> bool:
    if isinstance(key, tuple):
        return all(map(is_plain, key))
    return key is None or type(key) in (str, int, float, bool)


def written(path: Path) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else key for key in path)
