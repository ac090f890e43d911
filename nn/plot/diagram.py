"""The network itself, as circles and weighted edges."""

from itertools import pairwise
from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from engine.view import number, palette
from nn.layers import MLP, Layer, Neuron, settings
from nn.plot.common import axes, layers_of

MOST_UNITS = 16  # drawn in one column
MOST_LABELS = 12  # weights written between two columns
GROUND = {"fc": palette.WHITE, "ec": "none", "pad": 1}


def network(model: MLP | Layer | Neuron, *, ax: Axes | None = None) -> Axes:
    """Units in columns. An edge's colour is its weight's sign, and its thickness the size.

    Weights and biases are written in where there is room. Wide layers show their first units.
    """
    layers = layers_of(model, "network")
    sizes = [len(layers[0][0].w), *map(len, layers)]
    shown = [min(size, MOST_UNITS) for size in sizes]
    roomy = max(shown) <= 6
    ax = axes(ax, (1.2 + 1.9 * len(sizes), 3.8 if roomy else 5))
    tallest = max(shown)
    largest = max(abs(w.data) for layer in layers for unit in layer for w in unit.w) or 1.0

    def height(column: int, i: int) -> float:
        return ((shown[column] - 1) / 2 - i) * min(tallest / shown[column], 2)

    for k, layer in enumerate(layers, 1):
        edges = [
            (height(k - 1, i), height(k, j), w.data)
            for j, unit in enumerate(layer[:MOST_UNITS])
            for i, w in enumerate(unit.w[:MOST_UNITS])
        ]
        lines = LineCollection(
            [[(k - 1, start), (k, end)] for start, end, _ in edges],
            colors=[palette.signed(w) for *_, w in edges],
            linewidths=[0.3 + (3.5 if roomy else 1.5) * abs(w) / largest for *_, w in edges],
            zorder=1,
        )
        ax.add_collection(lines)
        if len(edges) <= MOST_LABELS:
            t = clearest(edges)
            style: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": 9, "bbox": GROUND}
            for start, end, w in edges:
                ax.annotate(number(w, 2), (k - 1 + t, start + t * (end - start)), **style)

    for k, size in enumerate(sizes):
        heights, fill = [height(k, i) for i in range(shown[k])], "result" if k else "input"
        ax.scatter(
            [k] * shown[k],
            heights,
            900 if roomy else 150,
            palette.KINDS[fill],
            edgecolors=palette.GREY,
        )
        letter = "x" if k == 0 else "y" if k == len(layers) else "h"
        for i, y in enumerate(heights if roomy else ()):
            ax.annotate(f"{letter}[{i}]", (k, y), ha="center", va="center", fontsize=9)
            if k and (b := layers[k - 1][i].b) is not None:
                text = f"b = {number(b.data, 2)}"
                ax.annotate(
                    text, (k, y), (0, -25), textcoords="offset points", ha="center", fontsize=8
                )
        title = f"layer {k}: {settings(layers[k - 1][0])}" if k else "inputs"
        title += f"\nfirst {shown[k]} of {size}" * (size > shown[k])
        ax.text(k, tallest / 2, title, ha="center", va="bottom", fontsize=9)

    key = [Line2D([], [], color=palette.signed(s), lw=2.5) for s in (1, -1)]
    ax.legend(
        key,
        ["positive weight", "negative weight"],
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncols=2,
        frameon=False,
        fontsize=9,
    )
    ax.set(xlim=(-0.35, len(layers) + 0.35), ylim=(-tallest / 2 - 0.1, tallest * 0.6))
    ax.axis("off")
    return ax


def clearest(edges: list[tuple[float, float, float]]) -> float:
    """How far along the edges their labels are furthest apart."""

    def gap(t: float) -> float:
        heights = sorted(start + t * (end - start) for start, end, _ in edges)
        return round(min((b - a for a, b in pairwise(heights)), default=0), 6)

    return max((percent / 100 for percent in range(26, 73)), key=gap)
