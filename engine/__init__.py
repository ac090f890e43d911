"""A scalar autograd engine. Read `value.py` first, then `ops.py` and `functions.py`."""

import importlib
from typing import TYPE_CHECKING

from engine.check import gradcheck
from engine.functions import dot, maximum, mean, minimum, pick, total
from engine.ops import Op
from engine.value import Value, topological_order

__all__ = [
    "Op",
    "Value",
    "backward_steps",
    "dot",
    "draw",
    "gradcheck",
    "maximum",
    "mean",
    "minimum",
    "pick",
    "topological_order",
    "total",
    "walk",
]

if TYPE_CHECKING:
    from engine.view import backward_steps, draw, walk
else:

    def __getattr__(name: str) -> object:
        # Loaded on first use, so that the core needs nothing but the standard library.
        if name in ("backward_steps", "draw", "walk"):
            return getattr(importlib.import_module("engine.view"), name)
        if name in ("jit", "view"):
            return importlib.import_module(f"engine.{name}")
        raise AttributeError(f"module 'engine' has no attribute {name!r}")
