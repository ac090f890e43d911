"""What the plots share."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

from engine.view import palette
from nn.layers import MLP, Layer, Neuron

KEY: dict[str, Any] = {"frameon": False, "fontsize": 9, "handletextpad": 0.3, "handlelength": 1.4}


def axes(ax: Axes | None, size: tuple[float, float] = (5.4, 3.8)) -> Axes:
    if ax is None:
        from matplotlib import pyplot  # only when a figure is ours to make

        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def colour(k: int) -> str:
    return palette.SERIES[k % len(palette.SERIES)]


def layers_of(model: Any, plot: str) -> Sequence[Sequence[Neuron]]:
    """The neurons, a list for each layer."""
    if not isinstance(model, (MLP, Layer, Neuron)):
        raise TypeError(f"{plot} needs an MLP, a Layer or a Neuron, got {type(model).__name__}")
    layers: Sequence[Any] = model.layers if isinstance(model, MLP) else [model]
    return [layer.neurons if isinstance(layer, Layer) else [layer] for layer in layers]
