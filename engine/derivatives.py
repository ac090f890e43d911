"""Gradients as graphs, so that they can be drawn, put in a loss, and differentiated again.

`backward()` multiplies and adds floats. Do the very same with Values, and the gradient is itself
a Value. Nothing here changes a `grad`.
"""

import functools
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from engine import ops
from engine.order import results_in_order
from engine.plumbing.coercion import Unknown, to_float
from engine.plumbing.operation import Op
from engine.value import Value, as_value, new_node


def chain_rule(
    y: Value, xs: Sequence[Value], local_grads: Callable[[Value], Sequence[Any]]
) -> list[Any]:
    """The backward pass from y to the xs, in whatever `local_grads` gives: floats or Values."""
    from_xs, route = {x.born for x in xs}, []  # only nodes that depend on an x matter
    for node in results_in_order([y], since=min(from_xs, default=0)):
        if any(input.born in from_xs for input in node.inputs):
            from_xs.add(node.born)
            route.append(node)

    grads: dict[int, Any] = {y.born: 1.0}
    for node in reversed(route):
        if is_exactly(upstream := grads.get(node.born, 0.0), 0):
            continue
        for input, local in zip(node.inputs, local_grads(node), strict=True):
            if input.born in from_xs and not is_exactly(local, 0):
                share = product(local, upstream)
                grads[input.born] = grads[input.born] + share if input.born in grads else share
    return [grads.get(x.born, 0.0) for x in xs]


def gradients(y: Value, xs: Iterable[Value]) -> list[Value]:
    """∂y/∂x for each x, as Values.

    >>> x = Value(3)
    >>> [slope] = gradients(x**3, [x])
    >>> [bend] = gradients(slope, [x])
    >>> slope.data, bend.data
    (27.0, 18.0)
    """
    xs = list(xs) if isinstance(xs, Iterable) else xs
    if not isinstance(xs, list) or not all(isinstance(x, Value) for x in xs):
        raise TypeError(f"gradients needs a list of Values to differentiate by, got {xs!r:.80}")
    y, found, given = one_value(y), [], set()
    for slope in map(as_value, chain_rule(y, xs, local_values)):
        # A slope may be a node that exists already: ∂(a·b)/∂a is b. Give a new one for that.
        found.append(ops.IDENTITY(slope) if slope.born <= y.born or slope.born in given else slope)
        given.add(slope.born)
    return found


def grad(f: Callable[..., Any]) -> Callable[..., Any]:
    """The derivative of `f` in its first argument, which is a number or a sequence of them.

    It gives Values even for plain numbers, so nothing is ever cut from the graph.

    >>> grad(grad(lambda x: x**3))(2.0).data
    12.0
    """

    def derivative(x: Any, *others: Any, **named: Any) -> Any:
        argument, xs = variables(x)
        slopes = gradients(f(argument, *others, **named), xs)
        return slopes[0] if isinstance(argument, Value) else slopes

    return derivative


def value_and_grad(f: Callable[..., Any]) -> Callable[..., tuple[float, Any]]:
    """Like `grad`, but gives f's value too, and all as plain floats, which SciPy's solvers take.

    >>> value_and_grad(lambda v: v[0] * v[1])([2, 5])
    (10.0, [5.0, 2.0])
    """

    def both(x: Any, *others: Any, **named: Any) -> tuple[float, Any]:
        argument, xs = variables(x)
        y = one_value(f(argument, *others, **named))
        slopes = plain_gradients(y, xs)
        return y.item(), slopes[0] if isinstance(argument, Value) else slopes

    return both


def plain_gradients(y: Value, xs: Sequence[Value]) -> list[float]:
    return chain_rule(y, xs, operator.attrgetter("local_grads"))


def product(a: Any, b: Any) -> Any:
    return b if is_exactly(a, 1) else a if is_exactly(b, 1) else ops.times(a, b)


def is_exactly(x: Any, number: float) -> bool:
    """A Value never is: it may be 0 at this point and still have a slope."""
    return not isinstance(x, Value) and x == number


def local_values(node: Value) -> Sequence[Value | float]:
    """A node's local derivatives as Values, from the same rule that gave them as floats.

    `op.slopes` runs `op.derivatives`. The rest is for a rule that cannot run on Values.
    """
    op = node.op
    assert op is not None
    if isinstance(node.data, Unknown):  # it is being recorded, and has no floats to fall back on
        return op.slopes(node.inputs, node)
    try:
        slopes = op.slopes(node.inputs, node)
        numbers = [s.data if isinstance(s, Value) else to_float(s) for s in slopes]
    except (TypeError, AttributeError, ValueError, ArithmeticError):
        why = "Write its `derivatives` with arithmetic and engine.math, not with math or NumPy"
        return [first_order(node, i, why) for i in range(len(node.inputs))]
    why = (
        "Its rule now gives other numbers than in the forward pass. If an input's data has "
        "changed, compute the result again; if the rule has a == b, write a - b == 0"
    )
    return [
        slopes[i] if is_same(old, new) else first_order(node, i, why)
        for i, (old, new) in enumerate(zip(node.local_grads, numbers, strict=True))
    ]


def is_same(a: float, b: float) -> bool:
    return a == b or math.isclose(a, b, abs_tol=1e-15) or (math.isnan(a) and math.isnan(b))


def first_order(node: Value, i: int, why: str) -> Value:
    """A local derivative with the right number, which refuses to be differentiated itself."""
    assert node.op is not None
    inputs = (*node.inputs, node)
    refusal = Unknown(f"{node.op.name} has no second derivative here. {why}")
    return new_node(node.local_grads[i], slope_of(node.op, i), inputs, (refusal,) * len(inputs))  # type: ignore[arg-type]


@functools.lru_cache(maxsize=256)
def slope_of(op: Op, i: int) -> Op:
    return Op(f"{op.name}′", functools.partial(one_slope, op, i), no_slopes)  # it can be pickled


def one_slope(op: Op, i: int, *inputs_and_out: float) -> Any:
    return op.slopes(inputs_and_out[:-1], inputs_and_out[-1])[i]


def no_slopes(*inputs_and_out: float) -> list[float]:
    return [math.nan] * (len(inputs_and_out) - 1)


def variables(x: Any) -> tuple[Any, list[Value]]:
    """`x` made of new nodes, and those nodes.

    They must be new even if `x` holds Values already: the function may use those same Values by
    another route, and that route is not part of the derivative in its argument.
    """
    shape = getattr(x, "shape", None)
    lone = shape == () or not isinstance(x, Iterable)
    xs = [ops.IDENTITY(v) if isinstance(v, Value) else Value(v) for v in ([x] if lone else x)]
    if lone:
        return xs[0], xs
    if not hasattr(x, "flat"):
        return xs.copy(), xs
    array = x.astype(object)  # so that a function written for NumPy's arrays gets one
    array[:] = xs
    return array, xs


def one_value(y: Any) -> Value:
    if isinstance(y, Iterable) and getattr(y, "shape", None) != ():
        raise TypeError(
            f"only one Value can be differentiated, got a {type(y).__name__}; "
            "a model returns a list, so take one output, as in model(x)[0]"
        )
    return as_value(y)
