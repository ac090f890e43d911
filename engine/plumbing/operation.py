"""`Op`: what it takes to declare an operation. The declarations themselves are in `ops.py`."""

from __future__ import annotations

import pkgutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import engine  # Values are made of Ops, so their own module can only be reached later
from engine.order import clock
from engine.plumbing.coercion import Unknown, to_float, unwrapped
from engine.plumbing.floats import entry
from engine.plumbing.manners import Manners

if TYPE_CHECKING:
    from engine.value import Value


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

    def __call__(self, *operands: Value | float) -> Value:
        """Run the operation on Values or numbers, and make a node that remembers it."""
        inputs, numbers = engine.value.as_values(operands), []
        for input in inputs:
            if type(x := input.data) is not float and isinstance(x, Unknown):
                return x.result(self, inputs)  # type: ignore[no-any-return]
            numbers.append(x if type(x) is float else to_float(x))
        return self.result(inputs, numbers)

    def carefully(self, a: Any, b: Any) -> Value:
        """A call for an operator, which must leave it to Python to try an array's own."""
        try:
            inputs = engine.value.as_values([a] if b is ... else [a, b])
        except TypeError:
            return NotImplemented  # type: ignore[no-any-return]
        return self(*inputs)

    def result(self, inputs: tuple[Value, ...], numbers: list[float]) -> Value:
        """The node for these inputs, which hold these numbers."""
        arguments = self.arguments(numbers)
        try:
            out = to_float(self.forward(*arguments))
        except (ValueError, ZeroDivisionError) as error:
            raise self.refusal(error, *arguments) from None
        if isinstance(self, Builtin):
            return self.node(out, inputs, self.derivatives(*arguments, out))
        try:
            node = self.node(out, inputs, tuple(map(float, self.slopes(numbers, out))))
        except TypeError as error:
            remedy = f"{self.name} needs derivatives(*inputs, out) -> tuple"
            raise TypeError(f"{remedy}: {error}") from error
        node.given = numbers
        return node

    def node(self, out: float, inputs: tuple[Value, ...], local_grads: Any) -> Value:
        """The node of any number of inputs. `apply` has a quicker way for one or two."""
        node = object.__new__(engine.value.Value)
        node.data, node.op, node.born = out, self, next(clock)
        node.operands, node.operand_locals = inputs, local_grads
        node.grad, node.used = 0.0, False
        node.label, node.kind = "", "result"
        return node

    def arguments(self, inputs: Sequence[Any]) -> Sequence[Any]:
        """Arrange one item for each of a node's inputs in the way `forward` takes them."""
        return inputs

    def slopes(self, inputs: Sequence[Any], out: Any) -> Sequence[Any]:
        """What `derivatives` gives, on floats or on Values: always one item for each input."""
        found = self.derivatives(*self.arguments(inputs), out)
        slopes = found if isinstance(found, (tuple, list)) else [found]
        if len(slopes) != len(inputs):
            raise ValueError(f"{self.name} has {len(inputs)} inputs but {len(slopes)} derivatives")
        return slopes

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


class Builtin(Op):
    """One of gradwalk's own: its rules are pure, give tuples of floats, and can be compiled."""


class Constant(Op):
    """An operation that stops the gradient, so that its result can forget its inputs."""

    def result(self, inputs: tuple[Value, ...], numbers: list[float]) -> Value:
        return engine.value.as_value(self.forward(*numbers))


@dataclass(eq=False, repr=False, slots=True)
class Fused(Builtin):
    """An operation on whole lists that still makes one node.

    `arguments` regroups the node's flat inputs into lists. The formulas are functions that
    take the inputs' names, grouped in the same way.
    """

    arguments: Callable[[Sequence[Any]], Sequence[Any]] = lambda inputs: (inputs,)  # type: ignore[assignment]

    def of(self, inputs: tuple[Any, ...], n: int) -> Value:
        """For `dot`: self(*inputs). A network spends its time here, so it assumes the usual."""
        try:
            if type(b := inputs[-1].data) is not float and isinstance(b, Unknown):
                return b.result(self, inputs)  # type: ignore[no-any-return]
            numbers, forward, derivatives = [v.data for v in inputs], self.forward, self.derivatives
            if type(out := forward(ws := numbers[:n], xs := numbers[n:-1], b)) is float:
                return self.node(out, inputs, derivatives(ws, xs, b, out))
        except (AttributeError, TypeError):  # they are not all Values that hold floats
            pass
        return self(*inputs)

    def row(self, rows: Sequence[Any], index: Any) -> list[Value]:
        """For `pick`: rows[index], which needs no node of its own if the index is known."""
        place = index.data if isinstance(index, Manners) else index
        if isinstance(place, Unknown):
            return place.row(rows, index)  # type: ignore[no-any-return]
        try:
            return list(engine.value.as_values(entry(rows, to_float(place))))
        except ValueError as error:
            raise self.refusal(error) from None

    def refusal(self, error: Exception, *inputs: float) -> Exception:
        return ValueError(f"{self.name}: {self.domain} ({error})")  # the inputs could fill a page


def two_way(op: Op) -> Callable[..., Any]:
    """The operation as a function that gives a number for numbers, and a Value if given one."""

    def function(x: Any, y: Any = ...) -> Any:  # an operation has one input or two
        try:
            if type(x) is float and y is ...:
                return forward(x)
            if type(x) is float and type(y) is float:
                return forward(x, y)
        except ValueError:
            pass  # the slower way will name the fault
        if isinstance(x, Manners) and (y is ... or isinstance(y, (Manners, float))):
            return engine.value.apply(op, x, y)
        x, y = unwrapped(x), unwrapped(y)
        node = op(x) if y is ... else op(x, y)
        return node if is_value(x) or is_value(y) else node.data

    forward = op.forward
    vars(function)["__wrapped__"] = forward  # so that a compiler can find the rule
    function.__name__ = function.__qualname__ = op.name
    function.__module__ = "engine.ops"  # where pickle will look for it
    function.__doc__ = f"{op.name}: a number for numbers, and a Value if given one."
    return function


def is_value(x: object) -> bool:
    return isinstance(x, Manners)
