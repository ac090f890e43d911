"""`Value`: a number that remembers how it was computed, and the backward pass over it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal

from engine import ops
from engine.order import clock, results_in_order
from engine.plumbing.coercion import Unknown, to_float
from engine.plumbing.manners import Manners, Unit
from engine.plumbing.operation import Op

Kind = Literal["input", "parameter", "constant", "result"]

allocate = object.__new__  # makes a node without running `__init__`, which is for leaves


class Value(Manners):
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

    The base class only adds comparing, printing and copying.
    """

    # Slots keep a node small, and a graph has a great many.
    __slots__ = ("born", "data", "grad", "inputs", "kind", "label", "local_grads", "op", "unit")

    def __init__(self, data: float, label: str = "", *, kind: Kind = "input") -> None:
        self.data: float = data if type(data) is float else to_float(data)
        self.grad = 0.0  # ∂loss/∂self, once loss.backward() has run
        self.op: Op | None = None  # the operation that made this node; a leaf has none
        self.inputs: tuple[Value, ...] = ()  # what that operation was given
        self.local_grads: tuple[float, ...] = ()  # ∂self/∂input, for each of those
        self.born = next(clock)  # a serial number, so always above those of its inputs
        self.kind = kind  # a model trains its "input" and "parameter" leaves, not its constants
        self.label = label  # for pictures,
        self.unit: Unit | None = None  # as is this: the neuron that a weight belongs to

    def backward(self) -> None:
        """Add ∂self/∂leaf to the `grad` of every leaf that this Value was computed from.

        This is the chain rule, from the newest result back to the oldest. In that order a node
        has heard from all the nodes that use it before it passes its own gradient on.
        """
        results = results_in_order([self])
        for node in results:
            node.grad = 0.0  # what an earlier pass left here has already been passed on
        self.grad += 1.0  # ∂self/∂self is 1; added, in case self is a leaf
        for node in reversed(results):
            if (upstream := node.grad) != 0.0:  # skip zeros, since 0 * inf would be nan
                for input, local in zip(node.inputs, node.local_grads):
                    if local != 0.0:
                        input.grad += local * upstream

    def __add__(self, other: Value | float) -> Value:
        return binary(ops.ADD, self, other)

    def __mul__(self, other: Value | float) -> Value:
        return binary(ops.MUL, self, other)

    def __sub__(self, other: Value | float) -> Value:
        return binary(ops.SUB, self, other)

    def __truediv__(self, other: Value | float) -> Value:
        return binary(ops.DIV, self, other)

    def __pow__(self, other: Value | float) -> Value:
        return binary(ops.POW, self, other)

    # Python calls these five when the Value is on the right, as in 2 * v.

    def __radd__(self, other: float) -> Value:
        return binary(ops.ADD, other, self)

    def __rmul__(self, other: float) -> Value:
        return binary(ops.MUL, other, self)

    def __rsub__(self, other: float) -> Value:
        return binary(ops.SUB, other, self)

    def __rtruediv__(self, other: float) -> Value:
        return binary(ops.DIV, other, self)

    def __rpow__(self, other: float) -> Value:
        return binary(ops.POW, other, self)

    def __neg__(self) -> Value:
        return unary(ops.NEG, self)

    def __abs__(self) -> Value:
        return unary(ops.ABS, self)

    def exp(self) -> Value:
        """e to the power x."""
        return unary(ops.EXP, self)

    def log(self) -> Value:
        """The natural logarithm, for x > 0."""
        return unary(ops.LOG, self)

    def sqrt(self) -> Value:
        """The square root, for x ≥ 0."""
        return unary(ops.SQRT, self)

    def sin(self) -> Value:
        """The sine of an angle in radians."""
        return unary(ops.SIN, self)

    def cos(self) -> Value:
        """The cosine of an angle in radians."""
        return unary(ops.COS, self)

    def tanh(self) -> Value:
        """An S-shaped curve from -1 to 1."""
        return unary(ops.TANH, self)

    def sigmoid(self) -> Value:
        """1 / (1 + exp(-x)): an S-shaped curve from 0 to 1."""
        return unary(ops.SIGMOID, self)

    def relu(self) -> Value:
        """max(x, 0). Its slope at 0 is 0."""
        return unary(ops.RELU, self)

    def step(self) -> Value:
        """1 for x > 0, else 0. Its slope is 0 everywhere."""
        return unary(ops.STEP, self)

    def detach(self) -> Value:
        """The same number as a constant: no gradient flows back through it."""
        being_recorded = isinstance(self.data, Unknown)  # see engine/tape, or just read on
        return ops.DETACH(self) if being_recorded else as_value(self.data)


def binary(op: Op, a: Any, b: Any) -> Value:
    """Compute op.forward(x, y), and keep it in a node with its derivatives. The rest is checks."""
    try:
        a = a if type(a) is Value else as_value(a)
        b = b if type(b) is Value else as_value(b)
    except TypeError:  # not a number, so Python will ask the other side, which may be an array
        return NotImplemented  # type: ignore[no-any-return]
    x, y = a.data, b.data
    if type(x) is not float or type(y) is not float:  # as after `v.data = numpy.uint8(200)`
        return op(a, b)  # calling an Op does the same as this, more slowly, for any inputs
    try:
        out = op.forward(x, y)
    except (ValueError, ZeroDivisionError) as error:
        raise op.refusal(error, x, y) from None
    return new_node(out, op, (a, b), op.derivatives(x, y, out))


def unary(op: Op, a: Value) -> Value:
    """The same for one input."""
    if type(x := a.data) is not float:
        return op(a)
    try:
        out = op.forward(x)
    except ValueError as error:
        raise op.refusal(error, x) from None
    return new_node(out, op, (a,), op.derivatives(x, out))


def new_node(
    data: float, op: Op | None, inputs: tuple[Value, ...], local_grads: tuple[float, ...]
) -> Value:
    """An operation's result or, with no operation, a constant."""
    node = allocate(Value)
    node.data = data
    node.grad = 0.0
    node.op = op
    node.inputs = inputs
    node.local_grads = local_grads
    node.born = next(clock)
    node.kind = "constant" if op is None else "result"
    node.label, node.unit = "", None
    return node


def as_value(x: Value | float) -> Value:
    """A Value as it is, and a number, such as the 2 in 2 * v, as a constant."""
    if type(x) is float or type(x) is int:
        return new_node(float(x), None, (), ())
    return x if isinstance(x, Value) else as_value(to_float(x))


def as_values(xs: Iterable[Value | float]) -> tuple[Value, ...]:
    return tuple([x if isinstance(x, Value) else as_value(x) for x in xs])
