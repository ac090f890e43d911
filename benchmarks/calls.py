"""Every other public call, on a usual input and on one ten times the size."""

import copy
import io
import pickle
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import nn
from benchmarks import slotted
from benchmarks.eager import points
from benchmarks.harness import duration, in_fresh_process, print_table, seconds
from benchmarks.native import whole_process
from engine import (
    Value,
    backward_steps,
    draw,
    explain,
    grad,
    gradcheck,
    jacobian,
    jit,
    total,
    value_and_grad,
    walk,
)
from nn.xor import X, Y

Work = Callable[[], object]


def chain(nodes: int, x: Value | None = None) -> Value:
    y = x = Value(1) if x is None else x
    for _ in range(nodes // 2):
        y = (y * x).tanh()
    return y


def recurrence(xs: list[Value], w: Value) -> Value:
    h = Value(0)
    for x in xs:
        h = (w * h + x).tanh()
    return h


class NextWord(nn.Module):
    def __init__(self, words: int) -> None:
        self.embed, self.out = nn.Embedding(words, 3, seed=0), nn.Layer(6, words, "linear", seed=0)

    def __call__(self, tokens: Any) -> list[Value]:
        return self.out(self.embed(tokens[0]) + self.embed(tokens[1]))


def plotted(plot: Callable[..., object], *arguments: Any) -> Work:
    def work() -> None:
        figure = Figure()
        plot(*arguments, ax=figure.subplots())
        figure.savefig(io.BytesIO())

    return work


def calls(k: int, folder: Path) -> Iterator[tuple[str, Work]]:
    leaf = Value(1)
    graph, small = chain(10_000 * k, leaf), chain(6 * k)
    yield "operators, 10,000 nodes", lambda: chain(10_000 * k)
    yield "`backward`, 10,000 nodes", graph.backward
    yield "`backward_steps`, 10,000 nodes", lambda: backward_steps(graph)
    yield "`grad`, 10,000 nodes", lambda: grad(lambda x: chain(10_000 * k, x))(1.0)
    yield "`grad(grad)`, 1,000 nodes", lambda: grad(grad(lambda x: chain(1000 * k, x)))(1.0)
    squares = value_and_grad(lambda xs: sum(x * x for x in xs))
    yield "`value_and_grad`, 1,000 inputs", lambda: squares([0.5] * 1000 * k)
    spread = jacobian(lambda xs: [(xs[0] * i + xs[1]).sin() for i in range(1000 * k)])
    yield "`jacobian`, 1,000 outputs of 2 inputs", lambda: spread([0.5, 0.1])
    hessian = jacobian(grad(lambda xs: total(a * b for a, b in pairwise(xs)).tanh()))
    yield "a Hessian, 10 inputs", lambda: hessian([0.1] * 10 * k)
    yield "`deepcopy`, 10,000 nodes", lambda: copy.deepcopy(graph)
    yield "`pickle`, 10,000 nodes", lambda: pickle.dumps(graph)
    yield "`explain`, 10,000 nodes", lambda: str(explain(graph, leaf))
    yield "`draw` to SVG, 10,000 nodes", lambda: draw(graph).svg
    yield "`walk` to HTML, 6 nodes", lambda: walk(small)._repr_html_()
    yield "`gradcheck`, 3 inputs", lambda: gradcheck(lambda *xs: total(xs).tanh(), [0.1] * 3 * k)
    theirs = [slotted.Value(0.1) for _ in range(30 * k)]
    yield (
        "`gradcheck`, another engine's 30",
        lambda: gradcheck(lambda *xs: sum(xs[1:], xs[0]), theirs),
    )

    xs, w = [0.1] * 200 * k, Value(0.5)
    yield "`draw` of a function, 200 passes", lambda: draw(recurrence, xs, w).svg
    yield "`walk` of it, to HTML", lambda: walk(recurrence, xs, w)._repr_html_()
    yield "`explain` of it", lambda: str(explain(lambda: recurrence(list(map(Value, xs)), w), w))
    yield "`backward_steps` of it", lambda: backward_steps(recurrence, xs, w)
    names = [f"w{i}" for i in range(20 * k)]
    pairs, nexts = [[i, i // 2] for i in range(20 * k)], list(range(20 * k))
    reader, with_words = NextWord(20 * k), {"classes": names, "tokens": names, "code": True}
    yield (
        "`playground` with its code, 20 words",
        lambda: nn.playground(reader, pairs, nexts, **with_words)._repr_html_(),
    )

    model, rows, y = nn.MLP(2, [16, 16, 2], seed=0), points(1000 * k, 2), [0, 1] * 500 * k
    yield "`fit`, an epoch of 1,000 rows", lambda: nn.fit(model, rows, y, epochs=1, progress=False)
    yield "`diagnose`, 1,000 rows", lambda: nn.diagnose(model, rows, y)
    yield "`predict`, 1,000 rows", lambda: nn.predict(model, rows)
    yield "`predict(jit=True)`, 1,000 rows", lambda: nn.predict(model, rows, jit=True)
    yield "`jit.value_and_grad`, 1,000 rows", lambda: jit.value_and_grad(lambda a, b: a * b, rows)
    some = rows[: 20 * k], y[: 20 * k]
    yield "`playground` to HTML, 20 rows", lambda: nn.playground(model, *some)._repr_html_()
    menu = {"seed": range(5 * k)}
    yield (
        "`lab` to HTML, 5 networks",
        lambda: nn.lab(partial(nn.MLP, 2, [8, 2]), {"XOR": (X, Y)}, menu)._repr_html_(),
    )

    wide, path = nn.MLP(64, [32 * k, 10], seed=0), folder / "model.json"
    yield "`MLP`, 2,410 parameters", lambda: nn.MLP(64, [32 * k, 10])
    yield "`Adam.step`, the same", nn.Adam(wide.parameters()).step
    yield "`zero_grad`, the same", wide.zero_grad
    yield "recording, the same", lambda: nn.fit(wide, points(8, 64), y[:8], epochs=1, jit=True)
    yield "`save`, the same", lambda: nn.save(wide, path)
    yield "`load`, the same", lambda: nn.load(path)
    keeper = nn.Module()
    keeper.centres, keeper.w = points(1000 * k, 10), Value(0)
    yield "`save`, 10,000 plain floats", lambda: nn.save(keeper, path)
    yield "`load`, those floats", lambda: nn.load(path, into=keeper)
    yield "`plot.network`, 2,410 parameters", plotted(nn.plot.network, wide)

    yield "`plot.history`, 1,000 epochs", plotted(nn.plot.history, nn.History([1.0] * 1000 * k))
    yield "`plot.hidden_space`, 1,000 rows", plotted(nn.plot.hidden_space, model, rows, y)
    yield "`plot.decision_boundary`, 1,000 rows", plotted(nn.plot.decision_boundary, model, rows, y)
    table, words = nn.Embedding(50 * k, 6, seed=0), [f"w{i}" for i in range(50 * k)]
    yield "`plot.embedding`, 50 words", plotted(nn.plot.embedding, table, words)
    yield (
        "`plot.training`, 3 frames",
        lambda: nn.plot.training(nn.MLP(2, [2, 2]), X, Y, frames=3 * k),
    )


def once(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def jobs() -> Iterator[list[str]]:
    solved, slowest = in_fresh_process("benchmarks.eager", "xor", 1000)
    yield ["`nn.xor.train`, 1,000 seeds", f"{solved:,} solved; the slowest in {duration(slowest)}"]

    pixels, digits = load_digits(return_X_y=True)
    train, test, y, y_test = train_test_split(pixels / 16, digits, test_size=0.2, random_state=0)
    model = nn.MLP(64, [32, 10], seed=0)
    t, _ = once(lambda: nn.fit(model, train, y, epochs=6, batch_size=32, seed=0, progress=False))
    score = nn.accuracy(model, test, y_test)
    yield ["Digits, 64-32-10, 6 epochs, no jit", f"{score:.1%} held out, in {duration(t)}"]

    t = seconds(plotted(nn.plot.decision_boundary, nn.MLP(2, [16, 16, 2]), X, Y), rounds=2)
    yield ["A default `decision_boundary` of 2-16-16-2, drawn", duration(t)]
    t = seconds(lambda: nn.plot.training(nn.MLP(2, [8, 2], seed=0), X, Y), rounds=2)
    yield ["A default `plot.training` of XOR", duration(t)]
    bare, ours = (min(whole_process(c) for _ in range(5)) for c in ("pass", "import engine, nn"))
    yield ["`import engine, nn`", duration(ours - bare)]


def main() -> None:
    print_table(["Job", "Result"], jobs())
    with tempfile.TemporaryDirectory() as folder:
        usual, large = (
            {name: seconds(work, 0.3, rounds=2) for name, work in calls(k, Path(folder))}
            for k in (1, 10)
        )
    rows = ([n, duration(t), duration(large[n]), f"{large[n] / t:.1f}×"] for n, t in usual.items())
    print_table(["Call", "Time", "Ten times the size", "Growth"], rows)
