"""Every declared operation, with inputs to try it on. A new one joins without being listed."""

import inspect

from engine import Op, ops
from nn import losses

EVERY_OP = [op for module in (ops, losses) for op in vars(module).values() if isinstance(op, Op)]


def sample_inputs(op, rng):
    """Inputs inside the domain, and the places of those that can be nudged."""
    fused = isinstance(op, ops.Fused)
    count = 7 if fused else len(inspect.signature(op.derivatives).parameters) - 1
    for attempt in range(100):
        xs = [rng.uniform(-2, 2) for _ in range(count)]
        indexed = fused and attempt > 0  # its last input is a place in a list
        if indexed:
            xs[-1] = float(rng.randrange(count - 1))
        try:
            op(*xs)
        except ValueError:
            continue
        return xs, range(count - indexed)
    raise AssertionError(f"found no input that {op} accepts")
