"""Gets the browser's Python ready for the course. It is the `__init__.py` of the course's wheel."""

import mimetypes
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pyodide_js


def start(after_each_cell: Callable[[], None]) -> None:
    """`loader.js` calls this before the first cell."""
    from IPython import get_ipython

    # Where the kernel cannot see the site's files it works in the home folder, so that is made
    # like the notebooks' own. Left among the installed packages, helpers could not be walked.
    home = Path.home()
    shutil.copytree(Path(__file__).parent / "files", home, dirs_exist_ok=True)
    sys.path.append(str(home))

    shell = get_ipython()
    shell.events.register("post_run_cell", lambda result: after_each_cell())
    shell.set_custom_exc((ModuleNotFoundError,), explain_missing_module)


def type_of(name: str) -> str:
    """Jupyter needs a stored file's type to show it."""
    return mimetypes.guess_type(name)[0] or "application/octet-stream"


def explain_missing_module(shell: Any, kind: type, error: Any, trace: Any, tb_offset: Any) -> None:
    """Pyodide tells only the browser's console that it could not fetch a package."""
    for package in pyodide_js.lockfile.packages.to_py().values():
        host = urlsplit(package["file_name"]).hostname
        if host and error.name in package["imports"]:
            error.add_note(
                f"\n{package['name']} is not on this site, so it needs the internet.\n"
                f"A cell that says `import {error.name}` fetches it from Pyodide's host, {host}.\n"
                "If that is out of reach, connect and run the cell again, or install gradwalk on "
                "your own computer."
            )
    shell.showtraceback((kind, error, trace), tb_offset=tb_offset)
