import ctypes
import gc
import math
import random

import numpy as np
import pytest
from hypothesis import given

from engine import Op, Value, dot, grad, jit, ops, pick
from engine.jit import program
from engine.jit.replay import Replay
from engine.math import exp, log1p, step
from tests import graphs
from tests.operations import EVERY_OP, sample_inputs


def eager(f, rows, params=()):
    values, inputs = [], []
    for p in params:
        p.grad = 0.0
    for row in rows:
        xs = [Value(x) for x in row]
        out = f(*xs)
        out.backward()
        values.append(out.data)
        inputs.append([x.grad for x in xs])
    return values, inputs, [p.grad for p in params]


def assert_same_as_eager(f, rows, params=()):
    for got, expected in zip(
        jit.value_and_grad(f, rows, params), eager(f, rows, params), strict=True
    ):
        np.testing.assert_allclose(got, expected, rtol=1e-9, atol=1e-11)


@pytest.fixture
def natively(monkeypatch):
    """Falling back to Python would give the right answer too, and prove nothing."""
    monkeypatch.setattr(Replay, "run_in_python", lambda *_: pytest.fail("fell back to Python"))


@pytest.mark.parametrize("op", EVERY_OP, ids=repr)
def test_every_operation(op, natively):
    rng = random.Random(0)
    assert_same_as_eager(op, [sample_inputs(op, rng)[0] for _ in range(37)])


@given(graphs.programs, graphs.points)
def test_random_graphs(moves, point):
    a, b = Value(point[0]), Value(point[1])
    rows = np.random.default_rng(0).normal(point[2], size=(11, 2))
    assert_same_as_eager(lambda x, y: graphs.run(moves, [a, x, b, y]), rows, [a, b])


@pytest.mark.parametrize(
    "f",
    [
        lambda w, x, y: dot(w[:2], [x, y], w[2]) * dot(w[:2], [y, x], w[2]),
        lambda w, x, y: dot(w[:2], [x, y]) * dot(w[1:], [x, y]) + w[0],
        lambda w, x, y: dot([w[0], w[0]], [x, x]) + dot([x, y], w[1:], 0.5),
        lambda w, x, y: dot([x, y], [y, w[0] * x], x) + dot([], [], x),
        lambda w, x, y: dot([2, w[0]], [x, 3], w[1]) + dot(w, w),
        lambda w, x, y: dot(w[:2], [x.tanh(), y.tanh().detach()]) * w[2].detach(),
        lambda w, x, y: pick(w, x.step() + y.step()) * pick([x, w[0], 2], 2 * y.step()),
        lambda w, x, y: (x.relu() * w[0] ** 2).sqrt(),
        lambda w, x, y: dot(pick([w[:2], w[1:]], x.step()), pick([[x, 1], [2, y]], y.step())),
        lambda w, x, y: dot(pick([[1, 2], [3, 4]], x.step()), w[:2]),
        lambda w, x, y: grad(lambda u: dot(w[:2], [u, y], w[2]).tanh() ** 3)(x) ** 2,
        lambda w, x, y: grad(grad(lambda u: (w[0] * u).sin() * (u * w[1]).sigmoid()))(x),
        lambda w, x, y: w[0],
        lambda w, x, y: x,
        lambda w, x, y: Value(2).exp(),
    ],
)
def test_weights_shared_tied_and_mixed_with_inputs(f, natively):
    w = [Value(0.3), Value(-0.8), Value(1.1)]
    rows = np.random.default_rng(0).normal(size=(101, 2))
    assert_same_as_eager(lambda x, y: f(w, x, y), rows, w)


def test_many_blocks_and_several_outputs(natively):
    x, w = np.linspace(-1, 1, 50_001), Value(3)
    np.testing.assert_allclose(jit.evaluate(lambda x: [x * w, x.cos()], x), np.c_[3 * x, np.cos(x)])
    assert jit.value_and_grad(lambda x: w * x * x, x, [w]).params == pytest.approx([(x * x).sum()])
    assert w.grad == 0


@pytest.mark.parametrize(
    ("op", "xs"),
    [
        (ops.EXP, np.r_[np.linspace(-745, 709.7, 20_001), -1000, 1e-300]),
        (ops.TANH, np.r_[np.linspace(-21, 21, 20_001), np.geomspace(1e-300, 1e300, 5001)]),
        (ops.LOG, np.r_[np.geomspace(5e-324, 1e308, 9001), np.linspace(0.5, 2, 20_001)]),
    ],
)
def test_the_fast_functions_are_within_four_ulp(op, xs, natively):
    exact = np.array([op.forward(x) for x in xs.tolist()])
    assert (abs(jit.evaluate(op, xs) - exact) <= 4 * np.spacing(abs(exact))).all()


@pytest.mark.parametrize(
    ("f", "bad", "error"),
    [
        (lambda x: x.log().exp(), 0, ValueError),
        (lambda x: x.sqrt().step(), -1, ValueError),
        (lambda x: x**0.5, -4, ValueError),
        (lambda x: (1 / x).tanh(), 0, ZeroDivisionError),
        (lambda x: pick([1, 2], x), 0.5, ValueError),
    ],
)
def test_a_domain_fault_raises_as_in_python_even_if_later_hidden(f, bad, error):
    for run in (jit.evaluate, jit.value_and_grad):
        with pytest.raises(error, match="row 20: "):
            run(f, [1] * 20 + [bad] + [1] * 20)


def test_inf_and_nan_go_through_as_in_python():
    w = Value(2)
    rows = [[1], [800], [math.nan], [0], [-math.inf], [2]]
    assert_same_as_eager(lambda x: (w * x).exp().tanh() + abs(x).sqrt(), rows, [w])


def test_a_users_op_with_helpers_and_a_guard(capfd):
    def gauss(x):
        if x > 100:
            raise ValueError("too far out")
        return math.exp(-x * x)

    bump = Op("bump", lambda x, h: h * gauss(x), lambda x, h, out: [-2 * x * out, gauss(x)])
    assert_same_as_eager(bump, [[0.5, 2], [-1, 3]])
    with pytest.raises(ValueError, match=r"row 1: bump.*too far out"):
        jit.evaluate(bump, [[0, 1], [101, 1], [0, 1]])
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    "op",
    [
        Op("softplus", lambda x: log1p(exp(x)), lambda x, out: 1 - exp(-out)),
        Op("straight through", step, lambda x, out: 1),
        Op("reversed", lambda x: x, lambda x, out: -0.5),
        Op("rounded", lambda x: round(x * 2**8) * 2**-8, lambda x, out: 1),
        Op("leaky", lambda x: x if x > 0 else x / 9, lambda x, out: 1 if x > 0 else 1 / 9),
        Op("text", lambda x: float(f"{x:.1f}"), lambda x, out: math.erf(x)),
    ],
    ids=repr,
)
def test_a_users_op_follows_its_own_rules_however_they_are_written(op, natively):
    w, rows = Value(0.7), np.random.default_rng(0).normal(size=(37, 2))
    assert_same_as_eager(lambda x, y: op(w * x) * op(y) + op(op(w)), rows, [w])


@pytest.mark.parametrize("place", ["forward", "derivatives"])
def test_an_op_that_reads_a_weight_is_refused(place):
    w = Value(2)
    op = Op("peek", lambda x: x, lambda x, out: 1)
    setattr(op, place, lambda x, out=0: x * w.data)
    with pytest.raises(jit.ReplayError, match=r"\.data"):
        jit.value_and_grad(lambda x: op(w * x), [1, 2], [w])


def test_an_op_that_tells_floats_from_values_is_refused():
    op = Op("two-faced", lambda x: 2 * x if isinstance(x, float) else x, lambda x, out: 2)
    with pytest.raises(jit.ReplayError, match="other numbers on Values"):
        jit.evaluate(op, [3])


def test_a_changed_setting_is_never_stale():
    scale, w = 1.0, Value(1)
    leaky = Op("leaky", lambda x: scale * x, lambda x, out: scale)
    for scale, w.data in ((2.0, 3.0), (5.0, 7.0)):
        assert list(jit.evaluate(lambda x: leaky(x) * w, [1])) == [scale * w.data]


@pytest.mark.parametrize("changed", [False, True])
def test_a_dropped_recording_is_freed_without_the_cycle_collector(changed):
    table, scale = [[Value(1), Value(2)], [Value(3), Value(4)]], 2.0

    def f(x):
        return dot(pick(table, x), [x, scale]).tanh()

    def count_values():
        return sum(issubclass(type(held), Value) for held in gc.get_objects())

    gc.collect()
    with jit.no_collecting():
        before = count_values()
        function = jit.JitFunction(f, [np.array([0.0, 1.0])], table[0] + table[1])
        if changed:
            scale = 3.0
        assert function.is_current() != changed
        assert count_values() > before
        del function
        assert count_values() == before


@pytest.mark.parametrize(("rows", "error"), [([], ValueError), (["1"], TypeError), (1, ValueError)])
def test_bad_rows_are_refused(rows, error):
    with pytest.raises(error, match="rows must"):
        jit.evaluate(abs, rows)


WHOLE, REAL = ctypes.POINTER(ctypes.c_int64), ctypes.POINTER(ctypes.c_double)


@ctypes.CFUNCTYPE(
    None, *[ctypes.c_char_p] * 2, *[WHOLE] * 3, REAL, *[REAL, WHOLE] * 2, REAL, REAL, WHOLE
)
def gemm_with_64_bits(turn_a, turn_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc):
    def matrix(start, step, rows, columns, turn=b"N"):
        shape = (rows[0], columns[0]) if turn == b"N" else (columns[0], rows[0])
        stored = np.ctypeslib.as_array(start, (shape[1], step[0])).T[: shape[0]]
        return stored if turn == b"N" else stored.T

    matrix(c, ldc, m, n)[:] += matrix(a, lda, m, k, turn_a) @ matrix(b, ldb, k, n, turn_b)


@pytest.mark.parametrize("blas", ["SciPy's", "64-bit", None])
def test_large_layers(blas, natively, monkeypatch):
    monkeypatch.setattr(program, "BLAS_PRODUCTS", 1 if blas else math.inf)
    if blas == "64-bit":
        address = ctypes.cast(gemm_with_64_bits, ctypes.c_void_p).value
        monkeypatch.setattr(program, "gemm", lambda: address)
    rng = np.random.default_rng(0)
    W, U = (
        [[Value(w) for w in row] for row in rng.normal(size=s) / 3] for s in [(21, 12), (5, 22)]
    )

    def f(*x):
        h = [dot(row[:-1], x, row[-1]).tanh() for row in W]
        return sum(dot(row[:-1], h, row[-1]) ** 2 for row in U)

    assert_same_as_eager(f, rng.normal(size=(70, 11)), [w for row in W + U for w in row])


def middle(bad):
    """Many rows, of which one that no audit tries is different."""
    return [1.0] * 501 + [bad] + [1.0] * 500


@pytest.mark.parametrize("bad", [3, 1e9, -1e12])
def test_an_op_that_reads_past_a_table_raises_as_in_python(bad, capfd):
    table = np.array([1.0, 2.0, 3.0])
    in_forward = Op("look", lambda x: table[int(x)], lambda x, out: 0.0)
    in_slope = Op("slope", lambda x: x, lambda x, out: table[int(x)])
    for op in (in_forward, in_slope):
        with pytest.raises(IndexError):
            jit.value_and_grad(op, middle(bad))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    "rule",
    [
        lambda x: max(0.0, math.sqrt(x - 1)),
        lambda x: math.exp(math.log(x)),
        lambda x: min(1 / x, 5),
    ],
)
def test_a_fault_that_an_op_would_hide_raises_as_in_python(rule):
    with pytest.raises((ValueError, ZeroDivisionError), match="row 501: hides"):
        jit.evaluate(Op("hides", rule, lambda x, out: 0), middle(0))


SQUARE = "from engine import jit; print(jit.evaluate(lambda x: x * x, [3]))"


def test_a_damaged_cache_is_passed_over_and_mended(python, tmp_path):
    cache = tmp_path / "cache"
    python("-c", SQUARE, NUMBA_CACHE_DIR=str(cache))
    files = list(cache.rglob("*.nb?"))
    assert files
    for file in files:
        file.write_bytes(file.read_bytes()[:20])
    for _ in range(2):
        assert python("-c", SQUARE, NUMBA_CACHE_DIR=str(cache)) == "[9.]\n"
    assert all(file.stat().st_size > 20 for file in files)


def test_it_runs_where_no_cache_can_be_written(python):
    # Root may write anywhere, so make the one call by which numba tries a folder fail.
    read_only = "import tempfile\ndef no(**_): raise PermissionError\ntempfile.TemporaryFile = no\n"
    assert python("-c", read_only + SQUARE) == "[9.]\n"
