"""One pass over the rows, forward and backward, that measures each layer and changes no grad."""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import Any

from engine import Value, ops
from engine.order import results_in_order
from engine.plumbing.errors import blaming
from engine.plumbing.shapes import copied, flat, mapped
from nn import losses
from nn.checks.arguments import listed
from nn.checks.tables import Examples, fresh
from nn.fitting.guards import GRAD, one_value, sources
from nn.module import Module
from nn.training import Loss
from nn.weights import parts

FLAT, STEEPEST = 0.01, {ops.SIGMOID: 0.25}  # a slope is flat below this share of its steepest
LARGE, TINY = 20, 0.01  # new weights suit columns between these sizes


@dataclass(eq=False)
class Group:
    """The weights of a layer or of one attribute, with sums over all the runs of their units."""

    name: str
    weights: list[Value] = field(default_factory=list)
    units: dict[Value, Sequence[Value]] = field(default_factory=dict)  # by their first weights
    activation: str = "linear"
    used: bool = False  # whether any weight was in a row's graph
    reached: bool = False  # and whether any got a gradient
    runs: int = 0
    outputs: float = 0.0  # Σ h²
    gradients: float = 0.0  # Σ (∂loss/∂z)²
    flat: Counter[Value] = field(default_factory=Counter)  # how often each unit's slope was flat


def groups_of(model: Any, parameters: Collection[Value]) -> dict[Value, Group]:
    named, found, wanted = dict[str, Group](), dict[Value, Group](), set(parameters)
    for path, part in [*parts.parts(model), ("the other weights", parameters)]:
        name = re.sub(r"\.neurons\[\d+\]\.(w|b|w\[\d+\])$|(?<=\w)\[\d+\]$", "", path).lstrip(".")
        name = re.sub(r"^layers\[(\d+)\]$", lambda k: f"layer {int(k[1]) + 1}", name) or "layer 1"
        for w in () if isinstance(part, Module) else [part] if isinstance(part, Value) else part:
            if w in wanted and w not in found:
                found[w] = named[name] = named.get(name) or Group(name)
                found[w].weights.append(w)
    return found


class Survey:
    """`loss` is the mean loss, and `constant_loss` that of an answer that ignores the inputs."""

    def __init__(self, model: Any, loss: Loss, data: Examples, parameters: list[Value]) -> None:
        self.group_of, self.weights = groups_of(model, parameters), set(parameters)
        self.groups = list(dict.fromkeys(self.group_of.values()))
        self.layers: dict[Group, None] = {}  # in the order in which they ran
        self.odd_columns: dict[int, float] = {}
        self.trouble = ""  # where inf or nan first appeared
        self.loss, self.constant_loss, self.has_steps = 0.0, math.nan, False
        keeping_grads(parameters, lambda: self.go_through(model, loss, *data))
        if not all(group.reached for group in self.groups):  # the last call's mask is no weight
            held = set(model.parameters())
            self.groups = [g for g in self.groups if g.reached or not held.isdisjoint(g.weights)]

    def go_through(self, model: Any, loss: Loss, X: Any, y: Any) -> None:
        peaks, answers = odd_peaks(X), []
        for w in self.weights:
            w.grad = 0.0
        for i in range(len(X)):
            outputs = copied(blaming(i, model, fresh(X[i])))
            answers.append([out.data for out in flat(outputs) if isinstance(out, Value)])
            cost = one_value(blaming(i, loss, copied(outputs), fresh(y[i])))
            results = results_in_order([cost])
            used = sources([cost], results)
            others = used - self.weights  # the row's numbers, and perhaps a teacher's weights
            used -= others  # much quicker than building used & self.weights
            keeping_grads(others, cost.backward)
            self.loss += cost.data / len(X)
            self.measure(results, used)
            if odd := {j: peak for j, (row, peak) in peaks.items() if row == i}:
                met = chain(*[v.inputs for v in results if not self.weights.isdisjoint(v.inputs)])
                fed = {abs(v.data) for v in met if v.op is None and v not in self.weights}
                # A token id, or a column that the model scales, meets no weight.
                self.odd_columns |= {j: peak for j, peak in odd.items() if peak in fed}
            if not math.isfinite(sum(map(GRAD, used), cost.data)):
                self.trouble = f"row {i}, where {first_trouble(results or [cost])}"
                return
        self.constant_loss = best_constant(loss, y)  # only now are the targets known to suit it
        if math.isnan(self.constant_loss):
            with suppress(ValueError, ZeroDivisionError):  # the rows may have no mean that will do
                usual = iter([Value(sum(c) / len(y)) for c in zip(*answers, strict=True)])
                outputs = mapped(lambda v: next(usual) if isinstance(v, Value) else v, outputs)
                self.constant_loss = sum(loss(copied(outputs), fresh(t)).data for t in y) / len(y)

    def measure(self, results: list[Value], used: set[Value]) -> None:
        """A unit is a `dot` of weights, and its activation the first result of that alone."""
        sums = {}
        for node in results:
            op, inputs = node.op, node.inputs
            self.has_steps |= op is ops.STEP
            if op is ops.DOT:
                left, right, bias = ops.DOT.arguments(inputs)
                ws = left if inputs[0] in self.weights else right
                if ws and (group := self.group_of.get(unit := ws[0])):
                    if unit not in group.units:
                        group.units[unit], self.layers[group] = (*ws, bias), None
                    sums[node] = group, unit
                    group.runs += 1
                    group.gradients += node.grad * node.grad
            elif op and (len(inputs) == 1 or op is ops.MAXIMUM) and inputs[0] in sums:
                group, unit = sums.pop(inputs[0])
                group.activation = op.name
                group.outputs += node.data * node.data
                group.flat[unit] += abs(node.local_grads[0]) < FLAT * STEEPEST.get(op, 1)
        for z, (group, _) in sums.items():  # these have no activation of one step
            group.outputs += z.data * z.data
        for group in self.groups:
            if not group.reached and not used.isdisjoint(group.weights):
                group.used, group.reached = True, any(map(GRAD, group.weights))


def keeping_grads(leaves: Collection[Value], work: Callable[[], None]) -> None:
    grads = list(map(GRAD, leaves))
    try:
        work()
    finally:
        for leaf, grad in zip(leaves, grads, strict=True):
            leaf.grad = grad


def odd_peaks(X: Any) -> dict[int, tuple[int, float]]:
    """For each column that is far from unit scale, the row and the size of its largest entry."""
    rows = (map(abs, flat(fresh(x))) for x in X)
    columns = enumerate(zip_longest(*rows, fillvalue=0))
    odd = ((j, c) for j, c in columns if sum(c) > LARGE * len(c) or 0 < max(c) < TINY)
    return {j: (sizes.index(max(sizes)), max(sizes)) for j, sizes in odd}


def best_constant(loss: Any, y: Any) -> float:
    """The least loss of an answer that ignores the inputs, or nan for a loss that is not ours."""
    targets = list(map(listed, y))
    if loss is losses.mse and len(set(map(len, targets))) == 1 and type(targets[0][0]) is not list:
        centre = [sum(column) / len(targets) for column in zip(*targets, strict=True)]
        return sum(math.dist(row, centre) ** 2 for row in targets) / len(targets) / len(centre)
    if loss not in (losses.cross_entropy, losses.binary_cross_entropy):
        return math.nan
    shares = [count / len(targets) for count in Counter(t for [t] in targets).values()]
    return math.nan if any(t % 1 for [t] in targets) else -sum(p * math.log(p) for p in shares)


def first_trouble(results: list[Value]) -> str:
    """The first operation to give inf or nan from finite numbers, going forward and then back."""

    def call(node: Value) -> str:
        numbers = [f"{input:.3g}" for input in node.inputs]
        return f"{node.op and node.op.name}({', '.join(numbers[:4])}{', ...' * (len(numbers) > 4)})"

    if not math.isfinite(results[-1].data):
        broken = [node for node in results if not math.isfinite(node.data)]
        node = min(broken, key=lambda node: not all(math.isfinite(v.data) for v in node.inputs))
        return f"{call(node)} gives {node.data}"
    for node in reversed(results):
        for input, local in zip(node.inputs, node.local_grads, strict=True):
            if input.kind != "constant" and not math.isfinite(ops.times(local, node.grad)):
                return f"the gradient through {call(node)} is {local * node.grad}"
    return "the gradients add up to inf"
