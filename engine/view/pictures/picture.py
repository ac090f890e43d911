"""`Picture`: DOT source that can be laid out, shown and saved."""

import base64
import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from engine.view.pictures.rendering import render

FORMATS = ("svg", "png", "pdf", "dot")
SLIDE_DPI, SLIDE_PIXELS = 192, 8000  # a saved PNG is sharp, but no longer than this on either side
NOTEBOOK_DPI, NOTEBOOK_PIXELS = 108, 1200  # a notebook's is kept small


class Picture:
    """What `draw` returns. It shows itself in a notebook; `source` is its DOT."""

    def __init__(self, source: str) -> None:
        self.source = source

    @cached_property
    def svg(self) -> str:
        """The laid-out picture, as the text of an SVG file."""
        svg = render(self.source, "svg").decode()
        # Comments and titles hold only the made-up ids of the nodes.
        return re.sub(r"(<!--.*?-->|<title>.*?</title>)\s*", "", svg[svg.index("<svg") :])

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
        format = Path(path).suffix.lower()[1:]
        if format not in FORMATS:
            raise ValueError(f"cannot save {path}: the name must end in .{', .'.join(FORMATS)}")
        if format == "png":
            content = self.pixels(SLIDE_DPI, SLIDE_PIXELS)
        elif format == "pdf":
            content = render(self.source, format)
        else:
            content = (self.source if format == "dot" else self.svg).encode()
        Path(path).write_bytes(content)

    def pixels(self, dpi: float, longest: int, *, small: bool = False) -> bytes:
        dpi = min(dpi, longest * 72 / max(self.size))
        return render(self.source.replace("{", f"{{ dpi={dpi:.1f};", 1), "png", small=small)

    def _repr_html_(self) -> str:
        # An <img> survives in an untrusted notebook, where an inline <svg> is stripped.
        # It shrinks to fit, but scrolls rather than become too small to read.
        data, width = base64.b64encode(self.svg.encode()).decode(), self.size[0]
        return (
            '<div style="overflow-x:auto"><img alt="A computation graph" '
            f'style="max-width:100%;min-width:{width * 5 // 8}px" '
            f'src="data:image/svg+xml;base64,{data}"></div>'
        )

    def _repr_png_(self) -> bytes | None:
        with suppress(RuntimeError):  # Graphviz is missing, or is the build that has only SVG
            return self.png
        return None

    def __repr__(self) -> str:
        return "<Picture of a graph: show it in a notebook, or call .save('graph.svg')>"
