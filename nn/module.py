"""`Module`: anything that holds parameters."""

from typing import Any

from engine import Value
from engine.plumbing.mistakes import clear_grads
from engine.plumbing.objects import attributes
from nn.fitting.notes import HasNotes
from nn.weights import parts

TRAINABLE = ("parameter", "input")  # the leaves that you make: a plain Value(2) is an "input"


class Module(HasNotes):
    """The base of every model. A subclass stores its parts and defines `__call__`.

    Values and modules are found wherever they sit among its attributes, also inside
    lists, tuples, deques, dicts and NumPy object arrays.

    >>> class Line(Module):
    ...     def __init__(self):
    ...         self.slope, self.offset = Value(2), Value(1)
    ...     def __call__(self, x):
    ...         return [self.slope * x[0] + self.offset]
    >>> [name for name, _ in Line().named_parameters()]
    ['slope', 'offset']

    The base class adds `output_meaning` and `input_columns`, which `fit` notes for `predict`.
    """

    def __call__(self, x: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __call__(self, x)")

    def parameters(self) -> list[Value]:
        """Every trainable Value, once each, in the order in which they were stored."""
        return [v for v in parts.values(self) if v.kind in TRAINABLE]

    def named_parameters(self) -> list[tuple[str, Value]]:
        """The same, each with the attributes that lead to it, such as `layers[0].neurons[1].b`."""
        return [(name, v) for v, name in parts.names(self).items() if v.kind in TRAINABLE]

    def zero_grad(self) -> None:
        """Forget the gradients. Without this, the next `backward()` adds to them."""
        clear_grads(self, list(self.parameters()))  # sets each p.grad = 0.0

    def __repr__(self) -> str:
        held = attributes(self).items()
        modules = [f"{name}={part}" for name, part in held if isinstance(part, Module)]
        return f"{type(self).__name__}({', '.join(modules)})"
