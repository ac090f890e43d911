import copy
import pickle
import random
import statistics
from pathlib import Path

import numpy as np
import pytest

import nn
from engine import Value, draw


def weights(model):
    return [p.data for p in model.parameters()]


def test_layers_always_return_lists_and_take_any_iterable():
    model = nn.MLP(2, [3, 1, 1], seed=0)
    [y] = model([1, 2])
    for x in ((v for v in (1, 2)), np.array([1, 2]), (Value(1), 2)):
        assert [v.data for v in model(x)] == [y.data]


@pytest.mark.parametrize("model", [nn.Neuron(3), nn.Layer(3, 2), nn.MLP(3, [2, 1])], ids=repr)
@pytest.mark.parametrize("size", [2, 4])
def test_an_input_of_the_wrong_length_is_refused(model, size):
    with pytest.raises(ValueError, match=f"3 inputs, got {size}"):
        model([1] * size)


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: nn.Neuron(0), ValueError, "n_in must be at least 1, got 0"),
        (lambda: nn.Layer(2, 1.5), TypeError, "n_out must be a whole number, got 1.5"),
        (lambda: nn.MLP(2, []), ValueError, "at least 1 layer"),
        (lambda: nn.MLP(2, [3, 1], "Relu"), ValueError, "'relu'.*got 'Relu'"),
        (lambda: nn.MLP.from_layers([nn.Layer(2, 3), nn.Layer(4, 1)]), ValueError, "3.*takes 4"),
        (lambda: nn.Layer.from_weights([[1, 2], [3]]), ValueError, "row 1 has size 1"),
        (lambda: nn.Layer.from_weights([1, 2]), ValueError, r"\[\[1, 2\]\]"),
        (lambda: nn.Layer.from_weights([[1, 2]], [1, 2]), ValueError, "1 rows but b has 2"),
    ],
)
def test_a_bad_shape_is_named(build, error, message):
    with pytest.raises(error, match=message):
        build()


def test_a_very_wide_neuron():
    unit = nn.Neuron(5000, "linear")
    unit(range(5000)).backward()
    assert [w.grad for w in unit.w] == list(range(5000))
    assert repr(unit) == "Neuron(5000 -> 1, linear)"


def test_seeds_decide_the_weights():
    assert weights(nn.MLP(2, [3], seed=1)) == weights(nn.MLP(2, [3], seed=np.int64(1)))
    assert weights(nn.MLP(2, [3], seed=1)) != weights(nn.MLP(2, [3], seed=2))
    random.seed(5)
    first, second = weights(nn.MLP(2, [3])), weights(nn.MLP(2, [3]))
    random.seed(5)
    assert weights(nn.MLP(2, [3])) == first != second


@pytest.mark.parametrize("activation", ["tanh", "relu", "sigmoid"])
def test_the_signal_keeps_its_size_through_wide_layers(activation):
    x = np.random.default_rng(0).normal(size=100)
    outputs = nn.MLP(100, [100, 100, 100], activation, seed=0)(x)
    assert 0.3 < statistics.stdev(v.data for v in outputs) < 2


def test_an_activation_of_your_own():
    layer = nn.Layer.from_weights([[2]], activation=lambda z: z * z)
    assert layer([3])[0].data == 36
    assert repr(layer) == "Layer(1 -> 1, <lambda>, no bias)"


def test_a_layer_calls_its_neurons():
    class Doubling(nn.Neuron):
        def __call__(self, x):
            return 2 * super().__call__(x)

    layer = nn.Layer(1, 1)
    layer.neurons[0] = Doubling(1, "linear")
    layer.neurons[0].w[0].data, layer.output_meaning = 3.0, "numbers"
    assert nn.predict(layer, np.ones((200, 1))) == [6] * 200


@pytest.mark.parametrize("model", [nn.Neuron(2), nn.Layer(2, 2), nn.MLP(2, [2, 2])], ids=repr)
def test_setting_an_activation_is_never_ignored(model):
    with pytest.raises(AttributeError):
        model.activation = "relu"


def test_weights_know_their_unit():
    first, last = (layer.neurons[1] for layer in nn.MLP(2, [3, 2]).layers)
    assert first.w[0].unit == first.b.unit == ("layer 1", 1, "z1[1]", "h1[1]", "tanh")
    assert last.b.unit == ("layer 2", 1, "z2[1]", "z2[1]", "linear")


def test_pickles_of_release_0_1_open_and_train_on():
    # An MLP(2, [3, 2], seed=0) and its Adam after 3 epochs of XOR, and more in the same tuple.
    content = (Path(__file__).parent / "release-0.1.pickle").read_bytes()
    model, adam, history, table, sgd, z, loss = pickle.loads(content)
    twin = nn.MLP(2, [3, 2], seed=0)
    whole = nn.fit(twin, nn.xor.X, nn.xor.Y, epochs=6)
    rest = nn.fit(model, nn.xor.X, nn.xor.Y, optimizer=adam, epochs=3)
    assert history.loss + rest.loss == pytest.approx(whole.loss, rel=1e-12)
    table(1)[0].backward()
    sgd.step()
    assert table.weights == [[1], [1.5]]
    loss.backward()  # cross_entropy([z, 0], 0) + binary_cross_entropy(z, 1), at z = 0
    assert z.grad == -1


def test_pickles_of_release_0_2_open_and_train_on():
    # The same three, layers with other kinds of activation, and a neuron that keeps results.
    content = (Path(__file__).parent / "release-0.2.pickle").read_bytes()
    model, adam, history, curves, keeper = pickle.loads(content)
    twin = nn.MLP(2, [3, 2], seed=0)
    assert model.output_meaning == "logits"
    assert draw(model([1, 0])).source.count("h1[") == 3
    whole = nn.fit(twin, nn.xor.X, nn.xor.Y, epochs=6)
    rest = nn.fit(model, nn.xor.X, nn.xor.Y, optimizer=adam, epochs=3)
    assert history.loss + rest.loss == pytest.approx(whole.loss, rel=1e-12)
    expected = np.exp(np.cos(np.sin(0.75) / 2 + 0.25) / 2 + 0.25)
    assert nn.predict(curves, [[1]]) == [pytest.approx(expected)]
    (keeper.shares[0] * keeper.last).backward()  # 6 · softmax([b, 0])[0], at b = 0
    assert keeper.b.grad == 1.5


def test_pickles_of_release_0_3_open_and_train_on():
    # The same three in pickle's protocol 1, a neuron that keeps a softmax, and a layer of sines.
    content = (Path(__file__).parent / "release-0.3.pickle").read_bytes()
    model, adam, history, keeper, curve = pickle.loads(content)
    assert (model.output_meaning, model.input_columns) == ("logits", ["a", "b"])
    assert {type(x) for x in (model.output_meaning, keeper.b.kind, keeper.top.kind)} == {str}
    assert draw(model([1, 0])).source.count("h1[") == 3
    whole = nn.fit(nn.MLP(2, [3, 2], seed=0), nn.xor.X, nn.xor.Y, epochs=6)
    rest = nn.fit(model, nn.xor.X, nn.xor.Y, optimizer=adam, epochs=3)
    assert history.loss + rest.loss == pytest.approx(whole.loss, rel=1e-12)
    keeper.shares[0].backward()  # softmax([b, 0])[0], at b = 0
    assert keeper.b.grad == 0.25
    assert curve([-2])[0].data == np.sin(-2 * curve.weights[0][0])

    model, *_ = pickle.loads(content)  # its meaning was noted, so it is about these weights
    model.layers[-1] = nn.Layer(3, 2, "linear")
    with pytest.raises(ValueError, match="nothing says"):
        nn.predict(model, nn.xor.X)


@pytest.mark.parametrize("release", ["0.1", "0.2", "0.3"])
def test_a_pickle_opens_before_gradwalk_is_imported(release, python):
    path = Path(__file__).parent / f"release-{release}.pickle"
    code = (
        f"import pathlib, pickle; print(pickle.loads(pathlib.Path({str(path)!r}).read_bytes())[0])"
    )
    assert python("-c", code) == "MLP(Layer(2 -> 3, tanh), Layer(3 -> 2, linear))\n"


def test_parameters_are_labelled_like_the_matrices():
    labels = [p.label for p in nn.MLP(2, [1, 1]).parameters()]
    assert labels == ["W1[0][0]", "W1[0][1]", "b1[0]", "W2[0][0]", "b2[0]"]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_of_a_model_is_independent(clone):
    model = nn.MLP(2, [3, 1], seed=0)
    twin = clone(model)
    twin([1, 2])[0].backward()
    assert not any(p.grad for p in model.parameters())
    model([1, 2])[0].backward()
    assert [p.grad for p in twin.parameters()] == [p.grad for p in model.parameters()]
    assert repr(twin) == repr(model)


def test_a_row_of_a_table_gives_its_inputs_the_columns_names():
    pd = pytest.importorskip("pandas")
    layer = nn.Layer.from_weights([[2, 10]], activation="linear")
    for columns, labels in [(["mm", "g"], ["mm", "g"]), (None, ["", ""])]:
        [z] = layer(pd.DataFrame([[1, 3]], columns=columns).iloc[0])
        assert (z.data, [x.label for x in z.inputs[2:4]]) == (32, labels)
