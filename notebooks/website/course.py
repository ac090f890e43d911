"""Which files are the course, and each notebook as a browser gets it."""

import ast
import re
from dataclasses import dataclass, field
from pathlib import Path

import nbformat

COURSE = Path(__file__).resolve().parents[1]
PROJECT = COURSE.parent
FOR_MAINTAINERS = {"build_site.py", "store.py", "website"}

LINK = re.compile(r"(?<=\]\()[\w./-]+(?=[)#])")  # the path in [text](path), if it is not a URL
# The browser's kernel writes this into a notebook that it opens. If that changed anything, then
# just to read a notebook would save a copy of it, which would hide the next build's.
KERNEL_METADATA = {
    "kernelspec": {"name": "python", "display_name": "Python (Pyodide)", "language": "python"},
    "language_info": {
        "codemirror_mode": {"name": "python", "version": 3},
        "file_extension": ".py",
        "mimetype": "text/x-python",
        "name": "python",
        "nbconvert_exporter": "python",
        "pygments_lexer": "ipython3",
        "version": "3.8",
    },
}
NEEDS_INSTALL = (
    "**You can read this notebook here, but not run it all.** It uses `jit`, which does not work "
    "in a browser. To run it, install gradwalk on your own computer."
)
NEEDS_INTERNET = (
    "**This notebook needs the internet.** When you run it, it fetches these packages from "
    "Pyodide's own host: {}."
)


@dataclass
class Notebook:
    name: str  # of its file
    title: str
    content: nbformat.NotebookNode
    needs: str = ""  # what it needs besides the site, if anything
    linked: set[Path] = field(default_factory=set)  # the project's files that its text links to


def helper_files() -> list[Path]:
    """The modules and packages beside the notebooks, for them to import."""
    found = list(COURSE.glob("*.py"))
    for marker in COURSE.glob("*/__init__.py"):
        found += marker.parent.rglob("*.py")
    return sorted(p for p in found if p.relative_to(COURSE).parts[0] not in FOR_MAINTAINERS)


def data_files() -> list[Path]:
    return sorted([*COURSE.glob("*.txt"), *COURSE.glob("*.csv")])


def read_notebooks(remote: dict[str, str]) -> list[Notebook]:
    """`remote` gives the package of each module that only Pyodide's own host has."""
    notebooks = []
    for path in sorted(COURSE.glob("*.ipynb")):
        # A file keeps an output as a list of lines. This joins them, as JupyterLite does not.
        content = nbformat.read(path, as_version=4)
        content.metadata.update(KERNEL_METADATA)
        notebook = Notebook(path.name, title_of(content) or path.stem, content)
        say_what_it_needs(notebook, remote)
        point_links_at_source(notebook)
        notebooks.append(notebook)
    return notebooks


def cells_of(content: nbformat.NotebookNode, kind: str) -> list[nbformat.NotebookNode]:
    return [cell for cell in content.cells if cell.cell_type == kind]


def title_of(content: nbformat.NotebookNode) -> str:
    """The heading that the notebook's text starts with, or "" if there is none."""
    text = "\n".join(cell.source for cell in cells_of(content, "markdown"))
    heading = re.match(r"#+ (.*)", text)
    return heading[1].strip() if heading else ""


def say_what_it_needs(notebook: Notebook, remote: dict[str, str]) -> None:
    """If the site is not enough to run it, put a note before its first cell of code."""
    code = cells_of(notebook.content, "code")
    imported = {name for cell in code for name in imports(cell.source)}
    fetched = sorted({remote[name] for name in imported if name in remote})
    if "engine.jit" in imported:
        notebook.needs = "a local install"
        note = NEEDS_INSTALL
    elif fetched:
        notebook.needs = "the internet"
        note = NEEDS_INTERNET.format(", ".join(fetched))
    else:
        return
    cells = notebook.content.cells
    cells.insert(cells.index(code[0]), nbformat.v4.new_markdown_cell(f"> {note}", id="needs"))


def imports(code: str) -> set[str]:
    """What this code imports. `from a.b import c` gives "a" and "a.b.c"."""
    try:
        tree = ast.parse(code)
    except SyntaxError:  # such as a %magic. Pyodide fetches nothing for that cell either.
        return set()
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {f"{node.module}.{alias.name}" for alias in node.names}
    return names | {name.split(".")[0] for name in names}


def point_links_at_source(notebook: Notebook) -> None:
    """The site has nothing above the notebooks' folder, so other files are in its `source/`."""
    beside_it = {*COURSE.glob("*.ipynb"), *data_files()}

    def on_the_site(link: re.Match[str]) -> str:
        target = (COURSE / link[0]).resolve()
        if target in beside_it or not target.is_file() or not target.is_relative_to(PROJECT):
            return link[0]
        notebook.linked.add(target)
        return f"source/{target.relative_to(PROJECT).as_posix()}"

    for cell in cells_of(notebook.content, "markdown"):
        cell.source = LINK.sub(on_the_site, cell.source)
