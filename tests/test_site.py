"""The static site, served locally to a browser that can reach nothing else."""

import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.browsers import running
from tests.conftest import ROOT, lacking

SLOWLY = {"timeout": 120_000}


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    if not shutil.which("npm"):
        lacking("npm on PATH")
    host = tmp_path_factory.mktemp("host")
    script = ROOT / "notebooks" / "build_site.py"
    subprocess.run([sys.executable, script, host / "any" / "path"], check=True)
    server = [sys.executable, "-u", "-m", "http.server", "0", "--bind", "127.0.0.1", "-d", host]
    with running(server, host / "log", r"(http://127\.0\.0\.1:\d+)/") as root:
        yield f"{root}/any/path/"


@pytest.fixture
def front(browser, address):
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        strays = []
        context.route(
            lambda url: not url.startswith(address),
            lambda route: (strays.append(route.request.url), route.abort()),
        )
        page = context.new_page()
        page.goto(address)
        yield page
    assert [url for url in strays if not url.endswith("favicon.ico")] == []


def test_the_front_page_trains(front):
    front.get_by_label("data").select_option("circle")
    front.get_by_label("features").select_option("squares and product")
    front.get_by_label("depth").select_option("0")
    front.get_by_role("button", name="Train").click()
    expect(front.get_by_text("120 of 120")).to_be_visible(**SLOWLY)


def run_from_the_top(page, title, more):
    """Open a notebook by its link, and run it all, and then `more` in a new cell."""
    page.get_by_role("link", name=title).click()
    expect(page.get_by_text("Python (Pyodide) | Idle")).to_be_visible(**SLOWLY)
    for menu, command in [("Edit", "Clear Outputs of All Cells"), ("Run", "Run All Cells")]:
        page.get_by_role("menuitem", name=menu, exact=True).click()
        page.get_by_role("menuitem", name=command, exact=True).click()
    page.get_by_text("Click to add a cell.").click()
    page.locator(".jp-Cell.jp-mod-active .cm-content").fill(f"{more}; print('all', 'run')")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("all run", exact=False).last).to_be_visible(**SLOWLY)
    expect(page.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)
    return page.get_by_alt_text("A computation graph")


def test_notebook_1_runs_with_its_pictures_and_fit_gives_no_warning(front):
    fit = "import nn; nn.fit(nn.MLP(2, [4, 2], seed=0), nn.xor.X, nn.xor.Y, progress=True)"
    pictures = run_from_the_top(front, "1. Values", fit)
    assert pictures.evaluate_all("images => images.filter((i) => i.naturalWidth).length") == 6
    expect(front.locator("#count")).to_have_count(1)
    expect(front.get_by_text("step 5: 0.693147180560")).to_have_count(1)


def test_a_function_is_watched_in_the_browsers_python(front):
    f = "def f(xs):\n    squares = [x * x for x in xs]\n    return sum(squares)\n"
    show = "from engine import walk; display(walk(f, [1, 2, 3], detail='variables'))"
    run_from_the_top(front, "6. Build", f + show)
    front.get_by_role("button", name="Next", exact=True).click()
    expect(front.locator(".marked code")).to_have_text("squares = [x * x for x in xs]")
    expect(front.locator(".marked data")).to_have_text(["1", "4", "9"])


def test_notebook_6_runs_with_its_picture(front):
    pictures = run_from_the_top(
        front, "6. Build", "check('6.1', lambda a, b: (1, 1), lambda a, b: (b, a))"
    )
    assert pictures.evaluate_all("images => images.filter((i) => i.naturalWidth).length") == 1
    expect(front.locator(".jp-OutputArea").last).to_contain_text("Correct.")
