import math
import random
import threading

import pytest
from hypothesis import given

import engine
from engine import Op, Value, ops, topological_order
from engine.tape import ReplayError, Tape, record
from tests import graphs
from tests.operations import EVERY_OP, sample_inputs


@pytest.mark.parametrize("op", EVERY_OP, ids=repr)
def test_an_operation_and_its_local_derivatives_replay_at_another_point(op):
    rng = random.Random(0)
    leaves, elsewhere = [Value(x) for x in sample_inputs(op, rng)[0]], sample_inputs(op, rng)[0]
    tape, node, expected = Tape(leaves, []), op(*leaves), op(*elsewhere)
    terms = [tape.add(node), *tape.local_grads(node)]
    numbers = tape.run(elsewhere)
    assert [numbers[t] for t in terms] == pytest.approx([expected.data, *expected.local_grads])
    assert {term.op for term in tape.terms} <= {*ops.OPS, "input", "constant"}


@given(graphs.programs, graphs.points, graphs.points)
def test_random_graphs_replay_at_another_point(program, point, elsewhere):
    leaves = [Value(x) for x in point]
    tape = Tape(leaves[:1], leaves[1:])
    out = tape.add(graphs.run(program, leaves))
    assert tape.run(elsewhere)[out] == graphs.run(program, map(Value, elsewhere)).data


def test_equal_terms_are_stored_once_and_constants_are_folded():
    x = Value(1)
    tape = Tape([x], [])
    assert tape.add((x * 6).tanh()) == tape.add((x * (Value(2) * 3)).tanh())
    assert tape.add(x * 0.0) != tape.add(x * -0.0)


def test_a_users_op_is_spelled_out_or_refused():
    x = Value(2)
    tape = Tape([x], [])
    bump = Op("bump", lambda x: engine.math.exp(-x * x), lambda x, out: -2 * x * out)
    out = tape.add(bump(x))
    assert tape.run([0.5])[out] == math.exp(-0.25)
    for forward in (math.atan, lambda x: x if x > 0 else 0):
        with pytest.raises(ReplayError, match=r"rules of odd.*engine\.math"):
            tape.add(Op("odd", forward, lambda x, out: 1)(x))


def replayed(recording, row):
    numbers = recording.tape.run([*row, *(p.data for p in recording.parameters)])
    return [numbers[t] for t in recording.results]


def test_a_recording_is_an_ordinary_graph_without_numbers():
    w = Value(2, "w")
    recording = record(lambda x, t: (w * x[0] + x[1] - t).named("error"), [([1, 2], 3)], [w])
    nodes = topological_order(*recording.outputs)
    assert [node.label for node in nodes if node.label] == ["w", "error"]
    assert {*recording.inputs, w} == {node for node in nodes if node.op is None}
    assert replayed(recording, [5, 6, 7]) == [9]
    assert (w.data, w.grad) == (2, 0)


@pytest.mark.parametrize("field", ["data", "grad"])
def test_ctrl_c_while_the_parameters_are_put_back_leaves_them_whole(field):
    presses = []

    class Interrupted(Value):
        def __setattr__(self, name, held):
            if presses and name == field and type(held) is float:
                raise presses.pop()
            super().__setattr__(name, held)

    ws = [Interrupted(2), Value(3)]
    presses.append(KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt):
        record(lambda x: ws[0] * ws[1] * x, [[1.0]], ws)
    assert [repr(w) for w in ws] == ["Value(data=2.0, grad=0.0)", "Value(data=3.0, grad=0.0)"]


def test_ctrl_c_leaves_the_parameters_whole():
    w = Value(2)

    def f(x):
        if isinstance(x, Value):
            raise KeyboardInterrupt
        return w * x

    with pytest.raises(KeyboardInterrupt):
        record(f, [[1.0]], [w])
    assert (w.data, w.grad) == (2, 0)


@pytest.mark.parametrize("weight", [1, 0])
@pytest.mark.parametrize(
    ("odd", "count", "mend"),
    [
        (900.0, 50_000, lambda v: min(v, 3.0)),
        (-999.0, 50_000, lambda v: 0.0 if v == -999 else v),
        (0.505, 300, lambda v: 0.0 if v == 0.505 else v),
    ],
)
def test_code_for_plain_numbers_that_only_a_middle_row_needs_is_refused(odd, count, mend, weight):
    w, rows = Value(weight), [[i % 100 / 100] for i in range(count)]
    rows[count // 2 + 7] = [odd]
    with pytest.raises(ReplayError, match="different graph"):
        record(lambda v: w * (mend(v) if isinstance(v, float) else v), rows, [w])
    assert w.data == weight


def test_a_fresh_random_generator_is_refused_every_time():
    ws = [Value(k + 1) for k in range(4)]

    def dropout(x):  # a recording slips through less than once in 10**11
        rng = random.Random()
        return sum(w * x * (rng.random() > 0.1) for w in ws)

    for _ in range(200):
        with pytest.raises(ReplayError, match="different graph"):
            record(dropout, [[2.0], [1.0]], ws)


def test_other_threads_random_draws_are_not_blamed_on_the_function():
    w, done = Value(2), threading.Event()

    def draw():
        while not done.is_set():
            random.random()

    neighbour = threading.Thread(target=draw)
    neighbour.start()
    try:
        found = [replayed(record(lambda x: w * x, [[1.0]], [w]), [4]) for _ in range(100)]
    finally:
        done.set()
        neighbour.join()
    assert found == [[8]] * 100
