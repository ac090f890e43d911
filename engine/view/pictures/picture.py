"""`Picture`: DOT source that can be laid out, shown and saved."""

import base64
import os
import re
from functools import cached_property
from pathlib import Path

from engine.view.pictures.markup import POINTS_PER_INCH
from engine.view.pictures.rendering import render

FORMATS = ("svg", "png", "pdf", "dot")

# A PNG has this many dots per inch, unless its longer side would then pass this many pixels.
SLIDE_DPI, SLIDE_PIXELS = 192, 8000  # A saved one is sharp.
NOTEBOOK_DPI, NOTEBOOK_PIXELS = 108, 1200  # One in a notebook is kept small.


class Picture:
    """What `draw` returns. It shows itself in a notebook; `source` is its DOT."""

    def __init__(self, source: str) -> None:
        self.source = source

    @cached_property
    def svg(self) -> str:
        """The laid-out picture, as the text of an SVG file."""
        svg = render(self.source, "svg").decode()
        svg = svg[svg.index("<svg") :]
        # Comments and titles hold only the made-up ids of the nodes.
        return re.sub(r"(<!--.*?-->|<title>.*?</title>)\s*", "", svg)

    @cached_property
    def png(self) -> bytes:
        """A small PNG, for wherever a notebook's HTML cannot go."""
        return self.pixels(NOTEBOOK_DPI, NOTEBOOK_PIXELS, small=True)

    @property
    def size(self) -> tuple[int, int]:
        """The natural width and height, in points."""
        width, height = re.findall(r'"(\d+)pt"', self.svg)[:2]
        return int(width), int(height)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the picture in the format that the name ends in: .svg, .png, .pdf or .dot."""
        format = Path(path).suffix.lower().removeprefix(".")
        if format not in FORMATS:
            raise ValueError(f"cannot save {path}: the name must end in .{', .'.join(FORMATS)}")
        if format == "png":
            content = self.pixels(SLIDE_DPI, SLIDE_PIXELS)
        elif format == "pdf":
            content = render(self.source, format)
        elif format == "svg":
            content = self.svg.encode()
        else:
            content = self.source.encode()
        Path(path).write_bytes(content)

    def pixels(self, dpi: float, longest: int, *, small: bool = False) -> bytes:
        """A PNG at `dpi`, or at less if a side would be more than `longest` pixels long."""
        dpi = min(dpi, longest * POINTS_PER_INCH / max(self.size))
        # The first brace opens the graph, so the setting goes straight after it.
        source = self.source.replace("{", f"{{ dpi={dpi:.1f};", 1)
        return render(source, "png", small=small)

    def _repr_html_(self) -> str:
        data = base64.b64encode(self.svg.encode()).decode()
        # The picture shrinks to fit, but it scrolls rather than become too small to read.
        width, _ = self.size
        least_width = width * 5 // 8
        # An <img> survives in an untrusted notebook, where an inline <svg> is stripped.
        return (
            '<div style="overflow-x:auto"><img alt="A computation graph" '
            f'style="max-width:100%;min-width:{least_width}px" '
            f'src="data:image/svg+xml;base64,{data}"></div>'
        )

    def _repr_png_(self) -> bytes | None:
        try:
            return self.png
        except RuntimeError:  # Graphviz is missing, or it is the build that has only SVG.
            return None

    def __repr__(self) -> str:
        return "<Picture of a graph: show it in a notebook, or call .save('graph.svg')>"
