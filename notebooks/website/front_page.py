"""The front page: a lab, and the links to the notebooks."""

import html
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

import shapes

import nn
from engine import Value
from website import WEB
from website.course import Notebook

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


def write_front_page(path: Path, notebooks: list[Notebook]) -> None:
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
    style = (WEB / "front.css").read_text("utf-8")
    ours = f"</header><style>{style}</style>{navigation(notebooks)}"
    path.write_text(page.replace("</header>", ours, 1), "utf-8")


def navigation(notebooks: list[Notebook]) -> str:
    """Notebooks with a number are the course. Each of the others is a button of its own."""
    course = ""
    buttons = ""
    for notebook in notebooks:
        if notebook.name[0].isdigit():
            course += f"<li>{link(notebook)}</li>"
        else:
            buttons += f"<p>{link(notebook)}</p>"
    licences = '<li><small><a href="licences.html">Licences</a></small></li>'
    return f'<nav aria-label="Notebooks">{buttons}<ul>{course}{licences}</ul></nav>'


def link(notebook: Notebook) -> str:
    address = f"course/notebooks/index.html?path={quote(notebook.name)}"
    note = f" <small>(needs {notebook.needs})</small>" if notebook.needs else ""
    return f'<a href="{address}">{html.escape(notebook.title)}</a>{note}'
