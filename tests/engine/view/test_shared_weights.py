"""A weight that is used several times, a named state and a step that fires: still and live."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect
from pytest import approx

import nn
from engine import Value, dot, draw, explain, mean, walk
from tests.browsers import Reader
from tests.engine.view.reading import SVG, boxes, groups, places, texts, words
from tests.pages import part, press, titles
from tests.shared_weights import Lstm, Rnn, Slide, by_hand, sequence, step_xor


def rnn(steps):
    model, xs = Rnn(), sequence(steps)
    return model, nn.cross_entropy(model(xs), 1).named("L"), by_hand(model, xs, 1)


def after_backward(root):
    root.backward()
    return draw(root, detail="neurons")


def labels(picture):
    """The name, the share and the sum on each edge that has all three."""
    found = [words(node) for node in groups(picture, "node")]
    found = [lines for lines in found if len(lines) == 3 and lines[1].startswith("share")]
    return [(a.split()[0], float(b.split()[1]), float(c.split()[1])) for a, b, c in found]


def terms(text):
    return [float(line.split(" = ")[-1]) for line in text.splitlines() if line.startswith("  ")]


def test_an_edge_is_labelled_with_its_own_share_and_the_sum():
    _, loss, (_, shares) = rnn(2)
    picture = after_backward(loss)
    for j, i in np.ndindex(2, 3):
        own = [numbers for name, *numbers in labels(picture) if name.startswith(f"W[{j}][{i}]")]
        expected = [[share, shares[:, j, i].sum()] for share in shares[:, j, i]]
        assert np.array(own) == approx(np.array(expected), rel=1e-3)
    assert any("its own share" in text for text in texts(picture))


def test_one_bias_for_two_units():
    b = Value(0.5, "b", kind="parameter")
    u, v = (dot([Value(2)], [Value(w, kind="parameter")], b) for w in (1, -1))
    assert labels(after_backward(3 * u + 4 * v)) == [("b", 3, 7), ("b", 4, 7)]


def test_edges_without_labels_fade_and_the_sums_stand_below():
    _, loss, (_, shares) = rnn(8)
    picture = after_backward(loss)
    paths = [edge.find(f"{SVG}path") for edge in groups(picture, "edge")]
    widths = [float(path.get("stroke-width", 1)) for path in paths if path.get("stroke-opacity")]
    assert max(widths[:4]) < 0.51 and max(widths) == 4.5
    [line] = [text for text in texts(picture) if text.startswith("W[1][2] grad")]
    assert float(line.split()[-1]) == approx(shares[:, 1, 2].sum(), rel=1e-3)


def test_no_gradient_enters_a_kernel_where_it_is_off():
    picture = after_backward(Slide()([0.5, 2, 1])[0])  # It is off at 0.5 - 1 + 0.1.
    shares = [share for _, share, _ in labels(picture)]
    assert shares[:3] == [0, 0, 0] and all(shares[3:]) and len(shares) == 6


@pytest.mark.parametrize("steps", [2, 8])
def test_a_handout_has_no_shares_and_the_layout_of_its_key(steps):
    _, loss, _ = rnn(steps)
    key, handout = after_backward(loss), draw(loss, blank="grads")
    assert not [text for text in texts(handout) if re.search(r"(share|grad) -?\d", text)]
    assert handout.size == key.size
    assert places(handout)["L"] == places(key)["L"]


def test_explain_has_a_term_for_each_time_step():
    model, loss, (_, shares) = rnn(30)
    why = explain(loss, model.cell.neurons[1].w[2])
    assert terms(str(why)) == approx(list(shares[:, 1, 2]), rel=1e-3, abs=0)
    assert why.latex.count(r"\cdot") == 30
    assert why.total == approx(shares[:, 1, 2].sum())
    assert why.count == 2**31 - 2  # 2 + 4 + ... + 2³⁰, from the last step to the first
    assert sum(path.product for path in why.paths) + why.remainder == approx(why.total)


def test_explain_adds_up_the_middle_of_very_many_uses():
    w = Value(1)
    why = explain(sum(w * k for k in range(1, 101)), w)
    assert terms(str(why)) == [*range(1, 16), sum(range(16, 86)), *range(86, 101)]
    assert "70 more uses" in str(why) and "70 more uses" in why.latex


def test_a_plain_value_gets_terms_only_when_its_paths_are_too_many():
    w = Value(0.5)
    states = [Value(1)]
    for _ in range(6):
        states.append(w * states[-1] + states[-1])
    assert "uses" not in str(explain(states[2], w))
    by_use = str(explain(states[6], w)).split("is the sum")[1]
    assert terms(by_use) == approx([1.5**5] * 6, rel=1e-3)


def test_a_long_path_keeps_its_named_values():
    x = Value(1)
    a = (((x * 2 + 1) * 3 + 1) * 1).named("a")
    b = ((a + 1) * 5 + 1).named("b")
    y = ((b + 1) * 7 + 1) * 1
    assert str(explain(y, x)).splitlines()[1:3] == [
        "  ∂y/∂b · ∂b/∂a · ∂a/∂x",
        "    = 7 × 5 × 6 = 210",
    ]


def test_a_factor_that_is_only_part_of_a_derivative_says_so():
    x = Value(1)
    a = (((x * 2 + 1) * 3 + 1) * 1).named("a")
    b = (a * 2 + a * 3).named("b")
    y = (b + 1) * 7
    assert str(explain(y, x)).count("∂b/∂a along this path · ∂a/∂x\n") == 2


def lstm_states(model, xs):
    weights = {name: [w.data for w in ws] for name, ws in model.gates.items()}
    h = c = 0.0
    states = {}
    for t, x in enumerate(xs):
        f, i, o = (1 / (1 + np.exp(-np.dot(weights[name], [x, h, 1]))) for name in "fio")
        c = f * c + i * np.tanh(np.dot(weights["g"], [x, h, 1]))
        h = o * np.tanh(c)
        states |= {f"c{t}": c, f"h{t}": h}
    return states


@pytest.mark.parametrize("xs", [[1.0], [1.0, -0.5, 2.0]])
def test_an_lstms_named_state_is_drawn(xs):
    model = Lstm()
    shown = boxes(draw(nn.mse(model(xs), 1), detail="neurons"))
    for name, state in lstm_states(model, xs).items():
        assert float(shown[name][-1].split()[-1]) == approx(state, rel=1e-3)


def test_a_variable_names_a_state_but_adds_nothing_to_an_mlp():
    x = [Value(1), Value(2)]
    gate, new = (dot([Value(w, kind="parameter") for w in ws], x) for ws in ([1, 0], [0, 1]))
    state = gate.sigmoid() * new.tanh()
    assert "state" in boxes(draw((state - 1) ** 2, detail="neurons"))
    error = nn.MLP(2, [2, 1], seed=0)([1, 2])[0] - 1
    assert "error" not in boxes(draw(error**2))


def test_only_the_step_that_gives_0_is_switched_off():
    picture = draw(step_xor()([1, 0])[0])
    circles = ElementTree.fromstring(picture.svg).iter(f"{SVG}ellipse")
    units = [circle for circle in circles if float(circle.get("rx")) > 20][2:]
    assert [bool(unit.get("stroke-dasharray")) for unit in units] == [False, True, False]
    assert "fires, but passes no gradient" in texts(picture)


def test_on_the_page_each_step_has_its_own_share(page, tmp_path):
    _, loss, (_, shares) = rnn(8)
    reader = Reader(page, tmp_path).open(walk(loss))
    reader.press("update")
    feet = [text.replace("−", "-") for text in page.locator(".foot").all_text_contents()]
    assert list(map(float, feet[1:9])) == approx(list(abs(shares).max(axis=(1, 2))), rel=0.35)
    expect(page.locator("#shares")).to_be_visible()

    edge = page.locator(".world path").nth(6 * 7).bounding_box()  # W[0][0] at the last step
    spot = edge["x"] + edge["width"] / 2, edge["y"] + edge["height"] / 2
    page.mouse.move(*spot)
    assert reader.numbers("#tip data")[1:] == approx([shares[7, 0, 0], shares[:, 0, 0].sum()])
    page.mouse.click(*spot)
    assert reader.numbers(".uses td:last-child data") == approx(list(shares[:, 0, 0]))


def test_in_a_playground_each_step_has_the_size_of_its_gradient_over_all_rows(page, tmp_path):
    model, X, y = Rnn(), [sequence(5, seed) for seed in range(4)], [0, 1, 1, 0]
    deltas = np.array([by_hand(model, *row)[0] for row in zip(X, y, strict=True)])
    sizes = np.sqrt((deltas**2).sum(axis=2).mean(axis=0))
    reader = Reader(page, tmp_path).open(nn.playground(model, X, y))
    reader.pick("view", "Network")
    reader.press("update")
    feet = [text.replace("−", "-") for text in page.locator(".foot").all_text_contents()]
    assert list(map(float, feet[1:6])) == approx(list(sizes), abs=0.005)


def test_on_the_page_an_lstm_has_its_state_and_plain_titles(visit):
    model, xs = Lstm(), [1.0, -0.5]
    loss = nn.mse(model(xs), 1)
    page = visit(walk(loss, detail="neurons"))
    assert not [title for title in titles(page) if re.search(r"(Compute|through) [−\d]", title)]
    for name, state in lstm_states(model, xs).items():
        shown = part(page, name).locator(".value").get_attribute("value")
        assert float(shown) == approx(state)


def test_in_a_batch_each_example_has_its_own_state(page, tmp_path):
    model, rows = Lstm(), [[1.0, -0.5], [0.5, 2.0]]
    loss = mean(nn.mse(model(xs), 1) for xs in rows)
    reader = Reader(page, tmp_path).open(walk(loss, detail="neurons"))
    reader.press("update")
    for k, xs in enumerate(rows):
        reader.pick("example", f"{k + 1} of 2")
        state = page.locator(".part").filter(has=page.get_by_label("Explain c1"))
        shown = state.locator(".value").get_attribute("value")
        assert float(shown) == approx(lstm_states(model, xs)["c1"])


def test_on_the_page_a_step_that_fires_is_not_off(visit):
    page = visit(walk(nn.mse(step_xor()([1, 0]), 0)))
    press(page, "Backward")
    expect(page.locator(".cell.firing")).to_have_count(2)
    assert page.locator(".cell.off .link").all_text_contents() == ["z1[1]", "h1[1]"]
    expect(part(page, "h1[0]").locator(".numbers")).to_have_css("border-style", "solid")
    page = visit(nn.playground(step_xor(), [[0, 0], [0, 1], [1, 1]], [0, 1, 1], loss=nn.mse))
    expect(page.locator("#seen")).to_contain_text("a step has the slope 0 everywhere")
