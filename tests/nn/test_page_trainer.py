"""The page's trainer, in Node: its runs, its settings, and what it says of them."""

import math

import pytest
from pytest import approx

import nn
from engine import Value
from nn.xor import X, Y
from tests.node import on_state
from tests.pages import Line, Words, mean_loss, ring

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
    assert "smaller η" in problem and found == weights_of(model) and "η 0.1 → 0.2" in facts


def test_new_weights_have_each_layers_spread_times_the_scale():
    def spread(numbers):
        return math.hypot(*numbers) / math.sqrt(len(numbers))

    model = nn.MLP(2, [100, 8, 2], seed=0)
    script = """return [["1", "3"], ["2", "3"], ["2", "0"]].map(([draw, scale]) => {
        state.set({ draw, scale }); return weights() })"""
    first, second, zeros = on_state(nn.playground(model, X, Y), script)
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


def with_a_dead_unit():
    first = nn.Layer.from_weights([[1, -1], [-1, -1], [-1, 1]], [0, -1, 0], "relu")
    return nn.playground(nn.MLP.from_layers([first, nn.Layer(3, 2, "linear", seed=0)]), X, Y)


def noisy():
    model = nn.MLP(2, [16, 2], seed=0)
    optimizer = nn.Adam(model.parameters(), 0.02)
    return nn.playground(model, *ring(30, 1, 0.2), validation=ring(99, 2, 0.2), optimizer=optimizer)


def deep(activation):
    return nn.playground(nn.MLP(2, [8] * 6 + [2], activation, seed=0), *ring(50))


@pytest.mark.parametrize(
    ("make", "script", "words"),
    [
        (lambda: xor(lr=50), "train(20)", "climbing, so η is too large"),
        (with_a_dead_unit, "train(5)", "h1[1] is dead"),
        (xor, "state.set({ scale: '0' }); train(50)", "h1[0], h1[1], h1[2], h1[3] are identical"),
        (lambda: xor([4, 4, 2], "linear"), "train(50)", "3 layers collapse"),
        (lambda: deep("sigmoid"), "train(100)", "gradient fades"),
        (noisy, "train(600)", "held-out loss has turned upward"),
        (
            lambda: nn.playground(nn.MLP(2, [4, 2], seed=0), [[a, 900 * b] for a, b in X], Y),
            "",
            "x[1] is far from unit scale: its largest size is 900",
        ),
    ],
)
def test_it_says_what_it_sees(make, script, words):
    assert words in on_state(make(), f"{script}; return seen()")


class Rescaling(nn.MLP):
    def __call__(self, x):
        return super().__call__([x[0], x[1] / 900])


@pytest.mark.parametrize(
    "make",
    [
        xor,
        lambda: xor(batch_size=1, seed=0),
        lambda: deep("tanh"),
        lambda: nn.playground(nn.MLP(2, [8, 2], seed=0), *ring(200), validation=ring(100, 1)),
        lambda: nn.playground(Rescaling(2, [4, 2], seed=0), [[a, 900 * b] for a, b in X], Y),
        lambda: nn.playground(Words(), [[0, 1], [1, 2]], [2, 3]),
    ],
)
def test_it_says_nothing_of_a_healthy_run(make):
    script = "return Array.from({ length: 40 }, () => (train(1), seen())).join('')"
    assert on_state(make(), script) == ""


def test_weight_decay_helps_a_network_that_overfits():
    script = """return ["0", "1"].map((decay) => {
        state.set({ decay }); return train(1500).heldLosses.at(-1) })"""
    without, decayed = on_state(noisy(), script)
    assert decayed < without / 2
