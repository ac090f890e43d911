"""`Table`: the Values of a variable, in rows and columns."""

from typing import TypeVar

from engine.value import Value
from engine.view.holders import Cells, Key, Path

Item = TypeVar("Item")

MOST_LINES = 32  # A table with more rows or columns than this leaves out the middle ones.
LONGEST_COUNTED = 8  # A row of up to so many cells need not say how long it is.
GAP = "…"
KINDS = ("result", "parameter", "input", "constant")  # A mixture counts as the first that it has.


class Table:
    """Cells in their own shape: the last key of a path is the column, and the rest the row."""

    def __init__(self, cells: Cells, is_gathered: bool = False) -> None:
        by_row: dict[Path, dict[Key, Value]] = {}
        columns: dict[Key, None] = {}
        for path, node in cells:
            column = path[-1] if path else 0
            columns[column] = None
            by_row.setdefault(path[:-1], {})[column] = node
        order = list(columns)
        if all(isinstance(key, int) for key in order):
            order.sort()

        self.size = len(cells)
        kinds = [node.kind for _, node in cells]
        self.kind = "result" if is_gathered else min(kinds, key=KINDS.index)
        self.shape = f"{len(by_row)}×{len(order)}"
        if len(by_row) == 1 or len(order) == 1:
            self.shape = str(self.size) if self.size > LONGEST_COUNTED else ""
        self.row_keys = shortened(list(by_row))
        column_keys = shortened(order)
        self.rows: list[list[Value | str]] = []  # A cell is a Value, a GAP, or "" for none.
        for row_key in self.row_keys:
            row: list[Value | str] = []
            for key in column_keys:
                is_gap = row_key is None or key is None
                row.append(GAP if is_gap else by_row[row_key or ()].get(key or 0, ""))
            self.rows.append(row)
        self.cells = [cell for row in self.rows for cell in row if not isinstance(cell, str)]


def shortened(items: list[Item]) -> list[Item | None]:
    """The items, with None in place of the middle ones if there are too many."""
    if len(items) <= MOST_LINES:
        return list(items)
    kept = MOST_LINES // 2 - 1
    return [*items[:kept], None, *items[-kept:]]
