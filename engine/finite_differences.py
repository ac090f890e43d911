"""`gradcheck`: compare the backward pass with slopes found by nudging."""

import math
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from engine.derivatives import plain_gradients
from engine.order import topological_order
from engine.plumbing.coercion import to_float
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
    f: Callable[..., Value], point: Iterable[float], *, tolerance: float = 1e-6
) -> GradCheck:
    """Check the gradient of `f(*values)` at `point` against (f(x + h) - f(x - h)) / 2h.

    The two may differ by `tolerance`, relative to their size, plus the error of the
    nudging itself. Pick a point away from any corner, such as `relu`'s at 0.

    >>> gradcheck(lambda a, b: a * b.tanh(), [2.0, 0.5])
    input           at        backward         nudging
        0            2      0.46211716      0.46211716  ok
        1          0.5       1.5728955       1.5728955  ok
    """
    point = point if isinstance(point, Iterable) else [point]
    xs = [to_float(x.data if isinstance(x, Value) else x) for x in point]
    if not xs:
        raise ValueError("gradcheck needs a point with at least 1 number, got 0")
    values = [Value(x) for x in xs]
    nodes = topological_order(out := as_value(f(*values)))
    grads = dict(zip(nodes, plain_gradients(out, nodes), strict=True))
    # Each node is rounded, and its gradient says how much of that reaches the output.
    effects = [abs(node.data * grad) for node, grad in grads.items()]
    rounding = 4 * sys.float_info.epsilon * sum(filter(math.isfinite, effects))

    def slope(i: int, h: float) -> float:
        above, below = (
            as_value(f(*map(Value, [*xs[:i], xs[i] + nudge, *xs[i + 1 :]]))).data
            for nudge in (h, -h)
        )
        return (above - below) / (2 * h)

    rows = []
    for i, x in enumerate(xs):
        backward, error, nudged = grads.get(values[i], 0.0), math.inf, math.nan
        for h in (NUDGE, NUDGE * abs(x)):  # the second suits a tiny or a huge x
            with suppress(ValueError, ZeroDivisionError):  # the nudge left the domain
                estimate = slope(i, h)
                doubt = abs(estimate - slope(i, 2 * h)) + rounding / h
                if doubt < error:
                    error, nudged = doubt, estimate
        agrees = abs(backward - nudged) <= tolerance * abs(nudged) + error
        rows.append(Comparison(x, backward, nudged, agrees))
    return GradCheck(tuple(rows))
