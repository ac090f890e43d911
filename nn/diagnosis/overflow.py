"""Where inf or nan began in a row's graph."""

import math

from engine import Value, ops

MOST_INPUTS = 4  # that are written out


def first_overflow(results: list[Value]) -> str:
    """The first operation to give inf or nan from finite numbers, going forward and then back."""
    if not math.isfinite(results[-1].data):
        broken = [node for node in results if not math.isfinite(node.data)]
        origins = [node for node in broken if all(math.isfinite(v.data) for v in node.inputs)]
        node = (origins or broken)[0]  # with no origin, a leaf was not finite
        return f"{as_call(node)} gives {node.data}"
    for node in reversed(results):
        for input, local in zip(node.inputs, node.local_grads, strict=True):
            if input.kind != "constant" and not math.isfinite(ops.times(local, node.grad)):
                return f"the gradient through {as_call(node)} is {local * node.grad}"
    return "the gradients add up to inf"


def as_call(node: Value) -> str:
    """Such as exp(900)."""
    numbers = [f"{input:.3g}" for input in node.inputs[:MOST_INPUTS]]
    if len(node.inputs) > MOST_INPUTS:
        numbers.append("...")
    name = node.op.name if node.op else "Value"
    return f"{name}({', '.join(numbers)})"
