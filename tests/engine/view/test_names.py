"""Values go by the user's own names, given a root or a function."""

import re
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import nn
from engine import Value, dot, draw, walk


def names(page):
    return {node["name"] for node in page.page["nodes"]}


class Head(nn.Module):
    def __init__(self):
        self.query = nn.Layer(2, 2, "linear", seed=0)
        self.key = nn.Layer(2, 2, "linear", seed=1)

    def __call__(self, x):
        return dot(self.query(x), self.key(x))


@pytest.mark.parametrize("is_watched", [False, True])
def test_layers_go_by_their_attributes_and_not_by_time_steps(is_watched):
    model = Head()
    found = names(walk(model, [1, 2]) if is_watched else walk(model([1, 2])))
    assert {"query.W[0][1]", "key.W[0][1]", "query.z[1]", "key.z[1]"} <= found
    assert not [name for name in found if "⁽" in name]


def test_two_models_go_by_their_variables():
    left, right = Head(), Head()
    found = names(walk(left([1, 2]) * right([1, 2])))
    assert {"left.query.W[0][0]", "right.key.W[0][0]"} <= found


def test_weights_that_share_a_label_do_not_look_like_time_steps():
    found = names(walk(Value(1, "w", kind="parameter") * Value(2, "w", kind="parameter")))
    assert {"w", "w#2"} <= found


def test_only_the_passes_of_a_loop_are_numbered():
    def f(x):
        h = x * 2
        h = h + 1
        for _ in range(2):
            g = h = h * 3
        return g * 2

    assert {"h", "h#2", "g⁽¹⁾", "g⁽²⁾"} <= names(walk(f, 1))


@pytest.mark.parametrize("is_watched", [False, True])
def test_an_array_of_values_goes_by_its_variable(is_watched):
    W = np.array([[Value(1), Value(2)], [Value(3), Value(4)]])

    def f():
        return (W @ [5, 6]).sum()

    found = names(walk(f if is_watched else f()))
    assert {"W[0][0]", "W[0][1]", "W[1][0]", "W[1][1]"} <= found


@pytest.mark.parametrize("is_watched", [False, True])
def test_a_key_that_is_an_object_gives_a_plain_name(is_watched):
    key = object()
    memo = {"a": Value(1), key: Value(2), (key, 1): Value(3)}

    def f():
        return memo["a"] * memo[key] * memo[key, 1]

    page = walk(f if is_watched else f())
    assert {"memo['a']", "memo[#2]", "memo[#3]"} <= names(page)
    assert not re.search("at 0x", str(page.page) + page.picture.source)


class Touchy:
    def __getattribute__(self, name):
        raise RuntimeError(name)


class TouchyList(list):
    def __iter__(self):
        raise RuntimeError("iterated")


def circular():
    lists = [[Value(1)] for _ in range(30)]
    for each in lists:
        each.extend(lists)
    return lists


@pytest.mark.parametrize(
    "make",
    [
        Touchy,
        lambda: TouchyList([1]),
        circular,
        mock.MagicMock,
        lambda: mock.Mock(spec=Value),
        lambda: mock.Mock(spec=list),
        lambda: pd.DataFrame({"a": range(1000)}),
        lambda: [[0.0] * 1000] * 100_000,
        lambda: np.array(None),
    ],
)
def test_other_variables_make_no_difference(make):
    ws = [Value(2), Value(3)]

    def f():
        return (ws[0] * ws[1] + 1) * Value(4)

    before = draw(f()).source, draw(f, detail="variables").source
    odd = make()  # noqa: F841
    after = draw(f()).source, draw(f, detail="variables").source
    assert after == before
