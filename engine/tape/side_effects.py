"""Notice a function that changes something: a counter, a list, an iterator, a random generator.

Such a change may alter the graph only after thousands of calls, which no audit would see. So we
take a snapshot of all that the function can reach, call it, and compare with a second snapshot.

>>> seen = []
>>> f = partial(list.append, seen)
>>> before = snapshot(f)
>>> f("a row")
>>> changed_paths(before, snapshot(f))
['.args']
"""

import io
import itertools
import operator
import os
import pickle
import random
import sys
import zlib
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from types import FunctionType, ModuleType, NoneType
from typing import Any, NamedTuple

from engine.plumbing.objects import LIBRARIES, children, home, is_container, is_wrapper, names_in
from engine.value import Value

PLAIN_DATA = (int, float, str, NoneType)
DEAD_ENDS = (Value, *PLAIN_DATA)  # we never look inside these
COLLECTIONS = (list, tuple, deque, dict, set, frozenset)
CODE = (FunctionType, ModuleType, type, partial)
RANDOM_MODULES = {"numpy.random", "random", "secrets", "uuid"}
TRIES = 6  # another thread may draw a random number too, but hardly during every try


@dataclass(slots=True)
class Group:
    """The objects that lie at one path.

    A model has thousands of like parts, which would be slow to look at one by one. So a path
    leaves out list indices: ".layers.neurons.b" leads to the biases of all the neurons.
    """

    path: str
    items: list[Any]
    # These are the names in the function that led here. A module holds far too much to look
    # at, so we follow only those of its variables that the function mentions.
    names: tuple[str, ...]

    def inner(self, step: str, items: list[Any]) -> "Group":
        """The group that lies one step further, such as ".neurons"."""
        return Group(self.path + step, items, self.names)


@dataclass(slots=True)
class Finding:
    """What a look at some objects shows."""

    state: object = None  # anything that will compare unequal once they have changed
    inside: Sequence[Group] = ()  # what they hold, which has yet to be looked at
    may_draw: bool = False  # whether one of them is a source of random numbers


class Summary(NamedTuple):
    """What a snapshot keeps of a `Finding`, for the objects of one type at one path."""

    kind: type
    state: object
    may_draw: bool


Snapshot = dict[str, list[Summary]]  # by path


def snapshot(f: object) -> Snapshot:
    """Summaries of everything that `f` can reach through its variables and attributes."""
    summaries: Snapshot = {}
    visited: set[object] = set()
    groups = [Group("", [f], ()), Group("random", global_generators(), ())]
    # The list grows as we go. It keeps every object alive, so that no `id` is used twice.
    for group in groups:
        for kind, items in by_type(group.items).items():
            new_items = not_yet_visited(kind, items, group.names, visited)
            finding = examine(kind, Group(group.path, new_items, group.names))
            summary = Summary(kind, finding.state, finding.may_draw)
            summaries.setdefault(group.path, []).append(summary)
            groups.extend(finding.inside)
    return summaries


def changed_paths(before: Snapshot, after: Snapshot) -> list[str]:
    """The paths that are in both snapshots, and lead to something that has changed."""
    return [path for path in after if path in before and before[path] != after[path]]


def always_changed(f: object, call: Callable[[], object], suspects: list[str]) -> str:
    """A short name for the first of the paths in `suspects` that every `call()` changes, or ""."""
    before = snapshot(f)
    for _ in range(TRIES):
        call()
        after = snapshot(f)
        changed = set(changed_paths(before, after))
        suspects = [path for path in suspects if path in changed]
        if not suspects:
            return ""
        before = after
    last_steps = suspects[0].split(".")[-3:]
    return ".".join(last_steps).strip(".")


def may_draw(summaries: Snapshot) -> bool:
    """Whether the function could make a random generator, which no snapshot would see."""
    return any(summary.may_draw for at_path in summaries.values() for summary in at_path)


def global_generators() -> list[object]:
    """Python's random generator and NumPy's, from which a library may draw without our seeing."""
    draws: list[Any] = [random.random]  # each is a method of its generator
    if "numpy.random" in sys.modules:
        draws.append(getattr(sys.modules["numpy.random"], "rand", None))
    return [getattr(draw, "__self__", None) for draw in draws]


def by_type(items: list[Any]) -> dict[type, list[Any]]:
    kinds = dict.fromkeys(map(type, items))
    if len(kinds) == 1:  # this usual case saves a second pass over all of a model's weights
        return {type(items[0]): items}
    return {kind: [item for item in items if type(item) is kind] for kind in kinds}


def not_yet_visited(
    kind: type, items: list[Any], names: tuple[str, ...], visited: set[object]
) -> list[Any]:
    """The items that are not in `visited`, to which they are added. Objects may form a cycle."""
    if issubclass(kind, DEAD_ENDS):
        return items
    new_items = []
    for item in items:
        # A module is worth another visit from a function that mentions other names.
        key = (id(item), names) if kind is ModuleType else id(item)
        if key not in visited:
            visited.add(key)
            new_items.append(item)
    return new_items


def examine(kind: type, group: Group) -> Finding:
    """Look at a group whose items are all of one type."""
    if not group.items:
        return Finding()
    if issubclass(kind, Value):
        return examine_values(group.items)
    if issubclass(kind, PLAIN_DATA):
        return Finding(state=fingerprint(group.items))
    if issubclass(kind, COLLECTIONS):
        return examine_collections(kind, group)
    from_library = home(kind) in LIBRARIES or home(group.items[0]) in LIBRARIES
    if issubclass(kind, CODE) or from_library:
        return examine_one_by_one(group)
    return examine_attributes(group)


def examine_values(values: list[Value]) -> Finding:
    """The first few will do: many Values at one path are weights, which the recording watches."""
    numbers = [value.data for value in values[:8] if value.op is None]
    return Finding(state=f"{len(values)} Values, starting with {numbers!r}")


def examine_collections(kind: type, group: Group) -> Finding:
    """Note their lengths. All that they hold becomes one group, at the same path."""
    contents: list[Any] = []
    for collection in group.items:
        if issubclass(kind, dict):
            contents.extend(dict.values(collection))
        else:
            contents.extend(collection)
    lengths = [len(collection) for collection in group.items]
    return Finding(state=lengths, inside=[group.inner("", contents)])


def examine_attributes(group: Group) -> Finding:
    """Instances of one of the user's classes give a group for each of their attributes."""
    attributes = [children(item) for item in group.items]
    inside = []
    for step in dict.fromkeys(itertools.chain.from_iterable(attributes)):
        inside.append(group.inner(step, [held.get(step) for held in attributes]))
    return Finding(inside=inside)


def examine_one_by_one(group: Group) -> Finding:
    """Two functions, say, share a type and little else, so they cannot be taken together."""
    states = []
    inside: list[Group] = []
    any_may_draw = False
    for item in group.items:
        finding = examine_one(item, group)
        states.append(finding.state)
        inside.extend(finding.inside)
        if finding.may_draw:
            any_may_draw = True
    return Finding(states, inside, any_may_draw)


def examine_one(item: Any, group: Group) -> Finding:
    """Look at one of a group's items: a module, a function, a class or a library's object."""
    if isinstance(item, ModuleType):
        variables = vars(item)
        mentioned = [name for name in group.names if name in variables]
        return Finding(inside=[group.inner(f".{name}", [variables[name]]) for name in mentioned])

    may_hold_users_objects = is_wrapper(item) or is_container(item)
    if home(item) in LIBRARIES and not may_hold_users_objects:
        if callable(item):
            return Finding(may_draw=is_source_of_randomness(item))
        return Finding(state=fingerprint(item))

    if isinstance(item, FunctionType):
        if home(item) == "nn" and item.__closure__ is None:
            return Finding()  # gradwalk's own functions hold nothing of the user's
        group = Group(group.path, group.items, names_in(item.__code__))
    return Finding(inside=[group.inner(step, [child]) for step, child in children(item).items()])


def is_source_of_randomness(function: object) -> bool:
    module = str(getattr(function, "__module__", ""))
    package = ".".join(module.split(".")[:2])  # "numpy.random.mtrand" is in "numpy.random"
    return package in RANDOM_MODULES or function is os.urandom


def fingerprint(item: object) -> object:
    """Something small that changes when `item` does, or None if there is no telling."""
    if isinstance(item, Iterator) and not isinstance(item, io.IOBase):
        return position_of(item)
    try:
        checksum = zlib.crc32(pickle.dumps(item))
        if hasattr(item, "dtype"):  # an array may be large, and always pickles the same way
            return checksum
        # Some objects, such as a matplotlib figure, pickle differently every time.
        is_steady = checksum == zlib.crc32(pickle.dumps(item))
    except Exception:  # a file or a lock, say, cannot be pickled
        return None
    return checksum if is_steady else None


def position_of(iterator: Iterator[object]) -> object:
    """How far an iterator has come. One that does not show this is taken to have moved."""
    if isinstance(iterator, itertools.count):
        return repr(iterator)
    remaining = operator.length_hint(iterator, -1)
    if remaining >= 0:
        return remaining
    return object()  # a new object is equal to nothing else
