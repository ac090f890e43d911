"""What notebook 8 says will happen, and its exercises, answered as students answer them."""

import contextlib
import copy
import io
import math
import re
from collections import Counter, defaultdict
from types import SimpleNamespace

import nbformat
import pytest

import nn
from engine import Value, draw, gradients, walk
from tests.conftest import ROOT

NOTEBOOK = nbformat.read(ROOT / "notebooks" / "8-sequences-and-attention.ipynb", 4)
SOURCES = {cell.id: cell.source for cell in NOTEBOOK.cells}
SENTENCE = "the dog in the old barn says woof"


def run(source, scope):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        exec(source, scope)
    return out.getvalue().strip()


@pytest.fixture(scope="module")
def course():
    """The notebook's variables, and in `printed` what each cell printed."""
    scope = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "notebooks")
        cells = [cell for cell in NOTEBOOK.cells if cell.cell_type == "code"]
        printed = {cell.id: run(cell.source, scope) for cell in cells}
    return SimpleNamespace(**scope, printed=printed)


def percentages(text):
    return [int(number) for number in re.findall(r"(\d+)%", text)]


def spy_on(model, name):
    """A list that gathers all that one of the model's layers gives from now on."""
    layer, outputs = getattr(model, name), []

    def spy(x):
        outputs.append(layer(x))
        return outputs[-1]

    setattr(model, name, spy)
    return outputs


def shares(course, model, sentence):
    tokens, _ = course.example(sentence)
    found = model.attend([model.embed(token) for token in tokens])
    return {word: share.data for word, share in zip(sentence.split(), found, strict=False)}


def test_the_long_sentences_are_new_and_more_than_twice_as_long(course):
    longest = max(len(sentence.split()) for sentence in course.sentences)
    assert all(len(sentence.split()) > 2 * longest for sentence in course.long_sentences)


def test_the_window_is_as_good_as_any_window_of_two_words_can_be(course):
    followers = defaultdict(Counter)
    for sentence in course.sentences:
        *_, first, second, ending = sentence.split()
        followers[first, second][ending] += 1
    best = sum(max(counts.values()) for counts in followers.values())
    assert best / len(course.sentences) == pytest.approx(2 / 3)
    assert percentages(course.printed["window"]) == [67, 67]


def test_the_recurrent_network_learns_every_sentence_but_fails_on_long_ones(course):
    learned, long = percentages(course.printed["recurrent-train"])
    assert learned == 100 and 67 <= long < 80


def test_its_gradient_fades_on_the_way_back_to_the_dog(course):
    model = course.Recurrent()
    states = spy_on(model, "cell")
    loss = course.loss_on(SENTENCE.replace("old ", "old " * 10), model)()
    sizes = [math.hypot(*(g.data for g in gradients(loss, h))) for h in states]
    assert sizes[1] < sizes[-1] / 20
    assert sizes.index(min(sizes)) < 3


@pytest.mark.parametrize("cell", ["convolution", "attention"])
def test_long_sentences_are_no_harder_for(course, cell):
    assert percentages(course.printed[cell]) == [100, 100]


def test_one_cell_in_each_column_of_found_gets_a_gradient(course):
    model = copy.deepcopy(course.convolution)
    found = spy_on(model, "kernel")
    course.loss_on(SENTENCE, model)().backward()
    for column in zip(*found, strict=True):
        assert [v.data for v in column if v.grad != 0] == [max(v.data for v in column)]


def test_each_question_reads_its_own_word(course):
    assert shares(course, course.attention, SENTENCE)["dog"] > 0.9
    assert shares(course, course.attention, "the dog in the old barn smells hay")["barn"] > 0.9
    # The playground takes the same steps as `train`, and opens on the first sentence.
    assert shares(course, course.attention, course.sentences[0])["dog"] > 0.9


def test_the_cat_is_hardly_read_and_is_what_remains(course):
    cat = "the cat in the old barn says meow"
    assert shares(course, course.attention, cat)["cat"] < 0.1
    X, y = course.examples([cat, "the in the old barn says meow"])  # and with no animal at all
    assert nn.predict(course.attention, X) == y


def test_the_shares_start_nearly_even(course):
    for share in shares(course, course.Attention(), SENTENCE).values():
        assert share == pytest.approx(1 / 7, abs=0.03)


def test_only_attention_is_blind_to_order(course):
    assert percentages(course.printed["order"]) == [100, 100, 50]
    X, _ = course.examples(["the dog near the cat says woof", "the cat near the dog says meow"])
    one, other = ([z.data for z in course.attention(tokens)] for tokens in X)
    assert one == pytest.approx(other)


def solve(course, exercise, old="", new=""):
    """Run a solution with one edit. It gives the verdict, and the variables."""
    [source] = re.findall(r"```python\n(.*?)```", SOURCES[f"{exercise}-solution"], re.DOTALL)
    assert old in source
    scope = dict(vars(course))
    return run(source.replace(old, new), scope), scope


def test_a_gap_is_not_marked(course):
    for exercise in ("gate", "slide", "mix", "placed"):
        assert course.printed[exercise].startswith("Not answered yet")


@pytest.mark.parametrize("gates, slope", [([1, 0, 0], 1), ([1, 0.5, 0.5], 0.25)])
def test_a_shut_gate_passes_the_gradient_whole(course, gates, slope):
    remember = solve(course, "gate")[1]["remember"]
    xs = [Value(5), Value(7), Value(9)]
    remember(xs, gates).backward()
    assert xs[0].grad == slope
    assert "gates" in walk(remember, [5, 7, 9], gates, detail="variables")._repr_html_()


def test_the_kernel_finds_edges(course, tmp_path):
    slide = solve(course, "slide")[1]["slide"]
    assert slide([1, 10], [1, 2, 3]) == [21, 32]
    assert slide([-1, 1], [0, 0, 1, 1, 1, 0]) == [0, 1, 0, 0, -1]
    draw(slide, [-1, 1], [0, 0, 1, 1, 1, 0], detail="variables").save(tmp_path / "edges.svg")
    assert "found" in (tmp_path / "edges.svg").read_text("utf-8")


STEP = "(1 - g) * h + g * x"
STRETCH = "dot(kernel, xs[i : i + width])"
TRAINING = "train(Placed(), rivals, epochs=100)"


@pytest.mark.parametrize(
    "exercise, old, new",
    [
        ("gate", STEP, "h + g * (x - h)"),
        ("gate", "h = 0.0", "h = 0"),
        ("gate", "return h", "return [h]"),
        ("slide", STRETCH, "sum(w * x for w, x in zip(kernel, xs[i:]))"),
        ("slide", "return found", "return iter(found)"),
        ("mix", "dot(nn.softmax(scores), [10, 20])", "12.69"),
        ("placed", "nn.Embedding(6, dim, seed=0)", "nn.Embedding(20, dim, seed=13)"),
        ("placed", "self.place(i)", "self.place(len(tokens) - 1 - i)"),
    ],
)
def test_an_answer_may_be_written_in_other_ways(course, exercise, old, new):
    assert solve(course, exercise, old, new)[0] == "Correct."


@pytest.mark.parametrize(
    "exercise, old, new, hint",
    [
        ("gate", STEP, "g * h + (1 - g) * x", "other way round"),
        ("gate", STEP, "h + g * x", "never forgotten"),
        ("gate", STEP, "(1 - g) * 0 + g * x", "Only the last"),
        ("gate", "    return h", "        return h", "`return` in the loop"),
        ("gate", "    return h", "", "end with `return`"),
        ("gate", "return h", "return [h] * len(xs)", "only the last h"),
        ("gate", "h = 0.0", "h = xs[0]", "Start from h = 0"),
        ("gate", STEP, "(1 - g) * h + g * x.data", "cuts the graph"),
        ("gate", "return h", "return h.data", "cuts the graph"),
        ("gate", '"8.1", remember', '"8.1", remember([1], [1])', "without calling it"),
        ("slide", "width + 1", "width", "fits in 5 places along 6"),
        ("slide", "width + 1)", "width + 1)[::width]", "one step at a time"),
        ("slide", "len(xs) - width + 1", "len(xs)", "raised ValueError"),
        ("slide", "dot(kernel,", "dot(kernel[::-1],", "back to front"),
        ("slide", STRETCH, "kernel[0] * xs[i] + kernel[1] * xs[i + 1]", "kernel [2, -1, 3]"),
        ("slide", "return found", "return sum(found)", "gives 1"),
        ("slide", STRETCH, STRETCH + ".data", "cuts the graph"),
        ("mix", "4**0.5", "1", "by √d"),
        ("mix", "4**0.5", "4", "not by d itself"),
        ("mix", "4**0.5", "dim**0.5", "four numbers"),
        ("mix", "4**0.5", "2**0.5", "four numbers"),
        ("mix", "nn.softmax(scores)", "scores", "still gets a share"),
        ("mix", "[10, 20]", "[20, 10]", "larger share"),
        ("mix", "[10, 20]", "[1, 0]", "Now mix"),
        ("mix", "nn.softmax(scores)", "[0.5, 0.5]", "not equal"),
        ("placed", "self.place(i)", "self.place(0)", "same logits"),
        ("placed", TRAINING, "Attention()", "same logits"),
        ("placed", TRAINING, "Placed()", "Train it"),
        ("placed", TRAINING, "Placed", "the class Placed itself"),
        ("placed", TRAINING, "Convolution()", "Build on Attention"),
        ("placed", TRAINING, "nn.History()", "not the history"),
        ("placed", "seed=0", "seed=12", "another seed"),
        ("placed", ", examples(rivals)", "", "examples(rivals)"),
    ],
)
def test_a_usual_mistake_gets_its_own_hint(course, exercise, old, new, hint):
    said, _ = solve(course, exercise, old, new)
    assert said.startswith("Not yet. ") and hint in said
