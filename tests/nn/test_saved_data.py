"""`load` gives the model as `deepcopy` would have, and changes nothing but the model."""

import array
import builtins
import copy
import datetime
import enum
import json
import logging
import math
import random
import sys
import threading
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import nn
from engine import Value
from nn.xor import X, Y

FIXTURES = Path(__file__).parent / "models"


class Keeper(nn.Module):
    def __init__(self, **held):
        self.w = Value(1, kind="parameter")
        vars(self).update(held)


@dataclass(frozen=True)
class Config:
    lr: object


@dataclass(slots=True)
class Scaler:
    mean: object = 0.0
    log: object = field(default=None, repr=False)


class Vocabulary(dict):
    def __repr__(self):
        return f"Vocabulary({super().__repr__()}, {vars(self)})"


class Word(str):
    def __repr__(self):
        return f"Word({super().__repr__()})"


Range = namedtuple("Range", "low high")
Mode = enum.Enum("Mode", "TRAIN TEST")
Side = enum.Flag("Side", "LEFT RIGHT")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def reloaded(model, into, path):
    nn.save(model, path)
    json.loads(path.read_text(), parse_constant=pytest.fail)  # strict JSON has no NaN
    return nn.load(path, into=into)


def portrait(x, seen):
    """All that can be told of some data: its types, its content, and which parts are one object."""
    if type(x).__hash__ is None:
        if id(x) in seen:
            return f"the same as object {seen[id(x)]}"
        seen[id(x)] = len(seen)
    if isinstance(x, dict):
        inside = [(portrait(key, seen), portrait(item, seen)) for key, item in x.items()]
        return type(x), inside, getattr(x, "default_factory", None), getattr(x, "__dict__", None)
    if isinstance(x, (list, tuple, deque)):
        return type(x), [portrait(item, seen) for item in x], getattr(x, "maxlen", None)
    if isinstance(x, (set, frozenset)):
        return type(x), sorted(map(repr, x))
    if isinstance(x, (Config, Scaler, SimpleNamespace)):
        return type(x), portrait(x.lr if isinstance(x, Config) else x.mean, seen)
    if isinstance(x, np.ndarray):
        return x.dtype, x.shape, repr(x.tolist())
    if isinstance(x, (pd.Series, pd.Index)):
        return type(x), x.dtype, x.name, repr(x.tolist()), repr(getattr(x, "index", None))
    return type(x), repr(x)


KEYS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.integers(10**100, 10**101),
    st.floats(allow_nan=False),
    st.text(max_size=4),
    st.text(max_size=2).map(Word),
    st.binary(max_size=3),
    st.fractions(),
    st.dates(),
    st.sampled_from([Mode.TRAIN, Mode.TEST, Side.LEFT | Side.RIGHT]),
    st.tuples(st.integers(0, 3), st.text(max_size=1)),
)
DTYPES = st.sampled_from(["float64", "float32", "int8", "uint64", "bool", "U2", "complex128"])
SHAPES = arrays.array_shapes(min_dims=0, max_dims=2, min_side=0, max_side=3)
COLUMNS = st.one_of(
    st.lists(items, min_size=1, max_size=3)
    for items in (st.floats(), st.integers(-9, 9), st.sampled_from(["a", "b"]), st.booleans())
)
LEAVES = st.one_of(
    KEYS,
    st.floats(),
    st.complex_numbers(),
    st.decimals(allow_nan=False),
    st.datetimes(),
    st.timedeltas(),
    st.builds(range, st.integers(0, 9)),
    st.binary(max_size=3).map(bytearray),
    st.lists(st.floats(), max_size=3).map(lambda xs: array.array("d", xs)),
    st.sets(KEYS, max_size=3),
    st.frozensets(KEYS, max_size=3),
    st.lists(KEYS, max_size=4).map(Counter),
    arrays.arrays(DTYPES, SHAPES),
    DTYPES.map(np.dtype).flatmap(arrays.from_dtype),
    COLUMNS.map(pd.Series),
    COLUMNS.map(pd.Index),
)


def containers(inner):
    lists, dicts = st.lists(inner, max_size=3), st.dictionaries(KEYS, inner, max_size=3)
    return st.one_of(
        lists,
        lists.map(tuple),
        lists.map(lambda items: deque(items, maxlen=5)),
        dicts,
        dicts.map(OrderedDict),
        dicts.map(Vocabulary),
        dicts.map(lambda items: defaultdict(list, items)),
        st.builds(Range, inner, inner),
        st.builds(Config, inner),
        st.builds(Scaler, inner),
        st.builds(SimpleNamespace, mean=inner),
        inner.map(lambda x: [x, x]),  # one object in two places
    )


DATA = st.recursive(LEAVES, containers, max_leaves=6)
EXAMPLES = [Config(0), Scaler(), Vocabulary(), Word(), Range(0, 0), Mode.TEST, Side.LEFT]


@settings(max_examples=250)
@given(st.dictionaries(st.sampled_from("abc"), DATA, min_size=1), DATA)
def test_load_gives_what_deepcopy_gives(tmp_path_factory, held, other):
    model = Keeper(inner=Keeper(**held), **held)
    into = Keeper(inner=Keeper(c=other), a=other, classes=EXAMPLES)
    before = portrait(other, {})
    reloaded(model, into, tmp_path_factory.getbasetemp() / "property.json")

    def data(keeper):
        names = sorted(vars(keeper).keys() - {"w", "inner"})
        return [(name, getattr(each, name)) for each in (keeper, keeper.inner) for name in names]

    twin = copy.deepcopy(model)
    assert vars(into.inner).keys() == vars(twin.inner).keys()
    assert portrait(data(into), {}) == portrait(data(twin), {})
    assert portrait(other, {}) == before


def family():
    parent = {"name": "root", "children": []}
    parent["children"].append(OrderedDict(name="leaf", parent=parent))
    return parent


def tagged():
    words = Vocabulary(cat=0)
    words.unknown = "?"
    return words


DAYS = pd.date_range("2020-02-03", periods=2)


@pytest.mark.parametrize(
    "make",
    [
        lambda: "abc",
        lambda: True,
        lambda: None,
        lambda: [],
        lambda: Counter(a=2, b=1),
        lambda: {None: 1.5, "": 2},
        family,
        tagged,
        lambda: pd.Index(["mm", "g"], name="column"),
        lambda: pd.Series([0.5, 2], DAYS),
        lambda: pd.Series(DAYS.tz_localize("UTC")),
        lambda: pd.Series([1, None], dtype="Int64"),
        lambda: pd.Series(["b", "a"], dtype=pd.CategoricalDtype(["b", "a", "c"], ordered=True)),
        lambda: np.array(["2020-02-03", "NaT"], "datetime64[D]"),
        lambda: pd.Series(["b", "a", "b"]).unique(),
        lambda: pd.Categorical(["b", None], ["b", "a"]),
        lambda: [np.dtype("float32"), datetime.time(9, 30)],
        lambda: np.arange(6.0).reshape(2, 3).T,
        lambda: np.array([[1], "a", None], object),
        lambda: [Fraction(1, 3), Decimal("0.10"), datetime.date(2020, 2, 3), slice(2), -0.0],
        lambda: getattr(builtins, "frozendict", dict)(a=[1]),
    ],
)
def test_data_comes_back_with_its_type_and_content(make, path):
    into = Keeper(held=tagged() if make is tagged else "the new model's")
    assert portrait(reloaded(Keeper(held=make()), into, path).held, {}) == portrait(make(), {})


def test_a_table_keeps_its_dtypes_and_its_axes(path):
    table = pd.DataFrame({"kind": pd.Categorical(["a", "b"]), "day": DAYS, "mm": [1, 2]}, [7, 5])
    for held in (table, table.groupby("mm").agg({"day": ["min", "max"]}), table[[]]):
        pd.testing.assert_frame_equal(reloaded(Keeper(held=held), Keeper(), path).held, held)


def polars_series():
    return pytest.importorskip("polars").Series([1.0])


def deep_list():
    nested = []
    for _ in range(400):
        nested = [nested]
    return nested


def with_a_unit():
    series = pd.Series([1.0])
    series.attrs["unit"] = "mm"
    return series


@pytest.mark.parametrize(
    "make",
    [
        polars_series,
        lambda: Scaler([polars_series()]),
        lambda: np.ma.masked_equal([1, 2], 2),
        lambda: np.zeros(2, [("x", float)]),
        lambda: pd.Series(pd.period_range("2020", periods=2, freq="Y")),
        with_a_unit,
        lambda: {"a": 1}.keys(),
        deep_list,
    ],
)
def test_what_would_not_come_back_is_refused_by_name(make, path):
    with pytest.raises(ValueError, match=r"cannot save inner\.held.*in a list.*pickle"):
        nn.save(Keeper(inner=Keeper(held=make())), path)
    assert not path.exists()


def tools():
    return {
        "f": lambda x: x,
        "tanh": np.tanh,
        "log": logging.getLogger(f"model{random.random()}"),
        "folder": Path(str(random.random())),
        "rng": random.Random(),
        "generator": np.random.default_rng(),
        "lock": threading.Lock(),
        "rows": iter([1, 2]),
        "kind": Config,
    }


def test_code_and_tools_are_no_data(path):
    own = tools()
    saved = Keeper(**tools(), steps=[("scale", math.exp), 2.0], scaler=Scaler(3.0, tools()["log"]))
    into = Keeper(**own, steps=[("", math.sin), 0.0], scaler=Scaler(0.0, own["log"]))
    reloaded(saved, into, path)
    assert all(getattr(into, name) is tool for name, tool in own.items())
    assert into.steps == [("scale", math.sin), 2.0]
    assert (into.scaler.mean, into.scaler.log) == (3.0, own["log"])
    code = {name: x for name, x in own.items() if callable(x)}
    assert vars(reloaded(Keeper(**tools()), Keeper(**code), path)).keys() == {"w", *code}


def test_the_callers_config_and_a_shared_scaler_stay_as_they_were(path):
    config, scaler, scale = Config(lr=1e-4), Scaler(np.zeros(2)), Value(1).detach()
    other = Keeper(scaler=scaler)
    saved = Keeper(config=Config(lr=0.02), scaler=Scaler(np.ones(2)), scale=Value(2).detach())
    model = reloaded(saved, Keeper(config=config, scaler=scaler, scale=scale), path)
    assert (model.config.lr, model.scaler.mean.tolist(), model.scale.data) == (0.02, [1, 1], 2)
    assert (config.lr, other.scaler.mean.tolist(), scale.data) == (1e-4, [0, 0], 1)


def test_a_helper_that_the_model_has_no_place_for_is_refused(path):
    into = Keeper(scaler=None, count=1)
    with pytest.raises(ValueError, match=r"'scaler'.*a Scaler there.*into=model"):
        reloaded(Keeper(count=2, scaler=Scaler(3.0)), into, path)
    assert (into.scaler, into.count) == (None, 1)
    mlp = nn.MLP(2, [1])
    mlp.scaler = Scaler(3.0)
    with pytest.raises(ValueError, match=r"'scaler'.*into=model"):
        reloaded(mlp, None, path)


def test_a_fitted_pipeline_comes_back_into_an_unfitted_one(path):
    pipeline = pytest.importorskip("sklearn.pipeline")
    from sklearn.decomposition import PCA
    from sklearn.preprocessing import StandardScaler

    def make():
        return pipeline.make_pipeline(StandardScaler(), PCA(1))

    table = pd.DataFrame({"mm": [14, 13, 47, 45], "g": [2, 3, 14, 19]})
    fitted, unfitted = make().fit(table), make()
    model = reloaded(Keeper(scaler=fitted), Keeper(scaler=unfitted), path)
    np.testing.assert_array_equal(model.scaler.transform(table), fitted.transform(table))
    assert not hasattr(unfitted[0], "mean_")


def test_a_fitted_imputer_comes_back_into_an_unfitted_one(path):
    imputer = pytest.importorskip("sklearn.impute").SimpleImputer
    model = reloaded(Keeper(fill=imputer().fit([[1.0], [3.0]])), Keeper(fill=imputer()), path)
    assert model.fill.transform([[math.nan]]).tolist() == [[2]]


def test_a_numpy_polynomial_is_data(path):
    line = np.polynomial.Polynomial
    assert reloaded(Keeper(trend=line([1, 2])), Keeper(trend=line([0])), path).trend(3) == 7


class Shift:
    def __init__(self, mean):
        self.mean = mean

    def apply(self, x):
        return x - self.mean


def test_a_method_of_a_helper_follows_the_saved_helper(path):
    def make(k):
        shift, ids = Shift(k), {"cat": k}
        return Keeper(centre=shift.apply, shift=shift, ids=ids, id_of=ids.get, lone=Shift(k).apply)

    into = make(0)
    callers = into.shift
    model = reloaded(make(2), into, path)
    assert (model.centre(5), model.id_of("cat"), model.lone(5), callers.mean) == (3, 2, 3, 0)
    assert model.centre.__self__ is model.shift
    with pytest.raises(ValueError, match=r"'centre'.*the method 'apply'.*into=model"):
        reloaded(make(2), Keeper(centre=abs), path)


def test_an_activation_may_be_a_method_of_a_helper(path):
    saved, into = (nn.Layer(1, 2, Shift(k).apply, seed=k) for k in (2, 0))
    assert repr(reloaded(saved, into, path)([1])) == repr(saved([1]))


def test_a_vocabulary_that_numbers_its_own_words_goes_on_counting(path):
    def make(words):
        ids = defaultdict(None, {word: i for i, word in enumerate(words)})
        ids.default_factory = ids.__len__
        return Keeper(ids=ids)

    assert reloaded(make("abc"), make(""), path).ids["d"] == 3


def test_a_model_cannot_quietly_do_without_a_saved_function(path):
    for wrap in (lambda f: f, Shift):
        with pytest.raises(ValueError, match=r"'transform'.*a function there.*into=model"):
            reloaded(Keeper(transform=wrap(np.log1p)), Keeper(transform=wrap(None)), path)


@pytest.mark.parametrize("f", [lambda x: x, np.log1p, Config])
@pytest.mark.parametrize("part", [lambda model: model, lambda model: model.layers[0]])
def test_a_function_that_was_added_to_a_network_must_be_brought_along(part, f, path):
    saved, into = nn.MLP(2, [2], seed=0), nn.MLP(2, [2], seed=1)
    part(saved).prep = f
    for lacking in (None, into):
        with pytest.raises(ValueError, match=r"prep'.*a function there.*into=model"):
            reloaded(saved, lacking, path)
    part(into).prep = f
    nn.load(path, into=into)
    assert (part(into).prep, into.layers[0].weights) == (f, saved.layers[0].weights)


def test_so_must_a_function_in_a_helper(path):
    with pytest.raises(ValueError, match=r"'steps'.*a function there.*into=model"):
        reloaded(Keeper(steps=SimpleNamespace(f=abs)), Keeper(steps=SimpleNamespace()), path)


def test_a_helper_may_do_without_a_saved_logger(path):
    model = reloaded(Keeper(scaler=Scaler(3.0, tools()["log"])), Keeper(scaler=Scaler()), path)
    assert (model.scaler.mean, model.scaler.log) == (3, None)


def test_a_config_may_give_its_items_as_attributes(path):
    class Settings(dict):
        __getattr__ = dict.__getitem__

    assert reloaded(Keeper(c=Settings(lr=2)), Keeper(c=Settings(lr=1)), path).c.lr == 2


def test_what_gradwalk_itself_made_needs_no_counterpart(path):
    saved = Keeper(attention=nn.softmax([0, 0]))
    saved.optimizer = nn.SGD([saved.w], lr=0.25)
    saved.optimizer.zero_grad()
    model = reloaded(saved, Keeper(), path)
    assert model.attention[Value(1)].data == 0.5
    assert (model.optimizer.lr, model.optimizer.params) == (0.25, [model.w])


def test_a_stored_state_comes_back_over_whatever_stood_in_for_it(path):
    def make():
        first = [Value(0.5, kind="parameter")]
        return Keeper(first=first, h=first, c=[Value(0)] * 2)

    saved = make()
    saved.h, saved.c = [saved.w * 2], [saved.w * 3, saved.w * 4]
    model = reloaded(saved, make(), path)
    assert [v.data for v in (*model.first, *model.h, *model.c)] == [0.5, 2, 3, 4]


def test_an_inner_model_keeps_what_fit_noted(path):
    table, inner = pd.DataFrame(X, columns=["a", "b"]), nn.MLP(2, [8, 2], seed=0)
    nn.fit(inner, table, Y)
    model = reloaded(Keeper(inner=inner), Keeper(inner=nn.MLP(2, [8, 2])), path)
    assert (model.inner.input_columns, model.inner.output_meaning) == (["a", "b"], "logits")
    assert nn.predict(model.inner, table) == Y


def test_what_the_saved_model_lacked_is_gone_unless_the_class_is_another(path):
    class Scaled(nn.MLP):
        pass

    assert not hasattr(reloaded(Keeper(), Keeper(cache={1: 2}), path), "cache")
    into = Scaled(2, [1])
    into.scale = 2.0
    assert reloaded(nn.MLP(2, [1]), into, path).scale == 2


def test_a_models_own_optimizer_and_history_come_back_and_train_on(path):
    def make():
        model = nn.MLP(2, [3, 2], seed=0)
        model.optimizer = nn.Adam(model.parameters(), 0.1)
        return model

    model = make()
    model.history = nn.fit(model, X, Y, optimizer=model.optimizer, epochs=3)
    twin = reloaded(model, make(), path)
    assert twin.history == model.history
    first, second = (nn.fit(m, X, Y, optimizer=m.optimizer, epochs=3) for m in (model, twin))
    assert first == second


def test_a_second_name_for_a_part_names_the_same_part(path):
    def make(k):
        model = Keeper(heads=[nn.Layer(1, 1), nn.Layer(1, 1)])
        model.current, model.speed = model.heads[k], {model.w: k}
        return model

    model = reloaded(make(1), make(0), path)
    assert (model.current, model.speed) == (model.heads[1], {model.w: 1})


def test_a_frozen_layer_comes_back_frozen(path):
    model = nn.MLP(1, [1, 1], seed=0)
    unit = model.layers[0].neurons[0]
    unit.w, unit.b = [unit.w[0].detach()], unit.b.detach()
    assert repr(reloaded(model, None, path).parameters()) == repr(model.parameters())
    into = nn.MLP(1, [1, 1])
    weights = into.parameters()
    assert reloaded(model, into, path).parameters() == weights  # one that trains goes on training
    assert into([2])[0].data == model([2])[0].data


def test_ctrl_c_at_any_line_leaves_the_old_model_or_the_new(path):
    def make(seed):
        return Keeper(layer=nn.Layer(2, 2, seed=seed), mean=seed, **{f"only{seed}": 0})

    def numbers(model):
        return model.layer.weights, model.mean, sorted(vars(model))

    def load_until(line, model):
        lines = iter(range(line))

        def trace(frame, event, arg):
            if next(lines, None) is None:
                raise KeyboardInterrupt  # which also ends the tracing
            return trace

        earlier = sys.gettrace()
        sys.settrace(lambda f, *_: trace if f.f_globals["__name__"].startswith("nn.") else None)
        try:
            nn.load(path, into=model)
        except KeyboardInterrupt:
            return False
        finally:
            sys.settrace(earlier)
        return True

    nn.save(make(0), path)
    outcomes, line, is_done = [], 10, False  # by that line the file has been read and closed
    while not is_done:
        model, line = make(1), line + 1
        is_done = load_until(line, model)
        outcomes.append([numbers(make(1)), numbers(make(0))].index(numbers(model)))
    assert outcomes.count(0) > 100 and outcomes.count(1) > 10


def test_a_file_of_format_3_leaves_the_callers_helpers_alone():
    scaler = SimpleNamespace(mean=0.0, inner=[SimpleNamespace(std=1.0)])
    into = Keeper(scaler=scaler, counts=Counter(), names=pd.Index(["x"]), table=None)
    nn.load(FIXTURES / "format3-helpers.json", into=into)
    assert (into.scaler.mean, into.scaler.inner[0].std, into.seen) == (3.5, 2, {1, 2})
    assert (scaler.mean, scaler.inner[0].std) == (0, 1)
    assert repr(into.counts) == "Counter({'a': 2, 'b': 1})"
    pd.testing.assert_index_equal(into.names, pd.Index(["a", "b"]))
    pd.testing.assert_frame_equal(into.table, pd.DataFrame({"mm": [1.5, 2.0]}))
    with pytest.raises(ValueError, match=r"'scaler'.*into=model"):
        nn.load(FIXTURES / "format3-helpers.json", into=Keeper(scaler=None))


def test_a_file_of_format_3_fills_a_helper_that_passes_on_attributes_and_its_method():
    class Wrapper(Shift):
        def __getattr__(self, name):
            return getattr(self.inner[0], name)

    scaler = Wrapper(0.0)
    scaler.inner = [SimpleNamespace(std=1.0)]
    into = Keeper(centre=scaler.apply, scaler=scaler)
    nn.load(FIXTURES / "format3-helpers.json", into=into)
    assert (into.centre(4), into.scaler.std, scaler.mean) == (0.5, 2, 0)


def test_a_file_of_format_3_keeps_what_fit_noted():
    layer = nn.load(FIXTURES / "format3-layer.json")
    assert (layer.output_meaning, layer.input_columns) == ("logits", ["a", "b"])
    assert nn.predict(layer, X) == [1, 0, 0, 0]
    nn.fit(layer, X, [[5, 5]] * 4, loss=nn.mse, epochs=1)  # so it was noted, and not stated
    assert layer.output_meaning == "numbers"
