import re

import matplotlib
import pytest

import engine
import nn
from engine import jit
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_a_pages_examples_run_and_print_what_their_comments_say(
    page, tmp_path, monkeypatch, capsys
):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    scope = {"__name__": "example"}
    for code in examples(page):
        exec(code, scope)
        promised = re.findall(r"^print\(.*\)  # (.*)$", code, re.MULTILINE)
        assert set(promised) <= set(capsys.readouterr().out.splitlines())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


@pytest.mark.parametrize(
    "module", [engine, engine.view, jit, nn, nn.plot], ids=lambda m: m.__name__
)
def test_the_reference_has_every_public_name(module):
    reference = (ROOT / "docs" / "reference.md").read_text("utf-8")
    assert [n for n in module.__all__ if not re.search(rf"[`.]{n}[`(]", reference)] == []
