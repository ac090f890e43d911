"""Record a graph once, then replay it in native code over many rows.

Every row of data goes through the same operations, so the graph need not be built again.
In reading order:

record.py    run the function, and make sure that its graph is the same for every row
tape.py      flatten the graph into a list of terms
program.py   give each term a place in memory, and group the terms into instructions
kernels.py   the native loops that carry the instructions out
replay.py    feed rows to a program
descent.py   the whole training loop, natively

`state.py`, `compiler.py` and `simd.py` serve those.
"""

from engine.errors import needs_extra

with needs_extra("fast", "jit"):
    import numba  # noqa: F401

from engine.jit.record import ReplayError
from engine.jit.replay import Gradients, evaluate, value_and_grad

__all__ = ["Gradients", "ReplayError", "evaluate", "value_and_grad"]
