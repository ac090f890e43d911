import copy
import gc
import pickle
from types import SimpleNamespace

import mpmath
import pytest
from hypothesis import given

from engine import Value, topological_order
from tests import graphs

ON_MPMATH = SimpleNamespace(
    **{name: getattr(mpmath, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tanh")},
    dot=lambda ws, xs, b: mpmath.fdot(ws, xs) + b,
    total=sum,
    mean=lambda xs: sum(xs) / len(xs),
    maximum=max,
)


@given(graphs.programs, graphs.points)
def test_random_graphs_equal_mpmath(program, point):
    values = [Value(x) for x in point]
    graphs.run(program, values).backward()
    with mpmath.workdps(40):
        for i, value in enumerate(values):
            orders = [int(i == j) for j in range(3)]
            exact = mpmath.diff(lambda *xs: graphs.run(program, xs, ON_MPMATH), point, orders)
            assert value.grad == pytest.approx(float(exact), rel=1e-9, abs=1e-9)


@given(graphs.programs, graphs.points)
def test_the_order_has_each_node_once_and_after_its_inputs(program, point):
    root = graphs.run(program, map(Value, point))
    order = topological_order(root)
    place = {node: i for i, node in enumerate(order)}
    assert len(place) == len(order)
    assert order[-1] is root
    assert all(place[input] < place[node] for node in order for input in node.inputs)


def test_leaves_add_up_and_interior_nodes_start_afresh():
    x = Value(3)
    square = x * x
    y = square * 2 + 1
    for expected in (12, 24, 36):
        y.backward()
        assert (x.grad, square.grad, y.grad) == (expected, 2, 1)


def test_a_leaf_is_its_own_graph():
    x = Value(3)
    x.backward()
    x.backward()
    assert (x.grad, len(topological_order(x))) == (2, 1)


def test_two_losses_that_share_a_node_give_the_sum_of_their_gradients():
    x = Value(3)
    shared = x * x
    (2 * shared).backward()
    (5 * shared).backward()
    assert x.grad == 12 + 30


def test_a_reused_node_adds_up_its_gradient():
    a, x = Value(1), Value(1)
    b = 3 * a
    (b * b + b).backward()
    (x + x).backward()
    assert (a.grad, x.grad) == (21, 2)


def test_the_gradient_is_taken_where_the_forward_pass_was():
    x = Value(3)
    y = x * x
    x.data = 100.0
    y.backward()
    assert x.grad == 6


def test_a_chain_of_a_million_additions():
    y = x = Value(1)
    for _ in range(1_000_000):
        y = y + x
    y.backward()
    assert repr(y) == "Value(data=1000001.0, grad=1.0)"
    del y
    assert x.grad == 1_000_001


def test_a_dropped_graph_leaves_nothing_for_the_cycle_collector():
    gc.collect()
    gc.disable()
    try:
        graphs.run([(move, 0, 1, 2) for move in graphs.MOVES], map(Value, [1, 2, 3])).backward()
        assert gc.collect() == 0
    finally:
        gc.enable()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_is_independent(clone):
    a = Value(1, "a")
    b = 3 * a
    c = b * b + b
    c2, a2 = clone((c, a))
    c2.backward()
    assert (a2.grad, a2.label, a.grad) == (21, "a", 0)
    assert c2.op is c.op


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
@pytest.mark.parametrize("order", [list, reversed])
def test_a_graph_of_any_depth_is_copied_whichever_node_comes_first(clone, order):
    nodes = [x := Value(1)]
    for _ in range(5000):
        nodes.append(nodes[-1] + x)
    copy.deepcopy(nodes[-1], memo := {})  # another copier that is still about makes no difference
    twins = list(order(clone(list(order(nodes)))))
    twins[-1].backward()
    assert (twins[0].grad, x.grad, memo[id(x)].grad) == (5001, 0, 0)
    assert topological_order(twins[-1]) == twins


def test_a_pickled_graph_can_be_extended_in_another_process(python, tmp_path):
    a = Value(1)
    b = 3 * a
    (tmp_path / "graph").write_bytes(pickle.dumps((b * b + b, b, a)))
    code = (
        "import pickle, pathlib; c, b, a = pickle.loads(pathlib.Path('graph').read_bytes());"
        "(c * b).backward(); print(a.grad)"
    )
    assert float(python("-c", code)) == 21 * 3 + 12 * 3
