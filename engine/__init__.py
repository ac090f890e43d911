"""A scalar autograd engine. Read `value.py` first, then `order.py`, `ops.py` and `functions.py`."""

import importlib
from typing import TYPE_CHECKING

from engine import math as math
from engine.derivatives import grad, gradients, jacobian, value_and_grad
from engine.finite_differences import gradcheck
from engine.functions import dot, maximum, mean, minimum, pick, total
from engine.operation import Op
from engine.order import topological_order
from engine.plumbing import pickles, units
from engine.value import Value

pickles.formerly_in("engine.manners", Unit=units.Unit)
pickles.formerly_in("engine.plumbing.operation", Op=Op)
pickles.formerly_in("engine.tape.hidden", Traced=Value)
pickles.formerly_in("engine.plumbing.units", Weight=pickles.OldText, Shift=pickles.OldText)

# `math` is left out, so that `from engine import *` does not hide Python's own.
__all__ = [
    "Op",
    "Value",
    "backward_steps",
    "dot",
    "draw",
    "explain",
    "grad",
    "gradcheck",
    "gradients",
    "jacobian",
    "maximum",
    "mean",
    "minimum",
    "pick",
    "topological_order",
    "total",
    "value_and_grad",
    "walk",
]

if TYPE_CHECKING:
    from engine.view import backward_steps, draw, explain, walk
else:

    def __getattr__(name: str) -> object:
        # Loaded on first use, so that the core needs nothing but the standard library.
        if name in ("backward_steps", "draw", "explain", "walk"):
            return getattr(importlib.import_module("engine.view"), name)
        if name in ("jit", "view"):
            return importlib.import_module(f"engine.{name}")
        raise AttributeError(f"module 'engine' has no attribute {name!r}")
