"""Build the course as a folder of static files, on which it runs in the browser.

    python notebooks/build_site.py site

It needs the extra `site`, and `npm` on PATH to fetch Pyodide and Graphviz's WebAssembly build.
"""

import argparse
import hashlib
import html
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import shapes
from jupyterlite_pyodide_kernel import constants as lite

import nn
from engine import Value

COURSE = Path(__file__).resolve().parent
NOTEBOOKS = sorted(COURSE.glob("*.ipynb"))
VIZ = "@viz-js/viz@3"
# What the kernel and gradwalk need, in Pyodide's list of packages and beyond it.
LISTED, UNLISTED = ["micropip", "ipython", "jedi", "tqdm"], ["comm", "graphviz"]
# The kernel loads this in place of Pyodide, so that `draw` finds Graphviz ready.
LOADER = """import { instance } from "./viz.js";
globalThis.viz = await instance();
export * from "./pyodide.mjs";
"""

FEATURES: dict[str, Callable[[Value, Value], dict[str, Value]]] = {
    "none": lambda a, b: {},
    "squares and product": lambda a, b: {"x[0]²": a * a, "x[1]²": b * b, "x[0]·x[1]": a * b},
    "sines": lambda a, b: {"sin 3x[0]": (3 * a).sin(), "sin 3x[1]": (3 * b).sin()},
}


class Network(nn.Module):
    """An MLP that reads the two inputs, and any features that are made of them."""

    def __init__(self, depth: int, width: int, activation: str, features: str) -> None:
        self.extras = FEATURES[features]
        n_in = 2 + len(self.extras(Value(0), Value(0)))
        self.mlp = nn.MLP(n_in, [width] * depth + [2], activation, seed=0)

    def __call__(self, x: Any) -> Any:
        x = [v if isinstance(v, Value) else Value(v) for v in x]
        return self.mlp([*x, *(v.named(name) for name, v in self.extras(*x).items())])


def write_front_page(path: Path) -> None:
    data = {
        "XOR": shapes.XOR,
        "circle": shapes.CIRCLE,
        "blobs": shapes.BLOBS,
        "moons": shapes.MOONS,
        "spiral": shapes.SPIRAL,
        "noisy": (*shapes.NOISY, shapes.NOISY_HELD_OUT),
    }
    choices = {
        "depth": [1, 0, 2, 4],
        "width": [4, 1, 2, 8],
        "activation": ["tanh", "relu", "sigmoid"],
        "features": list(FEATURES),
    }
    text = "Choose the data and a network, and press Train. The notebooks explain what you see."
    nn.lab(Network, data, choices).save(path, title="How a neural network learns", text=text)
    page = path.read_text("utf-8")
    links = f"<p>{' · '.join(map(link, NOTEBOOKS))}</p></header>"
    path.write_text(page.replace("</header>", links, 1), "utf-8")


def link(notebook: Path) -> str:
    title = json.loads(notebook.read_text("utf-8"))["cells"][0]["source"][0].strip("# \n")
    return f'<a href="course/lab/index.html?path={notebook.name}">{html.escape(title)}</a>'


def run(*command: object, cwd: Path) -> None:
    subprocess.run(list(map(str, command)), cwd=cwd, check=True, stdout=subprocess.DEVNULL)


def write_runtime(folder: Path, npm: str, work: Path) -> None:
    """Pyodide and Graphviz, out of their npm packages."""
    run(npm, "pack", "--silent", f"pyodide@{lite.PYODIDE_VERSION}", VIZ, cwd=work)
    wanted = {"pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip"}
    wanted |= {lite.PYODIDE_LOCK, "dist/viz.js"}
    for package in work.glob("*.tgz"):
        with tarfile.open(package) as archive:
            for member in archive:
                if member.name.removeprefix("package/") in wanted and (
                    file := archive.extractfile(member)
                ):
                    (folder / Path(member.name).name).write_bytes(file.read())
    (folder / "loader.mjs").write_text(LOADER, "utf-8")


def write_packages(folder: Path) -> None:
    """The wheels that are needed go in the folder. Pyodide's own host keeps the rest."""
    lock = json.loads((folder / lite.PYODIDE_LOCK).read_text("utf-8"))
    packages, needed = lock["packages"], list(LISTED)
    for name in needed:  # the list grows as we go
        needed += {canonical(other) for other in packages[name]["depends"]}.difference(needed)
    pip = sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"
    pinned = [f"{name}=={packages[name]['version']}" for name in needed]
    for_pyodide = "--only-binary=:all:", f"--python-version={lock['info']['python']}"
    run(*pip, "download", "--no-deps", *for_pyodide, *pinned, *UNLISTED, cwd=folder)
    run(*pip, "wheel", "--no-deps", COURSE.parent, cwd=folder)

    for package in packages.values():
        package["file_name"] = f"{lite.PYODIDE_CDN_URL}/{package['file_name']}"
    for wheel in folder.glob("*.whl"):
        name, version, *_ = wheel.name.split("-")
        new = {
            "name": name,
            "version": version,
            "depends": [],
            "imports": [],
            "install_dir": "site",
        }
        checksum = hashlib.sha256(wheel.read_bytes()).hexdigest()
        packages.setdefault(canonical(name), new).update(file_name=wheel.name, sha256=checksum)
    (folder / lite.PYODIDE_LOCK).write_text(json.dumps(lock), "utf-8")


def canonical(name: str) -> str:
    return name.lower().replace("_", "-")


def write_course(folder: Path, npm: str, work: Path) -> None:
    leave_out = shutil.ignore_patterns(".*", "__pycache__", Path(__file__).name)
    shutil.copytree(COURSE, work / "files", ignore=leave_out)
    kernel = {
        lite.PYODIDE_URL: "./runtime/loader.mjs",
        lite.LOAD_PYODIDE_OPTIONS: {"packages": ["gradwalk", *LISTED, *UNLISTED]},
    }
    settings = {"litePluginSettings": {lite.PYODIDE_KERNEL_PLUGIN_ID: kernel}}
    config = {"jupyter-lite-schema-version": 0, "jupyter-config-data": settings}
    (work / "jupyter-lite.json").write_text(json.dumps(config), "utf-8")
    options = (
        "--log-level=WARN",
        "--no-libarchive",
        "--apps=lab",
        "--no-sourcemaps",
        "--no-unused-shared-packages",
    )
    run(
        sys.executable,
        "-m",
        "jupyterlite_core",
        "build",
        *options,
        "--output-dir",
        folder,
        cwd=work,
    )
    (folder / "runtime").mkdir()
    write_runtime(folder / "runtime", npm, work)
    write_packages(folder / "runtime")


def main() -> None:
    parser = argparse.ArgumentParser(description="Build the course as a static web site.")
    parser.add_argument("folder", type=Path, help="a new folder, or an earlier build to replace")
    folder = parser.parse_args().folder.resolve()
    if not (npm := shutil.which("npm")):
        parser.error("npm is not on PATH; it comes with Node.js")
    if not (folder / "course/runtime/loader.mjs").exists() and any(folder.glob("*")):
        parser.error(f"{folder} holds other files; name a new folder")
    with tempfile.TemporaryDirectory() as temporary:  # so that a failure spoils no earlier build
        site, work = Path(temporary, "site"), Path(temporary, "work")
        write_course(site / "course", npm, work)
        write_front_page(site / "index.html")
        (site / ".nojekyll").touch()  # or GitHub Pages would leave out __init__.py
        shutil.rmtree(folder / "course", ignore_errors=True)
        shutil.copytree(site, folder, dirs_exist_ok=True)
    print(f"Wrote {folder}. Try it with: python -m http.server --directory {folder}")


if __name__ == "__main__":
    main()
