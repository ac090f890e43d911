"""The rows that a page holds, and the limits on all that it holds."""

from typing import Any

from engine.plumbing.shapes import flat
from engine.view import printable
from nn.checks import tables
from nn.fitting.fit import checked_data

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
        self.name, self.table = name, tables.sized(X)  # with any column names
        data, held = checked_data(table, None, self.table, y, validation)  # the models come later
        self.rows, self.held = (list(zip(*part, strict=True)) for part in (data, held))
        check_alike("validation", self.held or self.rows, "the training data", self.rows)

    def as_json(self) -> dict[str, Any]:
        rows, held = ([flat(row) for row in part] for part in (self.rows, self.held))
        names = tables.columns(self.table) or []
        shown = list(map(printable, names)) if tables.named(names) else []
        return {"name": self.name, "rows": rows, "held": held, "columns": shown}


def table(data: Any, name: str) -> list[Any]:
    check_size("rows", len(data))
    rows = tables.table(data, name)
    tables.check_same_shape(rows, name, "; pad the rows to one length")
    return rows


def check_alike(name: str, rows: list[Row], other_name: str, others: list[Row]) -> None:
    """One recording serves all rows, so they must have one shape."""
    for what, own, other in zip(("inputs", "targets"), rows[0], others[0], strict=True):
        if (size := tables.shape(own)) != (wanted := tables.shape(other)):
            raise ValueError(f"{name} has {what} of size {size}, but {other_name} has {wanted}")


def check_size(what: str, count: int) -> None:
    if count > MOST[what]:
        raise ValueError(
            f"a page takes up to {MOST[what]:,} {what}, got {count:,}. "
            "Watch fewer or smaller models, or a sample of the data; fit takes any size"
        )
