"""`gradcheck`: compare the backward pass with slopes found by nudging."""

import math
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from engine.derivatives import reverse_mode
from engine.order import topological_order
from engine.plumbing import other_engines
from engine.plumbing.coercion import to_float
from engine.plumbing.errors import restoring
from engine.value import Value, as_value

NUDGE = 1e-5
ROUNDING = 4 * sys.float_info.epsilon  # how far off a computed number may be, as a share of it
UNEVEN = [math.sqrt(n) for n in (2, 7, 19, 53, 151)]  # no nudge is a neat multiple of another
UNUSED = "f does not depend on the point; to check a model, pass its parameters()"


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


def gradcheck(f: Callable[..., Any], point: Iterable[Any], *, tolerance: float = 1e-6) -> GradCheck:
    """Check the gradient of `f(*values)` at `point` against (f(x + h) - f(x - h)) / 2h.

    The two may differ by `tolerance`, relative to their size, plus the error of the
    nudging itself. Pick a point away from any corner, such as `relu`'s at 0.
    Leaves in `point`, such as a model's weights, are themselves nudged, and put back.

    >>> gradcheck(lambda a, b: a * b.tanh(), [2.0, 0.5])
    input           at        backward         nudging
        0            2      0.46211716      0.46211716  ok
        1          0.5       1.5728955       1.5728955  ok

    Plain numbers become gradwalk's Values. To check an engine of your own, give its leaves, as in
    `gradcheck(f, [MyValue(2.0), MyValue(0.5)])`. They need `data` and `grad`, and what `f` gives
    needs `data` and `backward()`.
    """
    inputs = list(point) if isinstance(point, Iterable) else [point]
    if not inputs:
        raise ValueError("gradcheck needs a point with at least 1 number, got 0")
    if any(other_engines.is_foreign(x) for x in inputs):
        return check_theirs(f, inputs, tolerance)
    return check_ours(f, [as_leaf(x) for x in inputs], tolerance)


def check_ours(f: Callable[..., Any], leaves: list[Value], tolerance: float) -> GradCheck:
    out = f(*leaves)
    if other_engines.is_foreign(out):
        name = type(out).__name__
        raise TypeError(
            f"f gave a {name} from another engine. To check that engine, let f take its leaves, "
            f"and give those as the point: gradcheck(f, [{name}(3), {name}(1)])"
        )
    out = as_value(out)
    nodes = topological_order(out)
    grads = dict(zip(nodes, reverse_mode(out, nodes), strict=True))
    # Each node is rounded, and its gradient says how much of that reaches the output.
    effects = [abs(node.data * grad) for node, grad in grads.items()]
    rounding = ROUNDING * sum(filter(math.isfinite, effects))

    def run() -> float:
        return as_value(f(*leaves)).data

    rows = []
    for leaf in leaves:
        backward = grads.get(leaf, 0.0)
        nudged, error = best_estimate(run, leaf, rounding, wider=[2])
        agrees = abs(backward - nudged) <= tolerance * abs(nudged) + error
        rows.append(Comparison(leaf.item(), backward, nudged, agrees))
    if grads.keys().isdisjoint(leaves) and all(row.nudged == 0 for row in rows):
        raise ValueError(UNUSED)
    return GradCheck(tuple(rows))


def check_theirs(f: Callable[..., Any], leaves: list[Any], tolerance: float) -> GradCheck:
    """Check the gradient of another engine, whose graph we cannot see."""
    other_engines.check_leaves(leaves)
    grads = other_engines.their_gradients(f, leaves)

    def run() -> float:
        return other_engines.their_number(f(*leaves))

    rounding = ROUNDING * abs(run())

    def compare(leaf: Any, backward: float, wider: Sequence[float]) -> Comparison:
        nudged, error = best_estimate(run, leaf, rounding, wider)
        if nudged == 0:  # A slope this small may be rounded away, as in tanh(x) - 1 at x = 17.
            error += ROUNDING / NUDGE
        agrees = abs(backward - nudged) <= tolerance * abs(nudged) + error
        return Comparison(to_float(leaf.data), backward, nudged, agrees)

    rows = []
    for leaf, backward in zip(leaves, grads, strict=True):
        row = compare(leaf, backward, wider=[])
        if not row.agrees:  # It may be rounding in their graph, which shows as scatter.
            row = compare(leaf, backward, wider=UNEVEN)
        rows.append(row)
    if all(row.nudged == 0 for row in rows) and not other_engines.reads(f, leaves):
        raise ValueError(UNUSED)
    return GradCheck(tuple(rows))


def as_leaf(x: Value | float) -> Value:
    """A leaf as it is, and anything else as a new leaf, since only a leaf can be nudged."""
    if not isinstance(x, Value):
        return Value(x)
    return x if x.op is None else Value(x.data)


def best_estimate(
    run: Callable[[], float], leaf: Any, rounding: float, wider: Sequence[float]
) -> tuple[float, float]:
    """The slope of `run()` in a leaf, and how far off it may be, judging by `wider` nudges."""
    best, least_error = math.nan, math.inf
    nudges = NUDGE, NUDGE * abs(to_float(leaf.data))  # the second suits a tiny or a huge number
    for h in sorted(nudges, reverse=True):
        with suppress(ValueError, ZeroDivisionError):  # the nudge left the domain
            estimate = slope(run, leaf, h)
            scatter = sum(abs(estimate - slope(run, leaf, times * h)) for times in wider)
            error = scatter + rounding / h
            if error < least_error:
                best, least_error = estimate, error
                if not wider:  # With no scatter to go by, a smaller nudge could only look worse.
                    break
    return best, least_error


def slope(run: Callable[[], float], leaf: Any, h: float) -> float:
    x = leaf.item() if isinstance(leaf, Value) else leaf.data  # another engine's keeps its type
    with restoring([leaf]):
        leaf.data = x + h
        above = run()
        leaf.data = x - h
        below = run()
    return (above - below) / (2 * h)
