"""`Module`: anything that holds parameters."""

from collections.abc import Container, Iterable
from typing import Any

from engine import Value
from engine.objects import attributes

# The way from a module down to one of its parts, innermost step last: (route so far, step).
Route = tuple[Any, ...]


class Module:
    """The base of every model. A subclass stores its parts and defines `__call__`.

    Values and modules are found wherever they sit among its attributes, also inside
    lists, tuples, dicts and NumPy object arrays.

    >>> class Line(Module):
    ...     def __init__(self):
    ...         self.slope, self.offset = Value(2), Value(1)
    ...     def __call__(self, x):
    ...         return [self.slope * x[0] + self.offset]
    >>> [name for name, _ in Line().named_parameters()]
    ['slope', 'offset']
    """

    def __call__(self, x: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __call__(self, x)")

    def parameters(self) -> list[Value]:
        """Every trainable Value, once each, in the order in which they were stored."""
        return list(explore(self)[0])

    def named_parameters(self) -> list[tuple[str, Value]]:
        """The same, each with the attributes that lead to it, such as `layers[0].neurons[1].b`."""
        return [(spell(route).lstrip("."), p) for p, route in explore(self)[0].items()]

    def zero_grad(self) -> None:
        """Forget the gradients. Without this, the next `backward()` adds to them."""
        for p in self.parameters():
            p.grad = 0.0

    def __repr__(self) -> str:
        parts = [
            f"{name}={part}" for name, part in attributes(self).items() if isinstance(part, Module)
        ]
        return f"{type(self).__name__}({', '.join(parts)})"


def explore(module: Module) -> tuple[dict[Value, Route], list[Any]]:
    """A module's parameters with the route to each, and all the parts that were looked into."""
    found: dict[Value, Route] = {}
    entered: dict[int, Any] = {}  # a part may be shared, or point back at its owner
    results: list[tuple[Value, Route]] = []

    def search(holder: Any, route: Route) -> None:
        if id(holder) in entered:
            return
        entered[id(holder)] = holder
        form = ".{}" if isinstance(holder, Module) else "[{!r}]"
        for key, part in contents(holder):
            if not isinstance(part, Value):
                search(part, (route, form, key))
            elif part.op is not None:
                results.append((part, (route, form, key)))
            elif part.kind != "constant" and part not in found:
                found[part] = (route, form, key)

    search(module, ())
    for result, route in results:
        if is_orphan(result, found):
            raise ValueError(
                f"{spell(route).lstrip('.')} is a result of {result.op}, so it would be neither "
                "trained nor saved. Do the arithmetic first: Value(w * 0.5), not Value(w) * 0.5"
            )
    return found, list(entered.values())


def is_orphan(result: Value, parameters: Container[Value]) -> bool:
    """Whether a stored result was meant as a weight: a short sum on Values that nobody holds."""
    nodes = [result]
    for node in nodes:
        if node in parameters or len(nodes) + len(node.inputs) > 20:
            return False
        nodes += node.inputs
    return any(node.kind in ("input", "parameter") for node in nodes)


def contents(holder: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(holder, (list, tuple)):
        return enumerate(holder)
    if isinstance(holder, Module):
        return attributes(holder).items()
    if isinstance(holder, dict):
        return holder.items()
    if getattr(holder, "dtype", None) == "object" and hasattr(holder, "flat"):
        return enumerate(holder.flat)
    return ()


def spell(route: Route) -> str:
    if not route:
        return ""
    earlier, form, key = route
    return spell(earlier) + str(form.format(key))
