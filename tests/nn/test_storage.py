import contextlib
import json
import math
import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nn
from engine import Value, ops
from nn.support import blueprint, storage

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
        (lambda text: text.replace('"version": 1', '"version": 2'), "version 2.*upgrade"),
        (lambda text: text.replace("[0.0]", "[NaN]"), "finite number, got nan"),
        (lambda text: text.replace("[0.0]", f"[{'9' * 5000}]"), "finite number, got inf"),
        (lambda text: text.replace("[0.0]", "[true]"), "finite number, got a bool"),
        (lambda text: text.replace("[0.0]", "[0.0, 0.0]"), "1 rows but b has 2"),
        (lambda text: text.replace("tanh", "os.system"), "activation must be"),
        (lambda text: text.replace("tanh", "relu"), "activations are.*relu"),
        (lambda text: text.replace("[0.0]", "null"), r"neurons\[0\].b' is only in the model"),
        (lambda text: "[" * 200_000, "nested too deeply|not JSON"),
    ],
)
def test_a_bad_file_is_refused_and_the_model_untouched(damage, message, path):
    nn.save(nn.MLP(2, [2, 1], seed=0), path)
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
    for into in (None, Tagger()):
        with contextlib.suppress(ValueError):
            assert all(math.isfinite(p.data) for p in nn.load(path, into=into).parameters())
