"""Points in a plane: the inputs, what a hidden layer makes of them, and embeddings."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from numpy.typing import NDArray

from engine.view import palette
from nn.checks import tables
from nn.checks.arguments import listed, whole_number
from nn.embedding import Embedding
from nn.fitting.evaluation import evaluate
from nn.fitting.prediction import shares
from nn.fitting.targets import class_of
from nn.layers import MLP, Layer
from nn.plot.common import KEY, axes, colour, layers_of
from nn.plot.labels import write
from nn.training import Model
from nn.weights.parts import numbers_of

Floats = NDArray[np.float64]

MARKERS = "os^Dv<>PXp"  # so that classes differ in more than colour
MOST_NAMED = 4  # rows that are named in hidden space
MOST_LINES = 6  # hidden units' lines with a legend entry each


def decision_boundary(
    model: Model,
    X: Any,
    y: Any,
    *,
    hidden_lines: bool = False,
    resolution: int = 200,
    ax: Axes | None = None,
    jit: bool = False,
) -> Axes:
    """The class that a model gives each point of the plane, paler where it is unsure.

    `hidden_lines=True` adds the line w·x + b = 0 of each unit in the first layer.
    """
    points, classes = in_plane(model, X, y)
    box = around(points)
    ps = on_grid(model, box, whole_number("resolution", resolution, least=2), jit)
    ax = axes(ax)
    shade(ax, ps, box)
    if hidden_lines:
        unit_lines(ax, model)
    scatter(ax, points, classes)
    key(ax)
    name_inputs(ax, X)
    return ax


def hidden_space(model: MLP, X: Any, y: Any, *, ax: Axes | None = None, jit: bool = False) -> Axes:
    """The rows as the last hidden layer hands them to the output layer.

    With two hidden units the axes are those units. With more, the plot is a projection: for
    two classes onto the direction that the output layer reads, else onto the widest spread.
    """
    rows, classes = labelled(model, X, y)
    h = hidden_rows(model, rows, jit)
    basis, names = projection(model, h)
    ax, points = axes(ax), h @ basis.T
    shade_hidden(ax, model, basis, around(points))
    scatter(ax, points, classes)
    key(ax)
    ax.set(xlabel=names[0], ylabel=names[1])
    name_rows(ax, rows, points)
    return ax


def embedding(
    table: Embedding, words: Sequence[str], groups: Any = None, *, ax: Axes | None = None
) -> Axes:
    """Each word at its vector, projected onto the widest spread. `groups` colours them."""
    vectors = np.array(table.weights)
    groups = np.array([""] * len(words) if groups is None else listed(groups))
    if not len(vectors) == len(words) == len(groups):
        raise ValueError(
            f"{len(vectors)} tokens need a word and a group each, "
            f"got {len(words)} and {len(groups)}"
        )
    ax, points = axes(ax, (8.5, 6)), vectors @ widest(vectors).T
    scatter(ax, points, groups, "{}", largest=30)
    key(ax)
    ax.set(xlabel="widest direction", ylabel="second widest direction")
    ax.margins(0.1)
    ax.figure.canvas.figure.draw_without_rendering()  # the layout decides where there is room
    write(ax, words, points)
    return ax


def labelled(model: Model, X: Any, y: Any) -> tuple[Floats, NDArray[np.int64]]:
    tables.check_columns(model, X)
    X, y = tables.examples(X, y, tables.array)
    y = y.reshape(len(y), -1)
    classes = np.array([class_of(row, len(row)) for row in y]) if y.shape[1] > 1 else y[:, 0]
    if (classes % 1).any() or classes.min() < 0:
        raise ValueError(f"y must be a class number for each row, got {classes[:5]}...")
    return np.array(X, float), classes.astype(np.int64)


def in_plane(model: Model, X: Any, y: Any) -> tuple[Floats, NDArray[np.int64]]:
    points, classes = labelled(model, X, y)
    if points.shape[1:] != (2,):
        raise ValueError(f"a boundary needs rows of 2 inputs, got shape {points.shape}")
    return points, classes


def name_inputs(ax: Axes, X: Any) -> None:
    across, up = tables.columns(X) or ["x[0]", "x[1]"]
    ax.set_xlabel(across, parse_math=False)
    ax.set_ylabel(up, parse_math=False)


def name_rows(ax: Axes, rows: Floats, points: Floats) -> None:
    if len(rows) <= MOST_NAMED:
        texts = [", ".join(f"{x:.2g}" for x in row) for row in rows.reshape(len(rows), -1)]
        write(ax, [f"({text})" for text in texts], points)


def unit_lines(ax: Axes, model: Model) -> None:
    units = layers_of(model, "hidden_lines")[0]
    for j, unit in enumerate(units):
        ws, bias = numbers_of(unit)
        w, b = np.array(ws), bias or 0.0
        if w.any():
            few, nearest = len(units) <= MOST_LINES, -b * w / (w @ w)
            name = f"unit {j}" if few else "_" if j else "hidden units"
            shown = colour(j + 2) if few else palette.GREY
            along = nearest + np.array([-w[1], w[0]])
            ax.axline(nearest, along, label=name, color=shown, ls="--", lw=2.2 if few else 1)


def hidden_rows(model: MLP, rows: Floats, jit: bool) -> Floats:
    if not isinstance(model, MLP) or len(model.layers) < 2:
        raise ValueError(f"hidden_space needs an MLP with a hidden layer, got {model!r}")
    return np.array(evaluate(with_layers(model, model.layers[:-1]), rows, jit)[0])


def with_layers(model: MLP, layers: list[Layer]) -> MLP:
    part = copy.copy(model)
    part.layers = layers
    return part


def projection(model: MLP, h: Floats, like: Floats | None = None) -> tuple[Floats, list[str]]:
    """Two directions in hidden space, and their names. They stay as near to `like` as they can."""
    W = np.array(model.layers[-1].weights)
    readout, n_in = W[-1] - W[0] * (len(W) > 1), W.shape[1]
    if n_in <= 2:
        return np.eye(2, n_in), ["hidden unit 0", "hidden unit 1" * (n_in > 1)]
    if len(W) > 2 or not readout.any():
        return widest(h) if like is None else like, ["widest direction", "second widest direction"]
    along = readout / np.linalg.norm(readout)
    other = widest(h - np.outer(h @ along, along))[0] if like is None else like[1]
    other = other - (other @ along) * along
    basis = np.array([along, other / (np.linalg.norm(other) or 1)])
    return basis, ["what the output layer reads", "widest other direction"]


def shade_hidden(ax: Axes, model: MLP, basis: Floats, box: Floats) -> None:
    output = model.layers[-1]
    if min(output.n_out, output.n_in) <= 2:  # the projection keeps all that decides the class
        lift = Layer.from_weights(basis.T, activation="linear")
        shade(ax, on_grid(with_layers(model, [lift, output]), box, 30, jit=False), box)


def widest(points: Floats) -> Floats:
    """The two directions in which the points spread most: their principal components."""
    centred = points - points.mean(0)
    directions = np.linalg.eigh(centred.T @ centred)[1].T[::-1][:2]
    signs = np.sign([d[abs(d).argmax()] for d in directions])  # else each could flip at random
    return np.vstack([directions * signs[:, None], np.zeros(points.shape[1])])[:2]


def around(points: Floats) -> Floats:
    """The lower left and upper right corners of a box with room around the points."""
    low, high = points.min(0), points.max(0)
    margin = 0.2 * np.where(high > low, high - low, 1)
    return np.array([low - margin, high + margin])


def on_grid(model: Model, box: Floats, resolution: int, jit: bool) -> Floats:
    grid = np.dstack(np.meshgrid(*np.linspace(box[0], box[1], resolution).T)).reshape(-1, 2)
    return np.array(shares(model, grid, jit=jit)).reshape(resolution, resolution, -1)


def shade(ax: Axes, ps: Floats, box: Floats) -> None:
    count, winner = ps.shape[2], ps.argmax(2)
    sureness = (ps.max(2) - 1 / count) / (1 - 1 / count)
    colours = np.array([to_rgb(colour(k)) for k in range(count)])[winner]
    image = 1 + (colours - 1) * (0.35 * sureness[..., None])
    extent: Any = tuple(box.T.flat)  # left, right, bottom, top
    ax.imshow(image, origin="lower", extent=extent, aspect="auto", interpolation="bilinear")
    for k in np.unique(winner)[1:]:
        lead = ps[..., k] - np.delete(ps, k, 2).max(2)
        ax.contour(lead, [0], extent=extent, colors=palette.INK, linewidths=1)
    ax.set(xlim=extent[:2], ylim=extent[2:])


def scatter(
    ax: Axes, points: Floats, groups: NDArray[Any], form: str = "class {}", largest: int = 70
) -> None:
    size = float(np.clip(2500 / len(points), 10, largest))
    for i, group in enumerate(np.unique(groups)):
        k = int(group) if groups.dtype.kind == "i" else i
        style: dict[str, Any] = {"marker": MARKERS[k % len(MARKERS)], "edgecolors": "white"}
        xs, ys = points[groups == group].T
        ax.scatter(xs, ys, size, colour(k), lw=0.5, zorder=3, label=form.format(group), **style)


def key(ax: Axes) -> None:
    if ax.get_legend_handles_labels()[1]:
        for text in ax.legend(loc="upper left", bbox_to_anchor=(1, 1), **KEY).get_texts():
            text.set_parse_math(False)
