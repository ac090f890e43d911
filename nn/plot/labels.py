"""Writing a word beside each point, clear of the other words and points."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from numpy.typing import NDArray

from engine.view import palette
from nn.plot.common import Floats

# Every length here is in points.
POINTS_PER_INCH = 72
FONT_SIZE, LINE_HEIGHT, MARKER_SIZE = 8.5, 10.0, 7.0
GAPS = range(5, 150, 5)  # These are tried between a point and its word, the smallest first.
MOST_WORDS = 400  # More words than this cannot all have room, so none is moved far.

# Right, left, above and below look best, so they are tried before the angles between them.
SLANTED = [angle for angle in range(0, 360, 15) if angle % 90 != 0]
ANGLES = np.radians([0, 180, 90, 270, *SLANTED])
DIRECTIONS = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])


@dataclass
class Room:
    """The axes' rectangle, and the boxes in it that are taken. Each array has x and y."""

    lower_left: Floats
    upper_right: Floats
    centres: Floats  # a row for each box
    half_sizes: Floats  # half of each box's width and height

    def is_free(self, places: Floats, half_size: Floats) -> NDArray[np.bool_]:
        """For each place, whether a box there would be inside the axes and clear of all others."""
        distances = abs(places[:, np.newaxis] - self.centres)  # from each place to each box
        # Two boxes overlap if they are too close in both x and y.
        overlaps = np.all(distances < half_size + self.half_sizes, axis=2)
        inside = (places - half_size > self.lower_left) & (places + half_size < self.upper_right)
        return np.asarray(np.all(inside, axis=1) & ~np.any(overlaps, axis=1))

    def take(self, place: Floats, half_size: Floats) -> None:
        self.centres = np.vstack([self.centres, place])
        self.half_sizes = np.vstack([self.half_sizes, half_size])


def write(ax: Axes, texts: Sequence[object], points: Floats) -> None:
    """Put each text in the nearest free place. One that had to move away gets a line to it."""
    ax.get_xlim()  # Asking for the limits makes matplotlib do any autoscaling that is due.
    points_per_pixel = POINTS_PER_INCH / ax.figure.dpi
    markers = ax.transData.transform(points) * points_per_pixel
    lower_left, upper_right = ax.bbox.get_points() * points_per_pixel
    room = Room(lower_left, upper_right, markers, np.full_like(markers, MARKER_SIZE / 2))
    font = FontProperties(size=FONT_SIZE)
    gaps = GAPS if len(texts) <= MOST_WORDS else GAPS[:1]

    for text, point, marker in zip(map(str, texts), points, markers, strict=True):
        half_size = text_size(text, font) / 2
        for gap in gaps:
            places = marker + DIRECTIONS * (half_size + gap)
            free = room.is_free(places, half_size)
            if free.any():
                break
        place = places[free.argmax()]  # This is the first free place or, failing that, the first.
        room.take(place, half_size)
        annotate(ax, text, point, place - marker, with_line=gap > GAPS[0])


def text_size(text: str, font: FontProperties) -> Floats:
    """The width and height of a text, with a little to spare."""
    width, _, _ = text_to_path.get_text_width_height_descent(text, font, ismath=False)
    return np.array([1.05 * width + 3, LINE_HEIGHT])


def annotate(ax: Axes, text: str, point: Floats, offset: Floats, with_line: bool) -> None:
    line = {"arrowstyle": "-", "lw": 0.4, "color": palette.GREY, "shrinkA": 0}
    ax.annotate(
        text,
        tuple(point),
        tuple(offset),
        textcoords="offset points",
        ha="center",
        va="center",
        size=FONT_SIZE,
        parse_math=False,
        arrowprops=line if with_line else None,
    )
