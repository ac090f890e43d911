"""Mistakes that would otherwise give a wrong answer and no error, or an error that puzzles."""

import sys
from collections.abc import Sequence
from typing import Any

from engine.plumbing.coercion import to_float
from engine.plumbing.floats import differ


def refuse_if_outdated(node: Any) -> None:
    """Refuse to go back through a result again, if a leaf that it read has moved."""
    inputs = node.inputs
    leaves = [input for input in inputs if input.op is None]
    if leaves and is_outdated(node, [to_float(input.data) for input in inputs]):
        names = ", ".join(leaf.label or repr(leaf) for leaf in leaves[:3])
        raise ValueError(
            f"backward() has been through this {node.op.name} before, and a leaf under it has "
            f"moved since (it read {names}), so its gradient is out of date. Compute the loss "
            "again after each update, and detach() any state that is carried from one step to "
            "the next"
        )


def is_outdated(node: Any, numbers: list[float]) -> bool:
    """Whether a result's numbers no longer fit the `numbers` that its inputs hold."""
    if hasattr(node, "given"):  # a user's Op may draw random numbers, so it is not run again
        return any(map(differ, numbers, node.given))
    op = node.op
    try:
        out = op.forward(*op.arguments(numbers))
        now = (out, *op.slopes(numbers, out))
    except (ValueError, ZeroDivisionError):  # a leaf has moved right out of the domain
        return True
    then = (node.data, *node.local_grads)
    return now != then and any(map(differ, now, then))


steps_taken = 0  # by all optimizers together


def count_step() -> None:
    global steps_taken
    steps_taken += 1


def clear_grads(owner: object, weights: Sequence[Any]) -> None:
    """The `zero_grad()` of a model or an optimizer, which also notices a lost update."""
    if "_update_check" not in vars(owner):
        vars(owner)["_update_check"] = UpdateCheck()  # this way also on a frozen dataclass
    is_lost = vars(owner)["_update_check"].end_round(weights)
    for p in weights:
        p.grad = 0.0
    if is_lost:
        raise lost_update()


class UpdateCheck:
    """Notices a loop that has written `p -= ...` for `p.data -= ...`.

    That only makes a new Value, just as `z += ...` must when z starts out as a bias. So one such
    operator is no mistake. It is one if, in a round from one `zero_grad()` to the next, every
    weight with a gradient has met one, no weight has moved, and no optimizer has stepped. Any
    optimizer counts, since one that holds only biases may rest while another trains.
    """

    def __init__(self) -> None:
        self.steps_seen = steps_taken
        self.numbers: list[float] | None = None  # the weights as the round began, if it is watched

    def end_round(self, weights: Sequence[Any]) -> bool:
        """Whether this round's update was lost. It also gets ready for the next round."""
        has_stepped = self.steps_seen != steps_taken
        self.steps_seen = steps_taken
        if has_stepped or not were_all_targets(weights):
            self.numbers = None  # all is well, so a right loop is spared a copy of its weights
            return False
        numbers_before = self.numbers
        self.numbers = [p.data for p in weights]
        for p in weights:
            p.was_target = False
        return self.numbers == numbers_before and any(p.grad != 0.0 for p in weights)


def were_all_targets(weights: Sequence[Any]) -> bool:
    """Whether every weight with a gradient has met `-=` or the like. True if none has one yet."""
    return all(getattr(p, "was_target", False) for p in weights if p.grad != 0.0)


def lost_update() -> TypeError:
    return TypeError(
        "no weight has moved since the last zero_grad(): -=, +=, *= and /= make a new Value, and "
        "leave the weight as it was. To move it write p.data -= lr * p.grad, or "
        "p.data -= lr * g.data for a gradient that is a Value"
    )


def refuse_scipys_solvers() -> None:
    """For `grad(f)`: refuse a call straight from one of SciPy's solvers.

    They take only floats. Given Values they fail deep inside NumPy, where we have no say in the
    error. `check_grad` is no solver, and works.
    """
    caller = sys._getframe(1).f_back
    if caller is None or caller.f_code.co_name == "check_grad":
        return
    if caller.f_globals.get("__name__", "").startswith("scipy.optimize"):
        raise TypeError(
            "grad(f) gives Values, and SciPy needs plain floats. Use value_and_grad, as in "
            "minimize(value_and_grad(f), x, jac=True), or jacobian(f) for the derivative alone"
        )
