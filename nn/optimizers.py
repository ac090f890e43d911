"""Optimizers: rules that turn gradients into changes of the weights."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import repeat

from engine import Value
from engine.math import sqrt
from engine.plumbing.errors import finish
from engine.plumbing.mistakes import clear_grads, count_step
from nn.checks.arguments import within

Memory = Sequence[Sequence[float]]


class Optimizer:
    """Applies a rule to each parameter. `SGD.rule`, below, is the one to read first.

    `rule(weight, grad, *memory, step, *settings)` gives the new `(weight, *memory)`, all as plain
    floats. Memory is what it keeps for each weight from step to step, such as a velocity.
    """

    rule: Callable[..., tuple[float, ...]]

    def __init__(self, params: Iterable[Value], lr: float, memories: int) -> None:
        self.params = list(dict.fromkeys(params))  # listed twice, a parameter still moves once
        if not self.params:
            raise ValueError("the optimizer got 0 parameters; pass model.parameters()")
        for p in self.params:
            if not isinstance(p, Value) or p.op is not None:
                raise TypeError(f"a parameter must be a leaf Value, not a result, got {p!r:.60}")
        self.lr = lr
        self.steps = 0
        self.memory: Memory = [[0.0] * len(self.params) for _ in range(memories)]
        self.settings()  # refuses a bad setting now, not at the first step

    def settings(self) -> tuple[float, ...]:
        """The checked settings, in the order in which `rule` takes them."""
        raise NotImplementedError

    def zero_grad(self) -> None:
        """Forget the gradients. Without this, the next `backward()` adds to them."""
        clear_grads(self, self.params)  # sets each p.grad = 0.0

    def step(self) -> None:
        """Move every parameter by its gradient, or none if one would become nan or inf."""
        weights = [p.data for p in self.params]
        grads = [p.grad for p in self.params]
        # `map` calls the rule once for each weight. The step and the settings are the same for all.
        same_for_all = [repeat(number) for number in (self.steps + 1.0, *self.settings())]
        updates = list(map(self.rule, weights, grads, *self.memory, *same_for_all))
        # An update is (weight, *memory). Regroup them: one list of weights, one for each memory.
        columns = [list(column) for column in zip(*updates, strict=True)]
        if not all(math.isfinite(sum(column)) for column in columns):
            for p, update in zip(self.params, updates, strict=True):
                if not all(map(math.isfinite, update)):
                    raise diverged(f"the update of {p!r} is not finite")
        new_weights, *memory = columns
        self.commit(new_weights, memory, self.steps + 1)

    def commit(self, weights: list[float], memory: Memory, steps: int) -> None:
        """Store the outcome of whole steps. Ctrl-C cannot leave half of it stored."""

        def store() -> None:
            for p, weight in zip(self.params, weights, strict=True):
                p.data = weight
            self.memory, self.steps = memory, steps

        finish(store)
        count_step()


class SGD(Optimizer):
    """Gradient descent: w ← w - lr · ∂L/∂w. Momentum and weight decay follow torch's SGD.

    >>> w = Value(3)
    >>> (w * w).backward()
    >>> SGD([w], lr=0.25).step()
    >>> w.data
    1.5
    """

    def __init__(
        self, params: Iterable[Value], lr: float, momentum: float = 0, weight_decay: float = 0
    ) -> None:
        self.momentum, self.weight_decay = momentum, weight_decay
        super().__init__(params, lr, memories=1)

    def settings(self) -> tuple[float, ...]:
        return (
            within("lr", self.lr),
            within("momentum", self.momentum),
            within("weight_decay", self.weight_decay),
        )

    @staticmethod
    def rule(
        weight: float,
        grad: float,
        velocity: float,
        step: float,
        lr: float,
        momentum: float,
        weight_decay: float,
    ) -> tuple[float, float]:
        slope = grad + weight_decay * weight
        if momentum:  # without it the velocity is left alone, so it starts from rest if switched on
            velocity = momentum * velocity + slope
            slope = velocity
        return weight - lr * slope, velocity


class Adam(Optimizer):
    """Descent with a step size for each weight, from running averages of its gradient.

    It follows torch's AdamW: weight decay shrinks the weight and stays out of the averages.

    >>> w = Value(3)
    >>> (w * w).backward()
    >>> Adam([w], lr=0.25).step()  # the first step is lr long, whatever the gradient's size
    >>> round(w.data, 6)
    2.75
    """

    def __init__(
        self,
        params: Iterable[Value],
        lr: float = 0.001,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
    ) -> None:
        self.betas, self.eps, self.weight_decay = betas, eps, weight_decay
        super().__init__(params, lr, memories=2)

    def settings(self) -> tuple[float, ...]:
        if self.eps == 0:
            raise ValueError("eps must be above 0, got 0: a gradient of 0 would give 0 / 0")
        beta1, beta2 = self.betas
        return (
            within("lr", self.lr),
            within("betas[0]", beta1, below=1),
            within("betas[1]", beta2, below=1),
            within("eps", self.eps),
            within("weight_decay", self.weight_decay),
        )

    @staticmethod
    def rule(
        weight: float,
        grad: float,
        mean: float,
        square: float,
        step: float,
        lr: float,
        beta1: float,
        beta2: float,
        eps: float,
        weight_decay: float,
    ) -> tuple[float, float, float]:
        mean += (grad - mean) * (1.0 - beta1)
        square = beta2 * square + (1.0 - beta2) * grad * grad
        # Both averages start at 0, so the early ones are too small; 1 - beta**step makes up for it.
        size = sqrt(square * (1.0 / (1.0 - beta2**step))) + eps
        change = lr / (1.0 - beta1**step) * mean / size
        return weight * (1.0 - lr * weight_decay) - change, mean, square


def diverged(cause: str) -> FloatingPointError:
    return FloatingPointError(
        f"training diverged: {cause}. The weights are the last finite ones; "
        "lower the learning rate or scale the data"
    )
