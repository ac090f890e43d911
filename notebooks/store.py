"""Run the course's notebooks, and store each with only text and still pictures as its outputs.

    python notebooks/store.py                          # all of them
    python notebooks/store.py notebooks/5-words.ipynb  # or those that you name

Use it after any change to a notebook, or to what one prints. It needs the extra `notebooks`.

A live page carries a script of a quarter of a megabyte, which a notebook that is not trusted
would not run anyway. So its picture is stored in its place, until a reader runs the cell.
"""

import argparse
import re
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode
from nbformat.v4 import new_output

COURSE = Path(__file__).resolve().parent
STILL = "This is a still picture. For the buttons, run the notebook from the top as far as here."
PROGRESS_BAR = re.compile(r"[^\n]*%\|[^\n]*\n?")  # whether one shows depends on the machine's speed


def run(notebook: NotebookNode, folder: Path) -> None:
    """Run every cell in a new kernel, which works in `folder`."""
    resources = {"metadata": {"path": str(folder)}}
    client = NotebookClient(notebook, resources=resources, record_timing=False)
    client.execute()


def kept(outputs: list[NotebookNode]) -> list[NotebookNode]:
    """What is stored of one cell's outputs."""
    found = []
    for output in joined(outputs):
        if output.output_type == "stream":
            output.text = PROGRESS_BAR.sub("", output.text)
            if output.text:
                found.append(output)
        elif "<script" in output.get("data", {}).get("text/html", ""):
            note = {"text/markdown": f"*{STILL}*", "text/plain": STILL}
            still = {kind: data for kind, data in output.data.items() if kind != "text/html"}
            found += [new_output("display_data", note), new_output("display_data", still)]
        else:
            found.append(output)
    return found


def joined(outputs: list[NotebookNode]) -> list[NotebookNode]:
    """Printed text comes from the kernel in pieces, cut by the clock. This makes them one."""
    found: list[NotebookNode] = []
    for output in outputs:
        if output.output_type != "stream":
            found.append(output)
        elif found and found[-1].get("name") == output.name:
            found[-1].text += output.text
        else:
            found.append(new_output("stream", name=output.name, text=output.text))
    return found


def store(path: Path) -> None:
    """The file is written only once every cell has run."""
    notebook = nbformat.read(path, 4)
    run(notebook, path.parent)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = kept(cell.outputs)
    nbformat.write(notebook, path)


def main() -> None:
    parser = argparse.ArgumentParser(description="Run notebooks, and store them without scripts.")
    parser.add_argument("notebooks", nargs="*", type=Path, help="by default, the whole course")
    paths = parser.parse_args().notebooks or sorted(COURSE.glob("*.ipynb"))
    for path in paths:
        if path.suffix != ".ipynb" or not path.is_file():
            parser.error(f"{path} is not a notebook")
    for path in paths:
        try:
            store(path)
        except CellExecutionError as error:
            parser.exit(1, f"{error}\n{path.name} is left as it was.\n")
        print(f"{path.stat().st_size / 1000:5.0f} kB  {path.name}")


if __name__ == "__main__":
    main()
