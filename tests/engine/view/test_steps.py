import random
import re

import pytest
from hypothesis import given

import nn
from engine import Op, Value, backward_steps, mean, ops, topological_order, walk
from engine.view.formulas import formula, local_formulas
from nn.xor import X, Y
from tests import graphs
from tests.tables import EVERY_OP, sample_inputs


def lines(stepper):
    return ["".join(line) for frame in stepper.frames for line in frame.lines]


@given(graphs.programs, graphs.points)
def test_the_steps_end_on_the_very_bits_that_backward_gives(program, point):
    root = graphs.run(program, map(Value, point))
    steps = backward_steps(root)
    root.backward()
    nodes = topological_order(root)
    assert len(steps) == sum(len(node.inputs) for node in nodes)
    assert {s.input: s.grad_after.hex() for s in steps} == {n: n.grad.hex() for n in nodes[:-1]}
    assert all(s.upstream == s.node.grad for s in steps)


def test_a_switched_off_unit_blocks_a_step_too():
    assert [s.contribution for s in backward_steps(Value(-1).relu().sqrt())] == [float("inf"), 0]


def test_steps_print_as_lines():
    a, c = Value(5), Value(-2)
    e = a + 1
    L = c * e
    assert "∂L/∂a += ∂L/∂e · ∂e/∂a = -2 × 1 = -2  (now -2)" in str(backward_steps(L)).splitlines()


@pytest.mark.parametrize("op", EVERY_OP, ids=repr)
def test_every_operation_has_its_formulas(op):
    names = [f"x{i}" for i, _ in enumerate(sample_inputs(op, random.Random(0))[0])]
    written = local_formulas(op, names, "y")
    assert len(written) == len(names)
    assert all(text and "{" not in text for text in (formula(op, names), *written))


@pytest.mark.parametrize("op", [op for op in EVERY_OP if op is not ops.PICK], ids=repr)
def test_the_formulas_say_what_the_rules_compute(op):
    """Read each formula back as Python, and compare it with the numbers."""
    xs, _ = sample_inputs(op, random.Random(3))
    node = op(*xs)
    scope = {o.name: o.forward for o in ops.OPS} | {"sign": lambda x: x / abs(x), "y": node.data}
    scope["P"] = lambda i: nn.softmax(xs[:-1])[i].data
    for text, local in zip(
        local_formulas(op, [f"({x})" for x in xs], "y"), node.local_grads, strict=True
    ):
        for symbol, python in zip("−·^²½[]", ["-", "*", "**", "**2", ".5*", "(", ")"], strict=True):
            text = text.replace(symbol, python)
        assert eval(re.sub("class ", "", text.replace(" = ", " == ")), scope) == pytest.approx(
            local
        )


def test_a_users_op_gets_its_formula_or_else_its_name():
    x = Value(2)
    cube = Op("cube", lambda x: x**3, lambda x, out: 3 * x**2, "{0}^{3}", "3·{0}²")
    assert "out = x^{3}, so ∂out/∂x = 3·x² = 12" in lines(walk(cube(x)))
    bare = Op("cube", cube.forward, cube.derivatives)
    assert "out = cube(x), so ∂out/∂x = 12" in lines(walk(bare(x)))


def test_the_xor_loss_makes_a_small_page():
    model = nn.MLP(2, [2, 2], seed=0)
    loss = mean(nn.cross_entropy(model(x), y) for x, y in zip(X, Y, strict=True))
    assert len(walk(loss)._repr_html_().encode()) < 300_000


def test_past_the_limit_there_is_a_way_forward():
    with pytest.raises(ValueError, match=r"250 values.*one example"):
        walk(nn.MLP(64, [32, 1])([1] * 64)[0])
