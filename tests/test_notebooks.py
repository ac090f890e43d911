"""The course is kept with its outputs. `python notebooks/store.py` brings them up to date."""

import copy
import dis
import os
import re
import subprocess
import sys
from types import CodeType

import nbformat
import pytest

from notebooks import store
from tests.conftest import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def solutions(notebook):
    text = "\n".join(cell.source for cell in notebook.cells)
    return re.findall(r"Solution</summary>\s*```python\n(.*?)```", text, re.DOTALL)


def shown(cell):
    """A cell's outputs as they would be stored, pictures and all."""
    return [out.get("data") or {"text/plain": out.text} for out in store.kept(cell.outputs)]


def printed(cell):
    return "".join(output["text/plain"] for output in shown(cell))


@each_notebook
def test_a_cell_gives_its_saved_output_whenever_it_is_run(path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    saved = nbformat.read(path, 4)
    first, second, later = (copy.deepcopy(code_cells(saved)) for _ in range(3))
    solved = [nbformat.v4.new_code_cell(source) for source in solutions(saved)]
    session = nbformat.v4.new_notebook(metadata=saved.metadata)
    for once, twice in zip(first, second, strict=True):
        # Training is slow, and a cell that trained an old model further would show below.
        session.cells += [once] if "fit(" in once.source else [once, twice]
    # Last cell first: from the top, each would mend whatever the cells below it had spoiled.
    session.cells += solved + later[::-1]
    store.run(session, path.parent)

    for kept, once, twice, again in zip(code_cells(saved), first, second, later, strict=True):
        assert printed(once) == printed(kept), kept.source
        if "fit(" not in once.source:
            assert shown(twice) == shown(once), f"run twice in a row:\n{kept.source}"
        assert shown(again) == shown(once), f"run after the whole notebook:\n{kept.source}"
    exercises = sum('check("' in cell.source for cell in first)
    assert [printed(cell).splitlines()[-1] for cell in solved] == ["Correct."] * exercises


def names(code, *instructions):
    found = {each.argval for each in dis.get_instructions(code) if each.opname in instructions}
    return found.union(*(names(c, *instructions) for c in code.co_consts if type(c) is CodeType))


@each_notebook
def test_a_name_that_passes_between_cells_is_set_by_only_one(path):
    """So going back to one cell cannot change what another finds."""
    cells = [compile(cell.source, "", "exec") for cell in code_cells(nbformat.read(path, 4))]
    bound = [names(code, "STORE_NAME") for code in cells]
    for code, own in zip(cells, bound, strict=True):
        borrowed = names(code, "LOAD_NAME", "LOAD_GLOBAL") - own
        assert [name for name in borrowed if sum(name in each for each in bound) > 1] == []
        # An answer may well use a, b and L. Only the data goes by one letter.
        short = {name for name in borrowed if len(name) == 1} - {"X", "Y", "y"}
        assert not short.intersection(set().union(*bound))


def test_the_course_is_small():
    assert sum(path.stat().st_size for path in NOTEBOOKS) < 2_500_000


@each_notebook
def test_a_notebook_holds_only_text_and_still_pictures(path):
    assert path.stat().st_size < 600_000
    text = re.sub(r"[A-Za-z0-9+/]{200,}", "", path.read_text("utf-8"))  # less the pictures
    assert not re.search("<script|javascript", text), "store it with notebooks/store.py"
    assert not re.search(r'"stderr"|%\||site-packages|/(home|Users|tmp|root|work)/', text)


@each_notebook
def test_whatever_is_shown_as_html_survives_export_to_pdf(path):
    for cell in code_cells(nbformat.read(path, 4)):
        for output in shown(cell):
            is_told = not output["text/plain"].startswith("<")  # and not only "<Picture ...>"
            assert is_told or {"image/png", "text/latex"} & set(output)


@each_notebook
def test_links_lead_to_files(path):
    text = "\n".join(cell.source for cell in nbformat.read(path, 4).cells)
    links = re.findall(r"\]\(([\w./-]+\.(?:ipynb|py))\)", text)
    assert links and [link for link in links if not (path.parent / link).exists()] == []


def test_storing_keeps_a_picture_for_a_page_and_leaves_a_failing_notebook_alone(tmp_path):
    page = "from engine import Value, walk\nprint('a', flush=True)\nprint('b')\nwalk(Value(2) * 3)"
    bar = "import nn\nnn.fit(nn.MLP(1, [2]), [0, 1], [0, 1], epochs=1, progress=True);"
    good, bad = tmp_path / "good.ipynb", tmp_path / "bad.ipynb"
    for path, sources in [(good, [page, bar]), (bad, ["print(1)", "1 / 0"])]:
        cells = [nbformat.v4.new_code_cell(source) for source in sources]
        nbformat.write(nbformat.v4.new_notebook(cells=cells), path)
    before = bad.read_bytes()

    command = [sys.executable, store.__file__, good, bad]
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 1 and "ZeroDivisionError" in done.stderr
    assert bad.read_bytes() == before

    [text, note, still], bars = (cell.outputs for cell in nbformat.read(good, 4).cells)
    assert (text.text, bars) == ("a\nb\n", [])
    assert "run the notebook" in note.data["text/markdown"]
    assert set(still.data) == {"image/png", "text/plain"}
