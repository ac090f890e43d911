import contextlib
import enum
import json
import math
import os
import random
import threading
from collections import deque, namedtuple
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nn
from engine import Value, ops
from nn.files import blueprint, storage

FIXTURES = Path(__file__).parent / "models"


class Tagger(nn.Module):
    def __init__(self, seed=0, activation="tanh"):
        self.embed = nn.Embedding(2, 1, seed=seed)
        self.head = nn.MLP(1, [1, 1], activation, seed=seed)
        self.scale = Value(seed + 0.5)


def tied(seed):
    model = nn.MLP(2, [2, 2], seed=seed)
    model.layers[1].neurons[0].w = model.layers[0].neurons[0].w
    return model


def mixed(seed):
    layer = nn.Layer(2, 2, seed=seed)
    layer.neurons[1] = nn.Neuron(2, "relu", seed=seed)
    return layer


def weights(model):
    return [p.data.hex() for p in model.parameters()]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


@pytest.mark.parametrize(
    "make",
    [
        lambda seed: nn.MLP(3, [4, 2], "relu", seed=seed),
        lambda seed: nn.Layer(2, 3, "step", bias=False, seed=seed),
        lambda seed: nn.Neuron(2, "sigmoid", seed=seed),
        lambda seed: nn.Embedding(3, 2, seed=seed),
    ],
)
def test_a_model_comes_back_bit_for_bit(make, path):
    model = make(0)
    for p, extreme in zip(model.parameters(), (5e-324, -0.0, 1.7e308), strict=False):
        p.data = extreme
    nn.save(model, path)
    for loaded in (nn.load(path), nn.load(str(path), into=make(1))):
        assert (repr(loaded), weights(loaded)) == (repr(model), weights(model))
        assert repr(loaded.named_parameters()) == repr(model.named_parameters())


@pytest.mark.parametrize(
    "make", [Tagger, tied, mixed, lambda seed: nn.MLP(2, [2, 1], Value.sin, seed=seed)]
)
def test_what_a_file_cannot_describe_loads_into_a_model(make, path):
    nn.save(make(0), path)
    with pytest.raises(ValueError, match="into=model"):
        nn.load(path)
    target = make(1)
    assert nn.load(path, into=target) is target
    assert weights(target) == weights(make(0))


def test_files_of_format_1_open():
    xor = nn.load(FIXTURES / "format1-mlp.json")
    assert [xor(x)[0].data for x in nn.xor.X] == [0, 1, 1, 0]
    assert nn.load(FIXTURES / "format1-neuron.json")([2, 1]).data == math.tanh(0.5 * 2 - 0.25 + 1)
    assert nn.load(FIXTURES / "format1-embedding.json").weights == [[0.1, 0.2], [0.3, 0.4]]
    tagger = nn.load(FIXTURES / "format1-weights.json", into=Tagger())
    assert [p.data for p in tagger.parameters()] == [1, 2, 3, 4, 5, 6, 7]


def test_a_file_of_format_1_has_no_notes():
    model = nn.load(FIXTURES / "format1-mlp.json")
    assert (model.output_meaning, model.input_columns) == (None, None)


def test_files_of_format_2_open():
    xor, table = nn.load(FIXTURES / "format2-mlp.json"), pd.DataFrame(nn.xor.X, columns=["a", "b"])
    assert nn.predict(xor, table) == [0, 1, 1, 0]
    with pytest.raises(ValueError, match=r"'b', 'a'.*'a', 'b'"):
        nn.predict(xor, table[["b", "a"]])
    tagger = nn.load(FIXTURES / "format2-weights.json", into=Tagger(activation=Value.sin))
    assert [p.data for p in tagger.parameters()] == [1, 2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize("stated", [False, True])
def test_a_later_fit_changes_a_loaded_meaning_unless_it_was_stated(stated, path):
    model = nn.MLP(1, [1])
    nn.fit(model, [0, 1], [0, 1], loss=nn.binary_cross_entropy, epochs=1)
    if stated:
        model.output_meaning = "logits"
    nn.save(model, path)
    nn.fit(loaded := nn.load(path), [0, 1], [-1, 1], loss=nn.mse, epochs=1)
    assert loaded.output_meaning == ("logits" if stated else "numbers")


@pytest.mark.parametrize("activation", ["tanh", Value.sin])
def test_a_frozen_layer_is_saved_whole(activation, path):
    def frozen(seed):
        model = nn.MLP(2, [3, 1], activation, seed=seed)
        for unit in model.layers[0].neurons:
            unit.w, unit.b = [w.detach() for w in unit.w], unit.b.detach()
        return model

    nn.save(frozen(0), path)
    for target in (frozen(1), nn.MLP(2, [3, 1], activation)):
        assert nn.load(path, into=target)([1, 2])[0].data == frozen(0)([1, 2])[0].data


def test_a_weight_that_is_a_result_is_saved_too(path):
    class Halved(nn.Module):
        def __init__(self, w):
            self.w = Value(w) * 0.5

    nn.save(Halved(3), path)
    assert nn.load(path, into=Halved(8)).w.data == 1.5


def test_weights_in_a_helper_are_saved_if_listed_and_refused_if_not(path):
    class Hiding(nn.Module):
        def __init__(self, seed):
            self.helper = SimpleNamespace(layer=nn.Layer(1, 1, seed=seed))

    class Listing(Hiding):
        def parameters(self):
            return self.helper.layer.parameters()

    with pytest.raises(ValueError, match=r"helper\.layer"):
        nn.save(Hiding(0), path)
    nn.save(Listing(0), path)
    assert weights(nn.load(path, into=Listing(1))) == weights(Listing(0))


@pytest.mark.parametrize(
    ("saved", "other"),
    [
        (["relu", "linear", "linear"], ["relu", "relu", "linear"]),
        ([Value.sin], [Value.exp]),
        ([Value.log, "relu", "relu"], [Value.log, Value.log, "relu"]),
    ],
)
def test_other_activations_are_refused(saved, other, path):
    def stack(activations):
        return nn.MLP.from_layers(nn.Layer(2, 2, f) for f in activations)

    nn.save(model := stack(saved), path)
    with pytest.raises(ValueError, match="activations"):
        nn.load(path, into=stack(other))
    assert weights(nn.load(path, into=stack(saved))) == weights(model)


def test_an_activation_with_chance_or_weights_in_it_still_loads(path):
    def make(seed):
        rng, slope = random.Random(seed), Value(seed + 0.5)
        dropout = nn.Layer(1, 1, lambda z: z * (rng.random() > 0.1), seed=seed)
        model = nn.MLP.from_layers([dropout, nn.Layer(1, 1, lambda z: slope * z, seed=seed)])
        model.slope = slope
        return model

    nn.save(make(0), path)
    assert weights(nn.load(path, into=make(1))) == weights(make(0))


def test_a_file_of_format_1_knows_nothing_of_a_deque():
    model = nn.Module()
    model.queue, model.head = deque([nn.Layer(1, 1, "relu")]), nn.Layer(1, 1)
    nn.load(FIXTURES / "format1-deque.json", into=model)
    assert (model.head.weights, model.head.biases) == ([[2]], [3])


class Keeper(nn.Module):
    def __init__(self, **held):
        self.w = Value(1, kind="parameter")
        vars(self).update(held)


Order = enum.IntEnum("Order", "FIRST SECOND")
Range = namedtuple("Range", "low high")


def kept():
    return {
        "mean": 47.3,
        "count": 12,
        "best": -math.inf,
        "centres": np.array([[0.1, 0.2], [0.3, math.inf]], np.float32),
        "range": Range(-1.5, 2.5),
        "recent": deque([0.5, 0.25], maxlen=3),
        "stats": {"name": "kept", "mean": [0.5, 1.5], 3: 0.25},
        "mixed": [(Value(2), 0.75)],
        "mask": [Value(0), Value(2)],
        "last": [(Value(1) * 3).detach()] * 2,
        "scores": [("cat", 1.5)],
        "counts": {("a", 1): 2, 0.5: 3},
        "keep": np.array([True, False]),
        "gates": np.array([Value(4)]),
        "means": pd.Series([0.5, 2.0], ["mm", "g"]),
        "scaler": SimpleNamespace(mean=3.5, name="same"),
        "state": [0.0, 0.5],
    }


def new_keeper():
    held = {"range": Range(0, 0), "recent": deque(maxlen=3), "stats": {"stale": 1.0}}
    held |= {"scaler": SimpleNamespace(mean=0, name="same"), "state": [Value(1) * 2, Value(1) * 3]}
    return Keeper(mean=0, best=0.0, centres=None, mixed=[(Value(0), 0.0)], mask=None, **held)


def test_the_numbers_that_a_model_holds_come_back(path):
    nn.save(Keeper(**kept()), path)
    json.loads(path.read_text(), parse_constant=pytest.fail)
    for file in (path, FIXTURES / "format3-weights.json", FIXTURES / "format4-weights.json"):
        model = nn.load(file, into=new_keeper())
        assert {name: repr(getattr(model, name)) for name in kept()} == {
            k: repr(v) for k, v in kept().items()
        }


def test_what_was_shared_stays_so_and_the_users_data_is_left_alone(path):
    def make(rows):
        return Keeper(a=Keeper(centres=rows), b=Keeper(centres=rows), order=Order.FIRST)

    nn.save(make(np.ones(2)), path)
    model = nn.load(path, into=make(data := np.zeros(2)))
    assert model.a.centres is model.b.centres
    assert (model.a.centres.tolist(), data.tolist()) == ([1, 1], [0, 0])
    assert model.order is Order.FIRST


def sizes(n):
    return pd.DataFrame({"kind": ["a", "a"], "mm": [n, 0.5], "count": [n, 3]})


@pytest.mark.parametrize(
    "make",
    [
        lambda n: [SimpleNamespace(mean=n), SimpleNamespace(mean=n / 2)],
        lambda n: {"norm": (SimpleNamespace(mean=n),)},
        lambda n: SimpleNamespace(steps=[("scale", SimpleNamespace(mean=n))]),
        lambda n: {(n, 1)},
        lambda n: [frozenset([n]), {None, 1}],
        lambda n: ["the", "a"][:: 1 if n > 1 else -1],  # a vocabulary
        lambda n: sizes(n).assign(day=pd.Timestamp("2020-02-03")),
        lambda n: sizes(n).groupby("kind").agg(["mean", "std"]),
        lambda n: pd.Series([n, 0.5], pd.date_range("2020-02-03", periods=2).tolist()),
    ],
)
def test_state_comes_back_from_helpers_sets_and_tables(make, path):
    nn.save(Keeper(held=make(7)), path)
    assert repr(nn.load(path, into=Keeper(held=make(1))).held) == repr(make(7))


def test_a_helper_is_kept_though_a_longer_way_leads_to_it_first(path):
    def make(mean):
        norm = SimpleNamespace(mean=mean)
        return Keeper(trainer=SimpleNamespace(data=SimpleNamespace(norm=norm)), norm=norm)

    nn.save(make(7), path)
    assert nn.load(path, into=make(1)).norm.mean == 7


def test_a_weight_may_be_fixed_as_a_bare_number(path):
    def pruned(seed, number):
        model = nn.MLP(2, [2, 1], seed=seed)
        model.layers[0].neurons[0].w[1] = model.layers[0].neurons[1].b = number
        return nn.MLP.from_layers(model.layers)

    nn.save(model := pruned(0, 0.25), path)
    layer = nn.load(path, into=pruned(1, 0.0)).layers[0]
    assert (layer.weights[0][1], layer.biases) == (0.25, [0, 0.25])
    assert layer.weights == model.layers[0].weights


def test_a_number_on_a_plain_model_needs_no_into(path):
    model = nn.MLP(2, [1])
    model.score = 0.9
    nn.save(model, path)
    assert nn.load(path).score == 0.9


@pytest.mark.parametrize(
    "other",
    [
        Keeper(mean=1.0, ws=[Value(0)]),
        Keeper(mean=1.0, ws=[Value(0), Value(0), Value(0)]),
        Keeper(mean=abs, ws=[Value(0), Value(0)]),
        type("Other", (Keeper,), {})(mean=1.0),
    ],
)
def test_a_state_that_does_not_fit_changes_nothing(other, path):
    nn.save(Keeper(count=3, mean=2.0, ws=[Value(5), Value(6)]), path)
    before = repr(vars(other))
    with pytest.raises(ValueError, match=r"only in the|does not fit"):
        nn.load(path, into=other)
    assert repr(vars(other)) == before


def test_numbers_under_keys_that_json_cannot_hold_are_kept(path):
    Side = enum.Enum("Side", "LEFT RIGHT")
    saved, new, empty = (nn.Layer(1, 1, seed=0) for _ in range(3))
    saved.means = {Side.LEFT: 1.5, "both": 2.0, None: 2.5}
    new.means, empty.means = dict.fromkeys(saved.means, 0.0), {}
    nn.save(saved, path)
    assert nn.load(path, into=new).means == {Side.LEFT: 1.5, "both": 2.0, None: 2.5}
    with pytest.raises(ValueError, match="a Side there, and the model has none"):
        nn.load(path, into=empty)

    saved.means = dict(zip(np.array(["a", "b"]), np.arange(2), strict=True))
    nn.save(saved, path)
    assert nn.load(path).means == {"a": 0, "b": 1}


def test_a_key_with_a_part_that_json_cannot_hold_is_kept_whole(path):
    Side = enum.Enum("Side", "LEFT RIGHT")
    scores = {(0, Side.LEFT): 1.5, (0, Side.RIGHT): 2.5, (None, "start"): 3.5}
    nn.save(Keeper(scores=scores), path)
    blank = {(0, Side.LEFT): 0.0, (0, Side.RIGHT): 0.0}
    assert nn.load(path, into=Keeper(scores=blank)).scores == scores


def test_a_neuron_of_the_users_class_does_not_come_back_as_a_plain_one(path):
    class Doubled(nn.Neuron):
        def __call__(self, x):
            return 2 * super().__call__(x)

    def make(seed):
        layer = nn.Layer(1, 1)
        layer.neurons = [Doubled(1, seed=seed)]
        return layer

    nn.save(make(0), path)
    with pytest.raises(ValueError, match="into=model"):
        nn.load(path)
    assert nn.load(path, into=make(1))([1])[0].data == make(0)([1])[0].data


def test_a_misspelt_meaning_is_not_saved(path):
    model = nn.MLP(2, [1], seed=1)
    model.output_meaning = "odds"
    with pytest.raises(ValueError, match="output_meaning must be"):
        nn.save(model, path)


def test_neither_calls_a_models_code(path):
    model = nn.Layer(1, 1, lambda z: pytest.fail("it was called"), seed=0)
    nn.save(model, path)
    assert weights(nn.load(path, into=nn.Layer(1, 1, model.neurons[0].f))) == weights(model)


def test_a_model_is_saved_while_another_thread_fits_it(path, jit):
    if jit:
        pytest.importorskip("numba")
    model, stop = nn.MLP(2, [20, 2], seed=0), threading.Event()

    def train():
        while not stop.is_set():
            nn.fit(model, nn.xor.X, nn.xor.Y, epochs=5, jit=jit)

    with ThreadPoolExecutor() as pool:
        training = pool.submit(train)
        try:
            for _ in range(30):
                nn.save(model, path)
                assert repr(nn.load(path)) == repr(model)
        finally:
            stop.set()
        training.result()


def test_a_read_only_file_is_left_alone(path):
    path.write_text("old")
    path.chmod(0o444)
    with pytest.raises(PermissionError, match=r"read-only.*model\.json"):
        nn.save(nn.MLP(2, [1]), path)
    assert path.read_text() == "old"


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_left_alone(path):
    os.mkfifo(path)
    with pytest.raises(OSError, match="regular file"):
        nn.save(nn.MLP(2, [1]), path)
    assert path.is_fifo()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_by_an_editor_opens(encoding, path):
    document = json.loads(
        (FIXTURES / "format1-mlp.json").read_text(), parse_float=lambda s: int(float(s))
    )
    path.write_text(json.dumps(document, indent="\t", sort_keys=True), encoding, newline="\r\n")
    assert weights(nn.load(path)) == weights(nn.load(FIXTURES / "format1-mlp.json"))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-40], "cut short"),
        (lambda text: "", "not JSON"),
        (lambda text: '{"weights": []}', "not a model file"),
        (lambda text: text.replace('"version": 4', '"version": 5'), "version 5.*upgrade"),
        (lambda text: text.replace("[0.0]", "[NaN]"), "finite number, got nan"),
        (lambda text: text.replace("[0.0]", f"[{'9' * 5000}]"), "finite number, got inf"),
        (lambda text: text.replace("[0.0]", "[true]"), "finite number, got a bool"),
        (lambda text: text.replace("[0.0]", "[0.0, 0.0]"), "1 rows but b has 2"),
        (lambda text: text.replace("tanh", "os.system"), "activation must be"),
        (lambda text: text.replace("tanh", "relu"), "activations are.*relu"),
        (lambda text: text.replace("[0.0]", "null"), r"neurons\[0\].b' is only in the model"),
        (lambda text: text.replace('"logits"', '"odds"'), "meaning. must be one of"),
        (lambda text: text.replace('"shared"', '"other"'), "shared. is missing"),
        (lambda text: "[" * 200_000, "nested too deeply|not JSON"),
    ],
)
def test_a_bad_file_is_refused_and_the_model_untouched(damage, message, path):
    saved = nn.MLP(2, [2, 1], seed=0)
    still = nn.SGD(saved.parameters(), lr=0)
    nn.fit(saved, [[0, 0]], [0], loss=nn.binary_cross_entropy, optimizer=still, epochs=1)
    nn.save(saved, path)
    path.write_text(damage(path.read_text()))
    model = nn.MLP(2, [2, 1], seed=1)
    with pytest.raises(ValueError, match=f"model.json.*({message})"):
        nn.load(path, into=model)
    assert weights(model) == weights(nn.MLP(2, [2, 1], seed=1))


@pytest.mark.parametrize("other", [Tagger(1, "relu"), nn.MLP(1, [1])], ids=repr)
def test_weights_do_not_load_into_another_design(other):
    with pytest.raises(ValueError, match=r"activations|only in the"):
        nn.load(FIXTURES / "format1-weights.json", into=other)


@pytest.mark.parametrize(
    ("module", "limit"), [(storage, "MOST_BYTES"), (blueprint, "MOST_PARAMETERS")]
)
def test_past_a_limit_nothing_is_built_or_written(module, limit, monkeypatch, path):
    model = nn.MLP(2, [2, 1])
    monkeypatch.setattr(module, limit, 5)
    with pytest.raises(ValueError, match="limit"):
        nn.save(model, path)
    monkeypatch.setattr(Value, "__init__", lambda *_, **__: pytest.fail("made a Value"))
    with pytest.raises(ValueError, match="limit"):
        nn.load(FIXTURES / "format1-mlp.json")
    assert not path.exists()


def test_an_op_as_activation_must_match_by_name(path):
    nn.save(nn.Layer(1, 1, ops.SIN), path)
    with pytest.raises(ValueError, match=r"sin.*cos"):
        nn.load(path, into=nn.Layer(1, 1, ops.COS))


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    path.write_text("old")
    model = nn.MLP(2, [1])
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        nn.save(model, path)
    model.parameters()[0].data = math.nan
    with pytest.raises(ValueError, match=r"w\[0\] is nan"):
        nn.save(model, path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


WORDS = st.sampled_from(["MLP", "Layer", "Neuron", "Embedding", "weights", "type", "tanh", ""])
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)


def places(node):
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    return [place for key in keys for place in [(node, key), *places(node[key])]]


@settings(max_examples=600)
@given(st.sampled_from(sorted(FIXTURES.iterdir())), st.data())
def test_any_damage_gives_a_model_or_a_value_error(tmp_path_factory, fixture, data):
    document = json.loads(fixture.read_text())
    holder, key = data.draw(st.sampled_from(places(document)))
    if data.draw(st.booleans()):
        holder[key] = data.draw(JSON)
    else:
        del holder[key]
    path = tmp_path_factory.getbasetemp() / "damaged.json"
    path.write_text(json.dumps(document))
    for into in (None, Tagger(), Tagger(activation=Value.sin), new_keeper()):
        with contextlib.suppress(ValueError):
            assert all(math.isfinite(p.data) for p in nn.load(path, into=into).parameters())
