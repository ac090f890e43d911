"""Drawing the frames of an animation: the inputs, the hidden space and the loss, side by side."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from nn.layers import MLP
from nn.plot import curves, spaces
from nn.plot.common import LEGEND_STYLE, Floats, Integers, axes
from nn.plot.projection import hidden_projection
from nn.training import History

RESOLUTION = 40  # of the grid on which each frame's boundary is found
GIF_COLOURS = 256


class Still(NamedTuple):
    """A copy of the network after so many epochs, and its loss just then."""

    epoch: int
    model: MLP
    loss: float


class Film:
    """One figure for all the stills. Its axes never move, so they are drawn only once."""

    def __init__(
        self, stills: list[Still], history: History, X: Any, rows: Floats, classes: Integers
    ) -> None:
        self.stills = stills
        self.rows = rows
        self.classes = classes
        self.project_hidden_space()
        self.input_box = spaces.around(rows)
        self.hidden_box = spaces.around(np.vstack(self.hidden_points))

        self.figure = Figure(figsize=(11, 3.9), dpi=90, facecolor="white")
        self.panels = [axes(ax) for ax in self.figure.subplots(1, 3)]
        self.left, self.middle, self.right = self.panels
        # Each keeps to its third of the width, so that a phone can show them one below another.
        self.figure.subplots_adjust(left=0.07, right=0.985, bottom=0.31, top=0.92, wspace=0.342)
        self.name_axes(X)
        self.draw_legend()
        self.draw_loss_curve(history)

    def project_hidden_space(self) -> None:
        """Give each still a plane like that of the last, so that the points move smoothly."""
        hidden = [spaces.hidden_rows(still.model, self.rows, jit=False) for still in self.stills]
        self.last_plane = hidden_projection(self.stills[-1].model, hidden[-1])
        self.bases: list[Floats] = []
        self.hidden_points: list[Floats] = []
        for still, outputs in zip(self.stills, hidden, strict=True):
            basis = hidden_projection(still.model, outputs, like=self.last_plane.basis).basis
            self.bases.append(basis)
            self.hidden_points.append(outputs @ basis.T)

    def name_axes(self, X: Any) -> None:
        spaces.name_inputs(self.left, X)
        self.left.set(title="Inputs", xlim=self.input_box[:, 0], ylim=self.input_box[:, 1])
        self.middle.set(
            title="Hidden space", xlim=self.hidden_box[:, 0], ylim=self.hidden_box[:, 1]
        )
        self.middle.set(xlabel=self.last_plane.x_name, ylabel=self.last_plane.y_name)

    def draw_legend(self) -> None:
        """A legend lists what is drawn, so the lines and points are drawn and then removed."""
        spaces.unit_lines(self.left, self.stills[0].model)
        spaces.scatter(self.left, self.rows, self.classes)
        self.figure.legend(
            loc="upper center", bbox_to_anchor=(0.175, 0.19), ncols=3, **LEGEND_STYLE
        )
        for mark in [*self.left.lines, *self.left.collections]:
            mark.remove()

    def draw_loss_curve(self, history: History) -> None:
        self.right.update_datalim([(still.epoch, still.loss) for still in self.stills])
        curves.history(history, ax=self.right)
        # An epoch's loss is taken before its step, so it is that of the network an epoch earlier.
        losses = [*history.loss, self.stills[-1].loss]
        self.right.lines[0].set_data(range(len(losses)), losses)

    def frames(self) -> list[Image.Image]:
        """An image for each still: its contents, drawn over a copy of the empty axes."""
        canvas: Any = FigureCanvasAgg(self.figure)
        canvas.draw()
        background = canvas.copy_from_bbox(self.figure.bbox)
        in_background = set(self.artists())
        frames = []
        for still, basis, points in zip(self.stills, self.bases, self.hidden_points, strict=True):
            self.add_contents(still, basis, points)
            contents = [artist for artist in self.artists() if artist not in in_background]
            canvas.restore_region(background)
            for artist in sorted(contents, key=lambda artist: artist.zorder):
                self.figure.draw_artist(artist)
                artist.remove()
            image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
            frames.append(with_few_colours(image))
        return frames

    def add_contents(self, still: Still, basis: Floats, hidden_points: Floats) -> None:
        left, middle, right = self.panels
        chances = spaces.on_grid(still.model, self.input_box, RESOLUTION, jit=False)
        spaces.shade(left, chances, self.input_box)
        spaces.unit_lines(left, still.model)
        spaces.scatter(left, self.rows, self.classes)

        spaces.shade_hidden(middle, still.model, basis, self.hidden_box)
        spaces.scatter(middle, hidden_points, self.classes)
        spaces.name_rows(middle, self.rows, hidden_points)

        right.plot(still.epoch, still.loss, "ko", clip_on=False, scalex=False, scaley=False)
        title = f"Epoch {still.epoch}: loss {still.loss:.3f}"
        right.text(0.5, 1.035, title, transform=right.transAxes, ha="center", size="large")

    def artists(self) -> list[Artist]:
        """All that is in the panels. Matplotlib calls anything that can be drawn an artist."""
        return [artist for panel in self.panels for artist in panel.get_children()]


def with_few_colours(image: Image.Image) -> Image.Image:
    """The image in as many colours as a GIF can hold, which also keeps a notebook small."""
    return image.quantize(GIF_COLOURS, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
