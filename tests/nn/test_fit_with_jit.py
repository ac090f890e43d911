"""`fit(jit=True)` gives the eager result."""

import _thread
import math
import signal
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import engine
import nn
from engine import Op, Value, dot, grad, jit, pick

pytestmark = pytest.mark.filterwarnings("ignore:fit has learned little")  # the rows are noise

softplus = Op("softplus", lambda x: math.log1p(math.exp(x)), lambda x, out: 1 - math.exp(-out))
rng = np.random.default_rng(0)
POINTS, CLASSES, TOKENS = rng.normal(size=(45, 3)), np.arange(45) % 3, rng.integers(6, size=(45, 3))


class Attention(nn.Module):
    def __init__(self):
        self.embed = nn.Embedding(6, 3, seed=0)
        self.key = nn.Layer(3, 3, "linear", bias=False, seed=1)
        self.head = nn.MLP(6, [3], seed=2)
        self.sharpness, self.unused = Value(1), Value(1)

    def __call__(self, tokens):
        xs = [self.embed(token) for token in tokens]
        shares = nn.softmax(self.sharpness * dot(self.key(x), xs[-1]) for x in xs)
        return self.head([dot(shares, column) for column in zip(*xs, strict=True)] + xs[0])


def mlp(sizes, activation="tanh", **options):
    return lambda: nn.MLP(3, sizes, activation, seed=0, **options)


def weighted(logits, target):
    return -[1.0, 2.0, 0.5][target] * nn.log_softmax(logits)[target]


def hinge(outputs, target):
    return {-1: 1.0, 1: 3.0}[target[0]] * (1 - target[0] * outputs[0]).relu()


def masked(logits, target):
    return nn.cross_entropy([*logits, -math.inf], target)


def outcome(make, X, y, loss, kind, jit, **options):
    model = make()
    optimizer = kind(model.parameters())
    numbers = []
    for _ in range(2):  # the second fit goes on from the optimizer's state
        history = nn.fit(
            model, X, y, loss=loss, optimizer=optimizer, epochs=3, seed=0, jit=jit, **options
        )
        numbers += history.loss + history.val_loss
    state = [x for memory in optimizer.memory for x in memory]
    weights = [p.data for p in model.parameters()]
    return [*numbers, *weights, *state, optimizer.steps]


def sgd(params):
    return nn.SGD(params, 0.1, momentum=0.5, weight_decay=0.01)


def adam(params):
    return nn.Adam(params, 0.05, weight_decay=0.1)


@pytest.mark.parametrize(("kind", "batch_size"), [(sgd, None), (adam, 10), (sgd, 1)])
@pytest.mark.parametrize(
    ("make", "X", "y", "loss"),
    [
        (mlp([5, 3]), POINTS, CLASSES, nn.cross_entropy),
        (mlp([150, 3], "relu", bias=False), POINTS, CLASSES, nn.cross_entropy),
        (mlp([4, 1], "sigmoid"), POINTS, CLASSES % 2, nn.binary_cross_entropy),
        (mlp([4, 3], softplus), POINTS, POINTS[::-1], nn.mse),
        (mlp([3]), POINTS, CLASSES, weighted),
        (mlp([1]), POINTS, 2 * (CLASSES[:, None] % 2) - 1, hinge),
        (Attention, TOKENS, CLASSES, nn.cross_entropy),
        (lambda: nn.Embedding(6, 3, seed=0), TOKENS[:, 0], CLASSES, nn.cross_entropy),
    ],
    ids=["tanh", "wide", "binary", "own op", "own loss", "signs", "attention", "bigram"],
)
def test_native_training_equals_eager(make, X, y, loss, kind, batch_size, monkeypatch):
    options = {"batch_size": batch_size, "validation": (X[:7], y[:7])}
    expected = outcome(make, X, y, loss, kind, False, **options)
    monkeypatch.setattr("nn.fitting.native.train_epoch", lambda *_: pytest.fail("fell back"))
    got = outcome(make, X, y, loss, kind, True, **options)
    np.testing.assert_allclose(got, expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("loss", [masked, lambda z, t: (z[0] * (t * 1e3)).exp().tanh() + z[1] ** 2])
def test_steps_that_meet_inf_are_taken_in_python(loss):
    eager, native = (
        outcome(mlp([3]), POINTS, CLASSES, loss, sgd, jit, batch_size=2) for jit in (False, True)
    )
    np.testing.assert_allclose(native, eager, rtol=1e-9, atol=1e-12)


def test_a_late_fault_leaves_the_weights_where_eager_does():
    y, weights = np.where(np.arange(45) == 17, 3, CLASSES), []
    for native in (False, True):
        model = mlp([3])()
        with pytest.raises(ValueError, match=r"row 17: .*got 3"):
            nn.fit(model, POINTS, y, batch_size=2, seed=1, jit=native)
        weights.append([p.data for p in model.parameters()])
    assert weights[1] == pytest.approx(weights[0], rel=1e-9)
    assert weights[0] != [p.data for p in mlp([3])().parameters()]


@pytest.mark.parametrize("math", [math, engine.math])
def test_what_on_epoch_changes_takes_effect(math):
    def run(jit):
        settings = pd.Series({"scale": 1.0})
        slope = 1.0
        bend = Op("bend", lambda x: math.sin(slope * x), lambda x, out: slope * math.cos(slope * x))
        model = mlp([2, 3], bend)()
        optimizer = sgd(model.parameters())

        def on_epoch(history):
            nonlocal slope
            if len(history.loss) == 2:
                slope = 0.5
            else:
                settings["scale"] *= 2
            optimizer.lr /= 3
            model.parameters()[0].data = 0.0

        def loss(logits, target):
            return settings["scale"] * nn.cross_entropy(logits, target)

        options = {"loss": loss, "optimizer": optimizer, "on_epoch": on_epoch, "jit": jit}
        return nn.fit(model, POINTS, CLASSES, epochs=4, **options).loss

    assert run(True) == pytest.approx(run(False), rel=1e-9)


def test_a_branch_and_an_optimizers_own_step_are_refused():
    class Clipping(nn.SGD):
        def step(self):
            raise NotImplementedError

    model = mlp([2, 3], lambda z: z if z > 0 else 0.1 * z)()
    with pytest.raises(jit.ReplayError, match=r"branches.*maximum"):
        nn.fit(model, POINTS, CLASSES, jit=True)
    with pytest.raises(jit.ReplayError, match="Clipping's own step"):
        nn.fit(model, POINTS, CLASSES, optimizer=Clipping(model.parameters(), 0.1), jit=True)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (lambda x: [math.sin(x[0]), 0], "works on numbers but fails on Values"),
        (lambda x: [isinstance(x[0], float), 0], "different graph"),
    ],
)
def test_a_model_that_needs_plain_numbers_is_refused(model, cause):
    with pytest.raises(jit.ReplayError, match=cause):
        nn.predict(model, POINTS, jit=True)


def test_a_validation_target_that_training_never_had():
    def loss(outputs, target):
        return outputs[0] ** 2 * (1 if target < 2 else target)

    options = {"loss": loss, "epochs": 2, "validation": (POINTS[:2], [0.5, 7])}
    eager, native = (nn.fit(mlp([1])(), POINTS, CLASSES, jit=j, **options) for j in (False, True))
    assert native.val_loss == pytest.approx(eager.val_loss, rel=1e-9)


def test_recording_leaves_no_parameters_behind():
    class Remembers(nn.Module):
        def __init__(self):
            self.mlp = mlp([3])()

        def __call__(self, x):
            self.x, self.product, self.out = x, x[0] * x[1], self.mlp(x)
            return self.out

    model = Remembers()
    nn.fit(model, POINTS, CLASSES, epochs=1, jit=True)
    assert len(model.parameters()) == 12


@pytest.fixture
def ctrl_c():
    """A shell's background job ignores Ctrl+C, and then the run would never end."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("ctrl_c")
@pytest.mark.parametrize("activation", ["tanh", softplus])
def test_ctrl_c_stops_a_long_run_at_a_whole_step(activation):
    stopped, twin = mlp([2, 3], activation)(), mlp([2, 3], activation)()
    optimizer = sgd(stopped.parameters())
    nn.fit(stopped, POINTS, CLASSES, optimizer=optimizer, epochs=1, jit=True)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.3, _thread.interrupt_main).start()
        nn.fit(stopped, POINTS, CLASSES, optimizer=optimizer, epochs=10**9, jit=True)
    nn.fit(
        twin, POINTS, CLASSES, optimizer=sgd(twin.parameters()), epochs=optimizer.steps, jit=True
    )
    assert [p.data for p in stopped.parameters()] == [p.data for p in twin.parameters()]


def test_memory_stays_small_beside_the_data():
    X, y = rng.normal(size=(500_000, 3)), np.zeros(500_000)
    nn.fit(mlp([8, 3])(), X[:9], y[:9], epochs=1, jit=True)
    tracemalloc.start()
    nn.fit(mlp([8, 3])(), X, y, epochs=1, jit=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 10


def test_dropout_from_a_fresh_generator_is_refused_every_time():
    class Dropping(nn.Module):
        def __init__(self):
            self.hidden, self.out = nn.Layer(2, 4, seed=0), nn.Layer(4, 2, "linear", seed=1)

        def __call__(self, x):  # a fit slips through less than once in 10**8
            keep = np.random.default_rng().random(4) > 0.1
            return self.out([h * k for h, k in zip(self.hidden(x), keep, strict=True)])

    for _ in range(200):
        with pytest.raises(jit.ReplayError, match="different graph"):
            nn.fit(Dropping(), nn.xor.X, nn.xor.Y, jit=True)


def test_a_clip_for_plain_numbers_that_only_a_middle_row_needs_is_refused():
    X, y, net = rng.uniform(-1, 1, (20_000, 3)), np.zeros(20_000), mlp([3])()
    X[12_345, 1] = 900

    def clipped(x):
        return net([min(v, 3.0) if isinstance(v, float) else v for v in x])

    with pytest.raises(jit.ReplayError, match="different graph"):
        nn.accuracy(clipped, X, y, jit=True)


def test_unseeded_fits_in_four_threads():
    def fits(_):
        for _ in range(10):
            model = nn.MLP(2, [16, 2])
            history = nn.fit(model, nn.xor.X, nn.xor.Y, epochs=300, batch_size=3, jit=True)
        return history.loss[-1] < history.loss[0] / 2

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(fits, range(4)))


class Changing(nn.Module):
    def __init__(self, file):
        self.embed, self.head = nn.Embedding(6, 2, seed=0), nn.Layer(2, 3, seed=1)
        self.gain, self.file, self.cut = Value(1).detach(), file, False
        file.write_text("1")

    def __call__(self, tokens):
        h = [v.detach() if self.cut else v for v in self.embed(tokens[0])]
        self.last = self.head(h)
        return [z * self.gain * float(self.file.read_text()) for z in self.last]


@pytest.mark.parametrize(
    "change",
    [
        lambda m: m.file.write_text("3"),
        lambda m: setattr(m.gain, "data", 3.0),
        lambda m: setattr(m, "cut", True),
        lambda m: m.embed.rows.reverse(),
        lambda m: m.embed.rows[5].reverse(),
        lambda m: m.head.neurons[0].w.reverse(),
        lambda m: setattr(m.head.neurons[2], "f", Value.sin),
        lambda m: m.last[0].item(),
    ],
    ids=["file", "constant", "gradient only", "rows", "one row", "weights", "activation", "cache"],
)
def test_replay_is_never_stale_after_a_callback(change, tmp_path):
    def run(jit):
        model = Changing(tmp_path / "setting.txt")

        def on_epoch(history):
            if len(history.loss) == 2:
                change(model)

        history = nn.fit(model, TOKENS, CLASSES, epochs=4, on_epoch=on_epoch, jit=jit)
        assert type(model.last[0].data) is float
        return history.loss

    assert run(True) == pytest.approx(run(False), rel=1e-9)


def test_on_epoch_sees_the_last_steps_gradients():
    def run(jit):
        model, seen = mlp([3])(), []

        def look(history):
            seen.extend(p.grad for p in model.parameters())

        nn.fit(model, POINTS, CLASSES, epochs=2, on_epoch=look, jit=jit)
        return seen

    assert run(True) == pytest.approx(run(False), rel=1e-9)
    assert all(run(True))


def test_a_loss_may_be_indexed_by_any_of_many_classes():
    for loss in (lambda z, t: -nn.log_softmax(z)[t], lambda z, t: -nn.softmax(z)[t].log() - z[t]):
        eager, native = (  # past the limit for recording each class's loss on its own
            nn.fit(
                mlp([150])(), np.tile(POINTS, (4, 1))[:150], range(150), loss=loss, epochs=1, jit=j
            ).loss
            for j in (False, True)
        )
        assert native == pytest.approx(eager, rel=1e-9)


def test_a_plain_list_indexed_by_a_token_names_the_way():
    rows = [[Value(k), Value(-k)] for k in range(6)]
    with pytest.raises(jit.ReplayError, match=r"pick\(table, v\)"):
        nn.predict(lambda x: rows[x[0]], TOKENS, jit=True)
    assert nn.accuracy(lambda x: pick(rows, x[0] + 0)[::-1], [[0], [4]], [0, 1], jit=True) == 1


class Decay(nn.Module):
    """Its outputs are y(x), y'(x) and y(0)."""

    def __init__(self):
        self.net = nn.MLP(1, [8, 1], seed=0)

    def y(self, x):
        return self.net([x])[0]

    def __call__(self, x):
        return [self.y(x), grad(self.y)(x), self.y(0)]


@pytest.mark.parametrize("native", [False, True], ids=["eager", "jit"])
def test_a_network_learns_a_differential_equation_from_the_equation_alone(native):
    def residual(outputs, _):
        y, slope, start = outputs
        return (slope + y) ** 2 + (start - 1) ** 2

    model, xs = Decay(), np.linspace(0, 2, 9)
    nn.fit(model, xs, 0 * xs, loss=residual, epochs=600, jit=native)
    assert max(abs(model.y(x).data - math.exp(-x)) for x in np.linspace(0, 2, 101)) < 0.01


def test_dropout_on_a_few_inputs_of_a_large_model_is_refused():
    net = nn.MLP(3, [128, 128, 3], seed=0)

    def dropping(x):  # a call slips through less than once in 10**8
        fresh = np.random.default_rng()
        return net([v * (fresh.random() > 0.1) for v in x])

    for _ in range(8):
        with pytest.raises(jit.ReplayError, match="different graph"):
            nn.predict(dropping, POINTS, jit=True)


def test_a_model_that_carries_state_is_refused_and_still_works():
    class Carrying(nn.Module):
        def __init__(self):
            self.net, self.h = mlp([3])(), [0.0] * 3

        def __call__(self, x):
            out = [a + 0.1 * b for a, b in zip(self.net(x), self.h, strict=True)]
            self.h = [v.detach() for v in out]
            return out

    model = Carrying()
    with pytest.raises(jit.ReplayError, match="from one call to the next"):
        nn.fit(model, POINTS, CLASSES, jit=True)
    assert np.isfinite(nn.fit(model, POINTS, CLASSES, epochs=2).loss).all()


def test_a_model_may_have_a_method_that_calls_fit():
    class Learner(nn.MLP):
        def train(self, jit):
            return nn.fit(self, POINTS, CLASSES, epochs=2, jit=jit).loss

    assert Learner(3, [3], seed=0).train(True) == pytest.approx(
        Learner(3, [3], seed=0).train(False)
    )


def test_a_model_may_hold_libraries_objects():
    from matplotlib.figure import Figure

    model, twin = mlp([3])(), mlp([3])()
    model.things = [Figure(), pd.DataFrame(POINTS), threading.Lock(), np.random.default_rng(0)]
    losses = [nn.fit(m, POINTS, CLASSES, epochs=2, jit=True).loss for m in (model, twin)]
    assert losses[0] == losses[1]
