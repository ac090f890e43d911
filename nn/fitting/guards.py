"""Stopping a run that would go wrong with no error, by looking at the graph of each row.

Every weight that the model uses must be among its parameters, or the optimizer's. So must any
"parameter" that only the loss uses, unless it is another model's or another optimizer's.
"""

import gc
import operator
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from engine import Value, topological_order
from engine.order import birth, results_in_order
from nn.checks.tables import fresh
from nn.module import Module
from nn.optimizers import Adam, Optimizer
from nn.training import Loss, Model
from nn.weights import parts

if TYPE_CHECKING:
    from engine.tape import Recording

DEFAULT_LR = 0.02
GRAD = operator.attrgetter("grad")


class Guard:
    """A model with its loss and its optimizer, and what their graphs have shown so far."""

    def __init__(self, model: Module, loss: Loss, optimizer: Optimizer | None = None) -> None:
        self.model, self.loss, self.own = model, loss, parameters_of(model)
        self.optimizer = Adam(self.own, DEFAULT_LR) if optimizer is None else optimizer
        if not all(hasattr(self.optimizer, name) for name in ("params", "step", "zero_grad")):
            raise TypeError(f"expected an optimizer such as SGD(params, lr), got {optimizer!r:.60}")
        held = self.optimizer.params  # these come first, and then the rest of the model's own
        self.parameters = self.own if held == self.own else list(dict.fromkeys([*held, *self.own]))
        self.known = self.watched = set(self.parameters)  # watched: those that the last call used
        self.unused = self.known.difference(self.own)  # the optimizer's, until a graph has them
        if all(p in self.unused for p in held):
            raise ValueError("the optimizer holds none of this model's parameters; make a new one")
        self.notes: dict[str, Any] = {}  # what will be true of the model once a weight has moved
        self.others: set[Value] = set()  # leaves, such as a teacher's, that gradients also reach
        self.carried: set[Value] = set()  # leaves that one call has left for a later one
        self.owned: set[Value] = set()  # those of all models and optimizers, at the last search
        # Not next(clock): jit's audit can reach this file's globals, and would see a counter move.
        self.start = Value(0).born

    def cost(self, x: Any, target: Any) -> Value:
        """A row's loss, unchecked."""
        return one_value(self.loss(outputs_for(self.model, x), fresh(target)))

    def checked(self, x: Any, target: Any) -> tuple[list[Value], Value]:
        """A row's outputs and its loss, unless their graph shows a fault."""
        start, grads = Value(0).born, list(map(GRAD, self.watched))
        outputs, cost = run_row(self.model, self.loss, x, target)
        # Any sum makes a new float, even one that adds 0.
        if not all(map(operator.is_, grads, map(GRAD, self.watched))):
            raise ValueError(
                "the model or the loss calls backward() or sets a grad, which would spoil the "
                "step, and a .grad is a bare number that cannot be trained through. For a "
                "derivative use engine.grad(f)(x) or engine.gradients(y, xs)"
            )
        found = sources([cost], results_in_order([cost], start))
        self.watched = found & self.known
        new = (v for v in found - self.watched - self.others if v.kind != "constant")
        strangers = [v for v in new if v.born < start or v.kind == "parameter"]
        if strangers or not self.unused.isdisjoint(found):
            in_model = sources(outputs, results_in_order(outputs, start))
            if outside := self.unused & in_model:  # `save` must not leave these out in silence
                earlier = self.notes.get("_outside", getattr(self.model, "_outside", ()))
                self.notes["_outside"] = frozenset(outside).union(earlier)
            self.unused -= found
            for v in sorted(strangers, key=birth):
                self.judge(v, v in in_model)
        return outputs, cost

    def check_replay(self, recording: "Recording", x: Any) -> None:
        """For the one graph that all rows, such as x, will follow: no other Value will move."""
        fixed = (v for v, _ in recording.tape.constants.values() if v.kind != "constant")
        if strangers := [v for v in fixed if v.born < recording.start and v not in self.others]:
            outputs = parts.values(outputs_for(self.model, x))
            in_model = sources(outputs, results_in_order(outputs, recording.start))
            self.carried.update(strangers)
            for v in strangers:
                self.judge(v, v in in_model)
        self.unused -= set(topological_order(recording.outputs[0]) if self.unused else ())
        self.check_optimizer()

    def judge(self, v: Value, in_model: bool) -> None:
        """Refuse a Value from outside the call, if it seems to be trained and would not be."""
        model, late = self.model, v.born > self.start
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
        elif not in_model and v.kind == "parameter" and not self.has_owner(v):
            raise ValueError(
                f"the loss uses the parameter {v.label or repr(v)}, which no optimizer holds, so "
                "it would never be trained. Give it to the optimizer, or detach() it"
            )
        self.others.add(v)

    def has_owner(self, weight: Value) -> bool:
        """Whether it belongs to some other model, as a teacher's does, or to some optimizer."""
        if hasattr(weight, "unit"):  # a neuron's, which saves the search
            return True
        if weight not in self.owned:
            self.owned = held_by_any((Module, Optimizer), but=self.loss)
        return weight in self.owned

    def check_optimizer(self) -> None:
        """Before a step: it must not hold weights that others, which it lacks, have replaced."""
        gone, held = self.unused, self.optimizer.params
        if not gone or self.watched.issubset(held):
            return
        outdated = max(map(birth, self.watched)) > max(map(birth, held))
        of_neurons = {w for w in gone if hasattr(w, "unit")}
        if outdated or (of_neurons and not of_neurons <= held_by_any(Module)):
            raise ValueError(
                f"the optimizer holds {len(gone)} weights that have left the model, such as "
                f"{min(gone, key=birth)!r}, and lacks some that it has now. Make a new optimizer"
            )

    def write_notes(self) -> None:
        """After a step: tell `predict` and `save`. A model that is no Module may have no room."""
        while self.notes:
            with suppress(AttributeError):
                object.__setattr__(self.model, *self.notes.popitem())

    def close(self) -> None:
        """After the last step: leave no gradient behind."""
        for p in (*self.parameters, *self.others):
            p.grad = 0.0
        # Of the notes that no step has made true, this one holds anyway.
        self.notes = {name: note for name, note in self.notes.items() if name == "_outside"}
        self.write_notes()


def held_by_any(kinds: Any, but: object = None) -> set[Value]:
    """The Values of all the objects of these kinds that the program still has."""
    gc.collect()  # or an owner that the user has dropped might still count
    owners = [o for o in gc.get_objects() if issubclass(type(o), kinds) and o is not but]
    return set(parts.values(list(map(vars, owners))))


def parameters_of(model: Module) -> list[Value]:
    if not hasattr(model, "parameters"):
        raise TypeError(f"training needs a model, such as an nn.Module, got {model!r:.60}")
    if not (own := list(model.parameters())):
        raise ValueError("this model has no parameters, so there is nothing to train")
    return own


def outputs_for(model: Model, x: Any) -> Any:
    """A generator's come as a list, since the loss may not be the only one to read them."""
    outputs = model(fresh(x))
    return list(outputs) if hasattr(outputs, "__next__") else outputs


def run_row(model: Model, loss: Loss, x: Any, target: Any) -> tuple[list[Value], Value]:
    """The Values among a row's outputs, taken before the loss can change them, and its loss."""
    outputs = outputs_for(model, x)
    return parts.values(outputs), one_value(loss(outputs, fresh(target)))


def sources(roots: Iterable[Value], results: Sequence[Value]) -> set[Value]:
    """Where the ways back from the roots leave these results: at leaves, or at older results."""
    found = set(roots)
    found.update(*[node.inputs for node in results])
    found.difference_update(results)
    return found


def one_value(cost: Any) -> Value:
    if not isinstance(cost, Value):
        raise TypeError(
            f"the loss must be one Value, got {type(cost).__name__} {cost!r:.60}. "
            "For max(0, z) write z.relu(), and for several terms use mean or total"
        )
    return cost
