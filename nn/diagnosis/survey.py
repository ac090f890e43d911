"""One pass over the rows, forward and backward, that measures each layer and changes no grad."""

import math
from collections.abc import Callable, Collection
from functools import cached_property
from itertools import zip_longest
from typing import Any, NamedTuple

from engine import Value, ops
from engine.order import results_in_order
from engine.plumbing.errors import blaming
from engine.plumbing.nesting import Differentiating
from engine.plumbing.shapes import copied, flat
from nn import losses
from nn.checks.tables import Examples, fresh
from nn.diagnosis.baseline import best_constant, loss_of_mean_answer, numbers_in
from nn.diagnosis.groups import Group, groups_of
from nn.diagnosis.overflow import first_overflow
from nn.diagnosis.recurrence import TimeFault, time_fault
from nn.diagnosis.rules import FLAT, LARGE, STEEPEST, TINY
from nn.diagnosis.units import add_unit, first_weight, units_in
from nn.fitting.guards import grad_of
from nn.fitting.logits import reader_of_logits, refuse_own_softmax
from nn.fitting.rows import cost_of, outputs_for, sources
from nn.training import Loss
from nn.weights import parts


class Peak(NamedTuple):
    """The largest entry of a column."""

    row: int
    size: float


class Sample(NamedTuple):
    """One row's graph, whose results still hold their gradients."""

    row: int
    results: list[Value]
    loss: float


class Survey:
    """What was measured of `model` on the rows of `data`."""

    def __init__(self, model: Any, loss: Loss, data: Examples, parameters: list[Value]) -> None:
        self.model = model
        self.loss_function = loss
        self.X, self.y = data
        self.weights = set(parameters)
        self.group_of = groups_of(model, parameters)
        self.peaks = odd_peaks(self.X)

        self.groups = list(dict.fromkeys(self.group_of.values()))
        self.layers: list[Group] = []  # the groups that have units, in the order in which they ran
        self.loss = 0.0  # the mean over the rows
        self.constant_loss: float | None = None  # that of an answer that ignores the inputs
        self.odd_columns: dict[int, float] = {}  # those far from unit scale, with their peaks
        self.odd_target: float | None = None  # the same for the targets of a regression
        self.overflow = ""  # where inf or nan first appeared
        self.longest = Sample(0, [], 0.0)  # the row with the largest graph, and then loss

        self.differentiating = Differentiating(parameters)
        with self.differentiating:
            keeping_grads(parameters, self.run_rows)
        self.drop_leftovers()

    def run_rows(self) -> None:
        for w in self.weights:
            w.grad = 0.0
        answers = []
        for i in range(len(self.X)):
            self.differentiating.forget()
            outputs = blaming(i, outputs_for, self.model, self.X[i])
            answers.append(numbers_in(outputs))
            cost = blaming(i, cost_of, self.loss_function, copied(outputs), self.y[i])
            if i == 0:
                self.check_logits(parts.values(outputs), cost)
            self.measure_row(i, cost)
            if self.overflow:
                return

        # Only now are the targets known to suit the loss.
        self.constant_loss = best_constant(self.loss_function, self.y)
        if self.constant_loss is None:
            self.constant_loss = loss_of_mean_answer(self.loss_function, answers, outputs, self.y)
        if self.loss_function is losses.mse:
            self.odd_target = max((peak.size for peak in odd_peaks(self.y).values()), default=None)

    def check_logits(self, outputs: list[Value], cost: Value) -> None:
        reader = reader_of_logits(self.loss_function, outputs, cost)
        if reader is not None:
            refuse_own_softmax(reader, self.model, self.X, outputs)

    def measure_row(self, i: int, cost: Value) -> None:
        results = results_in_order([cost])
        used = sources([cost], results)
        others = used - self.weights  # the row's numbers, and perhaps a teacher's weights
        used -= others  # this leaves the weights, much more quickly than `used & self.weights`
        keeping_grads(others, cost.backward)

        self.loss += cost.data / len(self.X)
        self.measure_units(results)
        if (len(results), cost.data) > (len(self.longest.results), self.longest.loss):
            self.longest = Sample(i, results, cost.data)
        for group in self.groups:
            if not group.reached and not used.isdisjoint(group.weights):
                group.used = True
                group.reached = any(map(grad_of, group.weights))
        if self.peaks:
            self.look_at_peaks(i, results)
        if not math.isfinite(cost.data + sum(map(grad_of, used))):
            self.overflow = f"row {i}, where {first_overflow(results or [cost])}"

    def measure_units(self, results: list[Value]) -> None:
        for z, h in units_in(results, self.weights).items():
            unit = first_weight(z, self.weights)
            group = self.group_of[unit]
            if unit not in group.units:
                add_unit(z, h, self.group_of, self.layers)
            group.runs += 1
            group.squared_gradients += z.grad * z.grad
            group.squared_outputs += h.data * h.data
            if h is not z and abs(h.local_grads[0]) < FLAT * STEEPEST.get(group.activation, 1):
                group.flat_runs[unit] += 1

    def look_at_peaks(self, i: int, results: list[Value]) -> None:
        """A column's scale matters only if it meets a weight as it is. A token's id does not."""
        in_this_row = {j: peak.size for j, peak in self.peaks.items() if peak.row == i}
        if not in_this_row:
            return
        met = set()
        for node in results:
            if not self.weights.isdisjoint(node.inputs):
                met |= {abs(v.data) for v in node.inputs if v.op is None and v not in self.weights}
        self.odd_columns |= {j: size for j, size in in_this_row.items() if size in met}

    def drop_leftovers(self) -> None:
        """A mask from an earlier call looked like weights, but the model has replaced it since."""
        if not all(group.reached for group in self.groups):
            held = set(self.model.parameters())
            self.groups = [g for g in self.groups if g.reached or not held.isdisjoint(g.weights)]

    @cached_property
    def time_fault(self) -> TimeFault | None:
        """What is wrong through time, on the longest row."""
        return time_fault(self.groups, self.longest.results)

    @property
    def has_steps(self) -> bool:
        return any(node.op is ops.STEP for node in self.longest.results)

    def is_below(self, share: float) -> bool:
        """Whether the loss is known to be below this share of a constant answer's."""
        return self.constant_loss is not None and self.loss < share * self.constant_loss


def keeping_grads(leaves: Collection[Value], work: Callable[[], None]) -> None:
    """Do some work, and then give these leaves back the grads that they had."""
    grads = list(map(grad_of, leaves))
    try:
        work()
    finally:
        for leaf, grad in zip(leaves, grads, strict=True):
            leaf.grad = grad


def odd_peaks(rows: Any) -> dict[int, Peak]:
    """The peak of each column that is far from unit scale, by the column's number."""
    sizes = [map(abs, flat(fresh(row))) for row in rows]
    peaks = {}
    for j, column in enumerate(zip_longest(*sizes, fillvalue=0)):
        largest = max(column)
        if sum(column) / len(column) > LARGE or 0 < largest < TINY:
            peaks[j] = Peak(column.index(largest), largest)
    return peaks
