"""Record a graph once, then replay it in native code over many rows.

Every row of data goes through the same operations, so the graph need not be built again.
`engine.tape` does the recording. From there on, in reading order:

recorded.py  record on arrays, and tell later whether the recording still holds
lowering.py  reduce the tape to the operations that have a kernel
program.py   give each term a place in memory, and group the terms into instructions
kernels.py   the native loops that carry the instructions out
replay.py    feed rows to a program
descent.py   the whole training loop, natively

`compiler.py` and `simd.py` serve those, and `interpreted.py` runs an Op that has no kernel.
"""

from engine.plumbing.errors import needs_extra

with needs_extra("fast", "jit"):
    import numba  # noqa: F401

from engine.jit.descent import Descent as Descent
from engine.jit.function import JitFunction as JitFunction
from engine.jit.function import no_collecting as no_collecting
from engine.jit.replay import Gradients, evaluate, value_and_grad
from engine.jit.replay import Replay as Replay
from engine.tape import ReplayError

__all__ = ["Gradients", "ReplayError", "evaluate", "value_and_grad"]
