"""Like Python's `math`, but each function gives a Value for a Value, and a number for a number.

Write an `Op`'s rules with these, and it can be differentiated to any order.

>>> from engine import Value, math
>>> math.sqrt(9), math.sqrt(Value(9))
(3.0, Value(data=3.0, grad=0.0))
"""

from math import e, pi

from engine.ops import atan, cos, exp, log, log1p, sin, sqrt, tan

# isort: split
from engine.ops import maximum, minimum, relu, sigmoid, step, tanh

__all__ = ["atan", "cos", "e", "exp", "log", "log1p", "pi", "sin", "sqrt", "tan"]
__all__ += ["maximum", "minimum", "relu", "sigmoid", "step", "tanh"]
