"""The page finds what `diagnose` finds, and each of its cures makes the network learn."""

import itertools
import math
import random

import pandas as pd
import pytest
from playwright.sync_api import expect

import nn
from engine import Value
from nn.xor import X, Y, candidate
from tests.browsers import Reader
from tests.nn.test_diagnose import BROKEN, MOONS, TABLE, network
from tests.nn.test_diagnose_through_time import Scalar, first_number_task
from tests.node import on_state
from tests.pages import Words, enter, pasted, press, ring
from tests.shared_weights import Rnn

FINDINGS = "new Diagnosis(state.trainer, given.rules).findings().map(({ text }) => text)"
CHOICES = {"layers": [1, 0, 2, 4], "units": [4, 1, 2, 8], "activation": ["tanh", "relu", "sigmoid"]}
CHOICES["activation"] += ["linear", "step"]
NOISY = (*ring(30, 1, 0.2), ring(99, 2, 0.2))


@pytest.fixture(scope="module")
def lab():
    return nn.lab(candidate, {"XOR": (X, Y), "ring": ring(40), "noisy": NOISY}, CHOICES)


def test_every_network_of_a_lab_gets_the_findings_of_diagnose(lab):
    """New, scaled and wrecked. Copy weights carries each one over to Python."""
    starts = [("XOR", "1", 0), ("ring", "9", 0), ("XOR", "0", 0), ("ring", "1", 5)]
    script = f"""const found = [];
        for (const [data, scale, steps] of {[list(start) for start in starts]})
            for (const layers of "1024") for (const units of "4128")
                for (const f of {CHOICES["activation"]}) {{
                    const model = {{ "model.layers": layers, "model.units": units }};
                    const others = {{ data, scale, optimizer: "Adam", rate: "2" }};
                    state.set({{ ...model, "model.activation": f, ...others }}, false);
                    train(steps);
                    found.push([data, asPython(state), {FINDINGS}]);
                }}
        return found"""
    found = on_state(lab, script)
    for data, code, findings in found:
        rows = (X, Y) if data == "XOR" else ring(40)
        assert findings == nn.diagnose(pasted(code), *rows).findings
    said = " ".join(itertools.chain.from_iterable(findings for *_, findings in found))
    kinds = ("dead", "saturated", "identical", "fade", "blow up", "collapse", "all zero", "a step")
    assert [kind for kind in kinds if kind not in said] == []


def own_loss(logits, target):
    return -nn.log_softmax(logits)[target]


ODD = ["step", "zeros", "dead by hand", "times 0", "identical by hand", "zeros by hand"]
OTHERS = {name: (BROKEN[name][0], *MOONS, nn.cross_entropy) for name in ODD} | {
    "a column": (network, TABLE, MOONS[1], nn.cross_entropy),
    "tiny columns": (network, MOONS[0] / 500, MOONS[1], own_loss),
    "targets": (lambda: nn.MLP(2, [4, 1], seed=0), X, [10, 300, 20, 50], nn.mse),
    "fading in time": (Rnn, *first_number_task(30), nn.cross_entropy),
    "blowing up in time": (lambda: Scalar(1.5), *first_number_task(30), nn.mse),
}


@pytest.mark.parametrize("name", OTHERS)
def test_so_do_other_models_losses_and_data(name):
    make, X, y, loss = OTHERS[name]
    expected = nn.diagnose(make(), X, y, loss=loss).findings
    found = on_state(nn.playground(make(), X, y, loss=loss, lr=0.1), f"return {FINDINGS}")
    assert found == expected != []


FOLLOW = """
    state.set(changes, false);
    const said = [];
    for (let round = 0; round < 4; round++) {
        train(1500);
        const advice = adviceOn(state);
        if (!advice) break;
        said.push(advice.text);
        state.set(advice.cures[0].changes, Boolean(advice.cures[0].goesOn));
    }
    return [said, seen(), asPython(state)];"""
SIGMOID, RELU = {"model.activation": "sigmoid"}, {"model.activation": "relu"}
TROUBLES = {
    "η 10": (SIGMOID | {"rate": "10"}, "η is too large"),
    "killed by Adam": (
        RELU | {"optimizer": "Adam", "rate": "10"},
        "every row. η = 10 was too large",
    ),
    "a blow-up": ({"model.activation": "relu", "rate": "1e200"}, "η is too large"),
    "zeros": ({"scale": "0"}, "all zero"),
    "large weights": ({"scale": "20"}, "saturated"),
    "small weights": ({"scale": "0.01", "model.layers": "4"}, "fade"),
    "tiny weights": ({"scale": "0.001", "model.layers": "2"}, "began too small"),
    "sigmoids": (SIGMOID | {"model.layers": "4", "model.units": "2"}, "fade"),
    "linear": ({"model.activation": "linear"}, "collapse"),
    "steps": ({"model.activation": "step", "data": "ring"}, "a step has the slope 0"),
    "one unit": ({"model.units": "1"}, "too small for its rows"),
    "no hidden layer": ({"model.layers": "0", "data": "ring"}, "too small for its rows"),
    "η 0": ({"rate": "0"}, "η is 0"),
    "a tiny η": ({"rate": "1e-5"}, "η is too small"),
    "decay 10": ({"decay": "10"}, "because a weight decay of 10"),
    "decay 10 with Adam": ({"decay": "10", "optimizer": "Adam"}, "A weight decay of 10 pulls"),
}


@pytest.mark.parametrize("name", TROUBLES)
def test_it_names_the_cause_and_its_cures_make_the_network_learn(lab, name):
    changes, cause = TROUBLES[name]
    said, left, code = on_state(lab, f"const changes = {changes}; {FOLLOW}")
    rows = ring(40) if changes.get("data") else (X, Y)
    assert cause in said[0] and left == ""
    assert nn.accuracy(pasted(code), *rows) > 0.95


@pytest.mark.parametrize("optimizer", ["plain descent", "momentum", "Adam"])
def test_the_cure_for_overfitting_lowers_the_held_out_loss(lab, optimizer):
    changes = {"data": "noisy", "model.units": "8", "optimizer": optimizer}
    script = f"""state.set({changes});
        const before = train(1500).heldLosses.at(-1), advice = adviceOn(state);
        state.set(advice.cures[0].changes);
        return [advice.text, before, train(1500).heldLosses.at(-1)]"""
    text, before, after = on_state(lab, script)
    assert "overfitting" in text and after < before / 1.5


@pytest.mark.parametrize("steps", [30, 300, 3000])
def test_lowering_a_ruinous_rate_by_hand_learns_too(lab, steps):
    script = f"""state.set({SIGMOID | {"rate": "10"}}); train({steps});
        state.set({{ rate: "0.5" }}); train(3000);
        return asPython(state)"""
    assert nn.accuracy(pasted(on_state(lab, script)), X, Y) == 1


def test_the_steps_at_an_old_rate_are_not_held_against_a_new_one(lab):
    script = """state.set({ rate: "0.0001" }); train(1500);
        state.set(adviceOn(state).cures[0].changes, true);
        return seen()"""
    assert on_state(lab, script) == ""


class BareZeros(nn.Module):
    def __init__(self):
        self.W, self.U = (
            [[Value(0) for _ in range(n)] for _ in range(m)] for m, n in [(6, 3), (2, 6)]
        )

    def __call__(self, x):
        h = [(a * x[0] + b * x[1] + c).tanh() for a, b, c in self.W]
        return [sum(u * each for u, each in zip(row, h, strict=True)) for row in self.U]


def test_new_weights_cure_zeros_that_are_in_no_layer_and_are_not_offered_in_vain():
    script = "state.set(adviceOn(state).cures[0].changes); return train(1000).loss"
    assert on_state(nn.playground(BareZeros(), X, Y), script) < 0.1

    model = network(change=lambda p: 0.5, layers=slice(1))
    head_only = nn.SGD(model.layers[1].parameters(), 0.5)
    advice = on_state(nn.playground(model, X, Y, optimizer=head_only), "return adviceOn(state)")
    assert "identical" in advice["text"] and advice["cures"] == []


def noisy_wave(seed, sizes, **options):
    rng = random.Random(seed)
    xs = [[rng.uniform(-2, 2)] for _ in range(40)]
    ys = [math.sin(2 * x) + rng.gauss(0, 0.3) for [x] in xs]
    return nn.playground(nn.MLP(1, sizes, seed=0), xs, ys, loss=nn.mse, **options)


# Fifteen seconds of frames, at the pace of the page.
WATCH = """const adviser = new Adviser(), shown = [""];
    for (let now = 0; now < 15000; now += 16) {
        train(Math.round(Math.min(70 + state.trainer.steps / 3, 1000) * 0.016));
        const text = adviser.steadily(state, now)?.text ?? "";
        if (text !== shown.at(-1)) shown.push(text);
    }
    return shown.slice(1)"""


@pytest.mark.parametrize(("seed", "sizes"), [(0, [8, 1]), (1, [16, 1]), (2, [8, 8, 1])])
def test_on_a_noisy_regression_the_default_rate_is_sound_and_advice_stays_still(seed, sizes):
    by_default = on_state(noisy_wave(seed, sizes), WATCH)
    assert len(by_default) <= 2 and "η" not in "".join(by_default)
    assert len(on_state(noisy_wave(seed, sizes, lr=0.2), WATCH)) <= 3


class Rescaling(nn.MLP):
    def __call__(self, x):
        return super().__call__([x[0], x[1] / 900])


class ManyWords(Words):
    def __init__(self):
        self.embed, self.mlp = nn.Embedding(60, 3, seed=0), nn.MLP(6, [4, 5], seed=0)


SPARSE = pd.DataFrame({"a": [0, 0, 1, 1] * 10, "rare": [28] + [0] * 39})


@pytest.mark.parametrize(
    "make",
    [
        lambda: nn.playground(nn.MLP(2, [4, 2], seed=0), X, Y),
        lambda: nn.playground(nn.MLP(2, [4, 2], seed=0), X, Y, batch_size=1, seed=0),
        lambda: nn.playground(nn.MLP(2, [8] * 6 + [2], seed=0), *ring(50)),
        lambda: nn.playground(nn.MLP(2, [8] * 8 + [2], "relu", seed=0), *MOONS),
        lambda: nn.playground(nn.MLP(2, [8, 2], seed=0), *ring(200), validation=ring(100, 1)),
        lambda: nn.playground(Rescaling(2, [4, 2], seed=0), [[a, 900 * b] for a, b in X], Y),
        lambda: nn.playground(nn.MLP(2, [4, 2], seed=0), SPARSE, [0, 0, 1, 1] * 10),
        lambda: nn.playground(ManyWords(), [[50, 51], [51, 59]], [2, 3]),
    ],
)
def test_it_says_nothing_of_a_healthy_run(make):
    script = "return Array.from({ length: 40 }, () => (train(1), seen())).join('')"
    assert on_state(make(), script) == ""


def test_a_cure_is_a_button_that_stays_in_view_and_moves_nothing(page, tmp_path, lab):
    page.set_viewport_size({"width": 1366, "height": 650})
    reader = Reader(page, tmp_path).open(lab)
    picture = page.locator("#frame").bounding_box()
    for units in "12848":
        reader.press("once", 3)
        reader.set("model.units", units)
    enter(page.get_by_label("Learning rate"), "50")
    reader.press("once", 10)
    for each in (*page.locator(".run").all(), page.locator("#seen"), page.locator("#row")):
        expect(each).to_be_in_viewport(ratio=1)
    assert page.locator("#frame").bounding_box() == picture
    cure = page.get_by_role("button", name="Start again with η = 0.5")
    expect(cure).to_be_in_viewport(ratio=1)
    cure.click()
    expect(page.locator("#right")).to_have_text("4 of 4 right", timeout=20_000)
    expect(page.locator("#advice")).to_be_hidden()


def test_the_numbers_under_the_layers_are_those_that_a_fading_gradient_is_judged_by(visit):
    model = candidate(4, 4, "sigmoid")
    page = visit(nn.playground(model, X, Y))
    report = nn.diagnose(model, X, Y)
    expect(page.locator("#seen")).to_have_text(report.findings[0])
    sizes = [float(line.split()[-2]) for line in str(report).splitlines()[1:6]]
    feet = [foot for foot in page.locator(".foot").all() if foot.text_content()]
    assert all(foot.is_visible() for foot in feet)
    shown = [float(foot.text_content().replace("−", "-")) for foot in feet]
    assert shown == pytest.approx(sizes, abs=0.006) and shown[0] < shown[-1] / 50


def test_new_weights_at_scale_0_are_new(page, tmp_path):
    reader = Reader(page, tmp_path).open(nn.playground(nn.MLP(2, [4, 2], seed=0), X, Y))
    press(page, "Settings")
    enter(page.get_by_label("scale"), "0")
    press(page, "New weights")
    reader.press("once", 300)
    assert reader.text("right") == "4 of 4 right"
