"""`classes` and `tokens` put words on a page, and a row's target has a name of its own."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import nn
from nn.xor import X, Y
from tests.browsers import Reader
from tests.engine.view.reading import texts
from tests.pages import Line, Words, keys, press, said

WORDS = ["the", "cat", "sat", "</script><img src=x onerror=fail()>", "{0} $&"]
PAIRS, NEXT = [[0, 1], [1, 2], [3, 4]], [2, 3, 0]


def chances(model, x):
    exps = np.exp([logit.data for logit in model(x)])
    return list(exps / exps.sum())


def examples(page):
    options = page.locator("#row option").all_text_contents()
    return [text.split(": ", 1)[1] for text in options]


def test_examples_and_probabilities_are_in_words_whatever_is_in_them(page, tmp_path):
    model = Words()
    reader = Reader(page, tmp_path)
    reader.open(nn.playground(model, PAIRS, NEXT, classes=WORDS, tokens=WORDS))
    assert examples(page) == [
        "the cat → sat",
        f"cat sat → {WORDS[3]}",
        f"{WORDS[3]} {WORDS[4]} → the",
    ]
    page.locator("#row").select_option("0")
    reader.pick("view", "Probabilities")
    assert page.locator("#sheet td:first-child").all_text_contents() == WORDS
    assert reader.numbers("#sheet .bar data") == pytest.approx(chances(model, PAIRS[0]))
    assert "−log P(sat)" in reader.text("sheet")
    assert page.locator(".chance .word").first.text_content() == "the "
    expect(page.locator("#card img")).to_have_count(0)


def test_an_input_is_a_menu_of_the_tokens(page, tmp_path):
    model = Words()
    reader = Reader(page, tmp_path)
    reader.open(nn.playground(model, PAIRS, NEXT, classes=WORDS, tokens=WORDS))
    reader.pick("view", "Network")
    page.locator("#row").select_option("0")
    page.get_by_label("x[0]", exact=True).select_option(label="sat")
    expect(page.locator("#edited")).to_contain_text("class sat")
    press(page, "Next")
    assert "e[0] = embed.E[2][0] (the entry for “sat”)" in said(page)
    press(page, "Backward")
    reader.pick("view", "Probabilities")
    expected = chances(model, [2, 1])
    assert reader.numbers("#sheet .bar data") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("outputs", "y", "loss"),
    [
        (2, Y, nn.cross_entropy),
        (1, Y, nn.binary_cross_entropy),
        (2, [[1 - t, t] for t in Y], nn.mse),
    ],
)
def test_classes_name_the_key_and_new_rows_of_a_lab(visit, outputs, y, loss):
    def network(units):
        return nn.MLP(2, [units, outputs], seed=0)

    classes = np.array(["same", "differ"])
    page = visit(nn.lab(network, {"XOR": (X, y)}, {"units": [2, 3]}, loss=loss, classes=classes))
    page.get_by_label("units").select_option("3")
    assert examples(page)[:2] == ["(0, 0) → same", "(0, 1) → differ"]
    assert page.locator("#legend .word").all_text_contents() == ["same", "differ"]
    assert page.locator("#adding option").last.text_content() == "adds a row of class differ"


def test_a_long_vocabulary_lists_the_target_and_then_the_likeliest(page, tmp_path):
    model, words = nn.MLP(2, [3, 40], seed=0), [f"word {k}" for k in range(40)]
    reader = Reader(page, tmp_path).open(nn.playground(model, [[1, 2]], [33], classes=words))
    reader.pick("view", "Probabilities")
    order = np.argsort(chances(model, [1, 2]))[::-1]
    expected = ["word 33", *(words[k] for k in order if k != 33)]
    assert page.locator("#sheet td:first-child").all_text_contents() == expected


def test_the_still_picture_has_the_words_and_a_space_can_be_seen():
    still = nn.playground(nn.MLP(2, [2, 2], seed=0), X, Y, classes=["<a>", " "]).picture
    named = [text.rsplit(" ", 1)[0] for text in texts(still) if text.startswith("P(")]
    assert named == ["P(<a>)", "P(' ')"]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"classes": WORDS[:4]}, ValueError, "each of the model's 5 classes, got 4"),
        ({"classes": "abcde"}, TypeError, "classes must be a list of words"),
        ({"tokens": {"the": 0}}, TypeError, "in the order of their numbers"),
        ({"tokens": []}, ValueError, "tokens is empty"),
        ({"tokens": WORDS[:4]}, ValueError, "row 2 holds 4, which is no token"),
        ({"tokens": WORDS, "validation": ([[0.5, 1]], [0])}, ValueError, "validation row 0 holds"),
    ],
)
def test_words_that_do_not_fit_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        nn.playground(Words(), PAIRS, NEXT, **options)


def test_a_regression_has_no_classes_and_a_lab_names_the_network():
    with pytest.raises(ValueError, match="regression"):
        nn.playground(Line(), [0, 1], [0.5, 2], loss=nn.mse, classes=["a", "b"])
    with pytest.raises(ValueError, match=r"n=3.*3 classes, got 2"):
        nn.lab(lambda n: nn.MLP(2, [n]), {"XOR": (X, Y)}, {"n": [2, 3]}, classes=["a", "b"])


def test_outputs_and_targets_have_names_of_their_own(visit):
    model = nn.MLP.from_layers([nn.Layer(2, 2, seed=0), nn.Layer(2, 2, "sigmoid", seed=1)])
    page = visit(nn.playground(model, X, [[0.2, 0.7]] * 4, loss=nn.mse))
    assert {"y[0]", "y[1]"} <= set(page.locator(".part .link").all_text_contents())
    press(page, "Backward")
    keys(page, "ArrowLeft")
    assert "y[1] − target[1]" in said(page)


def test_a_still_picture_has_the_words_and_the_names_of_the_columns():
    odd = ["<b>", "cat", "sat", "on", "a&b"]
    words = nn.playground(Words(), [[4, 1], [1, 0]], [2, 3], tokens=odd)
    table = nn.playground(nn.MLP(2, [2, 2]), pd.DataFrame([[1, 2]], columns=["age", "<i>"]), [0])
    assert {"a&b", "cat"} <= set(texts(words.picture))
    assert {"age", "<i>"} <= set(texts(table.picture))
