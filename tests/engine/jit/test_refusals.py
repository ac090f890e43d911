"""A function whose replay could go stale is refused."""

import contextlib
import functools
import itertools
import random
import threading
from collections import deque
from types import SimpleNamespace

import numpy as np
import pytest

from engine import Value, jit

w = Value(2)
computed_before = w * w
private, modern = random.Random(0), np.random.default_rng(0)
counter, seen, recent = itertools.count(), [], deque()
ones, endless = iter([1.0] * 5000), (1.0 + (k > 5000) for k in itertools.count())


class WarmUp:
    calls = 0

    def __call__(self, x):
        self.calls += 1
        return x * (2 if self.calls > 1000 else 1)


class Slotted(WarmUp):
    __slots__ = ("calls",)

    def __init__(self):
        self.calls = 0


settings = SimpleNamespace(calls=0, activation=lambda x: x)


def counts_in_a_namespace(x):
    settings.calls += 1
    return settings.activation(x)


def swallows_the_refusal(x):
    with contextlib.suppress(Exception):
        x = x * (x > 0)
    return x


def writes(x):
    w.grad = 0.0
    return x


@pytest.mark.parametrize(
    ("f", "cause"),
    [
        (lambda x: x if x > 0 else -x, r"branches on.*<lambda>, line \d+"),
        (lambda x: max(x, 0), "branches on"),
        (lambda x: x * 2 if w else x, "branches on"),
        (lambda x: x * w.data, r"\.data"),
        (lambda x: x * (w * x).item(), r"\.data"),
        (lambda x: x * float(f"{w:.1f}"), r"\.data"),
        (lambda x: x * (x in {0, 1}), "looks up"),
        (lambda x: x * (x * x).local_grads[0], r"\.local_grads"),
        (lambda x: x * random.random(), "different graph"),
        (lambda x: x * next(counter), "different graph"),
        (lambda x: x * (random.random() > 1e-9), "changes .*random"),
        (lambda x: x * (private.random() > 1e-9), "changes .*private"),
        (lambda x: x * (modern.random() > 1e-9), "changes .*modern"),
        (lambda x: x * (np.random.rand() > 1e-9), "changes .*rand"),
        (Slotted(), "changes .*calls"),
        (WarmUp(), "changes .*calls"),
        (counts_in_a_namespace, "changes .*calls"),
        (lambda x: x * computed_before, "before the call"),
        (swallows_the_refusal, "branches on"),
        (writes, r"\.grad"),
        (lambda x: x * (x == x * 1), "branches on"),
        (lambda x: x * next(ones), "changes .*ones"),
        (lambda x: x * next(endless), "changes .*endless"),
        (lambda x: seen.append(x) or x * (len(seen) < 1000), "changes .*seen"),
        (lambda x: recent.append(0) or x * (len(recent) < 1000), "changes .*recent"),
    ],
)
def test_refused_with_the_cause(f, cause):
    with pytest.raises(jit.ReplayError, match=cause):
        jit.value_and_grad(f, [1.0, 2.0], [w])
    assert (type(w * w), w.data, w.grad) == (Value, 2, 0)


def test_constants_may_be_read_and_values_kept():
    kept = [None]

    def f(x):
        kept[-1] = x * w
        return kept[-1] * (Value(3) + 1).data

    assert list(jit.evaluate(f, [1, 2])) == [8, 16]
    assert kept[-1].data in (2, 4)
    assert type(kept[-1]) is Value


def test_wrapped_and_decorated_functions_are_looked_into():
    @functools.lru_cache
    def half():
        return 0.5

    assert list(jit.evaluate(lambda x: x * half(), [1, 2])) == [0.5, 1]
    counters = [WarmUp() for _ in range(20)]
    with pytest.raises(jit.ReplayError, match=r"changes .*calls"):
        jit.evaluate(functools.partial(lambda k, x: counters[k](x), 13), [1])


def test_another_thread_is_not_disturbed():
    seen = set()

    def f(x):
        thread = threading.Thread(target=lambda: seen.add(w * 2 > 3))
        thread.start()
        thread.join()
        return x * w

    assert list(jit.value_and_grad(f, [1], [w]).params) == [1]
    assert seen == {True}
