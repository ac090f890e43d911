"""numba's integers have 64 bits, so to it 2**64 is 0, and so is 2**-1. Python knows better.

This step of the compiler makes such arithmetic raise instead, which hands the row back to Python.
"""

import operator
from collections.abc import Callable
from typing import Any

from numba import njit, types
from numba.core import ir
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.untyped_passes import IRProcessing
from numba.extending import overload, register_jitable


def checked(operate: Any, estimate: Callable[[float, float], float]) -> Any:
    """`operate`, but for integers only if `estimate` finds the result whole and small enough."""
    estimate = register_jitable(estimate)

    def on_integers(a, b):  # type: ignore[no-untyped-def]
        size = abs(estimate(float(a), float(b)))
        if not (size == 0 or 1 <= size < 2.0**63):
            raise OverflowError
        return operate(a, b)

    def choose(a, b):  # type: ignore[no-untyped-def]
        whole = all(isinstance(x, (types.Integer, types.Boolean)) for x in (a, b))
        return on_integers if whole else lambda a, b: operate(a, b)

    def stand_in() -> None:
        """Only compiled code calls this."""

    overload(stand_in)(choose)
    return stand_in


def fitting(to_whole: Any) -> Any:
    """`int`, `round` or their like, but only for a number whose whole part fits."""

    def converted(x: float, *digits: int) -> Any:
        if not abs(x) < 2.0**63:
            raise OverflowError
        return to_whole(x, *digits)

    return njit(converted)


CHECKED = {
    operator.add: checked(operator.add, lambda a, b: a + b),
    operator.sub: checked(operator.sub, lambda a, b: a - b),
    operator.mul: checked(operator.mul, lambda a, b: a * b),
    operator.pow: checked(operator.pow, lambda a, b: a**b),
    operator.lshift: checked(operator.lshift, lambda a, b: a * 2.0**b),
}
CONVERTERS = [(f, fitting(f)) for f in (int, round)]


@register_pass(mutates_CFG=False, analysis_only=False)
class CheckIntegers(FunctionPass):  # type: ignore[misc]
    _name = "gradwalk_check_integers"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for step in block.find_insts(ir.Assign):
                if isinstance(value := step.value, ir.Global):
                    value.value = next((g for f, g in CONVERTERS if f is value.value), value.value)
                elif isinstance(value, ir.Expr) and value.op in ("binop", "inplace_binop"):
                    operate = value.fn if value.op == "binop" else value.immutable_fn
                    if operate in CHECKED:
                        value.op, value.fn = "binop", CHECKED[operate]
        return True


class Careful(CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.add_pass_after(CheckIntegers, IRProcessing)
        pipeline.finalize()
        return [pipeline]
