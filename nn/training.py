"""The training loop: a batch, its loss, the backward pass, a step. `nn.fit` runs this very code."""

import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from engine import Value
from nn.optimizers import Optimizer, diverged

Model = Callable[[Any], Any]  # from one row x to the outputs
Loss = Callable[[Any, Any], Value]  # from the outputs and the target to how wrong they are
Batch = Collection[tuple[Any, Any]]  # some examples, each a row x with its target


def train_step(model: Model, loss: Loss, optimizer: Optimizer, batch: Batch) -> float:
    """Take one step down the batch's mean loss. Returns the sum of its losses, before the step.

    >>> import nn
    >>> line = nn.Layer.from_weights([[1.0]], activation="linear")
    >>> train_step(line, nn.mse, nn.SGD(line.parameters(), lr=0.25), [([1], 3)])
    4.0
    >>> line.weights
    [[2.0]]
    """
    optimizer.zero_grad()
    total = 0.0
    for x, target in batch:
        cost = loss(model(x), target)
        # Gradients add up in the weights, so we need to hold only one example's graph at a time.
        (cost / len(batch)).backward()
        total += cost.data
    if not math.isfinite(total):
        raise diverged(f"the loss became {total}")
    optimizer.step()
    return total


def train_epoch(model: Model, loss: Loss, optimizer: Optimizer, batches: Iterable[Batch]) -> float:
    """One pass over the data, with a step for each batch. Returns the mean loss."""
    total, count = 0.0, 0
    for batch in batches:
        total += train_step(model, loss, optimizer, batch)
        count += len(batch)
    return total / count


@dataclass(repr=False)
class History:
    """What `fit` saw, one number an epoch.

    `loss` is the mean over the rows, each taken just before the step that used it.
    `val_loss` is the mean over the held-out rows at the end of the epoch, if there are any.
    """

    loss: list[float] = field(default_factory=list)
    val_loss: list[float] = field(default_factory=list)

    def __repr__(self) -> str:
        text = f"{len(self.loss)} epochs"
        for name, losses in (("loss", self.loss), ("val_loss", self.val_loss)):
            if losses:
                text += f", {name} {losses[0]:.4g} -> {losses[-1]:.4g}"
        return f"History({text})"
