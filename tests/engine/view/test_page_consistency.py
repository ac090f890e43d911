"""The page's words, numbers and picture agree, and Predict gives nothing away."""

import pytest
from playwright.sync_api import expect

import nn
from engine import Value, walk
from tests.engine.view.reading import X, Y
from tests.pages import (
    batch,
    enter,
    example,
    explain,
    inside,
    keys,
    middle,
    network,
    part,
    press,
    said,
)


def test_a_huge_number_is_whole_in_each_field(visit):
    model = nn.MLP(2, [2, 2], seed=0)
    model.layers[0].neurons[0].w[0].data = -1.84069e40
    page = visit(walk(nn.cross_entropy(model([-1.23456e-100, 1]), 0)))
    explain(page, "z1[0]")
    press(page, "W1[0][0]")
    expect(page.locator("#leaf")).to_have_value("-1.84069e40")
    for field in page.get_by_role("textbox").all():
        assert field.evaluate("field => field.scrollWidth <= field.clientWidth")


@pytest.mark.parametrize(
    ("step", "name", "answer"),
    [(2, "L", "−21"), (2, "a", "−21"), (1, "a", "−7"), (4, "a", "−7"), (0, "a", "−7")],
)
def test_predict_keeps_its_answer_whatever_is_clicked(visit, step, name, answer):
    a, c = Value(3), Value(-8)
    e = c + 1
    page = visit(walk((a * e).named("L")))
    page.get_by_label("Predict").check()
    page.locator("#slider").fill(str(step))
    explain(page, name)
    boxes = page.locator(".grad" if step > 2 else ".part data").all_text_contents()
    assert answer not in said(page) + str(boxes)
    press(page, "Close")
    page.locator("#slider").fill("6")
    assert answer in page.locator("#card").text_content()


@pytest.mark.usefixtures("own_tab")
def test_play_goes_on_after_reveal(page, visit):
    page.clock.install()
    visit(example())
    page.get_by_label("Predict").check()
    press(page, "Play")
    for count in ("1 / 10", "2 / 10"):
        page.clock.run_for(10_000)
        expect(page.locator("#count")).to_have_text(count)
        press(page, "Reveal")


def test_the_text_and_the_picture_are_about_one_example(visit):
    page = visit(batch())
    assert [field.input_value() for field in page.locator(".part input").all()] == ["1", "1"]
    press(page, "Next")
    page.locator("#example").select_option("1")
    assert "h1[0]⁽²⁾" in said(page)
    expect(page.locator("path.lit")).to_have_count(6)
    press(page, "Backward")
    press(page, "Next")
    press(page, "Step into")
    for count in "¹²³⁴":
        expect(page.locator("#title")).to_have_text(f"Back from L to L⁽{count}⁾")
        expect(part(page, f"L⁽{count}⁾")).to_be_visible()
        expect(page.locator("path.lit")).to_have_count(1)
        press(page, "Next")

    press(page, "Update")
    page.locator("#detail").get_by_role("button", name="W1[0][0]").click()
    assert "The rest, 4 paths: 0" in said(page) and "e−17" not in said(page)
    for path in page.locator("summary").all():
        path.hover()
        expect(page.locator("path.lit")).to_have_count(4)


@pytest.mark.usefixtures("own_tab")
def test_what_is_explained_comes_into_view(visit):
    page = visit(network([8, 2]))
    page.mouse.move(800, 100)
    page.mouse.down()
    page.mouse.move(200, 100, steps=3)
    page.mouse.up()
    press(page, "Next")
    assert inside(part(page, "z1[0]"), page.locator("#frame"))
    press(page, "Zoom in", 4)
    page.locator("#detail").get_by_role("button", name="h1[7]").click()
    assert inside(part(page, "h1[7]"), page.locator("#frame"))


def test_the_history_stays_true_after_an_edit(visit):
    w = Value(10)
    page = visit(walk((w * w).named("L")))
    press(page, "Update")
    press(page, "Apply", 2)
    keys(page, "Home")
    enter(page.get_by_role("textbox", name="w", exact=True), "20")
    assert "Round 3: L fell" in said(page) and "100 → 64 → 40.96, edited to 400" in said(page)


def test_the_tooltip_follows_the_step(visit):
    page = visit(example())
    page.mouse.move(*middle(part(page, "d")))
    expect(page.locator("#tip")).to_have_text("d = ?")
    keys(page, "ArrowRight")
    expect(page.locator("#tip")).to_have_text("d = 2")


def test_nothing_is_updated_while_the_rate_is_refused(visit):
    page = visit(example())
    press(page, "Update")
    enter(page.get_by_role("textbox", name="η"), "-1")
    press(page, "Apply")
    press(page, "Next")
    expect(page.locator("#problem")).to_contain_text("η must be")
    expect(page.get_by_role("textbox", name="a", exact=True)).to_have_value("3")

    visit(nn.playground(nn.MLP(2, [2], seed=0), X, Y)).get_by_label("Learning rate").fill("-1")
    press(page, "One step")
    press(page, "Train")
    expect(page.locator("#steps")).to_have_text("0")


def test_weights_of_zero_are_named_as_what_stops_the_gradient(visit):
    model = nn.MLP(2, [2, 2])
    for p in model.parameters():
        p.data = 0.0
    keys(page := visit(walk(nn.cross_entropy(model([1, 2]), 0))), "End")
    assert "A weight of 0 stops the gradient at W2[0][0], W2[0][1], W2[1][0]" in said(page)
