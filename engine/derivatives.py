"""Derivatives of functions, in any shape and to any order. Nothing here changes a `grad`.

`backward()` multiplies and adds floats. Do the very same with Values, and the gradient is itself
a Value, which can be drawn, put in a loss, and differentiated again.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any

from engine import ops
from engine.order import results_in_order
from engine.plumbing.coercion import unwrapped
from engine.plumbing.mistakes import refuse_scipys_solvers
from engine.plumbing.nesting import Differentiating, is_nested
from engine.plumbing.shapes import copied, flat, mapped, shaped, stacked
from engine.plumbing.slopes import local_values
from engine.value import Value, as_value

Function = Callable[..., Any]


def reverse_mode(
    y: Value, xs: Sequence[Value], local_grads: Function = attrgetter("local_grads")
) -> list[Any]:
    """∂y/∂x for all the xs, by a backward pass that keeps its gradients to itself.

    `local_grads(node)` gives a node's local derivatives. If those are floats, so is the result.
    If they are Values, the pass builds a graph.
    """
    route, from_xs = routes(y, xs)
    # ∂y/∂node, by the node's birth: numbers are quicker to look up than Values.
    grads: dict[int, Any] = {y.born: 1.0}
    for node in reversed(route):
        upstream = grads.get(node.born, 0.0)
        if is_exactly(upstream, 0):
            continue
        for input, local in zip(node.inputs, local_grads(node), strict=True):
            if input.born in from_xs and not is_exactly(local, 0):
                share = product(local, upstream)
                if input.born in grads:
                    share = grads[input.born] + share
                grads[input.born] = share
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
    y = one_value(y)
    slopes: dict[int, Value] = {}  # by their births
    for found in reverse_mode(y, xs, local_values):
        slope = as_value(found)
        # A slope may be a node that exists already: ∂(a·b)/∂a is b. Give a new one for that.
        if slope.born <= y.born or slope.born in slopes:
            slope = ops.IDENTITY(slope)
        slopes[slope.born] = slope
    return list(slopes.values())


def grad(f: Function) -> Function:
    """The derivative of `f` in its first argument, and in the shape of that argument.

    It gives Values even for plain numbers, so nothing is ever cut from the graph.

    >>> grad(grad(lambda x: x**3))(2.0).data
    12.0
    """

    def derivative(x: Any, *others: Any, **named: Any) -> Any:
        refuse_scipys_solvers()
        x, xs, y = call(f, x, others, named)
        return shaped(x, gradients(y, xs))

    return derivative


def value_and_grad(f: Function) -> Callable[..., tuple[Any, Any]]:
    """Like `grad`, but gives f's value too, and all as plain floats, which SciPy's solvers take.

    Where the result will be differentiated in its turn, as inside `grad`, it gives Values.

    >>> value_and_grad(lambda p: p["w"] * p["x"])({"w": 2, "x": 5})
    (10.0, {'w': 5.0, 'x': 2.0})
    """

    def both(x: Any, *others: Any, **named: Any) -> tuple[Any, Any]:
        x, xs, y = call(f, x, others, named)
        y = one_value(y)
        if is_nested([y]):  # floats would cut the graph of a derivative further out
            return y, shaped(x, gradients(y, xs))
        return y.item(), shaped(x, reverse_mode(y, xs))

    return both


def forward_mode(ys: Sequence[Value], xs: Sequence[Value]) -> Iterable[list[float]]:
    """For each x, ∂y/∂x for all the ys. It is the chain rule again, from oldest to newest."""
    # Here a node goes by its birth, as in `reverse_mode`.
    edges = [
        (node.born, input.born, local)
        for node in results_since(ys, xs)
        for input, local in zip(node.inputs, node.local_grads)
    ]
    for x in xs:
        tangent = defaultdict(float, {x.born: 1.0})  # ∂node/∂x, for each node
        for node, input, local in edges:
            if tangent[input] != 0.0 and local != 0.0:
                tangent[node] += local * tangent[input]
        yield [tangent[y.born] for y in ys]


def jacobian(f: Function) -> Function:
    """For each of f's outputs a row: its gradient, as plain floats. With arrays, one array.

    Where the result will be differentiated in its turn, as inside `grad`, it gives Values.

    >>> jacobian(lambda v: [v[0] * v[1], v[0] + v[1], v[1] ** 2])([2, 5])
    [[5.0, 2.0], [1.0, 1.0], [0.0, 10.0]]
    """

    def derivative(x: Any, *others: Any, **named: Any) -> Any:
        x, xs, y = call(f, x, others, named)
        y = mapped(as_value, y)
        ys = flat(y)
        rows: Iterable[Sequence[Any]]
        if is_nested(ys):  # floats would cut the graph of a derivative further out
            rows = (gradients(out, xs) for out in ys)
        elif 0 < len(xs) < len(ys):  # a pass for each input is fewer than one for each output
            rows = zip(*forward_mode(ys, xs), strict=True)
        else:
            rows = (reverse_mode(out, xs) for out in ys)
        found = shaped(y, (shaped(x, row) for row in rows))
        if hasattr(x, "shape") and isinstance(y, (list, tuple)):  # a list of arrays becomes one
            return stacked(found, (len(y),))
        return found

    return derivative


def call(f: Function, x: Any, others: Sequence[Any], named: dict[str, Any]) -> tuple[Any, ...]:
    """Call `f` on new nodes. Gives those in the shape of `x`, then as a list, then f's result.

    They must be new even if `x` holds Values already: the function may use those same Values by
    another route, and that route is not part of the derivative in its argument.
    """
    x = mapped(lambda v: ops.IDENTITY(v) if isinstance(v, Value) else Value(v), x)
    xs = flat(x)
    with Differentiating(xs):
        y = f(copied(x), *others, **named)
    return x, xs, y


def results_since(ys: Sequence[Value], xs: Sequence[Value]) -> list[Value]:
    """No result that is older than all the xs can depend on one."""
    return results_in_order(ys, since=min((x.born + 1 for x in xs), default=0))


def routes(y: Value, xs: Sequence[Value]) -> tuple[list[Value], set[int]]:
    """The results on some way from an x to y, oldest first; and the births of those and the xs."""
    route = []
    from_xs = {x.born for x in xs}
    for node in results_since([y], xs):
        if any(input.born in from_xs for input in node.inputs):
            from_xs.add(node.born)
            route.append(node)
    return route, from_xs


def product(a: Any, b: Any) -> Any:
    """a · b, with no node for a factor of 1."""
    if is_exactly(a, 1):
        return b
    if is_exactly(b, 1):
        return a
    return ops.times(a, b)


def is_exactly(x: Any, number: float) -> bool:
    """A Value never is: it may be 0 at this point and still have a slope."""
    return not isinstance(x, Value) and x == number


def one_value(y: Any) -> Value:
    y = unwrapped(y)
    if isinstance(y, Iterable):
        raise TypeError(
            f"a gradient is that of one number, but the function gave a {type(y).__name__}. Use "
            "jacobian(f) for several outputs, and jacobian(grad(f)) for all second derivatives; "
            "or take one output, as in model(x)[0]"
        )
    return as_value(y)
