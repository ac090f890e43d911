"""The page's trainer, in Node: its runs and its settings."""

import math

import pytest
from pytest import approx

import nn
from engine import Value
from nn.xor import X, Y
from tests.node import on_state
from tests.pages import Line, mean_loss, ring

XS = [[x / 10] for x in range(-20, 21)]
PLANE = [[a, b] for a in range(-5, 6) for b in range(-5, 6)]


def weights_of(model):
    return approx([p.data for p in model.parameters()], rel=1e-9, abs=1e-12)


def xor(sizes=(4, 2), activation="tanh", **options):
    return nn.playground(nn.MLP(2, sizes, activation, seed=0), X, Y, **options)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("plain descent", lambda params: nn.SGD(params, 0.05, weight_decay=0.02)),
        ("momentum", lambda params: nn.SGD(params, 0.05, momentum=0.9, weight_decay=0.02)),
        ("Adam", lambda params: nn.Adam(params, 0.05, weight_decay=0.02)),
    ],
)
def test_settings_chosen_in_the_page_train_as_fit_does(name, make):
    model, rows = nn.MLP(2, [4, 2], seed=0), ring(20)
    script = f"""train(7);
        state.set({{ optimizer: "{name}", rate: "0.05", batch: "6", decay: "0.02" }});
        train(40); return weights()"""
    found = on_state(nn.playground(model, *rows, seed=3), script)
    nn.fit(model, *rows, optimizer=make(model.parameters()), epochs=10, batch_size=6, seed=3)
    assert found == weights_of(model)


def test_a_used_optimizer_goes_on_where_it_was_and_moves_only_its_own():
    model = nn.MLP(2, [4, 2], seed=0)
    model.unused = Value(2, kind="parameter")
    optimizer = nn.Adam([model.unused, *model.layers[1].parameters()], 0.1, weight_decay=0.1)
    nn.fit(model, X, Y, optimizer=optimizer, epochs=5)
    found = on_state(nn.playground(model, X, Y, optimizer=optimizer), "train(9); return weights()")
    nn.fit(model, X, Y, optimizer=optimizer, epochs=9)
    assert found == weights_of(model)


@pytest.mark.parametrize(
    ("sizes", "X", "y"),
    [
        ([6, 1], XS, [x * x for [x] in XS]),
        ([1], PLANE, [2 * a - b + 1 for a, b in PLANE]),
        ([1], [[1000 * x] for [x] in XS], [3000 * x for [x] in XS]),
    ],
    ids=["x²", "plane", "thousands"],
)
def test_the_default_rate_descends(sizes, X, y):
    stepper = nn.playground(nn.MLP(len(X[0]), sizes, seed=0), X, y, loss=nn.mse)
    losses = on_state(stepper, "return train(500).losses")
    assert len(losses) == 501 and max(losses) == losses[0] > 50 * losses[-1]


def test_the_default_rate_is_a_half_where_that_works_and_a_given_one_is_kept():
    assert [on_state(xor(lr=lr), "return state.optimizer.rate") for lr in (None, 50)] == [0.5, 50]


def test_a_smaller_rate_starts_a_ruined_run_again_but_carries_a_sound_one_on():
    model, y = Line(), [3 * x for [x] in XS]
    xs = [x for [x] in XS]
    script = """const { problem } = train(1000);
        state.set({ rate: "0.1" }); train(5);
        state.set({ rate: "0.2" }); train(5);
        return [problem, weights(), state.run.facts]"""
    problem, found, facts = on_state(nn.playground(model, xs, y, loss=nn.mse, lr=9), script)
    for lr in (0.1, 0.2):
        nn.fit(model, xs, y, loss=nn.mse, optimizer=nn.SGD(model.parameters(), lr), epochs=5)
    assert "Training stopped" in problem and found == weights_of(model) and "η 0.1 → 0.2" in facts


def test_new_weights_are_spread_as_a_new_layers_are_times_the_scale():
    def spread(numbers):
        return math.hypot(*numbers) / math.sqrt(len(numbers))

    model = nn.MLP(2, [100, 8, 2], seed=0)
    script = """return [["1", "3"], ["2", "3"], ["2", "0"]].map(([draw, scale]) => {
        state.set({ draw, scale }); return weights() })"""
    spoiled = nn.MLP(2, [100, 8, 2])
    for p in spoiled.parameters():
        p.data = -4.0
    first, second, zeros = on_state(nn.playground(spoiled, X, Y), script)
    for name in ("W1", "W2", "b1"):
        places = [i for i, p in enumerate(model.parameters()) if p.label.startswith(name)]
        before = spread([model.parameters()[i].data for i in places[:200]])
        for drawn in (first, second):
            assert spread([drawn[i] for i in places]) == approx(3 * before, rel=0.15)
    overlap = sum(a * b for a, b in zip(first, second, strict=True))
    assert abs(overlap) < 0.2 * math.hypot(*first) * math.hypot(*second) and set(zeros) == {0}


def test_an_edited_start_outlasts_a_change_of_optimizer_but_not_reset():
    script = """const [own] = weights();
        state.trainer.edit([state.graph.moved[0]], [7]); train(3);
        state.set({ optimizer: "Adam" });
        const [edited] = weights();
        state.reset();
        return [edited, weights()[0] === own, state.settings.optimizer]"""
    assert on_state(xor(), script) == [7, True, "Adam"]


def test_a_refused_row_or_setting_changes_nothing():
    script = """const tries = [state.setRows([[0, 0, 5]]), state.setRows([]),
        state.set({ batch: "1.5" }), state.set({ optimizer: "Eve" }), state.set({ scale: "-1" })];
        return [tries.map(Boolean), state.trainer.loss, state.data.rows.length]"""
    expected = approx(mean_loss(nn.MLP(2, [4, 2], seed=0), X, Y))
    assert on_state(xor(), script) == [[True] * 5, expected, 4]
