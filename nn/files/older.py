"""Files of versions 1 to 3, whose entries beside "model" differ from those of today.

Version 3 has the outermost model's notes at the top of the file. Its "state" has data under the
path of each module, and of each helper up to two deep. It names no classes, and has null for
whatever it could not write, so both must come from the model that it is loaded into.
"""

import copy
from collections import deque
from enum import Enum
from typing import Any

from engine import Value
from engine.plumbing.objects import attributes, children, is_container
from nn.files import arrays, kinds
from nn.files.blueprint import field
from nn.files.changes import Changes, set_attribute
from nn.files.reader import DAMAGE, attribute_or_default, is_function, no_place, read_sizes
from nn.files.writer import Json, blank, is_only_attributes, joined
from nn.fitting import notes
from nn.fitting.meaning import MEANINGS, UNKNOWN
from nn.module import TRAINABLE, Module
from nn.weights import parts

SEQUENCES = {"list": list, "tuple": tuple, "deque": deque}
SCALARS = {"float": float, "int": int, "bool": bool, "str": str}


class OlderReader:
    def __init__(self, model: Module, document: Json) -> None:
        self.model = model
        self.document = document
        self.version = document["version"]
        self.state: Json = field(document, "state", dict) if self.version == 3 else {}
        self.modules = parts.modules(model) if self.state else {}
        self.unread = set(self.state)
        self.replacements: dict[int, Any] = {}  # by the old one's id: what was shared stays so

    def changes(self) -> Changes:
        changes = Changes()
        for path, module in self.modules.items():
            for name, x in self.new_attributes(module, path).items():
                changes.settings.append((module, name, x))
        self.add_methods(changes)
        if self.unread:
            raise ValueError(f"{min(self.unread)!r:.80} does not fit: {no_place('an object')}")
        self.add_notes(changes)
        return changes

    def add_methods(self, changes: Changes) -> None:
        """A method such as `self.scaler.transform` must follow its helper to the new copy."""
        for module in self.modules.values():
            for name, x in attributes(module).items():
                if kinds.is_method_of_data(x) and id(x.__self__) in self.replacements:
                    owner = self.replacements[id(x.__self__)]
                    changes.settings.append((module, name, kinds.rebound(x, owner)))

    def new_attributes(self, holder: Any, path: str) -> dict[str, Any]:
        """Those attributes of a module or a helper for which the file has something."""
        self.unread.discard(path)
        found = {}
        try:
            for name, entry in self.state.get(path, {}).items():
                found[name] = self.restored_once(attribute_or_default(holder, name), entry)
        except DAMAGE as error:
            raise ValueError(f"its state does not fit the model at {path!r:.80}: {error}") from None
        for name, x in (attributes(holder) | found).items():
            new = self.with_helpers_restored(x, joined(path, name))
            if new is not x:
                found[name] = new
        return found

    def restored_once(self, now: Any, entry: Json) -> Any:
        """Like `restored`, but two names for one list or dict stay two names for one."""
        can_change = type(now).__hash__ is None
        if not can_change:
            return restored(now, entry)
        if id(now) not in self.replacements:
            self.replacements[id(now)] = restored(now, entry)
        return self.replacements[id(now)]

    def with_helpers_restored(self, x: Any, path: str) -> Any:
        """x, or a copy of it if the file has data for a helper at this path or below it."""
        if id(x) in self.replacements and not is_container(x):
            self.unread -= self.unread_below(path)  # this helper has been met by another path
            return self.replacements[id(x)]
        if isinstance(x, (Module, Value, Enum)) or not kinds.is_data(x):
            return x
        if not self.unread_below(path):
            return x
        if is_container(x):
            items = [self.with_helpers_restored(c, path + step) for step, c in children(x).items()]
            return refilled(x, items)
        if not attributes(x) and not hasattr(x, "__dict__"):  # it is no helper, as None is not
            return x
        twin = self.replacements[id(x)] = shallow_copy(x)
        for name, new in self.new_attributes(x, path).items():
            set_attribute(twin, name, new)
        return twin

    def unread_below(self, path: str) -> set[str]:
        """The helpers at this path or below it, whose data is still to be read."""
        below = (f"{path}.", f"{path}[")
        helpers = self.unread.difference(self.modules)
        return {other for other in helpers if other == path or other.startswith(below)}

    def add_notes(self, changes: Changes) -> None:
        model = self.model
        changes.removals += [(model, "_note"), (model, "input_columns")]
        if self.version == 1:
            return
        meaning = field(self.document, "output_meaning")
        columns = field(self.document, "input_columns")
        if meaning not in (None, *MEANINGS, UNKNOWN):
            raise ValueError(f'"output_meaning" must be null or one of {MEANINGS}')
        if columns is not None:
            if not isinstance(columns, list) or not all(type(name) is str for name in columns):
                raise ValueError('"input_columns" must be null or a list of names')
            changes.settings.append((model, "input_columns", columns))
        if field(self.document, "meaning_was_stated", bool):
            changes.settings.append((model, "output_meaning", meaning))
        elif meaning is not None:
            sizes = read_sizes(self.document, "noted_sizes") if self.version == 3 else []
            note = notes.note_of_earlier_release(model, meaning, sizes)
            changes.settings.append((model, "_note", note))


def shallow_copy(helper: Any) -> Any:
    """`copy.copy` would run the helper's own code, such as a `__getattr__`, on an empty object."""
    if not is_only_attributes(type(helper)):
        return copy.copy(helper)
    twin = blank(type(helper))
    for name, x in attributes(helper).items():
        set_attribute(twin, name, x)
    return twin


def restored(now: Any, entry: Json) -> Any:
    """What an attribute should hold, given what it holds now, which is left as it is."""
    if entry is None or (isinstance(now, Value) and now.kind in TRAINABLE):
        return now  # a weight gets its number by its name
    if is_function(now) or isinstance(now, Module):
        raise TypeError(f"it has data for a {type(now).__name__}")
    if type(entry) is dict:
        [(kind, content)] = entry.items()
    else:
        kind, content = type(entry).__name__, entry

    if kind in SCALARS:
        is_unchanged = arrays.array_kind(now) == "numpy number" and now == content
        return now if is_unchanged else SCALARS[kind](content)
    if kind in ("input", "constant"):
        return Value(restored(None, content), kind=kind)
    if kind in SEQUENCES:
        like = now if isinstance(now, SEQUENCES[kind]) else SEQUENCES[kind]()
        olds = like
        if len(like) != len(content):
            if any(v.kind in TRAINABLE for v in parts.values(like)):
                raise ValueError("it has a list of another size, where the model has weights")
            olds = [None] * len(content)
        return refilled(like, list(map(restored, olds, content)))
    if kind == "dict":
        return restored_dict(now if isinstance(now, dict) else {}, content)
    if kind in ("set", "frozenset"):
        return kinds.TYPES[kind](restored(None, content))
    return restored_table(now, kind, content)


def restored_dict(now: dict[Any, Any], pairs: Json) -> dict[Any, Any]:
    """A key that is null, such as a member of an Enum, goes by its place."""
    keys_now = list(now)
    new = copy.copy(now)  # of the same class, and with the same default
    new.clear()
    for i, (key_entry, entry) in enumerate(pairs):
        if key_entry is None and i >= len(keys_now):
            raise TypeError("a dict has keys that are no numbers or text; load into= one with them")
        key = keys_now[i] if key_entry is None else restored(None, key_entry)
        new[key] = restored(now.get(key), entry)
    return new


def restored_table(now: Any, kind: str, content: Json) -> Any:
    """An array, a Series or a DataFrame.

    Version 3 lost pandas' dtypes and wrote an Index as an array. So where the model has the same
    items already, it keeps its own object.
    """
    name = arrays.array_kind(now)
    if kind == "array":
        olds = now.tolist() if hasattr(now, "tolist") else None
        items = restored(olds, content[0])
        if name in ("Index", "RangeIndex", "MultiIndex"):
            return now if items == olds else arrays.pandas().Index(items, name=now.name)
        return arrays.numpy().array(items, content[1])
    if kind == "series":
        olds = [now.tolist(), now.index.tolist()] if name == "Series" else None
        items = restored(olds, content)
        return now if items == olds else arrays.pandas().Series(*items)
    if kind == "table":
        olds = now.to_dict("tight") if name == "DataFrame" else None
        items = restored(olds, content)
        return now if items == olds else arrays.pandas().DataFrame.from_dict(items, "tight")
    raise ValueError(f"there is no kind of data called {kind!r:.60}")


def refilled(like: Any, items: list[Any]) -> Any:
    """A new container of the same class. A dict keeps its keys."""
    if isinstance(like, deque):
        return deque(items, like.maxlen)
    if isinstance(like, (list, tuple)):
        return getattr(like, "_make", type(like))(items)
    new = copy.copy(like)
    if isinstance(like, dict):
        dict.update(new, zip(like, items, strict=True))
    else:  # an array of objects
        new.flat = items
    return new
