import pytest

import nn
from engine import Op, Value, dot, gradients, mean, topological_order
from engine.tape import record
from engine.view import Scene, backward_steps, draw, explain
from engine.view.names import callers_scope
from tests.engine.view.reading import X, Y, batch, network


def look(roots):
    return Scene(roots, callers_scope())


def columns(scene, use=0):
    return [[scene.names[cell.value] for cell in c.cells] for c in scene.network.columns(use)]


def test_names_come_from_labels_variables_lists_and_modules():
    class Scale(nn.Module):
        def __init__(self):
            self.gain = Value(2)

    model, ws, labelled, bare = Scale(), [Value(1), Value(2)], Value(3, "mine"), Value(4)
    scene = look(ws[1] * model.gain + labelled * bare)
    assert set(scene.names.values()) == {"ws[1]", "gain", "mine", "bare", "v1", "v2", "out"}
    assert bare.label == ""


def test_a_module_that_keeps_a_result_does_not_disturb_other_pictures():
    class Caching(nn.Module):
        def __call__(self, x):
            self.feature = x[0] * x[1]
            return [self.feature]

    model = Caching()
    model([Value(1), Value(2)])
    assert set(look(Value(1) + Value(2)).names.values()) == {"v1", "v2", "out"}


def test_a_constant_is_never_named_after_what_holds_it():
    b = Value(1)
    d = 2 * b
    order = topological_order(d)
    [two] = [node for node in order if node.kind == "constant"]
    scene = look(d)
    assert two not in scene.names


def test_names_differ_even_where_labels_clash():
    scene = look(Value(1, "a") + Value(2, "a") + Value(3, "a⁽¹⁾") + Value(4, "v1"))
    assert len(set(scene.names.values())) == len(scene.nodes)


def test_a_layer_names_its_units_whatever_the_weights_are_called():
    model = nn.MLP(2, [3, 2], seed=0)
    for i, p in enumerate(model.parameters()):
        p.label = f"θ{i}"
    scene = look(nn.cross_entropy(model([1, 2]), 0))
    units = [["x[0]", "x[1]"], ["h1[0]", "h1[1]", "h1[2]"], ["z2[0]", "z2[1]"]]
    assert columns(scene) == [*units, ["out"]]
    assert [c.heading for c in scene.network.columns()] == ["inputs", "layer 1", "layer 2", ""]
    for cell, neuron in zip(scene.network.columns()[1].cells, model.layers[0].neurons, strict=True):
        assert (list(cell.weights), cell.bias, cell.activation) == (
            list(neuron.w),
            neuron.b,
            "tanh",
        )
        assert cell.value.inputs == (cell.z,)


def test_a_label_that_looks_like_a_layers_means_nothing():
    scene = look(dot([Value(1, "W1[0][0]")], [Value(2, "x")]).tanh() + 1)
    assert not {"z1[0]", "h1[0]"} & set(scene.names.values())


@pytest.mark.parametrize(("loss", "outputs"), [(nn.cross_entropy, 2), (nn.mse, 1)])
def test_a_batch_is_one_network_used_once_for_each_example(loss, outputs):
    model, root = batch(loss, outputs)
    scene = look(root)
    assert scene.network.uses == 4
    for use, mark in enumerate("¹²³⁴"):
        inputs, _, _, (own,), (last,) = (c.cells for c in scene.network.columns(use))
        assert [cell.value.data for cell in inputs] == X[use]
        assert own.value.data == loss(model(X[use]), Y[use]).data
        assert (scene.names[own.value], last.sources) == (f"L⁽{mark}⁾", [own.value])


def test_an_activation_of_several_steps_is_one_unit():
    _, loss = network([3, 2], lambda z: z * z.sigmoid())
    scene = look(loss)
    assert columns(scene)[1] == ["h1[0]", "h1[1]", "h1[2]"]
    for cell in scene.network.columns()[1].cells:
        assert cell.value.data == (cell.z * cell.z.sigmoid()).data


def test_a_loss_is_not_taken_for_an_activation():
    scene = look(nn.Layer(2, 1, "linear", seed=0)([1, 2])[0].exp())
    assert [len(column) for column in columns(scene)] == [2, 1, 1]


def test_an_embeddings_entries_are_the_inputs():
    table, layer = nn.Embedding(5, 2, seed=0), nn.Layer(4, 3, seed=0)
    scene = look(layer([*table(3), *table(1)]))
    assert columns(scene)[0] == ["E[3][0]", "E[3][1]", "E[1][0]", "E[1][1]"]


def test_a_recurrent_network_is_unrolled():
    layer, h = nn.Layer(3, 2, seed=0), [0, 0]
    for x in (1, 2, 3):
        h = layer([*h, x])
    found = look(h).network
    assert [sum(cell.z is not None for cell in c.cells) for c in found.columns()] == [0, 2, 2, 2]


def test_hand_made_neurons_are_found_either_way_round():
    w, x = Value(2, kind="parameter"), Value(3)
    y = dot([x], [w]).relu()
    [cell] = look(y).network.columns()[1].cells
    assert (cell.value, cell.weights, cell.sources, cell.bias) == (y, (w,), (x,), None)


def test_a_sum_of_products_of_results_is_no_network():
    x = Value(2)
    assert look(dot([x.exp()], [x.sin()])).network is None


def test_a_penalty_on_the_weights_is_no_neuron():
    model, loss = network([3, 2])
    weights = model.parameters()
    assert [len(c) for c in columns(look(loss + 0.1 * dot(weights, weights)))] == [2, 3, 2, 1]


def test_a_recorded_graph_has_the_names_and_columns_of_a_plain_one():
    model = nn.MLP(2, [3, 2], seed=0)

    def loss(x, target):
        return nn.cross_entropy(model(x), target)

    recorded = record(loss, list(zip(X, Y, strict=True)), model.parameters())
    assert columns(look(recorded.outputs)) == columns(look(loss([0, 1], 1)))


def test_the_numbers_are_those_of_a_fresh_pass():
    model, loss = batch()
    loss.backward()
    assert not look(loss).stale
    nn.SGD(model.parameters(), lr=1).step()
    scene = look(loss)
    model.zero_grad()
    fresh = mean(nn.cross_entropy(model(x), y) for x, y in zip(X, Y, strict=True))
    fresh.backward()
    assert scene.stale
    assert scene.now[loss].data == fresh.data != loss.data
    assert [scene.now[p].grad for p in model.parameters()] == [p.grad for p in model.parameters()]


def test_leaves_that_changed_places_are_stale_and_nan_is_not():
    a, b = Value(2), Value(3)
    product = a * b
    a.data, b.data = 3.0, 2.0
    assert look(product).stale
    assert not look(Value(float("nan")) * 2).stale


def test_a_leaf_moved_out_of_a_domain_is_explained():
    x = Value(1)
    y = x.log()
    x.data = -1.0
    with pytest.raises(ValueError, match=r"y has no value .* log\(-1.0\)"):
        draw(y)


def test_a_first_order_gradient_can_be_looked_at():
    x = Value(2)
    [slope] = gradients(Op("cube", lambda x: x**3, lambda x, out: 3 * float(x) ** 2)(x), [x])
    assert "data 12" in draw(slope).source


@pytest.mark.parametrize(
    "show", [draw, backward_steps, lambda root: explain(root, topological_order(root)[0])]
)
def test_looking_changes_nothing(show):
    _, loss = batch()
    for i, node in enumerate(topological_order(loss)):
        node.grad = float(i)
    before = repr(topological_order(loss))
    repr(show(loss))
    assert repr(topological_order(loss)) == before
