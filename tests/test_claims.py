"""What the course's text says will happen, where no stored output shows it."""

import math
import re
import warnings
from xml.etree import ElementTree

import nbformat
import pytest

import nn
from engine import backward_steps, gradcheck
from notebooks import shapes
from tests.conftest import ROOT
from tests.test_notebooks import code_cells, solutions

COURSE = ROOT / "notebooks"


def read(number):
    [path] = COURSE.glob(f"{number}-*.ipynb")
    return nbformat.read(path, 4)


@pytest.fixture
def cells(monkeypatch):
    """Run a notebook's imports and the cells that have the given words, and give their names."""
    monkeypatch.chdir(COURSE)
    monkeypatch.syspath_prepend(COURSE)
    monkeypatch.setenv("MPLBACKEND", "agg")

    def run(number, *words):
        first, *rest = (cell.source for cell in code_cells(read(number)))
        scope = {"__name__": "__main__"}
        exec(first, scope)
        for word in words:
            exec(next(source for source in rest if word in source), scope)
        return scope

    yield run
    pytest.importorskip("matplotlib.pyplot").close("all")


def test_1_forward_mode_runs_after_an_answer_that_uses_a_b_and_L(cells):
    scope = cells(1, "L.backward()")
    exec("a, b = Value(2), Value(3)\nL = a * b + a**2\nL.backward()", scope)
    exec(next(c.source for c in code_cells(read(1)) if "tangent" in c.source), scope)
    assert scope["tangent"][scope["L"]] == -4


def test_1_each_year_adds_a_share_to_the_rate(cells):
    steps = backward_steps(cells(1, "def savings")["savings"], 100, 0.1)
    shares = [step.contribution for step in steps if step.input.data == 0.1]
    assert len(shares) == 3 and sum(shares) == pytest.approx(3 * 100 * 1.1**2)


def test_1_the_handout_is_saved_without_its_answers(cells, tmp_path):
    cells(1, "handout =")["handout"].save(tmp_path / "handout.svg")
    words = "".join(ElementTree.parse(tmp_path / "handout.svg").getroot().itertext()).split()
    assert {"2", "3"} <= set(words) and not {"7", "10"} & set(words)


def test_2_steep_sigmoids_give_xor_and_have_slopes(cells):
    scope = cells(2, "or_and =", "steep =")
    for x, y in zip(scope["X"], scope["XOR"], strict=True):
        [out] = scope["steep"](x)
        out.backward()
        assert abs(out.data - y) < 0.001
    assert all(p.grad != 0 for p in scope["steep"].parameters())


def test_3_the_band_between_the_two_lines_is_class_0(cells):
    model = cells(3, "def small_network", "for step in range(501)")["model"]
    across_the_band = [[-1, 2], [0, 1], [0.5, 0.5], [1, 0], [2, -1]]
    along_it = [[0, 0], [0.25, 0.25], [1, 1]]
    assert nn.predict(model, across_the_band + along_it) == [1, 1, 0, 1, 1, 0, 0, 0]


def test_3_the_first_sigmoid_layer_learns_thousands_of_times_more_slowly(cells):
    deep_backward = cells(3, "def deep_backward")["deep_backward"]

    def fading(activation):
        layers = deep_backward(activation)[0].layers
        first, *_, last = (max(abs(p.grad) for p in layer.parameters()) for layer in layers)
        return last / first

    assert 2000 < fading("sigmoid") < 10_000
    assert fading("tanh") < 10 and fading("relu") < 10


def test_4_the_training_loss_still_falls_when_the_held_out_loss_has_levelled_off(cells):
    history = cells(4, "def stop_early")["history"]
    assert history.loss[-1] < 0.8 * history.loss[-6]
    assert min(history.val_loss) == history.val_loss[-6]


def test_5_the_tagger_needs_the_neighbours_and_uses_them(cells):
    scope = cells(5, "class Window", "tagger =", "windows, _ =")
    tagged = {tuple(token) for sentence in scope["sentences"] for token in sentence}
    for word in ("fish", "cook", "walk", "watch"):
        assert {(word, "NOUN"), (word, "VERB")} <= tagged
    assert scope["sentence"] not in [[word for word, _ in s] for s in scope["sentences"]]
    tags = [scope["tags"][k] for k in nn.predict(scope["tagger"], scope["windows"])]
    assert (tags[1], tags[-1]) == ("VERB", "NOUN")


def test_5_the_language_model_learns_which_words_are_alike(cells):
    scope = cells(5, "class Window", "def next_examples", "model = Window")
    words, X, y = scope["words"], scope["X"], scope["y"]
    vectors = dict(zip(words, scope["model"].embed.weights, strict=True))
    nearest = sorted(words, key=lambda word: math.dist(vectors[word], vectors["hungry"]))
    assert set(nearest[1:3]) == {"young", "old"}
    assert [words.index("young"), words.index("cook")] in X

    # The playground's twelfth example, after about 300 steps.
    assert [words[i] for i in [*X[11], y[11]]] == ["girl", "reads", "a"]
    model = scope["Window"](2, len(words))
    adam = nn.Adam(model.parameters(), lr=0.01, weight_decay=0.2)
    nn.fit(model, X, y, optimizer=adam, epochs=14, batch_size=32, seed=0, jit=True)
    [ps] = nn.predict_proba(model, [X[11]])
    assert {word for _, word in sorted(zip(ps, words, strict=True))[-2:]} == {"a", "the"}

    # With no weight decay, it comes to do worse on the held-out text.
    model = scope["Window"](2, len(words))
    adam = nn.Adam(model.parameters(), lr=0.01)
    held_out = nn.fit(model, X, y, optimizer=adam, jit=True, **scope["options"]).val_loss
    assert held_out[-1] > min(held_out) + 0.1 and held_out[-1] > scope["history"].val_loss[-1]


@pytest.mark.parametrize(("sign", "right"), [("+=", True), ("=", False)])
def test_6_gradcheck_judges_the_students_own_engine(cells, sign, right):
    scope = cells(6, "class MyValue", "class OtherValue")
    for source in solutions(read(6))[:5]:
        exec(source.replace("+=", sign), scope)
    text = "\n".join(cell.source for cell in read(6).cells)
    setting, checking = re.search(r"```python\n(MyValue.backward.*)\n(.*)", text).groups()
    exec(setting, scope)
    assert bool(eval(checking, scope)) == right


def test_6_the_other_engine_has_one_line_to_mend(cells):
    scope = cells(6)
    [source] = (cell.source for cell in code_cells(read(6)) if "class OtherValue" in cell.source)
    exec(source.replace("self.grad = upstream", "self.grad += upstream"), scope)
    assert gradcheck(scope["formula"], [scope["OtherValue"](2), scope["OtherValue"](3)])


def train(model, data, optimizer, epochs, **options):
    """The last loss. Some of these runs are meant to fail, and fit would warn of that."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "fit ", RuntimeWarning)
        return nn.fit(model, *data, optimizer=optimizer, epochs=epochs, jit=True, **options).loss[
            -1
        ]


# The lab's three optimizers, at the rates with which they start.
OPTIMIZERS = {
    "plain": lambda model: nn.SGD(model.parameters(), 0.5),
    "momentum": lambda model: nn.SGD(model.parameters(), 0.1, momentum=0.9),
    "Adam": lambda model: nn.Adam(model.parameters(), 0.02),
}
GUESSING = pytest.approx(math.log(2), abs=0.001)


def test_7_equal_units_stay_equal_and_cannot_do_xor(cells):
    model = cells(7)["network"]("all equal")
    train(model, shapes.XOR, OPTIMIZERS["plain"](model), 2000)
    assert len({tuple(row) for row in model.layers[0].weights}) == 1
    assert nn.accuracy(model, *shapes.XOR) < 1


@pytest.mark.parametrize(
    ("activation", "layers", "lr", "learns"),
    [("sigmoid", 1, 0.5, True), ("sigmoid", 8, 0.5, False), ("relu", 8, 0.1, True)],
)
def test_7_eight_sigmoid_layers_do_not_learn_the_moons(cells, activation, layers, lr, learns):
    model = cells(7)["network"]("random", activation, layers)
    assert bool(nn.diagnose(model, *shapes.MOONS).findings) != learns
    loss = train(model, shapes.MOONS, nn.SGD(model.parameters(), lr), 3000)
    assert loss < 0.1 if learns else loss == GUESSING


def test_7_adam_makes_up_for_the_faded_gradients(cells):
    model = cells(7)["network"]("random", "sigmoid", 8)
    assert train(model, shapes.MOONS, OPTIMIZERS["Adam"](model), 700) < 0.1


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_7_only_a_new_start_cures_low_biases(cells, name):
    low, fresh = (cells(7)["network"](start, "relu") for start in ("low biases", "random"))
    assert train(low, shapes.XOR, OPTIMIZERS[name](low), 500) == GUESSING
    assert train(fresh, shapes.XOR, OPTIMIZERS[name](fresh), 500) < 0.1


def test_7_one_large_step_can_kill_a_unit(cells):
    def dead(model):
        outputs = [model.layers[0](x) for x in shapes.XOR[0]]
        return sum(not any(unit) for unit in zip(*outputs, strict=True))

    model = cells(7)["network"]("random", "relu")
    before = dead(model)
    train(model, shapes.XOR, nn.SGD(model.parameters(), 50), 1)
    assert dead(model) > before


@pytest.mark.parametrize(
    ("name", "too_soon", "enough"),
    [("Adam", 70, 120), ("momentum", 300, 400), ("plain", 550, 1200)],
)
def test_7_the_spiral_takes_so_many_steps_and_more_than_two_units(name, too_soon, enough):
    for units, steps, untangled in [(8, too_soon, False), (8, enough, True), (2, 3000, False)]:
        model = nn.MLP(2, [units, units, 2], seed=0)
        train(model, shapes.SPIRAL, OPTIMIZERS[name](model), steps)
        assert (nn.accuracy(model, *shapes.SPIRAL) == 1) == untangled


def test_7_diagnose_does_not_see_overfitting():
    model = nn.MLP(2, [8, 8, 2], seed=0)
    train(model, shapes.NOISY, OPTIMIZERS["Adam"](model), 300)
    assert not nn.diagnose(model, *shapes.NOISY).findings


@pytest.mark.parametrize(("optimizer", "lr"), [(nn.SGD, 0.1), (nn.Adam, 0.02)])
def test_7_the_broken_network_learns_only_with_a_new_third_layer(cells, optimizer, lr):
    mystery = cells(7)["mystery"]
    for replaced in (None, 1, 2, 3, 4, 5):
        layers = list(mystery().layers)
        if replaced:
            layers[replaced - 1] = nn.MLP(2, [6, 6, 6, 6, 2], "relu", seed=1).layers[replaced - 1]
        model = nn.MLP.from_layers(layers)
        loss = train(model, shapes.XOR, optimizer(model.parameters(), lr), 2000)
        assert loss < 0.1 if replaced == 3 else loss == GUESSING
