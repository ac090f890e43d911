"""The parts of the site that `build_site.py` writes. Students import nothing from here.

course.py      which files are the course, and each notebook as a browser gets it
runtime.py     the browser's Python: Pyodide, Graphviz and the wheels
jupyter.py     JupyterLite, which shows a notebook and starts that Python
front_page.py  a lab, and the links to the notebooks
licences.py    the notice of other people's work
web/           what runs in the browser
"""

import subprocess
from pathlib import Path

WEB = Path(__file__).resolve().parent / "web"


def run(*command: object, cwd: Path) -> None:
    """Run a program, and show only its errors."""
    subprocess.run(list(map(str, command)), cwd=cwd, check=True, stdout=subprocess.DEVNULL)
