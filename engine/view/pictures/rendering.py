"""Running Graphviz: the one inside pygraphviz or, where that is missing, the system's.

Under Pyodide it is the WebAssembly build, which the host has put in the global `viz`.
"""

import os
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from functools import cache
from importlib import import_module
from types import ModuleType

GRAPHVIZ_LOCK = threading.Lock()  # Graphviz keeps its state in globals, so threads take turns.
STDERR = 2  # the file descriptor


def render(source: str, format: str, *, small: bool = False) -> bytes:
    """Lay DOT out, and give the bytes of a file. A `small` PNG may make do with 256 colours."""
    if sys.platform == "emscripten":
        viz = getattr(import_module("js"), "viz", None)
        if viz:
            if format != "svg":
                raise RuntimeError(
                    f"in a browser Graphviz cannot make a {format.upper()}. Save the picture under "
                    "a name that ends in .svg, and download it from the list of files. "
                    "A browser can open that file, and print it on paper or as a PDF."
                )
            return str(viz.renderString(source, format=format)).encode()
    try:
        import pygraphviz
    except ImportError as error:
        return render_with_dot(source, format, error)
    if small and sys.platform == "linux":  # There the wheel is known to have both plugins.
        format = "png:cairo:gd"
    with GRAPHVIZ_LOCK:
        load_fonts(pygraphviz)
        return bytes(pygraphviz.AGraph(string=source).draw(format=format, prog="dot"))


def render_with_dot(source: str, format: str, missing: ImportError) -> bytes:
    """Use the system's `dot`. `missing` says why pygraphviz could not be used."""
    dot = ["dot", f"-T{format}"]
    try:
        return subprocess.run(dot, input=source.encode(), capture_output=True, check=True).stdout
    except OSError as error:  # There is no such program or, as on Pyodide, none can be run.
        reason = str(error)
    except subprocess.CalledProcessError as error:
        reason = error.stderr.decode(errors="replace").strip()
    raise RuntimeError(
        "drawing needs Graphviz. Install it with `apt install graphviz`, `apk add graphviz "
        "font-dejavu`, `brew install graphviz` or `winget install graphviz`. Where you cannot, "
        "picture.source is DOT for any Graphviz viewer.\n"
        f"  pygraphviz did not load: {missing}\n  dot did not run: {reason}"
    ) from None


@cache
def load_fonts(pygraphviz: ModuleType) -> None:
    """Draw one letter, to get past the bundled fontconfig's warnings about newer settings.

    C code writes them straight to file descriptor 2. Whatever else lands there meanwhile,
    from another thread, is passed on.
    """
    # An OSError means that there is no standard error, and so nothing to keep quiet.
    with suppress(OSError), tempfile.TemporaryFile() as captured:
        real_stderr = os.dup(STDERR)
        os.dup2(captured.fileno(), STDERR)
        try:
            pygraphviz.AGraph(string="graph {a}").draw(format="svg", prog="dot")
        finally:
            os.dup2(real_stderr, STDERR)
            os.close(real_stderr)
            captured.seek(0)
            others = [line for line in captured if not line.startswith(b"Fontconfig ")]
            os.write(STDERR, b"".join(others))
