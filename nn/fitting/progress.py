"""The progress bar of long work."""

import builtins
import sys
from typing import Any

PATIENCE = 2.0  # seconds of work before a progress bar appears


def progress_bar(wanted: bool | None = None, **options: Any) -> Any:
    """A tqdm bar that shows always, never or, by default, once the work has proved long."""
    from tqdm import tqdm  # here, so that `import nn` needs only the standard library

    if sys.platform == "emscripten":
        tqdm.monitor_interval = 0  # or it would warn that Pyodide cannot start its thread
    # A notebook shows standard error in pink, as if something had gone wrong.
    file = sys.stdout if hasattr(builtins, "get_ipython") else sys.stderr
    delay = 0 if wanted else PATIENCE
    hidden = wanted is False or file is None
    return tqdm(file=file, disable=hidden, delay=delay, mininterval=0.25, **options)
