"""The still picture with a box for each variable, read back and compared with NumPy."""

import html
import re

import numpy as np
import pytest

import nn
from engine import Value, dot, draw
from tests.engine.view.reading import AWKWARD, places, texts

TOKENS, TARGET = [0, 3, 1], 2


def labels(picture):
    """Each box's title and label, by its id."""
    found = re.findall(r"^\t(b\d+) \[label=(.*)$", picture.source, re.MULTILINE)
    return {id: (html.unescape(re.search("<b>(.*?)</b>", text)[1]), text) for id, text in found}


def numbers(picture):
    """What each box writes: the cells of its values, and then those of its gradients."""
    written = {}
    for title, label in labels(picture).values():
        blocks = label.split("<td><table")[1:]
        cells = [re.findall(r'<font point-size="11">([^< ]+)<', block) for block in blocks]
        written[title] = [[float(cell) for cell in block] for block in cells]
    return written


def arrows(picture):
    boxes = labels(picture)
    found = re.findall(r"(b\d+) -> (b\d+)", picture.source)
    return {f"{boxes[source][0]} > {boxes[target][0]}" for source, target in found}


def as_array(rows):
    return np.array([[weight.data for weight in row] for row in rows])


class Attention(nn.Module):
    def __init__(self):
        self.embed = nn.Embedding(4, 3, seed=0)
        self.query = nn.Layer(3, 3, "linear", bias=False, seed=1)
        self.key = nn.Layer(3, 3, "linear", bias=False, seed=2)

    def __call__(self, tokens):
        xs = [[2 * e for e in self.embed(t)] for t in tokens]
        q = self.query(xs[-1])
        keys = [self.key(x) for x in xs]
        scores = [dot(q, k) for k in keys]
        shares = nn.softmax(scores)
        mixed = [dot(shares, column) for column in zip(*xs, strict=True)]
        return mixed


def attention(**options):
    model = Attention()
    return draw(lambda: nn.cross_entropy(model(TOKENS), TARGET), **options)


def attention_in_numpy(nudges):
    """Every variable, when each that is named in `nudges` has had that much added to it."""
    model = Attention()
    seen = {}

    def keep(name, array):
        seen[name] = array + nudges.get(name, 0)
        return seen[name]

    embed = keep("embed", as_array(model.embed(t) for t in range(4)))
    query = keep("query", as_array(neuron.w for neuron in model.query.neurons))
    key = keep("key", as_array(neuron.w for neuron in model.key.neurons))
    xs = keep("xs", 2 * embed[TOKENS])
    q = keep("q", query @ xs[-1])
    keys = keep("keys", xs @ key.T)
    scores = keep("scores", keys @ q)
    shares = keep("shares", np.exp(scores) / np.exp(scores).sum())
    mixed = keep("mixed", shares @ xs)
    keep("result", np.log(np.exp(mixed).sum()) - mixed[TARGET])
    return seen


def test_every_value_and_gradient_is_right():
    written = numbers(attention(digits=10))
    expected = attention_in_numpy({})
    assert set(written) == set(expected)
    for name, array in expected.items():
        slopes = []
        for unit in np.eye(array.size):
            nudge = 1e-6 * unit.reshape(array.shape)
            up, down = attention_in_numpy({name: nudge}), attention_in_numpy({name: -nudge})
            slopes.append((up["result"] - down["result"]) / 2e-6)
        values, grads = written[name]
        assert values == pytest.approx(list(array.flat), rel=1e-6), name
        assert grads == pytest.approx(slopes, abs=1e-7), name


def test_the_arrows_are_the_dependencies():
    reads = {
        "xs": "embed",
        "q": "query xs",
        "keys": "key xs",
        "scores": "q keys",
        "shares": "scores",
        "mixed": "shares xs",
        "result": "mixed",
    }
    expected = {f"{source} > {name}" for name in reads for source in reads[name].split()}
    assert arrows(attention()) == expected


def test_a_long_loop_is_one_box_with_a_row_for_each_pass():
    w = Value(0.9, kind="parameter")

    def f(x):
        h = x
        for _ in range(30):
            h = w * h
        return h

    picture = draw(f, 2, digits=10)
    assert arrows(picture) == {"x > h", "w > h", "h > h"}
    values, grads = numbers(picture)["h"]
    assert values == pytest.approx([2 * 0.9**t for t in range(1, 31)])
    assert grads == pytest.approx([0.9 ** (30 - t) for t in range(1, 31)])
    assert numbers(picture)["w"][1] == pytest.approx([2 * 30 * 0.9**29])


def test_a_variable_that_leads_nowhere_has_its_value_and_no_gradient():
    def f(x):
        unused = x * 7  # noqa: F841
        return x * x

    written = numbers(draw(f, 3, detail="variables"))
    assert written == {"x": [[3], [6]], "unused": [[21], [0]], "f": [[9], [1]]}


def test_several_outputs_have_no_gradients():
    def f(x):
        a = x * 2
        b = a + 1
        return a, b

    assert numbers(draw(f, 3, detail="variables")) == {"x": [[3]], "a": [[6]], "b": [[7]]}


def test_gradients_from_training_are_neither_shown_nor_mentioned():
    w = Value(2, kind="parameter")
    clean = draw(lambda x: w * x, 3, detail="variables").source
    w.grad = 99.0
    assert draw(lambda x: w * x, 3, detail="variables").source == clean


@pytest.mark.parametrize("blank", ["grads", "all"])
def test_a_handout_has_the_given_numbers_and_the_layout_of_its_key(blank):
    key, handout = attention(), attention(blank=blank)
    for name, (values, grads) in numbers(handout).items():
        is_given = blank == "grads" or name in ("embed", "query", "key")
        assert values == (numbers(key)[name][0] if is_given else [])
        assert grads == []
    for name, place in places(key).items():
        assert places(handout)[name] == pytest.approx(place, abs=3)


@pytest.mark.parametrize("width", [3, 40])
def test_a_handout_is_the_same_whatever_the_answers_are(width):
    def handout(inner, outer, blank):
        def f(x):
            h = [(inner * v).tanh() for v in x]
            return outer * sum(h)

        x = list(np.linspace(-1, 1, width))
        return draw(f, x, blank=blank, detail="variables")

    assert handout(1, 1, "all").source == handout(-5, 30, "all").source
    up, down = labels(handout(1, 1, "grads")), labels(handout(1, -30, "grads"))
    assert list(up.values())[:-1] == list(down.values())[:-1]


def test_a_small_expression_keeps_its_picture_and_gains_names():
    def f(a, b, c):
        d = a + 2 * b
        return c * d

    picture = draw(f, 3, 1, -2)
    assert picture.source == draw(f, 3, 1, -2, detail="values").source
    assert {"a", "b", "c", "d", "c · d"} <= set(texts(picture))


def test_a_plain_stack_keeps_its_picture_and_gains_names():
    first, second = nn.Layer(2, 3, seed=0), nn.Layer(3, 2, seed=1)

    def f(point):
        hidden = first(point)
        return nn.cross_entropy(second(hidden), 1)

    picture = draw(f, [1, 0])
    assert picture.source == draw(f, [1, 0], detail="neurons").source
    assert "point[1]" in picture.source
    assert "hidden[2]" in picture.source


def test_a_root_has_no_variables():
    with pytest.raises(ValueError, match="needs the function"):
        draw(Value(1) * 2, detail="variables")


@pytest.mark.parametrize("key", [*AWKWARD, "\0\n", "</b></font><IMG SRC='x'/>"])
def test_a_dict_key_is_only_text(key):
    weights = {key: Value(2, kind="parameter")}

    def f(x):
        out = {}
        out[key] = weights[key] * x
        return out[key]

    shown = texts(draw(f, 1, detail="variables"))
    assert {f"weights[{key!r}]", f"out[{key!r}]"} <= set(shown)
