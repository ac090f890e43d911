import math
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import nn
from engine import Op, Value, dot, draw, gradients, topological_order, total
from engine.view import palette
from engine.view.names import printable
from tests.engine.view.reading import (
    AWKWARD,
    batch,
    boxes,
    groups,
    network,
    places,
    shapes,
    textbook,
    texts,
)


def chain(length):
    y = x = Value(1)
    for _ in range(length):
        y = y + x
    return y


def test_a_box_has_name_operation_data_and_then_gradient():
    a, b = Value(2), Value(-3)
    d = a * b
    assert boxes(draw(d))["d"] == ["a · b", "data -6"]
    d.backward()
    assert boxes(draw(d))["a"] == ["input", "data 2", "grad -3"]
    assert not any("grad" in text for text in texts(draw(a + b)))


def test_kinds_and_gradient_signs_have_their_own_colours():
    w, x = Value(1, kind="parameter"), Value(2)
    y = w - x + 5
    y.backward()
    fills = {*palette.KINDS.values(), palette.shade(1, 1), palette.shade(-1, 1)}
    assert len(fills) == 5
    assert all(f'fill="{fill}"' in draw(y).svg for fill in fills)


def test_options():
    x = Value(1 / 3)
    y = 2 * x
    assert "data 0.33" in texts(draw(y, digits=2))
    assert "∂y/∂x = 2" in texts(draw(y, local_grads=True))
    assert draw(y, direction="TB").size[1] > draw(y).size[1]


@pytest.mark.parametrize(
    "options", [{"detail": "all"}, {"direction": "up"}, {"digits": 0}, {"blank": True}]
)
def test_a_bad_option_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        draw(Value(1), **options)


@pytest.mark.parametrize("root", [3.0, "L", [], [Value(1), 2], [[Value(1)]]], ids=str)
def test_a_bad_root_is_refused(root):
    with pytest.raises((TypeError, ValueError), match="a Value or a list of Values"):
        draw(root)


def test_a_moved_leaf_gives_true_equations_and_a_line_that_says_so():
    w, x = Value(2), Value(3)
    L = w * x
    L.backward()
    assert not any("leaves" in text for text in texts(draw(L)))
    w.data = 0.5
    picture = draw(L)
    assert (boxes(picture)["L"][1], boxes(picture)["x"][2]) == ("data 1.5", "grad 0.5*")
    assert any("leaves as they are now" in text for text in texts(picture))


def test_after_two_passes_the_gradient_is_this_passes():
    x = Value(3)
    y = 5 * x
    y.backward()
    y.backward()
    picture = draw(y)
    assert boxes(picture)["x"][2] == "grad 5*"
    assert "* This pass's gradient. Left over in .grad: x 10." in texts(picture)


def test_after_another_roots_pass_the_gradient_is_this_roots():
    x = Value(3)
    shared = 2 * x
    (7 * shared).backward()
    shown = boxes(draw(shared + 1))
    assert (shown["shared"][2], shown["x"][2]) == ("grad 1*", "grad 2*")


def test_a_part_of_a_derivative_says_that_it_is_along_its_edge():
    u = Value(3)
    square = u * u
    y = square + u
    shown = texts(draw(y, local_grads=True))
    assert shown.count("along this edge ∂square/∂u = 3") == 2
    assert {"along this edge ∂y/∂u = 1", "∂y/∂square = 1"} <= set(shown)


@pytest.mark.parametrize(
    ("x", "y"), [(10001, 10000), (1.00001, 1), (1e12 + 1, 1e12), (0.1 + 0.2, 0.3), (-1 / 3, -0.333)]
)
def test_a_difference_has_enough_digits_to_be_true(x, y):
    a, b = Value(x), Value(y)
    d = a - b
    shown = {name: float(lines[1].split()[1]) for name, lines in boxes(draw(d)).items()}
    assert math.isclose(shown["a"] - shown["b"], shown["d"], rel_tol=0.005)


def test_a_constant_gets_enough_digits_too():
    a = Value(1)
    assert boxes(draw(a - 0.99999))["out"] == ["a − 0.99999", "data 1e-05"]


def test_a_slide_has_no_caption_and_its_inputs_in_one_column(layout):
    picture = draw(textbook())
    assert set(texts(picture)) == {
        line for name, rest in boxes(picture).items() for line in (name, *rest)
    }
    xs = [places(picture)[name][0] for name in "abc"]
    assert max(xs) - min(xs) < 3


def test_a_short_sum_is_written_out():
    ws, xs, b = [Value(1), Value(2)], [Value(3), Value(4)], Value(5)
    assert " ".join(boxes(draw(dot(ws, xs, b)))["out"][:-1]) == "ws[0]·xs[0] + ws[1]·xs[1] + b"
    assert " ".join(boxes(draw(dot(ws, xs)))["out"][:-1]) == "ws[0]·xs[0] + ws[1]·xs[1]"


def test_a_value_used_twice_has_two_edges(layout):
    a = Value(1)
    assert len(groups(draw(a + a), "edge")) == 2


def test_several_roots_share_one_picture_and_have_no_gradient():
    x = Value(2)
    y = x**3
    [slope] = gradients(y, [x])
    y.backward()
    shown = boxes(draw([y, slope]))
    assert (shown["x"], shown["y"][1:], shown["slope"][1:]) == (
        ["input", "data 2"],
        ["data 8"],
        ["data 12"],
    )
    with pytest.raises(ValueError, match="one root"):
        draw([y, slope], blank="grads")


def test_a_gradients_graph_is_differentiated_like_any_other():
    x = Value(2)
    [slope] = gradients(x**3, [x])
    slope.backward()
    assert boxes(draw(slope))["x"][2] == "grad 12"


HANDOUTS = {
    "values": (textbook, {}),
    "local_grads": (textbook, {"local_grads": True}),
    "labelled": (lambda: network([2, 2])[1], {}),
    "circles": (lambda: network([8, 2], "relu")[1], {}),
    "flat": (lambda: network([16, 2])[1], {}),
    "batch": (lambda: batch()[1], {"direction": "TB"}),
}


@pytest.mark.parametrize("blank", ["grads", "all"])
@pytest.mark.parametrize("kind", HANDOUTS)
def test_a_handout_has_the_layout_of_its_answer_key(kind, blank, layout):
    build, options = HANDOUTS[kind]
    root = build()
    handout = draw(root, blank=blank, **options)
    root.backward()
    key = draw(root, **options)
    assert handout.size == key.size
    assert set(shapes(handout)) <= set(shapes(key))


@pytest.mark.parametrize("detail", ["values", "neurons", "top"])
def test_a_handout_does_not_depend_on_the_answers(detail):
    def source(out, slope, blank):
        f = Op("f", lambda x: out, lambda x, _: slope)
        _, loss = network([3, 2], f)
        loss.backward()
        return draw(loss, detail=detail, blank=blank, local_grads=detail == "top").source

    assert source(0.5, 0, "grads") == source(0.5, -1e-7, "grads") != source(0.25, 0, "grads")
    assert source(0.5, 0, "all") == source(-123456.789, 3, "all")


def test_a_handout_keeps_what_is_given():
    assert boxes(draw(textbook(), blank="grads"))["e"] == ["a + d", "data 5", "grad"]
    shown = boxes(draw(textbook(), blank="all"))
    assert (shown["a"], shown["e"]) == (["input", "data 3", "grad"], ["a + d", "data", "grad"])


@pytest.mark.parametrize("label", AWKWARD)
def test_labels_are_shown_as_typed(label, layout):
    w = Value(2, label)
    assert label in texts(draw(w * 2))
    assert f"{label} = 2" in texts(draw(dot([w], [Value(1)]), detail="neurons"))
    odd = Op(label, abs, lambda x, out: 1)
    assert f"{label}(x)" in texts(draw(odd(Value(1, "x"))))
    assert label in texts(draw(odd(dot([w], [Value(1)])).named("y"), detail="neurons"))


@given(
    st.lists(st.text(max_size=5) | st.sampled_from([*AWKWARD, "\0", "\ud800", " "])).map("".join)
)
@example("x" * 100_000)
def test_any_label_gives_a_valid_picture(label):
    x = Value(1, label)
    y = x.tanh()
    x.grad = y.grad = 7.0
    assert (printable(label).strip() or "x") in texts(draw(y, local_grads=True))


@pytest.mark.parametrize("detail", ["auto", "values", "neurons", "top"])
@pytest.mark.parametrize(
    "build",
    [
        lambda: chain(5000),
        lambda: total([Value(1)] * 5000 + [Value(2)]),
        lambda: nn.MLP(2, [3] * 40, seed=0)([1, 2])[0],
    ],
    ids=["long", "wide", "deep"],
)
def test_a_huge_graph_says_what_it_left_out(build, detail):
    root = build()
    shown = texts(draw(root, detail=detail))
    count = re.search(r"of ([\d,]+) values nearest the result", " ".join(shown))[1]
    assert count == f"{len(topological_order(root)):,}"
    assert len(shown) < 200


@pytest.mark.parametrize("detail", ["values", "neurons"])
def test_each_logit_has_its_probability_and_its_marks(detail):
    layer = nn.Layer.from_weights([[0, 0], [math.log(3), 0]], None, "linear")
    loss = nn.cross_entropy(layer([1, 2]), 0)
    shown = " | ".join(texts(draw(loss, detail=detail)))
    assert "P(0) 0.25 | target" in shown and "P(1) 0.75 | predicted" in shown
    blank = draw(loss, detail=detail, blank="all").source
    assert "0.75" not in blank and "predicted" not in blank
    assert "P(1) 0.5" in texts(draw(nn.binary_cross_entropy(Value(0), 1), detail=detail))


def test_a_weights_edge_ends_at_its_logit_and_not_at_the_probability():
    layer = nn.Layer.from_weights([[1, 2], [3, 4]], None, "linear")
    picture = draw(nn.cross_entropy(layer([1, 2]), 0), detail="neurons")
    paths = [line for edge in groups(picture, "edge") for line in edge if line.get("d")]
    blue = [line.get("d") for line in paths if line.get("stroke") == palette.BLUE]
    ends = [float(re.findall(r"([\d.]+),", d)[-1]) for d in blue[:4]]
    assert len(ends) == 4 and max(ends) < places(picture)["z[0]"][0]


@pytest.mark.parametrize("wiped", [False, True])
def test_gradients_that_are_set_by_hand_show_as_they_are(wiped):
    L = textbook()
    c, _ = L.inputs
    if wiped:
        L.backward()
        for node in topological_order(L):
            node.grad = 0.0
    L.grad, c.grad = 1.0, 7.0
    shown = boxes(draw(L))
    assert [shown[name][-1] for name in "Lcea"] == ["grad 1", "grad 7", "grad", "grad"]


def test_a_diverged_network_says_where_its_inf_began():
    model = nn.MLP(1, [2, 1], "relu")
    for p in model.parameters():
        p.data = 1e200
    loss = nn.mse(model([1]), 0)
    loss.backward()
    shown = texts(draw(loss))
    assert any("stop being finite at z2[0] = inf" in line for line in shown)
    assert shown.count("0") == 1 and "inf" in shown
