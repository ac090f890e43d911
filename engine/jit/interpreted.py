"""A user's `Op` whose rules do not run on Values has no kernel, so native code calls Python."""

import ctypes
import math
import signal
import threading
from collections.abc import Callable
from itertools import compress
from typing import Any

from engine import ops
from engine.operation import Op
from engine.plumbing.coercion import to_float

KERNEL = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * 3)  # as Python sees a kernel


class InPython:
    """Stands in for `kernels.elementwise`, on one program's `memory`: its data and its grads."""

    def __init__(self) -> None:
        self.memory: Any = None
        self.kernels: list[Any] = []  # an address does not keep its function alive

    def kernel(self, op: Op, operands: int) -> int:
        fields = ctypes.c_int64 * (4 + 2 * operands)

        def elementwise(_: int, __: int, address: int) -> bool:
            backward, count, out, _, *rest = fields.from_address(address)[:]
            places, wants = [out, *rest[:operands]], rest[operands:]
            data, grads = ([part[at : at + count] for at in places] for part in self.memory)
            outs, *columns = (lanes.tolist() for lanes in data)
            try:
                if not backward:
                    data[0][:] = outs = list(map(to_float, map(op.forward, *columns)))
                    return math.isfinite(sum(outs))
                for k in compress(range(operands), wants):
                    slopes = map(op.slopes, zip(*columns, strict=True), outs)
                    local = [float(found[k]) for found in slopes]
                    grads[1 + k] += list(map(ops.TIMES.forward, local, grads[0].tolist()))
            except BaseException:  # Python will redo these rows, and raise what it should
                return False
            return True

        self.kernels.append(KERNEL(elementwise))
        return ctypes.cast(self.kernels[-1], ctypes.c_void_p).value or 0

    def call(self, native: Callable[..., int], *arguments: Any) -> int:
        """Run native code. Ctrl-C has to wait for its end, as it could not get out through it."""
        is_main = threading.current_thread() is threading.main_thread()
        if not (self.kernels and is_main and callable(handler := signal.getsignal(signal.SIGINT))):
            return native(*arguments)
        presses: list[Any] = []
        signal.signal(signal.SIGINT, lambda *press: presses.append(press))
        try:
            return native(*arguments)
        finally:
            signal.signal(signal.SIGINT, handler)
            if presses:
                handler(*presses[0])
