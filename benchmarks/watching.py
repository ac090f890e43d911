"""Walking a function: the transformer's page, at its own size and at ten times that."""

import inspect
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks import bare
from benchmarks.harness import duration, print_table, seconds
from engine import Value, topological_order, walk

SIZES = [{"width": 16, "length": 8}, {"width": 38, "length": 16}]

# Press each of these buttons in turn, and give the longest wait until the page has been drawn.
PRESS = """async (card, ids) => {
    const times = [];
    for (const id of ids) {
        const start = performance.now();
        card.querySelector(id).click();
        await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
        times.push((performance.now() - start) / 1000);
    }
    return Math.max(...times);
}"""
DIVE = ["#into", "#into", "#next", "#into", "#into", "#out", "#out", "#out", "#out", "#next"]


def loss_of_transformer(**size: int) -> Callable[[], Value]:
    """The function that the benchmark's training step differentiates."""
    step = bare.transformer(Value, **size)
    return inspect.getclosurevars(step).nonlocals["loss"]


def rows(page: Any, path: Path) -> Iterator[list[str]]:
    for size in SIZES:
        loss = loss_of_transformer(**size)
        count = len(topological_order(loss()))
        built = seconds(lambda loss=loss: walk(loss).save(path), rounds=1)

        start = time.perf_counter()
        page.goto(path.as_uri())
        card = page.locator("#card")
        card.evaluate(PRESS, ["#fit"], timeout=120_000)
        opened = time.perf_counter() - start

        steps = int(page.locator("#slider").get_attribute("max"))
        whole_pass = ["#next"] * steps
        dives = ["#forward", *DIVE * 7, "#backward", *DIVE * 7, ".board [data-node]", "#close"]
        waits = [duration(card.evaluate(PRESS, presses)) for presses in (whole_pass, dives)]
        megabytes = f"{path.stat().st_size / 1e6:.1f} MB"
        yield [f"{count:,}", duration(built), megabytes, duration(opened), *waits]


def main() -> None:
    from playwright.sync_api import sync_playwright

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        header = [
            "Values",
            "Built and saved",
            "Size",
            "Opens in",
            "Longest step",
            "Longest step into",
        ]
        print_table(header, rows(page, Path(folder) / "page.html"))
