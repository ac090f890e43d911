"""The page under a finger, on a phone or a tablet, and to a screen reader."""

import shutil
import subprocess
import tarfile
from contextlib import contextmanager

import pandas as pd
import pytest
from playwright.sync_api import expect

import nn
from engine import walk
from nn.xor import X, Y, candidate
from tests.browsers import Reader
from tests.conftest import lacking
from tests.pages import PHONE, example, inside, middle
from tests.watched import attention

TABLET = {"width": 768, "height": 1024}


def lab():
    choices = {"layers": [1, 4], "units": [4, 8], "activation": ["tanh", "sigmoid"]}
    return nn.lab(candidate, {"XOR": (X, Y)}, choices)


@pytest.fixture
def touch(browser, tmp_path):
    @contextmanager
    def touch(stepper, size=PHONE):
        with browser.new_context(viewport=size, has_touch=True, is_mobile=True) as context:
            page = context.new_page()
            yield page, Reader(page, tmp_path).open(stepper)

    return touch


@pytest.mark.parametrize("size", [PHONE, TABLET], ids=["phone", "tablet"])
def test_next_stays_under_the_finger_in_every_view(touch, size):
    with touch(lab(), size) as (page, reader):
        for view in ("Matrices", "Probabilities", "Network", "Loss surface"):
            reader.pick("view", view)
            page.evaluate("scrollTo(0, 150)")
            finger = middle(page.locator("#next"))
            for step in (*range(1, 9), 0):
                page.touchscreen.tap(*finger)
                expect(page.locator("#count")).to_have_text(f"{step} / 8")


def test_settings_open_on_screen_and_nothing_moves_under_the_finger(touch):
    with touch(lab()) as (page, reader):
        units = page.get_by_label("units", exact=True)
        place = units.bounding_box()
        for option in "848":
            reader.press("once", 3)
            units.select_option(option)
        assert units.bounding_box() == place
        page.get_by_role("button", name="Settings").tap()
        expect(page.locator("#settings")).to_be_in_viewport(ratio=1)
        page.get_by_label("a click on the plane").select_option(label="adds a row of class 1")
        plane = page.locator("#map")
        plane.scroll_into_view_if_needed()
        place = plane.bounding_box()
        plane.tap()
        expect(page.locator("#right")).to_contain_text("of 5")
        assert plane.bounding_box() == place
        page.get_by_role("button", name="Restore rows").tap()
        expect(page.locator("#right")).to_contain_text("of 4")
        assert plane.bounding_box() == place


def test_on_a_phone_advice_is_in_view_and_moves_nothing(touch):
    with touch(lab()) as (page, reader):
        reader.type("Learning rate η", 50)
        picture = page.locator("#frame").bounding_box()
        reader.press("once", 10)
        expect(page.locator("#advice")).to_be_in_viewport(ratio=1)
        assert page.locator("#frame").bounding_box() == picture


def test_on_a_phone_a_question_is_in_view(touch):
    with touch(lab()) as (page, _):
        page.get_by_label("Predict").tap()
        page.locator("#next").tap()
        expect(page.locator("#question")).to_be_in_viewport(ratio=1)


def test_as_narrow_as_a_phones_notebook_the_picture_and_its_controls_are_whole(touch):
    for stepper in (walk(lambda x, y: x * y + x.sin(), 2, 3), lab()):
        with touch(stepper, {"width": 330, "height": 500}) as (page, reader):
            reader.press("update")
            assert page.locator("#frame").bounding_box()["height"] > 200
            assert inside(page.locator("#fit"), page.locator("#card"))


def test_no_edge_shows_through_an_inputs_name(touch):
    table = pd.DataFrame(X, columns=["sepal length", "petal width"])
    with touch(nn.playground(nn.MLP(2, [8, 2], seed=0), table, Y)) as (page, _):
        page.locator("#frame").scroll_into_view_if_needed()
        boxes = [page.get_by_label(f"Explain {name}").bounding_box() for name in table]
        inner = [box | {"x": box["x"] + 3, "width": box["width"] - 6} for box in boxes]
        inner = [box | {"y": box["y"] + 2, "height": box["height"] - 4} for box in inner]
        with_edges = [page.screenshot(clip=box) for box in inner]
        page.locator("#frame svg").first.evaluate("edges => edges.remove()")
        assert [page.screenshot(clip=box) for box in inner] == with_edges


def test_a_tablets_charts_take_its_width(touch):
    with touch(lab(), TABLET) as (page, reader):
        for view in ("Input space", "Hidden space", "Loss surface"):
            reader.pick("view", view)
            expect(page.locator("#caption")).to_be_in_viewport(ratio=1)
            assert page.locator("#large").bounding_box()["width"] > 380
        assert page.locator("#map").bounding_box()["width"] > 150


def test_a_screen_reader_hears_the_formula_and_what_its_button_does(visit):
    button = visit(example()).get_by_role("button", name="Explain e = a + d")
    expect(button).to_have_text("e = a + d")


def test_the_first_screen_has_few_controls(visit):
    controls = "#card :is(button:not(.link), input, select):visible"
    assert visit(example()).locator(controls).count() <= 16
    assert visit(lab()).locator(controls).count() <= 27


@pytest.fixture(scope="module")
def axe(tmp_path_factory):
    if not (npm := shutil.which("npm")):
        lacking("npm on PATH, to fetch axe-core")
    folder = tmp_path_factory.mktemp("axe")
    subprocess.run([npm, "pack", "--silent", "axe-core@4"], cwd=folder, check=True)
    with tarfile.open(next(folder.glob("*.tgz"))) as package:
        return package.extractfile("package/axe.min.js").read().decode()


def training(reader):
    reader.press("once", 3)
    reader.set("model.layers", "4")
    reader.set("model.activation", "sigmoid")
    reader.press("more")
    reader.press("copy")


def answering(reader):
    reader.press("predict")
    reader.press("next", 11)
    reader.run("root.getElementById('guess').value = '7'")
    reader.press("check")


def in_view(view):
    def choose(reader):
        reader.pick("view", view)
        reader.press("next", 7)

    return choose


STATES = {
    "a formula": (example, lambda reader: reader.explain("b")),
    "training": (lab, training),
    "a question": (lab, answering),
    "matrices": (lab, in_view("Matrices")),
    "probabilities": (lab, in_view("Probabilities")),
    "the surface": (lab, in_view("Loss surface")),
    "a function": (lambda: walk(*attention()[0]), lambda reader: reader.press("next", 9)),
}


@pytest.mark.parametrize("state", STATES)
def test_axe_finds_nothing_serious(browser, tmp_path, axe, state):
    make, prepare = STATES[state]
    looks = [{"color_scheme": "light"}, {"color_scheme": "dark", "viewport": PHONE}]
    stepper, found = make(), []
    for look in looks:
        with browser.new_context(**look) as context:
            page = context.new_page()
            prepare(Reader(page, tmp_path).open(stepper))
            page.evaluate(axe)
            violations = page.evaluate("axe.run({ resultTypes: ['violations'] })")["violations"]
        serious = [each for each in violations if each["impact"] in ("serious", "critical")]
        found += [(node["html"], node["failureSummary"]) for v in serious for node in v["nodes"]]
    assert found == []
