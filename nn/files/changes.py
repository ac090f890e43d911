"""What `load` is going to do to a model. Nothing is done until all of it is known to fit."""

from dataclasses import dataclass, field
from typing import Any

from engine import Value
from engine.plumbing.errors import finish
from engine.plumbing.objects import attributes, slots_of


@dataclass
class Changes:
    numbers: list[tuple[Value, float]] = field(default_factory=list)  # for the model's own weights
    settings: list[tuple[Any, str, Any]] = field(default_factory=list)  # module, attribute, value
    removals: list[tuple[Any, str]] = field(default_factory=list)  # module, attribute

    def make(self) -> None:
        """Make them all, even if Ctrl-C is pressed on the way."""
        finish(self.make_each)

    def make_each(self) -> None:
        for module, name in self.removals:
            remove_attribute(module, name)
        for module, name, x in self.settings:
            set_attribute(module, name, x)
        for weight, number in self.numbers:
            weight.data = number


# These two run none of the class's own code, so a property or a frozen dataclass has no say.


def set_attribute(holder: Any, name: str, x: Any) -> None:
    if name in slots_of(holder.__class__):
        object.__setattr__(holder, name, x)
    else:
        vars(holder)[name] = x


def remove_attribute(holder: Any, name: str) -> None:
    if name not in slots_of(holder.__class__):
        vars(holder).pop(name, None)
    elif name in attributes(holder):
        object.__delattr__(holder, name)
