import math
import re
import shutil
import subprocess

import pytest
from hypothesis import given

from engine import Value, draw, explain
from tests import graphs
from tests.engine.view.reading import AWKWARD, boxes, network, textbook


def every_product(node, value):
    """The slow way: one product for each path."""
    if node is value:
        return [1.0]
    edges = zip(node.inputs, node.local_grads, strict=True)
    return [local * product for input, local in edges for product in every_product(input, value)]


@given(graphs.programs.map(lambda program: program[:8]), graphs.points)
def test_the_paths_are_the_largest_and_the_remainder_is_the_rest(program, point):
    inputs = list(map(Value, point))
    root = graphs.run(program, inputs) * sum(inputs)
    root.backward()
    for x in inputs:
        why, products = explain(root, x), sorted(every_product(root, x), key=abs, reverse=True)
        assert (why.total, why.count) == (x.grad, len(products))
        shown = [path.product for path in why.paths]
        assert list(map(abs, shown)) == pytest.approx(list(map(abs, products[: len(shown)])))
        assert sum(shown) + why.remainder == pytest.approx(math.fsum(products), abs=1e-9)
        for path in why.paths:
            assert (path.nodes[0], path.nodes[-1]) == (x, root)
            assert math.prod(path.local_grads) == pytest.approx(path.product)


def test_it_prints_and_typesets_the_chain_rule():
    L = textbook()
    why = explain(L, L.inputs[1].inputs[0])
    assert str(why).splitlines()[1:] == ["  ∂L/∂e · ∂e/∂a", "    = (-2) × 1 = -2", "∂L/∂a = -2"]
    assert r"\underbrace{\frac{\partial L}{\partial e}}_{\textstyle -2}" in why.latex
    assert why.latex in why._repr_latex_()


def test_it_uses_the_names_of_the_picture():
    model, loss = network([8, 2])
    names = set(re.findall(r"∂([^/\s]+)", str(explain(loss, model.layers[0].neurons[3].w[1]))))
    assert names == {"loss", "z2[0]", "z2[1]", "h1[3]", "z1[3]", "W1[3][1]"}
    assert names <= set(boxes(draw(loss, detail="values")))


def test_countless_paths_are_summed_without_being_listed():
    y = x = Value(1)
    for _ in range(200):
        y = 0.75 * y + 0.25 * y
    why = explain(y, x)
    assert (why.total, why.count) == (pytest.approx(1), 2**200)
    assert why.paths[0].product == pytest.approx(0.75**200, abs=0, rel=1e-9)
    assert "countless other paths = 1" in str(why)
    assert len(str(why)) < 1500


def test_a_small_remainder_is_not_lost_beside_large_paths():
    x = Value(1)
    why = explain(sum(x * factor for factor in [1e20] * 4 + [1.0] * 6), x)
    assert why.remainder == 6


def test_paths_that_nearly_cancel_get_enough_digits():
    x = Value(1)
    assert str(explain(1.00001 * x - x * 1, x)).endswith("= 1.00001 + (-1) = 1e-05")


def test_twin_edges_are_two_paths():
    u = Value(3)
    square = u * u
    assert str(explain(square, u)).count("∂square/∂u along this edge = 3") == 2


def test_a_switched_off_unit_closes_its_path():
    x = Value(-1)
    why = explain(x.relu().sqrt(), x)
    assert (why.total, why.paths[0].product) == (0, 0)


def test_a_moved_leaf_is_explained_as_it_is_now():
    x = Value(1)
    y = x**2
    x.data = 5.0
    why = explain(y, x)
    assert why.total == 10
    assert all("as they are now" in text for text in (str(why), why.latex))


def test_mistaken_arguments_are_explained():
    x = Value(1)
    y = x + 1
    with pytest.raises(ValueError, match="root first"):
        explain(x, y)
    with pytest.raises(TypeError, match="a model returns a list"):
        explain([y], x)
    with pytest.raises(TypeError, match="got float"):
        explain(y, x.data)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on PATH")
def test_the_latex_compiles_whatever_the_labels(tmp_path):
    formulas = []
    for label in [*AWKWARD, "50% #_^~", "x₁²⁽³⁾", "∂y/∂x", "f''", "é ŷ Ωλ", "\n", "}", "\\input"]:
        x = Value(0, label)
        formulas.append(explain(x.sqrt() + sum(1e-9 * x * x for _ in range(5)), x)._repr_latex_())
    body = "\n\n".join(formulas)
    tex = (
        rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}\end{{document}}"
    )
    (tmp_path / "why.tex").write_text(tex, "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "why.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout.decode(errors="replace")


def test_an_overflow_is_named_and_no_false_product_is_written():
    x = Value(800)
    e = x.exp()
    why = explain(-(e / (e + 1)).log(), x)
    assert "stop being finite at e = exp(800) = inf" in repr(why)
    assert "inf = 0" not in repr(why) and "stop being finite" in why.latex
