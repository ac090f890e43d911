"""Every declared operation, with inputs to try it on. A new one joins without being listed."""

import inspect
import math

import mpmath as mp

from engine import Op, ops
from nn import losses

EVERY_OP = [op for module in (ops, losses) for op in vars(module).values() if isinstance(op, Op)]
EVERY_OP = [op for op in dict.fromkeys(EVERY_OP) if op is not ops.DETACH]  # which makes no node
CONSTANT = (ops.LARGEST,)  # its slope is 0 by decree, whatever nudging shows

# What each operation means, written independently for mpmath's numbers.
MEANINGS = {
    **{
        name: getattr(mp, name)
        for name in ["exp", "log", "log1p", "sqrt", "sin", "cos", "tan", "atan", "tanh", "sigmoid"]
    },
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "times": lambda a, b: a * b,
    "div": lambda a, b: a / b,
    "softmax": lambda a, b: a / b,
    "pow": mp.power,
    "power": mp.power,
    "neg": lambda x: -x,
    "abs": abs,
    "relu": lambda x: (x + abs(x)) / 2,
    "step": lambda x: (mp.sign(x) + 1) / 2,
    "maximum": max,
    "minimum": min,
    "reciprocal": lambda x: 1 / x,
    "log_base": mp.log,
    "equal": lambda a, b: mp.mpf(a == b),
    "identity": lambda x: x,
    "probability": lambda x: x,
    "dot": lambda *v: mp.fdot(v[:3], v[3:6]) + v[6],
    "total": lambda *v: mp.fsum(v),
    "mean": lambda *v: mp.fsum(v) / len(v),
    "pick": lambda *v: v[int(v[-1])],
    "cross_entropy": lambda *v: -mp.log(mp.exp(v[int(v[-1])]) / mp.fsum(map(mp.exp, v[:-1]))),
    "binary_cross_entropy": lambda z, t: (
        -t * mp.log(mp.sigmoid(z)) - (1 - t) * mp.log(mp.sigmoid(-z))
    ),
}
# The same near a point, where a constant is just its number there.
EXACT = {name: lambda point, f=f: f for name, f in MEANINGS.items()}
EXACT |= {op.name: lambda point: lambda *_: mp.mpf(max(point)) for op in CONSTANT}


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
            if math.isfinite(op(*xs).data):
                return xs, range(count - indexed)
        except ValueError:
            continue
    raise AssertionError(f"found no input that {op} accepts")
