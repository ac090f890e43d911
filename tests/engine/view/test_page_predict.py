"""Predict gives nothing away in any view, and marks what is typed."""

import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect
from pytest import approx

import nn
from engine import Value, walk
from tests.browsers import Reader
from tests.node import in_node
from tests.pages import batch, enter, example, explain, keys, press
from tests.watched import WATCHED

X0 = [0.8371, -0.4613]


def small_network():
    model = nn.MLP(2, [3, 2], seed=3)
    for layer in model.layers:
        for j, unit in enumerate(layer.neurons):
            unit.b.data = 0.1234 + 0.2113 * j
    return model


def by_numpy():
    """What each step of its pass works out, by name. The update's η is 0.3."""
    (W1, W2), (b1, b2) = (
        [np.array(getattr(layer, part)) for layer in small_network().layers]
        for part in ("weights", "biases")
    )
    z1 = W1 @ X0 + b1
    h1 = np.tanh(z1)
    z2 = W2 @ h1 + b2
    P = np.exp(z2) / np.exp(z2).sum()
    dz2 = P - [0, 1]
    dh1 = W2.T @ dz2
    dz1 = dh1 * (1 - h1**2)
    dW1, dW2 = np.outer(dz1, X0), np.outer(dz2, h1)
    steps = [
        {},
        {"z1": z1, "h1": h1},
        {"z2": z2},
        {"L": -np.log(P[1]), "P": P, "exp": np.exp(z2)},
        {},  # The root's gradient is 1, which is no secret.
        {"∂L/∂z2": dz2},
        {"∂L/∂W2": dW2, "∂L/∂h1": dh1},
        {"∂L/∂z1": dz1, "∂L/∂W1": dW1, "∂L/∂x": W1.T @ dz1},
        {"the new W1": W1 - 0.3 * dW1, "the new W2": W2 - 0.3 * dW2, "the new b2": b2 - 0.3 * dz2},
    ]
    return [
        {
            name + "".join(f"[{i}]" for i in place): float(x)
            for name, numbers in step.items()
            for place, x in np.ndenumerate(numbers)
        }
        for step in steps
    ]


def walked():
    return walk(nn.cross_entropy(small_network()(X0), 1).named("L"), lr=0.3)


def trained():
    return nn.playground(small_network(), [X0, [0, 0.3], [0.5, 0]], [1, 0, 1], lr=0.3)


# At each step, and at each part of it, the numbers in every view, and after a click on each value.
EVERYTHING = """
    const $ = (id) => root.getElementById(id), shown = [];
    const numbers = () => {
        const visible = [...root.querySelectorAll("#stage *, #speech *")].filter((each) =>
            each.checkVisibility({ visibilityProperty: true }));
        const exact = visible.filter((each) => each.matches("data[value]") && each.value);
        const text = $("speech").innerText + " " + $("stage").innerText;
        return [...exact.map((each) => each.value), ...(text.match(/−?\\d+\\.\\d{4,}/g) ?? [])];
    };
    const note = (where) => shown.push([+$("slider").value, where, numbers()]);
    const views = [...$("view").options].filter((view) => !view.hidden)
        // The graph of a function that is shown by its variables has a pass of its own.
        .filter((view, _, all) => view.value !== "network" || all[0].value !== "variables");
    const look = () => {
        for (const { value } of views.toReversed()) {
            $("view").value = value;
            $("view").oninput();
            note(`${$("title").textContent} in ${value}`);
        }
    };
    $("predict").click();
    for (let step = 0; step <= +$("slider").max; step++) {
        $("slider").value = step;
        $("slider").oninput();
        look();
        const clickable = root.querySelectorAll("#frame :is(.link, .bias, .board [data-node])");
        for (const each of [...clickable].filter((_, i) => (i + step) % 3 === 0)) {
            each.click();
            look();
            $("close").click();
        }
        while ($("into").ariaDisabled === "false") {
            $("into").click();
            look();
        }
    }
    return shown"""


def formula(a, b):
    d = a * b
    e = d.sin()
    L = e * d + a
    return L


def by_calculus():
    a, b = X0
    d, e = a * b, np.sin(a * b)
    slope = e + d * np.cos(d)
    steps = [[], [d], [e], [e * d + a], [], [slope, d * np.cos(d)], [slope * b + 1, slope * a]]
    return [*steps, [a - 0.3 * (slope * b + 1), b - 0.3 * slope * a]]


def watched():
    return walk(formula, *X0, lr=0.3, detail="variables")


@pytest.mark.parametrize("make", [walked, trained, watched])
def test_no_view_and_no_click_shows_an_answer_before_its_turn(page, tmp_path, make):
    numbers = by_calculus() if make is watched else [list(step.values()) for step in by_numpy()]
    steps = [np.abs(step) for step in numbers]
    shown = Reader(page, tmp_path).open(make()).run(EVERYTHING)
    assert shown[-1][0] == len(steps) - 1 and any("surface" in where for _, where, _ in shown)
    for step, where, texts in shown:
        known = np.concatenate([[], *steps[:step]])
        # A softmax's gradient is as large as one of its probabilities.
        secrets = [x for x in np.concatenate(steps[step:]) if not np.isclose(x, known).any()]
        for text in texts:
            x = abs(float(text.replace("−", "-")))
            assert not np.isclose(x, secrets, rtol=0, atol=6e-5).any(), (step, where, text)


def test_the_same_views_do_show_each_answer_once_it_is_revealed(page, tmp_path):
    reader = Reader(page, tmp_path).open(walked())
    reader.press("predict")
    reader.press("next", 2)
    reader.pick("view", "Hidden space")
    assert len(reader.numbers("#caption .readout data")) == 2
    reader.pick("view", "Loss surface")
    assert "Predict hides this chart" in reader.text("caption")
    reader.press("next", 12)
    steps = by_numpy()
    gradient = [steps[7]["∂L/∂W1[0][0]"], steps[7]["∂L/∂W1[0][1]"]]
    assert reader.numbers("#caption .readout data")[::2] == approx([steps[3]["L"], *gradient])


def test_revealing_a_clicked_value_reveals_no_other(visit):
    page = visit(example())
    page.get_by_label("Predict").check()
    explain(page, "d")
    press(page, "Reveal")
    assert [text for text in page.locator(".part data").all_text_contents() if text] == ["−2"]
    explain(page, "b")
    expect(page.locator("#next")).to_have_text("Reveal")
    assert "−4" not in page.locator("#card").inner_text()


@pytest.mark.parametrize("make", [walked, trained])
def test_a_whole_pass_is_marked_and_counted(visit, make):
    answers = {name: x for step in by_numpy() for name, x in step.items()}
    answers |= {"∂L/∂L": 1}
    page = visit(make())
    page.get_by_label("Predict").check()
    press(page, "Next")
    field = page.locator("#guess")
    for step in range(1, 9):
        answer = answers[page.locator("#asked").text_content()]
        if step == 2:
            enter(field, f"{answer * 1.1:.3}")
            expect(page.locator("#verdict")).to_have_text("Not right.")
        if step == 3:
            press(page, "Reveal")
            assert float(field.input_value()) == approx(answer, rel=1e-3)
        else:
            enter(field, f"{answer:.3g}")
            expect(page.locator("#verdict")).to_have_text("Right.")
        if step < 8:
            field.press("Enter")
    expect(page.locator("#tally")).to_have_text("6 of 8 right at the first try.")
    field.press("Enter")
    expect(page.locator("#tally")).to_be_hidden()


def with_two_paths():
    x, w = Value(3), Value(5)
    u = x * w
    v = x * 7
    L = (u + v) * 2
    return walk(L, lr=0.25)


def with_a_closed_relu():
    x, w = Value(3), Value(-5)
    z = x * w
    h = z.relu()
    L = 4 * h + x
    return walk(L)


def mark_of(page, tmp_path, make, where, typed):
    reader = Reader(page, tmp_path).open(make())
    reader.press("predict")
    if where in ("x", "w"):
        reader.explain(where)
    while where not in reader.text("title"):
        reader.press("next")
    enter(page.locator("#guess"), typed)
    return reader.text("verdict")


@pytest.mark.parametrize(
    ("make", "where", "typed", "words"),
    [
        (with_two_paths, "Back from u to w", "6", "Right."),
        (with_two_paths, "Back from u to w", "12/2", "Right."),
        (with_two_paths, "Back from u to w", "3", "Not right. That is the local derivative alone"),
        (with_two_paths, "Back from u to w", "2", "Not right. That is the upstream gradient alone"),
        (with_two_paths, "Back from u to w", "5", "Not right. That is its value"),
        (with_two_paths, "Back from u to w", "−6", "Not right. That is the right size with the"),
        (with_two_paths, "Back from u to x", "24", "Right."),
        (with_two_paths, "Back from u to x", "10", "Not right. That is the sum with one path left"),
        (with_two_paths, "Back from u to x", "5", "Not right. That is the local derivative alone"),
        (with_two_paths, "x", "14", "Not right. That is the sum with one path left out"),
        (with_two_paths, "Update", "-3", "Right."),
        (with_two_paths, "Update", "9", "Not right. That is a step with the wrong sign"),
        (with_a_closed_relu, "Compute h", "-15", "Not right. That is what an open ReLU"),
        (with_a_closed_relu, "Back from h to z", "4", "Not right. That is what an open ReLU"),
        (with_a_closed_relu, "Back from h to z", "0", "Right."),
        (with_a_closed_relu, "w", "12", "Not right. That is what an open ReLU"),
        (with_a_closed_relu, "x", "-19", "Not right. That is what an open ReLU"),
    ],
)
def test_a_known_slip_is_named(page, tmp_path, make, where, typed, words):
    assert mark_of(page, tmp_path, make, where, typed).startswith(words)


MARKS = [
    (0.38123, {}, {"0.38", "0,381", ".3812", "3.8e-1", "0.3805", "8/21"}, {"0.39", "0.3", "0"}),
    (201, {}, {"201", "201.0", "402/2"}, {"200", "202"}),
    (123456, {}, {"123456", "1.23e5", "123500"}, {"125000"}),
    (0, {"largestTerm": 9}, {"0", "-0", "0.0"}, {"0.001"}),
    (0.0031, {"largestTerm": 0.8}, {"0.0030", "0.0032"}, {"0.006", "-0.0031"}),
    (2.9987, {"from": 3}, {"2.9987"}, {"3.0013", "2.998"}),
]
TOO_ROUGH = {0.38123: {"0.4"}, 2.9987: {"3"}}


@pytest.mark.parametrize(("answer", "more", "right", "wrong"), MARKS)
def test_an_answer_is_marked_to_a_sensible_number_of_digits(answer, more, right, wrong):
    unmarked = {"", "abc", "1/0", "1e400", "1.2.3"} | TOO_ROUGH.get(answer, set())
    script = f"""const question = {{ ...{json.dumps({"answer": answer} | more)}, slips: () => [] }};
        return given.map((text) => marked(text, question).outcome)"""
    expected = dict.fromkeys(right, "right") | dict.fromkeys(wrong, "wrong")
    expected |= dict.fromkeys(unmarked, "unmarked")
    assert dict(zip(expected, in_node(script, list(expected)), strict=True)) == expected


# Through every smallest step and every whole one: reveal the answer, come back, and type it.
RETYPE = """
    const $ = (id) => root.getElementById(id), marks = [];
    const retype = () => {
        if ($("question").hidden) return;
        const asked = $("asked").textContent;
        $("next").click();
        const answer = $("guess").value;
        $("predict").click();
        $("predict").click();
        $("guess").value = answer;
        $("check").click();
        marks.push([asked, answer, $("verdict").textContent]);
    };
    $("predict").click();
    for (let step = 1; step <= +$("slider").max; step++) {
        $("slider").value = step;
        $("slider").oninput();
        retype();
        while ($("into").ariaDisabled === "false") {
            $("into").click();
            retype();
        }
    }
    return marks"""


@pytest.mark.parametrize("name", ["batch", "attention", "recurrent", "convolution", "lstm"])
def test_every_kind_of_step_asks_for_one_number_and_takes_its_own_answer(page, tmp_path, name):
    stepper = batch() if name == "batch" else walk(*WATCHED[name]()[0], detail="variables")
    marks = Reader(page, tmp_path).open(stepper).run(RETYPE)
    assert len(marks) > 10
    assert [mark for mark in marks if mark[2] != "Right." and "new" not in mark[0]] == []


def test_a_link_leads_to_the_same_question_in_the_same_view(page, tmp_path):
    Reader(page, tmp_path).open(trained())
    page.locator("#row").select_option("2")
    page.locator("#view").select_option(label="Matrices")
    page.get_by_label("Predict").check()
    press(page, "Backward")
    keys(page, "ArrowRight", 4)
    press(page, "Step into")
    question, link = page.locator("#speech").inner_text(), page.url
    page.goto("about:blank")
    page.goto(link)
    expect(page.locator("#view")).to_have_value("matrices")
    assert page.locator("#speech").inner_text() == question and "?" in question

    page.goto(re.sub("predict=[^&]*", "predict=99", link))
    expect(page.locator("#problem")).to_have_text("this page has no step 99")


def test_a_link_keeps_the_numbers_and_the_rate_of_its_question(page, tmp_path):
    reader = Reader(page, tmp_path).open(with_two_paths())
    reader.type("x", 2.5)
    reader.press("update")
    reader.type("η", 0.5)
    reader.press("predict")
    page.reload()
    enter(page.locator("#guess"), str(2.5 - 0.5 * 2 * (5 + 7)))
    expect(page.locator("#verdict")).to_have_text("Right.")

    reader.open(trained()).press("once", 20)
    reader.press("predict")
    reader.press("next")
    question = reader.text("given")
    page.reload()
    assert reader.text("given") == question

    reader.set("optimizer", "Adam")  # Its memory is in no link, so that asks nothing.
    reader.press("once", 3)
    reader.press("update")
    page.reload()
    expect(page.locator("#question")).to_be_hidden()


def saturating(xs, w, u):
    h = 0
    for x in xs:
        h = (w * h + u * x).tanh()
    return h


def numbers_in(text):
    return [float(x.replace("−", "-")) for x in re.findall(r"= (−?[\d.]+\d(?:e−\d+)?)", text)]


def test_an_answer_from_the_numbers_that_are_shown_is_right_however_flat_the_slope(page, tmp_path):
    reader = Reader(page, tmp_path)
    for size in (3, 9):
        reader.open(walk(nn.MLP(2, [3, 1], seed=1), [1, -size])).press("predict")
        reader.press("next", 9)
        upstream, h = numbers_in(reader.text("given"))
        enter(page.locator("#guess"), f"{upstream * (1 - h * h):.4g}")
        assert reader.text("verdict") == "Right."

    reader.open(walk(saturating, [1, 1, 1], 1.5, 2, detail="variables")).press("predict")
    page.locator("#slider").fill("4")
    enter(page.locator("#guess"), f"{0.998 * (1 - 0.9982**2):.4g}")
    assert reader.text("verdict") == "Right."


def test_a_question_about_another_example_gives_its_numbers(page, tmp_path):
    reader = Reader(page, tmp_path).open(batch())
    reader.press("predict")
    while "Back through example" not in reader.text("title"):
        reader.press("next")
    upstream, p = numbers_in(reader.text("given"))[-2:]
    truth = reader.text("given").split(". ")[0].endswith("[0]")
    enter(page.locator("#guess"), f"{upstream * (p - truth):.4g}")
    assert reader.text("verdict") == "Right."


def test_reveal_marks_an_answer_that_has_been_typed(visit):
    page = visit(with_two_paths())
    page.get_by_label("Predict").check()
    press(page, "Next")
    page.locator("#guess").fill("15")
    press(page, "Reveal")
    expect(page.locator("#verdict")).to_have_text("Right.")


def test_the_place_in_a_function_is_kept_while_its_network_is_looked_at(page, tmp_path):
    reader = Reader(page, tmp_path).open(walk(*WATCHED["attention"]()[0]))
    reader.press("predict")
    reader.press("next", 5)
    question = reader.text("asked")
    for view in ("Network", "Variables"):
        reader.pick("view", view)
    assert reader.text("asked") == question and reader.text("next") == "Reveal"


def test_a_mark_goes_when_its_question_changes(page, tmp_path):
    reader = Reader(page, tmp_path).open(with_two_paths())
    reader.press("predict")
    reader.press("update")
    enter(page.locator("#guess"), "-3")
    reader.type("η", 0.5)
    assert (reader.text("verdict"), reader.text("next")) == ("", "Reveal")

    for button in ("once", "redraw"):
        reader.open(trained()).press("predict")
        reader.press("next", 2)
        reader.press(button)
        assert reader.text("next") == "Reveal"


def test_few_digits_do_not_make_the_marking_loose(page, tmp_path):
    reader = Reader(page, tmp_path).open(walk(lambda a, b: a * b, 0.7312, 0.8214, digits=1))
    reader.press("predict")
    reader.press("next")
    assert "0.7312 · 0.8214" in reader.text("text")
    enter(page.locator("#guess"), "0.56")
    assert reader.text("verdict") == "Not right."
