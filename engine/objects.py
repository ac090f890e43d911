"""Looking inside the user's own objects."""

from types import MemberDescriptorType
from typing import Any


def attributes(holder: Any) -> dict[str, Any]:
    """Like `vars`, but also for a class with `__slots__`."""
    found: dict[str, Any] = getattr(holder, "__dict__", {})
    if not hasattr(type(holder), "__slots__"):
        return found
    members = (item for kind in type(holder).__mro__ for item in vars(kind).items())
    slots = [name for name, member in members if isinstance(member, MemberDescriptorType)]
    return {**found, **{name: getattr(holder, name, None) for name in slots}}
