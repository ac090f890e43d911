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


def lacking(what):
    """Without its browser a test is skipped, unless CI insists on it."""
    (pytest.fail if os.environ.get("GRADWALK_REQUIRE_BROWSER") else pytest.skip)(f"needs {what}")


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium."""
    from playwright.sync_api import Error, sync_playwright

    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    try:
        with sync_playwright() as playwright:
            yield playwright.chromium.launch(executable_path=next(filter(None, found), None))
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


@pytest.fixture
def page(browser):
    """A page with no network, on which any script error fails the test."""
    errors = []
    with browser.new_context(offline=True, viewport={"width": 1280, "height": 720}) as context:
        page = context.new_page()
        page.set_default_timeout(10_000)
        page.on("pageerror", lambda error: errors.append(error))
        yield page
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
