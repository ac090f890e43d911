import itertools
import re
from xml.etree import ElementTree

import pytest

import nn
from engine import Value, dot, draw
from engine.view import palette
from tests.engine.view.reading import SVG, batch, boxes, groups, network, places, texts


def weight_strokes(picture, model):
    """Each parameter's edge. Edges are told apart by where they end, and then where they start."""

    def ends(path):
        _, y, *_, x_end, y_end = map(float, re.findall(r"-?[\d.]+", path.get("d")))
        return round(x_end / 30), round(y_end / 10), y

    paths = [edge.find(f"{SVG}path") for edge in groups(picture, "edge") if len(edge) == 1]
    key = max(ends(path)[2] for path in paths)
    paths = sorted((path for path in paths if ends(path)[2] < key), key=ends)
    parameters = [p for layer in model.layers for u in layer.neurons for p in (*u.w, u.b)]
    return dict(zip(parameters, paths, strict=True))


def width(path):
    return float(path.get("stroke-width", 1))


@pytest.mark.parametrize("sizes", [[2, 2], [8, 2], [16, 16, 2], [4] * 10 + [2]], ids=str)
def test_a_layer_is_a_column_of_units_in_order_under_a_heading(sizes, layout):
    picture = draw(network(sizes)[1])
    at, before = places(picture), places(picture)["x[0]"][0]
    for k, size in enumerate(sizes[:-1], 1):
        xs, ys = zip(*(at[f"h{k}[{j}]"] for j in range(size)), strict=True)
        assert before < min(xs) <= max(xs) < min(xs) + 10
        assert at[f"layer {k}"][1] < ys[0]
        assert list(ys) == sorted(set(ys))
        before = max(xs)
    assert picture.size[0] < 1500
    assert picture.size[1] < 750


def test_a_unit_shows_its_sum_and_its_activation():
    unit = nn.Layer.from_weights([[0.2, 0.3, 0.9]], [0.5], "sigmoid")
    [a] = unit([0.5, 0.6, 0.1])
    shown = boxes(draw(a, detail="neurons"))
    assert shown["a"] == ["z 0.87", "0.7047"]
    assert {"W[0][2] = 0.9", "b[0] = 0.5"} <= set(shown)


@pytest.mark.parametrize("field", ["data", "grad"])
def test_an_edge_gives_sign_and_size_of_its_weight_and_then_of_its_gradient(field):
    model, loss = network([8, 2])
    if field == "grad":
        loss.backward()
    picture = draw(loss)
    edges = weight_strokes(picture, model)
    by_size = sorted((p for p in edges if getattr(p, field)), key=lambda p: abs(getattr(p, field)))
    assert all(width(edges[p]) <= width(edges[q]) for p, q in itertools.pairwise(by_size))
    for p in by_size:
        assert edges[p].get("stroke") == (
            palette.BLUE if getattr(p, field) > 0 else palette.VERMILLION
        )
    assert f"{abs(getattr(by_size[-1], field)):.2g}" in texts(picture)  # in the key


def test_a_vanishing_gradient_leaves_the_first_layers_faint():
    model, loss = network([4] * 10 + [2], "sigmoid")
    loss.backward()
    edges = weight_strokes(draw(loss), model)
    first, last = (max(width(edges[p]) for p in model.layers[k].parameters()) for k in (0, -1))
    assert last > 5 * first


def test_a_dead_relu_and_the_edges_into_it_are_dashed():
    hidden = nn.Layer.from_weights([[1, 1], [-1, -1]], [0, 0], "relu")
    model = nn.MLP.from_layers([hidden, nn.Layer.from_weights([[1, 1]], [0], "linear")])
    loss = nn.mse(model([1, 2]), 0)
    loss.backward()
    picture = draw(loss)
    edges = weight_strokes(picture, model)
    dashed = {p for p, path in edges.items() if path.get("stroke-dasharray")}
    assert dashed == {*hidden.neurons[1].parameters(), model.layers[1].neurons[0].w[1]}
    [unit, _key] = ElementTree.fromstring(picture.svg).iterfind(
        f".//{SVG}ellipse[@stroke-dasharray]"
    )
    assert abs(places(picture)["h1[1]"][1] - float(unit.get("cy"))) < float(unit.get("ry"))


def test_a_batch_shows_one_example_and_the_whole_gradient():
    model, loss = batch()
    loss.backward()
    picture = draw(loss)
    assert any("ran 4 times" in text for text in texts(picture))
    for p in model.parameters():
        [(_, [grad])] = [
            item for item in boxes(picture).items() if item[0].startswith(f"{p.label} =")
        ]
        assert float(grad.split()[1]) == pytest.approx(p.grad, rel=1e-3)


def test_a_loss_of_a_few_steps_is_written_out():
    model = nn.MLP(2, [2, 1], seed=0)
    assert boxes(draw((model([1, 2])[0] - 1) ** 2))["out"][0] == "(z2[0] − 1) ^ 2"


def test_a_nearly_perfect_output_has_enough_digits_for_its_loss():
    model = nn.MLP(2, [8, 1], seed=0)
    model.layers[1].neurons[0].b.data += 0.99998 - model([1, 2])[0].data
    shown = boxes(draw(nn.mse(model([1, 2]), 1)))
    assert (shown["z2[0]"], shown["out"][1]) == (["0.99998"], "data 4e-10")


def test_a_wide_layer_says_how_much_of_it_is_shown():
    shown = boxes(draw(network([32, 2], x=[1] * 64)[1]))
    assert (shown["inputs"], shown["layer 1"]) == (["16 of 64"], ["tanh, 16 of 32"])


def test_a_models_outputs_can_be_drawn_as_they_are():
    assert {"z2[0]", "z2[1]", "h1[2]"} <= set(boxes(draw(nn.MLP(2, [3, 2], seed=0)([1, 2]))))


def test_a_sum_with_two_users_is_not_merged_with_one_of_them():
    z = dot([Value(1)], [Value(2)])
    shown = boxes(draw(z.tanh() + z, detail="neurons"))
    assert (shown["z"], shown["out"][0]) == (["2"], "(tanh(z)) + z")


@pytest.mark.parametrize(
    ("direction", "axis", "sign"), [("LR", 0, 1), ("RL", 0, -1), ("TB", 1, 1), ("BT", 1, -1)]
)
def test_directions(direction, axis, sign):
    at = places(draw(network([3, 2])[1], direction=direction))
    flow = [sign * at[name][axis] for name in ("x[0]", "h1[0]", "z2[0]", "loss")]
    assert flow == sorted(flow)


def test_a_long_name_gets_a_shape_that_is_wide_enough():
    name = "the length of a sepal"
    source = draw(nn.MLP(2, [3, 2], seed=0)([Value(1, name), 2])[0]).source
    widest = max(map(float, re.findall(r"width=(\d+\.\d\d)\b", source)))
    assert name in source and 72 * widest > 5.5 * len(name)
