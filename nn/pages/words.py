"""The words that a page shows in place of class numbers and token numbers."""

from collections.abc import Iterable, Mapping

from engine.plumbing.shapes import flat
from engine.view import printable
from nn.pages.data import Data


class Words:
    """`classes[k]` names class k, and `tokens[n]` names the number n in a row of X."""

    def __init__(self, classes: object, tokens: object, datasets: list[Data]) -> None:
        self.classes = checked_words("classes", classes)
        self.tokens = checked_words("tokens", tokens)
        if self.tokens:
            for data in datasets:
                self.check_tokens(data)

    def check_tokens(self, data: Data) -> None:
        """Every number in every row must have a word."""
        count = len(self.tokens)
        for place, (x, _target) in data.placed_rows():
            strays = [n for n in flat(x) if not 0 <= n < count or n % 1 != 0]
            if strays:
                raise ValueError(
                    f"{place} holds {strays[0]:.12g}, which is no token: tokens has "
                    f"words for the whole numbers from 0 to {count - 1}"
                )

    def check_classes(self, count: int) -> None:
        """`count` is how many classes a model tells apart, which is 0 in a regression."""
        if not self.classes or len(self.classes) == count:
            return
        if count == 0:
            raise ValueError(
                "classes names class numbers, but with this loss and these targets the model "
                "does not choose a class. For a regression, leave classes out"
            )
        raise ValueError(
            f"classes needs a word for each of the model's {count} classes, got {len(self.classes)}"
        )

    def as_json(self) -> dict[str, list[str]]:
        """A `Words` of `web/types.js`."""
        return {"classes": self.classes, "tokens": self.tokens}


def checked_words(argument: str, words: object) -> list[str]:
    """The words as text that can be seen, or an empty list if none were given."""
    if words is None:
        return []
    # A word's place is its number, so a set or a dict could put the wrong word on a number.
    if isinstance(words, (str, bytes, Mapping, set, frozenset)) or not isinstance(words, Iterable):
        raise TypeError(
            f"{argument} must be a list of words in the order of their numbers, such as "
            f"['cat', 'dog'], got {words!r:.60}"
        )
    texts = [str(word) for word in words]
    if not texts:
        raise ValueError(f"{argument} is empty; give a word for each number, or leave it out")
    # A space is a token in a model of letters, and it can be seen only between quotes.
    return [printable(text) or printable(repr(text)) for text in texts]
