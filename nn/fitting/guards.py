"""Stopping a run that would go wrong with no error, by looking at the graph of each row.

Every weight that the model uses must be among its parameters, or the optimizer's. So must any
"parameter" that only the loss uses, unless it is another model's or another optimizer's.
"""

import gc
import operator
from collections.abc import Iterable, Sequence
from typing import Any

from engine import Value
from engine.order import birth, results_in_order
from nn.module import Module
from nn.optimizers import Optimizer
from nn.training import Loss, Model
from nn.weights import parts

GRAD = operator.attrgetter("grad")


class Guard:
    """Stands in for a model and its loss, and looks into the calls that are `due`.

    They are calls that training makes anyway, so dropout and counters see no others.
    """

    def __init__(self, model: Model, loss: Loss, own: list[Value], trained: list[Value]) -> None:
        self.its_model, self.its_loss, self.own, self.trained = model, loss, own, trained
        self.known = {*own, *trained}
        self.unused = set() if own == trained else self.known.difference(own)
        self.outside: set[Value] = set()  # the optimizer's, which the model uses and does not hold
        self.others: set[Value] = set()  # leaves, such as a teacher's, that gradients also reach
        self.carried: set[Value] = set()  # leaves that one call has left for a later one
        self.watched = self.known  # the weights that the last call used
        # Not next(clock): jit's audit can reach this file's globals, and would see a counter move.
        self.start = self.call_start = Value(0).born
        self.due = 1
        self.after_row: Any = lambda outputs, cost: None

    def model(self, x: Any) -> Any:
        if not self.due:
            return self.its_model(x)
        self.call_start, self.grads = Value(0).born, list(map(GRAD, self.watched))
        outputs = self.its_model(x)
        return list(outputs) if hasattr(outputs, "__next__") else outputs  # we look at them too

    def loss(self, outputs: Any, target: Any) -> Value:
        if not self.due:
            return self.its_loss(outputs, target)
        roots, cost = parts.values(outputs), one_value(self.its_loss(outputs, target))
        # Any sum makes a new float, even one that adds 0.
        if not all(map(operator.is_, self.grads, map(GRAD, self.watched))):
            raise ValueError(
                "the model or the loss calls backward() or sets a grad, which would spoil the "
                "step, and a .grad is a bare number that cannot be trained through. For a "
                "derivative use engine.grad(f)(x) or engine.gradients(y, xs)"
            )
        self.look(roots, cost)
        self.due -= 1
        self.after_row(roots, cost)
        return cost

    def look(self, outputs: Sequence[Value], cost: Value) -> None:
        found = sources([cost], results_in_order([cost], self.call_start))
        self.watched = found & self.known
        new = (v for v in found - self.watched - self.others if v.kind != "constant")
        strangers = [v for v in new if v.born < self.call_start or v.kind == "parameter"]
        if strangers or not self.unused.isdisjoint(found):
            in_model = sources(outputs, results_in_order(outputs, self.call_start))
            self.outside |= self.unused & in_model
            self.unused -= found
            for v in sorted(strangers, key=birth):
                self.judge(v, v in in_model)

    def judge(self, v: Value, in_model: bool) -> None:
        """Refuse a Value from outside the call, if it seems to be trained and would not be."""
        model, late = self.its_model, v.born > self.start
        if late and v.kind != "parameter" and (v.op or v not in self.carried):
            return self.carried.update([] if v.op else [v])  # a state; a weight would come again
        if in_model and isinstance(model, Module):  # any other has written its own parameters()
            paths, held = parts.all_names(model), v in parts.names(model)
            name = paths.get(v) or v.label or repr(v)
            if v.op and v in paths:
                raise ValueError(
                    f"{name} is a result of {v.op.name} from before the call, so it would be "
                    "neither trained nor saved. For a weight do the arithmetic first: "
                    "Value(w * 0.5), not Value(w) * 0.5. For a fixed number use detach()"
                )
            if late and held:
                raise ValueError(
                    f"the model uses {name}, which was made after fit began, so it would not be "
                    "trained. Make every weight in __init__, or call fit again with new layers"
                )
            if not v.op and not held:  # one that it holds may have been left out on purpose
                raise ValueError(
                    f"the model uses {name}, which is not among its parameters, so it would be "
                    "neither trained nor saved. In __init__, store it in an attribute of the model "
                    "or of another nn.Module that it holds. To keep it fixed, detach() it or "
                    "what it gives"
                )
        elif not in_model and v.kind == "parameter" and not has_owner(v, self.its_loss):
            raise ValueError(
                f"the loss uses the parameter {v.label or repr(v)}, which no optimizer holds, so "
                "it would never be trained. Give it to the optimizer, or detach() it"
            )
        self.others.add(v)

    def check_optimizer(self) -> None:
        """Before the first step: it must not train old weights in place of newer ones."""
        newest = max(map(birth, self.trained)) if (gone := self.unused) else 0
        if gone and any(weight.born > newest for weight in self.watched):
            raise ValueError(
                f"the optimizer holds {len(gone)} weights that have left the model, such as "
                f"{min(gone, key=birth)!r}, and lacks some that it has now. Make a new optimizer"
            )


def sources(roots: Iterable[Value], results: Sequence[Value]) -> set[Value]:
    """Where the ways back from the roots leave these results: at leaves, or at older results."""
    found = set(roots)
    found.update(*[node.inputs for node in results])
    found.difference_update(results)
    return found


def has_owner(weight: Value, loss: Loss) -> bool:
    """Whether it belongs to some other model, as a teacher's does, or to some optimizer."""
    if hasattr(weight.kind, "unit"):  # a neuron's, which saves the search
        return True
    owners = [o for o in gc.get_objects() if issubclass(type(o), (Module, Optimizer))]
    return any(weight in parts.values(vars(o)) for o in owners if o is not loss)


def one_value(cost: Any) -> Value:
    if not isinstance(cost, Value):
        raise TypeError(
            f"the loss must be one Value, got {type(cost).__name__} {cost!r:.60}. "
            "For max(0, z) write z.relu(), and for several terms use mean or total"
        )
    return cost
