"""`Value`: a number that remembers how it was computed, and the backward pass over it."""

from __future__ import annotations

from collections.abc import Iterable
from math import isfinite
from typing import Any

from engine import ops
from engine.operation import Op
from engine.order import clock, results_in_order
from engine.plumbing.coercion import Kind, to_float, to_kind, to_label, unwrapped
from engine.plumbing.floats import pass_back_extreme
from engine.plumbing.mistakes import refuse_if_outdated
from engine.plumbing.value_base import ValueBase


class Value(ValueBase):
    """One node of a computation graph.

    Arithmetic on Values gives new Values, called results. Those that you make yourself are the
    leaves. `backward()` then tells each leaf how fast the last result grows when that leaf does.

    >>> a, b, c = Value(3), Value(1), Value(-2)
    >>> loss = c * (a + 2 * b)
    >>> loss.data, [input.data for input in loss.inputs], loss.local_grads
    (-10.0, [-2.0, 5.0], (5.0, -2.0))
    >>> loss.backward()
    >>> a.grad, b.grad, c.grad
    (-2.0, -4.0, 5.0)

    The base class adds comparing, printing and copying.
    """

    # A graph has a great many nodes, and slots keep them small. The last six only store `inputs`
    # and `local_grads`, in one of two ways: most nodes have two inputs, and are much quicker
    # without a tuple of them.
    __slots__ = (  # noqa: RUF023
        "data", "grad", "op", "born", "used", "label", "kind",
        "left", "right", "left_local", "right_local",  # two inputs, and ∂self/∂input for each
        "operands", "operand_locals",  # the same as tuples; `operands` is None if they are not used
    )  # fmt: skip
    left: Value
    right: Value
    left_local: float
    right_local: float
    used: bool  # whether a backward pass has been through it

    def __init__(self, data: float, label: str = "", *, kind: Kind = "input") -> None:
        self.data: float = data if type(data) is float else to_float(data)
        self.grad = 0.0  # ∂loss/∂self, once loss.backward() has run
        self.op: Op | None = None  # the operation that made this node; a leaf has none
        self.operands: tuple[Value, ...] | None = ()
        self.operand_locals: tuple[float, ...] = ()
        self.born = next(clock)  # a serial number, so always above those of its inputs
        self.label = label if type(label) is str else to_label(label)
        # A model trains its "input" and "parameter" leaves, and not its constants.
        self.kind: Kind = kind if kind == "input" else to_kind(kind)

    @property
    def inputs(self) -> tuple[Value, ...]:
        """The nodes that this one was computed from."""
        if self.operands is None:
            return self.left, self.right
        return self.operands

    @property
    def local_grads(self) -> tuple[float, ...]:
        """∂self/∂input, for each of those."""
        if self.operands is None:
            return self.left_local, self.right_local
        return self.operand_locals

    def backward(self) -> None:
        """Add ∂self/∂leaf to the `grad` of every leaf that this Value was computed from.

        This is the chain rule, from the newest result back to the oldest. In that order a node
        has heard from all the nodes that use it before it passes its own gradient on.
        """
        results = results_in_order([self])
        for node in results:
            if node.used:
                refuse_if_outdated(node)
            node.used = True
            node.grad = 0.0  # what an earlier pass left here has been passed on already
        self.grad += 1.0  # ∂self/∂self is 1; added, in case self is a leaf
        for node in reversed(results):
            upstream = node.grad
            if upstream == 0.0 or not isfinite(upstream):  # where 0 * inf could give nan
                pass_back_extreme(node)
            elif node.operands is None:  # the loop below, written out for two inputs
                node.left.grad += node.left_local * upstream
                node.right.grad += node.right_local * upstream
            else:  # the chain rule: ∂self/∂input gets ∂node/∂input · ∂self/∂node
                for input, local in zip(node.operands, node.operand_locals):
                    input.grad += local * upstream

    # `apply`, below this class, makes the node. Each operation's rules are in `ops.py`.

    def __add__(self, other: Value | float) -> Value:
        return apply(ops.ADD, self, other)

    def __mul__(self, other: Value | float) -> Value:
        return apply(ops.MUL, self, other)

    def __sub__(self, other: Value | float) -> Value:
        return apply(ops.SUB, self, other)

    def __truediv__(self, other: Value | float) -> Value:
        return apply(ops.DIV, self, other)

    def __pow__(self, other: Value | float) -> Value:
        return apply(ops.POW, self, other)

    # Python calls these five when the Value is on the right, as in 2 * v.

    def __radd__(self, other: float) -> Value:
        return apply(ops.ADD, other, self)

    def __rmul__(self, other: float) -> Value:
        return apply(ops.MUL, other, self)

    def __rsub__(self, other: float) -> Value:
        return apply(ops.SUB, other, self)

    def __rtruediv__(self, other: float) -> Value:
        return apply(ops.DIV, other, self)

    def __rpow__(self, other: float) -> Value:
        return apply(ops.POW, other, self)

    def __neg__(self) -> Value:
        return apply_unary(ops.NEG, self)

    def __abs__(self) -> Value:
        return apply_unary(ops.ABS, self)

    def exp(self) -> Value:
        """e to the power x."""
        return apply_unary(ops.EXP, self)

    def log(self) -> Value:
        """The natural logarithm, for x > 0."""
        return apply_unary(ops.LOG, self)

    def log1p(self) -> Value:
        """log(1 + x), which keeps its digits for a tiny x."""
        return apply_unary(ops.LOG1P, self)

    def sqrt(self) -> Value:
        """The square root, for x ≥ 0."""
        return apply_unary(ops.SQRT, self)

    def sin(self) -> Value:
        """The sine of an angle in radians."""
        return apply_unary(ops.SIN, self)

    def cos(self) -> Value:
        """The cosine of an angle in radians."""
        return apply_unary(ops.COS, self)

    def tan(self) -> Value:
        """The tangent of an angle in radians."""
        return apply_unary(ops.TAN, self)

    def atan(self) -> Value:
        """The angle in radians whose tangent is x."""
        return apply_unary(ops.ATAN, self)

    def tanh(self) -> Value:
        """An S-shaped curve from -1 to 1."""
        return apply_unary(ops.TANH, self)

    def sigmoid(self) -> Value:
        """1 / (1 + exp(-x)): an S-shaped curve from 0 to 1."""
        return apply_unary(ops.SIGMOID, self)

    def relu(self) -> Value:
        """max(x, 0). Its slope at 0 is 0."""
        return apply_unary(ops.RELU, self)

    def step(self) -> Value:
        """1 for x > 0, else 0. Its slope is 0 everywhere."""
        return apply_unary(ops.STEP, self)

    def detach(self) -> Value:
        """The same number as a constant: no gradient flows back through it."""
        return ops.DETACH(self)


allocate = object.__new__  # makes a node without running `__init__`, which is for leaves


def apply(op: Op, a: Any, b: Any) -> Value:
    """Run an operation on two inputs, and make the node that remembers it."""
    try:
        left = a if type(a) is Value else as_value(a)
        right = b if type(b) is Value else as_value(b)
    except TypeError:  # it is no number, so Python will ask it instead: it may be an array
        return NotImplemented  # type: ignore[no-any-return]
    x, y = left.data, right.data
    if type(x) is not float or type(y) is not float:
        return op(left, right)  # calling an Op does all this for any kind of data, more slowly

    forward, derivatives = op.forward, op.derivatives
    try:
        out = forward(x, y)
    except (ValueError, ZeroDivisionError) as error:  # as for 1 / 0
        raise op.refusal(error, x, y) from None

    node = allocate(Value)
    node.data, node.grad = out, 0.0
    node.left, node.right, node.operands = left, right, None
    node.left_local, node.right_local = derivatives(x, y, out)
    node.op, node.born, node.used = op, next(clock), False
    node.label, node.kind = "", "result"
    return node


def apply_unary(op: Op, input: Any) -> Value:
    """The same for an operation on one input, such as tanh."""
    x = input.data
    if type(x) is not float:
        return op(input)

    forward, derivatives = op.forward, op.derivatives
    try:
        out = forward(x)
    except (ValueError, ZeroDivisionError) as error:  # as for log(0)
        raise op.refusal(error, x) from None

    node = allocate(Value)
    node.data, node.grad = out, 0.0
    node.operands, node.operand_locals = (input,), derivatives(x, out)
    node.op, node.born, node.used = op, next(clock), False
    node.label, node.kind = "", "result"
    return node


def new_result(op: Op, out: float, inputs: tuple[Value, ...], local_grads: Any) -> Value:
    """The node for any number of inputs. The two functions above save the time of calling this."""
    node = allocate(Value)
    node.data, node.grad = out, 0.0
    node.operands, node.operand_locals = inputs, local_grads
    node.op, node.born, node.used = op, next(clock), False
    node.label, node.kind = "", "result"
    return node


def as_value(x: Any) -> Value:
    """A Value as it is, and a number, such as the 2 in 2 * v, as a constant."""
    if type(x) is not float and type(x) is not int:
        x = unwrapped(x)
        if isinstance(x, Value):
            return x
    constant = Value(x)
    constant.kind = "constant"  # quicker than passing it to Value by name
    return constant


def as_values(xs: Iterable[Value | float]) -> tuple[Value, ...]:
    return tuple([x if isinstance(x, Value) else as_value(x) for x in xs])
