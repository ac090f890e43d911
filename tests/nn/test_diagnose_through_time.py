import re

import numpy as np
import pytest

import nn
from engine import Value
from tests.shared_weights import Lstm, Rnn, Slide, by_hand, sequence


def first_number_task(steps):
    X = [sequence(steps, seed) for seed in range(12)]
    return X, [int(x[0] > 0) for x in X]


def about_time(model, X, y, **options):
    return [text for text in nn.diagnose(model, X, y, **options).findings if "through time" in text]


class Scalar(nn.Module):
    """h ← w·h + x, with no `dot`. Each step back multiplies the gradient by w."""

    def __init__(self, w):
        self.w = Value(w)

    def __call__(self, xs):
        h = 0.0
        for x in xs:
            h = self.w * h + x
        return h


def test_a_long_rnn_fades_by_the_figures_of_backpropagation_through_time():
    model, (X, y) = Rnn(), first_number_task(30)
    [finding] = about_time(model, X, y)
    assert re.search(r"fades .* in cell, step 1 gets under 1/1,000,000 of what step 30", finding)
    pattern = r"cell, step (?:1|30) of row (\d+) +(\S+)"
    (row, first), (_, last) = re.findall(pattern, str(nn.diagnose(model, X, y)))
    deltas, _ = by_hand(model, X[int(row)], y[int(row)])
    expected = np.linalg.norm(deltas[[0, -1]], axis=1)
    assert [float(first), float(last)] == pytest.approx(list(expected), rel=0.05, abs=0)


@pytest.mark.parametrize(("w", "fate"), [(0.3, "fades"), (1.5, "blows up")])
def test_a_recurrence_in_bare_arithmetic_counts(w, fate):
    report = nn.diagnose(Scalar(w), *first_number_task(30), loss=nn.mse)
    [finding] = report.findings
    first, last = map(float, re.findall(r"of row \d+ +(\S+)", str(report)))
    assert fate in finding and first / last == pytest.approx(w**29, rel=0.1, abs=0)


def test_one_long_row_among_short_ones_is_enough():
    assert about_time(Rnn(), [sequence(3), sequence(30), sequence(4)], [0, 1, 0])


@pytest.mark.parametrize("seed", range(10))
def test_short_recurrent_networks_are_healthy(seed):
    assert not about_time(Rnn(seed), *first_number_task(8))
    assert not about_time(Lstm(seed), *first_number_task(8), loss=nn.mse)


def test_a_long_lstm_that_remembers_is_healthy():
    model = Lstm()
    model.gates["f"][-1].data = 3.0
    assert not about_time(model, *first_number_task(30), loss=nn.mse)


def test_uses_side_by_side_are_no_time_steps_however_unequal():
    class Lopsided(Slide):
        def __call__(self, x):
            found = [self.kernel([x[i] + 2, 0])[0] * 0.1 ** (len(x) - i) for i in range(len(x))]
            return self.out([sum(found)])

    assert not about_time(Lopsided(), *first_number_task(30))
