"""Functions that give a number for numbers, and a Value if they are given one."""

from collections.abc import Callable
from typing import Any

import engine  # `value.py` imports this file, so we reach it only later, as `engine.value`
from engine.operation import Op
from engine.plumbing.coercion import unwrapped
from engine.plumbing.value_base import ValueBase


def two_way(op: Op) -> Callable[..., Any]:
    """An operation of one input as such a function. Floats are the usual case, and the quickest."""
    forward = op.forward

    def function(x: Any) -> Any:
        if type(x) is float:
            try:
                return forward(x)
            except ValueError:
                pass  # the last line runs it again, and names the fault
        elif isinstance(x, ValueBase):
            return engine.value.apply_unary(op, x)
        return on_anything(op, x)

    return named_after(op, function)


def two_way_pair(op: Op) -> Callable[..., Any]:
    """The same for an operation of two inputs."""
    forward = op.forward

    def function(x: Any, y: Any) -> Any:
        if type(x) is float and type(y) is float:
            try:
                return forward(x, y)
            except ValueError:
                pass
        elif isinstance(x, ValueBase) and isinstance(y, (ValueBase, float)):
            return engine.value.apply(op, x, y)
        return on_anything(op, x, y)

    return named_after(op, function)


def on_anything(op: Op, *arguments: Any) -> Any:
    """The slow way, for an int, a NumPy number and the like."""
    operands = [unwrapped(x) for x in arguments]
    node = op(*operands)
    if any(isinstance(x, ValueBase) for x in operands):
        return node
    return node.data


def named_after(op: Op, function: Callable[..., Any]) -> Callable[..., Any]:
    function.__name__ = function.__qualname__ = op.name
    function.__module__ = "engine.ops"  # where pickle will look for it
    function.__doc__ = f"{op.name}: a number for numbers, and a Value if given one."
    vars(function)["__wrapped__"] = op.forward  # so that jit's compiler can find the rule
    return function
