"""The page's charts, fields and views say what is so, when it is used as a student uses it."""

import math
import re

import pytest
from playwright.sync_api import expect
from pytest import approx

import nn
from engine import Value, walk
from nn.xor import X, Y, candidate
from tests.browsers import Reader
from tests.node import in_node, on_state
from tests.pages import batch, enter, example, inside, keys, middle, network, part, pasted, press
from tests.watched import WATCHED


def number(text):
    return float(text.replace("−", "-"))


def xor(**options):
    return nn.playground(nn.MLP(2, [4, 2], seed=0), X, Y, **options)


def test_each_label_of_an_axis_is_its_position_at_every_scale():
    lows, sizes = (-7.3, -1.1, 0, 0.9, 1.2, 44.4, 1234.5), (0.3, 1, 2.2, 3, 9, 25)
    scales = [10.0**power for power in (-200, -9, -4, -1, 0, 1, 3, 6, 7, 12, 200)]
    spans = [[k * low, k * (low + size)] for k in scales for low in lows for size in sizes]
    for (low, high), marks in zip(spans, in_node("return given.map(ticks)", spans), strict=True):
        labels = [number(mark["text"]) for mark in marks]
        assert labels == approx([mark["at"] for mark in marks], rel=1e-12, abs=0)
        assert low < labels[0] < labels[1] < high


def test_a_rate_applies_when_it_is_finished(page, tmp_path):
    reader = Reader(page, tmp_path).open(xor())
    reader.press("once", 200)
    press(page, "Train")
    field = page.get_by_label("Learning rate")
    field.click(click_count=3)
    field.press_sequentially("100", delay=60)
    assert reader.text("right") == "4 of 4 right" and "rate=" not in page.url
    field.press("Escape")
    expect(field).to_have_value("0.5")
    field.fill("0,3")
    field.press("Tab")
    expect(field).to_have_value("0.3")
    assert page.url.endswith("rate=0.3") and int(reader.text("steps").replace(",", "")) > 200


@pytest.mark.parametrize(
    ("typed", "words"), [("1e400", "too large"), ("4x", "not a number"), ("", "empty")]
)
def test_a_leaf_refuses_what_is_no_number_and_keeps_its_own(visit, typed, words):
    page = visit(example())
    keys(page, "End")
    field = page.get_by_role("textbox", name="a", exact=True)
    field.fill("")
    field.press_sequentially(typed)
    field.press("Enter")
    expect(page.locator("#problem")).to_contain_text(words)
    field.press("Tab")
    expect(field).to_have_value("3")
    expect(part(page, "L").locator(".value")).to_have_text("−10")
    enter(field, "−1/2")
    expect(part(page, "L").locator(".value")).to_have_text("−3")


def curve_ends(page, is_now):
    """Where a curve ends on the loss chart, as shares of its width and of its height."""
    script = """(chart, isNow) => {
        const { width, height } = chart;
        const { data } = chart.getContext("2d").getImageData(0, 0, width, height);
        for (let x = width - 1; x >= 0; x--)
            for (let y = 0; y < height; y++) {
                const [r, g, b, a] = data.subarray(4 * (y * width + x));
                if (a > 120 && (isNow ? r + g + b < 150 : b > g + 60))
                    return [x / width, 1 - y / height];
            }
    }"""
    return page.locator("#losses").evaluate(script, is_now)


def test_a_race_shows_two_curves_with_their_last_losses_and_can_be_cleared(page, tmp_path):
    reader = Reader(page, tmp_path).open(xor())
    reader.set("optimizer", "Adam")
    last = []
    for optimizer in ("Adam", "plain descent"):
        reader.set("optimizer", optimizer)
        reader.press("once", 400)
        last += reader.numbers("#loss")
    assert reader.numbers("#runs data") == last[::-1]
    high, _, low, _ = page.locator("#loss-axes span").all_text_contents()
    for is_now, loss in zip((False, True), last, strict=True):
        share = math.log(loss / number(low)) / math.log(number(high) / number(low))
        assert curve_ends(page, is_now)[1] == approx((share + 0.05) / 1.1, abs=0.05)

    reader.set("optimizer", "momentum")
    reader.press("once", 30)
    assert curve_ends(page, is_now=True)[0] > 0.45  # The longer runs do not squeeze it.
    press(page, "Clear runs")
    expect(page.locator(".run")).to_have_count(0)


def test_no_spike_is_lost_from_a_long_run():
    losses = [9 if step in (777, 1500, 19_001) else 1 for step in range(20_001)]
    points = in_node("return thinned(given, 20000)", losses)
    assert {step for step, loss in points if loss == 9} == {777, 1500, 19_001}
    assert len(points) < 1000


def test_training_pauses_only_when_nothing_more_is_changing():
    script = """while (!hasSettled(state.trainer, 0)) train(10);
        const { steps, loss } = state.trainer;
        return [steps, loss, train(steps).loss]"""
    for units in (1, 4):
        steps, loss, later = on_state(nn.playground(candidate(1, units, "tanh"), X, Y), script)
        assert steps < 30_000 and loss - later < 0.002


@pytest.mark.usefixtures("own_tab")
def test_the_page_says_that_it_has_paused_and_train_goes_on(page, visit):
    page.clock.install()
    visit(nn.playground(nn.Layer(1, 1, "linear", seed=0), [0, 1], [1, 3], loss=nn.mse))
    press(page, "Train")
    page.clock.run_for(6500)
    expect(page.locator("#title")).to_have_text("Training has paused")
    press(page, "Train")
    expect(page.locator("#train")).to_have_text("Pause")


class Squares(nn.Module):
    def __init__(self, activation="relu", seed=0):
        self.mlp = nn.MLP(2, [3, 2], activation, seed=seed)

    def __call__(self, x):
        return self.mlp([x[0] * x[0], x[1]])


class Wrapped(Squares):
    def __call__(self, x):
        return self.mlp(x)


def outputs(model):
    return [z.data for x in X for z in model(x)]


def after_five_steps(model):
    nn.fit(model, X, Y, optimizer=nn.SGD(model.parameters(), 0.1), epochs=5)
    return approx(outputs(model), rel=1e-9)


@pytest.mark.parametrize(
    "make",
    [
        lambda: nn.MLP(2, [3, 3, 2], "relu", seed=0),
        lambda: nn.MLP(2, [3, 2], "sigmoid", bias=False, seed=0),
        Wrapped,
    ],
)
def test_copied_weights_build_the_model_as_pasted(make):
    lab = nn.lab(make, {"XOR": (X, Y)}, {}, lr=0.1)
    model = pasted(on_state(lab, "train(5); return asPython(state)"))
    assert outputs(model) == after_five_steps(make()) and model.output_meaning == "logits"


@pytest.mark.parametrize(
    ("make", "wrong"),
    [
        (Squares, lambda: Squares("tanh")),
        (Wrapped, lambda: nn.MLP(2, [4, 2])),
        (lambda seed=0: nn.MLP(2, [3, 2], lambda z: z * z, seed=seed), lambda: nn.MLP(2, [3, 2])),
    ],
)
def test_any_other_model_is_asked_for_by_name_and_a_wrong_one_is_left_alone(make, wrong):
    code = on_state(nn.playground(make(), X, Y, lr=0.1), "train(5); return asPython(state)")
    other = wrong()
    before = outputs(other)
    for names in ({}, {"model": other}):
        with pytest.raises(ValueError, match=rf"need model = {type(make()).__name__}\(.*17 param"):
            pasted(code, **names)
    assert outputs(other) == before
    own = make(seed=1)
    assert pasted(code, model=own) is own and outputs(own) == after_five_steps(make())


def test_a_model_that_cannot_take_the_row_keeps_its_weights():
    code = on_state(nn.playground(nn.Layer(2, 3, "linear"), X, Y), "return asPython(state)")
    other = nn.Layer(8, 1)  # It has as many parameters.
    before = other.weights
    with pytest.raises(ValueError, match=r"need model = Layer\("):
        pasted(code, model=other)
    assert other.weights == before


def test_the_loss_is_no_part_of_a_copied_model():
    model = nn.MLP(2, [3, 1], seed=0)
    stepper = nn.playground(model, X, Y, loss=lambda zs, y: (zs[0].sigmoid() - y) ** 2)
    assert outputs(pasted(on_state(stepper, "return asPython(state)"))) == outputs(model)


def test_copied_weights_go_once_they_are_stale(visit):
    page = visit(xor())
    press(page, "Settings")
    press(page, "Copy weights")
    page.locator("#row").select_option("1")
    expect(page.locator("#code")).to_be_visible()
    press(page, "One step")
    expect(page.locator("#code")).to_be_hidden()


def test_a_bias_is_in_the_picture_and_can_be_clicked(visit):
    unit = nn.Layer.from_weights([[2, 1.5]], [-0.75], "linear")
    page = visit(walk(nn.mse(unit([1, 1]), 0), detail="neurons"))
    page.get_by_text("−0.75", exact=True).click()
    expect(page.locator("#title")).to_have_text("The gradient of b[0]")
    visit(network([16, 2]))
    assert sum(bias.is_visible() for bias in page.locator(".bias").all()) == 18


def axis_span(page):
    """The numbers at the two ends of the chart, from the places of its labels."""
    chart = page.locator("#large").bounding_box()
    labels = page.locator("#chart .axis").first.locator("span").all()
    (a, x), (b, y) = [(number(each.text_content()), middle(each)[0]) for each in labels]
    return [a + (b - a) * (end - x) / (y - x) for end in (chart["x"], chart["x"] + chart["width"])]


def dot_of(page):
    """The middle of the pink dot, in pixels from the chart's corner."""
    return page.locator("#large").evaluate("""(chart) => {
        const { width, height } = chart, xs = [], ys = [];
        const { data } = chart.getContext("2d").getImageData(0, 0, width, height);
        for (let i = 0; i < width * height; i++)
            if (data[4 * i] > 200 && data[4 * i + 1] < 90 && data[4 * i + 3] > 200)
                xs.push(i % width), ys.push(Math.floor(i / width));
        return [xs, ys].map((all) => all.reduce((a, b) => a + b) / all.length);
    }""")


@pytest.mark.parametrize("bottom", [3, -250])
def test_the_surface_holds_the_minimum_stands_still_and_zooms(visit, bottom):
    w = Value(0)
    page = visit(walk((w - bottom) ** 2))
    page.locator("#view").select_option(label="Loss surface")
    low, high = span = axis_span(page)
    assert low < min(0, bottom) and max(0, bottom) < high < low + 4 * abs(bottom)
    page.locator("#large").click(position={"x": 60, "y": 100})
    assert axis_span(page) == span and dot_of(page)[0] == approx(60, abs=3)
    press(page, "Zoom in")
    low, high = axis_span(page)
    assert (span[1] - span[0]) / (high - low) == approx(1.4, rel=0.05)
    assert dot_of(page)[0] == approx(60, abs=3)


def test_a_click_on_the_surface_can_be_undone(page, tmp_path):
    reader = Reader(page, tmp_path).open(xor())
    reader.press("once", 100)
    reader.pick("view", "Loss surface")
    trained, before = reader.numbers("#loss"), page.locator("#caption .readout").inner_text()
    for x, y in ((40, 300), (350, 50)):
        page.locator("#large").click(position={"x": x, "y": y})
        assert dot_of(page) == approx([x, y], abs=4)
    expect(page.locator("#caption")).to_contain_text("Undo puts them back")
    assert reader.numbers("#loss") != trained
    press(page, "Undo", 2)
    assert reader.numbers("#loss") == trained
    assert page.locator("#caption .readout").inner_text() == before


def test_matrices_going_back_are_in_view_and_named_as_in_the_picture(page, tmp_path):
    page.set_viewport_size({"width": 1366, "height": 650})
    model = nn.MLP(2, [8, 2], seed=0)
    reader = Reader(page, tmp_path).open(nn.playground(model, X, Y))
    nn.cross_entropy(model(X[3]), Y[3]).backward()
    reader.pick("view", "Matrices")
    reader.press("next", 5)
    for k, below in ((2, "h1"), (1, "x")):
        reader.press("next")
        expect(page.locator("#sheet")).to_contain_text(f"∂L/∂W{k} = δ {below}ᵀ")
        units = model.layers[k - 1].neurons
        for name, leaves in (("W", [w for u in units for w in u.w]), ("b", [u.b for u in units])):
            expect(page.get_by_label(f"∂L/∂{name}{k}")).to_be_in_viewport(ratio=1)
            found = reader.numbers(f'[aria-label="∂L/∂{name}{k}"] data')
            assert found == approx([leaf.grad for leaf in leaves])
    reader.press("into")
    reader.press("next")
    marked = reader.numbers('[aria-label="∂L/∂W1"] .marked')
    assert marked == approx([w.grad for w in model.layers[0].neurons[1].w])


def test_in_a_batch_matrices_say_that_they_are_one_examples_share(visit):
    page = visit(batch())
    page.locator("#view").select_option(label="Matrices")
    page.locator("#card").focus()
    keys(page, "End")
    expect(page.locator("#sheet")).to_contain_text("This example's share of ∂L/∂W2")


def test_the_arrow_steps_after_a_view_is_chosen(visit):
    page = visit(network([3, 2]))
    page.locator("#view").focus()
    keys(page, "ArrowDown")
    keys(page, "ArrowRight", 2)
    expect(page.locator("#view")).to_have_value("probabilities")
    expect(page.locator("#title")).to_have_text("Compute layer 2")


def test_a_menu_of_numbers_is_in_order_and_opens_on_the_first_given(visit):
    choices = {"layers": [1, 0, 10, 2], "units": [2], "activation": ["tanh", "relu"]}
    page = visit(nn.lab(candidate, {"XOR": (X, Y)}, choices))
    layers = page.get_by_label("layers", exact=True)
    expect(layers.locator("option")).to_have_text(["0", "1", "2", "10"])
    expect(layers).to_have_value("1")
    expect(page.get_by_label("activation").locator("option")).to_have_text(["tanh", "relu"])


def test_a_regressions_key_tells_the_targets_from_the_output(visit):
    page = visit(nn.playground(nn.MLP(1, [2, 1], seed=0), [0, 1, 2], [1, 3, 2], loss=nn.mse))
    for shape, word in (("dot", "target"), ("line", "output")):
        expect(page.locator(f"#legend > :has(.{shape})")).to_have_text(word)
    visit(nn.playground(nn.MLP(2, [2, 1], seed=0), X, [1, 3, 2, 5], loss=nn.mse))
    expect(page.locator("#legend")).to_have_text(re.compile("dots: target.*ground: output"))


def test_fit_shows_all_of_a_long_picture_by_variables(page, visit):
    page.set_viewport_size({"width": 700, "height": 500})
    visit(walk(*WATCHED["transformer"]()[0]))
    boxes, frame = page.locator(".board .box").all(), page.locator("#frame")
    assert not all(inside(box, frame) for box in boxes)
    press(page, "Fit")
    assert all(inside(box, frame) for box in boxes)
