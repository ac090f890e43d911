"""The table of operations: the only place where a derivative rule is written.

Everything here works on plain floats. `engine.value` turns it into a graph.
"""

from __future__ import annotations

import math
import operator
import pkgutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf, nan
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from engine.value import Value

Item = TypeVar("Item")


@dataclass(eq=False, repr=False, slots=True)
class Op:
    """An operation on a fixed number of scalars, with its local derivatives.

    `forward(*inputs)` gives the output. `derivatives(*inputs, out)` gives a tuple with
    ∂out/∂input for each input; one input may give a bare number. `formula` and
    `local_formulas` say the same in writing, where {0}, {1}, ... stand for the inputs
    and {out} for the output. `domain` explains a refused input.

    >>> cube = Op("cube", lambda x: x**3, lambda x, out: 3 * x**2, "{0}³", "3·{0}²")
    >>> y = cube(2.0)
    >>> y.data, y.local_grads
    (8.0, (12.0,))
    """

    name: str
    forward: Callable[..., float]
    derivatives: Callable[..., Any]
    formula: str | Callable[..., str] = ""
    local_formulas: str | Sequence[str] | Callable[..., Sequence[str]] = ()
    domain: str = ""

    def __call__(self, *inputs: Value | float) -> Value:
        from engine.value import apply  # not at the top: that module imports this one

        return apply(self, inputs)

    def arguments(self, inputs: Sequence[Any]) -> Sequence[Any]:
        """Arrange one item for each of a node's inputs in the way `forward` takes them."""
        return inputs

    def refusal(self, error: Exception, *inputs: float) -> Exception:
        """Reword `error` so that it names this operation and what it was given."""
        call = f"{self.name}({', '.join(map(str, inputs))})"
        kind = ZeroDivisionError if isinstance(error, ZeroDivisionError) else ValueError
        return kind(f"{call} is undefined: {self.domain or error}")

    def __repr__(self) -> str:
        return f"Op({self.name!r})"

    def __reduce_ex__(self, protocol: Any) -> Any:
        # A lambda cannot be pickled, so an Op travels as a function does: by its name.
        home = getattr(self.derivatives, "__module__", "")
        for variable, held in getattr(sys.modules.get(home), "__dict__", {}).items():
            if held is self:
                return pkgutil.resolve_name, (f"{home}:{variable}",)
        return object.__reduce_ex__(self, protocol)


@dataclass(eq=False, repr=False, slots=True)
class Fused(Op):
    """An operation on whole lists that still makes one node.

    `split` regroups the node's flat inputs into lists. The formulas are functions that
    take the inputs' names, grouped in the same way.
    """

    split: Callable[[Sequence[Any]], Sequence[Any]] = lambda inputs: (inputs,)

    def arguments(self, inputs: Sequence[Any]) -> Sequence[Any]:
        return self.split(inputs)

    def refusal(self, error: Exception, *inputs: float) -> Exception:
        return ValueError(f"{self.name}: {self.domain} ({error})")  # the inputs could fill a page


# Python's own functions raise on overflow, yet 1e200 * 1e200 is inf. These two give inf.


def exp(x: float) -> float:
    try:
        return math.exp(x)
    except OverflowError:
        return inf


def power(a: float, b: float) -> float:
    try:
        out: float = a**b
    except OverflowError:
        return math.pow(math.copysign(1.0, a), b) * inf
    if type(out) is complex:
        raise ValueError("the result is complex")
    return out


def power_derivatives(a: float, b: float, out: float) -> tuple[float, float]:
    if a == 0:  # the general rules below would divide by 0 and take log(0)
        return (inf if 0 < b < 1 else 1.0 if b == 1 else 0.0), 0.0
    return (b * power(a, b - 1) if b else 0.0), (out * math.log(a) if a > 0 else nan)


def sigmoid(x: float) -> float:
    small = exp(-abs(x))  # at most 1, so nothing overflows
    return (1.0 if x >= 0 else small) / (1.0 + small)


def step(x: float) -> float:
    return 1.0 if x > 0 else 0.0 if x <= 0 else nan


def shares(a: float, b: float, out: float) -> tuple[float, float]:
    """The input that won gets the whole gradient, and a tie splits it."""
    return (0.5, 0.5) if a == b else (1.0, 0.0) if a == out else (0.0, 1.0)


def entry(items: Sequence[Item], index: float) -> Item:
    """items[index], but -1 and 0.5 are mistakes, and 1.0 is 1."""
    if not (0 <= index < len(items) and index == int(index)):
        raise ValueError(f"expected a whole number from 0 to {len(items) - 1}, got {index:g}")
    return items[int(index)]


# fmt: off
ADD = Op("add", operator.add, lambda a, b, out: (1.0, 1.0), "{0} + {1}", ("1", "1"))
SUB = Op("sub", operator.sub, lambda a, b, out: (1.0, -1.0), "{0} − {1}", ("1", "−1"))
MUL = Op("mul", operator.mul, lambda a, b, out: (b, a), "{0} · {1}", ("{1}", "{0}"))
DIV = Op("div", operator.truediv, lambda a, b, out: (1.0 / b, -out / b),
         "{0} / {1}", ("1 / {1}", "−{0} / {1}²"), domain="the divisor must not be 0")
POW = Op("pow", power, power_derivatives,
         "{0} ^ {1}", ("{1} · {0} ^ ({1} − 1)", "{out} · log({0})"),
         domain="a negative base needs a whole exponent, and 0 one that is not negative")
NEG = Op("neg", operator.neg, lambda x, out: (-1.0,), "−{0}", "−1")
ABS = Op("abs", abs, lambda x, out: (step(x) - step(-x),), "|{0}|", "sign({0})")

EXP = Op("exp", exp, lambda x, out: (out,), "exp({0})", "{out}")
LOG = Op("log", math.log, lambda x, out: (1 / x,),
         "log({0})", "1 / {0}", domain="the input must be above 0")
SQRT = Op("sqrt", math.sqrt, lambda x, out: (0.5 / out if out else inf,),
          "sqrt({0})", "1 / (2 · {out})", domain="the input must not be negative")
SIN = Op("sin", lambda x: math.sin(x) if abs(x) < inf else nan,
         lambda x, out: (math.cos(x) if abs(x) < inf else nan,), "sin({0})", "cos({0})")
COS = Op("cos", lambda x: math.cos(x) if abs(x) < inf else nan,
         lambda x, out: (-math.sin(x) if abs(x) < inf else nan,), "cos({0})", "−sin({0})")

TANH = Op("tanh", math.tanh, lambda x, out: (1.0 - out * out,), "tanh({0})", "1 − {out}²")
SIGMOID = Op("sigmoid", sigmoid, lambda x, out: (out * (1 - out),),
             "sigmoid({0})", "{out} · (1 − {out})")
RELU = Op("relu", lambda x: 0.0 if x <= 0.0 else x,
          lambda x, out: (1.0,) if x > 0.0 else (0.0,) if x <= 0.0 else (nan,),
          "relu({0})", "step({0})")
STEP = Op("step", step, lambda x, out: (0.0,), "step({0})", "0")

MAXIMUM = Op("maximum", lambda a, b: a if a >= b else b if b > a else nan, shares,
             "max({0}, {1})", ("[{0} > {1}] + ½[{0} = {1}]", "[{1} > {0}] + ½[{0} = {1}]"))
MINIMUM = Op("minimum", lambda a, b: a if a <= b else b if b < a else nan, shares,
             "min({0}, {1})", ("[{0} < {1}] + ½[{0} = {1}]", "[{1} < {0}] + ½[{0} = {1}]"))
# fmt: on

DOT = Fused(
    "dot",
    lambda ws, xs, bias: sum(map(operator.mul, ws, xs)) + bias,
    lambda ws, xs, bias, out: (*xs, *ws, 1.0),
    lambda ws, xs, bias: " + ".join([*map("{}·{}".format, ws, xs), bias]),
    lambda ws, xs, bias, out: (*xs, *ws, "1"),
    split=lambda v: (v[: len(v) // 2], v[len(v) // 2 : -1], v[-1]),
)
TOTAL = Fused(
    "total",
    lambda xs: sum(xs),
    lambda xs, out: (1.0,) * len(xs),
    lambda xs: " + ".join(xs),
    lambda xs, out: ("1",) * len(xs),
)
MEAN = Fused(
    "mean",
    lambda xs: sum(xs) / len(xs),
    lambda xs, out: (1 / len(xs),) * len(xs),
    lambda xs: f"({' + '.join(xs)}) / {len(xs)}",
    lambda xs, out: (f"1 / {len(xs)}",) * len(xs),
)
PICK = Fused(
    "pick",
    entry,
    lambda xs, index, out: (*[float(i == index) for i in range(len(xs))], 0.0),
    lambda xs, index: f"({', '.join(xs)})[{index}]",
    lambda xs, index, out: (*[f"[{index} = {i}]" for i in range(len(xs))], "0"),
    domain="the index must be a place in the list",
    split=lambda v: (v[:-1], v[-1]),
)

OPS = tuple(op for op in list(globals().values()) if isinstance(op, Op))
