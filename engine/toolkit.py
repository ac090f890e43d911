"""What a library built on the engine needs beyond the public names. `nn` comes in by this door."""

from engine import ops
from engine.attributes import attributes
from engine.coercion import to_float
from engine.errors import blaming, finish, needs_extra
from engine.functions import Values
from engine.manners import Unit
from engine.operation import Fused
from engine.order import birth, results_in_order
from engine.value import as_value, as_values

__all__ = [
    "Fused",
    "Unit",
    "Values",
    "as_value",
    "as_values",
    "attributes",
    "birth",
    "blaming",
    "finish",
    "needs_extra",
    "ops",
    "results_in_order",
    "to_float",
]
