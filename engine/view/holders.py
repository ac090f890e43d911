"""Finding Values in the user's variables: in lists, dicts, arrays and models.

A variable may hold anything, and a mock or a proxy may give any answer, or raise. So we put our
questions to an object's type, and never to the object.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from types import MemberDescriptorType, SimpleNamespace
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
PLAIN = (str, int, float, bool, type(None))


@dataclass
class Holder:
    """Values that the user knows by one name: a number, a row, a matrix or one of our layers."""

    name: str
    cells: Cells
    is_ours: bool = False  # whether it is one of gradwalk's layers or networks
    owner: str = ""  # "model", if this is model.query


def holders_of(
    wanted: Iterable[Value], scopes: Iterable[Scope], most_items: int | None = None
) -> list[Holder]:
    """The first holder of each wanted Value. `model.query` is just `query` if one model has all."""
    missing = {node.born for node in wanted}
    found = []
    for holder in all_holders(scopes if missing else [], most_items):
        births = {node.born for _, node in holder.cells}
        if not births.isdisjoint(missing):
            missing -= births
            found.append(holder)
        if not missing:
            break
    owners = {holder.owner for holder in found if holder.owner}
    if len(owners) == 1:
        for holder in found:
            holder.name = holder.name.removeprefix(f"{holder.owner}.")
    return found


def all_holders(scopes: Iterable[Scope], most_items: int | None) -> Iterator[Holder]:
    for scope in scopes:
        # A model says more about a weight than a list of all the parameters does.
        models = {name: held for name, held in scope.items() if has_attributes(held)}
        for name, held in (models | scope).items():
            owner = name if name in models else ""
            for holder in split(name, held, cells_of(held, most_items)):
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
        if key in cells_by_key:
            yield from split(name + written((key,)), part, cells_by_key.pop(key))
        if not cells_by_key:
            return


def is_table(cells: Cells) -> bool:
    """Whether the cells make a number, a row or a matrix."""
    depths = {len(path) for path, _ in cells}
    if depths == {1} and len(cells) > MOST_APART:
        return True
    is_numbered = all(isinstance(key, int) for path, _ in cells for key in path)
    return is_numbered and depths in ({0}, {1}, {2})


def cells_of(held: object, most_items: int | None = None) -> Cells:
    """Each Value in `held`, with the way to it. Only `most_items` of any one list are searched.

    >>> [written(path) for path, _ in cells_of({"w": [Value(1), 2, Value(3)]})]
    ["['w'][0]", "['w'][2]"]
    """
    cells: Cells = []
    seen: dict[int, object] = {}  # Each is kept here, so that its id cannot go to another.

    def search(item: Any, path: Path) -> None:
        if is_array_of_objects(item) and item.ndim == 0:  # np.where can give such an array.
            item = item.item()
        if issubclass(type(item), Value):
            cells.append((path, item))
            return
        is_object = has_attributes(item)
        # Objects may refer to one another in circles, so we go through each only once.
        # But the rows of [row, row] both count.
        is_repeat = id(item) in seen
        if len(path) == MOST_DEPTH or (is_repeat and is_object):
            return
        seen[id(item)] = item
        count_before = len(cells)
        for tried, (key, part) in enumerate(islice(parts_of(item), most_items)):
            if tried == MOST_MISSES and len(cells) == count_before and not is_object:
                return
            if issubclass(type(part), Value):
                cells.append(((*path, key), part))
            elif not is_repeat and not issubclass(type(part), PLAIN):
                search(part, (*path, key))

    search(held, ())
    return cells


def parts_of(held: Any) -> Iterable[tuple[Key, Any]]:
    """The items of a container, or the attributes of an object. Anything else has no parts."""
    for kind in (list, tuple, deque):
        if issubclass(type(held), kind):
            return enumerate(kind.__iter__(held))
    if issubclass(type(held), dict):
        return ((subscript(key, k), item) for k, (key, item) in enumerate(dict.items(held)))
    if has_rows(held):
        return enumerate(held)
    if has_attributes(held):
        return ((f".{name}", item) for name, item in attributes_of(held).items())
    return ()


def is_array_of_objects(held: Any) -> bool:
    is_array = (type(held).__module__, type(held).__name__) == ("numpy", "ndarray")
    return is_array and held.dtype == object


def has_rows(held: Any) -> bool:
    """Whether this is a NumPy array of objects that can be indexed."""
    return is_array_of_objects(held) and held.ndim > 0


def has_attributes(held: object) -> bool:
    """Whether this is an object that may keep weights: the user's own, or one of our models."""
    kind = type(held)
    if kind.__module__ == "builtins" or issubclass(kind, (Value, list, tuple, dict, deque)):
        return False
    return kind is SimpleNamespace or is_our_model(held) or not is_library(file_of(kind))


def attributes_of(held: object) -> Scope:
    """What an object keeps in its `__dict__` and its slots. No property is run."""
    attributes: Scope = {}
    with suppress(AttributeError):  # It may have only slots.
        attributes.update(object.__getattribute__(held, "__dict__"))
    for kind in type(held).__mro__:
        if "__slots__" not in vars(kind):
            continue
        for name, slot in vars(kind).items():
            if type(slot) is MemberDescriptorType:
                with suppress(AttributeError):  # A slot may be empty.
                    attributes[name] = slot.__get__(held)
    return attributes


def is_our_model(held: object) -> bool:
    """Whether this is a layer or a network of gradwalk's, whose weights have labels already."""
    return is_ours(file_of(type(held))) and hasattr(type(held), "named_parameters")


def subscript(key: object, place: int) -> str:
    """A dict's key in brackets. An object has no plain name, so it goes by its place."""
    return f"[{key!r}]" if is_plain(key) else f"[#{place + 1}]"


def is_plain(key: object) -> bool:
    """Whether this is written the same way in every run, as 3 and ("up", 1) are."""
    if type(key) is tuple:
        return all(map(is_plain, key))
    return type(key) in PLAIN


def written(path: Path) -> str:
    """A path as it is written in code, such as [2].bias."""
    return "".join(f"[{key}]" if isinstance(key, int) else key for key in path)
