"""The course's exercises, answered as students answer them."""

import itertools
import math
import re
from fractions import Fraction

import nbformat
import numpy as np
import pytest

import engine
import nn
from engine import Op, Value
from nn.xor import X, Y
from tests.test_notebooks import NOTEBOOKS, code_cells, solutions

EXERCISES = [
    name
    for path in NOTEBOOKS
    for cell in code_cells(nbformat.read(path, 4))
    for name in re.findall(r'check\("(.*?)"', cell.source)
]


@pytest.fixture
def check(monkeypatch, capsys):
    """`check` as the notebooks import it, but giving what it printed."""
    monkeypatch.syspath_prepend(NOTEBOOKS[0].parent)
    import exercises

    def check(*arguments):
        assert exercises.check(*arguments) is None  # or a notebook would show it
        return capsys.readouterr().out.strip()

    return check


@pytest.fixture
def run_as_cell(tmp_path):
    """Run code whose lines can be looked up afterwards, as a cell's can."""
    numbers = itertools.count()

    def run(source, scope):
        path = tmp_path / f"cell{next(numbers)}.py"
        path.write_text(source, "utf-8")
        exec(compile(source, path, "exec"), scope)

    return run


def network(*layers):
    return nn.MLP.from_layers(nn.Layer.from_weights(*layer) for layer in layers)


def neuron(weights, bias, activation="step"):
    return nn.Layer.from_weights([weights], [bias], activation).neurons[0]


def trained(sizes, seed=3, activation="sigmoid", optimizer=nn.SGD, epochs=300, **settings):
    model = nn.MLP(2, sizes, activation, seed=seed)
    nn.fit(model, X, Y, optimizer=optimizer(model.parameters(), **settings), epochs=epochs)
    return model


def softplus(x):
    return math.log(1 + math.exp(x))


def sigmoid(x, out):
    return 1 / (1 + math.exp(-x))


OR_AND = ([[1, 1], [1, 1]], [-0.5, -1.5], "step")
HALVES = ([[1], [-1]], None, "relu")
NUMBERS = {"1.1": 7, "2.3": 26, "3.1": math.log(10), "3.2": -0.75, "5.1": 50}
NUMBERS |= {"7.1": 1024, "7.2": 0.5, "7.3": 5, "7.4": 3}


@pytest.mark.parametrize("exercise", NUMBERS)
def test_a_right_number_is_right_in_any_form(check, exercise):
    x = NUMBERS[exercise]
    forms = [x, round(x, 2), Value(x), Value(x) * 1, [x], [Value(x)], Fraction(x)]
    for form in [*forms, np.float32(x), np.array(x), np.array([x])]:
        assert check(exercise, form) == "Correct.", form
    assert "quotes" in check(exercise, str(x))


RIGHT = [
    ("1.2", Op("softplus", softplus, sigmoid)),
    ("1.2", Op("f", lambda x: np.logaddexp(0, x), lambda x, out: (1 - math.exp(-out),))),
    ("1.2", Op("f", lambda x: engine.math.log1p(engine.math.exp(x)), sigmoid)),
    ("2.1", neuron([-1, -1], 1.5)),
    ("2.1", neuron([-2, -3], 4, lambda z: z.step())),
    ("2.1", nn.Layer.from_weights([[-1, -1]], [2], "step")),
    ("2.1", network(([[-1, -1]], [1.5], "step"))),
    ("2.1", lambda x: (1.5 - x[0] - x[1]).step()),
    ("2.2", network(OR_AND, ([[-1, 1]], [0.5], "step"))),
    ("2.2", network(([[1, 1], [-1, -1]], [-1, 1], "step"), ([[1, 1]], None, "step"))),
    ("2.2", network(OR_AND, ([[1, -1]], [-0.5], "step"), ([[-1]], [1], "step"))),
    ("2.2", lambda x: neuron([-1, 1], 0.5)(network(OR_AND)(x))),
    ("4.1", network(HALVES, ([[1, 1]], None, "linear"))),
    ("4.1", network(([[-2], [4]], [0, 0], "relu"), ([[0.5, 0.25]], [0], "relu"))),
    ("4.1", lambda x: x[0].relu() + (-x[0]).relu()),
    ("4.2", (2410, 650)),
    ("4.2", [2410.0, Value(650)]),
    ("4.2", np.array([2410, 650])),
    ("5.2", "apple"),
    ("5.2", " Apple"),
    ("5.2", ["apple"]),
    ("5.2", np.str_("apple")),
]


@pytest.mark.parametrize("exercise, answer", RIGHT)
def test_a_right_answer_is_correct(check, exercise, answer):
    assert check(exercise, answer) == "Correct."


WRONG = [
    ("1.1", 3, "the two add"),
    ("1.1", 5, "two edges"),
    ("1.1", Value(10), "L itself"),
    (
        "1.2",
        Op("f", lambda x: softplus(-x), lambda x, out: -sigmoid(-x, out)),
        "forward rule is not",
    ),
    ("1.2", Op("f", lambda x: math.log(2) + x, lambda x, out: 1), "forward rule is not"),
    ("1.2", Op("f", softplus, lambda x, out: 1 / (1 + math.exp(x))), "slope of log"),
    ("1.2", Op("f", softplus, lambda x: 1), "derivatives(*inputs, out)"),
    ("1.2", Op("f", softplus, sigmoid)(2), "without calling it"),
    ("1.2", softplus, "An Op"),
    ("2.1", neuron([1, 1], -1), "Negate"),
    ("2.1", neuron([-100, -100], 150, "sigmoid"), "uses sigmoid"),
    ("2.1", nn.Layer.from_weights([[-1, -1]], [1.5]), "uses tanh"),
    ("2.1", network(OR_AND, ([[0, -1]], [1], "step")), "one unit"),
    ("2.1", nn.Layer.from_weights([[-1], [-1]], [1.5, 1.5], "step"), "raised ValueError"),
    ("2.1", lambda x: 1, "from units"),
    ("2.2", network(OR_AND, ([[1, -1]], [-0.5], "step")), "negate"),
    ("2.2", network(([[1, 1], [1, 1]], [0, -1], "relu"), ([[-1, 2]], [1], "linear")), "uses relu"),
    ("2.2", network(OR_AND, ([[-1, 1]], [1], "linear")), "output unit"),
    ("2.2", network(OR_AND), "One output"),
    ("2.2", network(OR_AND, ([[-1, 1]], [0.5], "step")).layers, "from_layers"),
    ("2.3", 20, "biases"),
    ("2.3", 22, "its own bias"),
    ("2.3", 25, "each input"),
    ("3.1", 0.1, "probability"),
    ("3.1", -2.3, "sign"),
    ("3.1", 1, "base 10"),
    ("3.2", 0.75, "sign"),
    ("3.2", 0.25, "wrong classes"),
    ("3.2", [-0.75, 0.25, 0.25, 0.25], "One number"),
    ("3.3", nn.MLP(2, [6, 2], "sigmoid", seed=3), "not been trained"),
    ("3.3", nn.MLP(2, [6, 1], "sigmoid", seed=3), "two outputs"),
    ("3.3", nn.MLP(2, [6, 2], "linear", seed=3), "sigmoid"),
    ("3.3", nn.MLP(2, [2], seed=3), "hidden layer"),
    ("3.3", nn.History(), "not the history"),
    ("4.1", network(HALVES, ([[1, -1]], None, "linear")), "add the two up"),
    ("4.1", network(HALVES, ([[1, 1]], [0.5], "linear")), "No unit needs a bias"),
    ("4.1", network(([[1], [1]], None, "relu"), ([[1, 1]], None, "linear")), "the other -x"),
    ("4.1", network(([[1]], None, "relu"), ([[1]], None, "linear")), "this has 1"),
    ("4.1", network(([[1], [-1]],), ([[1, 1]], None, "linear")), "uses tanh"),
    (
        "4.1",
        network(([[1], [-1], [1]], None, "relu"), ([[2, 1, -1]], None, "linear")),
        "two hidden",
    ),
    ("4.1", lambda x: abs(x[0]), "uses abs"),
    ("4.2", 2410, "a pair"),
    ("4.2", (650, 2410), "comes first"),
    ("4.2", (2368, 640), "biases"),
    ("4.2", (2410, 640), "second count"),
    ("5.1", math.log(50), "That is the loss"),
    ("5.1", 1 / 50, "one word first"),
    ("5.2", "egg", "Ask it"),
    ("7.1", 20, "multiply"),
    ("7.2", 0.25, "overshoots"),
    ("7.3", 1.8, "second step"),
    ("7.4", 1, "own weights are fine"),
    ("7.4", 4, "all its inputs are 0"),
    ("5.2", [3], "word's number"),
]
KEYS = {"1.1": "7", "2.3": "26", "3.1": "2.3", "3.2": "0.75", "5.1": "50"}
KEYS |= {"4.2": "2410|650", "5.2": "apple"}


def assert_is_a_hint(exercise, said):
    assert said.startswith("Not yet. ")
    assert exercise not in KEYS or not re.search(KEYS[exercise], said)


@pytest.mark.parametrize("exercise, answer, hint", WRONG)
def test_a_wrong_answer_gets_its_own_hint_and_not_the_key(check, exercise, answer, hint):
    assert_is_a_hint(exercise, said := check(exercise, answer))
    assert hint in said


@pytest.mark.parametrize("exercise", EXERCISES)
def test_a_slip_of_type_gets_a_hint(check, exercise):
    slips = [None, True, "text", [], {}, {1}, (1, 2, 3), [None], ["a", "b"], math.nan, 1j, 10**400]
    slips += [np.eye(2), Value(-9), nn.MLP, nn.MLP(5, [3], seed=0), math.exp, math, lambda: 1 / 0]
    for slip in slips:
        assert_is_a_hint(exercise, check(exercise, slip))
    assert check(exercise, ...).startswith("Not answered yet")


def test_a_slip_in_the_call_itself_gets_a_hint(check):
    assert check(1.1, 7) == check("4.2", 2410, 650) == "Correct."
    assert check(7).startswith("Name the exercise first")
    assert check("1.1").startswith("Not yet")


def test_a_wrong_gate_is_shown_beside_the_wanted_one(check):
    rows = [line.split()[2:] for line in check("2.1", neuron([-1, -1], 1)).splitlines()[2:]]
    assert rows == [["1", "1"], ["0", "1", "differs"], ["0", "1", "differs"], ["0", "0"]]


@pytest.mark.parametrize(
    "sizes, options, verdict",
    [
        ([6, 2], {"lr": 1.0, "epochs": 600}, "Correct."),
        ([4, 2], {"lr": 0.5, "momentum": 0.9, "weight_decay": 0.001}, "Correct."),
        ([4, 3, 2], {"optimizer": nn.Adam, "lr": 0.05, "weight_decay": 0.01}, "Correct."),
        ([8, 2], {"optimizer": nn.Adam, "lr": 0.5}, "Correct."),
        ([2, 2], {"lr": 2.0, "epochs": 600}, "however long they train. Add some"),
        ([6, 2], {"lr": 0.1, "epochs": 10}, "epochs=600"),
        ([3, 2], {"optimizer": nn.Adam, "lr": 0.02, "epochs": 600}, "Correct."),  # as that says
        ([2, 2], {"lr": 2.0, "seed": 1}, "seed=3"),
        ([6, 2], {"lr": 1.0, "seed": 0}, "seed=3"),
        ([6, 2], {"lr": 1.0, "activation": "tanh"}, "uses tanh"),
    ],
)
def test_a_rescue_must_start_from_the_seed_that_stuck(check, sizes, options, verdict):
    assert verdict in check("3.3", trained(sizes, **options))


# Notebook 6's steps build on each other, so each case is its solutions with one edit.


@pytest.fixture
def build(check, run_as_cell):
    notebook = nbformat.read(NOTEBOOKS[5], 4)
    given = [cell.source for cell in code_cells(notebook)]

    def build(exercise, old="", new="", skip=None, edited=None):
        said = {}
        scope = {"math": math, "X": X, "Y": Y}
        scope["check"] = lambda name, *answers: said.update({name: answers})
        exec(next(source for source in given if source.startswith("class MyValue")), scope)
        for source in solutions(notebook):
            if f'check("{skip}"' in source:
                source = next(gapped for gapped in given if f'check("{skip}"' in gapped)
            if f'check("{edited or exercise}"' in source:
                assert old in source
                source = source.replace(old, new)
            run_as_cell(source, scope)
        return check(exercise, *said[exercise])

    return build


def test_the_finished_engine_learns_xor(build):
    outputs = re.search(r"outputs: \[(.*)\]", build("6.7"))[1].split(",")
    assert [float(y) for y in outputs] == pytest.approx(Y, abs=0.05)


def test_a_gap_in_an_inner_function_is_noticed(build):
    assert build("6.7", "[*inputs, 1]", "[*inputs, ...]").startswith("Not answered yet")


ZEROING = "    for w in weights:\n        w.grad = 0.0\n"
SHARING = "input.grad += local * node.grad"
UPDATE = "w.data -= lr * w.grad"
PLACING = "for input in node.inputs:\n                place(input)"
WEIGHTED = "sum(w * x for w, x in zip(unit, [*inputs, 1], strict=True))"
APPENDING = "\n            placed.append(node)"


@pytest.mark.parametrize(
    "exercise, old, new",
    [
        ("6.1", "return 1, 1", "return [1.0, 1.0]"),
        ("6.2", "(a, b), multiply_slopes(a.data, b.data)", "[a, b], [b.data, a.data]"),
        ("6.3", "in node.inputs", "in reversed(node.inputs)"),
        ("6.3", "return placed", "return iter(placed)"),
        ("6.4", "reversed(order(root))", "order(root)[::-1]"),
        ("6.4", "root.grad = 1.0", "root.grad += 1"),
        ("6.5", "(1 - t * t,)", "[1 / math.cosh(x.data) ** 2]"),
        ("6.6", ZEROING + "    backward(loss)\n    for w in weights:\n        " + UPDATE,
         "    backward(loss)\n    for w in weights:\n        " + UPDATE + "\n" + ZEROING),
        ("6.7", "0.25 * sum(error * error", "sum(error * error * 0.25"),
        ("6.7", "descend(loss, weights, lr=0.2)", "descend(lr=0.2, loss=loss, weights=weights)"),
        ("6.7", "return [network(x) for", "return [network(x).data for"),
    ],
)  # fmt: skip
def test_an_engine_may_be_written_in_other_ways(build, exercise, old, new):
    assert build(exercise, old, new).endswith("Correct.")


@pytest.mark.parametrize(
    "exercise, old, new, hint",
    [
        ("6.1", "return b, a", "return a, b", "swapped"),
        ("6.1", "return 1, 1", "return a, b", "Nudge one input"),
        ("6.1", "return 1, 1", "return 1", "a pair"),
        ("6.2", "a.data * b.data", "a.data + b.data", "wrong number"),
        ("6.2", "a.data + b.data", "a + b", "node's `data`"),
        ("6.2", "(a, b), add", "(a.data, b.data), add", "not their data"),
        ("6.2", "multiply_slopes(a.data, b.data)", "multiply_slopes(a, b)", "use its `data`"),
        ("6.2", "return MyValue", "MyValue", "must return a MyValue"),
        ("6.3", "return placed", "return placed[::-1]", "wrong order"),
        ("6.3", PLACING + APPENDING, APPENDING.strip() + "\n            " + PLACING, "wrong order"),
        ("6.3", "node not in placed", "True", "listed twice"),
        ("6.3", "return placed", "return placed[:-1]", "root and leaves"),
        ("6.3", "return placed", "return set(placed)", "no order"),
        ("6.3", "(root):\n    placed = []", "(root, placed=[]):", "earlier call"),
        ("6.3", "place(input)", "place(node)", "RecursionError"),
        ("6.4", "+=", "=", "assign where you should add"),
        ("6.4", "reversed(order(root))", "order(root)", "wrong order"),
        ("6.4", "local * node.grad", "local", "gradient of its node"),
        ("6.4", "local * node.grad", "node.grad", "edge's local derivative"),
        ("6.4", "root.grad = 1.0", "root.grad = 0.0", "starts from"),
        ("6.4", "order(root)", "order(root) * 2", "gradients differ"),
        ("6.4", SHARING, "node.grad += local * input.grad", "Only the root has"),
        ("6.4", SHARING, "...", "Only the root has"),
        ("6.4", "root.grad = 1.0", "root.grad = root.data", "root's gradient is -10"),
        ("6.3", APPENDING, APPENDING.replace("\n", "\n    "), "lack every leaf"),
        ("6.6", "backward(loss)", "loss.backward()", "backward(loss)"),
        ("6.5", "t * t", "x.data**2", "not of the input"),
        ("6.5", "(1 - t * t,)", "(1 - t * t)", "tuple of one"),
        ("6.5", "(x,)", "(x)", "has a comma"),
        ("6.6", ZEROING, "", "forgot to zero"),
        ("6.6", "    backward(loss)\n", "    backward(loss)\n" + ZEROING, "nothing moved"),
        ("6.6", "-=", "+=", "uphill"),
        ("6.6", "lr * w.grad", "w.grad", "rate is missing"),
        ("6.6", "w.data -=", "w -=", "node's `data`"),
        ("6.7", "[*inputs, 1]", "[*inputs, 0]", "differs before any step"),
        ("6.7", "0.25 * sum", "0.5 * sum", "differs before any step"),
        ("6.7", "w * x for", "w.data * x for", "`.data` cuts the graph"),
        ("6.7", WEIGHTED, "sum(w.data * x for w, x in zip(unit, inputs)) + unit[-1]", "cuts"),
        ("6.7", "units[-1], hidden)", "units[-1], [h.data for h in hidden])", "reaches units[0]"),
        ("6.7", "error * error", "error.data * error", "gradients are not. Taking `.data`"),
        ("6.7", "error * error", "error.data**2", "must be a node"),
        ("6.7", "units[-1], hidden)", "units[-1], [*hidden[:2], 0])", "not have units[2][0]"),
        ("6.7", "for unit in units for", "for unit in units[1:] for", "all 13 weights"),
        ("6.7", "lr=0.2", "lr=0.1", "Yours is 0.1"),
        ("6.7", "range(200)", "range(100)", "after 200 steps"),
        ("6.7", "error * error", "error**2", "raised TypeError"),
    ],
)  # fmt: skip
def test_a_classic_mistake_is_named(build, exercise, old, new, hint):
    said = build(exercise, old, new)
    assert "Not yet. " in said and hint in said and "Node" not in said


@pytest.mark.parametrize(
    "exercise, old, new, line",
    [
        ("6.1", "return b, a", "return b, c", "your line 6: return b, c"),
        ("6.2", "a.data + b.data", "a + b", "your line 2: return MyValue(a + b, (a, b)"),
        ("6.3", "place(input)", "place(node)", "your line 7: place(node)"),
        ("6.7", "error * error", "error**2", "your line 14: loss = 0.25 * sum(error**2 for"),
        ("6.7", "units[:-1]", "units[:-2]", "your line 6: return sum(w * x"),
    ],
)
def test_an_error_names_the_students_line(build, exercise, old, new, line):
    assert build(exercise, old, new).splitlines()[-1].strip().startswith(line)


def test_an_error_in_an_ops_rule_names_the_students_line(check, run_as_cell):
    scope = {"Op": Op, "math": math}
    run_as_cell('op = Op(\n"softplus",\nlambda x: math.log(1 + x),\nlambda x, out: 1)', scope)
    assert check("1.2", scope["op"]).endswith("your line 3: lambda x: math.log(1 + x),")


@pytest.mark.parametrize(
    "exercise, skip",
    [("6.2", "6.1"), ("6.4", "6.3"), ("6.6", "6.4"), ("6.7", "6.2"), ("6.7", "6.6")],
)
def test_a_step_says_when_an_earlier_one_is_not_done(build, exercise, skip):
    assert "earlier step" in build(exercise, skip=skip)


def test_a_step_is_not_blamed_for_an_earlier_one_that_is_wrong(build):
    assert "earlier step, 6.4" in build("6.6", "+=", "=", edited="6.4")
