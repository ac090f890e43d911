"""The network itself, as circles and weighted edges."""

from functools import partial
from itertools import pairwise

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from engine.view import number, palette
from engine.view.pictures.grid import MOST_ROWS
from nn.layers import MLP, Layer, Neuron, settings
from nn.plot.common import axes, layers_of

MOST_LABELS = 12  # weights written between two columns
GROUND = {"fc": palette.WHITE, "ec": "none", "pad": 1}


def network(model: MLP | Layer | Neuron, *, ax: Axes | None = None) -> Axes:
    """Units in columns. An edge's colour is its weight's sign, and its thickness the size.

    Weights and biases are written in where there is room. Wide layers show their first units.
    """
    layers = layers_of(model, "network")
    sizes = [len(layers[0][0].w), *map(len, layers)]
    tallest = min(max(sizes), MOST_ROWS)
    columns, roomy = [heights(min(size, MOST_ROWS), tallest) for size in sizes], tallest <= 6
    ax = axes(ax, (1.2 + 1.9 * len(sizes), max(3.8, 0.9 * tallest) if roomy else 5))
    write = partial(ax.annotate, ha="center", va="center", fontsize=9)
    largest = max(abs(w.data) for layer in layers for unit in layer for w in unit.w) or 1.0

    for k, layer in enumerate(layers, 1):
        edges = [
            (start, end, w.data)
            for end, unit in zip(columns[k], layer, strict=False)
            for start, w in zip(columns[k - 1], unit.w, strict=False)
        ]
        lines = [[(k - 1, start), (k, end)] for start, end, _ in edges]
        colours = [palette.signed(w) for *_, w in edges]
        widths = [0.3 + (3.5 if roomy else 1.5) * abs(w) / largest for *_, w in edges]
        ax.add_collection(LineCollection(lines, colors=colours, linewidths=widths, zorder=1))
        if len(edges) <= MOST_LABELS:
            t = clearest(edges)
            for start, end, w in edges:
                write(number(w, 2), (k - 1 + t, start + t * (end - start)), bbox=GROUND)

    for k, (size, ys) in enumerate(zip(sizes, columns, strict=True)):
        fill = palette.KINDS["result" if k else "input"]
        ax.scatter([k] * len(ys), ys, 900 if roomy else 150, fill, edgecolors=palette.GREY)
        letter = "x" if k == 0 else "y" if k == len(layers) else "h"
        for i, y in enumerate(ys if roomy else ()):
            write(f"{letter}[{i}]", (k, y))
            if k and (b := layers[k - 1][i].b) is not None:
                bias = f"b = {number(b.data, 2)}"
                write(bias, (k, y), (0, -22), textcoords="offset points", fontsize=8)
        title = f"layer {k}: {settings(layers[k - 1][0])}" if k else "inputs"
        title += f"\nfirst {len(ys)} of {size}" * (size > len(ys))
        write(title, (k, tallest / 2), va="bottom")

    for sign, name in ((1, "positive weight"), (-1, "negative weight")):
        ax.plot([], [], color=palette.signed(sign), lw=2.5, label=name)
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False, fontsize=9)
    ax.set(xlim=(-0.35, len(layers) + 0.35), ylim=(-tallest / 2 - 0.1, tallest * 0.6))
    ax.axis("off")
    return ax


def heights(count: int, tallest: int) -> list[float]:
    """Where a column's units stand, from the top. A short column is spread out."""
    return [((count - 1) / 2 - i) * min(tallest / count, 2) for i in range(count)]


def clearest(edges: list[tuple[float, float, float]]) -> float:
    """How far along the edges their labels are furthest apart."""

    def gap(t: float) -> float:
        heights = sorted(start + t * (end - start) for start, end, _ in edges)
        return round(min((b - a for a, b in pairwise(heights)), default=0), 6)

    return max((percent / 100 for percent in range(26, 73)), key=gap)
