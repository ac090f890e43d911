"""`Trace`: one watched call of a function, with the numbers that it was given as its inputs."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from engine.plumbing.other_engines import is_foreign, refuse_to_show
from engine.plumbing.shapes import mapped
from engine.value import Value
from engine.view.holders import cells_of
from engine.view.tracing.variables import Variable
from engine.view.tracing.watcher import Watcher


class Trace:
    """What `f(*arguments)` gave, and how it went about it."""

    def __init__(self, f: Callable[..., Any], arguments: Sequence[Any]) -> None:
        self.function = f
        self.inputs = []  # These come first, because the call may change a list that it is given.
        for name, argument in zip(argument_names(f, len(arguments)), arguments, strict=True):
            cells = cells_of(argument)
            if cells:
                self.inputs.append(Variable(name, cells))
        watcher = Watcher()
        self.result = watcher.call(f, arguments)
        self.whole = watcher.whole
        self.comparisons = watcher.comparisons
        self.scopes = watcher.scopes

    @property
    def roots(self) -> list[Value]:
        """The Values that the function gave."""
        roots = [node for _, node in cells_of(self.result)]
        if not roots:
            name = getattr(self.function, "__name__", "the function")
            results = self.result if isinstance(self.result, (list, tuple)) else [self.result]
            if any(is_foreign(result) for result in results):
                raise TypeError(
                    f"{name} computes with another engine, whose graph gradwalk cannot read. "
                    "Let the function take its leaves as arguments, and pass plain numbers for "
                    "them, as in draw(f, 3, 1). It must not make that engine's values itself"
                )
            raise TypeError(
                f"{name} gave {self.result!r:.60}, but there is only a graph behind a Value or a "
                "list of Values. Return the result itself, and not its .data"
            )
        return roots


def with_inputs(arguments: Sequence[Any]) -> list[Any]:
    """The arguments, in the same shapes, with a new input in place of each plain number."""
    return [mapped(as_input, argument) for argument in arguments]


def as_input(x: Any) -> Value:
    if isinstance(x, Value):
        return x
    try:
        return Value(x)
    except TypeError:
        refuse_to_show(x)
        raise TypeError(
            f"a function's arguments become inputs, so they must be numbers, got {x!r:.60}. "
            "Pass anything else in through a lambda, as in lambda x: f(x, 'text')"
        ) from None


def argument_names(f: Callable[..., Any], count: int) -> list[str]:
    """What `f` calls its first `count` arguments."""
    try:
        parameters = list(inspect.signature(f).parameters.values())
    except (TypeError, ValueError):  # Some built-in functions do not say.
        parameters = []
    names = []
    rest = "x"
    for parameter in parameters[:count]:
        if parameter.kind is parameter.VAR_POSITIONAL:
            rest = parameter.name
            break
        names.append(parameter.name)
    return names + [f"{rest}[{i}]" for i in range(count - len(names))]
