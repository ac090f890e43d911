"""The rows that a page holds, and the limits on all that it holds."""

from collections.abc import Iterator
from typing import Any

from engine.plumbing.shapes import flat
from engine.view import printable
from nn.checks import tables
from nn.fitting.data import checked_data

Row = tuple[Any, Any]  # x and its target

MOST = {
    "parameters": 2500,
    "rows": 1000,
    "edges in one row's graph": 5000,
    "networks": 500,
    "parameters in all of its networks": 100_000,
    "data sets": 20,
}


class Data:
    """A checked data set. In a playground its `name` is empty."""

    def __init__(self, name: str, X: Any, y: Any, validation: Any = None) -> None:
        self.name = name
        self.table = tables.sized(X)  # with any column names
        data, held = checked_data(table, None, self.table, y, validation)  # the models come later
        self.rows: list[Row] = list(zip(*data, strict=True))
        self.held: list[Row] = []
        if held:
            self.held = list(zip(*held, strict=True))
            check_alike("validation", self.held, "the training data", self.rows)

    def placed_rows(self, most: int | None = None) -> Iterator[tuple[str, Row]]:
        """The rows and the held-out rows, each with its place as an error would name it."""
        where = f"data {self.name!r}, " if self.name else ""
        for part, rows in (("row", self.rows), ("validation row", self.held)):
            for i, row in enumerate(rows[:most]):
                yield f"{where}{part} {i}", row

    @property
    def columns(self) -> list[str]:
        """The names of the inputs, or none if they did not come in a table that names them."""
        names = tables.columns(self.table) or []
        return list(map(printable, names)) if tables.named(names) else []

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "rows": [flat(row) for row in self.rows],
            "held": [flat(row) for row in self.held],
            "columns": self.columns,
        }


def table(data: Any, name: str) -> list[Any]:
    check_size("rows", len(data))
    rows = tables.table(data, name)
    tables.check_same_shape(rows, name, "; pad the rows to one length")
    return rows


def check_alike(name: str, rows: list[Row], other_name: str, others: list[Row]) -> None:
    """One recording serves all rows, so they must have one shape."""
    for what, own, other in zip(("inputs", "targets"), rows[0], others[0], strict=True):
        size, wanted = tables.shape(own), tables.shape(other)
        if size != wanted:
            raise ValueError(f"{name} has {what} of size {size}, but {other_name} has {wanted}")


def check_size(what: str, count: int) -> None:
    if count > MOST[what]:
        raise ValueError(
            f"a page takes up to {MOST[what]:,} {what}, got {count:,}. "
            "Watch fewer or smaller models, or a sample of the data; fit takes any size"
        )
