"""Predictions follow what a model's outputs mean, and refuse to guess it."""

import copy
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest

import nn
from engine import Value
from nn.xor import X, Y

AND = [0, 0, 0, 1]


class Ending(nn.Module):
    def __init__(self, n_out, ending):
        self.mlp, self.ending = nn.MLP(2, [8, n_out], seed=0), ending

    def __call__(self, x):
        return self.ending(self.mlp(x))


@pytest.mark.parametrize("y", [Y, np.eye(2)[Y]], ids=["0 and 1", "one-hot"])
def test_mse_on_classes_gives_classes(y, jit):
    model = nn.MLP(2, [8, np.ndim(y)], seed=0)
    nn.fit(model, X, y, loss=nn.mse, epochs=200, jit=jit)
    assert nn.predict(model, X, jit=jit) == Y
    assert nn.accuracy(model, X, y) == nn.accuracy(model, X, Y) == 1
    np.testing.assert_allclose(nn.predict_proba(model, X), np.eye(2)[Y], atol=0.01)


@pytest.mark.parametrize("slopes", [2, [2, -1]])
def test_a_regression_gives_its_numbers(slopes, jit):
    xs, model = np.linspace(-1, 1, 9), nn.MLP(1, [np.size(slopes)], seed=0)
    ys = np.multiply.outer(xs, slopes) + 5
    nn.fit(model, xs, ys, loss=nn.mse, optimizer=nn.SGD(model.parameters(), 0.4), jit=jit)
    np.testing.assert_allclose(nn.predict(model, xs, jit=jit), ys, atol=1e-6, strict=True)
    with pytest.raises(ValueError, match="plain numbers"):
        nn.predict_proba(model, xs)


def test_a_regression_stays_one_through_a_batch_of_zeros_and_ones():
    model = nn.MLP(1, [1])
    for y in ([2, 3], [0, 1]):
        nn.fit(model, [0, 1], y, loss=nn.mse, epochs=1)
    assert nn.predict(model, [7]) == [model(7)[0].data]


def test_a_softmax_ending_gives_its_own_probabilities(jit):
    model = Ending(2, nn.softmax)
    nn.fit(model, X, Y, loss=lambda ps, target: -ps[target].log(), jit=jit)
    own = [[p.data for p in model(x)] for x in X]
    np.testing.assert_allclose(nn.predict_proba(model, X, jit=jit), own)


@pytest.mark.parametrize(
    ("size", "ending", "loss"),
    [
        (2, nn.softmax, nn.cross_entropy),
        (3, lambda zs: list(nn.softmax(zs))[1:], nn.cross_entropy),
        (1, lambda zs: zs[0].sigmoid(), nn.binary_cross_entropy),
    ],
)
def test_our_own_endings_are_refused_as_logits(size, ending, loss, jit):
    with pytest.raises(ValueError, match=r'takes logits.*probabilities.*"linear"'):
        nn.fit(Ending(size, ending), X, Y, loss=loss, jit=jit)


def own_softmax(zs):
    exps = [z.exp() for z in zs]
    return [e / sum(exps) for e in exps]


def own_sigmoid(zs):
    return 1 / (1 + (-zs[0]).exp())


@pytest.mark.parametrize("loss", [nn.cross_entropy, lambda z, t: 2 * nn.cross_entropy(z, t)])
def test_a_softmax_written_by_hand_is_refused_too(loss, jit):
    model = Ending(2, own_softmax)
    before = repr(model.parameters())
    for use in (partial(nn.fit, jit=jit), nn.diagnose, nn.playground):
        with pytest.raises(ValueError, match="sum to 1 on every row"):
            use(model, X, Y, loss=loss)
    assert repr(model.parameters()) == before


def test_logits_may_start_out_with_a_sum_of_1():
    table = nn.Embedding.from_weights([[0.5, 0.5], [0.5, 0.5]])
    nn.fit(table, [0, 1], [1, 0])
    assert nn.predict(table, [0, 1]) == [1, 0]


def test_fit_says_why_a_sigmoid_written_by_hand_fails(jit):
    with pytest.warns(RuntimeWarning, match="every output.*between 0 and 1.*always says class 1"):
        nn.fit(Ending(1, own_sigmoid), X, Y, loss=nn.binary_cross_entropy, jit=jit)
    nn.fit(model := Ending(1, lambda zs: zs[0] + 0.5), X, Y, loss=nn.binary_cross_entropy, jit=jit)
    assert nn.predict(model, X) == Y  # its first logit was between 0 and 1 by chance


def test_a_sigmoid_alone_says_nothing_to_predict():
    labels, tags = [[1, 1, 0, 0]] * 4, nn.Layer(2, 4, "sigmoid", seed=0)
    nn.fit(tags, X, labels, loss=lambda p, t: nn.mse(p, t), epochs=5)
    encoder, regression = nn.Layer(2, 3, "sigmoid"), nn.Layer(2, 1, "sigmoid")
    for model in (encoder, regression, tags, nn.Layer(2, 2, "step")):
        with pytest.raises(ValueError, match="nothing says"):
            nn.predict(model, X)
        own = np.array([[p.data for p in model(x)] for x in X])
        assert np.array(nn.predict_proba(model, X))[:, -1] == pytest.approx(own[:, -1])
        classes = own.argmax(1) if own.shape[1] > 1 else own[:, 0] > 0.5
        assert nn.accuracy(model, X, classes) == 1


def test_sigmoids_that_were_fitted_to_classes_give_classes_and_their_own_numbers():
    model = nn.Layer(2, 2, "sigmoid", seed=0)
    nn.fit(model, X, np.eye(2)[AND], loss=lambda p, t: nn.mse(p, t), epochs=300)
    assert nn.predict(model, X) == AND
    assert nn.predict_proba(model, X) == [[p.data for p in model(x)] for x in X]


def test_several_outputs_are_refused_until_their_meaning_is_stated():
    autoencoder, by_hand = nn.MLP(2, [3, 2], seed=0), nn.MLP(2, [2], seed=0)
    nn.fit(autoencoder, X, 2 * np.array(X), loss=nn.mse, epochs=1)
    for model in (autoencoder.layers[0], lambda x: [9 * z for z in autoencoder(x)], by_hand):
        outputs = np.array([[z.data for z in model(x)] for x in X])
        for predict in (nn.predict, nn.predict_proba):
            with pytest.raises(ValueError, match='output_meaning = "numbers"'):
                predict(model, X)
        assert nn.accuracy(model, X, outputs.argmax(1)) == 1
        model.output_meaning = "numbers"
        assert nn.predict(model, X) == outputs.tolist()


@pytest.mark.parametrize("y", [[0.2, 0.5, 0.5, 0.8], AND])
def test_a_sigmoid_gives_classes_only_if_the_targets_were_classes(y, tmp_path):
    model = nn.Layer(2, 1, "sigmoid", seed=0)
    nn.fit(model, X, y, loss=lambda p, t: (p[0] - t) ** 2, epochs=300)
    nn.save(model, tmp_path / "model.json")
    for each in (model, nn.load(tmp_path / "model.json")):
        if y == AND:
            assert nn.predict(each, X) == AND
        else:
            with pytest.raises(ValueError, match="lone output"):
                nn.predict(each, X)


def with_new_head(model, size):
    model.layers[-1] = nn.Layer(3, size, "linear")


@pytest.mark.parametrize(
    "change",
    [
        lambda model: with_new_head(model, 4),
        lambda model: with_new_head(model, 2),
        lambda model: model.layers.append(nn.Layer(2, 2, "linear")),
    ],
)
def test_a_note_does_not_outlast_the_weights_that_it_was_about(change, tmp_path, jit):
    model, path = nn.MLP(2, [3, 2], seed=0), tmp_path / "model.json"
    nn.fit(model, X, Y, epochs=1)
    nn.save(model, path)
    for each in (nn.load(path), copy.deepcopy(model), model):
        assert len(nn.predict(each, X, jit=jit)) == 4
        change(each)
        nn.save(each, tmp_path / "changed.json")
        for changed in (each, nn.load(tmp_path / "changed.json")):
            assert changed.output_meaning is None
            with pytest.raises(ValueError, match="nothing says"):
                nn.predict(changed, X, jit=jit)


def test_it_holds_while_the_model_ends_as_it_did():
    def masked(zs):
        model.mask = [Value(1) for _ in zs]
        outputs = [z * keep + model.last for z, keep in zip(zs, model.mask, strict=True)]
        model.last = Value(0)
        return outputs

    model = Ending(2, masked)
    model.last = 0.0
    nn.fit(model, X, Y)
    assert model.output_meaning == "logits"
    hidden, head = model.mlp.layers
    model.mlp.layers[0] = nn.Layer.from_weights(hidden.weights, hidden.biases)
    assert nn.predict(model, X) == Y
    for unit in head.neurons:
        unit.w = [w.detach() for w in unit.w]
    assert nn.predict(model, X) == Y


def test_an_mlp_shows_its_note_for_as_long_as_predict_follows_it():
    model = nn.MLP(2, [8, 2], seed=0)
    nn.fit(model, X, Y)
    hidden, head = model.layers
    model.layers[0] = nn.Layer.from_weights(hidden.weights, hidden.biases)
    for unit in head.neurons:
        unit.w = [w.detach() for w in unit.w]
    assert (model.output_meaning, nn.predict(model, X)) == ("logits", Y)
    model.layers[-1] = nn.Layer(8, 2, "linear")
    assert model.output_meaning is None
    model.layers[-1] = head
    assert (model.output_meaning, nn.predict(model, X)) == ("logits", Y)


def test_a_model_of_your_own_shows_no_note_once_it_has_a_new_layer():
    model = Ending(2, list)
    nn.fit(model, X, Y, epochs=1)
    model.mlp.layers[-1] = nn.Layer(8, 2, "linear")
    assert model.output_meaning is None
    nn.fit(model, X, Y, epochs=1)
    assert model.output_meaning == "logits"


def test_a_model_may_give_a_logit_for_each_of_any_number_of_inputs():
    class Pointer(nn.Neuron):
        def __call__(self, xs):
            return [self.w[0] * x for x in xs]

    nn.fit(model := Pointer(1, seed=0), [[0, 1], [2, 1]], [1, 0])
    assert nn.predict(model, [[1, 5, 2]]) == [1]


@pytest.mark.parametrize(
    ("stated", "y"), [("logits", [3, 4, 6, 7]), ("logits", AND), ("probabilities", [-1, 0, 0, 1])]
)
def test_fit_names_a_conflict_with_what_was_stated(stated, y, jit):
    model = nn.MLP(2, [1])
    model.output_meaning = stated
    with pytest.raises(ValueError, match=f'says "{stated}", but mse.*"numbers"'):
        nn.fit(model, X, y, loss=nn.mse, jit=jit)


def test_independent_sigmoids_keep_their_own_numbers():
    model = nn.Layer.from_weights(np.log([[97 / 3], [92 / 8]]), None, "sigmoid")
    assert nn.predict_proba(model, [[1]]) == [pytest.approx([0.97, 0.92])]


@pytest.mark.parametrize("order", [1, -1])
def test_a_temperature_trains_whatever_the_order_of_the_rows(order):
    class Calibrated(nn.Module):
        def __call__(self, x):
            return x / self.log_t.exp()

    model = Calibrated()
    model.log_t = Value(0)
    nn.fit(model, [2, 1, -1, -2][::order], [1, 1, 0, 0][::order], loss=nn.binary_cross_entropy)
    assert model.log_t.data < -1


GATE = nn.Layer.from_weights([[2, 2]], [-3], "linear")


@dataclass(frozen=True)
class Frozen(nn.Module):
    gate: nn.Layer

    def __call__(self, x):
        return self.gate(x)


@pytest.mark.parametrize(
    "model", [nn.MLP.from_layers([GATE]), lambda x: GATE(x), GATE.__call__, Frozen(GATE)]
)
def test_a_lone_output_is_refused_with_a_line_that_works(model):
    with pytest.raises(ValueError, match="lone output") as refusal:
        nn.predict(model, X)
    answers = []
    for line in str(refusal.value).splitlines()[1:]:
        exec(line.strip(), scope := {"model": model})
        answers.append(nn.predict(scope["model"], [*X, [0.8, 0.8]]))
    assert answers == [[*AND, 1], [*AND, 0], pytest.approx([-3, -1, -1, 1, 0.2])]


def test_a_loss_of_your_own_tells_only_what_it_shows():
    model = nn.MLP(2, [1], seed=0)
    nn.fit(model, X, AND, loss=lambda z, t: 2 * nn.binary_cross_entropy(z, t), epochs=300)
    assert nn.predict(model, X) == AND
    nn.fit(model, X, AND, loss=lambda z, t: abs(z[0] - t), epochs=1)
    with pytest.raises(ValueError, match="lone output"):
        nn.predict(model, X)


def test_a_stated_meaning_outlasts_fit_and_must_be_a_known_one():
    model = nn.MLP(2, [1], seed=0)
    model.output_meaning = "logits"
    nn.fit(model, X, [-1, -1, -1, 1], loss=nn.mse, epochs=300)
    assert nn.predict(model, X) == AND
    model.output_meaning = "logit"
    with pytest.raises(ValueError, match="one of"):
        nn.predict(model, X)


def test_none_wipes_out_a_note():
    model = nn.MLP(2, [2])
    nn.fit(model, X, Y, epochs=1)
    assert (type(model.output_meaning), model.output_meaning) == (str, "logits")
    model.output_meaning = None
    with pytest.raises(ValueError, match="nothing says"):
        nn.predict(model, X)


def test_a_refused_fit_notes_nothing():
    model = nn.MLP(2, [1])
    with pytest.raises(ValueError, match="row 3"):
        nn.fit(model, X, [0, 1, 0, 7], loss=nn.binary_cross_entropy)
    assert model.output_meaning is None


def test_a_classifier_that_has_lost_its_last_layer_gives_no_classes(tmp_path):
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    model = nn.MLP(2, [8, 2], seed=0)
    nn.fit(model, X, y)
    nn.save(model, tmp_path / "whole.json")
    loaded = nn.load(tmp_path / "whole.json")
    model.layers.pop()
    loaded.layers.pop()
    nn.save(model, tmp_path / "cut.json")
    for encoder in (model, loaded, nn.load(tmp_path / "cut.json")):
        assert encoder.output_meaning is None
        with pytest.raises(ValueError, match="nothing says what"):
            nn.predict(encoder, X)
