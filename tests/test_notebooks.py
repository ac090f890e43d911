"""The course is kept with its outputs. To bring a notebook's up to date:

jupyter nbconvert --execute --inplace --ExecutePreprocessor.record_timing=False notebooks/NAME.ipynb

If that was jit's first use, run it again, so that no progress bar is saved.
A notebook holds a copy of the page's script, so it must be run again whenever that changes.
"""

import copy
import dis
import json
import re
from types import CodeType

import nbformat
import pytest
from nbclient import NotebookClient
from PIL import Image

import nn
from engine import Value, walk
from tests.conftest import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
BAR = re.compile(r"[^\n]*%\|[^\n]*\n?")
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def solutions(notebook):
    text = "\n".join(cell.source for cell in notebook.cells)
    return re.findall(r"Solution</summary>\s*```python\n(.*?)```", text, re.DOTALL)


def shown(cell):
    """A cell's outputs, pictures and all. Progress bars depend on the machine's speed."""
    outputs = [out.get("data") or {"text/plain": BAR.sub("", out.text)} for out in cell.outputs]
    return [output for output in outputs if output["text/plain"]]


def printed(cell):
    return "".join(output["text/plain"] for output in shown(cell))


@each_notebook
def test_a_cell_gives_its_saved_output_whenever_it_is_run(path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    saved = nbformat.read(path, 4)
    first, second, later = (copy.deepcopy(code_cells(saved)) for _ in range(3))
    solved = [nbformat.v4.new_code_cell(source) for source in solutions(saved)]
    session = nbformat.v4.new_notebook(metadata=saved.metadata)
    session.cells = [cell for pair in zip(first, second, strict=True) for cell in pair]
    # Last cell first: from the top, each would mend whatever the cells below it had spoiled.
    session.cells += solved + later[::-1]
    resources = {"metadata": {"path": str(path.parent)}}
    NotebookClient(session, coalesce_streams=True, resources=resources).execute()

    for kept, once, twice, again in zip(code_cells(saved), first, second, later, strict=True):
        assert printed(once) == printed(kept), kept.source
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


@each_notebook
def test_a_notebook_is_small_and_clean(path):
    assert path.stat().st_size < 1_500_000
    text = re.sub(r"[A-Za-z0-9+/]{200,}", "", path.read_text("utf-8"))  # less the pictures
    assert not re.search(r'"stderr"|%\||site-packages|/(home|Users|tmp|root|work)/', text)


@each_notebook
def test_a_saved_page_has_the_script_of_today(path):
    def code(html):
        data, script = re.findall(r"<script[^>]*>(.*?)</script>", html, re.DOTALL)
        return script, json.loads(data).get("html"), json.loads(data).get("css")

    film = nn.plot.Animation([Image.new("RGB", (3, 1))], nn.History())
    today = [code(each._repr_html_()) for each in (walk(Value(1)), film)]
    for cell in code_cells(nbformat.read(path, 4)):
        for html in (output.get("text/html", "") for output in shown(cell)):
            is_current = "<script" not in html or code(html) in today
            assert is_current, f"run {path.name} again"


@each_notebook
def test_whatever_is_shown_as_html_survives_export_to_pdf(path):
    for cell in code_cells(nbformat.read(path, 4)):
        for output in shown(cell):
            is_told = not output["text/plain"].startswith("<")  # and not only "<Picture ...>"
            assert is_told or {"image/png", "text/latex"} & set(output)


@each_notebook
def test_links_lead_to_notebooks(path):
    text = "\n".join(cell.source for cell in nbformat.read(path, 4).cells)
    links = set(re.findall(r"\]\((\S+\.ipynb)\)", text))
    assert links and links <= {other.name for other in NOTEBOOKS}
