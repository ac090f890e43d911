"""The table of operations: the only place where the engine writes a derivative.

Each has a `forward` rule, which gives the output, and `derivatives`, which gives ∂out/∂input for
each input in turn. The formulas say the same in writing: {0} and {1} stand for the inputs.

A derivative is ordinary arithmetic, so it runs on floats, as `backward()` needs, and just as well
on Values. Then it builds a graph, which can be differentiated again.
"""

import math
import operator
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from engine.operation import Constant, Fused, Op
from engine.plumbing import floats
from engine.plumbing.two_way import two_way, two_way_pair
from engine.plumbing.value_base import is_value

ADD = Op(
    "add",
    forward=operator.add,
    derivatives=lambda a, b, out: (1.0, 1.0),
    formula="{0} + {1}",
    local_formulas=("1", "1"),
)
MUL = Op(
    "mul",
    forward=operator.mul,
    derivatives=lambda a, b, out: (b, a),
    formula="{0} · {1}",
    local_formulas=("{1}", "{0}"),
)

# The rest give the same five things in the same order. The functions that their derivatives call,
# such as `cos`, are these same operations, and are made at the end of the file.
# `reciprocal` is a 1/x that gives inf at 0.
# fmt: off
SUB = Op("sub", operator.sub, lambda a, b, out: (1.0, -1.0), "{0} − {1}", ("1", "−1"))
NEG = Op("neg", operator.neg, lambda x, out: (-1.0,), "−{0}", "−1")
DIV = Op("div", operator.truediv, lambda a, b, out: (1.0 / b, -out / b),
         "{0} / {1}", ("1 / {1}", "−{0} / {1}²"), domain="the divisor must not be 0")

EXP = Op("exp", floats.exp, lambda x, out: (out,), "exp({0})", "{out}")
LOG = Op("log", math.log, lambda x, out: (1.0 / x,),
         "log({0})", "1 / {0}", domain="the input must be above 0")
LOG1P = Op("log1p", math.log1p, lambda x, out: (1.0 / (1.0 + x),),
           "log(1 + {0})", "1 / (1 + {0})", domain="the input must be above -1")
SQRT = Op("sqrt", math.sqrt, lambda x, out: (0.5 * reciprocal(out),),
          "sqrt({0})", "1 / (2 · {out})", domain="the input must not be negative")
SIN = Op("sin", floats.sin, lambda x, out: (cos(x),), "sin({0})", "cos({0})")
COS = Op("cos", floats.cos, lambda x, out: (-sin(x),), "cos({0})", "−sin({0})")
TAN = Op("tan", floats.tan, lambda x, out: (1.0 + out * out,), "tan({0})", "1 + {out}²")
ATAN = Op("atan", math.atan, lambda x, out: (1.0 / (1.0 + x * x),), "atan({0})", "1 / (1 + {0}²)")

TANH = Op("tanh", math.tanh, lambda x, out: (1.0 - out * out,), "tanh({0})", "1 − {out}²")
SIGMOID = Op("sigmoid", floats.sigmoid, lambda x, out: (out * (1.0 - out),),
             "sigmoid({0})", "{out} · (1 − {out})")
RELU = Op("relu", floats.relu, lambda x, out: (step(x),), "relu({0})", "step({0})")
STEP = Op("step", floats.step, lambda x, out: (0.0,), "step({0})", "0")
ABS = Op("abs", abs, lambda x, out: (step(x) - step(-x),), "|{0}|", "sign({0})")

# b·aᵇ⁻¹ and aᵇ·log(a). `times`, `power` and `log_base` are versions that are safe at 0.
POW = Op("pow", floats.pow, lambda a, b, out: (times(b, power(a, b - 1)), times(out, log_base(a))),
         "{0} ^ {1}", ("{1} · {0} ^ ({1} − 1)", "{out} · log({0})"),
         domain="a negative base needs a whole exponent, and 0 one that is not negative")

# The input that won gets the whole gradient, and a tie splits it. [a > b] is 1 if so, else 0.
MAXIMUM = Op("maximum", floats.maximum,
             lambda a, b, out: (equal(a, out) - equal(a, b) / 2, equal(b, out) - equal(a, b) / 2),
             "max({0}, {1})", ("[{0} > {1}] + ½[{0} = {1}]", "[{1} > {0}] + ½[{0} = {1}]"))
MINIMUM = Op("minimum", floats.minimum, MAXIMUM.derivatives,
             "min({0}, {1})", ("[{0} < {1}] + ½[{0} = {1}]", "[{1} < {0}] + ½[{0} = {1}]"))
# fmt: on

# A fused operation takes whole lists, and still makes one node. A node's inputs are one flat tuple,
# so `arguments` regroups them into the arguments of the rules.


def dot_arguments(inputs: Sequence[Any]) -> tuple[Sequence[Any], Sequence[Any], Any]:
    """n weights, then n inputs, then the bias."""
    n = len(inputs) // 2
    return inputs[:n], inputs[n:-1], inputs[-1]


DOT = Fused(
    "dot",
    forward=lambda ws, xs, bias: sum(map(operator.mul, ws, xs), 0.0) + bias,
    derivatives=lambda ws, xs, bias, out: (*xs, *ws, 1.0),  # ∂/∂w is x, and ∂/∂x is w
    formula=lambda ws, xs, bias: " + ".join([*map("{}·{}".format, ws, xs), bias]),
    local_formulas=lambda ws, xs, bias, out: (*xs, *ws, "1"),
    arguments=dot_arguments,
)
TOTAL = Fused(
    "total",
    forward=sum,
    derivatives=lambda xs, out: (1.0,) * len(xs),
    formula=" + ".join,
    local_formulas=lambda xs, out: ("1",) * len(xs),
)
MEAN = Fused(
    "mean",
    forward=lambda xs: total(xs) / len(xs),
    derivatives=lambda xs, out: (1 / len(xs),) * len(xs),
    formula=lambda xs: f"({' + '.join(xs)}) / {len(xs)}",
    local_formulas=lambda xs, out: (f"1 / {len(xs)}",) * len(xs),
)
PICK = Fused(
    "pick",
    forward=floats.entry,
    derivatives=lambda xs, index, out: (*[equal(index, float(i)) for i in range(len(xs))], 0.0),
    formula=lambda xs, index: f"({', '.join(xs)})[{index}]",
    local_formulas=lambda xs, index, out: (*[f"[{index} = {i}]" for i in range(len(xs))], "0"),
    domain="the index must be a place in the list",
    arguments=lambda flat: (flat[:-1], flat[-1]),
)

# A first reading can stop here. The operations below are helpers for gradients and losses.

# fmt: off
# A derivative must never raise, so these four have an answer at 0, where the usual ones do not.
TIMES = Op("times", lambda a, b: a * b if a and b else 0.0, MUL.derivatives,
           MUL.formula, MUL.local_formulas)
POWER = Op("power", lambda a, b: math.inf if a == 0.0 and b < 0 else floats.pow(a, b),
           POW.derivatives, POW.formula, POW.local_formulas, POW.domain)
RECIPROCAL = Op("reciprocal", lambda x: 1.0 / x if x != 0 else math.inf,
                lambda x, out: (-out * out,), "1 / {0}", "−{out}²")
# The log of a power's base.
LOG_BASE = Op("log_base", floats.log_base, lambda x, out: (reciprocal(x),),
              LOG.formula, LOG.local_formulas)

EQUAL = Op("equal", lambda a, b: 1.0 if a == b else 0.0, lambda a, b, out: (0.0, 0.0),
           "[{0} = {1}]", ("0", "0"))
IDENTITY = Op("identity", lambda x: x, lambda x, out: (1.0,), "{0}", "1")
DETACH = Constant("detach", lambda x: x, lambda x, out: (0.0,), "{0}", "0")
# Scores are shifted by their largest, which changes no gradient, so it counts as a constant.
LARGEST = Fused("largest", max, lambda xs, out: (0.0,) * len(xs),
                lambda xs: f"max({', '.join(xs)})", lambda xs, out: ("0",) * len(xs))
PROBABILITY = Op("probability", floats.probability, lambda x, out: (1.0,), "{0}", "1",
                 domain="the input must be from 0 to 1")
# fmt: on

# Softmax subtracts and divides with copies of SUB and DIV, so that its nodes can be told apart.
SOFTMAX_SUB = replace(SUB)  # a score less the largest score
SOFTMAX_DIV = replace(DIV)  # a probability

OPS = tuple(op for op in list(globals().values()) if isinstance(op, Op))

# What rules may call besides arithmetic. Each gives a number for numbers, and a Value for Values.

exp, log, log1p, sqrt = map(two_way, (EXP, LOG, LOG1P, SQRT))
sin, cos, tan, atan = map(two_way, (SIN, COS, TAN, ATAN))
tanh, sigmoid, relu, step = map(two_way, (TANH, SIGMOID, RELU, STEP))
reciprocal, log_base, probability = map(two_way, (RECIPROCAL, LOG_BASE, PROBABILITY))
maximum, minimum, equal, times, power = map(two_way_pair, (MAXIMUM, MINIMUM, EQUAL, TIMES, POWER))


# The same for a rule's lists, which hold only numbers or only Values.


def total(xs: Sequence[Any]) -> Any:
    return TOTAL(*xs) if is_value(xs[0]) else sum(xs)


def entry(xs: Sequence[Any], index: Any) -> Any:
    return PICK(*xs, index) if is_value(index) else floats.entry(xs, index)


def largest(xs: Sequence[Any]) -> Any:
    return LARGEST(*xs).detach() if is_value(xs[0]) else max(xs)
