"""`jacobian` beside HIPS autograd, on the readings of a simulated pendulum."""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.harness import duration, in_fresh_process, print_table, seconds

START = np.array([9.0, 0.5, 0.8])


def pendulum(sin: Callable[[Any], Any], steps: int) -> Callable[[Any], list[Any]]:
    def angles(constants: Any) -> list[Any]:
        gravity, damping, angle = constants[0], constants[1], constants[2]
        speed, found = 0.0, []
        for _ in range(steps):
            speed = speed - 0.01 * (gravity * sin(angle) + damping * speed)
            angle = angle + 0.01 * speed
            found.append(angle)
        return found

    return angles


def gradwalk(steps: int) -> tuple[float, float]:
    from engine import jacobian, math

    derivative = jacobian(pendulum(math.sin, steps))
    return seconds(lambda: derivative(START)), derivative(START).sum()


def autograd(steps: int) -> tuple[float, float]:
    import autograd.numpy as anp
    from autograd import make_jvp

    def derivative(x: Any) -> Any:  # forward mode: a pass for each constant
        push = make_jvp(lambda x: anp.array(pendulum(anp.sin, steps)(x)))(x)
        return np.transpose([push(direction)[1] for direction in np.eye(len(x))])

    return seconds(lambda: derivative(START), rounds=3), derivative(START).sum()


def main() -> None:
    rows = []
    for steps in (100, 1000, 3000):
        (ours, a), (theirs, b) = (
            in_fresh_process(__name__, f, steps) for f in ("gradwalk", "autograd")
        )
        assert np.isclose(a, b)
        rows.append(
            [f"{steps:,} by 3", duration(ours), f"{duration(theirs)} ({theirs / ours:.3g}×)"]
        )
    print_table(["Jacobian", "gradwalk", "HIPS autograd"], rows)
