import numpy as np
import pytest

import nn
from nn.xor import X


@pytest.mark.parametrize("wrap", [lambda m: m, lambda m: lambda x: m(x)], ids=["mlp", "function"])
def test_predictions_equal_numpy(wrap, jit):
    model, rows = nn.MLP(3, [4, 3], seed=0), np.random.default_rng(0).normal(size=(70, 3))
    W, U = (np.array(layer.weights) for layer in model.layers)
    exps = np.exp(np.tanh(rows @ W.T) @ U.T)
    expected = exps / exps.sum(1, keepdims=True)
    (model := wrap(model)).output_meaning = "logits"
    np.testing.assert_allclose(nn.predict_proba(model, rows, jit=jit), expected, rtol=1e-12)
    classes = nn.predict(model, rows, jit=jit)
    assert classes == list(expected.argmax(1))
    assert type(classes[0]) is int


@pytest.mark.parametrize("activation", ["linear", "sigmoid", "step"])
def test_a_model_with_one_output_has_two_classes(activation, jit):
    gate = nn.Layer.from_weights([[2, 2]], [-3], activation)
    if activation == "linear":
        gate.output_meaning = gate.neurons[0].output_meaning = "logits"
    if activation == "sigmoid":
        gate.output_meaning = gate.neurons[0].output_meaning = "probabilities"
    assert nn.predict(gate, X, jit=jit) == nn.predict(gate.neurons[0], X, jit=jit) == [0, 0, 0, 1]
    p = 1 if activation == "step" else 1 / (1 + np.exp(-1))
    assert nn.predict_proba(gate, X, jit=jit)[3] == pytest.approx([1 - p, p])
    assert nn.accuracy(gate, X, np.array([0, 1, 0, 1]), jit=jit) == 0.75


@pytest.mark.parametrize(
    ("rows", "y", "message"),
    [
        (X, [0, 1], "4 rows but y has 2"),
        (X, [0, 1, 2, 0], "row 2.*0 to 1, got 2"),
        ([[1, 2, 3]], [0], "row 0.*2 inputs, got 3"),
    ],
)
def test_accuracy_refuses_bad_data(rows, y, message, jit):
    with pytest.raises(ValueError, match=message):
        nn.accuracy(nn.MLP(2, [2]), rows, y, jit=jit)


@pytest.mark.parametrize("activation", ["tanh", "sigmoid", "relu", "step", "linear"])
@pytest.mark.parametrize("form", [np.array, np.ndarray.tolist])
def test_many_rows_give_what_calling_the_model_gives(activation, form):
    model, rows = nn.MLP(2, [3, 2], activation, seed=0), np.linspace(-3, 3, 4200).reshape(-1, 2)
    model.output_meaning = "numbers"
    expected = [[z.data for z in model(x)] for x in rows]
    np.testing.assert_allclose(nn.predict(model, form(rows)), expected, rtol=1e-12, atol=1e-15)


@pytest.mark.parametrize("rows", [X, X * 50, np.array(X * 50)], ids=["few", "many", "array"])
def test_a_last_layer_of_the_wrong_size_is_an_error(rows):
    model = nn.MLP(2, [4, 2])
    model.layers[-1] = nn.Layer(3, 2, "linear")
    with pytest.raises(ValueError, match="3 inputs, got 4"):
        nn.predict(model, rows)


def test_nan_is_no_class(jit):
    with pytest.raises(ValueError, match=r"row 1.*nan or inf"):
        nn.accuracy(
            lambda x: [0, nn.Layer.from_weights([[1e308]], None, "linear")(x)[0]],
            [[1], [9]],
            [0, 0],
            jit=jit,
        )


def test_one_row_passed_as_many_gets_a_hint():
    with pytest.raises(ValueError, match=r"pass \[x\]"):
        nn.predict(nn.MLP(2, [2]), [0.1, 0.2])
