"""`walk` and `nn.playground`: the time to build a page, its size, and how fast it trains."""

import math
import random
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import nn
from benchmarks.harness import duration, print_table, seconds
from engine import Value, walk
from engine.view import Stepper
from nn.xor import X, Y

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


def ring(count: int) -> tuple[list[list[float]], list[int]]:
    rng = random.Random(0)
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
    for name, build in (WALKS | PLAYGROUNDS).items():
        time = seconds(lambda build=build: build().save(path))
        yield [name, duration(time), f"{path.stat().st_size / 1000:.0f} kB"]


def training(path: Path) -> Iterator[list[str]]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        for name, build in PLAYGROUNDS.items():
            build().save(path)
            page.goto(path.as_uri())
            steps, frames, gap = page.locator("#card").evaluate(TRAIN)
            yield [name, f"{steps:.0f}", f"{frames:.0f}", duration(gap)]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "page.html"
        print_table(["Page", "Built and saved", "Size"], building(path))
        header = ["Training in Chromium", "Steps a second", "Frames a second", "Longest frame"]
        print_table(header, training(path))
