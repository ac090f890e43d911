"""Build the course as a folder of static files, on which it runs in the browser.

    python notebooks/build_site.py site

It needs the extra `site`, and `npm` on PATH to fetch Pyodide and Graphviz's WebAssembly build.
The parts are in `website/`.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from website.course import read_notebooks
from website.front_page import write_front_page
from website.jupyter import write_jupyter
from website.licences import write_licences
from website.runtime import fetch_npm_packages, remote_modules, write_runtime


def build(site: Path, work: Path, npm: str) -> None:
    """Write the site into a new folder. `work` is for what is needed only on the way."""
    node_modules = fetch_npm_packages(npm, work / "npm")
    runtime = write_runtime(work / "runtime", node_modules)
    notebooks = read_notebooks(remote_modules(runtime))
    write_jupyter(site / "course", notebooks, runtime, work / "jupyter")
    write_licences(site / "licences.html", site / "course", node_modules)
    write_front_page(site / "index.html", notebooks)
    (site / ".nojekyll").touch()  # or GitHub Pages would leave out __init__.py


def main() -> None:
    parser = argparse.ArgumentParser(description="Build the course as a static web site.")
    parser.add_argument("folder", type=Path, help="a new folder, or an earlier build to replace")
    folder = parser.parse_args().folder.resolve()
    if not (npm := shutil.which("npm")):
        parser.error("npm is not on PATH; it comes with Node.js")
    if not (folder / "course" / "runtime").is_dir() and any(folder.glob("*")):
        parser.error(f"{folder} holds other files; name a new folder")
    with tempfile.TemporaryDirectory() as temporary:  # so that a failure spoils no earlier build
        site = Path(temporary, "site")
        build(site, Path(temporary), npm)
        shutil.rmtree(folder / "course", ignore_errors=True)
        # Each file gets today's date, by which a host tells a browser that its copy is old.
        shutil.copytree(site, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    print(f"Wrote {folder}. Try it with: python -m http.server --directory {folder}")


if __name__ == "__main__":
    main()
