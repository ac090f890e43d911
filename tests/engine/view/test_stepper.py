"""The stepper in a real browser."""

import nbformat
import pytest
from nbconvert import HTMLExporter
from playwright.sync_api import expect

import nn
from engine import Value, walk
from tests.engine.view.test_drawing import AWKWARD


def example():
    a, b, c = Value(3), Value(1), Value(-2)
    d = 2 * b
    e = a + d
    L = c * e
    return walk(L)


@pytest.fixture
def visit(page, tmp_path):
    def visit(stepper):
        stepper.save(tmp_path / "walk.html")
        page.goto((tmp_path / "walk.html").as_uri())
        return page

    return visit


def press(page, name, times=1):
    for _ in range(times):
        page.get_by_role("button", name=name, exact=True).click()


def box(page, name):
    return page.locator(".node").filter(has=page.get_by_text(name, exact=True))


def test_values_fill_in_forward_and_gradients_backward(visit):
    page = visit(example())
    expect(box(page, "d")).to_contain_text("data ?")
    press(page, "Next")
    expect(box(page, "d")).to_contain_text("data 2")
    expect(box(page, "e")).to_contain_text("data ?")
    press(page, "Next", 6)
    expect(page.locator("#panel")).to_contain_text("∂L/∂a += ∂L/∂e · ∂e/∂a = -2 × 1")
    expect(page.locator(".edge.active")).to_have_count(1)
    expect(box(page, "a")).to_contain_text("grad -2")
    press(page, "Previous")
    expect(box(page, "a")).to_contain_text("grad 0")
    page.keyboard.press("End")
    for name, grad in {"a": -2, "b": -4, "c": 5}.items():
        expect(box(page, name)).to_contain_text(f"grad {grad}")


def test_a_reused_value_adds_up(visit):
    x = Value(3)
    page = visit(walk(x * x))
    page.locator("#slider").fill("4")
    expect(page.locator("#panel")).to_contain_text("(use 2 of 2): ∂out/∂x = 3 + 3 = 6")


def test_predict_mode_hides_each_result_until_asked(visit):
    page = visit(example())
    page.get_by_label("Predict").check()
    page.locator("#slider").fill("9")
    expect(box(page, "b")).to_contain_text("grad ?")
    expect(page.locator("#panel")).not_to_contain_text("-4")
    press(page, "Reveal")
    expect(box(page, "b")).to_contain_text("grad -4")
    expect(page.locator("#panel")).to_contain_text("-2 × 2 = -4")


def test_play_runs_to_the_end_and_stops(page, visit):
    page.clock.install()
    visit(example())
    press(page, "Play")
    page.clock.run_for(20_000)
    expect(page.locator("#count")).to_have_text("9 / 9")
    expect(page.locator("#play")).to_have_text("Play")


def test_clicking_a_box_jumps_to_its_value_and_then_its_gradient(visit):
    page = visit(example())
    for title in ("Forward: compute e", "Backward: from L to e"):
        box(page, "e").click()
        expect(page.locator("#panel h4")).to_have_text(title)


def test_zoom_and_pan_keep_the_current_step_in_view(visit):
    page = visit(walk(nn.cross_entropy(nn.MLP(2, [3, 2], seed=0)([0, 1]), 1)))
    press(page, "Zoom in", 3)
    svg, stage = page.locator("#stage svg"), page.locator("#stage").bounding_box()
    before = svg.get_attribute("viewBox")
    page.mouse.move(500, 300)
    page.mouse.down()
    page.mouse.move(450, 250, steps=3)
    page.mouse.up()
    assert svg.get_attribute("viewBox") != before
    for _ in range(30):
        page.keyboard.press("ArrowRight")
        current = page.locator(".current").bounding_box()
        for start, size in (("x", "width"), ("y", "height")):
            assert 0 <= current[start] - stage[start] <= stage[size] - current[size]
    expect(page.locator("#count")).to_contain_text("30 /")


def test_labels_stay_text(visit):
    labels = [*AWKWARD, "<img src=x onerror=boom()>", "<!--<script>"]
    page = visit(walk(sum(Value(1, label) for label in labels)))
    assert set(labels) <= set(page.locator("#stage text").all_text_contents())
    press(page, "Next", len(labels))
    expect(page.locator("#panel")).to_contain_text("<!--<script>")
    expect(page.locator("img")).to_have_count(0)


@pytest.mark.parametrize("root", [Value(1), Value(1).detach()], ids=["input", "constant"])
def test_a_lone_leaf(visit, root):
    page = visit(walk(root))
    expect(page.locator("#count")).to_have_text(f"0 / {int(root.kind == 'input')}")


def test_without_scripts_the_picture_and_the_table_remain(browser, tmp_path):
    example().save(tmp_path / "walk.html")
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto((tmp_path / "walk.html").as_uri())
        assert page.locator("img").bounding_box()["width"] > 300
        page.get_by_text("All 9 steps").click()
        expect(page.get_by_text("∂L/∂a += ∂L/∂e · ∂e/∂a = -2 × 1 = -2")).to_be_visible()


def test_two_steppers_in_an_exported_notebook_keep_apart(page, tmp_path):
    output = nbformat.v4.new_output("display_data", {"text/html": example()._repr_html_()})
    cells = [nbformat.v4.new_code_cell("walk(L)", outputs=[output]) for _ in range(2)]
    html, _ = HTMLExporter().from_notebook_node(nbformat.v4.new_notebook(cells=cells))
    (tmp_path / "export.html").write_text(html, "utf-8")
    page.goto((tmp_path / "export.html").as_uri())
    page.evaluate("window.keys = 0; document.onkeydown = () => window.keys++; 0")
    first, second = page.locator(".gradwalk-stepper").all()
    press(second, "Next")
    page.keyboard.press("ArrowRight")
    expect(first.locator("#count")).to_have_text("0 / 9")
    expect(second.locator("#count")).to_have_text("2 / 9")
    assert page.evaluate("window.keys") == 0
