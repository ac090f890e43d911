"""The network itself, as circles and weighted edges."""

from functools import partial

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from engine.view import number, palette
from engine.view.pictures.grid import MOST_ROWS
from nn.layers import MLP, Layer, Neuron, settings
from nn.plot.common import KEY, axes, layers_of
from nn.weights.parts import numbers_of

MOST_LABELS = 12  # weights written between two columns
GROUND = {"fc": palette.WHITE, "ec": "none", "pad": 1}


def network(model: MLP | Layer | Neuron, *, ax: Axes | None = None) -> Axes:
    """Units in columns. An edge's colour is its weight's sign, and its thickness the size.

    Weights and biases are written in where there is room. Wide layers show their first units.
    """
    layers = layers_of(model, "network")
    sizes = [len(layers[0][0].w), *map(len, layers)]
    shown, roomy = [min(size, MOST_ROWS) for size in sizes], max(sizes) <= 6
    # Column k stands at x = k, and its units share the height from 1 down to 0 evenly.
    columns = [[1 - (i + 0.5) / count for i in range(count)] for count in shown]
    ax = axes(ax, (1.2 + 1.9 * len(sizes), max(3.8, 0.9 * max(sizes)) if roomy else 5))
    write = partial(ax.annotate, ha="center", va="center", fontsize=9)
    numbers = [list(map(numbers_of, layer)) for layer in layers]
    largest = max(abs(w) for layer in numbers for ws, _ in layer for w in ws) or 1.0

    for k, layer in enumerate(numbers, 1):
        edges = [
            (start, end, w)
            for end, (ws, _) in zip(columns[k], layer, strict=False)
            for start, w in zip(columns[k - 1], ws, strict=False)
        ]
        lines = [[(k - 1, start), (k, end)] for start, end, _ in edges]
        colours = [palette.signed(w) for *_, w in edges]
        widths = [0.3 + (3.5 if roomy else 1.5) * abs(w) / largest for *_, w in edges]
        ax.add_collection(LineCollection(lines, colors=colours, linewidths=widths, zorder=1))
        for start, end, w in edges if len(edges) <= MOST_LABELS else ():
            t = clearest(sizes[k - 1], sizes[k])
            write(number(w, 2), (k - 1 + t, start + t * (end - start)), bbox=GROUND)

    for k, (size, ys) in enumerate(zip(sizes, columns, strict=True)):
        fill = palette.KINDS["result" if k else "input"]
        ax.scatter([k] * len(ys), ys, 900 if roomy else 150, fill, edgecolors=palette.GREY)
        letter = "x" if k == 0 else "y" if k == len(layers) else "h"
        for i, y in enumerate(ys if roomy else ()):
            write(f"{letter}[{i}]", (k, y))
            if k and (b := numbers[k - 1][i][1]) is not None:
                bias = f"b = {number(b, 2)}"
                write(bias, (k, y), (0, -22), textcoords="offset points", fontsize=8)
        title = f"layer {k}: {settings(layers[k - 1][0])}" if k else "inputs"
        title += f"\nfirst {MOST_ROWS} of {size}" * (size > MOST_ROWS)
        write(title, (k, 1), va="bottom")

    for sign, name in ((1, "positive weight"), (-1, "negative weight")):
        ax.plot([], [], color=palette.signed(sign), lw=2.5, label=name)
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, **KEY)
    ax.set(xlim=(-0.35, len(layers) + 0.35), ylim=(-0.03, 1.1))
    ax.axis("off")
    return ax


def clearest(n: int, m: int) -> float:
    """How far along the edges from n units to m they are evenly spaced, and have room."""
    from_fewer = 0.7 if 1 in (n, m) else 1 / (min(n, m) + 1)
    return from_fewer if n <= m else 1 - from_fewer
