"""Keeps the pickles of every release opening. A pickle names each class by its module."""

import sys
from types import ModuleType


def formerly_in(module: str, **things: object) -> None:
    """Let pickle find these things in a module that has lost them, or no longer exists."""
    vars(sys.modules.setdefault(module, ModuleType(module))).update(things)
