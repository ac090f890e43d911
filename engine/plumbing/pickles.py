"""Keeps the pickles of every release opening. A pickle names each class by its module."""

import sys
from types import ModuleType
from typing import Any


class OldText(str):
    """What a pickle of 0.2 or 0.3 is read into, where it has a string with attributes.

    Pickle insists on a subclass of `str` for those. Whoever receives one moves its attributes
    to fields at once, and keeps only the plain text.
    """


def formerly_in(module: str, **things: object) -> None:
    """Let pickle find these things in a module that has lost them, or no longer exists."""
    vars(sys.modules.setdefault(module, ModuleType(module))).update(things)


def upgrade_value(fields: dict[str, Any]) -> None:
    """Change the fields of a Value from an earlier release into those that it has now."""
    fields.setdefault("used", False)
    if "inputs" in fields:  # releases 0.1 and 0.2
        fields["operands"] = fields.pop("inputs")
        fields["operand_locals"] = fields.pop("local_grads")
    kind = fields["kind"]
    if isinstance(kind, OldText):  # release 0.3
        fields["kind"] = str(kind)
        fields.update(vars(kind))
