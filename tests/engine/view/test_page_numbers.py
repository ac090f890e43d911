"""The page's numbers are Python's, in Chromium and in Firefox."""

import math
import random
import re

import pytest
from pytest import approx

import nn
from engine import Op, Value, grad, mean, pick, total, walk
from engine import math as either
from tests.browsers import Reader
from tests.engine.view.reading import X, Y
from tests.operations import sample_inputs
from tests.pages import LIVE_OPS, batch


def close(numbers):
    return approx(numbers, rel=1e-9, abs=1e-12, nan_ok=True)


def every_operation(points):
    """One graph with all of the operations, and its named values."""
    named, results = {}, []
    for op, numbers in points.items():
        leaves = [Value(x, f"{op.name} {i}") for i, x in enumerate(numbers)]
        results.append(op(*leaves).named(op.name))
        named |= {v.label: v for v in (*leaves, results[-1])}
    root = total(result * (i + 1) for i, result in enumerate(results))
    root.backward()
    return root, named


def test_every_operation_before_and_after_edits(reader):
    rng = random.Random(0)
    points = [{op: sample_inputs(op, rng)[0] for op in LIVE_OPS} for _ in range(2)]
    reader.open(walk(every_operation(points[0])[0], detail="values", digits=17))
    for point in points:
        named = every_operation(point)[1]
        # On the way, pow may meet a negative base and a fractional exponent; so go round twice.
        for name, v in [*named.items()] * 2 * (point is points[1]):
            if v.op is None:
                reader.type(name, v.data)
        shown = reader.picture()
        for name, v in named.items():
            assert shown[name] == close((v.data, v.grad)), name


EDGES = [
    (lambda x: x.sqrt(), 0.0),
    (lambda x: x.relu() ** 0.5, -1.0),
    (lambda x: x**0, 0.0),
    (lambda x: x**3, -2.0),
    (lambda x: 1 ** x.exp(), 710.0),
    (lambda x: x.exp(), 710.0),
    (lambda x: x.exp().sin(), 710.0),
    (lambda x: x.sigmoid() + (-x).sigmoid() + x.tanh(), 1000.0),
    (lambda x: x.relu() + abs(x) + x.step(), 0.0),
    (lambda x: either.maximum(x, 2) + either.minimum(2, x) * 3, 2.0),
    (lambda x: nn.cross_entropy([x, 0, -x], 2), 1000.0),
    (lambda x: nn.softmax([x, 0])[0], 500.0),
    (lambda x: x * x.detach(), 5.0),
    (grad(lambda x: x**3), 0.0),
]


def test_edits_that_land_on_the_edge_of_a_domain(reader):
    xs = [Value(5.0, f"x{i}") for i in range(len(EDGES))]
    reader.open(
        walk(
            total(f(x).named(f"y{i}") for i, ((f, _), x) in enumerate(zip(EDGES, xs, strict=True))),
            digits=17,
        )
    )
    for i, (_, x) in enumerate(EDGES):
        reader.type(f"x{i}", x)
    shown = reader.picture()
    for i, (f, number) in enumerate(EDGES):
        y = f(x := Value(number))
        y.backward()
        assert (shown[f"y{i}"][0], shown[f"x{i}"][1]) == close((y.data, x.grad)), i


ROOT = Op("root", lambda x: either.sqrt(x) + 1, lambda x, out: 0.5 / (out - 1))


@pytest.mark.parametrize(
    ("f", "bad"),
    [
        (lambda x: x.log(), -1.0),
        (lambda x: (x * 1e-9).sqrt(), -2.5),
        (lambda x: 3 / x, 0.0),
        (lambda x: x**0.5, -4.0),
        (lambda x: pick([1, 2], x), 0.5),
        (lambda x: nn.cross_entropy([1, 2], x), 2.0),
        (lambda x: nn.binary_cross_entropy(1, x), 1.5),
        (ROOT, -1.0),
    ],
)
def test_a_refused_number_gets_pythons_message_and_changes_nothing(f, bad, page, tmp_path):
    with pytest.raises((ValueError, ZeroDivisionError)) as refusal:
        f(Value(bad))
    good = f(Value(1.0, "x")).named("y")
    reader = Reader(page, tmp_path).open(walk(good))
    reader.type("x", bad)
    assert reader.text("problem") == str(refusal.value)
    assert reader.picture()["y"][0] == close(good.data)


def test_a_hundred_updates_are_those_of_fit(reader):
    model = nn.MLP(2, [3, 2], seed=0)
    loss = mean(nn.cross_entropy(model(x), y) for x, y in zip(X, Y, strict=True))
    reader.open(walk(loss)).press("update")
    reader.type("η", 0.7)
    reader.press("apply", 100)
    nn.fit(model, X, Y, optimizer=nn.SGD(model.parameters(), 0.7), epochs=100)
    mean(nn.cross_entropy(model(x), y) for x, y in zip(X, Y, strict=True)).backward()
    assert reader.parameters() == {p.label: close((p.data, p.grad)) for p in model.parameters()}


def test_the_paths_of_a_weight_are_its_products_and_add_up(reader):
    model = nn.MLP(2, [3, 2], seed=0)
    logits = model([1, -0.5])
    reader.open(walk(nn.cross_entropy(logits, 1)))
    reader.press("update")
    reader.explain("W1[2][1]")
    first, second = (layer.weights for layer in model.layers)
    slope = 1 - math.tanh(first[2][0] - 0.5 * first[2][1]) ** 2
    p = 1 / (1 + math.exp(logits[1].data - logits[0].data))
    paths = sorted(
        [[-0.5, slope, second[0][2], p], [-0.5, slope, second[1][2], -p]], key=lambda f: -abs(f[2])
    )
    assert reader.numbers(".path .chain data") == close([*paths[0], *paths[1]])
    assert reader.numbers("summary data") == close(list(map(math.prod, paths)))
    assert reader.numbers("#text .answer data") == close([sum(map(math.prod, paths))])


def test_countless_paths_give_the_largest_and_the_remainder(reader):
    y = Value(1.0, "x")
    for _ in range(60):
        y = y * 0.75 + y * 0.5
    reader.open(walk(y)).explain("x")
    largest = [0.75**60, *[0.75**59 * 0.5] * 3]
    assert "about 1.2e18 paths" in reader.text("text")
    assert reader.numbers("summary data") == close(largest)
    assert reader.numbers("#detail > p data") == close([1.25**60 - sum(largest)])


EVERY_LINE = """
    const lines = [], press = (id) => root.getElementById(id).click();
    while (!root.getElementById("update").ariaCurrent) {
        press(root.getElementById("into").ariaDisabled === "true" ? "next" : "into");
        for (const line of root.querySelectorAll(".equation, tr"))
            lines.push([...line.children].map((part) => part.textContent.replace(/^[=←] /, "")));
    }
    return lines;"""


def test_every_sum_and_product_in_the_panel_is_true_as_written(page, tmp_path):
    checked = 0
    for line in Reader(page, tmp_path).open(batch()).run(EVERY_LINE):
        parts = [part.replace("−", "-").replace("·", "*") for part in line if part.strip(" =")]
        if len(parts) > 2 and re.fullmatch(r"[-+*/()\d.e ]+ [-+*/] [-+*/()\d.e ]+", parts[-2]):
            assert eval(parts[-2]) == approx(float(parts[-1]), rel=3e-3, abs=1e-15), line
            checked += 1
    assert checked > 300
