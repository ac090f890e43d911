"""numba's integers have 64 bits, so to it 2**64 is 0, and so is 2**-1. Python knows better.

This step of the compiler makes such arithmetic raise instead, which hands the row back to Python.
"""

import operator
from collections.abc import Callable
from typing import Any

from numba import types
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


POW, MUL = checked(operator.pow, lambda a, b: a**b), checked(operator.mul, lambda a, b: a * b)
SHIFT = checked(operator.lshift, lambda a, b: a * 2.0**b)
CHECKED = {operator.pow: POW, operator.mul: MUL, operator.lshift: SHIFT}
CHECKED |= {operator.ipow: POW, operator.imul: MUL, operator.ilshift: SHIFT}


@register_pass(mutates_CFG=False, analysis_only=False)
class CheckIntegers(FunctionPass):  # type: ignore[misc]
    _name = "gradwalk_check_integers"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for expression in block.find_exprs():
                if expression.op in ("binop", "inplace_binop") and expression.fn in CHECKED:
                    expression.op, expression.fn = "binop", CHECKED[expression.fn]
        return True


class Careful(CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.add_pass_after(CheckIntegers, IRProcessing)
        pipeline.finalize()
        return [pipeline]
