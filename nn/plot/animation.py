"""`training`: watch the boundary, the hidden space and the loss while a network learns."""

import base64
import copy
import io
import os
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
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
from nn.plot import curves, spaces
from nn.plot.common import KEY, axes
from nn.training import History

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
        codes = (base64.b64encode(png(frame)).decode() for frame in self.frames)
        *earlier, last = (f"data:image/png;base64,{code}" for code in codes)
        still = f'<img alt="A network as it trains" style="max-width:100%" src="{last}">'
        script = files("nn.plot").joinpath("player.js").read_text(encoding="utf-8")
        return widget("gradwalk-player", still, {"earlier": earlier, "ms": FRAME_MS}, script)

    def _repr_png_(self) -> bytes:
        """The last frame, for PDF and wherever else no script may run."""
        return png(self.frames[-1])

    def __repr__(self) -> str:
        return f"<Animation of {self.history}: show it in a notebook, or call .save('run.gif')>"


class Still(NamedTuple):
    """A copy of the network after so many epochs, and its loss just then."""

    epoch: int
    model: MLP
    loss: float


def training(
    model: MLP, X: Any, y: Any, *, epochs: int = 100, frames: int = 20, **options: Any
) -> Animation:
    """Train `model` as `fit` does, with any of its options, and film it. It needs two inputs."""
    X, y = tables.sized(X), tables.sized(y)
    rows, classes = spaces.in_plane(model, X, y)
    targets, loss = tables.table(y, "y"), options.get("loss", cross_entropy)
    # Most happens early on, so the frames start close together.
    spread = np.linspace(0, 1, whole_number("frames", frames, least=2)) ** 1.7
    moments = set(np.ceil(spread * whole_number("epochs", epochs)))
    means = meaning.under(model, loss, rows, targets)
    users_own = options.pop("on_epoch", None)

    def still(epoch: int) -> Still:
        twin = copy.deepcopy(model)
        twin.output_meaning = means
        pairs = zip(evaluate(model, rows, options.get("jit", False))[0], targets, strict=True)
        costs = [loss([*map(Value, outputs)], tables.fresh(t)).data for outputs, t in pairs]
        return Still(epoch, twin, sum(costs) / len(costs))

    def on_epoch(history: History) -> None:
        if len(history.loss) in moments:
            stills.append(still(len(history.loss)))
        if users_own:
            users_own(history)

    stills = [still(0)]
    spaces.hidden_rows(model, rows[:1], jit=False)  # what cannot be drawn is refused untrained
    spaces.on_grid(stills[0].model, spaces.around(rows), 2, jit=False)
    history = fit(model, X, y, epochs=epochs, on_epoch=on_epoch, **options)
    if stills[-1].epoch < len(history.loss):  # it was stopped early
        stills.append(still(len(history.loss)))
    return Animation(list(film(stills, history, X, rows, classes)), history)


def film(
    stills: list[Still], history: History, X: Any, rows: Any, classes: Any
) -> Iterator[Image.Image]:
    """The frames. Their axes stay still, so those are drawn once and only the contents change."""
    hs = [spaces.hidden_rows(still.model, rows, jit=False) for still in stills]
    final, names = spaces.projection(stills[-1].model, hs[-1])
    bases = [spaces.projection(s.model, h, final)[0] for s, h in zip(stills, hs, strict=True)]
    hidden = [h @ basis.T for h, basis in zip(hs, bases, strict=True)]
    boxes = spaces.around(rows), spaces.around(np.vstack(hidden))

    figure = Figure(figsize=(11, 3.9), dpi=90, facecolor="white")
    panels = left, middle, right = [axes(ax) for ax in figure.subplots(1, 3)]
    # Each keeps to its third of the width, so that a phone can show them one below another.
    figure.subplots_adjust(left=0.07, right=0.985, bottom=0.31, top=0.92, wspace=0.342)
    spaces.name_inputs(left, X)
    left.set(title="Inputs", xlim=boxes[0][:, 0], ylim=boxes[0][:, 1])
    middle.set(title="Hidden space", xlim=boxes[1][:, 0], ylim=boxes[1][:, 1])
    middle.set(xlabel=names[0], ylabel=names[1])
    spaces.unit_lines(left, stills[0].model)
    spaces.scatter(left, rows, classes)
    figure.legend(loc="upper center", bbox_to_anchor=(0.175, 0.19), ncols=3, **KEY)
    for mark in [*left.lines, *left.collections]:  # which were drawn only to make that key
        mark.remove()
    # An epoch's loss is taken before its step, so it belongs to the network of the epoch before.
    right.update_datalim([(still.epoch, still.loss) for still in stills])
    curve = curves.history(history, ax=right).lines[0]
    curve.set_data(range(len(history.loss) + 1), [*history.loss, stills[-1].loss])
    canvas: Any = FigureCanvasAgg(figure)
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)
    scenery = {artist for ax in panels for artist in ax.get_children()}

    for still, basis, points in zip(stills, bases, hidden, strict=True):
        spaces.shade(left, spaces.on_grid(still.model, boxes[0], 40, jit=False), boxes[0])
        spaces.unit_lines(left, still.model)
        spaces.scatter(left, rows, classes)
        spaces.shade_hidden(middle, still.model, basis, boxes[1])
        spaces.scatter(middle, points, classes)
        spaces.name_rows(middle, rows, points)
        right.plot(still.epoch, still.loss, "ko", clip_on=False, scalex=False, scaley=False)
        title = f"Epoch {still.epoch}: loss {still.loss:.3f}"
        right.text(0.5, 1.035, title, transform=right.transAxes, ha="center", size="large")
        canvas.restore_region(background)
        added = [artist for ax in panels for artist in ax.get_children() if artist not in scenery]
        for artist in sorted(added, key=lambda artist: artist.zorder):
            figure.draw_artist(artist)
            artist.remove()
        image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        yield image.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)


def png(frame: Image.Image) -> bytes:
    frame.save(file := io.BytesIO(), "png")
    return file.getvalue()
