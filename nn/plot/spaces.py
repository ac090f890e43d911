"""Points in a plane: the inputs, what a hidden layer makes of them, and embeddings."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from numpy.typing import NDArray

from engine.view import palette
from nn import checks
from nn.embedding import Embedding
from nn.inference import Model, evaluate, predict_proba
from nn.layers import MLP
from nn.plot.common import axes, colour, layers_of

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
    points, classes = labelled(X, y)
    if points.shape[1:] != (2,):
        raise ValueError(f"decision_boundary needs rows of 2 inputs, got shape {points.shape}")
    ax = axes(ax)
    shade(ax, model, points, checks.whole("resolution", resolution, least=2), jit)
    if hidden_lines:
        units = layers_of(model, "hidden_lines")[0]
        for j, unit in enumerate(units):
            w, b = np.array([w.data for w in unit.w]), 0.0 if unit.b is None else unit.b.data
            if w.any():
                few, nearest = len(units) <= MOST_LINES, -b * w / (w @ w)
                name = f"unit {j}" if few else "_" if j else "hidden units"
                shown = colour(j + 2) if few else palette.GREY
                along = nearest + np.array([-w[1], w[0]])
                ax.axline(nearest, along, label=name, color=shown, ls="--", lw=2.2 if few else 1)
    scatter(ax, points, classes)
    across, up = getattr(X, "columns", ["x[0]", "x[1]"])
    ax.set_xlabel(str(across), parse_math=False)
    ax.set_ylabel(str(up), parse_math=False)
    return ax


def hidden_space(model: MLP, X: Any, y: Any, *, ax: Axes | None = None, jit: bool = False) -> Axes:
    """The rows as the last hidden layer hands them to the output layer.

    With two hidden units the axes are those units. With more, the plot is a projection: for
    two classes onto the direction that the output layer reads, else onto the widest spread.
    """
    if not isinstance(model, MLP) or len(model.layers) < 2:
        raise ValueError(f"hidden_space needs an MLP with a hidden layer, got {model!r}")
    hidden = copy.copy(model)
    *hidden.layers, output = model.layers
    rows, classes = labelled(X, y)
    h, W = np.array(evaluate(hidden, rows, jit)), np.array(output.weights)
    readout = W[-1] - W[0] * (len(W) > 1)
    if output.n_in <= 2:
        basis, names = np.eye(2, output.n_in), ["hidden unit 0", "hidden unit 1" * (len(W.T) > 1)]
    elif len(W) <= 2 and readout.any():
        along = readout / np.linalg.norm(readout)
        basis = np.array([along, widest(h - np.outer(h @ along, along))[0]])
        names = ["what the output layer reads", "widest other direction"]
    else:
        basis, names = widest(h), ["widest direction", "second widest direction"]

    ax, points = axes(ax), h @ basis.T
    if len(W) <= 2 or output.n_in <= 2:  # the projection keeps all that decides the class
        shade(ax, lambda point: output(np.array(point) @ basis), points, 30, jit=False)
    scatter(ax, points, classes)
    if len(rows) <= MOST_NAMED:
        write(ax, ["(" + ", ".join(f"{x:.2g}" for x in row) + ")" for row in rows], points, 0.2)
    ax.set(xlabel=names[0], ylabel=names[1])
    return ax


def embedding(
    table: Embedding, words: Sequence[str], groups: Any = None, *, ax: Axes | None = None
) -> Axes:
    """Each word at its vector, projected onto the widest spread. `groups` colours them."""
    vectors = np.array(table.weights)
    groups = np.array([""] * len(words) if groups is None else checks.listed(groups))
    if not len(vectors) == len(words) == len(groups):
        raise ValueError(
            f"{len(vectors)} tokens need a word and a group each, "
            f"got {len(words)} and {len(groups)}"
        )
    ax, points = axes(ax, (7.5, 5.2)), vectors @ widest(vectors).T
    scatter(ax, points, groups, "{}")
    ax.set(xlabel="widest direction", ylabel="second widest direction")
    ax.margins(0.1)
    write(ax, words, points, 0.08)
    return ax


def write(ax: Axes, texts: Sequence[str], points: Floats, width: float) -> None:
    """Put each text in the first free spot beside its point. `width` is a share of the plot's."""
    spots, taken = (points - points.min(0)) / (np.ptp(points, axis=0) + 1e-12), np.empty((0, 2))
    height = ax.bbox.height * 72 / ax.figure.dpi * 0.8  # in points, less the margins
    for text, point, spot in zip(texts, points, spots * (1, height), strict=True):
        for rise in (0, 10, -10, 20, -20, 30, -30, 40, -40, 50, -50):
            if not (abs(taken - spot - (0, rise)) < (width, 9)).all(1).any():
                break
        taken = np.vstack([taken, spot + np.array([0, rise])])
        leader = {"arrowstyle": "-", "lw": 0.4, "color": palette.GREY, "relpos": (0, 0.5)}
        style: dict[str, Any] = {"va": "center", "fontsize": 8, "parse_math": False}
        style["arrowprops"] = leader if rise else None
        ax.annotate(text, tuple(point), (7, rise), textcoords="offset points", **style)


def labelled(X: Any, y: Any) -> tuple[Floats, NDArray[np.int64]]:
    X, y = checks.paired(X, y)
    classes = np.array(checks.table(y, "y")).ravel()
    if len(classes) != len(X) or (classes % 1).any() or classes.min() < 0:
        raise ValueError(f"y must be a class number for each row, got {classes[:5]}...")
    return np.array(checks.table(X, "X"), float), classes.astype(np.int64)


def widest(points: Floats) -> Floats:
    """The two directions in which the points spread most: their principal components."""
    centred = points - points.mean(0)
    directions = np.linalg.eigh(centred.T @ centred)[1].T[::-1][:2]
    signs = np.sign([d[abs(d).argmax()] for d in directions])  # else each could flip at random
    return np.vstack([directions * signs[:, None], np.zeros(points.shape[1])])[:2]


def shade(ax: Axes, model: Model, points: Floats, resolution: int, jit: bool) -> None:
    low, high = points.min(0), points.max(0)
    margin = 0.2 * np.where(high > low, high - low, 1)
    xs, ys = np.linspace(low - margin, high + margin, resolution).T
    grid = np.dstack(np.meshgrid(xs, ys)).reshape(-1, 2)
    ps = np.array(predict_proba(model, grid, jit=jit)).reshape(resolution, resolution, -1)

    count, winner = ps.shape[2], ps.argmax(2)
    sureness = (ps.max(2) - 1 / count) / (1 - 1 / count)
    colours = np.array([to_rgb(colour(k)) for k in range(count)])[winner]
    image = 1 + (colours - 1) * (0.35 * sureness[..., None])
    extent = (xs[0], xs[-1], ys[0], ys[-1])
    ax.imshow(image, origin="lower", extent=extent, aspect="auto", interpolation="bilinear")
    for k in np.unique(winner)[1:]:
        lead = ps[..., k] - np.delete(ps, k, 2).max(2)
        ax.contour(xs, ys, lead, [0], colors=palette.INK, linewidths=1)
    ax.set(xlim=extent[:2], ylim=extent[2:])


def scatter(ax: Axes, points: Floats, groups: NDArray[Any], form: str = "class {}") -> None:
    size = float(np.clip(2500 / len(points), 10, 70))
    for i, group in enumerate(np.unique(groups)):
        k = int(group) if groups.dtype.kind == "i" else i
        style: dict[str, Any] = {"marker": MARKERS[k % len(MARKERS)], "edgecolors": "white"}
        xs, ys = points[groups == group].T
        ax.scatter(xs, ys, size, colour(k), lw=0.5, zorder=3, label=form.format(group), **style)
    if ax.get_legend_handles_labels()[1]:
        legend = ax.legend(
            loc="upper left",
            bbox_to_anchor=(1, 1),
            frameon=False,
            fontsize=9,
            handletextpad=0.3,
            handlelength=1.4,
        )
        for text in legend.get_texts():
            text.set_parse_math(False)
