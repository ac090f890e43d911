"""The "state" entry of a model file: every attribute of every module, as JSON.

Numbers, text, flags, None and lists are JSON's own. Anything else is `{kind: content}`, such as
`{"tuple": [1, 2]}`. `docs/model-file.md` lists the kinds.
"""

import math
from collections.abc import Sequence
from enum import Enum, Flag
from types import SimpleNamespace
from typing import Any

from engine import Value
from engine.plumbing.mistakes import UpdateCheck
from engine.plumbing.objects import attributes
from nn.embedding import Embedding
from nn.files import kinds
from nn.files.arrays import ARRAY_KINDS, array_kind
from nn.fitting import notes
from nn.layers import MLP, Layer, Neuron
from nn.module import TRAINABLE, Module
from nn.weights import parts

Json = Any

OUR_CLASSES = (Neuron, Layer, MLP, Embedding)
OUR_ATTRIBUTES = ("w", "b", "f", "neurons", "layers", "rows")  # the "model" entry describes these
LARGEST_INT = 10**90  # a larger one is written as text


class Unsavable(ValueError):
    """Some data cannot be written so that it comes back the same."""

    def __init__(self, path: str, x: object) -> None:
        super().__init__(
            f"cannot save {path}: this {type(x).__name__} would not come back as it is. "
            "Keep its data in a list, or save the whole model with pickle"
        )


def written_state(model: Module, names: dict[Value, str]) -> tuple[Json, list[Json]]:
    """The file's "state" and "shared" entries. `names` has each Value that the model holds."""
    writer = Writer(model, names, shared=set())
    state = writer.state()
    if writer.met_again:  # only now do we know which objects are shared, so write it once more
        writer = Writer(model, names, shared=writer.met_again)
        state = writer.state()
    return state, writer.shared_entries


class Writer:
    """An object whose id is in `shared` is written once, and pointed to wherever it is held."""

    def __init__(self, model: Module, names: dict[Value, str], shared: set[int]) -> None:
        self.names = names
        self.modules = list(parts.modules(model).items())
        self.module_paths = {id(module): path for path, module in self.modules}
        self.classes: dict[str, type] = {}  # those of the user's objects, by their names
        self.path = ""  # of the attribute that is being written

        self.met: dict[int, Any] = {}  # by id. It keeps them alive, so that no id is used again
        self.met_again: set[int] = set()
        self.shared = shared
        self.shared_places: dict[int, int] = {}
        self.shared_entries: list[Json] = []

    def state(self) -> Json:
        """An entry for each module, by its path. One of ours with nothing to tell has none."""
        state = {}
        for path, module in self.modules:  # the list grows if a helper holds a module
            entry = {"class": type(module).__name__, "attributes": self.of_module(module, path)}
            note = notes.note_of(module)
            if note is not None:
                entry["note"] = self.of_note(note, module)
            if entry["attributes"] or note is not None or type(module) not in OUR_CLASSES:
                state[path] = entry
        return state

    def of_module(self, module: Module, path: str) -> Json:
        """An entry for each attribute, but for the weights and activations of our own classes."""
        entries = {}
        for name, x in attributes(module).items():
            if name in parts.BOOKKEEPING:
                continue
            self.path = joined(path, name)
            try:
                entry = {"own": "weights"} if self.is_structure(x, self.path) else self.write(x)
            except (RecursionError, TypeError) as error:
                raise Unsavable(joined(path, name), x) from error
            goes_without_saying = is_ours(module, name) and (x is None or is_own(entry))
            if not goes_without_saying:
                entries[name] = entry
        return entries

    def of_note(self, note: notes.Note, module: Module) -> Json:
        """The file names the weights that `fit` did not see, since there are usually none."""
        new = [self.names[p] for p in module.parameters() if p not in note.weights]
        return {
            "meaning": note.meaning,
            "adds_up": note.adds_up,
            "sizes": list(note.sizes),
            "new_weights": new,
        }

    def is_structure(self, x: Any, path: str) -> bool:
        """Whether x is only modules and parameters, or lists of them, that are named after it."""
        if isinstance(x, Value):
            return x.kind == "parameter" and self.names.get(x) == path
        if isinstance(x, Module):
            return self.module_paths.get(id(x)) == path
        if type(x) is list and x:
            return all(self.is_structure(item, f"{path}[{i}]") for i, item in enumerate(x))
        return False

    def write(self, x: Any) -> Json:
        if is_json(x):
            return x
        if isinstance(x, Module):
            return {"module": self.path_of(x)}
        if isinstance(x, Value) and x in self.names and x.kind in TRAINABLE:
            return {x.kind: self.names[x]}
        if isinstance(x, type) and x in kinds.NAMES:  # as in defaultdict(list)
            return {"type": kinds.NAMES[x]}
        if isinstance(x, Enum):
            self.classes[type(x).__name__] = type(x)
            return {"enum": [type(x).__name__, x.value if isinstance(x, Flag) else x.name]}
        if kinds.is_method_of_data(x):
            return {"method": [x.__name__, self.write(x.__self__)]}
        if not kinds.is_data(x):
            return {"own": "function" if callable(x) else type(x).__name__}
        if type(x) in kinds.KINDS and type(x).__hash__ is not None:  # it is immutable
            return self.content_of(x)
        return self.once(x)

    def once(self, x: Any) -> Json:
        """Write an object that can change, so that two names for it stay two names for one."""
        if id(x) in self.shared:
            if id(x) not in self.shared_places:
                place = self.shared_places[id(x)] = len(self.shared_entries)
                self.shared_entries.append(None)  # x may hold itself, so it needs its place first
                self.shared_entries[place] = self.content_of(x)
            return {"shared": self.shared_places[id(x)]}
        if id(x) in self.met:
            self.met_again.add(id(x))
            return None  # this writing will be thrown away
        self.met[id(x)] = x
        return self.content_of(x)

    def content_of(self, x: Any) -> Json:
        if type(x) is list:
            return list(x) if are_plain_numbers(x) else [self.write(item) for item in x]
        if type(x) is dict:
            return {"dict": [[self.write(key), self.write(item)] for key, item in x.items()]}
        if type(x) in kinds.NAMES:
            name = kinds.NAMES[type(x)]
            return {name: self.write(kinds.take_apart(name, x))}
        if isinstance(x, Value):
            return self.of_value(x)
        library_name = array_kind(x)
        if library_name is not None:
            return {library_name: self.write(ARRAY_KINDS[library_name].take_apart(x))}
        return {"object": self.of_object(x)}

    def of_value(self, v: Value) -> Json:
        """A Value that is none of the model's weights. A result is saved as its number."""
        if v.kind == "parameter":
            raise outside_the_model(self.path)
        return {"value" if v.kind == "input" else "constant": self.write(v.item())}

    def of_object(self, x: Any) -> Json:
        """A helper such as a scaler, or one of Python's containers in a class of the user's."""
        base = kinds.base_of(type(x))
        is_array = hasattr(type(x), "__array__")  # of another library, such as polars
        has_hidden_content = base is None and not is_only_attributes(type(x))
        if is_array or has_hidden_content:
            raise Unsavable(self.path, x)
        self.classes[type(x).__name__] = type(x)
        entry: Json = {"class": type(x).__name__, "attributes": {}}
        if base is not None:
            entry["base"] = base
            entry["content"] = self.write(kinds.take_apart(base, x))
        path = self.path
        for name, held in helpers_attributes(x).items():
            self.path = f"{path}.{name}"
            entry["attributes"][name] = self.write(held)
        self.path = path
        return entry

    def path_of(self, module: Module) -> str:
        if id(module) not in self.module_paths:  # a helper holds it
            path = f"{self.path}#{len(self.modules)}"
            self.module_paths[id(module)] = path
            self.modules.append((path, module))
        return self.module_paths[id(module)]


def helpers_attributes(helper: Any) -> dict[str, Any]:
    """A helper's attributes, without the note that an optimizer's `zero_grad()` keeps."""
    return {name: x for name, x in attributes(helper).items() if not isinstance(x, UpdateCheck)}


def is_json(x: Any) -> bool:
    if type(x) is float:
        return math.isfinite(x)
    if type(x) is int:
        return abs(x) < LARGEST_INT
    return x is None or type(x) in (bool, str)


def is_own(entry: Json) -> bool:
    """Whether an entry stands for something that the model must bring along itself."""
    return isinstance(entry, dict) and "own" in entry


def are_plain_numbers(items: Sequence[Any]) -> bool:
    """A quick test for a long list of floats, which then needs no call for each."""
    return set(map(type, items)) == {float} and math.isfinite(sum(items))


def is_only_attributes(kind: type) -> bool:
    """False for a class written in C, whose objects have content that is no attribute."""
    try:
        blank(kind)
    except TypeError:
        return False
    return True


def blank(kind: type) -> Any:
    """An object of this class with no attributes. None of the class's own code runs."""
    if issubclass(kind, SimpleNamespace):
        return SimpleNamespace.__new__(kind)
    return object.__new__(kind)


def is_ours(module: Module, attribute: str) -> bool:
    return attribute in OUR_ATTRIBUTES and isinstance(module, OUR_CLASSES)


def joined(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def outside_the_model(name: object) -> ValueError:
    return ValueError(
        f"cannot save {name}, which is not among the model's parameters. "
        "Store it in the model, or in an nn.Module that it holds"
    )
