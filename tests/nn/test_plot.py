from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

import nn
from nn.xor import X, Y

layer = nn.Layer.from_weights
RELU_XOR = nn.MLP.from_layers(
    [layer([[1, 1], [1, 1]], [0, -1], "relu"), layer([[1, -2]], [-0.5], "linear")]
)
RELU_XOR.output_meaning = "logits"


@pytest.fixture
def ax():
    figure = Figure()
    yield figure.subplots()
    figure.draw_without_rendering()


def scattered(ax):
    named = [c for c in ax.collections if c.get_label().startswith("class")]
    return [c.get_offsets().tolist() for c in named]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_history(ax):
    assert nn.plot.history(nn.History([3, 2], [4, 1]), ax=ax) is ax
    assert [line.get_xydata().tolist() for line in ax.lines] == [[[1, 3], [2, 2]], [[1, 4], [2, 1]]]
    assert (legend(ax), ax.get_xlabel()) == (["training", "held-out"], "epoch")


@pytest.mark.parametrize("jit", [False, True])
@pytest.mark.parametrize(("meaning", "bias"), [("logits", -1.2), ("probabilities", -0.7)])
def test_the_boundary_lies_where_the_classes_are_equally_likely(ax, meaning, bias, jit):
    table = pd.DataFrame(X, columns=["$a", "$\\b$"])
    model = layer([[2, 1]], [bias], "linear")
    model.output_meaning = meaning
    nn.plot.decision_boundary(model, table, Y, hidden_lines=True, resolution=30, ax=ax, jit=jit)
    [line] = ax.lines
    np.testing.assert_allclose(ax.collections[0].get_paths()[0].vertices @ [2, 1], 1.2, atol=1e-3)
    np.testing.assert_allclose(np.array([line.get_xy1(), line.get_xy2()]) @ [2, 1], -bias)
    red, _, blue = ax.images[0].get_array()[0, 0]
    assert blue > red
    assert (legend(ax), ax.get_ylabel()) == (["unit 0", "class 0", "class 1"], "$\\b$")


def test_a_weight_that_is_a_bare_number_is_drawn(ax):
    model = nn.MLP(2, [1, 2], seed=0)
    [unit] = model.layers[0].neurons
    unit.w, unit.b = [2.0, 1.0], -1.5
    [line] = nn.plot.decision_boundary(model, X, Y, hidden_lines=True, resolution=9, ax=ax).lines
    np.testing.assert_allclose(np.array([line.get_xy1(), line.get_xy2()]) @ [2, 1], 1.5)
    texts = {text.get_text() for text in nn.plot.network(model, ax=ax).texts}
    assert {"2", "1", "b = -1.5"} <= texts


def test_two_hidden_units_are_the_axes(ax):
    nn.plot.hidden_space(RELU_XOR, X, Y, ax=ax)
    assert scattered(ax) == [[[0, 0], [2, 1]], [[1, 0], [1, 0]]]


def test_a_wide_layers_projection_keeps_xor_separable(ax):
    nn.plot.hidden_space(nn.xor.train()[0], X, Y, ax=ax)
    zeros, ones = scattered(ax)
    assert max(x for x, _ in zeros) < min(x for x, _ in ones)


@pytest.mark.parametrize("sizes", [[1, 2], [5, 3], [3, 2, 1]])
def test_other_shapes_have_a_hidden_space(ax, sizes):
    model = nn.MLP(2, sizes, seed=0)
    model.output_meaning = "logits"
    nn.plot.hidden_space(model, X, Y, ax=ax)
    assert np.shape(scattered(ax)) == (2, 2, 2)


def test_the_diagram_writes_weights_and_says_what_it_leaves_out(ax):
    written = [text.get_text() for text in nn.plot.network(RELU_XOR, ax=ax).texts]
    assert {"-2", "b = -1", "layer 1: relu"} <= set(written)
    ax.clear()
    written = [text.get_text() for text in nn.plot.network(nn.MLP(64, [10]), ax=ax).texts]
    assert "inputs\nfirst 16 of 64" in written


@pytest.mark.parametrize("sizes", [[3, 4, 3], [2, 6, 2], [1, 12, 1], [4, 3, 4, 16]])
def test_no_weight_in_the_diagram_touches_another(sizes):
    ax = nn.plot.network(nn.MLP(sizes[0], sizes[1:], seed=0))
    ax.figure.draw_without_rendering()
    grounds = filter(None, map(Text.get_bbox_patch, ax.texts))
    boxes = [ground.get_window_extent().padded(1) for ground in grounds]
    pyplot.close(ax.figure)
    assert len(boxes) == 24
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_an_embeddings_plot_keeps_distances(ax):
    table = nn.Embedding.from_weights([[0, 0, 1], [3, 0, 1], [3, 4, 1]])
    a, _, c = nn.plot.embedding(table, ["a", "$", "c"], ["x", "y", "x"], ax=ax).texts
    assert np.hypot(*np.subtract(a.xy, c.xy)) == pytest.approx(5)
    assert legend(ax) == ["x", "y"]


@pytest.mark.parametrize(
    ("plot", "message"),
    [
        (lambda: nn.plot.decision_boundary(nn.MLP(3, [2]), [[1, 2, 3]], [0]), "2 inputs"),
        (lambda: nn.plot.decision_boundary(RELU_XOR, X, [0.5] * 4), "class number"),
        (lambda: nn.plot.hidden_space(nn.MLP(2, [2]), X, Y), "hidden layer"),
        (lambda: nn.plot.decision_boundary(nn.MLP(2, [1]), X, Y), "output_meaning"),
        (lambda: nn.plot.embedding(nn.Embedding(3, 2), ["a"]), "3 tokens"),
    ],
)
def test_what_cannot_be_plotted_is_named(plot, message):
    with pytest.raises(ValueError, match=message):
        plot()


def test_no_word_of_a_tight_cluster_covers_another(ax):
    vectors = np.random.default_rng(0).normal(scale=0.03, size=(30, 2)) + np.eye(2)[[0, 1] * 15]
    nn.plot.embedding(nn.Embedding.from_weights(vectors), [f"word{i}" for i in range(30)], ax=ax)
    ax.figure.draw_without_rendering()
    boxes = [Text.get_window_extent(text) for text in ax.texts]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def stop_at_five(history):
    if len(history.loss) == 5:
        raise StopIteration


def test_each_frame_shows_the_loss_of_the_network_in_it(monkeypatch):
    titles, draw = [], Figure.draw_artist

    def spy(figure, artist):
        titles.extend([artist.get_text()] if isinstance(artist, Text) else [])
        draw(figure, artist)

    monkeypatch.setattr(Figure, "draw_artist", spy)
    filmed, plain = nn.MLP(2, [4, 1], seed=0), nn.MLP(2, [4, 1], seed=0)
    nn.plot.training(filmed, X, Y, loss=nn.mse, frames=2, on_epoch=stop_at_five)
    losses = nn.fit(plain, X, Y, loss=nn.mse, epochs=6).loss  # each is taken before its step
    expected = [f"Epoch {epoch}: loss {losses[epoch]:.3f}" for epoch in (0, 5)]
    assert [title for title in titles if title.startswith("Epoch")] == expected


def test_the_animations_axes_stay_still_and_it_survives_export():
    animation = nn.plot.training(nn.MLP(2, [8, 2], seed=0), X, Y, frames=3)
    margins = [np.array(f.convert("L"), int)[247:282] for f in animation.frames]  # ticks and names
    assert max(abs(margin - margins[0]).max() for margin in margins) < 30
    assert animation._repr_png_().startswith(b"\x89PNG")
    assert "\n\n" not in animation._repr_html_()


@pytest.mark.usefixtures("own_tab")
def test_the_animation_trains_as_fit_does_and_plays_offline(page, tmp_path):
    filmed, plain = nn.MLP(2, [2, 2], seed=0), nn.MLP(2, [2, 2], seed=0)
    animation = nn.plot.training(filmed, X, Y, epochs=20, frames=3)
    assert animation.history == nn.fit(plain, X, Y, epochs=20)
    assert filmed.layers[0].weights == plain.layers[0].weights
    animation.save(tmp_path / "run.gif")
    with Image.open(tmp_path / "run.gif") as gif:
        assert gif.n_frames == 3

    animation.save(tmp_path / "run.html")
    page.clock.install()
    page.goto((tmp_path / "run.html").as_uri())
    last = page.locator("img").get_attribute("src")
    page.get_by_label("Frame").fill("0")
    assert page.locator("img").get_attribute("src") != last
    page.evaluate("addEventListener('keydown', () => { document.title = 'heard outside'; })")
    page.locator("img").click()
    page.keyboard.press("ArrowRight")
    assert (page.get_by_label("Frame").input_value(), page.title()) == ("1", "Training")
    page.get_by_role("button", name="Play").click()
    page.clock.run_for(2000)
    assert page.locator("img").get_attribute("src") == last


@pytest.mark.usefixtures("own_tab")
def test_the_animation_can_be_read_on_a_dark_phone(page, tmp_path):
    nn.plot.training(nn.MLP(2, [2, 2], seed=0), X, Y, epochs=2, frames=2).save(
        tmp_path / "run.html"
    )
    page.set_viewport_size({"width": 360, "height": 1200})
    page.emulate_media(color_scheme="dark")
    page.goto((tmp_path / "run.html").as_uri())
    page.screenshot(path=tmp_path / "seen.png")
    with Image.open(tmp_path / "seen.png") as seen:
        pixels = np.array(seen.convert("L"))
    assert np.median(pixels[100:1000, :330]) < 60
    assert (pixels[750:1000, :330] > 150).any()  # the third panel is below the others, at full size
