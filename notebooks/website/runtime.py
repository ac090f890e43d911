"""The browser's Python: Pyodide, Graphviz, and a wheel for all that a notebook imports or reads."""

import base64
import hashlib
import json
import shutil
import sys
import zipfile
from pathlib import Path
from typing import Any

from jupyterlite_pyodide_kernel import constants as lite

from website import WEB, run
from website.course import COURSE, PROJECT, data_files, helper_files

NPM_PACKAGES = [f"pyodide@{lite.PYODIDE_VERSION}", "@viz-js/viz@3", "spdx-license-list@6"]
# What the kernel and gradwalk need, in Pyodide's list of packages and beyond it.
LISTED = ["micropip", "ipython", "jedi", "tqdm"]
UNLISTED = ["comm", "graphviz"]
PRELOADED = ["gradwalk", "gradwalk-course", *LISTED, *UNLISTED]


def fetch_npm_packages(npm: str, folder: Path) -> Path:
    """Give the folder in which each is found under its name."""
    folder.mkdir()
    options = "--silent", "--ignore-scripts", "--no-audit", "--no-fund", f"--prefix={folder}"
    run(npm, "install", *options, *NPM_PACKAGES, cwd=folder)
    return folder / "node_modules"


def write_runtime(parent: Path, node_modules: Path) -> Path:
    """Write it into a folder inside `parent`, and give that folder.

    The folder is named after what it holds. A browser that has kept the files of another build
    therefore has none of this one's, and cannot mix the two.
    """
    folder = parent / "unnamed"
    folder.mkdir(parents=True)
    pyodide = node_modules / "pyodide"
    for name in ("pyodide.asm.wasm", "python_stdlib.zip"):
        shutil.copy(pyodide / name, folder)
    # A browser runs a module only if the host says that it is JavaScript. Many do not know .mjs.
    shutil.copy(pyodide / "pyodide.mjs", folder / "pyodide.js")
    shutil.copy(pyodide / "pyodide.asm.mjs", folder / "pyodide.asm.js")
    shutil.copy(node_modules / "@viz-js/viz" / "dist" / "viz.js", folder)
    for name in ("loader.js", "files.js"):
        shutil.copy(WEB / name, folder)

    lock = read_lock(pyodide)
    fetch_wheels(folder, lock)
    write_course_wheel(folder)
    write_lock(folder, lock)
    return folder.rename(parent / fingerprint(folder))


def fetch_wheels(folder: Path, lock: dict[str, Any]) -> None:
    packages = lock["packages"]
    needed = list(LISTED)
    for name in needed:  # the list grows as we go
        needed += {canonical(other) for other in packages[name]["depends"]}.difference(needed)
    pip = sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"
    pinned = [f"{name}=={packages[name]['version']}" for name in needed]
    for_pyodide = "--only-binary=:all:", f"--python-version={lock['info']['python']}"
    run(*pip, "download", "--no-deps", *for_pyodide, *pinned, *UNLISTED, cwd=folder)
    run(*pip, "wheel", "--no-deps", PROJECT, cwd=folder)


def write_course_wheel(folder: Path) -> None:
    """The helpers and the data, as a package whose `start` puts them where notebooks look."""
    files = {"gradwalk_course/__init__.py": (WEB / "kernel.py").read_bytes()}
    for path in [*helper_files(), *data_files()]:
        files[f"gradwalk_course/files/{path.relative_to(COURSE).as_posix()}"] = path.read_bytes()

    info = "gradwalk_course-0.dist-info"
    files[f"{info}/METADATA"] = b"Metadata-Version: 2.1\nName: gradwalk-course\nVersion: 0\n"
    files[f"{info}/WHEEL"] = b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    record = ""
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        record += f'"{name}",sha256={digest},{len(content)}\n'
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    with zipfile.ZipFile(folder / "gradwalk_course-0-py3-none-any.whl", "w") as wheel:
        for name, content in files.items():
            # A bare ZipInfo has a fixed date, so the same files always give the same wheel.
            wheel.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def read_lock(folder: Path) -> dict[str, Any]:
    """Pyodide's list of packages."""
    return dict(json.loads((folder / lite.PYODIDE_LOCK).read_text("utf-8")))


def write_lock(folder: Path, lock: dict[str, Any]) -> None:
    """The list points at the wheels in the folder, and at Pyodide's own host for the rest."""
    packages = lock["packages"]
    for package in packages.values():
        package["file_name"] = f"{lite.PYODIDE_CDN_URL}/{package['file_name']}"
    for wheel in sorted(folder.glob("*.whl")):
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


def remote_modules(runtime: Path) -> dict[str, str]:
    """The package of each module that only Pyodide's own host has."""
    return {
        module: package["name"]
        for package in read_lock(runtime)["packages"].values()
        if package["file_name"].startswith(lite.PYODIDE_CDN_URL)
        for module in package["imports"]
    }


def canonical(name: str) -> str:
    return name.lower().replace("_", "-")


def fingerprint(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]
