"""The page of a watched function: its statements, its boxes and its source, in a browser."""

import re
import sys

import numpy as np
import pytest
from playwright.sync_api import expect
from pytest import approx

import nn
from engine import Value, walk
from tests.browsers import Reader
from tests.pages import keys, press, said, titles
from tests.watched import WATCHED, Attention, attention, lstm, recurrent, step

ROWS, CLASSES = [[4, 0, 2], [1, 3, 0], [2, 2, 1], [0, 4, 4]], [4, 1, 2, 0]
WORDS = ["a", "cat", "sat", "on", "mats"]
OPTIONS = "return [...root.getElementById('row').options].map(({ text }) => text)"


def close(expected):
    return approx(list(np.ravel(expected)), rel=1e-7, abs=1e-14)


def tables(reader, selector):
    """The numbers of each box or grid, by its title. One that is not known yet is None."""
    found = reader.run(f"""return [...root.querySelectorAll("{selector}")].map((table) => [
        table.querySelector("b").textContent,
        [...table.querySelectorAll("data")].map((cell) => cell.value)])""")
    return {title: [float(x) if x else None for x in numbers] for title, numbers in found}


def of_box(title, twin, numbers_of):
    """A box holds one of the twin's variables or, rolled up, one for each pass."""
    if title in twin.values:
        return numbers_of(title)
    passes = [name for name in twin.values if re.fullmatch(rf"{title}(⁽.*⁾|\[\d+\])", name)]
    return np.concatenate([np.ravel(numbers_of(name)) for name in passes])


@pytest.fixture
def chromium(page, tmp_path):
    return Reader(page, tmp_path)


@pytest.mark.parametrize("name", WATCHED)
def test_every_box_has_the_values_and_then_the_gradients_of_numpy(reader, name):
    arguments, twin = WATCHED[name]()
    reader.open(walk(*arguments))
    reader.press("backward")
    reader.press("previous")
    values = tables(reader, ".box")
    reader.press("update")
    gradients = tables(reader, ".box")
    assert len(values) >= 6
    for title in values:
        assert values[title] == close(of_box(title, twin, twin.values.get)), title
        assert gradients[title] == close(of_box(title, twin, twin.slopes)), title


@pytest.mark.parametrize("name", WATCHED)
def test_each_statement_has_its_numbers_beside_it_and_passes_shares_back(chromium, name):
    arguments, twin = WATCHED[name]()
    chromium.open(walk(*arguments))
    gained = {}
    chromium.press("next")
    while not chromium.text("title").startswith("Update"):
        beside = tables(chromium, ".marked .grid")
        assert beside
        for caption, numbers in beside.items():
            gradient_of = re.fullmatch("∂.*/∂(.*)", caption)
            expected = twin.slopes(gradient_of[1]) if gradient_of else twin.values[caption]
            assert numbers == close(expected), caption
        for caption, numbers in tables(chromium, "#detail .grid").items():
            if caption.endswith(" gains"):
                title = caption.removesuffix(" gains")
                gained[title] = gained.get(title, 0) + np.array(numbers)
            elif caption in twin.values:
                assert numbers == close(twin.values[caption]), caption
        chromium.press("next")
    # A variable that is given a share by the statement that makes it has none from a later step.
    whole = [
        title for title in gained if title in twin.values and not re.match(r"c⁽|\w+\[\d", title)
    ]
    assert len(whole) >= 4
    for title in whole:
        assert list(gained[title]) == close(twin.slopes(title)), title


@pytest.mark.parametrize("name", WATCHED)
def test_the_top_level_takes_no_more_steps_than_its_code_runs_statements(chromium, name):
    # Those of the outermost function that is more than a wrapper, and the wrapper's one.
    statements = {"attention": 7, "recurrent": 9, "rolled up": 34, "convolution": 4}
    statements |= {"lstm": 7, "residual": 6, "transformer": 24}
    arguments, _ = WATCHED[name]()
    steps = int(chromium.open(walk(*arguments)).text("count").split("/")[1]) - 1  # less the update
    assert 0 < steps <= 2 * statements[name]


def test_it_goes_forward_through_the_statements_and_back_through_the_same(visit):
    page = visit(walk(*attention()[0]))
    names = ["rows", "question", "offers", "attention", "blend", "output", "result"]
    forward, back = [f"Compute {n}" for n in names], [f"Back through {n}" for n in names[::-1]]
    assert titles(page) == [*forward, *back, "Update each parameter"]
    press(page, "Forward")
    keys(page, "ArrowRight")
    expect(page.locator(".marked code")).to_have_text("question = self.ask(rows[0])")
    expect(page.locator(".box.writing b")).to_have_text("question")


def test_nothing_shows_before_its_statement_has_run(chromium):
    chromium.open(walk(*attention()[0])).press("next", 2)
    known = {title for title, numbers in tables(chromium, ".box").items() if None not in numbers}
    assert known == {"table", "ask", "match", "choose", "rows", "question"}


def test_step_into_opens_a_call_then_a_layer_a_unit_and_an_edge(chromium, page):
    arguments, twin = lstm()
    chromium.open(walk(*arguments)).press("backward")
    chromium.press("next", 2)
    chromium.press("into")
    expect(page.locator("#listing code").first).to_have_text("def cell(self, x, h, c):")
    chromium.press("next", 2)
    assert chromium.text("title") == f"Back through {step('news', 2)}"
    assert tables(chromium, ".box")[step("news", 2)] == close(twin.slopes(step("news", 2)))

    chromium.press("into")
    expect(page.locator(".part")).to_have_count(3 + 2 * 2)  # its inputs, and two units in halves
    chromium.press("into", 2)
    assert chromium.text("trail").endswith("news › news[0]⁽²⁾ › edge 1 of 8")
    news = twin.values[step("news", 2)][0]
    expected = twin.slopes(step("news", 2))[0] * (1 - news**2)
    assert chromium.numbers("#text .answer data") == close(expected)

    chromium.press("out", 4)
    expect(page.locator(".marked code")).to_have_text("h, c = self.cell(x, h, c)")


def test_a_softmax_is_one_step_of_its_statement(chromium):
    chromium.open(walk(*attention()[0])).press("next", 4)
    chromium.press("into")
    assert chromium.text("trail") == "attention › part 1 of 2"  # the scores, and then the softmax


def test_a_click_gives_the_gradient_from_one_variable_to_the_next(chromium, page):
    arguments, twin = attention()
    chromium.open(walk(*arguments))
    page.locator(".box", has_text="question").locator("data").nth(1).click()
    assert chromium.text("title") == "The gradient of question[1]"
    rows = page.locator("#detail tr:has(td) td:first-child").all_text_contents()
    assert rows == [f"attention[{i}]" for i in range(4)]
    assert chromium.numbers("#detail td:nth-child(2) data") == close(twin.slopes("attention"))
    slopes = twin.slopes("question", of="attention")[1]
    assert chromium.numbers("#detail td:nth-child(3) data") == close(slopes)
    assert chromium.numbers("#text .answer data") == close(twin.slopes("question")[1])
    page.locator("#detail .link", has_text="attention[2]").click()
    assert chromium.numbers("#text .answer data") == close(twin.slopes("attention")[2])


def test_a_weight_of_a_loop_has_a_term_for_each_pass(chromium, page):
    chromium.open(walk(*recurrent(30)[0]))
    page.locator(".box", has_text="cell").locator("data").first.click()
    rows = page.locator("#detail table").first.locator("td:first-child").all_text_contents()
    assert rows == [step("h[0]", t) for t in range(1, 31)]


def test_an_edit_and_an_update_give_what_python_gives(chromium, page):
    model = nn.Layer(2, 2, seed=0)

    def loss(x):
        h = model(x)
        again = model(h)
        return nn.mse(again, [1, 0])

    chromium.open(walk(loss, [1, 2], lr=0.3))
    page.locator(".box", has_text="x").locator("data").first.click()
    chromium.type("x[0]", -0.5)
    chromium.press("update")
    chromium.press("apply")
    chromium.press("backward")
    chromium.press("previous")

    loss([-0.5, 2]).backward()
    for p in model.parameters():
        p.data -= 0.3 * p.grad
    assert tables(chromium, ".box")["loss"] == close(loss([-0.5, 2]).data)


def test_a_cell_that_does_not_lead_to_the_root_follows_an_edit_too(chromium, page):
    def surprise(scores):
        chances = nn.softmax(scores)
        return -chances[0].log()

    chromium.open(walk(surprise, [0, 0, 0], detail="variables"))
    page.locator(".box", has_text="scores").locator("data").last.click()
    chromium.type("scores[2]", 1000.0)
    assert "log" in chromium.text("problem")
    chromium.type("scores[2]", np.log(2).item())
    chromium.press("forward")
    assert tables(chromium, ".box")["chances"] == close([0.25, 0.25, 0.5])


def test_predict_hides_a_statements_numbers_until_they_are_revealed(chromium, page):
    arguments, twin = attention()
    chromium.open(walk(*arguments))
    page.get_by_label("Predict").check()
    chromium.press("forward")
    assert set(tables(chromium, ".marked .grid")["rows"]) == {None}
    assert set(tables(chromium, ".box")["rows"]) == {None}
    press(page, "Reveal")
    assert tables(chromium, ".marked .grid")["rows"] == close(twin.values["rows"])
    chromium.press("backward")
    assert "output gains" not in tables(chromium, "#detail .grid")
    press(page, "Reveal")
    assert tables(chromium, "#detail .grid")["output gains"] == close(twin.slopes("output"))


def largest_wins(x, y, z):
    return (x + y) * max(y, z)


def test_it_says_when_a_comparison_has_changed(chromium):
    chromium.open(walk(largest_wins, 1, 3, 2))
    chromium.type("y", 2.5)
    assert chromium.text("branch") == ""
    chromium.type("y", 1.0)
    assert "z > y has changed" in chromium.text("branch")
    assert "run the code again" in chromium.text("branch")
    chromium.press("reset")
    assert chromium.text("branch") == ""


def test_a_root_is_promised_only_the_same_operations(visit):
    page = visit(walk(largest_wins(Value(1), Value(3), Value(2))))
    assert "the same operations run" in said(page) and "everything follows" not in said(page)


def test_a_small_expression_keeps_its_picture_and_gains_its_source(chromium, page):
    def f(a, b, c):
        d = a + 2 * b
        return c * d

    chromium.open(walk(f, 3, 1, -2)).press("next", 2)
    expect(page.locator(".marked code")).to_have_text("d = a + 2 * b")
    found = chromium.picture()
    assert [found[name] for name in "abcd"] == [(3, -2), (1, -4), (-2, 5), (5, -2)]


def test_source_is_text(visit):
    def f(x):
        y = x * len("</script><img src=x onerror='document.title = 1'> $x$ <!--")
        return y + 1

    page = visit(walk(f, 1))
    expect(page.locator("#listing")).to_contain_text("</script><img src=x onerror=")
    expect(page.locator("#card img")).to_have_count(0)


def test_a_function_of_over_100_000_values(chromium):
    def long(x):
        parts = [(x * k).sin() for k in range(30_000)]
        return sum(parts)

    chromium.open(walk(long, 0.5)).press("update")
    ks = np.arange(30_000)
    assert tables(chromium, ".box")["x"] == close(np.sum(ks * np.cos(0.5 * ks)))


@pytest.mark.parametrize("lr", [-1, float("nan"), "0.1", True])
def test_a_rate_must_be_a_number_that_is_not_negative(lr):
    with pytest.raises(ValueError, match="lr must be a number"):
        walk(largest_wins, 1, 2, 3, lr=lr)


def test_in_a_playground_the_attention_changes_as_fit_would_change_it(reader):
    model = Attention()
    reader.open(nn.playground(model, ROWS, CLASSES, lr=0.5, classes=WORDS, tokens=WORDS))
    reader.pick("row", next(text for text in reader.run(OPTIONS) if "cat on a" in text))
    reader.press("once", 20)
    nn.fit(model, ROWS, CLASSES, optimizer=nn.SGD(model.parameters(), lr=0.5), epochs=20)
    rows = np.tanh(np.array(model.table.weights)[ROWS[1]])
    scores = rows @ np.transpose(model.match.weights) @ (model.ask.weights @ rows[0])
    assert tables(reader, ".box")["attention"] == close(np.exp(scores) / np.exp(scores).sum())
    words = reader.run("return [...root.querySelectorAll('data.word')].map((e) => e.textContent)")
    assert words == ["cat", "on", "a", "cat"]  # the tokens, and the target


def test_a_token_is_edited_from_a_menu(chromium, page):
    chromium.open(nn.playground(Attention(), ROWS, CLASSES, tokens=WORDS))
    page.locator("data.word").first.click()
    page.get_by_label("Token").select_option(label="sat")
    expect(page.locator("data.word").first).to_have_text("sat")


@pytest.mark.parametrize("code", [False, True])
def test_a_playground_has_source_only_if_it_is_asked_for(code, tmp_path):
    nn.playground(Attention(), ROWS, CLASSES, code=code).save(tmp_path / "page.html")
    text = (tmp_path / "page.html").read_text("utf-8")
    assert ("self.ask(rows[0])" in text) == code and '"question"' in text
    assert "watched.py" not in text and sys.prefix not in text


def test_a_lab_takes_the_picture_that_suits_each_model(chromium, page):
    def network(kind):
        return Attention() if kind == "attention" else nn.MLP(3, [2, 5], seed=0)

    choices = {"kind": ["stack", "attention"]}
    chromium.open(nn.lab(network, {"rows": (ROWS, CLASSES)}, choices, code=True))
    for kind, has_boxes in (("attention", True), ("stack", False), ("attention", True)):
        chromium.set("model.kind", kind)
        chromium.press("next")
        expect(page.locator(".box").first).to_be_visible(visible=has_boxes)
        expect(page.locator("#listing")).to_be_visible(visible=has_boxes)
