"""A user's `Op` whose rules do not run on Values has no kernel, so native code calls Python."""

import ctypes
import math
import signal
import threading
from collections.abc import Callable, Sequence
from types import FrameType

from engine import ops
from engine.jit.kernels import FORWARD
from engine.jit.memory import Floats
from engine.operation import Op
from engine.plumbing.coercion import to_float

# This is a kernel as Python sees it. It takes the addresses of data, grads and fields.
KERNEL = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)


class Interpreter:
    """Stands in for `kernels.elementwise`, on the memory of one program."""

    def __init__(self) -> None:
        self.kernels: list[object] = []  # an address alone would not keep its function alive

    def work_on(self, data: Floats, grads: Floats) -> None:
        """These come later than the kernels, as their size is known only when all are made."""
        self.data = data
        self.grads = grads

    def kernel_for(self, op: Op, operand_count: int) -> int:
        """The address of a kernel that runs the rules of `op` in Python."""
        fields_type = ctypes.c_int64 * (4 + 2 * operand_count)

        def elementwise(_data: int, _grads: int, fields: int) -> bool:
            direction, size, out, _, *rest = fields_type.from_address(fields)[:]
            results = slice(out, out + size)
            operands = [slice(place, place + size) for place in rest[:operand_count]]
            wants_grad = rest[operand_count:]
            try:
                if direction == FORWARD:
                    return self.forward(op, operands, results)
                self.backward(op, operands, results, wants_grad)
            except BaseException:  # Python will redo these rows, and raise what it should
                return False
            return True

        kernel = KERNEL(elementwise)
        self.kernels.append(kernel)
        address = ctypes.cast(kernel, ctypes.c_void_p).value
        assert address is not None
        return address

    def forward(self, op: Op, operands: list[slice], results: slice) -> bool:
        """Fill in the results, and say whether they are all finite."""
        columns = [self.data[operand].tolist() for operand in operands]
        outs = [to_float(out) for out in map(op.forward, *columns)]
        self.data[results] = outs
        return math.isfinite(sum(outs))

    def backward(
        self, op: Op, operands: list[slice], results: slice, wants_grad: Sequence[int]
    ) -> None:
        """The chain rule: each operand's gradient grows by local · upstream."""
        columns = [self.data[operand].tolist() for operand in operands]
        outs = self.data[results].tolist()
        upstream = self.grads[results].tolist()
        for k, operand in enumerate(operands):
            if wants_grad[k]:
                rows = zip(*columns, strict=True)
                local = [float(slopes[k]) for slopes in map(op.slopes, rows, outs)]
                # Unlike `*`, TIMES takes 0 · inf for 0, as `Value.backward` does.
                self.grads[operand] += list(map(ops.TIMES.forward, local, upstream))

    def call(self, native: Callable[..., int], *arguments: int) -> int:
        """Run native code. Ctrl-C has to wait for its end, as it could not get out through it."""
        in_main_thread = threading.current_thread() is threading.main_thread()
        if not self.kernels or not in_main_thread:  # then no Python in there can hear Ctrl-C
            return native(*arguments)
        handler = signal.getsignal(signal.SIGINT)
        if not callable(handler):
            return native(*arguments)

        interrupted: list[FrameType | None] = []  # where Python was at each Ctrl-C
        signal.signal(signal.SIGINT, lambda _, frame: interrupted.append(frame))
        try:
            return native(*arguments)
        finally:
            signal.signal(signal.SIGINT, handler)
            if interrupted:
                handler(signal.SIGINT, interrupted[0])
