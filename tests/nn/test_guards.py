"""`fit` refuses what would go wrong silently, and lets good programs through."""

from collections import deque
from datetime import date
from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import nn
from engine import Op, Value, grad, jacobian, value_and_grad
from nn.xor import X, Y


class Model(nn.Module):
    """A small network after `front(self, x)`, with any other attributes."""

    def __init__(self, front=lambda self, x: x, **attributes):
        self.head, self.front = nn.MLP(2, [4, 2], seed=0), front
        vars(self).update(attributes)

    def __call__(self, x):
        return self.head(self.front(self, x))


def test_columns_in_another_order_are_named(jit):
    table, model = pd.DataFrame(X, columns=["height", "width"]), nn.MLP(2, [2])
    swapped = table[["width", "height"]]
    nn.fit(model, table, Y, epochs=1, jit=jit)
    for use in (
        lambda: nn.predict(model, swapped, jit=jit),
        lambda: nn.accuracy(model, swapped, Y),
        lambda: nn.fit(model, swapped, Y, jit=jit),
        lambda: nn.fit(nn.MLP(2, [2]), table, Y, validation=(swapped, Y), jit=jit),
        lambda: nn.plot.decision_boundary(model, swapped, Y),
    ):
        with pytest.raises(ValueError, match=r"'width', 'height'.*'height', 'width'"):
            use()
    assert nn.predict(model, X) == nn.predict(model, table) == nn.predict(model, pd.DataFrame(X))


def test_each_call_gets_a_fresh_row(jit):
    def in_place(self, x):
        x[0] /= 100
        return x

    rows = [[100 * a, b] for a, b in X]
    expected = nn.fit(Model(), X, Y, epochs=5).loss
    assert nn.fit(Model(in_place), rows, Y, epochs=5, jit=jit).loss == pytest.approx(expected)


DAYS = np.array(X, "datetime64[ns]")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (np.ma.masked_equal([[0, 0], [0, -999], [1, 0], [1, 1]], -999), "row 1, column 1.*masked"),
        (DAYS, "datetime64"),
        (DAYS - DAYS, "timedelta64"),
        (list(DAYS), "datetime64"),
        ([list(row) for row in DAYS], "datetime64"),
        (pd.DataFrame(DAYS), "datetime64"),
        (pl.DataFrame({"day": [date(2020, 1, 1)] * 4, "x": [0.5] * 4}), "row 0.*'day'.*date"),
        (pa.table({"day": [date(2020, 1, 1)] * 4, "x": [0.5] * 4}), "row 0.*'day'.*date"),
        (pa.table({"a": [1, None, 1, 1], "x": [0.5] * 4}), "row 1.*'a'.*None"),
    ],
)
def test_hidden_entries_and_dates_are_refused(rows, message, jit):
    with pytest.raises((TypeError, ValueError), match=message):
        nn.fit(Model(), rows, Y, jit=jit)
    with pytest.raises((TypeError, ValueError), match=message):
        nn.predict(Model(), rows, jit=jit)


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table])
def test_tables_of_polars_and_arrow_are_read_with_their_names(make, jit):
    columns, model = {"a": [False, False, True, True], "b": [0, 1, 0, 1], "y": Y}, Model()
    table = make(columns)
    history = nn.fit(model, table.select(["a", "b"]), table["y"], epochs=5, jit=jit)
    assert history.loss == pytest.approx(nn.fit(Model(), X, Y, epochs=5).loss)
    with pytest.raises(ValueError, match=r"'b', 'a'.*'a', 'b'"):
        nn.predict(model, table.select(["b", "a"]), jit=jit)


@pytest.mark.parametrize("make", [pa.array, lambda y: pa.chunked_array([y]), pl.Series])
def test_targets_may_be_a_column_of_booleans(make, jit):
    history = nn.fit(Model(), X, make([bool(t) for t in Y]), epochs=5, jit=jit)
    assert history.loss == pytest.approx(nn.fit(Model(), X, Y, epochs=5).loss)


def test_sentences_of_different_lengths():
    def read(self, words):
        state = [0, 0]
        for word in words:
            state = self.cell([*self.embed(word), *state])
        return state

    model = Model(read, embed=nn.Embedding(3, 2, seed=0), cell=nn.Layer(4, 2, seed=0))
    sentences, y = [[0], [1, 2], [0, 2, 2], [1]], [0, 1, 0, 1]
    nn.fit(model, sentences, y)
    assert nn.predict(model, sentences) == y
    with pytest.raises(ValueError, match=r"row 1 has size 2.*pad"):
        nn.fit(model, sentences, y, jit=True)


def test_a_loss_that_calls_backward_is_pointed_to_grad(jit):
    model = nn.MLP(1, [3, 1], seed=0)

    def loss(outputs, t):
        [y] = model([x := Value(t)])
        y.backward()
        model.zero_grad()
        return (x.grad + outputs[0]) ** 2

    with pytest.raises(ValueError, match=r"backward\(\).*engine\.grad"):
        nn.fit(model, [0.5, 1], [0.5, 1], loss=loss, jit=jit)


def test_a_derivative_inside_a_loss_trains(jit):
    model, ts = nn.MLP(1, [6, 1], seed=0), np.linspace(0, 2, 9)

    def loss(outputs, t):  # y′ = −y, and y(0) = 1
        return (grad(lambda t: model([t])[0])(t) + outputs[0]) ** 2 + (model([0])[0] - 1) ** 2

    nn.fit(model, ts, ts, loss=loss, epochs=300, jit=jit)
    assert [model([t])[0].data for t in ts] == pytest.approx(np.exp(-ts), abs=0.03)


@pytest.mark.parametrize("where", ["loss", "model"])
@pytest.mark.parametrize("slope", [jacobian, lambda f: lambda x: value_and_grad(f)(x)[1]])
def test_so_do_those_that_give_floats_elsewhere(slope, where, jit):
    class Solution(nn.MLP):  # of u′ = cos x, with u(0) = 0
        def u(self, x):
            return x * super().__call__([x])[0]

        def __call__(self, x):
            return slope(self.u)(x) if where == "model" else self.u(x)

    def loss(output, target):
        x, cosine = target
        return ((output if where == "model" else slope(model.u)(x)) - cosine) ** 2

    def on_epoch(history):
        assert type(slope(model.u)(0.5)) is float

    model, xs = Solution(1, [4, 1], seed=0), np.linspace(0, 1, 6)
    y = np.c_[xs, np.cos(xs)]
    nn.fit(model, xs, y, loss=loss, epochs=2, validation=(xs, y), on_epoch=on_epoch, jit=jit)
    assert nn.diagnose(model, xs, y, loss=loss).findings == []
    nn.fit(model, xs, y, loss=loss, epochs=200, jit=jit)
    assert model.u(1.0).data == pytest.approx(np.sin(1), abs=0.005)
    assert nn.playground(model, xs, y, loss=loss).name == "playground"


def test_one_that_needs_no_weight_still_gives_floats_there():
    def loss(outputs, t):
        return nn.mse(outputs, float(jacobian(lambda x: x * x)(t)))

    line = nn.Layer(1, 1, "linear", bias=False)
    nn.fit(line, [1, 2], [1, 2], loss=loss, optimizer=nn.SGD(line.parameters(), 0.1))
    assert line.weights == [[pytest.approx(2)]]


def test_a_teacher_may_be_used_and_no_gradient_is_left_behind(jit):
    teacher, student = nn.MLP(2, [2], seed=1), nn.MLP(2, [2], seed=2)
    optimizer = nn.SGD(student.layers[0].neurons[0].parameters(), 0.1)
    options = {"loss": lambda z, x: nn.mse(z, teacher(x)), "optimizer": optimizer, "jit": jit}
    history = nn.fit(student, X, X, epochs=5, **options)
    assert history.loss[-1] < history.loss[0]
    assert not any(p.grad for p in student.parameters() + teacher.parameters())


GLOBAL = Value(0.7)


def hidden_weights():
    layer, w = nn.Layer(2, 2, seed=0), Value(0.3)

    class Shared(Model):
        lower = layer

    helper = SimpleNamespace(layer=layer, w=w)
    return [
        (Model(lambda self, x: self.helper.layer(x), helper=helper), r"helper\.layer\.neurons"),
        (Model(lambda self, x: [self.helper.w * x[0], 1], helper=helper), r"helper\.w"),
        (Model(lambda self, x: layer(x)), r"front\.layer"),
        (Model(lambda self, x: [w * x[0], 1]), r"front\.w"),
        (Model(lambda self, x: [GLOBAL * x[0], 1]), r"Value\(data=0.7"),
        (Shared(lambda self, x: self.lower(x)), r"lower\.neurons"),
        (Model(lambda self, x: nn.Layer(2, 2)(x)), r"W\[0\]\[0\]"),
        (Model(lambda self, x: [self.w[0] * x[0], 1], w=[Value(1) * 0.5]), r"w\[0\] is a result"),
    ]


@pytest.mark.parametrize(("model", "name"), hidden_weights(), ids=lambda x: str(x)[:20])
def test_a_weight_that_would_not_be_trained_is_named(model, name, jit):
    with pytest.raises(ValueError, match=f"{name}.*neither trained nor saved"):
        nn.fit(model, X, Y, jit=jit)


SCALE, PRETRAINED = Value(2).detach(), nn.Layer(2, 2, seed=3)


def caching(self, x):
    self.x = [Value(number) for number in x]
    self.feature = self.x[0] * self.x[1]
    return [self.x[0] + self.x[1], self.feature]


def remembering(self, x):
    state = 0.01 * self.state + self.gain * x[0]
    self.state = state.detach()
    return [state, x[1]]


@pytest.mark.parametrize(
    "model",
    [
        Model(lambda self, x: self.queue[0](x), queue=deque([nn.Layer(2, 2, seed=0)])),
        Model(lambda self, x: [SCALE * x[0], x[1]]),
        Model(lambda self, x: [self.k * x[0], x[1]], k=Value(2, kind="constant")),
        Model(lambda self, x: [h.detach() for h in PRETRAINED(x)]),
        Model(caching),
        Model(remembering, state=0.0, gain=Value(1)),
    ],
    ids=["deque", "global constant", "held constant", "frozen", "cache", "state"],
)
def test_good_programs_train_and_train_again(model):
    first, second = (nn.fit(model, X, Y, epochs=10).loss for _ in range(2))
    assert second[-1] < first[0]
    assert SCALE.data == 2


@pytest.mark.parametrize("kind", ["input", "parameter"])
def test_a_weight_that_only_the_optimizer_holds_trains_and_is_never_left_unsaved(
    kind, jit, tmp_path
):
    w = Value(1, kind=kind)
    model = Model(lambda self, x: [w * x[0], x[1]])
    nn.fit(model, X, Y, optimizer=nn.SGD([w, *model.parameters()], 0.1), epochs=3, jit=jit)
    assert w.data != 1
    with pytest.raises(ValueError, match=r"cannot save front\.w"):
        nn.save(model, tmp_path / "model.json")
    model.w = w
    nn.save(model, tmp_path / "model.json")
    assert nn.load(tmp_path / "model.json", into=Model(w=Value(0))).w.data == w.data


def test_a_file_that_on_epoch_saves_does_not_lack_a_weight_outside_the_model(jit, tmp_path):
    w = Value(1)
    model = Model(lambda self, x: [w * x[0], x[1]])
    options = {"optimizer": nn.SGD([w, *model.parameters()], 0.1), "epochs": 1, "jit": jit}
    with pytest.raises(ValueError, match=r"cannot save front\.w"):
        nn.fit(model, X, Y, on_epoch=lambda _: nn.save(model, tmp_path / "model.json"), **options)


@pytest.mark.parametrize("row", [0, 11, 19])
def test_a_parameter_that_only_the_loss_uses_moves_only_if_the_optimizer_holds_it(row, jit):
    t, model = Value(1, "t", kind="parameter"), nn.MLP(1, [2], seed=0)
    xs, y = np.linspace(-1, 1, 20), np.arange(20) == row
    loss = scaled_for_class_1(t)
    nn.fit(model, xs, y, loss=loss, epochs=2, jit=jit)
    assert (t.data, t.grad) == (1, 0)
    # Held by it, the parameter trains, even beside a unit that is held fixed.
    optimizer = nn.SGD([t, *model.layers[0].neurons[0].parameters()], 0.1)
    nn.fit(model, xs, y, loss=loss, optimizer=optimizer, epochs=2, jit=jit)
    assert t.data != 1


@pytest.mark.parametrize("row", range(20))
def test_a_weight_outside_the_model_is_refused_whichever_row_uses_it(row):
    model = Model(lambda self, x: [GLOBAL * x[0] if x[0] == row else x[0], 1])
    with pytest.raises(ValueError, match=rf"row {row}: .*neither trained nor saved"):
        nn.fit(model, [[i] for i in range(20)], [0, 1] * 10, batch_size=4, epochs=1)


@pytest.mark.parametrize("size", [1, 4])
def test_an_optimizer_whose_weights_have_left_the_model_is_refused(size, jit):
    model = nn.MLP(2, [3, 2], seed=0)
    optimizer = nn.SGD(model.parameters(), 0.1)
    model.layers[-1] = nn.Layer(3, 2, "linear")
    before = repr(model.parameters())
    with pytest.raises(ValueError, match=r"8 weights that have left the model.*new optimizer"):
        nn.fit(model, X, Y, optimizer=optimizer, batch_size=size, jit=jit)
    assert repr(model.parameters()) == before
    model = Model(lambda self, x: [self.w * x[0], x[1]], w=Value(1))
    optimizer, model.w = nn.SGD(model.parameters(), 0.1), Value(2)
    with pytest.raises(ValueError, match="left the model"):
        nn.fit(model, X, Y, optimizer=optimizer, jit=jit)


def test_a_head_that_the_optimizer_does_not_hold_stays_fixed(jit):
    older, model = nn.Layer(3, 2, "linear", seed=1), nn.MLP(2, [3, 2], seed=0)
    optimizer = nn.SGD(model.parameters(), 0.1)
    twin = nn.MLP.from_layers([model.layers[0], older])  # a second head, which is held fixed
    fixed = older.weights
    history = nn.fit(twin, X, Y, optimizer=optimizer, epochs=3, jit=jit)
    assert (older.weights, history.loss[-1] < history.loss[0]) == (fixed, True)


def test_weights_made_during_the_run_are_refused(jit):
    def lazy(self, x):
        self.late = self.late or [Value(0.1)]
        return [self.late[0] * x[0], self.b]

    with pytest.raises(ValueError, match=r"late\[0\], which was made after fit began"):
        nn.fit(Model(lazy, late=[], b=Value(0)), X, Y, jit=jit)

    model = nn.MLP(2, [3, 2], seed=0)

    def replace(history):
        model.layers[1] = nn.Layer(3, 2, "linear")

    with pytest.raises(ValueError, match="made after fit began"):
        nn.fit(model, X, Y, on_epoch=replace, jit=jit)


def test_a_fault_on_a_later_row_is_seen():
    def loss(outputs, target):
        if target == 1:
            outputs[0].backward()
        return nn.cross_entropy(outputs, target)

    with pytest.raises(ValueError, match=r"row 1.*calls backward"):
        nn.fit(nn.MLP(2, [2]), X, Y, loss=loss)
    with pytest.raises(ValueError, match=r"row 2.*nor saved"):
        nn.fit(
            Model(lambda self, x: PRETRAINED(x) if x == [1, 0] else [self.b, 0], b=Value(0)), X, Y
        )


def test_rows_that_carry_their_names_are_checked_too():
    table, model = pd.DataFrame(X, columns=["h", "w"]), nn.MLP(2, [2])
    nn.fit(model, table, Y, epochs=1)
    swapped = table[["w", "h"]]
    for rows in (swapped.itertuples(index=False), [row for _, row in swapped.iterrows()]):
        with pytest.raises(ValueError, match="columns"):
            nn.predict(model, rows)


def test_an_object_with_its_own_parameters_method_trains():
    class Bare:
        __slots__ = ("head",)

        def parameters(self):
            return self.head.parameters()

        def __call__(self, x):
            return self.head(PRETRAINED(x))

    model = Bare()
    model.head = nn.Layer(2, 2, "linear", seed=0)
    losses = nn.fit(model, X, [0, 0, 1, 1]).loss
    assert losses[-1] < losses[0]


class Yielding(nn.MLP):
    def __call__(self, x):
        yield from super().__call__(x)


def last_against_the_rest(outputs, target):
    return nn.binary_cross_entropy(outputs.pop() - outputs[0], target)


def test_a_model_may_yield_its_outputs_and_the_loss_may_change_their_list(jit):
    found, expected = (
        nn.fit(kind(2, [3, 2], seed=0), X, Y, loss=loss, epochs=3, jit=jit).loss
        for kind, loss in ((Yielding, last_against_the_rest), (nn.MLP, nn.cross_entropy))
    )
    assert found == pytest.approx(expected)
    page = nn.playground(Yielding(2, [3, 2]), X, Y, loss=last_against_the_rest).page
    assert page["lab"]["models"][0]["classes"] == 2


def scaled_for_class_1(t):
    return lambda zs, target: nn.cross_entropy([z * t for z in zs] if target else zs, target)


def test_a_page_refuses_what_fit_would():
    model = nn.MLP(2, [3, 2])
    optimizer = nn.SGD(model.parameters(), 0.1)
    model.layers[-1] = nn.Layer(3, 2, "linear")
    with pytest.raises(ValueError, match="left the model"):
        nn.playground(model, X, Y, optimizer=optimizer)


def test_a_loss_may_make_a_fixed_value_at_its_first_call(jit):
    def doubling():
        two = cache(lambda: Value(2))
        return lambda zs, target: two() * nn.cross_entropy(zs, target)

    [loss] = nn.fit(nn.MLP(2, [2], seed=0), X, Y, epochs=1).loss
    history = nn.fit(nn.MLP(2, [2], seed=0), X, Y, loss=doubling(), epochs=1, jit=jit)
    assert history.loss == pytest.approx([2 * loss])
    assert nn.playground(nn.MLP(2, [2]), X, Y, loss=doubling()).name == "playground"


@pytest.mark.parametrize("forward", [np.tanh, lambda x: np.float32(x), lambda x: max(x, 0)])
def test_an_op_may_give_any_kind_of_number(forward):
    op = Op("own", forward, lambda x, out: 1)
    plain, native = (
        nn.fit(nn.Layer(2, 2, op, seed=0), X, Y, epochs=3, jit=jit).loss for jit in (False, True)
    )
    assert native == pytest.approx(plain)


def test_a_neurons_weight_may_be_fixed_as_a_float():
    model = nn.Layer.from_weights([[1, 1]], [0], "linear")
    model.neurons[0].w[0], model.neurons[0].b = 2.0, 1.0
    y = [2 * a + 3 * b + 1 for a, b in X]
    nn.fit(model, X, y, loss=nn.mse, optimizer=nn.SGD(model.parameters(), 0.5))
    assert nn.predict(model, X) == pytest.approx(y)


def test_a_model_may_keep_its_notes_in_slots():
    class Slotted(nn.MLP):
        __slots__ = ("output_meaning",)

    nn.fit(model := Slotted(2, [8, 2], seed=0), X, Y)
    assert nn.predict(model, X) == Y
