"""Reading a picture back from its SVG, and the graphs that several test files draw."""

import re
from xml.etree import ElementTree

import nn
from engine import Value, mean

SVG = "{http://www.w3.org/2000/svg}"
AWKWARD = ["a|b", "{x", "<b>", "x\\", "α β", "</script>", "\\N", "&amp;", '"q" ]', "$x$", "a--b"]
X, Y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]


def words(element):
    return ["".join(t.itertext()).replace("\xa0", " ").strip() for t in element.iter(f"{SVG}text")]


def texts(picture):
    return words(ElementTree.fromstring(picture.svg))


def groups(picture, kind):
    return [g for g in ElementTree.fromstring(picture.svg).iter() if g.get("class") == kind]


def boxes(picture):
    """The lines of each box or unit, by its first line."""
    return {lines[0]: lines[1:] for g in groups(picture, "node") if (lines := words(g))}


def places(picture):
    """Where the first line of each box or unit stands."""
    lines = (next(g.iter(f"{SVG}text"), None) for g in groups(picture, "node"))
    return {t.text: (float(t.get("x")), float(t.get("y"))) for t in lines if t is not None}


def shapes(picture):
    """Every outline, cell and edge, without its colour or its text."""
    return re.findall(r' (?:points|d|cx|cy|rx|ry|viewBox)="[^"]*"', picture.svg)


def textbook():
    a, b, c = Value(3, "a"), Value(1, "b"), Value(-2, "c")
    return (c * (a + (2 * b).named("d")).named("e")).named("L")


def network(sizes, activation="tanh", x=(0.5, -1)):
    model = nn.MLP(len(x), sizes, activation, seed=1)
    return model, nn.cross_entropy(model(list(x)), 1).named("loss")


def batch(loss=nn.cross_entropy, outputs=2):
    model = nn.MLP(2, [2, outputs], seed=0)
    return model, mean(loss(model(x), y) for x, y in zip(X, Y, strict=True)).named("L")
