"""JupyterLite, set up to show one notebook to a tab and to start the site's own Python."""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

from jupyterlite_pyodide_kernel import constants as lite

from website import WEB, run
from website.course import PROJECT, Notebook, data_files, helper_files
from website.runtime import PRELOADED

APPS = ["notebooks", "edit", "tree"]  # the pages for a notebook, another file and the list of files
SETTINGS = {
    "@jupyterlab/docmanager-extension:plugin": {"autosaveInterval": 5},  # in seconds
    # A stepper is taller than the output that would otherwise be put in a small scrolling box.
    "@jupyter-notebook/notebook-extension:scroll-output": {"autoScrollOutputs": False},
    # On a phone, keep the header with its way back, and keep code within the screen.
    "@jupyter-notebook/application-extension:top": {"visible": "yes"},
    "@jupyterlab/notebook-extension:tracker": {"codeCellConfig": {"lineWrap": True}},
    "@jupyterlab/mainmenu-extension:plugin": {
        "menus": [
            {
                "id": "jp-mainmenu-view",
                "items": [{"command": "application:open-lab", "disabled": True}],  # it is not built
            }
        ]
    },
}


def write_jupyter(folder: Path, notebooks: list[Notebook], runtime: Path, work: Path) -> None:
    write_files(work / "files", notebooks)
    write_json(work / "jupyter-lite.json", configuration(f"./runtime/{runtime.name}/loader.js"))
    options = [f"--apps={app}" for app in APPS]
    options += ["--log-level=WARN", "--no-libarchive", "--no-sourcemaps"]
    options += ["--no-unused-shared-packages", f"--output-dir={folder}"]
    run(sys.executable, "-m", "jupyterlite_core", "build", *options, cwd=work)
    shutil.copytree(runtime, folder / "runtime" / runtime.name)
    make_read_only(folder / "api" / "contents" / "source")
    for app in APPS:
        add_to_page(folder / app / "index.html")


def write_files(folder: Path, notebooks: list[Notebook]) -> None:
    """What the list of files shows.

    Code is kept under `source/`, where it can be read but is never imported. Otherwise a copy that
    a student had saved would hide the one in the next build's wheel.
    """
    folder.mkdir(parents=True)
    for notebook in notebooks:
        write_json(folder / notebook.name, notebook.content)
    for path in data_files():
        shutil.copy(path, folder)

    source = {*PROJECT.glob("engine/*.py"), *PROJECT.glob("nn/*.py"), *helper_files()}
    for path in source.union(*(notebook.linked for notebook in notebooks)):
        copy = folder / "source" / path.relative_to(PROJECT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)


def configuration(loader: str) -> dict[str, Any]:
    kernel = {lite.PYODIDE_URL: loader, lite.LOAD_PYODIDE_OPTIONS: {"packages": PRELOADED}}
    return {
        "jupyter-lite-schema-version": 0,
        "jupyter-config-data": {
            "appUrl": "./tree",
            "faviconUrl": "./notebooks/favicon.ico",
            "litePluginSettings": {lite.PYODIDE_KERNEL_PLUGIN_ID: kernel},
            "settingsOverrides": SETTINGS,
        },
    }


def make_read_only(listings: Path) -> None:
    for path in listings.rglob("all.json"):
        listing = json.loads(path.read_text("utf-8"))
        for file in listing["content"]:
            file["writable"] = False
        write_json(path, listing)


def add_to_page(page: Path) -> None:
    """Our script goes before JupyterLite's own, which start to fetch files at once."""
    script = (WEB / "page.js").read_text("utf-8")
    style = (WEB / "page.css").read_text("utf-8")
    charset = '<meta charset="utf-8">'
    before, after = page.read_text("utf-8").split(charset)
    ours = f"<script>{script}</script><style>{style}</style>"
    page.write_text(before + charset + ours + after, "utf-8")


def write_json(path: Path, content: object) -> None:
    path.write_text(json.dumps(content), "utf-8")
