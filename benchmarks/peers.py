"""One training step in each library: tanh, cross-entropy, plain SGD, float64.

Each function gives (seconds for the first steps, compiling included; seconds for a warm step).
"""

import math
import random
import time
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from benchmarks.eager import points
from benchmarks.harness import seconds

LR = 0.01


def problem(sizes: list[int], rows: int) -> tuple[list[list[float]], list[int]]:
    return points(rows, sizes[0]), [i % sizes[-1] for i in range(rows)]


def cold_and_warm(work: Callable[[], object], steps: int = 1) -> tuple[float, float]:
    start = time.perf_counter()
    work()
    first = time.perf_counter() - start
    warm = seconds(work, rounds=3 if first > 1 and steps == 1 else 5)
    return first - warm + warm / steps, warm / steps


def many_steps(sizes: list[int], rows: int) -> int:
    """Enough steps for one call's set-up not to count: about a second of them."""
    return max(4_000_000_000 // (rows * sum(a * b for a, b in pairwise(sizes)) + 3000), 2000)


def gradwalk(sizes: list[int], rows: int) -> tuple[float, float]:
    import engine.jit  # noqa: F401 (no library's import is timed)
    import nn

    X, y = problem(sizes, rows)
    model = nn.MLP(sizes[0], sizes[1:], seed=0)
    optimizer, steps = nn.SGD(model.parameters(), LR), many_steps(sizes, rows)

    def fit(epochs: int) -> None:
        nn.fit(model, X, y, optimizer=optimizer, epochs=epochs, jit=True, progress=False)

    start = time.perf_counter()
    fit(1)
    return time.perf_counter() - start, seconds(lambda: fit(steps), rounds=3) / steps


def micrograd(sizes: list[int], rows: int) -> tuple[float, float]:
    from micrograd.engine import Value
    from micrograd.nn import Layer

    def apply(v: Any, out: float, slope: float) -> Any:  # it has no tanh, exp or log of its own
        node = Value(out, (v,))

        def backward() -> None:
            v.grad += slope * node.grad

        node._backward = backward
        return node

    def row_loss(h: Any, target: int) -> Any:
        for layer in layers[:-1]:
            h = [apply(z, t := math.tanh(z.data), 1 - t * t) for z in layer(h)]
        logits = layers[-1](h)
        whole = sum(apply(z, e := math.exp(z.data), e) for z in logits)
        return apply(whole, math.log(whole.data), 1 / whole.data) - logits[target]

    def step() -> None:
        loss = sum(map(row_loss, X, y)) / rows
        loss.backward()
        for p in parameters:
            p.data -= LR * p.grad
            p.grad = 0

    random.seed(0)
    X, y = problem(sizes, rows)
    layers = [Layer(a, b, nonlin=False) for a, b in pairwise(sizes)]
    parameters = [p for layer in layers for p in layer.parameters()]
    return cold_and_warm(step)


def torch(sizes: list[int], rows: int) -> tuple[float, float]:
    import torch

    X, y = problem(sizes, rows)
    inputs, targets = torch.tensor(X, dtype=torch.float64), torch.tensor(y)
    parts = [p for a, b in pairwise(sizes) for p in (torch.nn.Linear(a, b), torch.nn.Tanh())]
    model = torch.nn.Sequential(*parts[:-1]).double()
    optimizer = torch.optim.SGD(model.parameters(), LR)

    def step() -> None:
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(inputs), targets).backward()
        optimizer.step()

    return cold_and_warm(step)


def jax_per_step(sizes: list[int], rows: int, scan: bool = False) -> tuple[float, float]:
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    X, y = map(jnp.array, problem(sizes, rows))
    start = [(jnp.array(points(a, b)) / a**0.5, jnp.zeros(b)) for a, b in pairwise(sizes)]

    def loss(layers: Any, h: Any, y: Any) -> Any:
        for W, b in layers[:-1]:
            h = jnp.tanh(h @ W + b)
        W, b = layers[-1]
        return -jnp.take_along_axis(jax.nn.log_softmax(h @ W + b), y[:, None], 1).mean()

    @jax.jit
    def step(layers: Any, X: Any, y: Any) -> Any:
        value, grads = jax.value_and_grad(loss)(layers, X, y)
        return jax.tree.map(lambda p, grad: p - LR * grad, layers, grads), value

    steps = many_steps(sizes, rows) // 4 if scan else 500

    def in_python(layers: Any, X: Any, y: Any) -> Any:
        for _ in range(steps):
            layers, _ = step(layers, X, y)
        return layers

    @jax.jit
    def in_scan(layers: Any, X: Any, y: Any) -> Any:
        return jax.lax.scan(lambda layers, _: step(layers, X, y), layers, length=steps)

    loop = in_scan if scan else in_python
    return cold_and_warm(lambda: jax.block_until_ready(loop(start, X, y)), steps)


def jax_scan(sizes: list[int], rows: int) -> tuple[float, float]:
    return jax_per_step(sizes, rows, scan=True)
