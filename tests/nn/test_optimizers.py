import math

import pytest

import nn
from engine import Value


# The expected weights were computed by torch 2.13's SGD and AdamW, in float64.
@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (
            lambda ps: nn.SGD(ps, 0.1, momentum=0.9, weight_decay=0.01),
            [3.3549815002574253, -0.7282890235808986],
        ),
        (
            lambda ps: nn.Adam(ps, 0.1, betas=(0.8, 0.9), eps=1e-3, weight_decay=0.05),
            [1.606780980700716, -1.321334824828251],
        ),
    ],
)
def test_ten_steps_equal_torch(make, expected):
    a, b = Value(1), Value(-2)
    optimizer = make(iter([a, b, a]))
    for i in range(10):
        if i == 5:
            optimizer.lr = 0.03
        optimizer.zero_grad()
        (a * b + a.sin() + b**2).backward()
        optimizer.step()
    assert [a.data, b.data] == pytest.approx(expected, rel=1e-14)


def test_momentum_switched_on_and_off_equals_torch():
    a, b = Value(1), Value(-2)
    optimizer = nn.SGD([a, b], 0.1, weight_decay=0.01)
    for optimizer.momentum in (0, 0, 0.9, 0.9, 0, 0, 0.5, 0.5):
        optimizer.zero_grad()
        (a * b + a.sin() + b**2).backward()
        optimizer.step()
    assert [a.data, b.data] == pytest.approx([2.2827193825909884, -0.7764012657536453], rel=1e-14)


@pytest.mark.parametrize("kind", [nn.SGD, nn.Adam])
@pytest.mark.parametrize("bad", [math.nan, math.inf])
def test_a_step_that_is_not_finite_moves_nothing(kind, bad):
    a, b = Value(1), Value(2, "b")
    a.grad, b.grad = 1.0, bad
    optimizer = kind([a, b], 0.1)
    with pytest.raises(FloatingPointError, match="label='b'"):
        optimizer.step()
    assert (a.data, b.data, optimizer.steps) == (1, 2, 0)


def test_ctrl_c_cannot_split_a_step():
    class Interrupting(Value):
        armed = False

        def __setattr__(self, name, value):
            if name == "data" and Interrupting.armed:
                Interrupting.armed = False
                raise KeyboardInterrupt
            super().__setattr__(name, value)

    params = [Value(1), Interrupting(1), Value(1)]
    sum(params).backward()
    Interrupting.armed = True
    with pytest.raises(KeyboardInterrupt):
        nn.SGD(params, 0.5).step()
    assert [p.data for p in params] == [0.5] * 3


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: nn.SGD([], 0.1), ValueError, "0 parameters"),
        (lambda: nn.SGD([Value(1) * 2], 0.1), TypeError, "leaf"),
        (lambda: nn.SGD([Value(1)], -0.1), ValueError, "lr.*-0.1"),
        (lambda: nn.Adam([Value(1)], betas=(0.9, 1)), ValueError, r"betas\[1\].*below 1"),
        (lambda: nn.Adam([Value(1)], eps=0), ValueError, "eps"),
    ],
)
def test_bad_settings_are_named(make, error, message):
    with pytest.raises(error, match=message):
        make()
