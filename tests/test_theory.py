"""The theory of feed-forward networks, from one unit to backpropagation."""

import math

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import nn
from engine import Value
from nn.xor import X, Y

layer = nn.Layer.from_weights


def numbers(values):
    return [v.data for v in values]


def table(model):
    return [model(x)[0].data for x in X]


def descend(model, lr, epochs, **options):
    optimizer = nn.SGD(model.parameters(), lr)
    return nn.fit(model, X, Y, optimizer=optimizer, epochs=epochs, **options).loss[-1]


@pytest.mark.parametrize(
    ("activation", "expected"),
    [("sigmoid", 0.7047456979980911), ("tanh", math.tanh(0.87)), ("relu", 0.87), ("step", 1)],
)
def test_a_unit_applies_its_activation_to_a_weighted_sum(activation, expected):
    [unit] = layer([[0.2, 0.3, 0.9]], [0.5], activation).neurons
    assert unit([0.5, 0.6, 0.1]).data == pytest.approx(expected, rel=1e-15)


def test_a_perceptron_does_and_and_or_but_descent_cannot_move_it():
    assert table(layer([[1, 1]], [-1], "step")) == [0, 0, 0, 1]
    unit = layer([[1, 1]], [0], "step")
    assert table(unit) == [0, 1, 1, 1]
    descend(unit, 1, 10, loss=nn.mse)
    assert (unit.weights, unit.biases) == ([[1, 1]], [0])


def test_one_unit_stalls_on_xor_at_log_2():
    with pytest.warns(RuntimeWarning, match="a constant answer"):
        loss = descend(nn.Neuron(2, "linear", seed=0), 1, 300, loss=nn.binary_cross_entropy)
    assert loss == pytest.approx(math.log(2))


def threshold_xor(activation, k=1):
    hidden = layer(k * np.ones((2, 2)), [-0.5 * k, -1.5 * k], activation)
    return nn.MLP.from_layers([hidden, layer([[k, -k]], [-0.5 * k], activation)])


def test_xor_from_step_units():
    model = threshold_xor("step")
    assert [numbers(model.layers[0](x)) for x in X] == [[0, 0], [1, 0], [1, 0], [1, 1]]
    assert table(model) == Y


def test_a_steep_sigmoid_is_nearly_a_step():
    assert table(threshold_xor("sigmoid", 20)) == pytest.approx(Y, abs=0.001)


def test_xor_from_relu_units():
    hidden = layer([[1, 1], [1, 1]], [0, -1], "relu")
    assert [numbers(hidden(x)) for x in X] == [[0, 0], [1, 0], [1, 0], [2, 1]]
    assert table(nn.MLP.from_layers([hidden, layer([[1, -2]], None, "linear")])) == Y


@pytest.mark.parametrize("c", [None, [0.3, -0.2]])
def test_a_layer_is_a_matrix(c):
    W, b, U, x = map(np.random.default_rng(0).standard_normal, [(4, 3), 4, (2, 4), 3])
    model = nn.MLP.from_layers([layer(W, b), layer(U, c, "linear")])
    exps = np.exp(U @ np.tanh(W @ x + b) + (c or 0))
    np.testing.assert_allclose(numbers(nn.softmax(model(x))), exps / exps.sum())
    assert [(k.weights, k.biases) for k in model.layers] == [(W.tolist(), list(b)), (U.tolist(), c)]


def test_linear_layers_collapse_and_cannot_learn_xor():
    model = nn.MLP(2, [4, 2], "linear", bias=False, seed=0)
    W, U = (np.array(k.weights) for k in model.layers)
    assert numbers(model([3, -2])) == pytest.approx(numbers(layer(U @ W, None, "linear")([3, -2])))
    with pytest.warns(RuntimeWarning, match="a constant answer"):
        assert descend(nn.MLP(2, [4, 2], "linear", seed=0), 0.3, 300) == pytest.approx(math.log(2))


def test_a_bias_is_a_weight_on_a_constant_one():
    biased, widened = layer([[0.2, -0.7]], [0.4]), layer([[0.2, -0.7, 0.4]])
    [a], [b] = biased([2, 3]), widened([2, 3, 1])
    (a + b).backward()
    assert a.data == pytest.approx(b.data)
    assert [p.grad for p in biased.parameters()] == pytest.approx(
        [p.grad for p in widened.parameters()]
    )


def test_softmax_is_positive_sums_to_one_and_keeps_the_order():
    ps = numbers(nn.softmax([0.6, 1.1, -1.5, 1.2, 3.2, -1.1]))
    assert ps == pytest.approx([0.0548, 0.0904, 0.0067, 0.0999, 0.7382, 0.0100], abs=5e-5)
    assert sum(ps) == pytest.approx(1)


def test_logistic_regression_is_a_one_layer_network():
    y = np.arange(60) % 3
    points = np.random.default_rng(0).normal(size=(60, 2)) + np.array([[0, 0], [1, 0], [0, 1]])[y]
    expected = LogisticRegression(C=1e12, tol=1e-10).fit(points, y).predict_proba(points)
    model = nn.MLP(2, [3], seed=0)
    nn.fit(model, points, y, optimizer=nn.SGD(model.parameters(), 1, momentum=0.7), epochs=150)
    np.testing.assert_allclose(nn.predict_proba(model, points), expected, atol=1e-4)


def test_cross_entropy_is_minus_the_log_of_the_right_probability():
    assert nn.cross_entropy([1000, 0], 0).data == 0
    logits = [Value(math.log(p)) for p in (0.1, 0.6, 0.3)]
    loss = nn.cross_entropy(logits, 0)
    loss.backward()
    assert loss.data == pytest.approx(2.302585)
    assert [z.grad for z in logits] == pytest.approx([0.1 - 1, 0.6, 0.3])


def test_backpropagation_is_the_chain_rule_in_reverse():
    a, b, c = Value(3), Value(1), Value(-2)
    loss = c * (a + 2 * b)
    loss.backward()
    assert (loss.data, a.grad, b.grad, c.grad) == (-10, -2, -4, 5)


def test_two_sigmoid_units_learn_xor_from_one_start_and_stick_from_another():
    lucky, stuck = (nn.MLP(2, [2, 2], "sigmoid", seed=seed) for seed in (1, 3))
    assert descend(lucky, 2, 600) < 0.05
    assert nn.predict(lucky, X) == Y
    # Two rows with different answers land on one hidden point, and each costs log 2.
    assert descend(stuck, 2, 600) == pytest.approx(math.log(2) / 2, abs=0.02)
    hidden = [numbers(stuck.layers[0](x)) for x in X]
    assert min(math.dist(hidden[i], hidden[j]) for i in (0, 3) for j in (1, 2)) < 0.05


def test_the_error_on_a_curve_falls_as_the_hidden_layer_widens():
    xs = np.linspace(-3, 3, 60)
    models = [nn.MLP(1, [width, 1], seed=0) for width in (1, 3, 12)]
    errors = [
        nn.fit(m, xs, np.sin(3 * xs), loss=nn.mse, epochs=2000, jit=True).loss[-1] for m in models
    ]
    assert errors[0] > errors[1] > 0.01 > errors[2]


def test_an_output_can_be_a_real_number():
    points = np.random.default_rng(0).normal(size=(20, 2))
    targets = points @ [2, -1] + 0.5 + np.sin(np.arange(20))
    model = nn.MLP(2, [1], seed=0)
    nn.fit(
        model, points, targets, loss=nn.mse, optimizer=nn.SGD(model.parameters(), 0.3), epochs=300
    )
    least_squares = np.linalg.lstsq(np.c_[points, np.ones(20)], targets, rcond=None)[0]
    assert numbers(model.parameters()) == pytest.approx(list(least_squares), abs=1e-6)


class TwoWords(nn.Module):
    def __init__(self, n_outputs):
        self.embed, self.mlp = nn.Embedding(5, 3, seed=0), nn.MLP(6, [6, n_outputs], seed=0)

    def __call__(self, pair):
        return self.mlp(self.embed(pair[0]) + self.embed(pair[1]))


THE, THEY, FISH, COOK, SWIM = range(5)


def test_a_tagger_has_one_output_a_tag_and_reads_the_context():
    tagger, noun, verb = TwoWords(2), 0, 1
    nn.fit(tagger, [[THE, FISH], [THEY, FISH], [THE, COOK], [THEY, SWIM]], [noun, verb, noun, verb])
    assert nn.predict(tagger, [[THEY, COOK], [THE, SWIM]]) == [verb, noun]


def test_a_next_word_model_nears_the_counts_and_moves_most_when_it_is_wrong():
    model = TwoWords(5)
    nn.fit(model, [[THE, FISH]] * 4 + [[THEY, COOK]], [SWIM, SWIM, SWIM, COOK, FISH], epochs=200)
    [ps] = nn.predict_proba(model, [[THE, FISH]])
    assert ps == pytest.approx([0, 0, 0, 1 / 4, 3 / 4], abs=0.01)

    def pull(word):
        model.zero_grad()
        nn.cross_entropy(model([THEY, COOK]), word).backward()
        return math.hypot(*(p.grad for p in model.parameters()))

    assert pull(SWIM) > 100 * pull(FISH)
