import random

import pytest
from hypothesis import given

import nn
from engine import Op, Value, backward_steps, draw, ops, topological_order
from engine.view import Step
from engine.view.writing import formula, local_formulas
from tests import graphs
from tests.engine.view.reading import boxes
from tests.operations import EVERY_OP, sample_inputs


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


def test_a_step_unpacks_and_compares_as_its_six_fields():
    x = Value(3)
    y = -x
    [step] = backward_steps(y)
    six = (y, x, 1.0, -1.0, -1.0, -1.0)
    assert tuple(step) == six and len(step) == 6
    assert step[1] is x and step[-2:] == (-1.0, -1.0)
    assert step == six == Step(*six) == backward_steps(y)[0]
    assert step != (*six[:5], 0.0) and step < (*six[:5], 0.0)
    assert step in {six}


def test_steps_print_as_lines():
    a, c = Value(5), Value(-2)
    e = a + 1
    L = c * e
    assert "∂L/∂a += ∂L/∂e · ∂e/∂a = -2 × 1 = -2  (now -2)" in str(backward_steps(L)).splitlines()


def test_twin_edges_say_that_each_is_only_a_part():
    u = Value(3)
    square = u * u
    L = square + 1
    assert str(backward_steps(L)).count("∂L/∂square · ∂square/∂u along this edge = 1 × 3 = 3") == 2


def test_steps_follow_the_leaves_as_they_are_now():
    w, x = Value(2), Value(3)
    L = w * x
    w.data = 0.5
    steps = backward_steps(L)
    assert {step.input: step.grad_after for step in steps} == {w: 3, x: 0.5}
    assert "as they are now" in str(steps).splitlines()[0]


def test_steps_need_one_root():
    with pytest.raises(TypeError, match="a model returns a list"):
        backward_steps([Value(1)])


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_steps_and_explanations_print_where_there_is_no_curly_d(encoding, python):
    program = (
        "from engine import Value, backward_steps, explain\n"
        "a = Value(2, '\\u03b1'); b = 3 * a; L = b * b; steps = backward_steps(L)\n"
        "print(steps, steps[0], steps[:2], explain(L, a))"
    )
    printed = python("-c", program, PYTHONIOENCODING=encoding)
    assert r"dL/d\u03b1 += dL/db * db/d\u03b1 = 12 * 3 = 36" in printed
    assert r"dL/d\u03b1 = 18 + 18 = 36" in printed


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
    scope["softmax"] = lambda *zs: lambda i: nn.softmax(zs)[i].data  # [i] is read as (i)
    for text, local in zip(
        local_formulas(op, [f"({x})" for x in xs], "y"), node.local_grads, strict=True
    ):
        for symbol, python in zip("−·^²½[]", ["-", "*", "**", "**2", ".5*", "(", ")"], strict=True):
            text = text.replace(symbol, python)
        assert eval(text.replace(" = ", " == "), scope) == pytest.approx(local)


def test_a_users_op_gets_its_formula_or_else_its_name():
    x = Value(2)
    cube = Op("cube", lambda x: x**3, lambda x, out: 3 * x**2, "{0}^{3}", "3·{0}²")
    assert boxes(draw(cube(x)))["out"][0] == "x^{3}"
    assert local_formulas(cube, ["x"], "y") == ["3·x²"]
    bare = Op("cube", cube.forward, cube.derivatives)
    assert (formula(bare, ["x"]), local_formulas(bare, ["x"], "y")) == ("cube(x)", [""])


def test_steps_show_in_a_notebook_and_its_pdf_with_labels_as_text():
    steps = backward_steps(Value(3, "<b>$").tanh().named("y"))
    assert "∂y/∂&lt;b&gt;$ +=" in steps._repr_html_()
    assert r"{\partial}\mathrm{y}{/}{\partial}{<}\mathrm{b}{>}{\$}" in steps._repr_latex_()
