"""What `fit` notes on a model, for `predict` and `save` to read."""

from collections.abc import Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import nn  # `module.py` imports this file, so we reach its classes only later, as `nn.MLP`
from engine import Value
from engine.plumbing.pickles import OldText


@dataclass(frozen=True)
class Note:
    """What `fit` found that a model's outputs mean. It holds only for the weights that it saw."""

    meaning: str
    weights: Set[Value] = field(repr=False)
    sizes: Sequence[int]  # how many outputs and parameters the model had; empty if not known
    adds_up: bool = False  # whether these probabilities were fitted to targets that add up to 1

    def fits_sizes(self, model: Any, n_outputs: int) -> bool:
        """False for a model that has lost its last layer, say, which changes both of its sizes.

        Either may change alone: freezing takes parameters away, and a longer row may give more
        outputs.
        """
        if not self.sizes:
            return True
        outputs_then, parameters_then = self.sizes
        return n_outputs == outputs_then or len(list(model.parameters())) == parameters_then

    def fits_layers(self, model: Any) -> bool:
        """False if the model may have a new last layer, judging by its parts alone.

        `predict` runs the model, and so sees which layer is last. Without a row we know that only
        of an MLP. In any other model, each new layer may be the last.
        """
        ending = model
        if type(model) is nn.MLP and model.layers and type(model.layers[-1]) is nn.Layer:
            ending = model.layers[-1]
            if not self.fits_sizes(model, ending.n_out):
                return False
        # A plain Value may be a state that a call has left behind, so only weights count.
        return all(p in self.weights for p in ending.parameters() if p.kind == "parameter")


class HasNotes:
    """The base class of `Module`. A model that is no Module can have the same attributes."""

    input_columns: list[str] | None = None  # the column names of the table that it was fitted to
    _note: Note | None = None
    _outside: Set[Value] = frozenset()  # weights that it uses and `fit` trained, but does not hold

    @property
    def output_meaning(self) -> str | None:
        """What you have stated here, or else what `fit` has noted and still holds."""
        stated: str | None = vars(self).get("output_meaning")
        if stated is None and self._note is not None and self._note.fits_layers(self):
            return self._note.meaning
        return stated

    @output_meaning.setter
    def output_meaning(self, meaning: str | None) -> None:
        vars(self)["output_meaning"] = meaning
        vars(self).pop("_note", None)

    def __setstate__(self, state: Any) -> None:
        """What `pickle` would do anyway, and then `upgrade`."""
        in_dict, in_slots = state if isinstance(state, tuple) else (state, None)
        vars(self).update(in_dict or {})
        for name, held in (in_slots or {}).items():
            object.__setattr__(self, name, held)
        upgrade(self)


def stated_meaning(model: Any) -> Any:
    """What the user has put in `output_meaning`, as opposed to what `fit` has noted."""
    upgrade(model)
    return stored_meaning(model)


def stored_meaning(model: Any) -> Any:
    """The bare attribute. The property looks at the layers, which a pickle may not have yet."""
    if getattr(type(model), "output_meaning", None) is HasNotes.output_meaning:
        return vars(model).get("output_meaning")
    return getattr(model, "output_meaning", None)


def note_of(model: Any) -> Note | None:
    upgrade(model)
    return getattr(model, "_note", None)


def write(model: Any, name: str, note: object) -> None:
    """Set an attribute, also on a frozen dataclass. A model that is no Module may have no room."""
    with suppress(AttributeError):
        object.__setattr__(model, name, note)


def upgrade(model: Any) -> None:
    """In a pickle of release 0.2 or 0.3, `fit`'s note is a string with attributes."""
    old = stored_meaning(model)
    if isinstance(old, OldText):
        write(model, "output_meaning", None)
        write(model, "_note", note_of_earlier_release(model, str(old), getattr(old, "sizes", ())))


def note_of_earlier_release(model: Any, meaning: str, sizes: Sequence[int]) -> Note:
    """Such a note did not say which weights it was about, so we take it to be about all of them."""
    return Note(meaning, frozenset(model.parameters()), sizes, adds_up=True)
