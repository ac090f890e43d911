"""`gradcheck`: compare the backward pass with slopes found by nudging."""

import math
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from engine.derivatives import reverse_mode
from engine.order import topological_order
from engine.plumbing.errors import restoring
from engine.value import Value, as_value

NUDGE = 1e-5


class Comparison(NamedTuple):
    """One input's gradient, found both ways."""

    at: float
    backward: float
    nudged: float
    agrees: bool


@dataclass(frozen=True, repr=False)
class GradCheck:
    """The verdict of `gradcheck`: true when every row agrees. It prints as a table."""

    rows: tuple[Comparison, ...]

    def __bool__(self) -> bool:
        return all(row.agrees for row in self.rows)

    def __repr__(self) -> str:
        lines = [f"{'input':>5} {'at':>12} {'backward':>15} {'nudging':>15}"]
        for i, (at, backward, nudged, agrees) in enumerate(self.rows):
            verdict = "ok" if agrees else "DIFFERS"
            lines.append(f"{i:>5} {at:>12.6g} {backward:>15.8g} {nudged:>15.8g}  {verdict}")
        return "\n".join(lines)


def gradcheck(
    f: Callable[..., Value], point: Iterable[Value | float], *, tolerance: float = 1e-6
) -> GradCheck:
    """Check the gradient of `f(*values)` at `point` against (f(x + h) - f(x - h)) / 2h.

    The two may differ by `tolerance`, relative to their size, plus the error of the
    nudging itself. Pick a point away from any corner, such as `relu`'s at 0.
    Leaves in `point`, such as a model's weights, are themselves nudged, and put back.

    >>> gradcheck(lambda a, b: a * b.tanh(), [2.0, 0.5])
    input           at        backward         nudging
        0            2      0.46211716      0.46211716  ok
        1          0.5       1.5728955       1.5728955  ok
    """
    point = point if isinstance(point, Iterable) else [point]
    values = list(map(as_leaf, point))
    if not values:
        raise ValueError("gradcheck needs a point with at least 1 number, got 0")
    out = as_value(f(*values))
    nodes = topological_order(out)
    grads = dict(zip(nodes, reverse_mode(out, nodes), strict=True))
    # Each node is rounded, and its gradient says how much of that reaches the output.
    effects = [abs(node.data * grad) for node, grad in grads.items()]
    rounding = 4 * sys.float_info.epsilon * sum(filter(math.isfinite, effects))

    def run() -> float:
        return as_value(f(*values)).data

    rows = []
    for value in values:
        backward = grads.get(value, 0.0)
        nudged, error = best_estimate(run, value, rounding)
        agrees = abs(backward - nudged) <= tolerance * abs(nudged) + error
        rows.append(Comparison(value.item(), backward, nudged, agrees))
    if grads.keys().isdisjoint(values) and all(row.nudged == 0 for row in rows):
        raise ValueError("f does not depend on the point; to check a model, pass its parameters()")
    return GradCheck(tuple(rows))


def as_leaf(x: Value | float) -> Value:
    """A leaf as it is, and anything else as a new leaf, since only a leaf can be nudged."""
    if not isinstance(x, Value):
        return Value(x)
    return x if x.op is None else Value(x.data)


def best_estimate(run: Callable[[], float], leaf: Value, rounding: float) -> tuple[float, float]:
    """The slope of `run()` in a leaf, and how far off that may be."""
    best, least_error = math.nan, math.inf
    for h in (NUDGE, NUDGE * abs(leaf.item())):  # the second suits a tiny or a huge number
        with suppress(ValueError, ZeroDivisionError):  # the nudge left the domain
            estimate = slope(run, leaf, h)
            error = abs(estimate - slope(run, leaf, 2 * h)) + rounding / h
            if error < least_error:
                best, least_error = estimate, error
    return best, least_error


def slope(run: Callable[[], float], leaf: Value, h: float) -> float:
    x = leaf.item()
    with restoring([leaf]):
        leaf.data = x + h
        above = run()
        leaf.data = x - h
        below = run()
    return (above - below) / (2 * h)
