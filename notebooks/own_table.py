"""Reads a CSV file as a playground wants it: standardised columns, and classes with names."""

import csv
import io
import math
import random
import re
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import nn
from nn.training import Loss

SAMPLE = Path(__file__).with_name("fruit.csv")

# A playground takes 1,000 rows and 2,500 parameters. With this many inputs and classes, the
# notebook's network of 6 hidden units has 2,499.
MOST_ROWS, MOST_INPUTS, MOST_CLASSES = 1000, 300, 99

Column = dict[int, str]  # each cell's text, under its row's number as a spreadsheet shows it


@dataclass
class Rows:
    """Rows of numbers. A playground finds the inputs' names in `columns`, as it does for pandas."""

    rows: list[list[float]]
    columns: list[str]
    shape: tuple[int, int]

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[list[float]]:
        return iter(self.rows)


@dataclass
class Table:
    """What `read` gives. `classes[k]` names class k. If the target is a number, it is None."""

    X: Rows
    y: Sequence[float]
    classes: list[str] | None
    loss: Loss
    n_inputs: int
    n_outputs: int
    summary: str

    def __repr__(self) -> str:
        return self.summary


def read(
    source: str | Path,
    *,
    predict_class: str | None = None,
    predict_number: str | None = None,
    inputs: Sequence[str] | None = None,
    leave_out: Sequence[str] = (),
    decimal_comma: bool | None = None,
) -> Table:
    """Read a CSV file, or the table's own text if `source` has more than one line.

    The first row names the columns. Name the target with `predict_class` or `predict_number`. The
    inputs are all the other columns, or those in `inputs`, less those in `leave_out`. A number may
    have a decimal comma if semicolons separate the cells, or if you pass `decimal_comma=True`.
    """
    text = text_of(source)
    separator = separator_of(text)
    columns = split(text, separator)
    target = chosen_target(columns, predict_class, predict_number)
    inputs = chosen_inputs(columns, target, inputs, leave_out)
    check_no_text(columns, inputs, leave_out)
    for name in [*inputs, target]:
        check_filled(name, columns[name])
    numeric = {name: columns[name] for name in inputs}
    if predict_number is not None:
        numeric[target] = columns[target]
    if decimal_comma is None:
        decimal_comma = separator == ";"
    numbers = numbers_in(numeric, target, decimal_comma)
    if decimal_comma:
        check_no_thousands(numeric)

    kept = list(columns[target])
    lines = [f"{len(kept):,} rows."]
    if len(kept) > MOST_ROWS:
        lines = [f"{MOST_ROWS:,} rows, picked at random from {len(kept):,} to fit a playground."]
        kept = sorted(random.Random(0).sample(kept, MOST_ROWS))

    scaled = {}
    width = max(map(len, numbers))
    lines.append(f"{'':{width + 8}}{'lowest':>12}{'highest':>12}{'mean':>12}{'deviation':>12}")
    for name, column in numbers.items():
        xs = [column[row] for row in kept]
        mean, deviation = statistics.mean(xs), statistics.pstdev(xs)
        # A column that never changes has no deviation to divide by, and becomes all 0.
        scaled[name] = [(x - mean) / (deviation or 1) for x in xs]
        role = "target" if name == target else "input"
        figures = "".join(f"{x:12.5g}" for x in (min(xs), max(xs), mean, deviation))
        lines.append(f"{role:8}{name:{width}}{figures}")
    rows = [[scaled[name][i] for name in inputs] for i in range(len(kept))]
    X = Rows(rows, inputs, shape=(len(rows), len(inputs)))

    if predict_number is not None:
        return Table(X, scaled[target], None, nn.mse, len(inputs), 1, "\n".join(lines))

    labels = [columns[target][row] for row in kept]
    counts = Counter(labels)
    classes = checked_classes(target, sorted(counts))
    lines.append(f"target  {target}: " + ", ".join(f"{counts[k]} × {k!r}" for k in classes))
    y = [classes.index(label) for label in labels]
    return Table(X, y, classes, nn.cross_entropy, len(inputs), len(classes), "\n".join(lines))


def text_of(source: str | Path) -> str:
    if isinstance(source, str) and "\n" in source:
        return io.StringIO(source.lstrip("\ufeff \r\n"), newline=None).read()
    try:
        return Path(source).read_text("utf-8-sig").lstrip("\n")  # "sig" drops a byte-order mark
    except FileNotFoundError:
        raise FileNotFoundError(
            f"There is no file {str(source)!r} in {Path.cwd()}. Put it beside the notebook. If it "
            'is there already, paste its text in place of its name, between """ and """.'
        ) from None
    except UnicodeDecodeError:
        raise ValueError(
            f'{str(source)!r} is not text in UTF-8. In your spreadsheet, save it as "CSV UTF-8".'
        ) from None


def separator_of(text: str) -> str:
    """The `csv` module finds it from the first row alone, as the others may hold decimal commas."""
    first_row = re.findall(r'\A(?:"[^"]*"|.)*', text)[0]  # a name in quotes may have several lines
    sniffer = csv.Sniffer()
    sniffer.preferred = ["\t", ";", ","]  # commas come last, for a name such as: weight, kg
    try:
        return sniffer.sniff(first_row, delimiters="\t;,").delimiter
    except csv.Error:
        raise ValueError(
            "The first row must name two columns or more, with commas, semicolons or tabs between "
            f"them. It is {first_row!r:.80}."
        ) from None


def split(text: str, separator: str) -> dict[str, Column]:
    """Each column under its name. A row or a column that is wholly blank is passed over."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows = {}
    try:
        for number, row in enumerate(reader, start=1):
            if "".join(row).strip():
                rows[number] = [" ".join(cell.split()) for cell in row]
    except csv.Error as error:
        last = max(rows, default=0)
        raise ValueError(
            f"A quote is left open or out of place after row {last}: {error}"
        ) from None
    if len(rows) < 2:
        raise ValueError("A table needs a row of names, and rows of data under it.")

    names = rows.pop(min(rows))
    for number, row in rows.items():
        if len(row) < len(names):
            raise ValueError(f"Row {number} ends before the column {names[len(row)]!r}: {row}")
        if len(row) > len(names):
            raise ValueError(f"Row {number} has {len(row)} cells for {len(names)} columns: {row}")

    columns: dict[str, Column] = {}
    for i, name in enumerate(names):
        column = {number: row[i] for number, row in rows.items()}
        if not name and not any(column.values()):
            continue
        if name in columns:
            raise ValueError(f"Two columns are named {name!r}. Give each a name of its own.")
        columns[name] = column
    return columns


def chosen_target(columns: dict[str, Column], *named: str | None) -> str:
    given = [name for name in named if name is not None]
    if len(given) != 1:
        raise ValueError(
            'Name the column to predict, with either predict_class="..." or predict_number="...". '
            f"The columns are {list(columns)}."
        )
    check_names(given, columns)
    return given[0]


def chosen_inputs(
    columns: dict[str, Column], target: str, inputs: Sequence[str] | None, leave_out: Sequence[str]
) -> list[str]:
    if inputs is None:
        inputs = list(columns)
    check_names(inputs, columns)
    check_names(leave_out, columns)
    chosen = [name for name in inputs if name != target and name not in leave_out]
    if "" in chosen:  # it often holds row numbers, from which a network could learn to cheat
        raise ValueError("A column has no name. Name it in the first row, or add leave_out=[''].")
    if not 1 <= len(chosen) <= MOST_INPUTS:
        raise ValueError(
            f"That makes {len(chosen):,} inputs, and this playground takes from 1 to "
            f"{MOST_INPUTS}. Choose some columns other than the target, with inputs=[...]."
        )
    return chosen


def check_names(names: Sequence[str], columns: dict[str, Column]) -> None:
    if isinstance(names, str):
        raise TypeError(f"Give the names of columns as a list, such as [{names!r}].")
    for name in names:
        if name not in columns:
            raise ValueError(f"There is no column {name!r}. The first row names {list(columns)}.")


def check_no_text(columns: dict[str, Column], inputs: list[str], leave_out: Sequence[str]) -> None:
    """One message names every column of text, so that one change gets past them all."""
    texts = [name for name in inputs if not any(map(is_number, columns[name].values()))]
    if texts:
        raise ValueError(
            f"A network reads plain numbers, and there are none in {', '.join(map(repr, texts))}. "
            f"Write numbers there, with no units, or use leave_out={[*leave_out, *texts]}."
        )


def check_filled(name: str, column: Column) -> None:
    gaps = [row for row, text in column.items() if not text]
    if gaps:
        raise ValueError(
            f"The column {name!r} has an empty cell in row {gaps[0]} ({len(gaps):,} in all). "
            "Fill each in, or delete its row. If the column is an input, you can also add it "
            "to leave_out."
        )


def numbers_in(
    columns: dict[str, Column], target: str, decimal_comma: bool
) -> dict[str, dict[int, float]]:
    numbers: dict[str, dict[int, float]] = {name: {} for name in columns}
    marks: dict[str, str] = {}  # where a point was first seen, and where a comma was
    for name, column in columns.items():
        for row, text in column.items():
            place = f"{text!r:.40} in row {row} of the column {name!r}"
            if not is_number(text):
                other_way = "use predict_class" if name == target else "add the column to leave_out"
                raise ValueError(
                    f"{place} is not a number. Write one with no unit and no mark between the "
                    f"thousands, or delete the row, or {other_way}."
                )
            if "," in text and not decimal_comma:
                raise ValueError(
                    f"{place} has a comma. If that is a decimal comma, add decimal_comma=True. "
                    "If it groups thousands, save the numbers without it."
                )
            for mark in {".", ","}.intersection(text):
                marks.setdefault(mark, place)
            numbers[name][row] = float(text.replace(",", "."))
    if len(marks) == 2:
        raise ValueError(
            f"{marks[',']} has a comma, but {marks['.']} has a point. Save the numbers with one "
            "kind of decimal mark, and with no mark between the thousands."
        )
    return numbers


def check_no_thousands(columns: dict[str, Column]) -> None:
    """Where decimal commas are usual, 1.200 is 1200, unless a number like 0.5 shows otherwise."""
    pointed = [
        (name, text) for name, column in columns.items() for text in column.values() if "." in text
    ]
    if pointed and all(re.fullmatch(r"[+-]?[1-9]\d{0,2}\.\d{3}", text) for _, text in pointed):
        name, text = pointed[0]
        raise ValueError(
            f"{text!r} in the column {name!r} can be read in two ways. If that is a decimal point, "
            "add decimal_comma=False. If it groups thousands, save the numbers without it."
        )


def is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text.replace(",", "."))) and "_" not in text
    except ValueError:
        return False


def checked_classes(target: str, classes: list[str]) -> list[str]:
    if len(classes) == 1:
        raise ValueError(f"The column {target!r} has only one class, {classes[0]!r}. It needs two.")
    if len(classes) > MOST_CLASSES:
        raise ValueError(
            f"The column {target!r} has {len(classes):,} classes, and this playground takes "
            f"{MOST_CLASSES}. If they are amounts, write predict_number={target!r}."
        )
    return classes
