"""`Layout`: where each of a program's terms lies in its arrays of floats."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from engine.jit.simd import WIDTH

Floats = NDArray[np.float64]

CACHE_LINE_BYTES = 64


class Layout:
    """Hands out places, which are indices into an array that is made once its size is known.

    A parameter or a constant is the same for all rows, so it is one *shared* number. Any other
    term has a *lane* for each of `rows` rows, and its lanes lie side by side.

    >>> layout = Layout(rows=8)
    >>> layout.add_numbers([0.5, 2.0]), layout.add_lanes([3, 4]), layout.lanes, layout.size
    (0, 8, {3: 8, 4: 16}, 24)
    """

    def __init__(self, rows: int) -> None:
        self.rows = rows
        self.size = 0
        self.shared: dict[int, int] = {}  # where each shared term lies
        self.lanes: dict[int, int] = {}  # where each term's lanes begin, or a column's table
        self.initial: dict[int, Sequence[float]] = {}  # what the array starts with, by place

    def add_numbers(self, numbers: Sequence[float]) -> int:
        """Make room for these numbers, and say where it begins."""
        start = self.size
        self.size += round_up(len(numbers), WIDTH)
        self.initial[start] = numbers
        return start

    def add_shared(self, terms: Sequence[int], numbers: Sequence[float]) -> None:
        """Make room for one number for each of these terms."""
        start = self.add_numbers(numbers)
        self.shared.update(zip(terms, itertools.count(start)))

    def add_lanes(self, terms: Sequence[int]) -> int:
        """Make room for these terms' lanes, one term after another, and say where it begins."""
        start = self.size
        for t in terms:
            self.lanes[t] = self.size
            self.size += self.rows
        return start

    def new_data(self) -> Floats:
        """The array itself, with the numbers that were added in their places."""
        data = aligned_zeros(self.size)
        for start, numbers in self.initial.items():
            data[start : start + len(numbers)] = numbers
        return data


def aligned_zeros(size: int) -> Floats:
    """Zeros that start on a cache line, so that no eight lanes straddle two."""
    room = np.zeros(size + WIDTH)
    bytes_to_next_line = -address_of(room) % CACHE_LINE_BYTES
    start = bytes_to_next_line // room.itemsize
    return room[start : start + size]


def address_of(array: NDArray[np.number]) -> int:
    """Where an array lies in memory. The caller must keep the array alive while this is in use."""
    return array.ctypes.data


def round_up(number: int, multiple: int) -> int:
    return math.ceil(number / multiple) * multiple
