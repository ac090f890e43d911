import base64
import re
import shutil
import sys
from xml.etree import ElementTree

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import nn
from engine import Op, Value, backward_steps, dot, draw, mean, topological_order, total, walk
from engine.view import palette
from engine.view.names import printable
from nn.xor import X, Y

AWKWARD = ["a|b", "{x", "<b>", "x\\", "α β", "</script>", "\\N", "&amp;", '"q" ]', "$x$", "a--b"]


@pytest.fixture(params=["as installed", "no dot on PATH", "system dot alone"])
def layout(request, monkeypatch, tmp_path):
    if request.param == "no dot on PATH":
        pytest.importorskip("pygraphviz")
        monkeypatch.setenv("PATH", str(tmp_path))
    elif request.param == "system dot alone":
        if not shutil.which("dot"):
            pytest.skip("needs Graphviz's dot on PATH")
        monkeypatch.setitem(sys.modules, "pygraphviz", None)


def texts(picture):
    found = ElementTree.fromstring(picture.svg).iter("{http://www.w3.org/2000/svg}text")
    return ["".join(text.itertext()).replace("\xa0", " ") for text in found]


def xor_loss():
    model = nn.MLP(2, [2, 2], seed=0)
    return mean(nn.cross_entropy(model(x), y) for x, y in zip(X, Y, strict=True))


def chain(length):
    y = x = Value(1)
    for _ in range(length):
        y = y + x
    return y


def test_a_box_has_name_operation_data_and_then_gradient():
    a, b = Value(2), Value(-3)
    d = a * b
    assert "d|a · b|data -6" in "|".join(texts(draw(d)))
    d.backward()
    assert texts(draw(d))[:4] == ["a", "input", "data 2", "grad -3"]
    assert not any("grad" in text for text in texts(draw(a + b)))
    assert (a.label, d.label) == ("", "")


def test_names_come_from_labels_variables_lists_and_modules():
    class Scale(nn.Module):
        def __init__(self):
            self.gain = Value(2)

    model, ws, labelled = Scale(), [Value(1), Value(2)], Value(3, "mine")
    shown = texts(draw(ws[1] * model.gain + labelled))
    assert {"ws[1]", "gain", "mine", "v1", "out"} <= set(shown)


def test_kinds_and_gradient_signs_have_their_own_colours():
    w, x = Value(1, kind="parameter"), Value(2)
    y = w - x + 5
    y.backward()
    svg = draw(y).svg
    fills = {*palette.KINDS.values(), palette.shade(1, 1), palette.shade(-1, 1)}
    assert len(fills) == 5
    assert all(f'fill="{fill}"' in svg for fill in fills)


def test_options():
    x = Value(1 / 3)
    y = x * x + x
    assert "data 0.33" in texts(draw(y, digits=2))
    assert "∂y/∂x = 1" in [text.strip() for text in texts(draw(y, local_grads=True))]
    assert draw(y, direction="TB").size[1] > draw(y).size[1]


@pytest.mark.parametrize("options", [{"detail": "all"}, {"direction": "up"}, {"digits": 0}])
def test_a_bad_option_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        draw(Value(1), **options)


@pytest.mark.parametrize("look", [draw, walk, backward_steps])
def test_looking_changes_nothing(look):
    loss = xor_loss()
    for i, node in enumerate(topological_order(loss)):
        node.grad = float(i)
    before = repr(topological_order(loss))
    look(loss)
    assert repr(topological_order(loss)) == before
    with pytest.raises(TypeError, match="a model returns a list"):
        look([loss])


@pytest.mark.parametrize("label", AWKWARD)
def test_labels_are_shown_as_typed(label, layout):
    w = Value(2, label)
    assert label in texts(draw(w * 2))
    assert f"{label} = 2" in texts(draw(dot([w], [Value(1)]), detail="neurons"))
    assert f"{label}(x)" in texts(draw(Op(label, abs, lambda x, out: 1)(Value(1, "x"))))


@given(
    st.lists(st.text(max_size=5) | st.sampled_from([*AWKWARD, "\0", "\ud800", " "])).map("".join)
)
@example("x" * 100_000)
def test_any_label_gives_a_valid_picture_and_stepper(label):
    x = Value(1, label)
    assert (printable(label) or ("v1" if label else "x")) in texts(
        draw(x.tanh().named("y"), local_grads=True)
    )
    assert walk(x.tanh())._repr_html_().encode().count(b"</script>") == 2


def test_a_value_used_twice_has_two_edges(layout):
    a = Value(1)
    assert draw(a + a).svg.count('class="edge"') == 2


def test_the_xor_loss_fits_a_slide_and_names_its_parameters(layout):
    picture = draw(xor_loss())
    assert picture.size[0] <= 1400
    names = {text.split(" = ")[0] for text in texts(picture)}
    assert {p.label for p in nn.MLP(2, [2, 2]).parameters()} <= names
    assert texts(picture).count("tanh(w·x + b)") == 8
    assert texts(draw(xor_loss(), detail="values")).count("parameter") == 12


def test_a_weighted_sum_with_two_users_keeps_its_own_box():
    z = dot([Value(1)], [Value(2)])
    assert {"z", "w·x", "tanh(z)"} <= set(texts(draw(z.tanh() + z, detail="neurons")))


@pytest.mark.parametrize("detail", ["auto", "values", "neurons", "top"])
@pytest.mark.parametrize(
    "build",
    [
        lambda: chain(20_000),
        lambda: total([Value(1)] * 5000 + [Value(2)]),
        lambda: nn.MLP(64, [32, 1])([1] * 64)[0],
    ],
    ids=["deep", "wide", "dense"],
)
def test_a_huge_graph_says_what_it_left_out(build, detail, layout):
    root = build()
    shown = texts(draw(root, detail=detail))
    assert f"of {len(topological_order(root)):,} values nearest the result" in " ".join(shown)
    assert len(shown) < 200


@pytest.mark.parametrize(
    ("name", "start"),
    [("g.svg", b"<svg"), ("g.PNG", b"\x89PNG"), ("g.pdf", b"%PDF"), ("g.dot", b"digraph")],
)
def test_saving(name, start, layout, tmp_path):
    draw(Value(1, "α") + 1).save(tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"\.svg, \.png"):
        draw(Value(1)).save(tmp_path / "g.jpg")
    assert not list(tmp_path.iterdir())


def test_a_notebook_gets_an_image_that_survives_being_untrusted():
    picture = draw(Value(1) + 1)
    [data] = re.findall(r'<img [^>]*src="data:image/svg\+xml;base64,(.*?)"', picture._repr_html_())
    assert base64.b64decode(data).decode() == picture.svg


def test_the_xor_program_writes_its_pictures_without_a_warning(python, tmp_path):
    python("-m", "nn.xor", "--out", "new/folder")
    assert "W1[0][0]" in (tmp_path / "new/folder/graph.svg").read_text("utf-8")
    assert "∂loss/∂W1[0][0]" in (tmp_path / "new/folder/walk.html").read_text("utf-8")
