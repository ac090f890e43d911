"""`Variable`: the Values that a statement left under one name."""

import ast
import operator
from bisect import bisect_left
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from types import FrameType
from typing import Any

from engine.plumbing.units import Unit, unit_of
from engine.value import Value
from engine.view.holders import (
    Cells,
    Path,
    attributes_of,
    cells_of,
    has_attributes,
    has_rows,
    is_our_model,
    is_plain,
    is_table,
    written,
)
from engine.view.tracing.source import Statement
from engine.view.tracing.table import Table
from engine.view.writing import numbered, ranked

MOST_SEARCHED = 64  # A container with more items than this is not searched after each statement.
UNKNOWN = object()  # what stands for a subscript that we cannot work out
ARITHMETIC = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}


@dataclass(eq=False)
class Variable:
    """What a name held at one moment. Each pass of a loop makes another."""

    name: str
    cells: Cells
    index: Path = ()  # where in a larger container the cells were put, as in keys[2]
    is_named: bool = True  # False if `name` only describes the cells, as "inputs" does
    is_gathered: bool = False  # True if its Values are older, and only its shape is new
    statement: Statement | None = None  # the one that made it
    passes: tuple[int, ...] = ()  # which pass that was, for each loop around it
    depth: int = 0  # how many calls have to be opened to see it
    rank: int = 1  # It is 2 for the second variable of its level that has this name.

    @property
    def title(self) -> str:
        return self.name_of((), self.rank)

    @cached_property
    def table(self) -> Table:
        return Table(self.cells, self.is_gathered)

    @cached_property
    def births(self) -> set[int]:
        return {node.born for _, node in self.cells}

    def name_of(self, path: Path, rank: int) -> str:
        """The name of a cell, such as h[0]⁽³⁾ in the third pass of a loop."""
        name = ranked(self.name, rank) + written((*self.index, *path))
        if self.index:  # keys[2] needs no number to tell it from keys[1].
            return name
        for count in self.passes:
            name = numbered(name, count)
        return name


@dataclass
class Place:
    """Where a target such as `self.keys[2]` is, and what is there."""

    name: str
    held: Any
    index: Path = ()
    is_exact: bool = True  # False if it is only known to be somewhere in `held`


class Finder:
    """Finds the variables in which statements leave nodes.

    After `out.extend(...)` we have to search `out` for what is new. To search a long list after
    every statement would take quadratic time, so that is put off, and done once at the end.
    """

    def __init__(self) -> None:
        self.large: dict[int, object] = {}  # the containers that are put off, by their ids
        self.searched: dict[int, Cells] = {}  # their cells at the end, oldest first

    def look(
        self, statement: Statement, frame: FrameType, first: int
    ) -> tuple[list[Variable], list[Place]]:
        """The variables with nodes that were born after `first`, and the places to search later."""
        variables: dict[str, Variable] = {}
        put_off = []
        for place in places_of(statement, frame):
            if not place.is_exact and id(place.held) in self.large:
                put_off.append(place)
                continue
            cells = cells_of(place.held)
            if not place.is_exact and max(len(cells), length_of(place.held)) > MOST_SEARCHED:
                self.large[id(place.held)] = place.held
            new = [(path, node) for path, node in cells if node.born > first]
            if new:
                variable = variable_at(place, cells if place.is_exact else new)
                variables.setdefault(variable.title, variable)
        return list(variables.values()), put_off

    def look_back(self, place: Place, first: int, end: int) -> list[Variable]:
        """The variable, if there is one, that a place has for the time from `first` to `end`."""
        if id(place.held) not in self.searched:
            self.searched[id(place.held)] = sorted(cells_of(place.held), key=birth_of)
        cells = self.searched[id(place.held)]
        new = cells[bisect_left(cells, first, key=birth_of) : bisect_left(cells, end, key=birth_of)]
        return [variable_at(place, new)] if new else []


def birth_of(cell: tuple[Path, Value]) -> int:
    return cell[1].born


def length_of(held: Any) -> int:
    return len(held) if type(held) in (list, tuple, dict) or has_rows(held) else 0


def places_of(statement: Statement, frame: FrameType) -> list[Place]:
    """Everywhere that a statement may just have left nodes."""
    places = [locate(target, frame) for target in statement.assigned]
    for target in statement.augmented:
        place = locate(target, frame)
        if type(place.held) is list:  # `+=` extends a list, so only a part of it is new.
            place.is_exact = False
        places.append(place)
    for target in statement.appended:
        places.append(item_at(locate(target, frame), -1))
    for target in statement.touched:
        place = locate(target, frame)
        place.is_exact = False
        if not has_attributes(place.held):
            places.append(place)
    return places


def variable_at(place: Place, cells: Cells) -> Variable:
    """A variable for these cells. If a search found them all in out[2], it is called that."""
    if is_our_model(place.held):
        return model_variable(place.name + written(place.index), cells)
    starts = {path[:1] for path, _ in cells}
    if place.is_exact or len(starts) > 1:
        return Variable(place.name, cells, place.index)
    inner = [(path[1:], node) for path, node in cells]
    return Variable(place.name, inner, place.index + starts.pop())


def model_variable(name: str, cells: Cells) -> Variable:
    """The weights of one of our models, with a row for each unit that ends with its bias."""
    by_unit: Cells = []
    counts: Counter[Unit] = Counter()
    for path, weight in cells:
        unit = unit_of(weight)
        if unit is not None:
            path = (unit.layer, unit.place, counts[unit])
            counts[unit] += 1
        by_unit.append((path, weight))
    variable = Variable(name, by_unit, is_named=False)  # Its weights have labels of their own.
    if len({unit.layer for unit in counts}) > 1:  # Several layers make no one matrix.
        variable.table.shape = f"({len(cells):,})"
    return variable


def gathered_by(statement: Statement, frame: FrameType) -> Variable | None:
    """The row or matrix that a statement has made of Values that were there already."""
    cells = cells_of(frame.f_locals.get(statement.gathers))
    if len(cells) < 2 or not is_table(cells):
        return None
    return Variable(statement.gathers, cells, is_gathered=True)


def locate(target: ast.expr, frame: FrameType) -> Place:
    """Follow a target to its object, without running any of the user's code."""
    if isinstance(target, ast.Name):
        return Place(target.id, frame.f_locals.get(target.id, frame.f_globals.get(target.id)))
    if isinstance(target, ast.Subscript):
        return item_at(locate(target.value, frame), key_of(target.slice, frame))
    if not isinstance(target, ast.Attribute):
        return Place("", None)
    outer = locate(target.value, frame)
    if not outer.is_exact:
        return outer
    name = f"{outer.name}{written(outer.index)}.{target.attr}".removeprefix("self.")
    return Place(name, attributes_of(outer.held).get(target.attr))


def item_at(outer: Place, key: Any) -> Place:
    """`outer[key]`, or just somewhere in `outer` if that is not a plain look-up."""
    held = outer.held
    if not outer.is_exact:
        return outer
    if issubclass(type(held), dict) and is_plain(key):
        item = dict.get(held, key)
        if type(key) is str:
            return Place(f"{outer.name}{written(outer.index)}[{key!r}]", item)
        return Place(outer.name, item, (*outer.index, f"[{key!r}]"))
    if type(held) in (list, tuple) or has_rows(held):
        if type(key) is int and -len(held) <= key < len(held):
            return Place(outer.name, held[key], (*outer.index, key % len(held)))
        if type(key) is tuple:  # as in a NumPy array's W[i, j]
            for part in key:
                outer = item_at(outer, part)
            return outer
    return Place(outer.name, held, outer.index, is_exact=False)


def key_of(node: ast.expr, frame: FrameType) -> Any:
    """What a subscript such as `i`, `t + 1` or `i, -1` comes to, or else UNKNOWN."""
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.Tuple):
        return tuple(key_of(part, frame) for part in node.elts)
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        number = key_of(node.operand, frame)
        return -number if type(number) is int else UNKNOWN
    if isinstance(node, ast.BinOp) and type(node.op) in ARITHMETIC:
        left, right = key_of(node.left, frame), key_of(node.right, frame)
        if type(left) is int and type(right) is int:
            with suppress(ZeroDivisionError):
                return ARITHMETIC[type(node.op)](left, right)
        return UNKNOWN
    place = locate(node, frame)
    return place.held if place.is_exact and place.held is not None else UNKNOWN
