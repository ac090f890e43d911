"""The playground trains as `fit` does, in a real browser."""

import math
import random
import re

import pytest
from playwright.sync_api import expect
from pytest import approx

import nn
from engine import Value
from engine.tape import ReplayError
from nn.xor import X, Y
from tests.browsers import Reader
from tests.pages import PHONE, Line, Words, enter, explain, mean_loss, pasted, press, ring, said

LINE = [x / 4 for x in range(-8, 9)]
PAIRS, NEXT = [[0, 1], [1, 2], [2, 3], [3, 4], [4, 0]], [2, 3, 4, 0, 1]


def indexing_loss(logits, target):
    return -nn.log_softmax(logits)[target]


def branching_loss(outputs, target):
    return (1 - outputs[0] if target == 1 else 1 + outputs[0]).relu()


CASES = {
    "xor": (lambda: nn.MLP(2, [8, 2], seed=0), X, Y, nn.cross_entropy),
    "relu": (lambda: nn.MLP(2, [4, 4, 2], "relu", seed=1), X, Y, indexing_loss),
    "one logit": (lambda: nn.MLP(2, [4, 1], seed=0), X, Y, nn.binary_cross_entropy),
    "mse on classes": (lambda: nn.MLP(2, [4, 1], seed=0), X, Y, nn.mse),
    "one-hot": (lambda: nn.MLP(2, [4, 2], seed=0), X, [[1 - t, t] for t in Y], nn.mse),
    "hinge": (lambda: nn.MLP(2, [4, 1], seed=0), X, Y, branching_loss),
    "regression": (lambda: nn.MLP(1, [4, 1], seed=0), LINE, list(map(math.sin, LINE)), nn.mse),
    "embedding": (Words, PAIRS, NEXT, nn.cross_entropy),
}


@pytest.mark.parametrize("case", CASES)
def test_a_hundred_steps_are_those_of_fit(reader, case):
    make, X, y, loss = CASES[case]
    model = make()
    reader.open(nn.playground(model, X, y, loss=loss, lr=0.1)).press("once", 100)
    nn.fit(model, X, y, loss=loss, optimizer=nn.SGD(model.parameters(), 0.1), epochs=100)

    weights = [value for value, _ in reader.parameters().values()]
    assert weights == approx([p.data for p in model.parameters()], rel=1e-9, abs=1e-12)
    costs = [loss(model(x), target).data for x, target in zip(X, y, strict=True)]
    assert reader.numbers("#loss") == approx([sum(costs) / len(X)], rel=1e-9)
    counts = case not in ("hinge", "regression")
    right = f"{round(nn.accuracy(model, X, y) * len(X))} of {len(X)} right" if counts else ""
    assert reader.text("right") == right


OPTIMIZERS = {
    "plain": lambda params: nn.SGD(params, 0.2, weight_decay=0.01),
    "momentum": lambda params: nn.SGD(params, 0.05, momentum=0.8, weight_decay=0.01),
    "Adam": lambda params: nn.Adam(params, 0.03, betas=(0.8, 0.99), weight_decay=0.1),
}


@pytest.mark.parametrize(("size", "epochs"), [(None, 50), (5, 10)], ids=["whole", "batches"])
@pytest.mark.parametrize("name", OPTIMIZERS)
def test_fifty_steps_of_each_optimizer_are_those_of_fit(reader, name, size, epochs):
    (X, y), held = ring(23), ring(9, seed=1)  # the fifth batch has just 3 rows
    model = nn.MLP(2, [4, 2], seed=0)
    optimizer = OPTIMIZERS[name](model.parameters())
    options = {"optimizer": optimizer, "batch_size": size, "validation": held, "seed": 7}
    reader.open(nn.playground(model, X, y, **options)).press("once", 50)
    history = nn.fit(model, X, y, epochs=epochs, **options)

    expected = [mean_loss(model, X, y), history.val_loss[-1]]
    assert reader.numbers("#loss, #held-loss") == approx(expected, rel=1e-9)
    assert reader.text("held-right") == f"{round(9 * nn.accuracy(model, *held))} of 9 right"
    copy = pasted(reader.python())
    weights = [p.data for p in copy.parameters()]
    assert weights == approx([p.data for p in model.parameters()], rel=1e-9, abs=1e-12)
    assert reader.text("right") == f"{round(23 * nn.accuracy(copy, X, y))} of 23 right"


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_the_update_writes_out_the_rule_in_use_with_true_numbers(page, tmp_path, name):
    model = nn.MLP(2, [3, 2], seed=0)
    optimizer = OPTIMIZERS[name](model.parameters())
    reader = Reader(page, tmp_path).open(nn.playground(model, X, Y, optimizer=optimizer))
    reader.press("once", 3)
    reader.press("update")
    assert {
        "plain": "w ← w − η · (∂L/∂w + λ · w)",
        "momentum": "velocity ← 0.8 · velocity + (∂L/∂w + λ · w)w ← w − η · velocity",
        "Adam": "mean ← mean + (∂L/∂w − mean) · 0.2square ← 0.99 · square + 0.01 · ∂L/∂w · ∂L/∂w",
    }[name] in said(page)

    nn.fit(model, X, Y, optimizer=optimizer, epochs=3)
    nn.fit(model, X[3:], Y[3:], optimizer=optimizer, epochs=1)
    for line in page.locator(".worked").all_text_contents():
        name, working, result = re.split("[←=]", line.replace("−", "-").replace("·", "*"))
        assert eval(working.replace("^", "**"), vars(math).copy()) == approx(float(result), 3e-3)
    assert float(result) == approx({p.label: p.data for p in model.parameters()}[name], 1e-3)
    reader.press("apply")
    assert reader.numbers("#loss") == approx([mean_loss(model, X, Y)], rel=1e-9)


def test_an_update_from_one_example_says_why_the_mean_loss_rises(visit):
    page = visit(nn.playground(nn.MLP(2, [8, 2], seed=0), X, Y))
    press(page, "Update")
    expect(page.get_by_text("wrong for other rows")).to_be_in_viewport(ratio=1)
    press(page, "Next")
    expect(page.locator("#seen")).to_contain_text("to 1.16: that update learned from one example")


def test_too_large_a_rate_is_named_and_reset_keeps_the_settings(visit):
    page = visit(nn.playground(nn.MLP(2, [8, 2], seed=0), X, Y))
    expect(page.get_by_label("optimizer")).to_be_hidden()
    press(page, "Settings")
    page.get_by_label("optimizer").select_option("momentum")
    enter(page.get_by_label("Learning rate"), "50")
    press(page, "One step", 3)
    expect(page.locator("#seen")).to_contain_text("climbing, so η is too large")
    enter(page.get_by_label("Learning rate"), "0.3")
    expect(page.locator("#steps")).to_have_text("0")
    press(page, "One step")
    press(page, "Reset")
    expect(page.get_by_label("Learning rate")).to_have_value("0.3")
    expect(page.get_by_label("optimizer")).to_have_value("momentum")
    expect(page.locator("#runs > span")).to_contain_text(["now: η 0.3", "same settings", "η 50"])
    enter(page.get_by_label("batch size"), "0")
    expect(page.locator("#problem")).to_contain_text("batch size must be")


def test_a_blow_up_leaves_an_earlier_curve_readable(page, tmp_path):
    stepper = nn.playground(Line(), LINE, [3 * x for x in LINE], loss=nn.mse, lr=0.01)
    reader = Reader(page, tmp_path).open(stepper)
    reader.press("once", 50)
    reader.press("reset")
    enter(page.get_by_label("Learning rate"), "50")
    reader.press("once", 50)
    heights = page.locator("#losses").evaluate("""(chart) => {
        const { width, height } = chart, heights = new Set();
        const { data } = chart.getContext("2d").getImageData(0, 0, width, height);
        for (let i = 0; i < width * height; i++)
            if (data[4 * i + 2] > data[4 * i + 1] + 60) heights.add(Math.floor(i / width));
        return heights.size / height;
    }""")  # the share of the chart's height in which there is purple
    assert reader.numbers("#loss")[0] > 1e100 and heights > 0.2


@pytest.mark.parametrize(
    ("outputs", "y", "loss", "tool", "target"),
    [
        (2, Y, nn.cross_entropy, "adds a row of class 1", 1),
        (2, [[1 - t, t] for t in Y], nn.mse, "adds a row of class 1", [0, 1]),
        (1, [0.5, 1, 2, 3], nn.mse, "adds a row", 0),
    ],
)
def test_clicks_on_the_plane_add_and_remove_rows(page, tmp_path, outputs, y, loss, tool, target):
    model = nn.MLP(2, [3, outputs], seed=0)
    reader = Reader(page, tmp_path).open(nn.playground(model, X, y, loss=loss))
    press(page, "Settings")

    def click(tool, x0, x1):
        page.get_by_label("a click on the plane").select_option(label=tool)
        side = page.locator("#map").evaluate("map => map.clientWidth")
        place = {"x": side * (x0 + 0.3) / 1.6, "y": side * (1 - (x1 + 0.3) / 1.6)}
        page.locator("#map").click(position=place)

    click(tool, 0.5, 0.25)
    added = eval(re.search(r"\(.*?\)", page.locator("#row option").last.text_content())[0])
    assert added == approx((0.5, 0.25), abs=0.02)
    click("removes a row", 0.5, 0.8)  # where there is none
    click("removes a row", 1, 1)
    expected = mean_loss(model, [*X[:3], added], [*y[:3], target], loss)
    assert reader.numbers("#loss") == approx([expected], rel=1e-9)
    press(page, "Restore rows")
    assert reader.numbers("#loss") == approx([mean_loss(model, X, y, loss)], rel=1e-9)


@pytest.mark.usefixtures("own_tab")
def test_copying_puts_the_weights_on_the_clipboard(page, visit):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    model = nn.MLP(2, [3, 1], seed=0)
    visit(nn.playground(model, X, Y, loss=nn.binary_cross_entropy))
    press(page, "Settings")
    press(page, "Copy weights")
    expect(page.locator("#copied")).to_contain_text("Copied")
    copy = pasted(page.evaluate("navigator.clipboard.readText()"))
    assert nn.predict(copy, X) == [int(model(x)[0].data > 0) for x in X]


def test_a_chosen_example_with_an_edited_weight_has_pythons_gradients(reader):
    model = nn.MLP(2, [3, 2], seed=0)
    reader.open(nn.playground(model, X, Y))
    reader.run("const row = root.getElementById('row'); row.value = '2'; row.oninput()")
    reader.press("update")
    reader.explain("W2[0][1]")
    reader.type("W2[0][1]", -2.5)
    model.layers[1].neurons[0].w[1].data = -2.5
    nn.cross_entropy(model(X[2]), Y[2]).backward()
    assert reader.parameters() == {p.label: approx((p.data, p.grad)) for p in model.parameters()}
    costs = [nn.cross_entropy(model(x), target).data for x, target in zip(X, Y, strict=True)]
    assert reader.numbers("#loss") == approx([sum(costs) / 4], rel=1e-9)


def test_an_embeddings_entries_are_named_apart_from_the_tokens(visit):
    page = visit(nn.playground(Words(), PAIRS, NEXT))
    page.locator("#view").select_option(label="Network")
    names = page.locator(".part .link").all_text_contents()
    assert names[:8] == ["x[0]", "x[1]", *(f"e[{i}]" for i in range(6))]


def colour_at(page, x0, x1):
    """Whether the map is more purple (0) or more green (1) near a point. It spans -0.3 to 1.3."""
    place = [(x0 + 0.3) / 1.6, 1 - (x1 + 0.3) / 1.6]
    script = """(map, [u, v]) =>
        [...map.getContext("2d").getImageData(u * map.width, v * map.height, 1, 1).data]"""
    _, green, blue, _ = page.locator("#map").evaluate(script, place)
    return int(green > blue)


def test_train_pause_step_through_and_reset(visit):
    page = visit(nn.playground(nn.MLP(2, [8, 2], seed=0), X, Y, lr=1))
    start = page.locator("#loss").text_content()
    press(page, "Train")
    expect(page.locator("#loss")).to_have_text(re.compile(r"^0\.0"), timeout=20_000)
    expect(page.locator("#right")).to_have_text("4 of 4 right")
    assert [colour_at(page, 1.24 * a - 0.12, 1.24 * b - 0.12) for a, b in X] == Y

    press(page, "Next")  # which pauses
    expect(page.locator("#train")).to_have_text("Train")
    assert "Compute layer 1" in said(page)
    press(page, "Reset")
    expect(page.locator("#loss")).to_have_text(start)
    expect(page.locator("#steps")).to_have_text("0")


def test_editing_a_weight_moves_the_boundary_and_its_units_picture(visit):
    layers = [
        nn.Layer.from_weights([[1, 0]], [-0.5]),
        nn.Layer.from_weights([[-1], [1]], None, "linear"),
    ]
    page = visit(nn.playground(nn.MLP.from_layers(layers), X, Y))
    tile = page.locator(".cell canvas")
    before = colour_at(page, 0.8, 0.5), tile.evaluate("tile => tile.toDataURL()")
    explain(page, "z1[0]")
    press(page, "W1[0][0]")
    enter(page.get_by_role("textbox", name="W1[0][0]"), "-1")
    assert (before[0], colour_at(page, 0.8, 0.5)) == (1, 0)
    assert tile.evaluate("tile => tile.toDataURL()") != before[1]


def test_an_edited_input_keeps_its_rows_target_and_a_phone_keeps_the_score(page, visit):
    page.set_viewport_size(PHONE)
    visit(nn.playground(nn.MLP(2, [2, 2], seed=0), X, Y))
    assert page.locator("#plot span").all_text_contents() == ["0", "1", "0", "1"]
    enter(page.get_by_role("textbox", name="x[0]"), "0")
    press(page, "Update")
    expect(page.locator("#edited")).to_contain_text("still this row's: class 0")
    for id in ("#edited", "#right", "#loss"):
        expect(page.locator(id)).to_be_in_viewport(ratio=1)


def test_a_small_loss_fits_a_notebooks_width(page, visit):
    visit(nn.playground(Line(), [1, 2], [0.2, 0.44031], loss=nn.mse))
    expect(page.locator("#loss")).to_have_text("0.000812")
    for width in (700, 900, 1060):
        page.set_viewport_size({"width": width, "height": 720})
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        assert page.locator("#score").evaluate("score => score.scrollWidth <= score.clientWidth")


def test_a_run_that_blows_up_stops_at_its_last_finite_numbers(page, tmp_path):
    stepper = nn.playground(Line(), LINE, [3 * x for x in LINE], loss=nn.mse, lr=1e30)
    reader = Reader(page, tmp_path).open(stepper)
    press(page, "Train")
    expect(page.locator("#problem")).to_contain_text("Training stopped")
    expect(page.locator("#seen")).to_contain_text("η is too large")
    expect(page.locator("#train")).to_have_text("Train")
    assert all(map(math.isfinite, reader.numbers("#loss, .part input")))


def test_the_model_is_left_as_it_was():
    model = nn.MLP(2, [3, 2], seed=0)
    nn.cross_entropy(model(X[3]), 0).backward()

    def state():
        return [(p.data, p.grad, p.label, p.kind) for p in model.parameters()], dict(vars(model))

    before = state()
    nn.playground(model, X, Y)._repr_html_()
    assert state() == before


class Dropout(nn.MLP):
    def __call__(self, x):
        return [z * (random.random() < 0.5) for z in super().__call__(x)]


class Clipped(nn.SGD):
    def step(self):
        for p in self.params:
            p.grad = min(p.grad, 1)
        super().step()


OTHERS = nn.SGD([Value(1)], 0.1)


def hiding_a_layer():
    hidden = nn.Layer(2, 2)

    class Hiding(nn.MLP):
        def __call__(self, x):
            return super().__call__(hidden(x))

    return Hiding(2, [2])


@pytest.mark.parametrize(
    ("make", "X", "y", "options", "error", "words"),
    [
        (lambda: nn.MLP(2, [700, 2]), X, Y, {}, ValueError, "up to 2,500 parameters, got 3,502"),
        (lambda: nn.MLP(2, [2]), X * 300, Y * 300, {}, ValueError, "up to 1,000 rows, got 1,200"),
        (lambda: nn.MLP(2, [2]), X, Y[:3], {}, ValueError, "X has 4 rows but y has 3"),
        (lambda: nn.MLP(2, [2]), X, [0, 1, 2, 0], {}, ValueError, "row 2"),
        (lambda: nn.MLP(2, [2]), [[0, 1], [1]], [0, 1], {}, ValueError, "ragged"),
        (lambda: nn.MLP(2, [2]), X, Y, {"lr": -1}, ValueError, "lr must be"),
        (lambda: nn.MLP(2, [2]), X, Y, {"batch_size": 0}, ValueError, "batch_size must be"),
        (lambda: nn.MLP(2, [2]), X, Y, {"validation": X}, TypeError, "must be a pair"),
        (lambda: nn.MLP(2, [2]), X, Y, {"validation": ([[1]], [0])}, ValueError, "validation"),
        (lambda: nn.MLP(2, [2]), X, Y, {"validation": (X, [0, 1, 2, 0])}, ValueError, "on row 2"),
        (lambda: nn.MLP(2, [2]), X, Y, {"optimizer": OTHERS}, ValueError, "none of this model's"),
        (lambda: nn.MLP(2, [2]), X, Y, {"optimizer": OTHERS, "lr": 1}, ValueError, "not both"),
        (lambda: nn.MLP(2, [2]), X, Y, {"optimizer": Clipped([Value(1)], 1)}, TypeError, "step"),
        (lambda: Dropout(2, [2]), X, Y, {}, ReplayError, "cannot replay"),
        (hiding_a_layer, X, Y, {}, ValueError, "not among its parameters"),
        (lambda: lambda x: Value(1), X, Y, {}, TypeError, "needs a model"),
    ],
)
def test_what_a_playground_refuses(make, X, y, options, error, words):
    with pytest.raises(error, match=words):
        nn.playground(make(), X, y, **options)


def test_the_xor_program_writes_pictures_that_are_worth_seeing(python, page, tmp_path):
    python("-m", "nn.xor", "--out", "out")
    assert (tmp_path / "out/playground.html").stat().st_size < 400_000
    assert (tmp_path / "out/graph.svg").read_text("utf-8").startswith("<svg")
    reader = Reader(page, tmp_path)
    page.goto((tmp_path / "out/walk.html").as_uri())
    assert min(abs(grad) for _, grad in reader.parameters().values()) > 0.01
    page.goto((tmp_path / "out/playground.html").as_uri())
    assert reader.numbers("#loss")[0] > 0.6
    page.goto((tmp_path / "out/lab.html").as_uri())
    expect(page.get_by_role("heading", name="Which networks can learn XOR?")).to_be_visible()
    page.get_by_label("units", exact=True).select_option("1")
    reader.press("once", 100)
    assert reader.text("right") == "3 of 4 right"


def test_a_page_without_batches_is_always_the_same_and_leaves_a_seeded_program_alone():
    model, before = nn.MLP(2, [2, 2], seed=0), random.getstate()
    first, second = (nn.playground(model, nn.xor.X, nn.xor.Y)._repr_html_() for _ in range(2))
    assert first == second and random.getstate() == before
