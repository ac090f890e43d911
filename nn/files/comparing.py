"""Whether data that was read back is the same as the original, in its type and in its content."""

from collections import deque
from collections.abc import Iterable
from typing import Any

from engine import Value
from engine.plumbing.objects import DICTS, home
from nn.files import arrays, kinds
from nn.files.writer import helpers_attributes, is_only_attributes

SETTINGS = ("maxlen", "default_factory")  # what a deque and a defaultdict have besides their items


class Comparison:
    """It remembers the pairs that it has begun on, since data may lead back to itself."""

    def __init__(self) -> None:
        self.begun: dict[tuple[int, int], object] = {}

    def same(self, old: Any, new: Any) -> bool:
        if old is new:
            return True
        if isinstance(old, Value):  # a result is meant to come back as a constant
            return isinstance(new, Value) and self.same(old.item(), new.item())
        if type(old) is not type(new):
            return False
        if type(old) in (str, int):
            return bool(old == new)
        if type(old) is float:
            return repr(old) == repr(new)  # so nan is nan, and -0.0 is not 0.0
        if (id(old), id(new)) in self.begun:
            return True
        self.begun[id(old), id(new)] = old, new  # kept alive, so that no id is used again

        if kinds.is_method_of_data(old):
            return self.same(old.__self__, new.__self__)
        if arrays.array_kind(old) in ("ndarray", "numpy number"):
            return self.same_array(old, new)
        if home(type(old)) == "pandas":
            return same_in_pandas(old, new)
        return self.same_content(old, new) and self.same_attributes(old, new)

    def same_content(self, old: Any, new: Any) -> bool:
        if isinstance(old, (set, frozenset)):
            return self.all_same(kinds.in_order(old), kinds.in_order(new))
        if isinstance(old, (list, tuple, deque, *DICTS)):
            if not self.all_same(settings_of(old), settings_of(new)):
                return False
            if isinstance(old, DICTS) and not self.all_same(old.values(), new.values()):
                return False
            return self.all_same(old, new)
        return is_only_attributes(type(old)) or repr(old) == repr(new)

    def same_attributes(self, old: Any, new: Any) -> bool:
        ours, theirs = helpers_attributes(old), helpers_attributes(new)
        return ours.keys() == theirs.keys() and all(self.same(ours[n], theirs[n]) for n in ours)

    def all_same(self, old: Iterable[Any], new: Iterable[Any]) -> bool:
        olds, news = list(old), list(new)
        if set(map(type, olds)) == set(map(type, news)) == {float} and olds == news:
            return True  # the quick way through a long list of floats
        return len(olds) == len(news) and all(map(self.same, olds, news))

    def same_array(self, old: Any, new: Any) -> bool:
        if old.dtype != new.dtype or old.shape != new.shape:
            return False
        if old.dtype.kind in "biu":
            return bool((old == new).all())
        return self.all_same(old.ravel().tolist(), new.ravel().tolist())


def settings_of(container: Any) -> list[Any]:
    return [getattr(container, name) for name in SETTINGS if hasattr(type(container), name)]


def same_in_pandas(old: Any, new: Any) -> bool:
    pandas = arrays.pandas()
    try:
        if isinstance(old, pandas.DataFrame):
            pandas.testing.assert_frame_equal(old, new, check_exact=True)
        elif isinstance(old, pandas.Series):
            pandas.testing.assert_series_equal(old, new, check_exact=True)
        elif isinstance(old, pandas.Index):
            pandas.testing.assert_index_equal(old, new, exact=True)
        elif isinstance(old, pandas.api.extensions.ExtensionArray):
            pandas.testing.assert_extension_array_equal(old, new, check_exact=True)
    except AssertionError:
        return False
    return repr(old) == repr(new) and getattr(old, "attrs", None) == getattr(new, "attrs", None)
