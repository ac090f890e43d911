import math
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_wine
from sklearn.model_selection import train_test_split

import nn
from nn import xor
from nn.fitting.run import shuffle
from nn.xor import X, Y


def weights(model):
    return [p.data for p in model.parameters()]


def test_fit_equals_the_loop_written_out(jit):
    by_hand, fitted = nn.MLP(2, [3, 2], seed=0), nn.MLP(2, [3, 2], seed=0)
    losses = []
    for _ in range(5):
        loss = sum(nn.cross_entropy(by_hand(x), y) for x, y in zip(X, Y, strict=True)) / 4
        by_hand.zero_grad()
        loss.backward()
        for p in by_hand.parameters():
            p.data -= 0.5 * p.grad
        losses.append(loss.data)
    history = nn.fit(fitted, X, Y, optimizer=nn.SGD(fitted.parameters(), 0.5), epochs=5, jit=jit)
    assert history.loss == pytest.approx(losses, rel=1e-12)
    assert weights(fitted) == pytest.approx(weights(by_hand), rel=1e-12)


def test_each_epoch_sees_every_row_once_in_a_new_order():
    seen = []

    def loss(outputs, target):
        seen.append(target)
        return 0 * outputs[0] + target

    history = nn.fit(
        nn.MLP(1, [1]), range(10), range(10), loss=loss, epochs=2, batch_size=4, seed=0
    )
    assert sorted(seen[:10]) == sorted(seen[10:]) == list(range(10))
    assert seen[:10] != seen[10:]
    assert history.loss == [4.5, 4.5]


def test_every_order_is_equally_likely():
    counts, state = Counter(), 1
    for _ in range(24_000):
        order = [0, 1, 2, 3]
        state = shuffle(order, 4, state)
        counts[tuple(order)] += 1
    assert len(counts) == 24
    assert all(880 < count < 1120 for count in counts.values())


def test_lists_arrays_and_tables_train_alike(jit):
    frame = pd.DataFrame(X, columns=["a", "b"], index=[9, 3, 5, 1]).astype({"a": bool})
    results = []
    for data in [
        (X, Y),
        (iter(X), iter(Y)),
        (np.array(X, np.uint8), np.array(Y, np.float32)[:, None]),
        (frame, pd.Series(Y, index=frame.index, dtype="Int64")),
    ]:
        model = nn.MLP(2, [3, 2], seed=0)
        nn.fit(model, *data, epochs=3, batch_size=3, seed=1, jit=jit)
        results.append(weights(model))
    assert results[1:] == results[:1] * 3


def test_validation_is_scored_after_each_epoch(jit):
    model, expected = nn.MLP(2, [3, 2], seed=0), []

    def score(history):
        expected.append(-math.log(nn.predict_proba(model, [[2, 3]])[0][1]))

    history = nn.fit(model, X, Y, epochs=3, validation=([[2, 3]], [1]), on_epoch=score, jit=jit)
    assert history.val_loss == pytest.approx(expected)
    assert len(set(expected)) == 3


@pytest.mark.parametrize(
    ("rows", "targets", "error", "message"),
    [
        (X, Y[:3], ValueError, "X has 4 rows but y has 3"),
        ([], [], ValueError, "0 rows"),
        ([[0, 0], [1]], [0, 1], ValueError, "row 1 has size 1, row 0 has 2"),
        ([[0, 0, 0]], [0], ValueError, "row 0.*2 inputs, got 3"),
        ([[0, 0], [1, math.nan]], [0, 1], ValueError, "X, row 1, column 1 is nan"),
        (np.array([[0, 0], [math.inf, 1]]), [0, 1], ValueError, "X, row 1, column 0 is inf"),
        (pd.DataFrame([[0, None]], dtype="Int64"), [0], ValueError, "row 0, column 1 is <NA>"),
        (pd.DataFrame({"a": [0], "b": [math.nan]}), [0], ValueError, r"column 1 \('b'\) is nan"),
        (X, [0, 1, 1, math.nan], ValueError, "y, row 3 is nan"),
        ([[0, "1"]], [0], TypeError, "X, row 0, column 1.*str '1'"),
        (X, list("abba"), TypeError, "y, row 0.*encode it"),
        (X, [0, 1, 2, 0], ValueError, "row 2.*target.*got 2"),
        (X, [0, -1, 1, 0], ValueError, "row 1.*target.*got -1"),
        (X, [0, 1, 1, 0.5], ValueError, "row 3.*target.*got 0.5"),
    ],
)
def test_bad_data_is_refused_before_any_weight_moves(rows, targets, error, message, jit):
    model = nn.MLP(2, [3, 2], seed=0)
    before = weights(model)
    with pytest.raises(error, match=message):
        nn.fit(model, rows, targets, jit=jit)
    assert weights(model) == before


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"validation": 0.2}, TypeError, "pair"),
        ({"validation": (X, [0, -1, 0, 0])}, ValueError, "validation: row 1.*got -1"),
        ({"optimizer": "adam"}, TypeError, "expected an optimizer"),
        ({"loss": lambda z, t: max(-9 + z[0], 0)}, TypeError, "one Value.*relu"),
        ({"batch_size": 0}, ValueError, "batch_size must be at least 1"),
    ],
)
def test_a_bad_option_is_named(options, error, message, jit):
    with pytest.raises(error, match=message):
        nn.fit(nn.MLP(2, [2]), X, Y, jit=jit, **options)


def test_another_models_optimizer_is_refused():
    with pytest.raises(ValueError, match="none of this model's parameters"):
        nn.fit(nn.MLP(2, [2]), X, Y, optimizer=nn.SGD(nn.MLP(2, [2]).parameters(), 0.1))


def test_an_optimizer_of_some_parameters_leaves_the_rest_alone(jit):
    model = nn.MLP(2, [3, 2], seed=0)
    frozen, trained = map(weights, model.layers)
    nn.fit(model, X, Y, optimizer=nn.SGD(model.layers[1].parameters(), 0.1), epochs=2, jit=jit)
    assert weights(model.layers[0]) == frozen
    assert weights(model.layers[1]) != trained


def test_divergence_stops_with_finite_weights(jit):
    model = nn.MLP(2, [1], seed=0)
    optimizer = nn.SGD(model.parameters(), 1e6)
    with pytest.raises(FloatingPointError, match=r"diverged.*learning rate"):
        nn.fit(model, X, Y, loss=nn.mse, optimizer=optimizer, jit=jit)
    assert all(1e100 < abs(w) < math.inf for w in weights(model))


def test_ctrl_c_leaves_the_weights_of_a_whole_step():
    calls = iter(range(100))

    def loss(logits, target):
        if next(calls) == 10:
            raise KeyboardInterrupt
        return nn.cross_entropy(logits, target)

    stopped, twin = nn.MLP(2, [3, 2], seed=0), nn.MLP(2, [3, 2], seed=0)
    with pytest.raises(KeyboardInterrupt):
        nn.fit(stopped, X, Y, loss=loss)
    nn.fit(twin, X, Y, epochs=2)
    assert weights(stopped) == weights(twin)


@pytest.mark.parametrize(
    ("patience", "progress", "shown"),
    [(math.inf, None, False), (0, None, True), (0, False, False), (math.inf, True, True)],
)
def test_the_bar_waits_for_long_work(patience, progress, shown, monkeypatch, capsys, jit):
    monkeypatch.setattr("nn.fitting.progress.PATIENCE", patience)
    nn.fit(nn.MLP(2, [2]), X, Y, epochs=3, progress=progress, jit=jit)
    assert ("epoch 3/3" in capsys.readouterr().err) == shown


def test_there_may_be_no_stderr(monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)
    assert len(nn.fit(nn.MLP(2, [2]), X, Y, epochs=2, progress=True).loss) == 2


def test_on_epoch_can_end_the_run(jit):
    def stop(history):
        if len(history.loss) == 3:
            raise StopIteration

    stopped, twin = nn.MLP(2, [3, 2], seed=0), nn.MLP(2, [3, 2], seed=0)
    history = nn.fit(stopped, X, Y, on_epoch=stop, jit=jit)
    assert history.loss == pytest.approx(nn.fit(twin, X, Y, epochs=3).loss)
    assert weights(stopped) == pytest.approx(weights(twin))


def test_the_defaults_train_a_standardised_table():
    rows, y = load_wine(return_X_y=True)
    rows = (rows - rows.mean(0)) / rows.std(0)
    train, test, y_train, y_test = train_test_split(rows, y, test_size=0.2, random_state=0)
    model = nn.MLP(13, [6, 3], seed=0)
    nn.fit(model, train, y_train)
    assert nn.accuracy(model, test, y_test) > 0.94


def test_digits_reach_95_percent_held_out():
    rows, y = load_digits(return_X_y=True)
    train, test, y_train, y_test = train_test_split(rows / 16, y, test_size=0.2, random_state=0)
    model = nn.MLP(64, [32, 10], seed=0)
    nn.fit(model, train, y_train, epochs=6, batch_size=32, seed=0)
    assert nn.accuracy(model, test, y_test) >= 0.95


@pytest.mark.parametrize("seed", range(25))
def test_xor_is_learned(seed):
    model, history = xor.train(seed)
    assert nn.predict(model, X) == Y
    assert history.loss[-1] < 0.05


def test_the_xor_program_prints_the_truth_table(python):
    rows = [line.split() for line in python("-m", "nn.xor", "--seed", "3").splitlines()[-4:]]
    assert [row[:4] for row in rows] == [list("0000"), list("0111"), list("1011"), list("1100")]


def test_a_seeded_program_gives_the_same_bits_in_every_process(python):
    code = (
        "import nn; m = nn.MLP(2, [3, 2], seed=0);"
        "nn.fit(m, nn.xor.X, nn.xor.Y, batch_size=3, seed=0); print(m.parameters())"
    )
    assert python("-c", code, PYTHONHASHSEED="1") == python("-c", code, PYTHONHASHSEED="2")


def test_in_a_notebook_the_bar_does_not_look_like_an_error(monkeypatch, capsys):
    monkeypatch.setattr("builtins.get_ipython", object, raising=False)
    nn.fit(nn.MLP(2, [2]), X, Y, epochs=3, progress=True)
    shown = capsys.readouterr()
    assert ("100%|" in shown.out, shown.err) == (True, "")


class Picky(nn.Module):
    """It looks up each row's first number, and has nothing for the 1 that rows 2 and 3 hold."""

    def __init__(self, look_up):
        self.layer, self.look_up = nn.Layer(2, 2, "linear", seed=0), look_up

    def __call__(self, x):
        self.look_up(x[0])
        return self.layer(x)


@pytest.mark.parametrize(
    "use", [nn.fit, nn.accuracy, nn.diagnose, lambda m, X, _: nn.predict(m, X)]
)
def test_any_error_in_a_model_names_its_row_and_keeps_its_type(use):
    with pytest.raises(IndexError, match=r"^row 2: list index out of range$"):
        use(Picky([0].__getitem__), X, Y)
    for look_up, kind, args in [
        ({0: 0}.__getitem__, KeyError, (1,)),
        (lambda i: {"a": 0}["ab"[i]], KeyError, ("b",)),
        (lambda i: math.exp(1000 * i), OverflowError, ("math range error",)),
    ]:
        with pytest.raises(kind) as caught:
            use(Picky(look_up), X, Y)
        error = caught.value
        assert (type(error), error.args, error.__notes__) == (kind, args, ["raised for row 2"])


def test_an_error_on_a_held_out_row_says_so():
    with pytest.raises(KeyError) as caught:
        nn.fit(Picky({0: 0}.__getitem__), X[:2], Y[:2], validation=(X, Y))
    assert caught.value.__notes__ == ["raised for row 2", "raised for validation"]
