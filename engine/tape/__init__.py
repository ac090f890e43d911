"""A graph as a flat list of terms, which jit compiles and the page evaluates. In reading order:

placeholders.py  run a function without letting it see its numbers, so its graph suits any numbers
terms.py         flatten a graph into a `Tape`
recording.py     do both to a user's function, and audit the result against plain Python
side_effects.py  notice a function that changes something, such as a counter
"""

from engine.tape.placeholders import ReplayError
from engine.tape.recording import Recording, record
from engine.tape.terms import Tape, Term

__all__ = ["Recording", "ReplayError", "Tape", "Term", "record"]
