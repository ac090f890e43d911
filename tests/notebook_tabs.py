"""Using a notebook on the site as a student does, in Chromium or in Firefox."""

import json
import re
import time

from playwright.sync_api import expect

SLOWLY = {"timeout": 120_000}
FROM_THE_TOP = [("Edit", "Clear Outputs of All Cells"), ("Run", "Run All Cells")]

# Scripts to run in a notebook's page.
ERRORS = """[...document.querySelectorAll("[data-mime-type='application/vnd.jupyter.stderr']")]
    .map((error) => error.textContent)"""
LAST_CELL_HAS_RUN = """/[0-9]/.test(
    [...document.querySelectorAll(".jp-CodeCell .jp-InputPrompt")].at(-1).textContent)"""
HAS_UNSAVED_CHANGES = """() => {
    const leaving = document.createEvent("BeforeUnloadEvent");
    leaving.initEvent("beforeunload", false, true);
    dispatchEvent(leaving);
    return leaving.returnValue;
}"""
KERNEL_IS_READY = """document.querySelector(".jp-Notebook-ExecutionIndicator[data-status=idle]")
    && document.querySelector(".jp-Toolbar-kernelName")?.textContent.includes("Pyodide")"""


def open_notebook(context, address, title):
    """Follow a link on the front page, in a new tab."""
    page = context.new_page()
    page.goto(address)
    page.get_by_role("link", name=title).click()
    page.locator(".jp-Notebook h1", has_text=title).wait_for(**SLOWLY)
    return page


def wait_for_kernel(page):
    page.bring_to_front()  # behind another tab it draws once a second, which slows each click
    page.wait_for_function(KERNEL_IS_READY, **SLOWLY)


def choose(page, menu, command):
    page.bring_to_front()
    page.locator(f".lm-MenuBar-itemLabel:text-is('{menu}')").click()
    page.locator(f".lm-Menu-itemLabel:text-is('{command}')").click()


def follow(link):
    """Press a link that opens a new tab, and give that tab."""
    link.page.bring_to_front()
    with link.page.context.expect_page() as opened:
        link.click()
    return opened.value


def download(page, name):
    """The text of a file, by way of the list of files."""
    with follow(page.locator("a:text-is('Files')")) as files:
        files.get_by_text(name).click(button="right")
        with files.expect_download() as started:
            files.locator(".lm-Menu-itemLabel:text-is('Download')").click()
        return started.value.path().read_text("utf-8")


def upload(page, name, content):
    with follow(page.locator("a:text-is('Files')")) as files:
        files.get_by_text("sentences.txt").wait_for()
        with files.expect_file_chooser() as chooser:
            files.get_by_text("Upload").click()
        chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": content})
        files.locator(".jp-DirListing-item", has_text=name).wait_for()


def start(page, code):
    """Run this in a new cell at the end, and give that cell without waiting for it."""
    wait_for_kernel(page)
    cells = page.locator(".jp-Cell")
    page.locator(".jp-Notebook-footer").click()
    expect(cells.last).to_have_class(re.compile("jp-CodeCell.*jp-mod-active"))
    cells.last.locator(".cm-content").fill(code)
    page.keyboard.press("Control+Enter")
    return cells.last


def output_of(page, code):
    cell = start(page, code)
    page.wait_for_function(LAST_CELL_HAS_RUN, **SLOWLY)
    return cell.locator(".jp-OutputArea")


def run_from_the_top(page):
    wait_for_kernel(page)
    for menu, command in FROM_THE_TOP:
        choose(page, menu, command)
    page.wait_for_function(f"{LAST_CELL_HAS_RUN} || {ERRORS}.length", **SLOWLY)
    assert page.evaluate(ERRORS) == []


def wait_in_firefox(firefox, condition):
    deadline = time.monotonic() + SLOWLY["timeout"] / 1000
    while not firefox.evaluate(f"Boolean({condition})"):
        assert time.monotonic() < deadline, firefox.evaluate("document.body.innerText")
        time.sleep(0.2)


def click_in_firefox(firefox, selector, text):
    element = f"""[...document.querySelectorAll({json.dumps(selector)})]
        .find((element) => element.textContent === {json.dumps(text)})"""
    wait_in_firefox(firefox, element)
    box = json.loads(firefox.evaluate(f"JSON.stringify({element}.getBoundingClientRect())"))
    actions = [
        {"type": "pointerMove", "x": int(box["x"] + 5), "y": int(box["y"] + box["height"] / 2)},
        {"type": "pointerDown", "button": 0},
        {"type": "pointerUp", "button": 0},
    ]
    mouse = {"type": "pointer", "id": "mouse", "actions": actions}
    firefox.send("input.performActions", context=firefox.context, actions=[mouse])


def run_from_the_top_in_firefox(firefox):
    """Give the text of each error."""
    wait_in_firefox(firefox, KERNEL_IS_READY)
    for menu, command in FROM_THE_TOP:
        click_in_firefox(firefox, ".lm-MenuBar-itemLabel", menu)
        click_in_firefox(firefox, ".lm-Menu-itemLabel", command)
    wait_in_firefox(firefox, f"{LAST_CELL_HAS_RUN} || {ERRORS}.length")
    return json.loads(firefox.evaluate(f"JSON.stringify({ERRORS})"))
