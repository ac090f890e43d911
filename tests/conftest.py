import os
import shutil
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import settings

from tests.browsers import Firefox, Reader, WebKit, running

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

NO_GPU = ["--disable-gpu", "--disable-software-rasterizer"]  # emulating one only costs time


def lacking(what):
    """Without its browser a test is skipped, unless CI insists on it."""
    (pytest.fail if os.environ.get("GRADWALK_REQUIRE_BROWSER") else pytest.skip)(f"needs {what}")


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium."""
    from playwright.sync_api import Error, sync_playwright

    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    program = next(filter(None, found), None)
    try:
        with sync_playwright() as playwright:
            yield playwright.chromium.launch(executable_path=program, args=NO_GPU)
    except Error as error:
        lacking(f"Chromium: put it on PATH, or run `playwright install chromium` ({error})")


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    from websocket import create_connection

    if not (program := shutil.which("firefox") or shutil.which("firefox-esr")):
        lacking("Firefox on PATH")
    profile = tmp_path_factory.mktemp("firefox")
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with (
        running(command, profile / "log", r"listening on (ws://\S+)\s") as address,
        closing(create_connection(f"{address}/session", 60, suppress_origin=True)) as channel,
    ):
        yield Firefox(channel)


@pytest.fixture(scope="module")
def webkit(tmp_path_factory):
    """WebKitGTK has no headless mode, so it gets a screen that nobody sees."""
    if not (shutil.which("WebKitWebDriver") and shutil.which("Xvfb")):
        lacking("WebKitWebDriver and Xvfb on PATH")
    logs = tmp_path_factory.mktemp("webkit")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    screen = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp"]
    with running(screen, logs / "screen", r"(?m)^(\d+)$") as display:
        env = {**os.environ, "DISPLAY": f":{display}", "HOME": str(logs)}
        with (
            running(["WebKitWebDriver", f"--port={port}"], logs / "driver", "()", env=env),
            closing(WebKit(f"http://127.0.0.1:{port}")) as driven,
        ):
            yield driven


def new_tab(browser):
    with browser.new_context(offline=True) as context:
        context.set_default_timeout(10_000)
        yield context.new_page()


own_tab = pytest.fixture(new_tab, name="own_tab")
shared_tab = pytest.fixture(new_tab, name="shared_tab", scope="module")


@pytest.fixture
def page(request):
    """A page with no network, on which any script error fails the test.

    A new tab costs more than most tests do. One that changes more than its size needs `own_tab`.
    """
    page = request.getfixturevalue("own_tab" if "own_tab" in request.fixturenames else "shared_tab")
    errors = []
    page.set_viewport_size({"width": 1280, "height": 720})
    page.on("pageerror", note := lambda error: errors.append(error))
    yield page
    page.remove_listener("pageerror", note)
    page.mouse.move(0, 0)
    page.goto("about:blank")
    assert errors == []


@pytest.fixture
def visit(page, tmp_path):
    """Save a stepper or a playground, and open it in Chromium."""

    def visit(stepper):
        Reader(page, tmp_path).open(stepper)
        return page

    return visit


@pytest.fixture(params=["page", "firefox"], ids=["chromium", "firefox"])
def reader(request, tmp_path):
    return Reader(request.getfixturevalue(request.param), tmp_path)


ROOT = Path(__file__).parent.parent


@pytest.fixture
def python(tmp_path):
    """Run a new Python in an empty folder, expect a quiet success, and give its output."""

    def run(*arguments, **environment):
        done = subprocess.run(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": str(ROOT), "PYTHONUTF8": "1", **environment},
            capture_output=True,
            encoding="utf-8",
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run
