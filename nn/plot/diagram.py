"""The network itself, as circles and weighted edges."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from engine.view import number, palette
from engine.view.pictures.grid import MOST_ROWS
from nn.layers import MLP, Layer, Neuron, settings
from nn.plot.common import LEGEND_STYLE, axes, layers_of
from nn.weights.parts import numbers_of

MOST_LABELS = 12  # No more weights than this are written between two columns.
MOST_NAMED = 6  # Only if no column has more units than this is there room to name them.
TEXT: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": 9}
BIAS_TEXT: dict[str, Any] = {
    **TEXT,
    "fontsize": 8,
    "xytext": (0, -22),
    "textcoords": "offset points",
}
GROUND = {"fc": palette.WHITE, "ec": "none", "pad": 1}  # behind a weight's number


class Edge(NamedTuple):
    start: float  # its height at the column on the left
    end: float  # its height at the column on the right
    weight: float


def network(model: MLP | Layer | Neuron, *, ax: Axes | None = None) -> Axes:
    """Units in columns. An edge's colour is its weight's sign, and its thickness the size.

    Weights and biases are written in where there is room. Wide layers show their first units.
    """
    layers = layers_of(model, "network")
    sizes = [len(layers[0][0].w)] + [len(layer) for layer in layers]
    roomy = max(sizes) <= MOST_NAMED
    width = 1.2 + 1.9 * len(sizes)  # in inches
    height = max(3.8, 0.9 * max(sizes)) if roomy else 5
    ax = axes(ax, (width, height))

    # Column k stands at x = k. The inputs are column 0, so the first layer is column 1.
    largest = largest_weight(layers)
    for k, layer in enumerate(layers, start=1):
        edges = edges_into(layer, sizes[k - 1])
        draw_edges(ax, k, edges, largest, roomy)
        if len(edges) <= MOST_LABELS:
            write_weights(ax, k, edges, clearest_share(sizes[k - 1], sizes[k]))

    draw_units(ax, 0, sizes[0], roomy)
    if roomy:
        for i, y in enumerate(heights(sizes[0])):
            ax.annotate(f"x[{i}]", (0, y), **TEXT)
    write_title(ax, 0, "inputs", sizes[0])
    for k, layer in enumerate(layers, start=1):
        draw_units(ax, k, len(layer), roomy)
        if roomy:
            name_neurons(ax, k, layer, letter="y" if k == len(layers) else "h")
        write_title(ax, k, f"layer {k}: {settings(layer[0])}", len(layer))

    draw_legend(ax)
    ax.set(xlim=(-0.35, len(layers) + 0.35), ylim=(-0.03, 1.1))
    ax.axis("off")
    return ax


def heights(size: int) -> list[float]:
    """Where the units that are shown of a column stand. They share the height from 1 down to 0."""
    shown = min(size, MOST_ROWS)
    return [1 - (i + 0.5) / shown for i in range(shown)]


def largest_weight(layers: Sequence[Sequence[Neuron]]) -> float:
    """The largest |w|, or 1 if all are 0, so that it is safe to divide by."""
    magnitudes = []
    for layer in layers:
        for neuron in layer:
            weights, _ = numbers_of(neuron)
            magnitudes += [abs(weight) for weight in weights]
    return max(magnitudes) or 1.0


def edges_into(layer: Sequence[Neuron], n_in: int) -> list[Edge]:
    """The edges between the units that are shown. The zips drop those that have no height."""
    starts = heights(n_in)
    edges = []
    for end, neuron in zip(heights(len(layer)), layer, strict=False):
        weights, _ = numbers_of(neuron)
        for start, weight in zip(starts, weights, strict=False):
            edges.append(Edge(start, end, weight))
    return edges


def draw_edges(ax: Axes, k: int, edges: list[Edge], largest: float, roomy: bool) -> None:
    thinnest = 0.3
    most_added = 3.5 if roomy else 1.5
    lines = [[(k - 1, edge.start), (k, edge.end)] for edge in edges]
    colours = [palette.signed(edge.weight) for edge in edges]
    widths = [thinnest + most_added * abs(edge.weight) / largest for edge in edges]
    ax.add_collection(LineCollection(lines, colors=colours, linewidths=widths, zorder=1))


def write_weights(ax: Axes, k: int, edges: list[Edge], share: float) -> None:
    """Write each weight on its edge, this share of the way along."""
    for edge in edges:
        x = k - 1 + share
        y = edge.start + share * (edge.end - edge.start)
        ax.annotate(number(edge.weight, 2), (x, y), bbox=GROUND, **TEXT)


def clearest_share(n: int, m: int) -> float:
    """How far along the edges from n units to m they are evenly spaced, and have room."""
    fewer = min(n, m)
    # The edges of a lone unit never cross, so they only need some way to fan out.
    from_fewer = 0.7 if fewer == 1 else 1 / (fewer + 1)
    return from_fewer if n <= m else 1 - from_fewer


def draw_units(ax: Axes, k: int, size: int, roomy: bool) -> None:
    ys = heights(size)
    area = 900 if roomy else 150
    fill = palette.KINDS["input" if k == 0 else "result"]
    ax.scatter([k] * len(ys), ys, area, fill, edgecolors=palette.GREY)


def name_neurons(ax: Axes, k: int, layer: Sequence[Neuron], letter: str) -> None:
    """Write each neuron's name inside it, and its bias below it."""
    for i, y in enumerate(heights(len(layer))):
        ax.annotate(f"{letter}[{i}]", (k, y), **TEXT)
        _, bias = numbers_of(layer[i])
        if bias is not None:
            ax.annotate(f"b = {number(bias, 2)}", (k, y), **BIAS_TEXT)


def write_title(ax: Axes, k: int, title: str, size: int) -> None:
    if size > MOST_ROWS:
        title += f"\nfirst {MOST_ROWS} of {size}"
    ax.annotate(title, (k, 1), ha="center", va="bottom", fontsize=9)


def draw_legend(ax: Axes) -> None:
    # These two lines have no points. They are there to get an entry each.
    ax.plot([], [], color=palette.signed(1), lw=2.5, label="positive weight")
    ax.plot([], [], color=palette.signed(-1), lw=2.5, label="negative weight")
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, **LEGEND_STYLE)
