"""Keeps the pickles of every release opening. A pickle names each class by its module."""

import sys
from types import ModuleType


def formerly_in(module: str, *classes: type) -> None:
    """Let pickle find these classes in a module that no longer exists."""
    while module not in sys.modules:
        sys.modules[module] = ModuleType(module)
        vars(sys.modules[module]).update({kind.__name__: kind for kind in classes})
        module = module.rpartition(".")[0]
