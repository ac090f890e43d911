"""Stopping a run that would go wrong with no error, by looking at the graph of each row.

Every weight that the model uses must be among its parameters, or the optimizer's. The loss may use
any Value: what the optimizer does not hold stays fixed.
"""

import operator
from typing import TYPE_CHECKING, Any

from engine import Value, topological_order
from engine.order import birth, now, results_in_order
from engine.plumbing.nesting import Differentiating
from nn.fitting.rows import cost_of, outputs_for, sources
from nn.module import Module
from nn.optimizers import Adam, Optimizer
from nn.training import Loss
from nn.weights import parts

if TYPE_CHECKING:
    from engine.tape import Recording

DEFAULT_LR = 0.02
grad_of = operator.attrgetter("grad")


class Guard:
    """A model with its loss and its optimizer, and what their graphs have shown so far.

    To check a row, call `start_row`, then the model, and then `checked_loss`.
    """

    def __init__(self, model: Module, loss: Loss, optimizer: Optimizer | None = None) -> None:
        self.model = model
        self.loss = loss
        self.own = parameters_of(model)
        self.optimizer = Adam(self.own, DEFAULT_LR) if optimizer is None else optimizer
        if not all(hasattr(self.optimizer, name) for name in ("params", "step", "zero_grad")):
            raise TypeError(f"expected an optimizer such as SGD(params, lr), got {optimizer!r:.60}")

        # All the weights: first those that the optimizer holds, and then the rest of the model's.
        held = self.optimizer.params
        self.parameters = self.own if held == self.own else list(dict.fromkeys([*held, *self.own]))
        self.known = set(self.parameters)
        self.differentiating = Differentiating(self.parameters)

        self.used = self.known  # the weights in the last row's graph
        self.unused = self.known.difference(self.own)  # the optimizer's alone, and in no graph yet
        self.outside: set[Value] = set()  # the optimizer's alone, though the model uses them
        self.others: set[Value] = set()  # Values, such as a teacher's, that gradients also reach
        self.carried: set[Value] = set()  # leaves that one call has left for a later one
        if all(p in self.unused for p in held):
            raise ValueError("the optimizer holds none of this model's parameters; make a new one")

        self.run_start = self.row_start = now()
        self.grads_before: list[float] = []

    def cost(self, x: Any, target: Any) -> Value:
        """A row's loss, unchecked."""
        self.differentiating.forget()
        with self.differentiating:
            return cost_of(self.loss, outputs_for(self.model, x), target)

    def checked_cost(self, x: Any, target: Any) -> Value:
        """A row's loss, unless its graph shows a fault."""
        self.start_row()
        with self.differentiating:
            return self.checked_loss(outputs_for(self.model, x), target)[1]

    def start_row(self) -> None:
        self.row_start = now()
        self.grads_before = list(map(grad_of, self.used))

    def checked_loss(self, outputs: Any, target: Any) -> tuple[list[Value], Value]:
        """The Values among the outputs, and their loss, unless the row's graph shows a fault."""
        values = parts.values(outputs)  # first, since the loss may change their list
        cost = cost_of(self.loss, outputs, target)
        self.check_grads_untouched()

        found = sources([cost], results_in_order([cost], self.row_start))
        self.used = found & self.known
        # A stranger looks like a weight, but is none of those that we know.
        strangers = [v for v in found - self.used - self.others if self.may_be_a_weight(v)]
        if strangers or not self.unused.isdisjoint(found):
            in_model = sources(values, results_in_order(values, self.row_start))
            self.outside |= self.unused & in_model
            self.unused -= found
            for v in sorted(strangers, key=birth):
                self.judge(v, v in in_model)
        return values, cost

    def check_grads_untouched(self) -> None:
        # We compare with `is`, since adding to a grad makes a new float even if it adds 0.
        if not all(map(operator.is_, self.grads_before, map(grad_of, self.used))):
            raise ValueError(
                "the model or the loss calls backward() or sets a grad, which would spoil the "
                "step, and a .grad is a bare number that cannot be trained through. For a "
                "derivative use engine.grad(f)(x) or engine.gradients(y, xs)"
            )

    def may_be_a_weight(self, v: Value) -> bool:
        """A leaf that this row has made is one of its inputs, unless its kind says otherwise."""
        return v.kind == "parameter" or (v.kind != "constant" and v.born < self.row_start)

    def check_replay(self, recording: "Recording", x: Any) -> None:
        """The same checks on a recorded graph, which all rows will follow. x is one of them."""
        strangers = []
        for v, _ in recording.tape.constants.values():
            if v.kind != "constant" and v.born < recording.start and v not in self.others:
                strangers.append(v)
        if strangers:
            with self.differentiating:
                values = parts.values(outputs_for(self.model, x))
            in_model = sources(values, results_in_order(values, recording.start))
            self.carried.update(strangers)  # a replay uses the same ones on every row
            for v in strangers:
                self.judge(v, v in in_model)
        if self.unused:
            self.unused -= set(topological_order(recording.outputs[0]))
        self.check_optimizer()

    def judge(self, v: Value, in_model: bool) -> None:
        """Decide on a Value from outside the row, which is none of the known weights."""
        if v.born > self.run_start and v.kind != "parameter":
            # An earlier row has left it. That is a state, unless the same leaf comes again.
            if v.op is not None:
                return
            if v not in self.carried:
                self.carried.add(v)
                return
        # A model that is no Module has written its own parameters(), and we take its word.
        if in_model and isinstance(self.model, Module):
            self.refuse_if_untrained(v)
        self.others.add(v)

    def refuse_if_untrained(self, v: Value) -> None:
        """Refuse a Value that the model uses as a weight, if nothing would train it."""
        paths = parts.all_names(self.model)
        name = paths.get(v) or v.label or repr(v)
        is_held = v in parts.names(self.model)
        if v.op is not None and v in paths:
            raise ValueError(
                f"{name} is a result of {v.op.name} from before the call, so it would be "
                "neither trained nor saved. For a weight do the arithmetic first: "
                "Value(w * 0.5), not Value(w) * 0.5. For a fixed number use detach()"
            )
        if is_held and v.born > self.run_start:
            raise ValueError(
                f"the model uses {name}, which was made after fit began, so it would not be "
                "trained. Make every weight in __init__, or call fit again with new layers"
            )
        # One that the model holds has been left out of its own parameters() on purpose.
        if v.op is None and not is_held:
            raise ValueError(
                f"the model uses {name}, which is not among its parameters, so it would be "
                "neither trained nor saved. In __init__, store it in an attribute of the model "
                "or of another nn.Module that it holds. To keep it fixed, detach() it or "
                "what it gives"
            )

    def check_optimizer(self) -> None:
        """Refuse an optimizer from before a layer was replaced by a new one.

        It holds weights that nothing uses, and the model uses weights newer than all that it holds.
        """
        held = self.optimizer.params
        if self.unused and max(map(birth, self.used), default=0) > max(map(birth, held)):
            raise ValueError(
                f"the optimizer holds {len(self.unused)} weights that have left the model, such as "
                f"{min(self.unused, key=birth)!r}, and lacks some that it has now. "
                "Make a new optimizer"
            )


def parameters_of(model: Module) -> list[Value]:
    if not hasattr(model, "parameters"):
        raise TypeError(f"training needs a model, such as an nn.Module, got {model!r:.60}")
    own = list(model.parameters())
    if not own:
        raise ValueError("this model has no parameters, so there is nothing to train")
    return own
