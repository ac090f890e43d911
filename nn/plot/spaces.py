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
from nn.plot.common import LEGEND_STYLE, Floats, Integers, axes, colour, layers_of
from nn.plot.labels import write
from nn.plot.projection import Projection, hidden_projection, widest_directions
from nn.training import Model
from nn.weights.parts import numbers_of

MARKERS = "os^Dv<>PXp"  # Each class has a shape, so that classes differ in more than colour.
MOST_NAMED = 4  # Up to this many rows are named in hidden space.
MOST_LINES = 6  # Up to this many hidden units' lines get a colour and a legend entry each.
MARGIN = 0.2  # the room around the points, as a share of their spread
DEEPEST_SHADE = 0.35  # how much of a class's colour its region has where the model is sure
HIDDEN_RESOLUTION = 30  # The boundaries in hidden space are straight, so a coarse grid will do.
SMALLEST_MARKER, ALL_MARKERS = 10, 2500  # the area of one marker, and of all, in square points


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
    chances = on_grid(model, box, whole_number("resolution", resolution, least=2), jit)
    ax = axes(ax)
    shade(ax, chances, box)
    if hidden_lines:
        unit_lines(ax, model)
    scatter(ax, points, classes)
    add_legend(ax)
    name_inputs(ax, X)
    return ax


def hidden_space(model: MLP, X: Any, y: Any, *, ax: Axes | None = None, jit: bool = False) -> Axes:
    """The rows as the last hidden layer hands them to the output layer.

    With two hidden units the axes are those units. With more, the plot is a projection: for
    two classes onto the direction that the output layer reads, else onto the widest spread.
    """
    rows, classes = labelled(model, X, y)
    hidden = hidden_rows(model, rows, jit)
    plane = hidden_projection(model, hidden)
    points = hidden @ plane.basis.T
    ax = axes(ax)
    shade_hidden(ax, model, plane.basis, around(points))
    scatter(ax, points, classes)
    add_legend(ax)
    ax.set(xlabel=plane.x_name, ylabel=plane.y_name)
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
    plane = Projection(widest_directions(vectors))
    points = vectors @ plane.basis.T
    ax = axes(ax, (8.5, 6))
    scatter(ax, points, groups, label="{}", largest=30)
    add_legend(ax)
    ax.set(xlabel=plane.x_name, ylabel=plane.y_name)
    ax.margins(0.1)
    # The layout decides where there is room. `ax.figure` may be only a part of the whole figure.
    ax.figure.canvas.figure.draw_without_rendering()
    write(ax, words, points)
    return ax


def labelled(model: Model, X: Any, y: Any) -> tuple[Floats, Integers]:
    """The rows as an array, and the number of each one's class."""
    tables.check_columns(model, X)
    X, y = tables.examples(X, y, tables.array)
    y = y.reshape(len(y), -1)
    is_one_hot = y.shape[1] > 1
    classes = np.array([class_of(row, len(row)) for row in y]) if is_one_hot else y[:, 0]
    has_fractions = (classes % 1 != 0).any()
    if has_fractions or classes.min() < 0:
        raise ValueError(f"y must be a class number for each row, got {classes[:5]}...")
    return np.array(X, float), classes.astype(np.int64)


def in_plane(model: Model, X: Any, y: Any) -> tuple[Floats, Integers]:
    """The same, for rows that must be points of a plane."""
    points, classes = labelled(model, X, y)
    if points.shape[1:] != (2,):
        raise ValueError(f"a boundary needs rows of 2 inputs, got shape {points.shape}")
    return points, classes


def name_inputs(ax: Axes, X: Any) -> None:
    across, up = tables.columns(X) or ["x[0]", "x[1]"]
    ax.set_xlabel(across, parse_math=False)
    ax.set_ylabel(up, parse_math=False)


def name_rows(ax: Axes, rows: Floats, points: Floats) -> None:
    """If the rows are few, write each one's inputs beside its point, as in (0, 1)."""
    if len(rows) > MOST_NAMED:
        return
    texts = []
    for row in rows.reshape(len(rows), -1):
        inputs = ", ".join(f"{x:.2g}" for x in row)
        texts.append(f"({inputs})")
    write(ax, texts, points)


def unit_lines(ax: Axes, model: Model) -> None:
    """Draw the line w·x + b = 0 of each unit in the first layer."""
    units = layers_of(model, "hidden_lines")[0]
    for j, unit in enumerate(units):
        weights, bias = numbers_of(unit)
        w = np.array(weights)
        b = bias or 0.0
        if not w.any():  # With no weights there is no line.
            continue
        nearest = -b * w / (w @ w)  # the line's nearest point to the origin
        further = nearest + np.array([-w[1], w[0]])  # The line is at right angles to w.
        if len(units) <= MOST_LINES:
            ax.axline(nearest, further, label=f"unit {j}", color=colour(j + 2), ls="--", lw=2.2)
        else:
            name = "hidden units" if j == 0 else "_"  # A legend leaves out the label "_".
            ax.axline(nearest, further, label=name, color=palette.GREY, ls="--", lw=1)


def hidden_rows(model: MLP, rows: Floats, jit: bool) -> Floats:
    """What the last hidden layer gives for each row."""
    if not isinstance(model, MLP) or len(model.layers) < 2:
        raise ValueError(f"hidden_space needs an MLP with a hidden layer, got {model!r}")
    hidden_part = with_layers(model, model.layers[:-1])
    return np.array(evaluate(hidden_part, rows, jit)[0])


def with_layers(model: MLP, layers: list[Layer]) -> MLP:
    part = copy.copy(model)
    part.layers = layers
    return part


def shade_hidden(ax: Axes, model: MLP, basis: Floats, box: Floats) -> None:
    """Shade hidden space by class, provided that the plane keeps all that decides the class."""
    output = model.layers[-1]
    if output.n_out <= 2 or output.n_in <= 2:
        # This layer takes a point of the plane back into hidden space.
        lift = Layer.from_weights(basis.T, activation="linear")
        from_plane = with_layers(model, [lift, output])
        shade(ax, on_grid(from_plane, box, HIDDEN_RESOLUTION, jit=False), box)


def around(points: Floats) -> Floats:
    """The lower left and upper right corners of a box with room around the points."""
    low, high = points.min(axis=0), points.max(axis=0)
    margin = MARGIN * np.where(high > low, high - low, 1)
    return np.array([low - margin, high + margin])


def on_grid(model: Model, box: Floats, resolution: int, jit: bool) -> Floats:
    """Each class's share at each point of a grid over the box, indexed by y, x and class."""
    lower_left, upper_right = box
    xs, ys = np.linspace(lower_left, upper_right, resolution).T
    grid_x, grid_y = np.meshgrid(xs, ys)
    grid = np.column_stack([grid_x.ravel(), grid_y.ravel()])
    return np.array(shares(model, grid, jit=jit)).reshape(resolution, resolution, -1)


def shade(ax: Axes, chances: Floats, box: Floats) -> None:
    """Colour the box by the likeliest class in `on_grid`'s result, and draw the boundaries."""
    class_count = chances.shape[2]
    winner = chances.argmax(axis=2)
    even = 1 / class_count
    sureness = (chances.max(axis=2) - even) / (1 - even)  # from 0 for a tie to 1 for certainty
    class_colours = np.array([to_rgb(colour(k)) for k in range(class_count)])
    strength = DEEPEST_SHADE * sureness[:, :, np.newaxis]
    image = 1 + (class_colours[winner] - 1) * strength  # White is 1 in each channel.

    (left, bottom), (right, top) = box
    extent = (left, right, bottom, top)
    ax.imshow(image, origin="lower", extent=extent, aspect="auto", interpolation="bilinear")
    # The first class needs no outline, since each of its boundaries is another class's too.
    for k in np.unique(winner)[1:]:
        best_other = np.delete(chances, k, axis=2).max(axis=2)
        lead = chances[:, :, k] - best_other
        ax.contour(lead, [0], extent=extent, colors=palette.INK, linewidths=1)
    ax.set(xlim=(left, right), ylim=(bottom, top))


def scatter(
    ax: Axes, points: Floats, groups: NDArray[Any], label: str = "class {}", largest: int = 70
) -> None:
    """Draw the points, with a colour and a shape for each group. More points are drawn smaller."""
    area = float(np.clip(ALL_MARKERS / len(points), SMALLEST_MARKER, largest))
    are_class_numbers = groups.dtype.kind == "i"
    for i, group in enumerate(np.unique(groups)):
        k = int(group) if are_class_numbers else i  # A class keeps the colour of its region.
        xs, ys = points[groups == group].T
        ax.scatter(
            xs,
            ys,
            area,
            colour(k),
            marker=MARKERS[k % len(MARKERS)],
            edgecolors="white",
            lw=0.5,
            zorder=3,
            label=label.format(group),
        )


def add_legend(ax: Axes) -> None:
    _, labels = ax.get_legend_handles_labels()
    if labels:
        legend = ax.legend(loc="upper left", bbox_to_anchor=(1, 1), **LEGEND_STYLE)
        for text in legend.get_texts():
            text.set_parse_math(False)  # A $ in a group's name is just a $.
