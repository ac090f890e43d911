"""`walk`: the forward and backward passes as a page to step through."""

import html
import os
from importlib.resources import files

from engine.value import Value
from engine.view.drawing import Artist, Direction, largest
from engine.view.frames import Frame, backward_frames, forward_frames
from engine.view.names import name_nodes
from engine.view.outline import LIMIT, whole
from engine.view.page import save_page, widget
from engine.view.picture import Picture
from engine.view.steps import backward_steps, check_arguments


class Stepper:
    """What `walk` returns. It shows itself in a notebook."""

    def __init__(self, picture: Picture, frames: list[Frame]) -> None:
        self.picture, self.frames = picture, frames

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one HTML file that works anywhere, with no network."""
        save_page(path, "Backpropagation, step by step", self._repr_html_())

    def _repr_html_(self) -> str:
        # A picture and a table, which the script replaces wherever scripts may run.
        rows = "".join(
            f"<tr><td>{i}</td><td>{html.escape(frame.title)}</td>"
            f'<td style="text-align:left">'
            f"{'<br>'.join(html.escape(''.join(line)) for line in frame.lines)}</td></tr>"
            for i, frame in enumerate(self.frames, 1)
        )
        summary = f"<summary>All {len(self.frames)} steps</summary>"
        fallback = f"{self.picture._repr_html_()}<details>{summary}<table>{rows}</table></details>"
        data = {
            "frames": [vars(frame) for frame in self.frames],
            "css": asset("stepper.css"),
            "html": asset("stepper.html"),
        }
        return widget("gradwalk-stepper", fallback, data, asset("stepper.js"))

    def __repr__(self) -> str:
        count = len(self.frames)
        return f"<Stepper, {count} steps: show it in a notebook, or call .save('walk.html')>"


def walk(root: Value, *, direction: Direction = "LR", digits: int = 4) -> Stepper:
    """Step through the forward pass node by node, then the backward pass edge by edge.

    It takes graphs of up to 250 values and 600 edges, and changes no `grad`.

    >>> x = Value(3)
    >>> walk(x * x)
    <Stepper, 4 steps: show it in a notebook, or call .save('walk.html')>
    """
    check_arguments(root, digits)
    shown = whole(root, LIMIT)
    if shown is None:
        raise ValueError(
            f"this graph is too large to walk: the limit is {LIMIT.boxes} values and "
            f"{LIMIT.links} edges, or fewer when many edges are long. Walk one example or a "
            "narrower network; draw() and backward_steps() take any size"
        )
    steps = backward_steps(root)
    names = steps[0].names if steps else name_nodes([root])
    sums = [(root, 1.0), *((step.input, step.grad_after) for step in steps)]
    sums = [(node, grad) for node, grad in sums if node.kind != "constant"]
    artist = Artist(names, digits, dict(sums), largest(grad for _, grad in sums))
    artist.room = 8 + 6 * max((len(artist.grad(grad)[0]) for _, grad in sums), default=0)
    frames = [*forward_frames(shown, artist), *backward_frames(shown, artist, steps)]
    return Stepper(artist.picture(shown, direction), frames)


def asset(name: str) -> str:
    return files("engine.view").joinpath(name).read_text(encoding="utf-8")
