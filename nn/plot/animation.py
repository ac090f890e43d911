"""`training`: watch the boundary, the hidden space and the loss while a network learns."""

import base64
import copy
import io
import os
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from engine.view.page import save_page, widget
from nn import checks
from nn.layers import MLP
from nn.plot import curves
from nn.plot.spaces import decision_boundary, hidden_space
from nn.training import History, fit

FRAME_MS = 250


class Animation:
    """What `training` returns. It plays in a notebook, with no kernel. `history` is `fit`'s."""

    def __init__(self, frames: list[Image.Image], history: History) -> None:
        self.frames, self.history = frames, history

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .gif, or an .html page with a slider."""
        if Path(path).suffix.lower() == ".gif":
            first, *rest = self.frames
            first.save(path, save_all=True, append_images=rest, duration=FRAME_MS, loop=0)
        else:
            save_page(path, "Training", self._repr_html_())

    def _repr_html_(self) -> str:
        *earlier, last = map(data_url, self.frames)
        still = f'<img alt="A network as it trains" style="max-width:100%" src="{last}">'
        script = files("nn.plot").joinpath("player.js").read_text(encoding="utf-8")
        return widget("gradwalk-player", still, {"earlier": earlier, "ms": FRAME_MS}, script)

    def __repr__(self) -> str:
        return f"<Animation of {self.history}: show it in a notebook, or call .save('run.gif')>"


def training(
    model: MLP, X: Any, y: Any, *, epochs: int = 100, frames: int = 20, **options: Any
) -> Animation:
    """Train `model` as `fit` does, with any of its options, and film it. It needs two inputs."""
    X, y = checks.paired(X, y)
    count = checks.whole("frames", frames, least=2)
    # Most happens early on, so the frames start close together.
    moments = set(np.ceil(np.linspace(0, 1, count) ** 1.7 * checks.whole("epochs", epochs)))
    picture(model, X, y, History(), 0)  # what cannot be drawn is refused before it is trained
    stills = [(0, copy.deepcopy(model))]
    users_own = options.pop("on_epoch", None)

    def on_epoch(history: History) -> None:
        if len(history.loss) in moments:
            stills.append((len(history.loss), copy.deepcopy(model)))
        if users_own:
            users_own(history)

    history = fit(model, X, y, epochs=epochs, on_epoch=on_epoch, **options)
    return Animation([picture(still, X, y, history, epoch) for epoch, still in stills], history)


def picture(model: MLP, X: Any, y: Any, history: History, epoch: int) -> Image.Image:
    figure = Figure(figsize=(11, 3.5), dpi=90, facecolor="white")
    left, middle, right = figure.subplots(1, 3)
    # Fixed margins, so that the panels do not jump as the tick labels change.
    figure.subplots_adjust(left=0.06, right=0.98, bottom=0.24, top=0.91, wspace=0.3)
    decision_boundary(model, X, y, hidden_lines=True, resolution=40, ax=left).set_title("Inputs")
    hidden_space(model, X, y, ax=middle).set_title("Hidden space")
    curves.history(history, ax=right).set_title(f"Epoch {epoch}")
    right.plot(range(1, epoch + 1)[-1:], history.loss[:epoch][-1:], "ko")
    for ax in (left, middle):
        if legend := ax.get_legend():
            legend.remove()
    figure.legend(*left.get_legend_handles_labels(), loc="lower center", ncols=9, frameon=False)
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()  # type: ignore[no-untyped-call]
    image = Image.frombytes("RGBA", size, pixels).convert("RGB")
    return image.quantize(200, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)


def data_url(frame: Image.Image) -> str:
    frame.save(png := io.BytesIO(), "png")
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
