import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium. Without one the test is skipped, unless CI insists on it."""
    from playwright.sync_api import Error, sync_playwright

    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    try:
        with sync_playwright() as playwright:
            yield playwright.chromium.launch(executable_path=next(filter(None, found), None))
    except Error:
        if os.environ.get("GRADWALK_REQUIRE_BROWSER"):
            raise
        pytest.skip("needs Chromium: put it on PATH, or run `playwright install chromium`")


@pytest.fixture
def page(browser):
    """A page with no network, on which any script error fails the test."""
    errors = []
    with browser.new_context(offline=True, viewport={"width": 1000, "height": 700}) as context:
        page = context.new_page()
        page.set_default_timeout(10_000)
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert errors == []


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
