"""The notebook for a reader's own formula or table, with files as spreadsheets save them."""

import csv
import importlib
import io
import re

import nbformat
import numpy as np
import pytest
from playwright.sync_api import expect

import engine
import nn
from tests.conftest import ROOT

NOTEBOOK = nbformat.read(ROOT / "notebooks" / "your-own-formula-or-table.ipynb", 4)
SOURCES = {cell.id: cell.source for cell in NOTEBOOK.cells}
NUMBERS = np.array([[1.5, 200], [-2.25, 180], [4, 150.5], [0.5, 90]])
KINDS = ["pêche", 'big; "red", ripe', "pêche", "fig"]


@pytest.fixture
def own_table(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "notebooks")
    return importlib.import_module("own_table")


@pytest.fixture
def read(own_table):
    return own_table.read


def standardised(numbers):
    return (numbers - numbers.mean(axis=0)) / numbers.std(axis=0)


def written(names, mark=".", **dialect):
    text = io.StringIO()
    writer = csv.writer(text, **dialect)
    writer.writerow([*names, "kind"])
    for row, kind in zip(NUMBERS, KINDS, strict=True):
        writer.writerow([*(str(x).replace(".", mark) for x in row), kind])
    return text.getvalue()


def assert_is_the_table(table, names):
    assert table.X.columns == [" ".join(name.split()) for name in names]
    assert np.array(list(table.X)) == pytest.approx(standardised(NUMBERS))
    assert [table.classes[k] for k in table.y] == KINDS


def playground(table):
    """What the notebook's last cell shows."""
    *statements, last = SOURCES["playground"].splitlines()
    scope = {"nn": nn, "table": table}
    exec("\n".join(statements), scope)
    return eval(last, scope)


@pytest.mark.parametrize("separator, mark", [(",", "."), (";", ","), (";", "."), ("\t", ".")])
@pytest.mark.parametrize(
    "names",
    [["a", "b"], ["size, cm", "weight, g"], ["size\n(cm)", "Größe"], ["dog's age", 'size in "']],
)
def test_a_table_is_the_same_however_it_was_saved(read, tmp_path, separator, mark, names):
    path = tmp_path / "mine.csv"
    for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL):
        for start, end in [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")]:
            text = written(names, mark, delimiter=separator, quoting=quoting, lineterminator="\n")
            text = start + (text + separator * 2 + "\n\n").replace("\n", end)
            path.write_bytes(text.encode())
            assert_is_the_table(read(path, predict_class="kind"), names)
            assert_is_the_table(read(text + "\n", predict_class="kind"), names)


@pytest.mark.parametrize("separator", [",", "\t"])
def test_without_semicolons_a_decimal_comma_must_be_stated(read, separator):
    text = written(["a", "b"], ",", delimiter=separator)
    with pytest.raises(ValueError, match=r"'1,5' in row 2 of the column 'a'.*decimal_comma=True"):
        read(text, predict_class="kind")
    assert_is_the_table(read(text, predict_class="kind", decimal_comma=True), ["a", "b"])


def test_spaces_and_blank_columns_are_passed_over(read):
    table = read("\n  a, b , kind,,\n  1, 5, x ,,\n  3, 5, y,,\n  ", predict_class="kind")
    assert table.X.columns == ["a", "b"] and table.classes == ["x", "y"]
    assert list(table.X) == [[-1, 0], [1, 0]]  # b never changes


def test_a_target_is_a_number_or_a_class_as_stated(read):
    text = "a,b\n1,0\n2,1\n4,1\n"
    amounts, kinds = read(text, predict_number="b"), read(text, predict_class="b")
    assert amounts.y == pytest.approx(standardised(np.array([0, 1, 1])))
    assert (amounts.classes, amounts.loss, amounts.n_outputs) == (None, nn.mse, 1)
    assert (kinds.y, kinds.classes, kinds.loss) == ([0, 1, 1], ["0", "1"], nn.cross_entropy)


def test_the_summary_gives_the_numbers_as_they_were(read):
    lines = repr(read("a;k\n1,5;x\n2,5;y\n", predict_class="k")).splitlines()
    assert lines[2].split() == ["input", "a", "1.5", "2.5", "2", "0.5"]
    assert lines[3].endswith("1 × 'x', 1 × 'y'")


def test_the_remedy_for_columns_of_text_works_at_once(read):
    text = "id,name,a,town,k\n1,Al,5,,x\n2,Bo,6,Ely,y\n"
    with pytest.raises(ValueError, match="none in 'name', 'town'") as refusal:
        read(text, predict_class="k", leave_out=["id"])
    remedy = eval(re.search(r"leave_out=(\[.*\])", str(refusal.value))[1])
    assert read(text, predict_class="k", leave_out=remedy).X.columns == ["a"]
    assert read(text, predict_class="k", inputs=["a", "id"]).X.columns == ["a", "id"]


@pytest.mark.parametrize(
    "text, message",
    [
        ("a,b,k\n1,2,x\n\n3,,y\n", "'b' has an empty cell in row 4"),
        ("a,b,k\n1,2,x\n3,4,\n", "'k' has an empty cell in row 3"),
        ("a,b,k\n1,2,x\n3,4\n", "Row 3 ends before the column 'k'"),
        ("a,b,k\n1,2,x\n3,4,5,y\n", "Row 3 has 4 cells for 3 columns"),
        ("a,b,k\n1,2,x\n3,n/a,y\n", "'n/a' in row 3 of the column 'b' is not a number"),
        ("a,b,k\n1,2,x\n3,nan,y\n", "'nan' in row 3"),
        ("a,b,k\n1,2,x\n3,1_0,y\n", "'1_0' in row 3"),
        ("a,b,k\n1,2%,x\n3,4%,y\n", "none in 'b'"),
        ('a,k\n900,x\n"1,250",y\n', "groups thousands"),
        ("a;k\n9,5;x\n1.250;y\n", "'9,5' in row 2 .* but '1.250' in row 3"),
        ("a;k\n9,5;x\n1.250,5;y\n", "'1.250,5' in row 3"),
        ('a,k\n1,x\n2,"y\n3,x\n', "quote is left open or out of place after row 2"),
        ("a,a,k\n1,2,x\n3,4,y\n", "Two columns are named 'a'"),
        (",a,k\n0,2,x\n1,4,y\n", "no name"),
        ("a,K\n1,x\n2,y\n", r"no column 'k'. The first row names \['a', 'K'\]"),
        ("a,k\n1,x\n2,x\n", "only one class"),
        ("a,k\n", "rows of data"),
        ("k\nx\ny\n", "two columns or more"),
        ("\n", "two columns or more"),
    ],
)
def test_a_fault_in_the_table_is_named(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text, predict_class="k")


@pytest.mark.parametrize(
    "options, message",
    [
        ({}, r"Name the column to predict.*\['a', 'k'\]"),
        ({"predict_class": "k", "predict_number": "a"}, "either"),
        ({"predict_number": "k"}, "'x' in row 2 .* use predict_class"),
        ({"predict_class": "k", "leave_out": ["b"]}, "no column 'b'"),
        ({"predict_class": "k", "leave_out": "a"}, r"as a list, such as \['a'\]"),
        ({"predict_class": "k", "inputs": ["k"]}, "0 inputs"),
    ],
)
def test_a_fault_in_the_call_is_named(read, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        read("a,k\n1,x\n2,y\n", **options)


def test_a_file_that_cannot_be_read_gets_a_remedy(read, tmp_path):
    path = tmp_path / "mine.csv"
    with pytest.raises(FileNotFoundError, match=r"mine\.csv.*paste its text"):
        read(str(path), predict_class="k")
    for encoding in ("cp1252", "utf-16"):
        path.write_text("a;k\n1;pêche\n2;fig\n", encoding)
        with pytest.raises(ValueError, match="CSV UTF-8"):
            read(path, predict_class="k")


def test_a_long_table_is_sampled_from_end_to_end(read):
    text = "a,k\n" + "\n".join(f"{i},{'late' if i >= 2000 else 'early'}" for i in range(3000))
    table = read(text, predict_class="k")
    assert "1,000 rows, picked at random from 3,000" in repr(table)
    assert table.y == sorted(table.y) and 280 < sum(table.y) < 390
    assert list(table.X) == sorted(table.X) == list(read(text, predict_class="k").X)
    assert "late" in playground(table)._repr_html_()


def wide(inputs, classes):
    rows = [[*(f"c{j}" for j in range(inputs)), "k"]]
    rows += [[*((i + j) % 7 for j in range(inputs)), f"class{i}"] for i in range(classes)]
    return "\n".join(",".join(map(str, row)) for row in rows)


def test_the_widest_table_that_is_read_fits_the_playground(read):
    assert "class98" in playground(read(wide(300, 99), predict_class="k"))._repr_html_()
    with pytest.raises(ValueError, match=r"301 inputs.*inputs=\["):
        read(wide(301, 2), predict_class="k")
    with pytest.raises(ValueError, match=r"100 classes.*predict_number='k'"):
        read(wide(2, 100), predict_class="k")


def test_the_sample_trains_with_the_names_of_its_columns_and_classes(own_table, visit):
    page = visit(playground(own_table.read(own_table.SAMPLE, predict_class="fruit")))
    for name in ("length (cm)", "weight (g)", "lemon"):
        expect(page.get_by_text(name).first).to_be_visible()
    page.get_by_role("button", name="Train").click()
    expect(page.get_by_text(re.compile(r"5[6-9] of 60 right"))).to_be_visible(timeout=30_000)


def test_the_examples_in_the_text_run(own_table):
    scope = dict(vars(own_table))
    exec(re.search(r"```python\n(.*?)```", SOURCES["formula-notes"], re.DOTALL)[1], scope)
    assert scope["table"].classes == ["fail", "pass"]
    curve = eval(re.search(r"`(read\(SAMPLE.*?)`", SOURCES["options"])[1], scope)
    assert curve.X.shape == (60, 1)
    for table in (scope["table"], curve):
        assert table.X.columns[0] in playground(table)._repr_html_()


def test_math_has_each_function_that_the_text_names():
    sentence = re.search(r"which has (.*?)\.", SOURCES["formula-notes"])[1]
    names = re.findall(r"`(\w+)`", sentence)
    assert names and all(callable(getattr(engine.math, name)) for name in names)


def test_among_semicolons_a_point_that_may_group_thousands_must_be_explained(read):
    text = "a;k\n1.200;x\n950;y\n"
    with pytest.raises(ValueError, match=r"'1.200' in the column 'a'.*decimal_comma=False"):
        read(text, predict_class="k")
    [[small], [large]] = read(text, predict_class="k", decimal_comma=False).X
    assert small < large


def test_row_numbers_and_a_blank_last_column_may_both_have_no_name(read):
    table = read(",a,k,\n0,5,x,\n1,7,y,\n", predict_class="k", leave_out=[""])
    assert list(table.X) == [[-1], [1]]
