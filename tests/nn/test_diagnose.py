import math
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, load_digits, load_iris, make_moons

import nn
from engine import Value, dot, maximum
from nn.xor import X, Y

MOONS = make_moons(60, noise=0.1, random_state=0)
TABLE = pd.DataFrame({"share": MOONS[0][:, 0], "income": 50_000 + 9_000 * MOONS[0][:, 1]})


def network(activation="tanh", depth=1, change=lambda p: p.data, layers=slice(None)):
    model = nn.MLP(2, [6] * depth + [2], activation, seed=0)
    for layer in model.layers[layers]:
        for p in layer.parameters():
            p.data = change(p)
    return model


class Cut(nn.Module):
    def __init__(self):
        self.body, self.head = network().layers

    def __call__(self, x):
        return self.head([0 * h.data for h in self.body(x)])


class ByHand(nn.Module):
    def __init__(self, w, activation=Value.tanh):
        self.W, self.U = (
            [[Value(w(i + 7 * j + n)) for i in range(n)] for j in range(m)]
            for m, n in [(4, 2), (2, 4)]
        )
        self.activation = activation

    def __call__(self, x):
        h = [self.activation(dot(x, row)) for row in self.W]
        return [dot(row, h) for row in self.U]


def biased(number):
    return lambda p: number if p.label.startswith("b") else p.data


BROKEN = {
    "step": (lambda: network("step", 1, biased(9), slice(1)), "reaches layer 1: a step"),
    "cut": (Cut, r"reaches body: .*\.data"),
    "zeros": (lambda: network(change=lambda p: 0.0), "reaches layer 1.*layer 2 are all zero"),
    "identical": (lambda: network(change=lambda p: 0.5), "layer 1, 6 of 6 units are identical"),
    "dead": (lambda: network("relu", 2, biased(-9), slice(1)), "layer 1, 6 of 6 units are dead"),
    "saturated": (
        lambda: network("tanh", 1, biased(30), slice(1)),
        "layer 1, the units are saturated",
    ),
    "fading": (lambda: network("sigmoid", 12), "Gradients fade.*layer 1.*layer 13"),
    "exploding": (lambda: network("linear", 5, lambda p: 5 * p.data), "Gradients blow up"),
    "linear": (lambda: network("linear", 2), "these 3 layers collapse"),
    "large weights": (lambda: network(change=lambda p: 20 * p.data), "layer 1.*saturated"),
    "zeros by hand": (lambda: ByHand(lambda k: 0), "reaches W, U.*all zero"),
    "identical by hand": (lambda: ByHand(lambda k: 0.5), "W, 4 of 4 units are identical"),
    "dead by hand": (lambda: network(lambda z: maximum(z, 99)), "6 of 6 units are dead"),
    "times 0": (lambda: ByHand(math.sin, lambda z: 0 * z), "reaches W, U.*factor of 0"),
    "overflow": (lambda: network(lambda z: (900 * z).exp()), r"row \d+, where exp\(.*\) gives inf"),
    "infinite slope": (lambda: network(lambda z: (z - z).sqrt()), r"through sqrt\(0\) is -?inf"),
}


@pytest.mark.parametrize(("make", "cause"), BROKEN.values(), ids=BROKEN)
def test_the_cause_comes_first(make, cause):
    assert re.search(cause, nn.diagnose(make(), *MOONS).findings[0])


@pytest.mark.parametrize("name", ["step", "cut", "zeros", "dead", "saturated", "fading"])
def test_fit_names_it_when_nothing_is_learned(name):
    make, cause = BROKEN[name]
    model = make()
    with pytest.warns(RuntimeWarning, match=f"little or nothing.*{cause}"):
        nn.fit(model, *MOONS, optimizer=nn.SGD(model.parameters(), 0.1), epochs=20)


def test_an_unscaled_column_is_named_unless_the_model_scales_it(jit):
    class Scaling(nn.MLP):
        def __call__(self, x):
            return super().__call__([x[0], (x[1] - 50_000) / 9_000])

    assert "column 'income' (up to" in nn.diagnose(network(), TABLE, MOONS[1]).findings[0]
    assert "column 0" in nn.diagnose(network(), MOONS[0] / 1e4, MOONS[1]).findings[0]
    assert nn.diagnose(Scaling(2, [6, 2], seed=0), TABLE, MOONS[1]).findings == []
    with pytest.warns(RuntimeWarning, match="nothing.*column 'income'"):
        nn.fit(network(), TABLE, MOONS[1], epochs=30, jit=jit)


def test_fit_says_when_the_loss_has_risen(jit):
    model = nn.xor.network(0)
    with pytest.warns(RuntimeWarning, match=r"risen from 0\.7.*lower the learning rate"):
        nn.fit(model, X, Y, optimizer=nn.SGD(model.parameters(), 50), epochs=5, jit=jit)


def test_fit_says_when_a_constant_does_as_well_even_with_no_cause_to_name(jit):
    with pytest.warns(RuntimeWarning, match=r"loss is 0\.693, and a constant answer gets 0\.693"):
        nn.fit(nn.MLP(2, [2], seed=0), X, Y, jit=jit)


def test_targets_far_from_unit_scale_are_named(jit):
    rows, y = load_diabetes(return_X_y=True)
    rows, y = (rows[:150] - rows.mean(0)) / rows.std(0), y[:150]
    model = nn.MLP(10, [4, 1], seed=0)
    constant = re.escape(f"{y.var():.3g}")
    with pytest.warns(RuntimeWarning, match=f"constant answer gets {constant}.*Scale y"):
        nn.fit(model, rows, y, loss=nn.mse, jit=jit)
    assert "Scale y" in nn.diagnose(model, rows, y, loss=nn.mse).findings[0]

    model, y = nn.MLP(10, [4, 1], seed=0), (y - y.mean()) / y.std()  # the cure
    assert nn.fit(model, rows, y, loss=nn.mse, jit=jit).loss[-1] < 0.5


IRIS, DIGITS = load_iris(return_X_y=True), load_digits(return_X_y=True)
CURVE = np.linspace(-3, 3, 30)


@pytest.mark.parametrize("activation", ["tanh", "relu", "sigmoid"])
@pytest.mark.parametrize(
    ("sizes", "data", "loss"),
    [
        ([2, 8, 2], (X, Y), nn.cross_entropy),
        ([2, 16, 16, 1], MOONS, nn.binary_cross_entropy),
        ([4, 8, 3], IRIS, nn.cross_entropy),
        ([64, 32, 10], (DIGITS[0][:60] / 16, DIGITS[1][:60]), nn.cross_entropy),
        ([1, 12, 1], (CURVE, np.sin(2 * CURVE)), nn.mse),
    ],
)
def test_a_healthy_network_gets_no_finding_trained_or_not(sizes, data, loss, activation):
    model = nn.MLP(sizes[0], sizes[1:], activation, seed=0)
    assert nn.diagnose(model, *data, loss=loss).findings == []
    nn.fit(model, *data, loss=loss, epochs=1500, jit=True)
    assert nn.diagnose(model, *data, loss=loss).findings == []


def test_the_table_equals_numpy_and_nothing_changes():
    model, teacher, (rows, y) = network(), Value(1), MOONS
    for p in (teacher, *model.parameters()):
        p.grad = 7.0
    before = repr([teacher, *model.parameters()])
    report = nn.diagnose(model, rows, y, loss=lambda z, t: teacher * nn.cross_entropy(z, t))
    assert repr([teacher, *model.parameters()]) == before

    W, U = (np.array(layer.weights) for layer in model.layers)
    z = (h := np.tanh(rows @ W.T)) @ U.T
    top = np.exp(z) / np.exp(z).sum(1, keepdims=True) - np.eye(2)[y]
    squares = (h**2, ((top @ U * (1 - h**2)) ** 2).sum(1), z**2, (top**2).sum(1))
    sizes = [f"{np.sqrt(each.mean()):.2g}" for each in squares]
    _, first, second, _, verdict = str(report).splitlines()
    assert first.split() == ["layer", "1", "6", "tanh", *sizes[:2], "0%"]
    assert second.split() == ["layer", "2", "2", "linear", *sizes[2:], "0%"]
    assert verdict.startswith("Nothing was found")


def test_a_layer_is_its_weights_and_biases_and_nothing_else():
    model = network()
    unit = model.layers[0].neurons[0]
    unit.w[1], unit.beta = 0.5, Value(1)
    [finding] = nn.diagnose(model, X, Y).findings
    assert finding.startswith("No gradient reaches layers[0].neurons[0].beta:")


def test_a_loss_may_change_the_list_of_outputs():
    def loss(zs, target):
        return nn.binary_cross_entropy(zs.pop() - zs[0], target)

    assert str(nn.diagnose(network(), *MOONS, loss=loss)) == str(nn.diagnose(network(), *MOONS))


def test_a_name_stays_text_in_a_notebook():
    table = TABLE.rename(columns={"income": "<b>"})
    shown = nn.diagnose(network(), table, MOONS[1])._repr_html_()
    assert ("<table>" in shown, "<b>" in shown, "&lt;b&gt;" in shown) == (True, False, True)


def test_a_target_that_does_not_suit_the_loss_is_named_by_its_row():
    with pytest.raises(ValueError, match="row 0: this loss takes 1 class number"):
        nn.diagnose(network(), X, np.eye(2)[Y])
