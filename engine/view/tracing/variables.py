"""`Variable`: the Values that a statement left under one name."""

import ast
from dataclasses import dataclass
from functools import cached_property
from types import FrameType
from typing import Any

from engine.view.holders import (
    Cells,
    Path,
    cells_of,
    has_attributes,
    is_array_of_objects,
    is_plain,
    written,
)
from engine.view.tracing.source import Statement
from engine.view.tracing.table import Table
from engine.view.writing import numbered, ranked


@dataclass(eq=False)
class Variable:
    """What a name held at one moment. Each pass of a loop makes another."""

    name: str
    cells: Cells
    index: Path = ()  # where in a larger container the cells were put, as in keys[2]
    is_named: bool = True  # False if `name` only describes the cells, as "inputs" does
    statement: Statement | None = None  # the one that made it
    passes: tuple[int, ...] = ()  # which pass that was, for each loop around it
    depth: int = 0  # how many calls have to be opened to see it
    rank: int = 1  # It is 2 for the second variable of its level that has this name.

    @property
    def title(self) -> str:
        return self.name_of((), self.rank)

    @cached_property
    def table(self) -> Table:
        return Table(self.cells)

    def name_of(self, path: Path, rank: int) -> str:
        """The name of a cell, such as h[0]⁽³⁾ in the third pass of a loop."""
        name = ranked(self.name, rank) + written((*self.index, *path))
        for count in () if self.index else self.passes:  # An index tells the passes apart itself.
            name = numbered(name, count)
        return name


@dataclass
class Place:
    """Where a target such as `self.keys[2]` is, and what is there."""

    name: str
    held: Any
    index: Path = ()
    is_exact: bool = True  # False if it is only known to be somewhere in `held`


def variables_after(statement: Statement, frame: FrameType, first: int) -> list[Variable]:
    """The variables in which a statement has just left nodes, which are born after `first`."""
    places = [locate(target, frame) for target in statement.assigned]
    for target in statement.appended:
        places.append(last_item(locate(target, frame)))
    for target in statement.touched:
        place = locate(target, frame)
        if place is not None and not has_attributes(place.held):
            place.is_exact = False
            places.append(place)

    variables = []
    for place in places:
        variable = None if place is None else variable_at(place, first)
        if variable is not None:
            variables.append(variable)
    return variables


def variable_at(place: Place, first: int) -> Variable | None:
    cells = cells_of(place.held)
    new = [(path, node) for path, node in cells if node.born > first]
    if not new:
        return None
    if place.is_exact or len(new) == len(cells):
        return Variable(place.name, cells, place.index)
    keys = {path[0] for path, _ in new}
    if len(keys) > 1:
        return Variable(place.name, new, place.index)
    inner = [(path[1:], node) for path, node in new]
    return Variable(place.name, inner, (*place.index, keys.pop()))


def locate(target: ast.expr, frame: FrameType) -> Place | None:
    """Follow a target to its object, without running any of the user's code."""
    if isinstance(target, ast.Name):
        return Place(target.id, look_up(target, frame))
    if not isinstance(target, (ast.Attribute, ast.Subscript)):
        return None
    outer = locate(target.value, frame)
    if outer is None or not outer.is_exact:
        return outer
    if isinstance(target, ast.Attribute):
        name = f"{outer.name}{written(outer.index)}.{target.attr}".removeprefix("self.")
        return Place(name, getattr(outer.held, "__dict__", {}).get(target.attr))
    return item_at(outer, look_up(target.slice, frame))


def item_at(outer: Place, key: Any) -> Place:
    """`outer[key]`, or just somewhere in `outer` if that is not a plain look-up."""
    held = outer.held
    if isinstance(held, dict) and is_plain(key) and key in held:
        if isinstance(key, str):
            return Place(f"{outer.name}{written(outer.index)}[{key!r}]", held[key])
        return Place(outer.name, held[key], (*outer.index, f"[{key!r}]"))
    if isinstance(held, list) or is_array_of_objects(held):
        if type(key) is int and -len(held) <= key < len(held):
            return Place(outer.name, held[key], (*outer.index, key % len(held)))
        if isinstance(key, tuple) and key:  # as in a NumPy array's W[i, j]
            row = item_at(outer, key[0])
            return item_at(row, key[1:]) if row.is_exact and key[1:] else row
    return Place(outer.name, held, outer.index, is_exact=False)


def last_item(place: Place | None) -> Place | None:
    return item_at(place, -1) if place is not None and place.is_exact else place


def look_up(node: ast.expr, frame: FrameType) -> Any:
    """What a name or a constant stands for, or a tuple of those. Anything else gives None."""
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.Name):
        return frame.f_locals.get(node.id, frame.f_globals.get(node.id))
    if isinstance(node, ast.Tuple):
        return tuple(look_up(part, frame) for part in node.elts)
    return None
