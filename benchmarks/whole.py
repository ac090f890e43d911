"""Whole calls of `fit(jit=True)`, recording included, beside torch. Adam, float64, one thread."""

import os
import time
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from benchmarks.harness import duration, in_fresh_process, print_table


class Job(NamedTuple):
    name: str
    sizes: list[int]  # of the MLP
    rows: int
    batch: int
    epochs: int
    dim: int = 0  # of each word's vector, in a model that predicts the next word
    callback: bool = False


JOBS = [
    Job("next word, 10,000 rows in 64s, 2 epochs", [48, 32, 2000], 10_000, 64, 2, 16),
    Job("the same, 10 epochs", [48, 32, 2000], 10_000, 64, 10, 16),
    Job("the same, 640 rows, 10 epochs, `on_epoch`", [48, 32, 2000], 640, 64, 10, 16, True),
    Job("next letter, 300 one-step epochs, `on_epoch`", [12, 16, 27], 128, 128, 300, 4, True),
    Job("784-128-10, 4,096 rows in 128s, 10 epochs", [784, 128, 10], 4096, 128, 10),
    # Nothing was tuned on the rest.
    Job("next word of 700, 5,000 rows in 32s, 4 epochs", [40, 50, 700], 5000, 32, 4, 10),
    Job("300-200-100-7, 3,000 rows in 100s, 10 epochs", [300, 200, 100, 7], 3000, 100, 10),
    Job("100-60-20, 5,000 rows in 50s, 10 epochs", [100, 60, 20], 5000, 50, 10),
]


def data(job: Job) -> tuple[Any, Any]:
    rng, (n_in, *_, classes) = np.random.default_rng(0), job.sizes
    y = rng.integers(classes, size=job.rows)
    if job.dim:
        return rng.integers(classes, size=(job.rows, n_in // job.dim)), y
    return rng.normal(size=(job.rows, n_in)), y


def gradwalk(job: Job) -> Callable[[], object]:
    import nn

    class NextWord(nn.Module):
        def __init__(self) -> None:
            self.embed, self.mlp = nn.Embedding(job.sizes[-1], job.dim, seed=0), mlp

        def __call__(self, words: list[int]) -> Any:
            return self.mlp([x for word in words for x in self.embed(word)])

    mlp, (X, y) = nn.MLP(job.sizes[0], job.sizes[1:], seed=0), data(job)
    model = NextWord() if job.dim else mlp
    on_epoch = (lambda history: None) if job.callback else None
    options = {"epochs": job.epochs, "batch_size": job.batch, "on_epoch": on_epoch}
    return lambda: nn.fit(model, X, y, **options, seed=0, jit=True, progress=False)


def torch(job: Job) -> Callable[[], object]:
    import torch

    torch.set_num_threads(1)
    parts = [p for a, b in pairwise(job.sizes) for p in (torch.nn.Linear(a, b), torch.nn.Tanh())]
    if job.dim:
        parts = [torch.nn.Embedding(job.sizes[-1], job.dim), torch.nn.Flatten(), *parts]
    model, (X, y) = torch.nn.Sequential(*parts[:-1]).double(), map(torch.tensor, data(job))

    def fit() -> None:
        optimizer = torch.optim.Adam(model.parameters(), 0.02)
        for _ in range(job.epochs):
            for batch in torch.randperm(job.rows).split(job.batch):
                optimizer.zero_grad()
                torch.nn.functional.cross_entropy(model(X[batch]), y[batch]).backward()
                optimizer.step()

    return fit


def timed(library: str, number: int) -> float:
    """The best of four calls, each on a new model. The first also warms the library up."""
    times = []
    for _ in range(4):
        fit = globals()[library](JOBS[number])
        start = time.perf_counter()
        fit()
        times.append(time.perf_counter() - start)
    return min(times)


def comparisons() -> Iterator[list[str]]:
    for number, job in enumerate(JOBS):
        ours, theirs = (
            in_fresh_process(__name__, "timed", n, number) for n in ("gradwalk", "torch")
        )
        yield [job.name, duration(ours), f"{duration(theirs)} ({theirs / ours:.2g}×)"]


def main() -> None:
    before = dict(os.environ)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    print_table(["Whole call", "gradwalk", "torch"], comparisons())
    os.environ.clear()
    os.environ.update(before)
