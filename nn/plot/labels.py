"""Writing a word beside each point, clear of the other words and points."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from engine.view import palette

SIZE, HEIGHT, DOT = 8.5, 10.0, 7.0  # in points: the type, a line of it, and a marker
NEAR, FAR = 5, 150  # the gaps that are tried between a point and its word
MOST = 400  # more words than this cannot all have room, so none is moved far
TURNS = np.radians([0, 180, 90, 270, *(a for a in range(15, 360, 15) if a % 90)])
DIRECTIONS = np.c_[np.cos(TURNS), np.sin(TURNS)]


def write(ax: Axes, texts: Sequence[Any], points: Any) -> None:
    """Put each text in the nearest free place. One that had to move away gets a line to it."""
    ax.get_xlim()  # settles any autoscaling that is due
    scale, font = 72 / ax.figure.dpi, FontProperties(size=SIZE)
    spots, (low, high) = ax.transData.transform(points) * scale, ax.bbox.get_points() * scale
    centres, halves = spots, np.full_like(spots, DOT / 2)  # the boxes that are taken
    for text, point, spot in zip(map(str, texts), points, spots, strict=True):
        width = text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
        half = np.array([1.05 * width + 3, HEIGHT]) / 2
        for gap in range(NEAR, FAR, 5) if len(texts) <= MOST else [NEAR]:
            places = spot + DIRECTIONS * (half + gap)
            hit = (abs(places[:, None] - centres) < half + halves).all(2).any(1)
            free = ~hit & ((places - half > low) & (places + half < high)).all(1)
            if free.any():
                break
        place = places[free.argmax()]
        centres, halves = np.vstack([centres, place]), np.vstack([halves, half])
        line = {"arrowstyle": "-", "lw": 0.4, "color": palette.GREY, "shrinkA": 0}
        style: dict[str, Any] = {"ha": "center", "va": "center", "size": SIZE, "parse_math": False}
        style["arrowprops"] = line if gap > NEAR else None
        ax.annotate(text, tuple(point), tuple(place - spot), textcoords="offset points", **style)
