"""Stopping a run that would go wrong with no error, and saying so when one has learned nothing."""

import math
import operator
import random
import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from engine import Value
from nn import losses
from nn.checks import tables
from nn.checks.arguments import listed
from nn.module import Module
from nn.training import Loss, Model
from nn.weights import parts

LARGE, TINY = 30, 0.01  # new weights suit inputs between these sizes


class Guard:
    """Stands in for a model and its loss, and looks into the graphs of some of the rows.

    Those are the first eight, and then ever fewer. It watches the calls that training makes
    anyway, so dropout and counters see no others.
    """

    def __init__(self, model: Model, loss: Loss, parameters: list[Value]) -> None:
        self.its_model, self.its_loss, self.parameters = model, loss, parameters
        self.known = set(parameters)
        self.start = self.call_start = Value(0).born
        self.calls, self.due = 0, 1
        self.grads: list[float] = []  # as they were before a call that is looked into
        self.outsiders: set[Value] = set()  # leaves, such as a teacher's, that gradients also reach
        self.row: Any = []  # the last row that was looked into,
        self.fed: set[float] = set()  # and the numbers that the model's graph began with
        self.on_first_row: Callable[[list[Value], Value], None] = lambda outputs, cost: None

    def model(self, x: Any) -> Any:
        self.calls += 1
        if self.calls == self.due:
            self.call_start, self.grads = Value(0).born, [p.grad for p in self.parameters]
            self.row = tables.fresh(x)
        outputs = self.its_model(x)
        return list(outputs) if hasattr(outputs, "__next__") else outputs  # we look at them too

    def loss(self, outputs: Any, target: Any) -> Value:
        if self.calls != self.due:
            return one_value(self.its_loss(outputs, target))
        self.due += 1 if self.due < 8 else self.due // 2 + 1
        roots, seen = parts.values(outputs), set[Value]()
        self.refuse_hidden_weights(self.strangers(roots, seen))
        self.fed = {v.data for v in seen if v.op is None}
        cost = one_value(self.its_loss(outputs, target))
        self.outsiders.update(v for v in self.strangers([cost], seen) if v.born < self.start)
        # Any sum makes a new float, even one that adds 0.
        if not all(map(operator.is_, self.grads, [p.grad for p in self.parameters])):
            raise ValueError(
                "the model or the loss calls backward() or sets a grad, which would spoil the "
                "step, and a .grad is a bare number that cannot be trained through. For a "
                "derivative use engine.grad(f)(x) or engine.gradients(y, xs)"
            )
        if self.calls == 1:
            self.on_first_row(roots, cost)
        return cost

    def strangers(self, roots: Iterable[Value], seen: set[Value]) -> list[Value]:
        """The leaves that are no parameters, and the results that were made before this call."""
        found, waiting = [], set(roots) - self.known - seen
        while waiting:
            seen.add(node := waiting.pop())
            if node.op is not None and node.born > self.call_start:
                waiting |= set(node.inputs) - self.known - seen
            elif node.kind != "constant":
                found.append(node)
        return sorted(found, key=lambda node: node.born)

    def refuse_hidden_weights(self, strangers: Iterable[Value]) -> None:
        suspects = [v for v in strangers if v.kind == "parameter" or v.born < self.call_start]
        suspects = [v for v in suspects if v not in self.outsiders]
        if not suspects or not isinstance(self.its_model, Module):
            return  # any other object has written its own parameters(), and cannot be saved
        paths, held = parts.all_names(self.its_model), set(parts.values(self.its_model))
        for v in suspects:
            name, old = paths.get(v) or v.label or repr(v), v.born < self.start
            if v.op is not None and old and v in paths:
                raise ValueError(
                    f"{name} is a result of {v.op.name} from before the call, so it would be "
                    "neither trained nor saved. For a weight do the arithmetic first: "
                    "Value(w * 0.5), not Value(w) * 0.5. For a fixed number use detach()"
                )
            if v.op is None and not old and v in held:
                raise ValueError(
                    f"the model uses {name}, which was made after fit began, so it would not be "
                    "trained. Make every weight in __init__, or call fit again with new layers"
                )
            # One that the model holds may have been left out of its parameters() on purpose.
            if v.op is None and v not in held and (old or v.kind == "parameter"):
                raise ValueError(
                    f"the model uses {name}, which is not among its parameters, so it would be "
                    "neither trained nor saved. In __init__, store it in an attribute of the model "
                    "or of another nn.Module that it holds. To keep it fixed, detach() it or "
                    "what it gives"
                )
        self.outsiders.update(suspects)


def one_value(cost: Any) -> Value:
    if not isinstance(cost, Value):
        raise TypeError(
            f"the loss must be one Value, got {type(cost).__name__} {cost!r:.60}. "
            "For max(0, z) write z.relu(), and for several terms use mean or total"
        )
    return cost


def warn_if_unscaled(
    guard: Guard, loss: Loss, data: tables.Examples, names: list[str] | None, curve: list[float]
) -> None:
    """If a run did no better than a constant answer, name the columns whose scale may be why."""
    X, y = data
    sample = random.Random(0).sample(range(len(X)), min(len(X), 500))
    constant = baseline(loss, [tables.fresh(y[i]) for i in sample], curve)
    if constant <= 0 or curve[-1] < 0.9 * constant:
        return
    # A token id never reaches the graph as it is, nor does a column that the model scales itself.
    fed = [j for j, x in enumerate(listed(guard.row)) if type(x) is not list and x in guard.fed]
    rows = [listed(tables.fresh(X[i])) for i in sample[:40]]
    sizes = {j: max((abs(row[j]) for row in rows if j < len(row)), default=0) for j in fed}
    odd = [j for j, size in sizes.items() if size and not TINY <= size <= LARGE]
    if not odd:
        return
    odd.sort(key=lambda j: -abs(math.log(sizes[j])))
    shown = [f"{repr(names[j]) if names else j} (up to {sizes[j]:.3g})" for j in odd[:5]]
    warnings.warn(
        f"fit has learned little or nothing: the loss is still {curve[-1]:.3g}. The likely cause "
        f"is the scale of column {', '.join(shown)}. Standardise the inputs, as in "
        "(X - X.mean(0)) / X.std(0), and train a new model",
        RuntimeWarning,
        stacklevel=3,
    )


def baseline(loss: Loss, targets: list[Any], curve: list[float]) -> float:
    """The loss of the best answer that ignores the inputs or, for another loss, the first one."""
    rows = [tuple(listed(target)) for target in targets]
    if loss in (losses.cross_entropy, losses.binary_cross_entropy):
        shares = [count / len(rows) for count in Counter(rows).values()]
        binary = loss is losses.binary_cross_entropy
        return min(-sum(p * math.log(p) for p in shares), math.log(2) if binary else math.inf)
    if loss is losses.mse and len(set(map(len, rows))) == 1 and type(rows[0][0]) is not list:
        centre = [sum(column) / len(rows) for column in zip(*rows, strict=True)]
        return sum(math.dist(row, centre) ** 2 for row in rows) / len(rows) / len(centre)
    return curve[0]
