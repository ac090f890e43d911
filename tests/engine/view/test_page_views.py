"""The probabilities, the matrices, the hidden space and the loss surface show NumPy's numbers."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from pytest import approx

import nn
from engine import Value, dot, mean, walk
from nn.xor import X, Y
from tests.browsers import Reader
from tests.node import WEB, in_node
from tests.pages import PHONE, Words, batch, press, ring

PURPLE, GREEN, PATH = (150, 89, 214), (31, 163, 99), (224, 64, 138)


def arrays(model):
    return [np.array(part) for layer in model.layers for part in (layer.weights, layer.biases)]


def softmax(z):
    exps = np.exp(z - z.max(axis=-1, keepdims=True))
    return exps / exps.sum(axis=-1, keepdims=True)


def matrix(reader, name):
    script = f"""return [...root.querySelector('[aria-label="{name}"]').querySelectorAll("data")]"""
    return reader.run(script + ".map((entry) => Number(entry.value))")


def colour(reader, spans, point, canvas="large"):
    """The red, green and blue at a point of a chart."""
    u, v = ((x - low) / (high - low) for x, (low, high) in zip(point, spans, strict=True))
    return reader.run(f"""const chart = root.getElementById("{canvas}");
        const pen = chart.getContext("2d"), [x, y] = [{u} * chart.width, {1 - v} * chart.height];
        return [...pen.getImageData(Math.floor(x), Math.floor(y), 1, 1).data].slice(0, 3)""")


@pytest.mark.parametrize("engine", ["page", "firefox", "webkit"])
def test_each_view_has_numpys_numbers_after_training(engine, request, tmp_path):
    model = nn.MLP(2, [2, 2], seed=2)
    reader = Reader(request.getfixturevalue(engine), tmp_path)
    reader.open(nn.playground(model, X, Y, lr=0.5)).press("once", 100)
    nn.fit(model, X, Y, optimizer=nn.SGD(model.parameters(), 0.5), epochs=100)
    W, b, U, c = arrays(model)
    H = np.tanh(X @ W.T + b)
    Z = H @ U.T + c
    errors = softmax(Z) - np.eye(2)[Y]
    deltas = errors @ U * (1 - H**2)
    x, h, z, p = np.array(X[3]), H[3], Z[3], softmax(Z[3])

    reader.pick("view", "Probabilities")
    assert reader.numbers(".chance[value]") == approx(p)
    assert reader.numbers("#sheet td data") == approx(np.c_[z, np.exp(z), p].ravel())
    assert reader.numbers("#sheet .equation data") == approx([np.exp(z).sum(), -np.log(p[0])])
    reader.press("update")
    assert reader.numbers("#sheet td:nth-child(6) data") == approx(errors[3])

    reader.pick("view", "Matrices")
    back = {"δ": deltas[3], "W1ᵀ": W.T, "∂L/∂x": W.T @ deltas[3], "∂L/∂W1": np.outer(deltas[3], x)}
    for name, numbers in back.items():
        assert matrix(reader, name) == approx(numbers.ravel()), name
    reader.press("forward")
    for name, numbers in {"W1": W, "x": x, "b1": b, "z1": W @ x + b, "h1": h}.items():
        assert matrix(reader, name) == approx(numbers.ravel()), name

    reader.pick("view", "Hidden space")
    assert reader.numbers(".readout data") == approx(h)
    ends = np.c_[H.min(axis=0), H.max(axis=0)]
    spans = ends + 0.12 * np.diff(ends) * [-1, 1]
    for point, ink in ((H[0], PURPLE), (H[1], GREEN)):
        assert colour(reader, spans, point) == approx(ink, abs=3)
    for shares in ((0.1, 0.3), (0.3, 0.05), (0.9, 0.8), (0.6, 0.9)):
        point = spans[:, 0] + shares * np.diff(spans).ravel()
        _, green, blue = colour(reader, spans, point)
        assert int(green > blue) == np.argmax(U @ point + c)

    reader.pick("view", "Loss surface")
    loss, slopes = -np.log(softmax(Z)[range(4), Y]).mean(), (deltas.T @ X / 4)[0]
    assert reader.numbers(".readout data") == approx([loss, *np.c_[W[0], slopes].ravel()])


def hand_made():
    """Units that read different inputs, with no bias, and an input that skips a layer."""
    x, y = Value(1), Value(2)
    w = [Value(k / 4, kind="parameter") for k in range(1, 7)]
    hs = [dot(w[:1], [x]).tanh(), dot(w[1:3], [x, y]).relu()]
    return walk(dot(w[3:], [*hs, y]) ** 2, detail="neurons")


ODD = {
    "hand made": hand_made,
    "batch": batch,
    "one unit": lambda: nn.playground(nn.MLP(2, [1, 1], seed=0), X, Y, loss=nn.mse),
    "words": lambda: nn.playground(Words(), [[0, 1], [1, 2], [2, 2]], [2, 3, 0]),
    "infinite": lambda: walk(Value(800).exp() - Value(1)),
}


@pytest.mark.parametrize("name", ODD)
def test_every_view_goes_through_a_whole_pass(page, tmp_path, name):
    reader = Reader(page, tmp_path).open(ODD[name]())
    for view in page.locator("#view option:enabled").all_text_contents()[1:]:
        reader.pick("view", view)
        reader.run(
            "const slider = root.getElementById('slider'); slider.value = 0; slider.oninput()"
        )
        reader.press("next", int(reader.text("count").split("/")[1]))
        assert reader.text("title").startswith("Update")
        assert not re.search(r"undefined|NaN|\?", reader.text("sheet") + reader.text("caption"))


def spans_of(reader):
    """The two ends of each axis of the large chart, from its labels and their places."""
    labels = reader.run("""return [...root.querySelectorAll("#chart .axis span")].map((label) =>
        [Number(label.textContent.replace("−", "-")),
         parseFloat(label.style.getPropertyValue("--inset")) / 100])""")
    spans = []
    for (first, before), (last, after) in (labels[:2], labels[2:]):
        size = (last - first) / (1 - before - after)
        spans.append((first - before * size, last + after * size))
    return spans


def middles(span):
    return span[0] + (np.arange(48) + 0.5) / 48 * (span[1] - span[0])


def test_a_narrow_bowl_shows_its_zigzag(page, tmp_path):
    w1, w2 = Value(-4), Value(1.5)
    reader = Reader(page, tmp_path).open(walk(w1**2 + 10 * w2**2))
    reader.pick("view", "Loss surface")
    press(page, "Take 10 steps")
    spans = spans_of(reader)
    assert all(low < 0 < high for low, high in spans)
    heights = middles(spans[0])[:, None] ** 2 + 10 * middles(spans[1]) ** 2
    assert reader.numbers("#caption .key data") == approx([heights.min(), heights.max()])
    for step in range(9):
        point = -4 * 0.8**step, 1.5 * (-1) ** step
        assert colour(reader, spans, point) == approx(PATH, abs=3)
    page.locator("#large").click(position={"x": 100, "y": 100})
    _, a, slope_a, b, slope_b = reader.numbers(".readout data")
    assert a < 0 < b and (slope_a, slope_b) == approx((2 * a, 20 * b))


def test_the_surface_of_many_rows_is_their_mean_loss(page, tmp_path):
    points, y = ring(150)
    model = nn.MLP(2, [2], seed=0)
    reader = Reader(page, tmp_path).open(nn.playground(model, points, y))
    reader.pick("view", "Loss surface")
    reader.pick("up", "b1[1]")
    expect(page.locator("#caption .ramp")).to_be_visible()
    W, b = arrays(model)
    across, up = map(middles, spans_of(reader))
    losses = []
    for W[0, 0] in across:
        for b[1] in up:
            losses.append(-np.log(softmax(points @ W.T + b)[range(150), y]).mean())
    assert reader.numbers("#caption .key data") == approx([min(losses), max(losses)])


def test_a_cross_entropy_opens_into_its_stages(page, tmp_path):
    z = np.array([0.6, 1.1, -1.5])
    reader = Reader(page, tmp_path).open(walk(nn.cross_entropy(map(Value, z), 2)))
    press(page, "Next")
    press(page, "Step into")
    for answers in (np.exp(z), [np.exp(z).sum()], softmax(z), [-np.log(softmax(z)[2])]):
        assert reader.numbers("#text .answer data") == approx(answers)
        press(page, "Next")


@pytest.mark.parametrize(("z", "target"), [(0.7, 0), (-2, 0.25), (50, 0)])
def test_one_logit_has_its_probability_too(page, tmp_path, z, target):
    reader = Reader(page, tmp_path).open(walk(nn.binary_cross_entropy(Value(z), target)))
    reader.pick("view", "Probabilities")
    reader.press("update")
    p = softmax(np.array([0, z]))
    assert reader.numbers("#sheet .bar data") == approx(p, abs=0)
    assert reader.numbers("#sheet td:nth-child(6) data") == approx([p[1] - target])
    assert reader.numbers("#sheet .equation data")[1] == approx(-np.log(p) @ [1 - target, target])


def test_softmax_follows_a_logit_that_is_raised_far(page, tmp_path):
    a, b = Value(3), Value(1)
    L = -nn.log_softmax([a, b])[1]
    reader = Reader(page, tmp_path).open(walk(L))
    reader.type("a", 900)
    assert reader.picture()["L"][0] == 899


def test_pointing_at_an_entry_lights_its_edge(visit):
    page = visit(walk(nn.cross_entropy(nn.MLP(2, [3, 2], seed=0)([1, 2]), 0)))
    page.get_by_label("View", exact=True).select_option(label="Matrices")
    page.get_by_label("W1", exact=True).locator("data").nth(4).hover()  # row 2, column 0
    edge = page.locator("path[data-pointed]").bounding_box()
    ends = [page.get_by_label(f"Explain {name}").bounding_box()["y"] for name in ("x[0]", "z1[2]")]
    assert edge["height"] == approx(ends[1] - ends[0], abs=12)


def test_a_projection_is_true_to_three_classes_and_steady():
    rng = np.random.default_rng(0)
    points, weights = rng.normal(size=(30, 6)) * [5, 3, 1, 1, 1, 1], rng.normal(size=(3, 6))
    script = f"""return import("{WEB}/views/projection.js").then(({{ axesFor }}) => {{
        const [points, weights, later] = given, first = axesFor(points, []);
        return [first, axesFor(later, [], first), axesFor(points, weights)] }})"""
    later = points + rng.normal(size=points.shape) / 100
    first, second, fitted = np.array(
        in_node(script, [a.tolist() for a in (points, weights, later)])
    )
    principal = np.linalg.svd(points - points.mean(axis=0))[2][:2]
    assert abs(first @ principal.T) == approx(np.eye(2), abs=1e-6)
    assert second == approx(first, abs=0.01)
    gaps = weights[1:] - weights[0]
    assert points @ fitted.T @ fitted @ gaps.T == approx(points @ gaps.T)


def test_a_walks_hidden_space_chooses_among_its_examples(page, tmp_path):
    model = nn.MLP(2, [2, 2], seed=0)
    loss = mean(nn.cross_entropy(model(x), y) for x, y in zip(X, Y, strict=True))
    reader = Reader(page, tmp_path).open(walk(loss))
    reader.pick("view", "Hidden space")
    reader.pick("example", "2 of 4")
    W, b, *_ = arrays(model)
    assert reader.numbers(".readout data") == approx(np.tanh(W @ X[1] + b))


def test_columns_name_the_inputs_and_wrong_rows_are_marked(visit):
    model = nn.MLP(2, [3, 2], seed=0)
    data = {"a": (pd.DataFrame(X, columns=["<b>sepal", "petal"]), Y), "b": (X, Y)}
    page = visit(nn.lab(lambda: model, data, {}))
    assert page.locator("#plot .axis i").all_text_contents() == ["<b>sepal", "petal"]
    expect(page.get_by_role("textbox", name="<b>sepal")).to_be_visible()
    wrong = [np.argmax([z.data for z in model(x)]) != y for x, y in zip(X, Y, strict=True)]
    assert [text[0] == "×" for text in page.locator("#row option").all_text_contents()] == wrong
    page.get_by_label("data", exact=True).select_option("b")
    expect(page.get_by_role("textbox", name="x[0]")).to_be_visible()


def test_a_phone_has_a_key_to_ten_classes_and_a_plane_that_enlarges(page, visit):
    page.set_viewport_size(PHONE)
    visit(nn.playground(nn.MLP(2, [10], seed=0), ring(20)[0], [*range(10)] * 2))
    dots = page.locator("#legend .dot")
    assert len(set(dots.evaluate_all("dots => dots.map((dot) => dot.style.color)"))) == 10
    expect(dots.last).to_be_in_viewport()
    press(page, "Enlarge")
    assert page.locator("#large").bounding_box()["width"] > 300
    page.set_viewport_size({"width": 844, "height": 390})
    press(page, "Next")
    expect(page.locator("#card.low")).to_be_visible()
    assert page.locator("#speech").bounding_box()["height"] > 200


def test_one_input_with_two_outputs_has_two_curves(page, tmp_path):
    layer = nn.Layer.from_weights([[2], [-2]], [0, 2], "linear")
    stepper = nn.playground(layer, [[0], [1]], [[0, 2], [2, 0]], loss=nn.mse)
    reader = Reader(page, tmp_path).open(stepper)
    press(page, "Enlarge")
    for height, ink in ((0.5, PURPLE), (1.5, GREEN)):
        assert colour(reader, [(-0.3, 1.3), (-0.6, 2.6)], (0.25, height)) == approx(ink, abs=6)
