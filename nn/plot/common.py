"""What the plots share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from engine.view import palette
from nn.layers import MLP, Layer, Neuron

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

LEGEND_STYLE: dict[str, Any] = {
    "frameon": False,
    "fontsize": 9,
    "handletextpad": 0.3,
    "handlelength": 1.4,
}


def axes(ax: Axes | None, size: tuple[float, float] = (5.4, 3.8)) -> Axes:
    """The user's axes, or else new ones of this size in inches, with no top or right border."""
    if ax is None:
        from matplotlib import pyplot  # It is slow to load, and only a new figure needs it.

        _, ax = pyplot.subplots(figsize=size, layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def colour(k: int) -> str:
    return palette.SERIES[k % len(palette.SERIES)]


def layers_of(model: object, plot: str) -> Sequence[Sequence[Neuron]]:
    """The neurons, a list for each layer. An error names the `plot` that needs them."""
    if not isinstance(model, (MLP, Layer, Neuron)):
        raise TypeError(f"{plot} needs an MLP, a Layer or a Neuron, got {type(model).__name__}")
    layers: Sequence[Layer | Neuron] = model.layers if isinstance(model, MLP) else [model]
    return [layer.neurons if isinstance(layer, Layer) else [layer] for layer in layers]
