"""Reading a file's "state" entry for a model. All data is made anew, and no object is changed.

A file holds no code. So a class, a function or a weight must come from the model that the file is
loaded into. Each entry is read beside what that model has in the same place, which is called `now`.
"""

from contextlib import suppress
from enum import Flag
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from engine import Value
from engine.functions import Values
from engine.plumbing.objects import DICTS, attributes
from nn.files import kinds
from nn.files.arrays import ARRAY_KINDS, array_kind
from nn.files.blueprint import Numbers, field, held_values
from nn.files.changes import Changes, set_attribute
from nn.files.writer import OUR_CLASSES, Json, Writer, blank, is_ours, is_own, joined
from nn.fitting.meaning import MEANINGS, UNKNOWN
from nn.fitting.notes import Note
from nn.module import TRAINABLE, Module
from nn.optimizers import SGD, Adam
from nn.training import History
from nn.weights import parts

# These classes are not the user's own code, so a model needs no object of them to be given one.
ALWAYS_KNOWN = {kind.__name__: kind for kind in (SimpleNamespace, Values, History, SGD, Adam)}
# What reading an entry may raise, if the file is damaged or is about another model.
DAMAGE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError)


class Reader:
    """`numbers` are those of the file's parameters and constants, by their names.

    A model that was just built from the file has no weights worth keeping: it `is_new`.
    """

    def __init__(
        self, model: Module, shared: list[Json], numbers: Numbers, is_new: bool = False
    ) -> None:
        self.model = model
        self.numbers = numbers
        self.is_new = is_new
        self.modules = parts.modules(model)
        self.waiting = list(self.modules)  # the paths of those whose entries are still to be read
        self.shared_entries = shared
        self.shared: dict[int, Any] = {}  # those that have been made, by their places
        self.new_weights: dict[str, Value] = {}
        self.may_make_weights = False  # in the attribute that is being read

    @cached_property
    def names(self) -> dict[Value, str]:
        return held_values(self.model)

    @cached_property
    def weights(self) -> dict[str, Value]:
        return {name: v for v, name in self.names.items()}

    @cached_property
    def classes(self) -> dict[str, type]:
        """Those of all the objects that the model holds, by their names."""
        writer = Writer(self.model, self.names, shared=set())
        with suppress(ValueError):  # what the model holds now need not be fit to save
            writer.state()
        return ALWAYS_KNOWN | writer.classes

    def changes(self, state: Json) -> Changes:
        """What would give the model this state. It refuses what the model has no place for."""
        changes = Changes()
        for path in self.waiting:  # the list grows if a helper holds a module
            if self.is_new and path not in state:
                continue  # it is just as it should be
            self.read_module(path, state.get(path), changes)
        for path in state:
            if path not in self.modules:
                raise ValueError(f"the module {path!r:.80} is only in the file")
        return changes

    def read_module(self, path: str, entry: Json, changes: Changes) -> None:
        module = self.modules[path]
        if entry is None:  # it was one of ours, with nothing to tell
            saved, is_same_class = {}, type(module) in OUR_CLASSES
        else:
            saved = field(entry, "attributes", dict)
            is_same_class = field(entry, "class", str) == type(module).__name__

        for name, item in saved.items():
            if not is_left_alone(module, name, item):
                x = self.read_attribute(module, path, name, item, is_same_class)
                changes.settings.append((module, name, x))

        # What the saved model lacked must go. But a model of another class may need what it has.
        for name, x in attributes(module).items():
            is_about_old_weights = name in ("_note", "input_columns")
            is_extra = is_same_class and name not in saved and is_added_data(module, name, x)
            if is_about_old_weights or is_extra:
                changes.removals.append((module, name))
        if entry is not None and "note" in entry:
            changes.settings.append((module, "_note", self.read_note(entry["note"], module)))

    def read_attribute(
        self, module: Module, path: str, name: str, entry: Json, is_same_class: bool
    ) -> Any:
        now = attribute_or_default(module, name)
        # A call may leave Values behind, such as a dropout mask, which a new model lacks. But where
        # the model has weights, or is of another class, more of them mean another design.
        has_weights = any(v.kind in TRAINABLE for v in parts.values(now))
        self.may_make_weights = is_same_class and not has_weights
        try:
            new = self.read(entry, now)
            if is_function(attributes(module).get(name)) and not (new is None or callable(new)):
                raise ValueError("the model has a function there, and the file has data")
            return new
        except DAMAGE as error:
            attribute = joined(path, name)
            raise ValueError(f"{attribute!r:.80} does not fit the model: {error}") from None

    def read_note(self, entry: Json, module: Module) -> Note:
        meaning = field(entry, "meaning", str)
        if meaning not in (*MEANINGS, UNKNOWN):
            raise ValueError(f'a note\'s "meaning" must be one of {MEANINGS}, got {meaning!r:.60}')
        weights = {*module.parameters(), *self.new_weights.values()}
        for name in field(entry, "new_weights", list):
            weights.discard(self.weights.get(str(name)))
        return Note(meaning, weights, read_sizes(entry, "sizes"), field(entry, "adds_up", bool))

    def read(self, entry: Json, now: Any, place: int | None = None) -> Any:
        """The object for an entry. `place` is the entry's own, if it is a shared one."""
        if type(entry) is list:
            return self.read_list(entry, now, place)
        if type(entry) is not dict:
            return entry
        [(kind, content)] = entry.items()
        match kind:
            case "shared":
                if content not in self.shared:
                    self.shared[content] = self.read(self.shared_entries[content], now, content)
                return self.shared[content]
            case "dict":
                return self.read_dict(content, now, place)
            case "object":
                return self.read_object(content, now, place)
            case "own":
                if kinds.is_data(now):
                    raise no_place(f"a {content}")
                return now
            case "method":
                name, owner = content
                if not kinds.is_method_of_data(now) or now.__name__ != name:
                    raise no_place(f"the method {name!r:.60}")
                return kinds.rebound(now, self.read(owner, now.__self__))
            case "module":
                return self.module_at(content, now)
            case "parameter" | "input":
                return self.weight_named(content, kind)
            case "value":
                return Value(self.read(content, None))
            case "constant":
                return self.read_constant(content, now)
            case "enum":
                class_name, member = content
                enum: Any = self.class_named(class_name, now)
                return enum(member) if issubclass(enum, Flag) else enum[member]
            case "type":
                return kinds.TYPES[content]
        if kind in ARRAY_KINDS:
            inside = ARRAY_KINDS[kind].take_apart(now) if holds_objects(now, kind) else None
            return ARRAY_KINDS[kind].make(self.read(content, inside))
        return self.read_kind(kind, kinds.TYPES[kind], content, now, place)

    def read_constant(self, content: Json, now: Any) -> Value:
        """A frozen layer may be loaded into one that trains, which then keeps its weights.

        But a weight that is due to get another number only stood in this place for now, as a
        network's first state does.
        """
        number = self.read(content, None)
        is_weight = isinstance(now, Value) and now.kind in TRAINABLE and now in self.names
        if is_weight and self.numbers.get(self.names[now]) == number:
            return now  # type: ignore[no-any-return]
        return Value(number, kind="constant")

    def read_list(self, entries: list[Json], now: Any, place: int | None) -> list[Any]:
        made: list[Any] = self.remembered([], place)
        if set(map(type, entries)).isdisjoint([list, dict]):  # there is nothing inside to read
            made += entries
            return made
        is_alike = isinstance(now, (list, tuple)) and len(now) == len(entries)
        for i, entry in enumerate(entries):
            made.append(self.read(entry, now[i] if is_alike else None))
        if place is None and type(now) is list and are_same_weights(made, now):
            return now  # another layer may share this very list
        return made

    def read_dict(self, pairs: list[Json], now: Any, place: int | None) -> dict[Any, Any]:
        made: dict[Any, Any] = self.remembered({}, place)
        held = now if isinstance(now, DICTS) else {}
        # A key may be something that only the model has, such as a function, so it goes by place.
        keys_now = list(held) if len(held) == len(pairs) else [None] * len(pairs)
        for (key_entry, entry), key_now in zip(pairs, keys_now, strict=True):
            key = self.read(key_entry, key_now)
            made[key] = self.read(entry, held.get(key))
        return made

    def read_kind(self, base: str, kind: Any, content: Json, now: Any, place: int | None) -> Any:
        """An object of the class `kind`, which is or inherits from `kinds.TYPES[base]`."""
        base_type: Any = kinds.TYPES[base]
        inside = kinds.take_apart(base, now) if isinstance(now, base_type) else None
        if base in kinds.CONTAINERS:
            made = self.remembered(base_type.__new__(kind), place)
            kinds.CONTAINERS[base].fill(made, self.read(content, inside))
            return made
        made = kinds.KINDS[base_type].make(self.read(content, inside))
        return made if kind is base_type else base_type.__new__(kind, made)

    def read_object(self, entry: Json, now: Any, place: int | None) -> Any:
        kind = self.class_named(entry["class"], now)
        if "base" in entry:
            made = self.read_kind(entry["base"], kind, entry["content"], now, place)
        else:
            made = blank(kind)
        self.remembered(made, place)

        if type(now) is kind:
            self.fill_beside(made, entry["attributes"], now)
        else:
            for name, item in entry["attributes"].items():
                set_attribute(made, name, self.read(item, None))
        return made

    def fill_beside(self, made: Any, entries: Json, now: Any) -> None:
        """Give a new helper the file's data, and the code and tools of the helper it replaces."""
        held = attributes(now)
        for name, item in entries.items():
            if not is_left_alone(now, name, item):
                set_attribute(made, name, self.read(item, attribute_or_default(now, name)))
            elif name in held:
                set_attribute(made, name, held[name])
        for name, x in held.items():
            if name not in entries and not kinds.is_data(x):
                set_attribute(made, name, x)

    def remembered(self, made: Any, place: int | None) -> Any:
        """Note a shared object before it is filled, since its content may lead back to it."""
        if place is not None:
            self.shared[place] = made
        return made

    def class_named(self, name: str, now: Any) -> type:
        if type(now).__name__ == name and now is not None:
            return type(now)
        if name not in self.classes:
            raise no_place(f"a {name}")
        return self.classes[name]

    def module_at(self, path: str, now: Any) -> Module:
        if path not in self.modules:
            is_in_a_helper = isinstance(now, Module) and "#" in path
            if not is_in_a_helper:
                raise no_place(f"the module {path!r:.80}")
            self.modules[path] = now
            self.waiting.append(path)
        module: Module = self.modules[path]
        return module

    def weight_named(self, name: str, kind: str) -> Value:
        weight = self.weights.get(name)
        if weight is not None and (weight.kind in TRAINABLE or kind == "parameter"):
            return weight
        if name not in self.new_weights:
            if kind == "parameter" or not self.may_make_weights:
                raise ValueError(f"{name!r:.80} is only in the file")
            self.new_weights[name] = Value(self.numbers[name])
        return self.new_weights[name]


def read_sizes(holder: Json, name: str) -> list[int]:
    sizes: list[int] = field(holder, name, list)
    if len(sizes) not in (0, 2):
        raise ValueError(f'"{name}" must be empty or have two numbers, got {sizes!r:.60}')
    return sizes


def is_left_alone(holder: Any, name: str, entry: Json) -> bool:
    """Whether a module or a helper keeps what it has under this name, if it has anything.

    A saved function is the exception, where the holder has nothing, or has data such as
    `transform = None`: it would then quietly do without the function. So that entry is read, and
    refused.
    """
    if entry != {"own": "function"}:
        return is_own(entry)
    return not kinds.is_data(attribute_or_default(holder, name))


def is_added_data(module: Module, name: str, x: Any) -> bool:
    """Whether an attribute is data, and none of those that gradwalk itself keeps."""
    return kinds.is_data(x) and name not in parts.BOOKKEEPING and not is_ours(module, name)


def is_function(x: Any) -> bool:
    return callable(x) and not kinds.is_data(x)


def attribute_or_default(holder: Any, name: str) -> Any:
    return attributes(holder).get(name, getattr(type(holder), name, None))


def holds_objects(x: Any, kind: str) -> bool:
    """Whether x is an array of Python objects. Only those can hold what a file does not."""
    return kind == "ndarray" and array_kind(x) == kind and x.dtype == "object"


def are_same_weights(new: list[Any], old: list[Any]) -> bool:
    if len(new) != len(old):
        return False
    return all(a is b and isinstance(a, (Value, Module)) for a, b in zip(new, old, strict=True))


def no_place(what: str) -> ValueError:
    return ValueError(
        f"the file has {what} there, and the model has none. A file holds no code, so make a "
        "model that has one, and call load(path, into=model)"
    )
