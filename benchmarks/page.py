"""The live pages: the time to build a page, its size, and how fast it trains."""

import math
import random
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import nn
from benchmarks.harness import duration, print_table, seconds
from engine import Value, walk
from engine.view import Stepper
from engine.view.page.document import joined_modules
from nn.xor import X, Y, candidate

# Train for two seconds, and note each gap between frames: a click waits no longer than that.
TRAIN = """async (card) => {
    const gaps = [], start = performance.now();
    card.querySelector("#train").click();
    for (let last = start; last - start < 2000; ) {
        await new Promise(requestAnimationFrame);
        gaps.push(performance.now() - last);
        last = performance.now();
    }
    card.querySelector("#train").click();
    const steps = Number(card.querySelector("#steps").textContent.replace(",", ""));
    const seconds = (performance.now() - start) / 1000;
    return [steps / seconds, gaps.length / seconds, Math.max(...gaps) / 1000];
}"""

# The time of a step with no drawing and no pacing: the best of several rounds.
STEP = """(lab) => {
    const { trainer } = new State(lab), times = [];
    for (let round = 0; round < 10; round++) {
        const start = performance.now();
        for (let step = 0; step < 200; step++) trainer.step();
        times.push((performance.now() - start) / 200 / 1000);
    }
    return Math.min(...times);
}"""
# Choose each depth in turn, and wait until it is on the screen.
SWITCH = """async (menu) => {
    const times = [];
    for (const { value } of [...menu.options].reverse()) {
        const start = performance.now();
        menu.value = value;
        menu.dispatchEvent(new Event("input"));
        await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
        times.push((performance.now() - start) / 1000);
    }
    return Math.max(...times);
}"""


def ring(count: int, seed: int = 0) -> tuple[list[list[float]], list[int]]:
    rng = random.Random(seed)
    points = [[rng.uniform(-2, 2), rng.uniform(-2, 2)] for _ in range(count)]
    return points, [int(math.hypot(*point) < 1.5) for point in points]


def chain(length: int) -> Callable[[], Stepper]:
    y = x = Value(0.5)
    for _ in range(length // 2):
        y = (y * x).tanh()
    return lambda: walk(y)


def one_example(sizes: list[int]) -> Callable[[], Stepper]:
    loss = nn.cross_entropy(nn.MLP(2, sizes, seed=0)([1, -0.5]), 1)
    return lambda: walk(loss)


def playground(sizes: list[int], *data: object) -> Callable[[], Stepper]:
    return lambda: nn.playground(nn.MLP(2, sizes, seed=0), *data, lr=0.5)


def lab() -> Stepper:
    activations = ["tanh", "relu", "sigmoid", "linear"]
    choices = {"layers": [1, 2, 3, 4, 6], "units": [8, 6, 4, 2, 1], "activation": activations}
    return nn.lab(candidate, {f"ring {i}": ring(200, i) for i in range(5)}, choices)


LAB = "`lab`, 100 networks of up to 6 layers of 8, and 5 data sets of 200 rows"
WALKS = {
    "`walk`, 20 operations": chain(20),
    "`walk`, 200 operations": chain(200),
    "`walk`, 2-8-2 (42 parameters)": one_example([8, 2]),
    "`walk`, 2-18-18-2 (434)": one_example([18, 18, 2]),
}
PLAYGROUNDS = {
    "`playground`, 2-8-2 on XOR": playground([8, 2], X, Y),
    "`playground`, 2-18-18-2 on 40 rows": playground([18, 18, 2], *ring(40)),
    "`playground`, 2-16-16-2 on 200 rows": playground([16, 16, 2], *ring(200)),
}


def building(path: Path) -> Iterator[list[str]]:
    for name, build in (WALKS | PLAYGROUNDS | {LAB: lab}).items():
        time = seconds(lambda build=build: build().save(path), rounds=1 if build is lab else 5)
        yield [name, duration(time), f"{path.stat().st_size / 1000:.0f} kB"]


def training(page: Any, path: Path) -> Iterator[list[str]]:
    for name, build in PLAYGROUNDS.items():
        build().save(path)
        page.goto(path.as_uri())
        steps, frames, gap = page.locator("#card").evaluate(TRAIN)
        yield [name, f"{steps:.0f}", f"{frames:.0f}", duration(gap)]


def unpaced_step(page: Any) -> float:
    script = joined_modules("training/state.js").removesuffix("})();") + f"return {STEP}; }})()"
    return page.evaluate(script, playground([8, 8, 2], *ring(250))().page["lab"])


def waits(page: Any, path: Path) -> Iterator[list[str]]:
    yield ["an unpaced full-batch step, 2-8-8-2 on 250 rows", duration(unpaced_step(page))]
    lab().save(path)
    page.goto(path.as_uri())
    yield ["the slowest switch in that lab", duration(page.get_by_label("layers").evaluate(SWITCH))]


def main() -> None:
    from playwright.sync_api import sync_playwright

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder) / "page.html"
        print_table(["Page", "Built and saved", "Size"], building(path))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        header = ["Training in Chromium", "Steps a second", "Frames a second", "Longest frame"]
        print_table(header, training(page, path))
        print_table(["In Chromium", "Time"], waits(page, path))
