"""`training`: watch the boundary, the hidden space and the loss while a network learns."""

import base64
import copy
import io
import os
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from engine import Value
from engine.view import save_page, widget
from nn.checks import tables
from nn.checks.arguments import whole_number
from nn.fitting import meaning
from nn.fitting.evaluation import evaluate
from nn.fitting.fit import fit
from nn.layers import MLP
from nn.losses import cross_entropy
from nn.plot import spaces
from nn.plot.frames import Film, Still
from nn.training import History

FRAME_MS = 250


class Animation:
    """What `training` returns. It plays in a notebook, with no kernel. `history` is `fit`'s."""

    def __init__(self, frames: list[Image.Image], history: History) -> None:
        self.frames = frames
        self.history = history

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .gif, or an .html page with a slider."""
        if Path(path).suffix.lower() == ".gif":
            first, *rest = self.frames
            first.save(path, save_all=True, append_images=rest, duration=FRAME_MS, loop=0)
        else:
            save_page(path, "Training", self._repr_html_())

    def _repr_html_(self) -> str:
        *earlier, last = [data_url(frame) for frame in self.frames]
        still = f'<img alt="A network as it trains" style="max-width:100%" src="{last}">'
        script = files("nn.plot").joinpath("player.js").read_text(encoding="utf-8")
        return widget("gradwalk-player", still, {"earlier": earlier, "ms": FRAME_MS}, script)

    def _repr_png_(self) -> bytes:
        """The last frame, for PDF and wherever else no script may run."""
        return png(self.frames[-1])

    def __repr__(self) -> str:
        return f"<Animation of {self.history}: show it in a notebook, or call .save('run.gif')>"


def training(
    model: MLP, X: Any, y: Any, *, epochs: int = 100, frames: int = 20, **options: Any
) -> Animation:
    """Train `model` as `fit` does, with any of its options, and film it. It needs two inputs."""
    X, y = tables.sized(X), tables.sized(y)
    rows, classes = spaces.in_plane(model, X, y)
    targets = tables.table(y, "y")
    loss = options.get("loss", cross_entropy)
    filmed = epochs_to_film(epochs, frames)
    means = meaning.under(model, loss, rows, targets)
    users_on_epoch = options.pop("on_epoch", None)

    def take_still(epoch: int) -> Still:
        twin = copy.deepcopy(model)
        twin.output_meaning = means
        all_outputs = evaluate(model, rows, options.get("jit", False))[0]
        losses = []
        for outputs, target in zip(all_outputs, targets, strict=True):
            values = [Value(output) for output in outputs]
            losses.append(loss(values, tables.fresh(target)).data)
        return Still(epoch, twin, sum(losses) / len(losses))

    def on_epoch(history: History) -> None:
        epoch = len(history.loss)
        if epoch in filmed:
            stills.append(take_still(epoch))
        if users_on_epoch:
            users_on_epoch(history)

    stills = [take_still(0)]
    # These two refuse a model that cannot be drawn, before any training has changed it.
    spaces.hidden_rows(model, rows[:1], jit=False)
    spaces.on_grid(stills[0].model, spaces.around(rows), resolution=2, jit=False)

    history = fit(model, X, y, epochs=epochs, on_epoch=on_epoch, **options)
    last_epoch = len(history.loss)
    if stills[-1].epoch < last_epoch:  # Training was stopped early.
        stills.append(take_still(last_epoch))
    film = Film(stills, history, X, rows, classes)
    return Animation(film.frames(), history)


def epochs_to_film(epochs: int, frames: int) -> set[float]:
    """The epochs that get a frame. Most happens early on, so they start close together."""
    evenly = np.linspace(0, 1, whole_number("frames", frames, least=2))
    bunched = evenly**1.7
    return set(np.ceil(bunched * whole_number("epochs", epochs)))


def png(frame: Image.Image) -> bytes:
    file = io.BytesIO()
    frame.save(file, "png")
    return file.getvalue()


def data_url(frame: Image.Image) -> str:
    return "data:image/png;base64," + base64.b64encode(png(frame)).decode()
