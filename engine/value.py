"""`Value`: a number that remembers how it was computed, and the backward pass over it.

Start at the class and its `backward`. The three functions above it only make its operators.
"""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any, Literal, NoReturn

from engine import ops
from engine.ops import Op

Kind = Literal["input", "parameter", "constant", "result"]
Operator = Callable[["Value", "Value | float"], "Value"]

clock = itertools.count()  # stamps each node as it is made
birth = operator.attrgetter("born")
blank = object.__new__  # makes a node without running `__init__`


def unary(op: Op, doc: str) -> Callable[[Value], Value]:
    """The method that runs a one-input operation and records it as a node."""
    forward, derivatives = op.forward, op.derivatives

    def method(a: Value) -> Value:
        x = a.data
        try:
            out = forward(x)
        except ValueError as error:
            raise op.refusal(error, x) from None
        return new_node(out, op, (a,), derivatives(x, out))

    method.__name__, method.__doc__ = op.name, doc
    method.__qualname__ = f"Value.{op.name}"  # the name that pickle looks it up by
    return method


def binary(op: Op) -> tuple[Operator, Operator]:
    """The same for two inputs: one method for `v - 1`, and its mirror image for `1 - v`."""
    forward, derivatives = op.forward, op.derivatives

    def method(a: Any, b: Any) -> Any:
        try:
            a = a if type(a) is Value else as_value(a)
            b = b if type(b) is Value else as_value(b)
        except TypeError:
            return NotImplemented  # Python now asks the other side, which may be an array
        x, y = a.data, b.data
        try:
            out = forward(x, y)
        except (ValueError, ZeroDivisionError) as error:
            raise op.refusal(error, x, y) from None
        return new_node(out, op, (a, b), derivatives(x, y, out))

    return method, lambda b, a: method(a, b)


def comparison(test: Callable[[float, float], bool]) -> Callable[[Value, object], bool]:
    """The method that compares two numbers. It makes no node."""

    def compare(a: Value, b: Any) -> Any:
        try:
            return test(a.data, as_value(b).data)
        except TypeError:
            return NotImplemented

    return compare


class Value:
    """One node of a computation graph.

    Arithmetic on Values gives new Values. Each holds its `inputs`, the `op` that joined
    them, and `local_grads`: its own derivative with respect to each of those inputs.

    >>> a, b, c = Value(3), Value(1), Value(-2)
    >>> loss = c * (a + 2 * b)
    >>> loss.backward()
    >>> loss.data, a.grad, b.grad, c.grad
    (-10.0, -2.0, -4.0, 5.0)
    """

    # Slots keep a node small, and a graph has a great many.
    __slots__ = ("born", "data", "grad", "inputs", "kind", "label", "local_grads", "op")

    def __init__(self, data: float, label: str = "", *, kind: Kind = "input") -> None:
        self.data: float = data if type(data) is float else to_float(data)
        self.grad = 0.0
        self.op: Op | None = None
        self.inputs: tuple[Value, ...] = ()
        self.local_grads: tuple[float, ...] = ()
        self.label = label
        self.kind = kind
        self.born = next(clock)

    def backward(self) -> None:
        """Add ∂self/∂leaf to the `grad` of every leaf that this Value was computed from.

        This is the chain rule, from the result back to the leaves. In that order a node
        has heard from all its users before it passes its own gradient on.
        """
        results = results_in_order(self)
        for node in results:
            node.grad = 0.0  # what an earlier pass left here has already been passed on
        self.grad += 1.0
        for node in reversed(results):
            # A zero on either side closes the path, even to inf, where 0 * inf is nan.
            if (upstream := node.grad) != 0.0:
                local_grads, i = node.local_grads, 0  # counting is quicker than making a zip
                for input in node.inputs:
                    if (local := local_grads[i]) != 0.0:
                        input.grad += local * upstream
                    i += 1

    def named(self, label: str) -> Value:
        """Set the label and return this same node."""
        self.label = label
        return self

    def detach(self) -> Value:
        """The same number as a constant: no gradient flows back through it."""
        return as_value(self.data)

    def item(self) -> float:
        """The number, as a plain float."""
        return self.data

    exp = unary(ops.EXP, "e to the power x.")
    log = unary(ops.LOG, "The natural logarithm, for x > 0.")
    sqrt = unary(ops.SQRT, "The square root, for x ≥ 0.")
    sin = unary(ops.SIN, "The sine of an angle in radians.")
    cos = unary(ops.COS, "The cosine of an angle in radians.")
    tanh = unary(ops.TANH, "An S-shaped curve from -1 to 1.")
    sigmoid = unary(ops.SIGMOID, "1 / (1 + exp(-x)): an S-shaped curve from 0 to 1.")
    relu = unary(ops.RELU, "max(x, 0). Its slope at 0 is 0.")
    step = unary(ops.STEP, "1 for x > 0, else 0. Its slope is 0 everywhere.")

    __neg__ = unary(ops.NEG, "-x")
    __abs__ = unary(ops.ABS, "|x|. Its slope at 0 is 0.")
    __add__, __radd__ = binary(ops.ADD)
    __sub__, __rsub__ = binary(ops.SUB)
    __mul__, __rmul__ = binary(ops.MUL)
    __truediv__, __rtruediv__ = binary(ops.DIV)
    __pow__, __rpow__ = binary(ops.POW)

    def __pos__(self) -> Value:
        return self

    # Comparisons go by the data. Hashing goes by identity: equal nodes are still two nodes.
    __eq__ = comparison(operator.eq)
    __lt__, __le__ = comparison(operator.lt), comparison(operator.le)
    __gt__, __ge__ = comparison(operator.gt), comparison(operator.ge)
    __hash__ = object.__hash__

    def __bool__(self) -> bool:
        return bool(self.data)

    def __float__(self) -> NoReturn:
        raise TypeError(
            "turning a Value into a float would cut it out of the graph: "
            "write v.exp() instead of math.exp(v), or v.data for the bare number"
        )

    def __format__(self, spec: str) -> str:
        return format(self.data, spec)

    def __repr__(self) -> str:
        label = f", label={self.label!r}" if self.label else ""
        return f"Value(data={self.data}, grad={self.grad}{label})"

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        for slot, held in state[1].items():
            setattr(self, slot, held)
        self.born = next(clock)  # a pickle may come from a process with another clock


def topological_order(root: Value) -> list[Value]:
    """Every node that `root` was computed from, once, and after all of its own inputs.

    >>> a = Value(2, "a")
    >>> b = (a * a).named("b")
    >>> [node.label for node in topological_order((b + a).named("c"))]
    ['a', 'b', 'c']
    """
    results = results_in_order(root)
    return sorted({root, *(input for node in results for input in node.inputs)}, key=birth)


def results_in_order(root: Value) -> list[Value]:
    """The same without the leaves, which have no gradient to pass on."""
    found, seen = [root] if root.inputs else [], {root}
    for node in found:  # the list grows as we go, so no graph is too deep
        for input in node.inputs:
            if input.op is not None and input not in seen:
                seen.add(input)
                found.append(input)
    found.sort(key=birth)  # no node can be made before its inputs are
    return found


def new_node(
    data: float, op: Op | None, inputs: tuple[Value, ...], local_grads: tuple[float, ...]
) -> Value:
    """A node that the engine makes: an operation's result or, with no operation, a constant."""
    node = blank(Value)
    node.data = data
    node.grad = 0.0
    node.op = op
    node.inputs = inputs
    node.local_grads = local_grads
    node.label = ""
    node.kind = "constant" if op is None else "result"
    node.born = next(clock)
    return node


def apply(op: Op, operands: Iterable[Value | float]) -> Value:
    """Run any operation and record it. `unary` and `binary` are its quick special cases."""
    inputs = as_values(operands)
    arguments = op.arguments([input.data for input in inputs])
    try:
        out = to_float(op.forward(*arguments))
    except (ValueError, ZeroDivisionError) as error:
        raise op.refusal(error, *arguments) from None
    try:
        slopes = op.derivatives(*arguments, out)
        local_grads = tuple(map(float, slopes if isinstance(slopes, (tuple, list)) else [slopes]))
    except TypeError as error:
        raise TypeError(f"{op.name} needs derivatives(*inputs, out) -> tuple: {error}") from error
    if len(local_grads) != len(inputs):
        raise ValueError(f"{op.name} has {len(inputs)} inputs but {len(local_grads)} derivatives")
    return new_node(out, op, inputs, local_grads)


def as_value(x: Value | float) -> Value:
    """A Value as it is, and a number as a constant."""
    if type(x) is float or type(x) is int:
        return new_node(float(x), None, (), ())
    return x if isinstance(x, Value) else as_value(to_float(x))


def as_values(xs: Iterable[Value | float]) -> tuple[Value, ...]:
    return tuple([x if type(x) is Value else as_value(x) for x in xs])


def to_float(x: Any) -> float:
    """Any real number as a Python float, so that no sum is done in float32 or uint8."""
    if not isinstance(x, (float, int)):
        if getattr(x, "shape", None) == ():  # a NumPy scalar
            x = x.item()
        if not isinstance(x, Real):
            raise TypeError(f"expected a real number, got {type(x).__name__} {x!r:.60}")
    return float(x)
