"""Watching a function: its statements and variables, on every version of Python."""

import collections
import contextlib
import dataclasses
import doctest
import functools
import itertools
import json
import runpy
import sys
import threading

import numpy as np
import pytest

import nn
from engine import Value, backward_steps, draw, explain, grad, mean, walk
from engine.view.tracing import watcher


def trace_of(f, *arguments):
    return walk(f, *arguments).page["trace"]


def story(f, *arguments):
    """Each box of the top level that is made from others, as "box < those others"."""
    trace = trace_of(f, *arguments)
    titles = [trace["tables"][box["table"]]["title"] for box in trace["top"]["boxes"]]
    lines = []
    for k, title in enumerate(titles):
        sources = sorted(titles[a] for a, b in trace["top"]["arrows"] if b == k)
        if sources:
            lines.append(f"{title} < {' '.join(sources)}")
    return "; ".join(lines)


def shapes(f, *arguments):
    """How many cells each row of each table has."""
    tables = trace_of(f, *arguments)["tables"]
    return {table["title"]: [len(row) for row in table["rows"]] for table in tables}


def sources(page):
    return {function["name"]: function["text"] for function in page.page["trace"]["functions"]}


def unreadable(source):
    """The function f in this source, as exec leaves it: with no text to read."""
    scope = {}
    exec(source, scope)
    return scope["f"]


@pytest.fixture
def from_file(tmp_path):
    """The same from a file, for source that a formatter would not leave alone."""

    def load(source):
        path = tmp_path / "private_place.py"
        path.write_text(source, "utf-8")
        return runpy.run_path(str(path))["f"]

    return load


def square(x):
    y = x * x
    return y + 1


CASES = []


def tells(expected, *arguments):
    """Make a case of the function below: on these arguments, this is its `story`."""

    def add(f):
        CASES.append(pytest.param(f, arguments, expected, id=f.__name__))
        return f

    return add


@tells("y < x; z < y; w < y; out < w z", [1, 2])
def comprehensions(x):
    y = [square(a) for a in x]
    z = sum(square(a) for a in y)
    w = list(map(square, y))
    out = z * w[0]
    return out


@tells("a < x; b < x; out < a b", [1, 2])
def a_comprehension_hides_a_name(x):
    a = x[0] * 2
    b = [a * 3 for a in x]
    out = a * b[1]
    return out


@tells("x⁽¹⁾⁽¹⁾ < x; x⁽¹⁾⁽²⁾ < x⁽¹⁾⁽¹⁾; x⁽²⁾⁽¹⁾ < x⁽¹⁾⁽²⁾; x⁽²⁾⁽²⁾ < x⁽²⁾⁽¹⁾", 1)
def nested_loops(x):
    for _ in range(2):
        for _ in range(2):
            x = x * 2
    return x


@tells("x⁽¹⁾ < x; x⁽²⁾ < x⁽¹⁾; y⁽²⁾ < x⁽²⁾", 1)
def break_and_continue(x):
    while True:
        x = x * 2
        if x < 3:
            continue
        y = x + 1
        break
    return y


@tells("x⁽¹⁾ < x; x⁽²⁾ < x⁽¹⁾; y < x⁽²⁾", 1)
def an_else_is_not_a_pass(x):
    while x < 3:
        x = x * 2
    else:
        y = x + 1
    return y


@tells("y < x; z < y; w < z", 1)
def exceptions(x):
    try:
        y = x * 2
        z = square(y) / 0
    except ZeroDivisionError:
        z = y * 3
    finally:
        w = z + 1
    return w


@tells("u < x; p < u; q < p; r < q", 1)
def with_match_and_walrus(x):
    with contextlib.nullcontext(x * 2) as u:
        match [u * 2, 1]:
            case [p, 2]:
                r = p * 5
            case [p, 1]:
                r = (q := p + 1) * 7
    return r if q else u


@tells("a < x; rest < x; a#2 < a rest", [1, 2, 3])
def unpacking(x):
    a, *rest = [v * 2 for v in x]
    a += rest[0]
    return a


@tells("x[0] < x; y < x x[0]", [1, 2])
def an_argument_is_changed(x):
    x[0] = x[0] * 2
    y = x[0] * x[1]
    return y


@tells("keys < x; keys[2] < keys; y < keys[2]", [1, 2])
def growing_lists(x):
    keys = []
    for v in x:
        keys.append(v * 2)
    keys += [keys[0] * keys[1]]
    y = keys[-1] * 2
    return y


@tells("hs[1], … < hs[1], … x", 1)
def a_worked_out_subscript(x):
    hs = [x, None, None]
    for t in range(2):
        hs[t + 1] = hs[t] * 2
    return hs[-1]


@tells("d < x; d['c'] < d; d[#4] < d['c']", 1)
def dicts(x):
    d = {"a": x * 2, "b": x * 3}
    d["c"] = d["a"] * d["b"]
    key = object()
    d[key] = d["c"] * 2
    return d[key]


@dataclasses.dataclass(slots=True)
class State:
    h: Value
    c: Value


Pair = collections.namedtuple("Pair", "h c")


@tells("s < x; s.h < s; pair < s s.h", 1)
def records(x):
    s = State(x * 2, x * 3)
    s.h = s.h * s.c
    pair = Pair(s.h * s.c, x.data)
    return pair.h


def add_double(out, x):
    out.append(x * 2)


@tells("out[0] < x; out[1] < out[0]", 1)
def a_call_is_the_whole_statement(x):
    out = []
    add_double(out, x)
    add_double(out, out[0])
    return out[1]


@tells("k < x; z < k x", 1)
def closure(x):
    k = x * 2

    def scaled(y):
        return k * y

    z = scaled(x)
    return z


@tells("y < x; unused < y; z < y", 1)
def a_dead_end(x):
    y = x * 2
    unused = y * 7  # noqa: F841
    z = y + 1
    return z


@tells("h < model x", [1, 0])
def a_model_is_built_inside(x):
    model = nn.MLP(2, [2, 1], seed=0)
    h = model(x)
    return h[0]


@tells("losses < xs; loss < losses", [1, 2, 3])
def batch(xs):
    losses = [square(x) for x in xs]
    loss = mean(losses)
    return loss


@tells("y < x; z < y", 1)
def arrays_of_no_dimensions(x):
    y = np.where(True, x * 2, x)
    z = np.array(y * 3)
    return z


def passing_on(f):
    @functools.wraps(f)
    def wrapper(*arguments):
        return f(*arguments)

    return wrapper


@tells("y < x; z < y", 1)
@passing_on
@np.errstate(all="ignore")
def decorated(x):
    y = x * 2
    z = y * y
    return z


@pytest.mark.parametrize(("f", "arguments", "expected"), CASES)
def test_each_variable_is_made_from_those_that_the_code_says(f, arguments, expected):
    assert story(f, *arguments) == expected


LONG_STATEMENTS = """
def f(x):
    y = [
        a * 2
        for a in x
    ]
    h = (y[0] +
         y[1])
    for i in range(2):
        h = h * y[1]
    z = sum(
        a * h for a in y
    )
    return z
"""


def test_a_statement_of_several_lines_is_one_step_with_or_without_source(from_file):
    expected = "y < x; h < y; h⁽¹⁾ < h y; h⁽²⁾ < h⁽¹⁾ y; z < h⁽²⁾ y"
    assert story(unreadable(LONG_STATEMENTS), [1, 2]) == expected
    assert sources(walk(unreadable(LONG_STATEMENTS), [1, 2])) == {"f": []}
    f = from_file(LONG_STATEMENTS)
    assert story(f, [1, 2]) == expected
    lines = [piece["lines"] for piece in trace_of(f, [1, 2])["top"]["pieces"]]
    assert lines == [[1, 5], [5, 7], [8, 9], [8, 9], [9, 12]]


def test_statements_may_share_a_line(from_file):
    f = from_file(
        "def f(x):\n"
        "    out = []\n"
        "    for i in range(3): out.append(x * i)\n"
        "    a = [out[1] * 2,\n"
        "         out[2] * 2]; b = a[0] * a[1]\n"
        "    if x < 0: c = b * 2\n"
        "    else: c = b * 3\n"
        "    return c\n"
    )
    assert story(f, 1) == "out < x; a < out; b < a; c < b"
    assert shapes(f, 1)["out"] == [3]


def test_tabs_other_alphabets_and_long_strings(from_file):
    f = from_file('if True:\n\tdef f(ξ):\n\t\t"""é\nedge"""\n\t\tθ = ξ * 2\n\t\treturn θ\n')
    assert story(f, 1) == "θ < ξ"
    text = ["def f(ξ):", '    """é', 'edge"""', "    θ = ξ * 2", "    return θ"]
    assert sources(walk(f, 1)) == {"f": text}


def test_a_warning_about_the_source_is_not_given_again(from_file, recwarn):
    f = from_file('def f(x):\n    "\\d"\n    return x * 2\n')
    recwarn.clear()
    walk(f, 1)
    assert not recwarn


def test_a_matrix_that_is_filled_cell_by_cell_is_one_box():
    W = np.array([[Value(k + j, kind="parameter") for j in range(2)] for k in range(3)])

    def f(x):
        h = W @ x
        a = np.empty((3, 2), dtype=object)
        b = [[0, 0], [0, 0], [0, 0]]
        for i, j in itertools.product(range(3), range(2)):
            a[i, j] = h[i] * j
            b[i][j] = a[i, j] * 2
        total = np.sum(b)
        return total

    assert story(f, [1, 2]) == "h < W x; a < h; b < a; total < b"
    found = shapes(f, [1, 2])
    assert found["W"] == found["a"] == found["b"] == [2, 2, 2]


@pytest.mark.parametrize("has_source", [True, False])
@pytest.mark.parametrize(
    "step", ["xs.append(xs[-1] * 1)", "xs += [xs[-1] * 1]", "xs[len(xs) :] = [xs[-1] * 1]"]
)
def test_every_item_of_a_long_list_has_its_name(step, has_source, from_file):
    source = f"def f(x):\n    xs = [x]\n    for t in range(200):\n        {step}\n    return xs[-1]"
    f = from_file(source) if has_source else unreadable(source)
    names = [node["name"] for node in walk(f, 1).page["nodes"] if node["inputs"]]
    assert names == [f"xs[{t}]" for t in range(1, 201)]


def test_partials_methods_and_recursion():
    class Cell:
        def __init__(self):
            self.w = Value(2, kind="parameter")

        def step(self, x):
            self.h = self.w * x
            return self.h

    def power(n, x):
        if n == 0:
            return x
        y = power(n - 1, x)
        return y * x

    assert story(Cell().step, 1) == "h < w x"
    assert story(functools.partial(power, 30), 1) == "y < x; power < x y"


def test_a_result_from_before_the_call_has_its_name():
    w = Value(2, kind="parameter")
    start = w * 3
    assert story(lambda x: x * start + w, 1) == "start < w; result < start w x"


def test_a_function_may_give_its_input_a_constant_or_a_derivative():
    assert story(lambda x: x, 1) == "output < x"
    assert story(lambda x: Value(3), 1) == ""
    assert story(grad(square), 3) == "output < x"


def test_a_comparison_is_noted_with_its_outcome():
    def f(x, y):
        return max(x, y) * (2 if x < np.int64(5) else 3)

    found = [(c["sign"], c["outcome"]) for c in trace_of(f, 1, 3)["comparisons"]]
    assert found == [(">", True), ("<", True)]


def test_a_doctest_has_source():
    example = doctest.DocTestParser().get_doctest(
        ">>> def f(x):\n...     return x * 2\n>>> sources(walk(f, 1))\n"
        "{'f': ['def f(x):', '    return x * 2']}",
        {"walk": walk, "sources": sources},
        "example",
        None,
        0,
    )
    assert doctest.DocTestRunner().run(example).failed == 0


def test_a_notebook_cell_has_source(python, tmp_path):
    pytest.importorskip("IPython")
    cell = "%config Completer.greedy=False\ndef f(x):\n    y = x * 2\n    return y"
    show = "from engine import walk; print(walk(f, 1).page['trace']['functions'][0]['text'])"
    code = "from IPython import InteractiveShell; shell = InteractiveShell.instance()\n"
    code += f"shell.run_cell({cell!r}); shell.run_cell({show!r})"
    printed = python("-c", code, IPYTHONDIR=str(tmp_path))
    assert printed.strip() == "['def f(x):', '    y = x * 2', '    return y']"


# Watching changes nothing.


def test_watching_does_not_change_what_is_computed():
    results = []

    def f(x):
        count = 0

        def bump(v):
            nonlocal count
            count += 1
            return v * count

        a = x[0] * 2
        ys = [bump(a) for a in x]
        zs = list(last := bump(y) for y in ys)  # noqa: C400
        del ys
        results.append((a.data, count, last.data, [z.data for z in zs]))
        return sum(zs)

    draw(f, [1, 2])
    assert results == [(2, 4, 16, [3, 16])]


def test_no_property_or_subscript_of_the_users_is_run_again():
    calls = []

    class Spy(list):
        def __getitem__(self, i):
            calls.append("item")
            return super().__getitem__(i)

        @property
        def place(self):
            calls.append("place")
            return 0

    def f(x):
        spy = Spy([0])
        spy[spy.place] = x * 2
        return spy[0]

    draw(f, 1)
    assert calls == ["place", "item"]


def test_no_weight_or_gradient_changes():
    model = nn.MLP(2, [2, 2], seed=0)
    for weight in model.parameters():
        weight.grad = 7.0
    before = [(weight.data, weight.grad) for weight in model.parameters()]

    def loss():
        return nn.cross_entropy(model([1, 0]), 1)

    for show in (draw, walk, backward_steps):
        show(loss)
    explain(loss, model.parameters()[0])
    assert [(weight.data, weight.grad) for weight in model.parameters()] == before


def failing(x):
    raise KeyError("the user's own")


@pytest.mark.parametrize("f", [square, failing])
def test_a_debugger_goes_on(f):
    heard = []

    def debugger(frame, event, argument):
        if frame.f_code is not session.__code__:
            return None
        heard.append(frame.f_locals.get("stage"))
        return debugger

    def session():
        with contextlib.suppress(KeyError):
            draw(f, 1)
        stage = "after"
        return stage, sys.gettrace()

    before = sys.gettrace()
    sys.settrace(debugger)
    try:
        _, after = session()
    finally:
        sys.settrace(before)
    assert after is debugger
    assert "after" in heard


@pytest.mark.parametrize("core", ["ctrace", "pytrace", "sysmon"])
def test_coverage_goes_on(core, python, tmp_path):
    coverage = pytest.importorskip("coverage")
    if core == "sysmon" and sys.version_info < (3, 12):
        pytest.skip("needs sys.monitoring")
    script = tmp_path / "script.py"
    script.write_text(
        "from engine import draw\n"
        "def later():\n"
        "    return 1\n"
        "draw(lambda x: x * 2, 1)\n"
        "try:\n"
        "    draw(lambda x: x / 0, 1)\n"
        "except ZeroDivisionError:\n"
        "    later()\n"
        "later()\n"
    )
    python("-m", "coverage", "run", "--include=script.py", "script.py", COVERAGE_CORE=core)
    data = coverage.CoverageData(str(tmp_path / ".coverage"))
    data.read()
    assert set(data.lines(str(script.resolve()))) == set(range(1, 10))


def test_a_watched_function_may_draw_another():
    inner = []

    def f(x):
        y = x * 2
        inner.append(story(square, 3))
        z = y + 1
        return z

    assert story(f, 1) == "y < x; z < y"
    assert inner == ["y < x; square < y"]


def test_two_threads_are_watched_apart():
    meeting = threading.Barrier(2, timeout=60)
    stories = []

    def f(x):
        y = x * 2
        meeting.wait()
        z = y + 1
        meeting.wait()
        return z

    threads = [threading.Thread(target=lambda: stories.append(story(f, 1))) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert stories == ["y < x; z < y"] * 2


# Errors


@pytest.mark.parametrize("show", [draw, walk, backward_steps])
def test_mistakes_get_clear_errors(show):
    with pytest.raises(KeyError, match="the user's own"):
        show(failing, 1)
    with pytest.raises(TypeError, match="Return the result itself"):
        show(lambda x: x.data, 1)
    with pytest.raises(TypeError, match="must be numbers, got 'one'"):
        show(square, "one")
    with pytest.raises(TypeError, match="only a function takes more arguments"):
        show(Value(1), 2)


@pytest.mark.parametrize("show", [walk, backward_steps])
def test_a_gradient_needs_one_result(show):
    with pytest.raises(TypeError, match="expected one Value"):
        show(lambda x: [x * 2, x * 3], 1)


@pytest.mark.parametrize(
    "body",
    [
        "while True: x = x * 1",
        "while x > 0:\n        pass",
        "return [x * 2 for _ in iter(int, 1)]",
        "while True:\n        try: x = x * 1\n        except Exception: pass",
    ],
)
def test_an_endless_loop_is_stopped(body, from_file, monkeypatch):
    monkeypatch.setattr(watcher, "MOST_MADE", 1000)  # The real limits take seconds to reach.
    monkeypatch.setattr(watcher, "MOST_LINES", 5000)
    before = sys.gettrace()
    with pytest.raises(ValueError, match="too large to watch"):
        draw(from_file(f"def f(x):\n    {body}\n"), 1)
    assert sys.gettrace() is before


def test_a_function_that_takes_over_the_tracing_is_refused():
    def f(x):
        sys.settrace(None)
        return x * 2

    with pytest.raises(RuntimeError, match="could not be watched to its end"):
        draw(f, 1)


# What a page gives away


def test_a_page_holds_only_the_functions_that_made_nodes(from_file):
    f = from_file(
        "PASSWORD = 'hunter2'\n"
        "def log(text):\n"
        "    return len(text)  # confidential\n"
        "def double(x):\n"
        "    return x * 2\n"
        "def f(x, token=PASSWORD):\n"
        "    log(token)\n"
        "    y = double(x)\n"
        "    return y + 1\n"
    )
    page = walk(f, 1)
    assert set(sources(page)) == {"f", "double"}
    everything = json.dumps(page.page) + page.picture.source + page.table
    for secret in ("hunter2", "confidential", "private_place"):
        assert secret not in everything


def test_a_lambda_gives_only_its_own_text(from_file):
    f = from_file("key, g, f = 'hunter2', lambda a: a * 2, lambda b: b * 3  # confidential")
    assert sources(walk(f, 1)) == {"lambda": ["lambda b: b * 3"]}


def test_a_lambda_is_never_taken_for_its_neighbour(from_file):
    f = from_file("g, f, h = lambda x: x * 2, lambda x: x * 3, lambda x: x * 4")
    text = ["lambda x: x * 3"] if sys.version_info >= (3, 11) else []
    assert sources(walk(f, 1)) == {"lambda": text}


def test_a_root_gives_no_source():
    assert "trace" not in walk(square(Value(1))).page


class Skip(nn.Module):
    def __init__(self):
        self.first, self.second = nn.Layer(2, 2, seed=0), nn.Layer(2, 2, seed=1)

    def __call__(self, x):
        hidden = self.first(x)  # confidential
        return [a + b for a, b in zip(hidden, self.second(hidden), strict=True)]


@pytest.mark.parametrize("code", [False, True])
def test_a_playground_holds_source_only_if_it_is_asked_to(code):
    page = json.dumps(nn.playground(Skip(), [[0, 1], [1, 0]], [0, 1], code=code).page)
    assert '"title": "hidden"' in page
    assert ("confidential" in page) == code
    assert "test_tracing" not in page


def test_values_in_a_new_shape_get_a_box_if_something_is_computed_from_them():
    def f(pixels):
        image = [pixels[:2], pixels[2:]]
        sums = []
        for row in image:
            sums.append(row[0] + row[1])
        corner = pixels[3] * 2
        return sums[0] * sums[1] * corner

    assert shapes(f, [1, 2, 3, 4])["image"] == [2, 2]
    expected = "image < pixels; sums < image; corner < pixels; f < corner sums"
    assert story(f, [1, 2, 3, 4]) == expected


def test_a_function_that_only_gathers_is_not_in_the_page():
    def both(a, b):
        pair = [a, b]
        return pair

    def f(a, b):
        unused = [b, a]  # noqa: F841
        pair = both(a, b)
        return pair[0] * pair[1]

    assert story(f, 1, 2) == "pair < a b; f < pair"
    assert list(sources(walk(f, 1, 2))) == ["f"]
