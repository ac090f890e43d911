"""The rows that a page holds, and the limits on all that it holds."""

from typing import Any, NamedTuple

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


class Data(NamedTuple):
    name: str  # "" in a playground
    rows: list[Row]
    held: list[Row]
    table: Any  # X as it was given, with any column names

    def as_json(self) -> dict[str, Any]:
        rows, held = ([flat(row) for row in part] for part in (self.rows, self.held))
        names = tables.columns(self.table) or []
        shown = list(map(printable, names)) if tables.named(names) else []
        return {"name": self.name, "rows": rows, "held": held, "columns": shown}


def data_set(name: str, X: Any, y: Any, validation: Any = None) -> Data:
    no_model: Any = None  # each of a lab's is checked later
    data, held = checked_data(table, no_model, X := tables.sized(X), y, validation)
    rows, held_rows = (list(zip(*part, strict=True)) for part in (data, held or ()))
    check_alike("validation", held_rows or rows, "the training data", rows)
    return Data(name, rows, held_rows, X)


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
