"""The classic two-class data sets in the plane, each as (X, y). All lie within about ±2."""

import math
import random
from collections.abc import Callable

Data = tuple[list[list[float]], list[int]]
Place = Callable[[int, float], tuple[float, float]]  # a class, and how far along it, from 0 to 1


def scattered(place: Place, rows: int, noise: float, seed: int = 0) -> Data:
    rng, y = random.Random(seed), [i % 2 for i in range(rows)]
    points = (place(k, i / rows) for i, k in enumerate(y))
    return [[round(rng.gauss(x, noise), 3) for x in point] for point in points], y


def polar(radius: float, turns: float) -> tuple[float, float]:
    return radius * math.cos(math.tau * turns), radius * math.sin(math.tau * turns)


def moon(k: int, t: float) -> tuple[float, float]:
    across, up = polar(1.2, t / 2 + k / 2)
    return across + 1.2 * k - 0.6, up + 0.6 * k - 0.3


def blob(k: int, t: float) -> tuple[float, float]:
    return polar(1, 1 / 8 + k / 2)


XOR: Data = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
CIRCLE = scattered(lambda k, t: polar(0.5 if k else 1.6, t), 120, 0.18)
BLOBS = scattered(blob, 120, 0.4)
MOONS = scattered(moon, 120, 0.15)
SPIRAL = scattered(lambda k, t: polar(0.2 + 1.8 * t, 1.25 * t + k / 2), 160, 0.04)
NOISY, NOISY_HELD_OUT = scattered(blob, 30, 1.0, seed=3), scattered(blob, 120, 1.0, seed=4)
