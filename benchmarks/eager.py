"""Plain gradwalk beside micrograd, both running the same hand-written code."""

import random
import time
import tracemalloc
from collections.abc import Callable, Iterator
from typing import Any

from benchmarks.harness import duration, in_fresh_process, print_table, seconds

NETWORKS = [([2, 16, 16, 1], 100), ([64, 32, 10], 32), ([2, 4, 2], 4), ([13, 50, 3], 20)]


def expression(library: str) -> float:
    if library == "micrograd":
        from micrograd.engine import Value
    else:
        from engine import Value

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


def fit_step(sizes: list[int], rows: int) -> float:
    """The same step, left to `fit`."""
    import nn

    model = nn.MLP(sizes[0], sizes[1:], "relu", seed=0)
    optimizer = nn.SGD(model.parameters(), 1e-4)
    X, Y = points(rows, sizes[0]), points(rows, sizes[-1])
    return seconds(lambda: nn.fit(model, X, Y, loss=nn.mse, optimizer=optimizer, epochs=10)) / 10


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
    def beside(theirs: float, ours: float) -> str:
        return f"{duration(ours)} ({theirs / ours:.3g}×)"

    libraries = ("micrograd", "gradwalk")
    theirs, ours = (in_fresh_process(__name__, "expression", name) for name in libraries)
    yield ["25-operation expression", duration(theirs), beside(theirs, ours), "", ""]
    for sizes, rows in NETWORKS:
        theirs, ours = (in_fresh_process(__name__, "network", n, sizes, rows) for n in libraries)
        yield [
            f"{'-'.join(map(str, sizes))} step, {rows} rows",
            duration(theirs[0]),
            beside(theirs[0], ours[0]),
            beside(theirs[0], in_fresh_process(__name__, "fit_step", sizes, rows)),
            f"{theirs[1] / 1e6:.3g} MB against {ours[1] / 1e6:.2g} MB",
        ]


def main() -> None:
    header = ["Work", "micrograd", "gradwalk, same loop", "gradwalk, `fit`", "Peak memory, loop"]
    print_table(header, comparisons())
    size = in_fresh_process(__name__, "chain", 1_000_000)
    print(f"\nA chain of 1,000,000 additions peaks at {size:.0f} bytes a node, backward included.")
