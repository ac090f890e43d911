"""The page in the places where it is shown: notebooks, their exports, frames and bare browsers."""

import base64
import html
import json
import os
import re
import sys

import nbformat
import pytest
from nbconvert import HTMLExporter, LatexExporter, MarkdownExporter
from nbconvert.filters import markdown2html
from playwright.sync_api import expect

from tests.browsers import running
from tests.conftest import ROOT
from tests.pages import example, inside, network, press


def notebook(stepper, count=1, source="walk(L)"):
    from IPython.core.formatters import DisplayFormatter

    data, _ = DisplayFormatter().format(stepper)
    output = nbformat.v4.new_output(
        "display_data", {**data, "image/png": encoded(data["image/png"])}
    )
    cells = [nbformat.v4.new_code_cell(source, outputs=[output]) for _ in range(count)]
    return nbformat.v4.new_notebook(cells=cells)


def encoded(png):
    return png if isinstance(png, str) else base64.b64encode(png).decode()


def show(page, tmp_path, text):
    (tmp_path / "host.html").write_text(f'<!doctype html><meta charset="utf-8">{text}', "utf-8")
    page.goto((tmp_path / "host.html").as_uri())


def test_without_scripts_a_picture_a_table_and_a_word_remain(browser, tmp_path):
    example().save(tmp_path / "walk.html")
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto((tmp_path / "walk.html").as_uri())
        assert page.locator("img").bounding_box()["width"] > 300
        expect(page.get_by_text("trust the notebook")).to_be_visible()
        page.get_by_text("The steps").click()
        assert page.get_by_role("row").last.inner_text().split("\t") == ["L", "c · e", "-10", "1"]


@pytest.mark.parametrize("export", ["html", "markdown"])
def test_two_in_an_exported_notebook_keep_apart(page, tmp_path, export):
    exporter = HTMLExporter() if export == "html" else MarkdownExporter()
    text, _ = exporter.from_notebook_node(notebook(example(), 2))
    show(page, tmp_path, text if export == "html" else markdown2html(text))
    first, second = page.locator(".gradwalk-stepper").all()
    press(second, "Next")
    page.keyboard.press("ArrowRight")
    expect(first.locator("#count")).to_have_text("0 / 10")
    expect(second.locator("#count")).to_have_text("2 / 10")


def test_latex_gets_a_plain_image():
    book = notebook(example())
    text, resources = LatexExporter().from_notebook_node(book)
    [(name, image)] = resources["outputs"].items()
    assert name in text and image.startswith(b"\x89PNG")


@pytest.mark.parametrize("width", [400, 740])
def test_all_of_it_shows_in_a_frame_400_pixels_high(page, tmp_path, width):
    inner = html.escape(f"<!doctype html>{example()._repr_html_()}")
    show(page, tmp_path, f'<iframe width="{width}" height="400" srcdoc="{inner}"></iframe>')
    frame = page.frame_locator("iframe")
    press(frame, "Next", 7)
    for selector in ("#card", "#next", "#frame"):
        assert inside(frame.locator(selector), page.locator("iframe"))
    assert inside(frame.locator(".chain"), frame.locator("#speech"))


@pytest.mark.parametrize("light", ["white", "oklch(0.95 0.01 250)", "color(srgb 1 1 1)"])
def test_it_follows_its_hosts_theme(page, tmp_path, light):
    show(page, tmp_path, network([2, 2])._repr_html_())
    expect(page.locator("#card")).to_have_css("color-scheme", "light")
    page.evaluate(f"document.body.style.color = '{light}'")
    expect(page.locator("#card")).to_have_css("color-scheme", "dark")


@pytest.mark.parametrize("doctype", ["<!doctype html>", ""])  # marimo gives none
@pytest.mark.usefixtures("own_tab")
def test_a_frame_that_fits_its_content_gets_the_full_height_and_its_theme(page, tmp_path, doctype):
    fill = """(text) => {
        const frame = document.querySelector("iframe"), inner = frame.contentDocument;
        inner.write(text);
        inner.close();
        const root = inner.documentElement;
        new ResizeObserver(() => {
            if (root.scrollHeight > root.clientHeight) frame.height = root.scrollHeight;
        }).observe(inner.body);
    }"""
    page.clock.install()
    show(page, tmp_path, '<iframe width="900" height="400"></iframe>')
    page.evaluate(fill, doctype + network([8, 2])._repr_html_())
    card = page.frame_locator("iframe").locator("#card")
    expect(card).to_have_css("height", "680px")
    page.clock.run_for(5000)
    page.evaluate("document.body.style.color = 'oklch(0.95 0 0)'")
    expect(card).to_have_css("color-scheme", "dark")
    assert card.bounding_box()["height"] == 680 and inside(card, page.locator("iframe"))


@pytest.fixture
def lab(browser, tmp_path):
    """A running JupyterLab that holds a notebook which was saved by someone else."""
    source = "from engine import Value, walk\na, b = Value(3), Value(2)\nwalk(a * b + a)"
    book = notebook(example(), source=source)
    book.cells.append(nbformat.v4.new_code_cell("'the next cell'"))
    book.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(book, tmp_path / "book.ipynb")
    homes = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    env = {**os.environ, "PYTHONPATH": str(ROOT), **{name: str(tmp_path / name) for name in homes}}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"]
    command += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    pattern = r"(http://127\.0\.0\.1:\d+/lab\?token=\w+)\s"
    with (
        running(command, tmp_path / "log", pattern, cwd=tmp_path, env=env) as address,
        browser.new_context(viewport={"width": 1280, "height": 720}) as context,
    ):
        page = context.new_page()
        page.goto(address.replace("/lab?", "/lab/tree/book.ipynb?"))
        yield page


def test_in_a_running_jupyterlab(lab, tmp_path):
    slowly = {"timeout": 60_000}
    expect(lab.get_by_text("trust the notebook")).to_be_visible(**slowly)
    expect(lab.get_by_text("| Idle")).to_be_visible(**slowly)
    cells = lab.locator(".jp-Notebook .jp-Cell")
    cells.first.locator(".cm-content").click()
    lab.keyboard.press("Control+Enter")
    expect(lab.locator("#count")).to_have_text("0 / 8", **slowly)

    # The stepper has the plain keys: none of these moves to another cell, or makes a heading.
    press(lab.locator("#card"), "Next")
    for key in ("ArrowRight", "ArrowDown", "ArrowUp"):
        lab.keyboard.press(key)
    lab.get_by_role("textbox", name="b", exact=True).click(click_count=3)
    lab.keyboard.type("12\n")
    expect(lab.locator("#speech")).to_contain_text("36 + 3 = 39")
    expect(cells.first).to_have_class(re.compile("jp-CodeCell.*jp-mod-active"))

    # In a field the editing chords edit it, also after a click on a button.
    field = lab.get_by_role("textbox", name="b", exact=True)
    for chord, number in (("Control+Backspace", "7"), ("Control+a", "0.5")):
        press(lab.locator("#card"), "Previous")
        field.click()
        for key in ("End", chord):
            lab.keyboard.press(key)
        lab.keyboard.type(number)
        expect(field).to_have_value(number)
    expect(cells).to_have_count(2)

    # JupyterLab has the other chords.
    press(lab.locator("#card"), "Next")
    with lab.expect_response(
        lambda response: response.request.method == "PUT" and "book.ipynb" in response.url
    ):
        lab.keyboard.press("Control+s")
    assert (
        json.loads((tmp_path / "book.ipynb").read_text("utf-8"))["cells"][0]["execution_count"] == 1
    )
    lab.keyboard.press("Shift+Enter")
    expect(cells.first.locator(".jp-InputPrompt")).to_have_text("[2]:", **slowly)

    # A function that is defined in a cell has its source in the page.
    cells.last.locator(".cm-content").fill(
        "def f(xs):\n    squares = [x * x for x in xs]\n    return sum(squares)\n"
        "walk(f, [1, 2, 3], detail='variables')"
    )
    lab.keyboard.press("Control+Enter")
    press(cells.last.locator("#card"), "Next")
    expect(lab.locator(".marked code")).to_have_text("squares = [x * x for x in xs]")
    expect(lab.locator(".marked data")).to_have_text(["1", "4", "9"])

    # A lab unpacks itself in a notebook too, and its fields have the digits.
    cells.last.locator(".cm-content").fill(
        "import nn; from nn.xor import X, Y; "
        "nn.lab(lambda units: nn.MLP(2, [units, 2]), {'XOR': (X, Y)}, {'units': [4, 1]})"
    )
    lab.keyboard.press("Control+Enter")
    card = lab.locator("#card.lab")
    card.get_by_label("units", exact=True).select_option("1", **slowly)
    press(card, "Settings")
    card.get_by_label("batch size").press_sequentially("2")
    press(card, "One step")
    expect(card.get_by_label("batch size")).to_have_value("2")
    expect(card.locator("#steps")).to_have_text("1")
    assert "units" not in lab.url

    for menu in ("Settings", "Theme", "JupyterLab Dark"):
        lab.locator(".lm-MenuBar-itemLabel, .lm-Menu-itemLabel").get_by_text(
            menu, exact=True
        ).click()
    expect(card).to_have_css("color-scheme", "dark", **slowly)
