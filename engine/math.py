"""Like Python's `math`, but each function gives a Value for a Value, and a number for a number.

Write an `Op`'s rules with these, and it can be differentiated to any order.

>>> from engine import Value, math
>>> math.sqrt(9), math.sqrt(Value(9))
(3.0, Value(data=3.0, grad=0.0))
"""

from engine.ops import cos, exp, log, log1p, maximum, minimum, relu, sigmoid, sin, sqrt, step, tanh

__all__ = [
    "cos",
    "exp",
    "log",
    "log1p",
    "maximum",
    "minimum",
    "relu",
    "sigmoid",
    "sin",
    "sqrt",
    "step",
    "tanh",
]
