import re

import nbformat
import pytest
from nbclient import NotebookClient

from tests.conftest import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


def printed(cell):
    """A cell's text. Progress bars go to stderr, and depend on the machine's speed."""
    kept = [output for output in cell.get("outputs", []) if output.get("name") != "stderr"]
    return "".join(output.get("text") or output.data["text/plain"] for output in kept)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_gives_its_saved_outputs_and_its_solutions_are_right(path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    saved, fresh = nbformat.read(path, 4), nbformat.read(path, 4)
    text = "\n".join(cell.source for cell in saved.cells)
    solutions = re.findall(r"Solution</summary>\s*```python\n(.*?)```", text, re.DOTALL)
    fresh.cells += map(nbformat.v4.new_code_cell, solutions)
    NotebookClient(fresh, resources={"metadata": {"path": str(path.parent)}}).execute()

    assert len(solutions) >= 2
    expected = [*map(printed, saved.cells), *["Correct.\n"] * len(solutions)]
    assert list(map(printed, fresh.cells)) == expected


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_small_and_clean(path):
    assert path.stat().st_size < 1_500_000
    text = re.sub(r"[A-Za-z0-9+/]{200,}", "", path.read_text("utf-8"))  # less the pictures
    assert not re.search(r'"stderr"|site-packages|/(home|Users|tmp|root|work)/', text)


def test_a_wrong_answer_gets_a_hint(monkeypatch, capsys):
    monkeypatch.syspath_prepend(ROOT / "notebooks")
    from exercises import check

    check("1.1", 3)
    assert capsys.readouterr().out.startswith("Not yet. Hint: ")
