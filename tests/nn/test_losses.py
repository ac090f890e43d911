import math

import numpy as np
import pytest

import nn
from engine import Value, gradcheck


def test_huge_logits_stay_finite():
    logits = [Value(z) for z in (1000, 0, -1000)]
    loss = nn.cross_entropy(logits, 2)
    loss.backward()
    assert (loss.data, [z.grad for z in logits]) == (2000, [1, 0, -1])
    ps = nn.softmax(logits)
    ps[0].backward()
    assert ([p.data for p in ps], [z.grad for z in logits]) == ([1, 0, 0], [1, 0, -1])
    assert nn.cross_entropy([1e17, 1e17], 0).data == math.log(2)
    assert [nn.binary_cross_entropy(z, 0).data for z in (1000, -1000)] == [1000, 0]


def test_a_logit_of_minus_infinity_masks_its_class():
    z = Value(0)
    nn.cross_entropy([z, -math.inf, 0], 0).backward()
    assert z.grad == -0.5
    assert [p.data for p in nn.softmax([0, -math.inf])] == [1, 0]


@pytest.mark.parametrize("f", [nn.softmax, nn.log_softmax])
def test_softmax_gradients_agree_with_nudging(f):
    assert gradcheck(lambda *zs: f(zs)[1], [0.5, -1, 0.5])


def test_log_softmax_equals_numpy():
    zs = np.array([0.5, -1, 2])
    assert [v.data for v in nn.log_softmax(zs)] == pytest.approx(zs - np.log(np.exp(zs).sum()))


@pytest.mark.parametrize("target", [1, 1.0, True, np.int64(1), [1]])
def test_a_whole_number_of_any_type_is_a_class(target):
    assert nn.cross_entropy([0, math.log(3)], target).data == pytest.approx(-math.log(0.75))


@pytest.mark.parametrize("target", [0, 1, 0.25])
def test_binary_cross_entropy_equals_its_definition(target):
    p = 1 / (1 + math.exp(-0.7))
    expected = -target * math.log(p) - (1 - target) * math.log(1 - p)
    assert nn.binary_cross_entropy([Value(0.7)], target).data == pytest.approx(expected)


def test_mse_takes_lists_lone_numbers_and_lists_of_model_outputs():
    assert nn.mse([Value(3)], 1).data == nn.mse(Value(3), [1]).data == 4
    assert nn.mse([[Value(3)], [Value(1)]], np.array([1, 1])).data == 2


@pytest.mark.parametrize(
    ("f", "arguments", "message"),
    [
        (nn.cross_entropy, ([0, 0], -1), "target.*0 to 1, got -1"),
        (nn.cross_entropy, ([0, 0], 2), "target.*0 to 1, got 2"),
        (nn.cross_entropy, ([0, 0], 0.5), "target.*0 to 1, got 0.5"),
        (nn.cross_entropy, ([0, 0], [0, 1]), "1 class number.*list of 2"),
        (nn.cross_entropy, ([0], 0), "binary_cross_entropy"),
        (nn.binary_cross_entropy, (0, -1), r"-1.0\).*from 0 to 1"),
        (nn.binary_cross_entropy, ([0, 0], 1), "1 logit.*list of 2"),
        (nn.mse, ([1, 2], [1]), "2 predictions but 1 targets"),
        (nn.softmax, ([],), "at least 1"),
    ],
)
def test_bad_arguments_are_named(f, arguments, message):
    with pytest.raises(ValueError, match=message):
        f(*arguments)
