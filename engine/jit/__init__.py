"""Record a graph once, then replay it in native code over many rows.

Every row of data goes through the same operations, so the graph need not be built again.
`engine.tape` does the recording. From there on, in reading order:

function.py  record on arrays, and tell later whether the recording still holds
lowering.py  reduce the tape to the operations that have a kernel
schedule.py  group the terms that can be worked out together
memory.py    give each term a place in memory
program.py   turn the groups into instructions
kernels.py   the native loops that carry the instructions out
replay.py    feed rows to a program
descent.py   train by the native loop in `training_kernels.py`

`compiler.py`, `simd.py` and `fast_math.py` serve those, and `interpreted.py` runs an Op that has
no kernel.
"""

from engine.plumbing.errors import needs_extra

with needs_extra(
    "fast",
    "jit",
    in_browser="It cannot run in a browser. Leave out jit=True, which gives the same results "
    "more slowly, or install gradwalk on your own computer.",
):
    import numba  # noqa: F401

from engine.jit.descent import Descent as Descent
from engine.jit.function import JitFunction as JitFunction
from engine.jit.function import no_collecting as no_collecting
from engine.jit.replay import Gradients, evaluate, value_and_grad
from engine.jit.replay import Replay as Replay
from engine.tape import ReplayError

__all__ = ["Gradients", "ReplayError", "evaluate", "value_and_grad"]
