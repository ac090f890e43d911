import json
import re

import matplotlib
import pytest

import engine
import nn
from engine import jit
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def anchors(page):
    """What a link calls each heading: its words in lower case, joined by hyphens."""
    prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)$", prose, re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_a_pages_examples_run_and_print_what_it_says(page, tmp_path, monkeypatch, capsys):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    scope = {"__name__": "example"}
    all_printed = ""
    for code in blocks(page, "python"):
        exec(code, scope)
        printed = capsys.readouterr().out
        promised = re.findall(r"^print\(.*\)  # (.*)$", code, re.MULTILINE)
        assert set(promised) <= set(printed.splitlines())
        all_printed += printed
    for shown in blocks(page, "text"):
        assert shown in all_printed


def test_the_sample_model_file_computes_xor_and_is_what_save_writes(tmp_path):
    [sample] = blocks(ROOT / "docs" / "model-file.md", "json")
    path = tmp_path / "xor.json"
    path.write_text(sample, "utf-8")
    model = nn.load(path)
    assert nn.predict(model, [[0, 0], [0, 1], [1, 0], [1, 1]]) == [0, 1, 1, 0]
    nn.save(model, path)
    assert json.loads(path.read_text("utf-8")) == json.loads(sample)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            assert anchor in anchors(target), f"{file}#{anchor}"


@pytest.mark.parametrize(
    "module", [engine, engine.view, jit, nn, nn.plot], ids=lambda m: m.__name__
)
def test_the_reference_has_every_public_name(module):
    reference = (ROOT / "docs" / "reference.md").read_text("utf-8")
    assert [n for n in module.__all__ if not re.search(rf"[`.]{n}[`(]", reference)] == []
