"""Steppers to test on, and ways to work them and look at them in Playwright."""

import math
import random
import re

import nn
from engine import Value, mean, walk
from tests.engine.view.reading import X, Y
from tests.operations import EVERY_OP

LIVE_OPS = list({op.name: op for op in EVERY_OP}.values())  # softmax's two share others' names
PHONE = {"width": 390, "height": 664}


def example(**options):
    a, b, c = Value(3), Value(1), Value(-2)
    d = 2 * b
    e = a + d
    L = c * e
    return walk(L, **options)


def network(sizes, activation="tanh", seed=0, **options):
    L = nn.cross_entropy(nn.MLP(2, sizes, activation, seed=seed)([1, -0.5]), 1)
    return walk(L, **options)


def batch():
    model = nn.MLP(2, [3, 2], seed=0)
    L = mean(nn.cross_entropy(model(x), y) for x, y in zip(X, Y, strict=True))
    return walk(L)


class Words(nn.Module):
    def __init__(self):
        self.embed, self.mlp = nn.Embedding(5, 3, seed=0), nn.MLP(6, [4, 5], seed=0)

    def __call__(self, tokens):
        return self.mlp([entry for token in tokens for entry in self.embed(token)])


class Line(nn.Module):
    def __init__(self):
        self.slope, self.offset = Value(0.2), Value(0.0)

    def __call__(self, x):
        return self.slope * x + self.offset


def ring(count, seed=0, noise=0):
    """Points in a square, of class 1 if near its middle. A share `noise` has the other class."""
    rng = random.Random(seed)
    points = [[rng.uniform(-2, 2), rng.uniform(-2, 2)] for _ in range(count)]
    return points, [int(math.hypot(*point) < 1.5) ^ (rng.random() < noise) for point in points]


def mean_loss(model, X, y, loss=nn.cross_entropy):
    return sum(loss(model(x), target).data for x, target in zip(X, y, strict=True)) / len(X)


def press(page, name, times=1):
    for _ in range(times):
        page.get_by_role("button", name=name, exact=True).click()


def keys(page, key, times=1):
    for _ in range(times):
        page.keyboard.press(key)


def enter(field, text):
    field.fill(text)
    field.press("Enter")


def name_in_picture(page, name):
    """The button on a value's name, which in a small graph also has its formula."""
    return page.get_by_label(re.compile(f"^Explain {re.escape(name)}( = .*)?$"))


def explain(page, name):
    name_in_picture(page, name).click()


def part(page, name):
    return page.locator(".part").filter(has=name_in_picture(page, name))


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def inside(inner, outer):
    a, b = inner.bounding_box(), outer.bounding_box()
    sides = (("x", "width"), ("y", "height"))
    return all(-1 <= a[start] - b[start] <= b[size] - a[size] + 1 for start, size in sides)


def said(page):
    return re.sub(r"\s+", " ", page.locator("#speech").text_content())


def titles(page):
    """The title of each step from here to the update."""
    found = []
    while not (found and found[-1].startswith("Update")):
        keys(page, "ArrowRight")
        found.append(page.locator("#title").text_content())
    return found


def pasted(code, **names):
    """The `model` that there is after running some code among these names."""
    exec(code, names)
    return names["model"]
