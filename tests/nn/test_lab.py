"""A lab has a menu for each choice, keeps its settings, and refuses what it cannot run."""

import itertools
import random
import re

import pytest
from playwright.sync_api import expect
from pytest import approx

import nn
from engine import Value
from engine.math import log
from engine.tape import ReplayError
from nn.xor import X, Y, candidate
from tests.browsers import Reader
from tests.node import on_state
from tests.pages import enter, mean_loss, press, ring

DATA = {"XOR": (X, Y), "ring": (*ring(20), ring(10, seed=1))}
CHOICES = {"layers": [1, 0, 2], "units": [4, 2], "activation": ["tanh", "relu"]}


@pytest.fixture(scope="module")
def lab():
    return nn.lab(candidate, DATA, CHOICES, batch_size=8, seed=0)


def test_each_combination_is_its_own_model_on_each_data_set(lab):
    script = """const losses = [];
        for (const data of ["XOR", "ring"]) for (const layers of "102") for (const units of "42")
            for (const f of ["tanh", "relu"]) {
                state.set({ data, "model.layers": layers, "model.units": units });
                state.set({ "model.activation": f });
                losses.push(state.trainer.loss);
            }
        return losses"""
    combinations = itertools.product(DATA.values(), *CHOICES.values())
    expected = [mean_loss(candidate(*choice), *data[:2]) for data, *choice in combinations]
    assert on_state(lab, script) == approx(expected, rel=1e-9)


def test_settings_and_curves_survive_a_change_and_the_run_is_that_of_fit(reader, lab):
    reader.open(lab).set("optimizer", "Adam")
    reader.type("Learning rate η", 0.05)
    reader.press("once", 2)
    reader.set("data", "ring")
    reader.set("model.layers", "2")
    reader.press("once", 9)
    model, (X, y, held) = candidate(2, 4, "tanh"), DATA["ring"]
    optimizer = nn.Adam(model.parameters(), 0.05)
    nn.fit(model, X, y, optimizer=optimizer, epochs=3, batch_size=8, seed=0)
    expected = [mean_loss(model, X, y), mean_loss(model, *held)]
    assert reader.numbers("#loss, #held-loss") == approx(expected, rel=1e-9)
    assert list(reader.parameters()) == [p.label for p in model.parameters()]
    assert reader.text("runs") == "held out"  # The run on XOR is no rival to this one.
    reader.set("data", "XOR")
    assert re.fullmatch(r"\S+ now: layers 2\S+ layers 1", reader.text("runs"))


def test_the_address_gives_the_same_run(page, tmp_path, lab):
    reader = Reader(page, tmp_path).open(lab)
    page.get_by_label("data", exact=True).select_option("ring")
    page.get_by_label("activation", exact=True).select_option("relu")
    enter(page.get_by_label("Learning rate"), "0.07")
    press(page, "Settings")
    press(page, "New weights")
    enter(page.get_by_label("weight decay"), "0.1")
    reader.press("once", 5)
    loss = reader.numbers("#loss")
    page.reload()
    expect(page.get_by_label("activation", exact=True)).to_have_value("relu")
    reader.press("once", 5)
    assert reader.numbers("#loss") == loss

    page.goto(page.url.split("#")[0] + "#model.units=2&model.layers=9")
    expect(page.get_by_label("units", exact=True)).to_have_value("2")
    expect(page.get_by_label("data", exact=True)).to_have_value("XOR")
    expect(page.locator("#problem")).to_contain_text('no model.layers "9"')


def test_another_model_starts_from_its_own_weights_even_after_new_weights(lab):
    script = """state.set({ draw: "3" }); state.set({ "model.units": "2" });
        return state.trainer.loss"""
    assert on_state(lab, script) == approx(mean_loss(candidate(1, 2, "tanh"), X, Y))


def test_two_labs_in_a_notebook_keep_apart_and_leave_its_address_alone(page, tmp_path, lab):
    (path := tmp_path / "host.html").write_text(
        f"<meta charset=utf-8>{lab._repr_html_() * 2}", "utf-8"
    )
    page.goto(path.as_uri())
    menus = page.get_by_label("units", exact=True)
    expect(menus).to_have_count(2)
    menus.first.select_option("2")
    assert (menus.last.input_value(), page.url) == ("4", path.as_uri())


def test_the_users_text_stays_text(page, tmp_path):
    odd = '</script></title><b>a & "b" #1 = 50%'
    broken = "x\nraise SystemExit"
    lab = nn.lab(
        lambda **_: Logarithmic(2, [2]), {"XOR": (X, Y), odd: (X, Y)}, {odd: [odd, broken]}
    )
    lab.save(path := tmp_path / "lab.html", title=odd, text=f"{odd}\nTwo lines")
    page.goto(path.as_uri())
    page.get_by_label("data", exact=True).select_option(odd)
    page.get_by_label(odd, exact=True).select_option(index=1)
    page.reload()
    expect(page.get_by_label("data", exact=True)).to_have_value(odd)
    assert page.title() == odd
    assert page.locator("header > *").all_inner_texts() == [odd, f"{odd}\nTwo lines"]
    code = Reader(page, tmp_path).python()
    exec(code, {"model": Logarithmic(2, [2])})
    assert "raise SystemExit" in code


class Logarithmic(nn.MLP):
    def __call__(self, x):
        return super().__call__([log(x[0] + 1), x[1]])


class Dropout(nn.MLP):
    def __call__(self, x):
        return [z * (random.random() < 0.5) for z in super().__call__(x)]


class Third(nn.MLP):
    def __call__(self, x):
        return super().__call__([x[0], x[2]])


def of_kind(kind):
    return kind(2, [2])


def sized(inputs=2, units=2, outputs=2):
    return nn.MLP(inputs, [units, outputs])


XOR = {"XOR": (X, Y)}
THREE = XOR | {"three": (X, [0, 1, 2, 0])}
BELOW = XOR | {"below": ([[0, 0], [-1, 0], [1, 1]], [0, 1, 0])}
MANY = list(range(1, 30))


@pytest.mark.parametrize(
    ("network", "data", "choices", "error", "words"),
    [
        (None, XOR, {"a": MANY, "b": MANY}, ValueError, "up to 500 networks, got 841"),
        (None, XOR, {"a": itertools.count()}, ValueError, "up to 500 networks"),
        (None, dict.fromkeys(MANY, (X, Y)), {}, ValueError, "up to 20 data sets"),
        (sized, XOR, {"units": [2, 700]}, ValueError, "units=700: .* 2,500 parameters"),
        (sized, XOR, {"units": range(440, 490)}, ValueError, "100,000 parameters in all"),
        (sized, XOR, {"inputs": [2, 3]}, ValueError, "inputs=3: data 'XOR', row 0"),
        (sized, THREE, {"outputs": [3, 2]}, ValueError, "outputs=2: data 'three', row 2"),
        (of_kind, BELOW, {"kind": [nn.MLP, Logarithmic]}, ValueError, "mic: data 'below', row 1"),
        (of_kind, XOR, {"kind": [nn.MLP, Dropout]}, ReplayError, "kind=Dropout: cannot replay"),
        (of_kind, XOR, {"kind": [nn.MLP, Third]}, ValueError, "kind=Third: IndexError"),
        (lambda a: Value(a), XOR, {"a": [1]}, TypeError, "a=1: .* needs a model"),
        (sized, XOR, {"depth": [1]}, TypeError, "depth=1: .* unexpected keyword"),
        (sized, XOR | {"wide": ([[1, 2, 3]], [0])}, {}, ValueError, "'wide' has inputs of size 3"),
        (sized, {"short": (X, Y[:3])}, {}, ValueError, "'short': X has 4 rows but y has 3"),
        (sized, (X, Y), {}, TypeError, "data must be a dict"),
        (sized, {"XOR": X}, {}, TypeError, r"'XOR' must be \(X, y\)"),
        (sized, {}, {}, ValueError, "data is empty"),
        (sized, XOR, {"units": []}, ValueError, "is empty"),
        (sized, XOR, {"units": "12"}, TypeError, "must be a list of options"),
        (sized, XOR, {"units": [2, 2]}, ValueError, "two options called 2"),
        (sized, XOR, {"data": [1]}, ValueError, "another name"),
    ],
)
def test_what_a_lab_refuses(network, data, choices, error, words):
    with pytest.raises(error, match=words):
        nn.lab(network, data, choices)


def test_only_a_long_build_has_a_progress_bar(capsys, monkeypatch):
    nn.lab(sized, XOR, {"units": [1, 2]})
    assert capsys.readouterr().err == ""
    monkeypatch.setattr("nn.fitting.progress.PATIENCE", 0)
    nn.lab(sized, XOR, {"units": [1, 2]})
    assert "2/2" in capsys.readouterr().err
