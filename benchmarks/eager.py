"""Plain gradwalk beside micrograd and a 40-line engine, all running the same hand-written code."""

import importlib
import random
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from typing import Any

from benchmarks import bare
from benchmarks.harness import duration, in_fresh_process, print_table, seconds

NETWORKS = [([2, 16, 16, 1], 100), ([64, 32, 10], 32), ([2, 4, 2], 4), ([13, 50, 3], 20)]
BARE = {
    "transformer step, 4,192 weights, in bare `*` and `+`": ["transformer"],
    "recurrent step, 1,120 weights, the same": ["recurrent"],
    "recurrent step, 232 weights, the same": ["recurrent", 4, 3],
}
ENGINES = {"gradwalk": "engine", "slotted": "benchmarks.slotted", "micrograd": "micrograd.engine"}


def value_class(library: str) -> Any:
    sys.setrecursionlimit(20_000)  # both peers sort a graph by recursion
    return importlib.import_module(ENGINES[library]).Value


def in_bare_operators(library: str, model: str, *sizes: int) -> float:
    return seconds(getattr(bare, model)(value_class(library), *sizes), budget=3)


def expression(library: str) -> float:
    Value = value_class(library)

    def work() -> None:  # 25 operations
        a, b, c = Value(1.5), Value(-2.0), Value(0.5)
        d = a * b + c
        e = (d - a) / b
        f = (e * e + 1).relu()
        g = f**2 - 3 * c
        h = (g + d) * (a - c)
        i = (-h).relu() + h / 4
        j = i * b + e * f
        ((j - g) ** 2 / (c + 2) + a).backward()

    return seconds(work)


def training_step(library: str, sizes: list[int], rows: int) -> Callable[[], None]:
    """One step of descent on squared error, with ReLU units: all that micrograd has."""
    random.seed(0)
    model: Any
    if library == "micrograd":
        from micrograd.nn import MLP

        model = MLP(sizes[0], sizes[1:])
    elif library == "slotted":
        model = bare.MLP(value_class(library), sizes)
    else:
        import nn

        model = nn.MLP(sizes[0], sizes[1:], "relu")
    X, Y = points(rows, sizes[0]), points(rows, sizes[-1])

    def error(outputs: Any, targets: list[float]) -> Any:
        outputs = outputs if isinstance(outputs, list) else [outputs]
        return sum((y - t) ** 2 for y, t in zip(outputs, targets, strict=True))

    def step() -> None:
        loss = sum(error(model(x), targets) for x, targets in zip(X, Y, strict=True)) / rows
        model.zero_grad()
        loss.backward()
        for p in model.parameters():
            p.data -= 1e-4 * p.grad

    return step


def points(rows: int, size: int) -> list[list[float]]:
    rng = random.Random(size)
    return [[rng.uniform(-1, 1) for _ in range(size)] for _ in range(rows)]


def peak_bytes(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def network(library: str, sizes: list[int], rows: int) -> tuple[float, int]:
    step = training_step(library, sizes, rows)
    return seconds(step, rounds=3), peak_bytes(step)


def chain(nodes: int) -> float:
    from engine import Value

    def work() -> None:
        x = one = Value(1.0)
        for _ in range(nodes):
            x = x + one
        x.backward()

    return peak_bytes(work) / nodes


def xor(seeds: int) -> tuple[int, float]:
    """How many seeds learn XOR, and the longest that one took."""
    import nn

    solved, slowest = 0, 0.0
    for seed in range(seeds):
        start = time.perf_counter()
        model, history = nn.xor.train(seed)
        slowest = max(slowest, time.perf_counter() - start)
        solved += nn.predict(model, nn.xor.X) == nn.xor.Y and history.loss[-1] < 0.05
    return solved, slowest


def comparisons() -> Iterator[list[str]]:
    def row(name: str, ours: float, *peers: float) -> list[str]:
        return [name, duration(ours), *(f"{duration(t)} ({t / ours:.3g}×)" for t in peers)]

    times = [in_fresh_process(__name__, "expression", name) for name in ENGINES]
    yield [*row("25-operation expression", *times), ""]
    for sizes, rows in NETWORKS:
        found = [in_fresh_process(__name__, "network", name, sizes, rows) for name in ENGINES]
        times, peaks = zip(*found, strict=True)
        memory = " / ".join(f"{peak / 1e6:.3g}" for peak in peaks)
        yield [*row(f"{'-'.join(map(str, sizes))} step, {rows} rows", *times), memory]
    for name, model in BARE.items():  # micrograd has no exp, log or tanh
        times = [
            in_fresh_process(__name__, "in_bare_operators", n, *model) for n in list(ENGINES)[:2]
        ]
        yield [*row(name, *times), "", ""]


def main() -> None:
    print_table(["Work", "gradwalk", "40-line engine", "micrograd", "Peak MB"], comparisons())
    size = in_fresh_process(__name__, "chain", 1_000_000)
    print(f"\nA chain of 1,000,000 additions peaks at {size:.0f} bytes a node, backward included.")
