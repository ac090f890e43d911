"""`Picture`: DOT source that can be laid out, shown and saved."""

import base64
import math
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import graphviz

FORMATS = ("svg", "png", "pdf", "dot")
PNG_DPI, PNG_PIXELS = 192, 8000  # sharp on a slide, but no longer than this on either side
LAYOUT = threading.Lock()  # Graphviz keeps its state in globals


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
            dpi = min(PNG_DPI, math.ceil(PNG_PIXELS * 72 / max(self.size)))
            content = render(self.source.replace("{", f"{{ dpi={dpi};", 1), format)
        elif format == "pdf":
            content = render(self.source, format)
        else:
            content = (self.source if format == "dot" else self.svg).encode()
        Path(path).write_bytes(content)

    def _repr_html_(self) -> str:
        # An <img> survives in an untrusted notebook, where an inline <svg> is stripped.
        # It shrinks to fit, but scrolls rather than become too small to read.
        data, width = base64.b64encode(self.svg.encode()).decode(), self.size[0]
        return (
            '<div style="overflow-x:auto"><img alt="A computation graph" '
            f'style="max-width:100%;min-width:{width * 3 // 4}px" '
            f'src="data:image/svg+xml;base64,{data}"></div>'
        )

    def __repr__(self) -> str:
        return "<Picture of a graph: show it in a notebook, or call .save('graph.svg')>"


def render(source: str, format: str) -> bytes:
    """Lay out with the Graphviz inside pygraphviz or, where that has no wheel, the system's."""
    try:
        import pygraphviz
    except ImportError:
        return bytes(graphviz.pipe("dot", format, source.encode(), quiet=True))
    with LAYOUT, muted():
        return bytes(pygraphviz.AGraph(string=source).draw(format=format, prog="dot"))


@contextmanager
def muted() -> Iterator[None]:
    """Silence C code: the bundled fontconfig warns about the system's newer settings."""
    stderr = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
