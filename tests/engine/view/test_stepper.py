"""The stepper, as a reader meets it in Chromium."""

import math
import re

import pytest
from playwright.sync_api import expect

import nn
from engine import Op, Value, walk
from tests.engine.view.reading import AWKWARD
from tests.pages import (
    PHONE,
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
    titles,
)


def test_values_fill_in_forward_and_gradients_backward(visit):
    page = visit(example())
    expect(part(page, "d").locator(".value")).to_have_text("")
    keys(page, "ArrowRight")  # as the fresh page says, with no click before it
    assert "d = 2 · b = 2 · 1 = 2" in said(page)
    expect(part(page, "d").locator(".value")).to_have_text("2")
    expect(part(page, "e").locator(".value")).to_have_text("")
    press(page, "Next", 4)
    assert "L = c · e, so ∂L/∂c = e = 5" in said(page)
    assert "∂L/∂L" not in said(page)
    press(page, "Next", 2)
    assert page.locator(".factor").all_text_contents() == ["∂L/∂a−2", "∂L/∂e−2", "∂e/∂a1"]
    expect(page.locator("path.lit")).to_have_count(1)
    press(page, "Previous")
    expect(part(page, "a").locator(".grad")).to_have_text("")
    keys(page, "End")
    for name, grad in {"a": "−2", "b": "−4", "c": "5"}.items():
        expect(part(page, name).locator(".grad")).to_have_text(grad)


def test_an_edit_an_update_another_round_and_reset(visit):
    page = visit(example())
    press(page, "Next", 3)
    enter(page.get_by_role("textbox", name="a", exact=True), "4")
    assert "L = c · e = −2 · 6 = −12" in said(page)
    press(page, "Update")
    enter(page.get_by_role("textbox", name="η"), "0.5")
    assert "c← −2 − 0.5 · 6= −5" in said(page)
    press(page, "Next")
    assert "Round 2: L fell" in said(page) and "−12 → −55" in said(page)  # -5 · (5 + 2 · 3)
    expect(page.get_by_role("textbox", name="b", exact=True)).to_have_value("3")
    press(page, "Reset")
    press(page, "Update")
    assert "a← 3 − 0.5 · (−2)= 4" in said(page)  # η is a setting, and stays


def test_a_reused_value_adds_up_along_each_edge(visit):
    x = Value(3)
    page = visit(walk((x * x).named("square") + 1))
    keys(page, "End")
    assert "along this edge" in said(page)
    assert "share 2 of 2.∂out/∂x = 3 + 3 = 6" in said(page)
    expect(page.locator("path.lit")).to_have_count(1)


@pytest.mark.parametrize(
    ("a", "b", "true"), [(10001, 10000, "10001 − 10000 = 1"), (1.00001, 1, "1.00001 − 1 = 1e−5")]
)
def test_an_equation_has_enough_digits_to_be_true(visit, a, b, true):
    page = visit(walk(Value(a) - Value(b)))
    press(page, "Next")
    assert true in said(page)


def test_a_negative_number_gets_brackets_only_where_it_needs_them(visit):
    page = visit(walk(Value(-1.83).tanh() ** 2))
    press(page, "Next")
    assert "tanh(−1.83)" in said(page)
    press(page, "Next")
    assert "(−0.9498) ^ 2" in said(page)


def test_stale_numbers_are_worked_out_again_and_nothing_changes_in_python(visit):
    w, x = Value(2, "w"), Value(3, "x")
    L = w * x
    L.backward()
    w.data = 0.5
    page = visit(walk(L))
    assert "as they are now" in said(page)
    press(page, "Next")
    assert "0.5 · 3 = 1.5" in said(page)
    assert (L.data, w.grad, x.grad) == (6, 3, 2)


def test_an_operation_that_cannot_go_on_a_tape_still_steps(visit):
    hypot = Op("hypot", math.hypot, lambda a, b, out: (a / out, b / out))
    page = visit(walk(hypot(Value(3, "a"), Value(4, "b"))))
    assert "cannot be changed, since the rules of hypot" in said(page)
    expect(page.get_by_role("textbox")).to_have_count(0)
    keys(page, "End")
    expect(part(page, "b").locator(".grad")).to_have_text("0.8")


@pytest.mark.usefixtures("own_tab")
def test_predict_hides_the_answer_and_only_the_answer(visit):
    page = visit(example())
    page.get_by_label("Predict").check()
    page.locator("#slider").fill("9")
    assert page.locator(".factor").all_text_contents() == ["∂L/∂b?", "∂L/∂d−2", "∂d/∂b2"]
    assert "−4" not in page.locator("#card").text_content()
    page.clock.install()
    press(page, "Play")
    page.clock.run_for(10_000)
    expect(part(page, "b").locator(".grad")).to_have_text("?")
    press(page, "Reveal")
    expect(part(page, "b").locator(".grad")).to_have_text("−4")


@pytest.mark.usefixtures("own_tab")
def test_play_runs_to_the_update_and_stops(page, visit):
    page.clock.install()
    visit(example())
    press(page, "Play")
    page.clock.run_for(60_000)
    expect(page.locator("#count")).to_have_text("10 / 10")
    expect(page.locator("#play")).to_have_text("Play")
    expect(page.get_by_role("textbox", name="a", exact=True)).to_have_value("3")


def test_a_network_goes_by_layers_and_opens_into_units_and_edges(visit):
    page = visit(network([8, 2]))
    heights = [middle(part(page, f"h1[{j}]"))[1] for j in range(8)]
    assert heights == sorted(heights)
    assert titles(page) == [
        *("Compute layer 1", "Compute layer 2", "Compute L", "Start back from L"),
        *(
            "Back through L",
            "Back through layer 2",
            "Back through layer 1",
            "Update each parameter",
        ),
    ]
    press(page, "Previous")
    for button, title in [
        ("Step into", "Back through h1[0]"),
        ("Next", "Back through h1[1]"),
        ("Step into", "Back from h1[1] to z1[1]"),
        ("Next", "Back from z1[1] to W1[1][0]"),
        ("Step out", "Back through h1[1]"),
        ("Step out", "Back through layer 1"),
    ]:
        press(page, button)
        expect(page.locator("#title")).to_have_text(title)


def test_a_batch_is_one_network_with_a_choice_of_example(visit):
    page = visit(batch())
    expect(page.locator(".cell")).to_have_count(2 + 3 + 2 + 1 + 1)
    page.locator("#example").select_option("2")
    assert [field.input_value() for field in page.locator(".part input").all()] == ["1", "0"]
    page.locator("#card").focus()
    assert {"Forward through example 4", "Back through example 1"} <= set(titles(page))


def test_a_weight_is_pointed_at_and_clicked_on_its_edge(visit):
    page = visit(network([2, 2]))
    weight = nn.MLP(2, [2, 2], seed=0).layers[0].weights[1][1]
    (x0, y), (x1, _) = middle(part(page, "x[1]")), middle(part(page, "z1[1]"))
    page.mouse.move((x0 + x1) / 2, y + 2)
    expect(page.locator("#tip")).to_have_text(f"W1[1][1] = {weight:.4g}".replace("-", "−"))
    page.mouse.click((x0 + x1) / 2, y + 2)
    assert "2 paths lead from W1[1][1] to L" in said(page)
    expect(page.locator("path.lit")).to_have_count(1 + 2 + 2)
    keys(page, "Escape")
    expect(page.locator("path.lit")).to_have_count(0)


def test_a_weight_can_be_reached_and_changed_by_keyboard_alone(visit):
    page = visit(network([2, 2]))
    for name in ("Explain z1[0]", "W1[0][1]"):
        target = page.get_by_role("button", name=name, exact=True).last
        for _ in range(60):
            keys(page, "Tab")
            if target.count() and target.evaluate("button => button.matches(':focus')"):
                break
        keys(page, "Enter")
    expect(page.locator("#title")).to_have_text("The gradient of W1[0][1]")
    expect(page.get_by_role("textbox", name="W1[0][1]")).to_be_visible()


def test_a_vanishing_gradient_and_dead_units_show(visit):
    page = visit(network([4] * 10 + [2], "sigmoid"))
    keys(page, "End")
    sizes = [
        float(text.replace("−", "-")) for text in page.locator(".foot").all_text_contents() if text
    ]
    assert len(sizes) == 11 and sizes[0] < sizes[-1] / 1000
    assert len(set(page.locator(".heading span").all_text_contents()[1:11])) == 1
    expect(page.locator(".heading").last).to_have_text("Result")
    part(page, "z1[0]").click()
    assert "the 4 largest paths + the rest" in said(page)
    names = {
        re.search("through .*:", line)[0] for line in page.locator("summary").all_text_contents()
    }
    assert len(names) == 4

    model = nn.MLP(2, [4] * 10 + [2], "relu", seed=3)
    hs, dead = [1, -0.5], 0
    for layer in model.layers[:-1]:
        hs = layer(hs)
        dead += hs.count(0)
    keys(visit(network([4] * 10 + [2], "relu", seed=3)), "End")
    expect(page.locator(".cell.off")).to_have_count(dead)


def test_a_closed_path_says_where_it_is_closed(visit):
    first = nn.Layer.from_weights([[1, 1], [-1, -1]], None, "relu")
    dead = nn.Layer.from_weights([[-1, 1], [-2, 1]], None, "relu")
    model = nn.MLP.from_layers([first, dead, nn.Layer.from_weights([[3, -3]], None, "linear")])
    page = visit(walk((model([1, 2])[0] - 1) ** 2, detail="neurons"))
    keys(page, "End")
    assert (
        "Only zeros arrive here. A slope of 0 stops the gradient at every unit of layer 2"
        in said(page)
    )

    def tint(name):
        return part(page, name).evaluate(
            "part => getComputedStyle(part).getPropertyValue('--depth')"
        )

    assert (tint("z2[0]"), tint("h2[0]")) == ("0%", "100%")
    explain(page, "x[0]")
    assert "closes every path, at every unit of layer 2" in said(page)
    expect(page.locator(".closed").first).to_have_text("0")
    part(page, "z2[1]").click()
    assert "closes every path, at h2[1]" in said(page) and "step(−6) = 0" in said(page)
    part(page, "h2[1]").click()
    assert "closes" not in said(page)


def test_a_loss_step_can_be_checked_from_its_numbers(visit):
    layer = nn.Layer.from_weights([[0, 0], [math.log(3), 0]], None, "linear")
    page = visit(walk(nn.cross_entropy(layer([1, 2]), 0), detail="neurons"))
    press(page, "Backward")
    press(page, "Next")
    assert "probability − truth" in said(page)
    assert page.locator("#text td").all_text_contents() == [
        *("0", "0.25", "1", "−0.75", "target"),
        *("1", "0.75", "0", "0.75", "predicted"),
    ]
    press(page, "Step into")
    assert "= P(0) − truth = 0.25 − 1 = −0.75" in said(page)

    layer = nn.Layer.from_weights([[1, 2]], None, "linear")
    page = visit(walk((layer([1, 2])[0] - 8).named("miss") ** 2, detail="neurons"))
    press(page, "Backward")
    press(page, "Next")
    assert said(page).index("− 8 = 5 − 8 = −3") < said(page).index("2 · (−3) ^ (2 − 1) = −6")


def test_a_small_slope_and_a_small_update_get_the_digits_that_show_them(visit):
    page = visit(walk(Value(5, "w").tanh()))
    keys(page, "End")
    assert "= 1 − 0.9999092² = 0.0001816" in said(page)
    press(page, "Update")
    assert "w← 5 − 0.1 · 0.0001816= 4.99998" in said(page)
    assert "from 0.999909204 to 0.999909201" in said(page)


def test_an_inner_step_says_where_it_is_and_recalls_its_formula(visit):
    page = visit(network([8, 2]))
    page.get_by_label("Predict").check()
    page.locator("#slider").fill("6")
    keys(page, "ArrowDown", 2)
    press(page, "Reveal")
    page.get_by_label("Predict").uncheck()
    keys(page, "ArrowRight", 4)
    expect(page.locator("#trail")).to_have_text("Layer 2 › z2[0] › edge 5 of 17")
    assert "+ … + W2[0][4]·h1[4] + … + b2[0], so" in said(page)


@pytest.mark.usefixtures("own_tab")
def test_ctrl_and_the_wheel_zoom_about_the_pointer(visit):
    page = visit(network([8, 2]))
    before, apart = middle(part(page, "z2[1]")), middle(part(page, "z2[0]"))
    page.mouse.move(*before)
    page.keyboard.down("Control")
    page.mouse.wheel(0, -250)
    expect(page.locator("#frame.zoomed")).to_be_visible()
    assert middle(part(page, "z2[1]")) == pytest.approx(before, abs=3)
    assert middle(part(page, "z2[0]"))[1] < apart[1] - 50


def test_a_large_graph_starts_readable_and_follows_the_step(visit):
    page = visit(network([3, 3, 2], detail="values"))
    for _ in range(25):
        keys(page, "ArrowRight")
        assert inside(page.locator(".part.current"), page.locator("#frame"))
    press(page, "Fit")
    assert inside(part(page, "L"), page.locator("#frame"))
    assert inside(part(page, "x[0]"), page.locator("#frame"))


def test_a_phone_pinches_pans_and_taps(browser, tmp_path):
    network([8, 2]).save(tmp_path / "walk.html")
    with browser.new_context(viewport=PHONE, has_touch=True, is_mobile=True) as context:
        page = context.new_page()
        page.goto((tmp_path / "walk.html").as_uri())
        screen = context.new_cdp_session(page)

        def gesture(*moments):
            for i, fingers in enumerate([*moments, []]):
                kind = "touchEnd" if not fingers else "touchMove" if i else "touchStart"
                points = [{"x": x, "y": y, "id": k} for k, (x, y) in enumerate(fingers)]
                screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

        def heights():
            return [middle(part(page, f"h1[{j}]"))[1] for j in (3, 4)]

        part(page, "h1[3]").tap()
        expect(page.locator("#title")).to_have_text("The gradient of h1[3]")
        start = heights()
        gesture(*[[(200, 170 - d), (200, 170 + d)] for d in range(30, 100, 10)])
        zoomed = heights()
        assert zoomed[1] - zoomed[0] > 2 * (start[1] - start[0])
        gesture(*[[(60, y)] for y in range(250, 140, -10)])
        assert heights()[0] == pytest.approx(zoomed[0] - 100, abs=12)
        for id in ("#next", "#title"):
            expect(page.locator(id)).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize(
    ("direction", "axis", "sign"), [("RL", 0, -1), ("TB", 1, 1), ("BT", 1, -1)]
)
def test_direction_and_digits(visit, direction, axis, sign):
    page = visit(walk(Value(1, "x") / 3, direction=direction, digits=7))
    press(page, "Next")
    assert "0.3333333" in said(page) and "0.33333333" not in said(page)
    assert sign * (middle(part(page, "out"))[axis] - middle(part(page, "x"))[axis]) > 50


def test_a_long_graph_shows_its_top_with_true_gradients(visit):
    y = x = Value(1.0, "x")
    for _ in range(400):
        y = y * 1.01
    page = visit(walk((y + x).named("L")))
    assert "nearest the result" in said(page)
    keys(page, "End")
    assert float(part(page, "x").locator(".grad").get_attribute("value")) == pytest.approx(
        1.01**400 + 1
    )


def test_labels_stay_text(visit):
    labels = [*AWKWARD, "<img src=x onerror=boom()>", "<!--<script>", "{0}", "{out}", "$&"]
    page = visit(walk(sum(Value(1, label) for label in labels) * 2))
    assert set(labels) <= set(page.locator(".part .link").all_text_contents())
    for label in labels:
        keys(page, "ArrowRight")
        assert f" + {label} = " in said(page)
    expect(page.locator("img")).to_have_count(0)


@pytest.mark.parametrize("root", [Value(1), Value(1).detach()], ids=["input", "constant"])
def test_a_lone_leaf(visit, root):
    page = visit(walk(root))
    keys(page, "ArrowRight", 2)
    expect(page.locator("#count")).to_have_text("2 / 2" if root.kind == "input" else "0 / 0")


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: walk([Value(1)]), TypeError, "one output or a loss"),
        (lambda: walk(Value(1), detail="all"), ValueError, "detail must be"),
        (lambda: walk(Value(1), direction="up"), ValueError, "direction must be"),
        (lambda: walk(Value(1), digits=0), ValueError, "digits must be"),
        (lambda: walk(sum([Value(1)] * 10_000)), ValueError, "too large to walk"),
        (lambda: example().save("walk.svg"), ValueError, "must end in .html"),
    ],
)
def test_what_walk_refuses(call, error, words):
    with pytest.raises(error, match=words):
        call()
