"""The page's tape, in Node: many rows at once give what Python gives for each."""

import random

from pytest import approx

from engine import Value, total, walk
from tests.node import in_node
from tests.operations import sample_inputs
from tests.pages import LIVE_OPS

ON_ROWS = """
    const { page, rows } = given, batch = new Batch(page, rows.length, rows[0].length);
    batch.tape.setRows(rows);"""


def graph(numbers):
    """Every operation on leaves of its own, which come first, and then one shared weight."""
    leaves = {op: list(map(Value, row)) for op, row in numbers.items()}
    weight = Value(1.5, kind="parameter")
    root = total(op(*inputs) * weight for op, inputs in leaves.items())
    return root, [leaf for inputs in leaves.values() for leaf in inputs], weight


def test_every_operation_on_many_rows_with_a_shared_weight():
    rng = random.Random(0)
    graphs = [graph({op: sample_inputs(op, rng)[0] for op in LIVE_OPS}) for _ in range(5)]
    rows = [[leaf.data for leaf in leaves] for _, leaves, _ in graphs]
    script = """
        const loss = batch.forward();
        batch.backward();
        const nodes = rows[0].map((_, term) => page.nodes.findIndex((node) => node.term === term));
        const grads = rows.flatMap((_, row) => nodes.map((node) => batch.gradColumns[node][row]));
        return [loss, ...batch.gradient(), ...grads];"""
    found = in_node(ON_ROWS + script, {"page": walk(graphs[0][0]).page, "rows": rows})

    mean = total(root for root, _, _ in graphs) / 5
    mean.backward()
    shared = sum(weight.grad for _, _, weight in graphs)
    grads = [leaf.grad for _, leaves, _ in graphs for leaf in leaves]
    assert found == approx([mean.data, shared, *grads], rel=1e-9, abs=1e-12)


def test_a_closed_path_stays_closed_in_each_row():
    x, weight = Value(1), Value(4, kind="parameter")
    page = walk((x * weight).relu() ** 0.5).page
    script = "batch.forward(); batch.backward(); return batch.gradient()"
    # At x = -1 the slope of the root is inf, and that of the relu 0. At x = 1 it is 1 / (2√4).
    assert in_node(ON_ROWS + script, {"page": page, "rows": [[-1], [1]]}) == [0.25 / 2]


def test_a_refusal_names_the_number_of_the_row_at_fault():
    given = {"page": walk(Value(1).log()).page, "rows": [[1], [-2.5], [3]]}
    message = in_node(ON_ROWS + "try { batch.forward() } catch (e) { return e.message }", given)
    assert "-2.5" in message and "above 0" in message
