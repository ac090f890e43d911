"""`Op`: what it takes to declare an operation. The declarations themselves are in `ops.py`."""

from __future__ import annotations

import pkgutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import engine  # `value.py` imports this file, so we reach it only later, as `engine.value`
from engine.plumbing.coercion import Unknown, to_float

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
        inputs = engine.value.as_values(operands)
        numbers = []
        for input in inputs:
            x = input.data
            if type(x) is not float:
                if isinstance(x, Unknown):  # jit is recording the graph, and has no numbers yet
                    return x.result(self, inputs)  # type: ignore[no-any-return]
                x = to_float(x)
            numbers.append(x)
        return self.result(inputs, numbers)

    def result(self, inputs: tuple[Value, ...], numbers: list[float]) -> Value:
        """The node for these inputs, which hold these numbers."""
        arguments = self.arguments(numbers)
        try:
            out = to_float(self.forward(*arguments))
        except (ValueError, ZeroDivisionError) as error:
            raise self.refusal(error, *arguments) from None
        if isinstance(self, Builtin):
            return engine.value.new_result(self, out, inputs, self.derivatives(*arguments, out))

        # A user's rule may give any kind of number, or too few of them.
        try:
            local_grads = tuple(map(float, self.slopes(numbers, out)))
        except TypeError as error:
            remedy = f"{self.name} needs derivatives(*inputs, out) -> tuple"
            raise TypeError(f"{remedy}: {error}") from error
        node = engine.value.new_result(self, out, inputs, local_grads)
        node.given = numbers  # so that a second backward() can tell whether an input has moved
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
        if home in sys.modules:
            for variable, held in vars(sys.modules[home]).items():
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

    def refusal(self, error: Exception, *inputs: float) -> Exception:
        return ValueError(f"{self.name}: {self.domain} ({error})")  # the inputs could fill a page
