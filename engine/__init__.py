"""A scalar autograd engine. Read `value.py` first, then `ops.py` and `functions.py`."""

from engine.check import gradcheck
from engine.functions import dot, maximum, mean, minimum, pick, total
from engine.ops import Op
from engine.value import Value, topological_order

__all__ = [
    "Op",
    "Value",
    "dot",
    "gradcheck",
    "maximum",
    "mean",
    "minimum",
    "pick",
    "topological_order",
    "total",
]
