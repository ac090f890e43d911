"""`Artist`: which numbers a picture shows, and to how many digits."""

import math
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple, get_args

from engine.ops import times
from engine.order import birth
from engine.plumbing.floats import differ
from engine.tape.placeholders import forward
from engine.value import Value
from engine.view.network import lacks_bias
from engine.view.probabilities import probabilities
from engine.view.scene import STALE, Scene
from engine.view.writing import EXACT, enough_digits, formula, number

Direction = Literal["LR", "RL", "TB", "BT"]
Blank = Literal["grads", "all"] | None

MOST_LEFT_OVER = 3  # A caption lists no more left-over gradients than this.
LONGEST_WORD = 16  # characters of a class's word that stand beside its logit


class Link(NamedTuple):
    """One edge of a network: a weight, what it multiplies, and the sum that this goes into."""

    weight: Value
    source: Value | None  # A bias has none.
    z: Value


@dataclass
class Chance:
    """What a picture says beside one logit of a cross-entropy."""

    class_name: str  # its word, or else its number
    probability: str  # It is empty where the student is to work it out.
    is_target: bool
    is_predicted: bool


@dataclass
class Artist:
    """Every number in a picture comes from here, whether it is written or shown as a colour.

    So this is the one place that has to keep the answers out of a blank picture.
    """

    scene: Scene
    direction: Direction
    digits: int
    grads: bool = True
    local_grads: bool = False
    blank: Blank = None
    by_hand: bool = False  # whether to show each `grad` as it is, and leave those of 0 empty
    classes: Sequence[str] = ()  # a word for each class number
    tokens: Mapping[Value, str] = field(default_factory=dict)  # the word that an input stands for

    def __post_init__(self) -> None:
        check_options(self.direction, self.digits, self.blank, len(self.scene.roots))
        self.names = self.scene.names
        self.now = self.scene.now
        if len(self.scene.roots) > 1:
            self.grads = False  # A gradient is the gradient of one root.

        # `prepare` fills in the rest.
        self.largest_grad = 0.0  # the size of gradient that gets the deepest colour
        self.left_over: dict[Value, float] = {}  # each `grad` that is not the gradient shown
        self.chances: dict[Value, Chance] = {}  # one for each logit
        self.more_digits: dict[Value, int] = {}

    def prepare(self, shown: Iterable[Value], checkable: Iterable[Value]) -> None:
        """Fit the colours to the `shown` values, and the digits to the `checkable` ones.

        A result is checkable if its inputs are written too, so that a reader can work it out.
        """
        with_grads = [node for node in sorted(set(shown), key=birth) if self.has_grad(node)]
        # The root's gradient is always 1, so it would say nothing about the scale of the others.
        inner = [node for node in with_grads if node not in self.scene.roots]
        self.largest_grad = largest_finite(self.gradient(node) for node in inner)
        for node in with_grads:
            if node.grad != 0 and differ(node.grad, self.gradient(node)):
                self.left_over[node] = node.grad

        # The newest comes first, since the digits of a result decide those of its inputs.
        for node in sorted(checkable, key=birth, reverse=True):
            if node.op is None:
                continue
            numbers = [self.now[input].data for input in node.inputs]
            self.find_chances(node, numbers)
            needed = enough_digits(partial(forward, node.op), numbers, self.digits_of(node))
            for input in node.inputs:
                self.more_digits[input] = max(needed, self.digits_of(input))

    def find_chances(self, node: Value, numbers: list[float]) -> None:
        """If this is a cross-entropy, whose inputs hold `numbers`, give each logit a `Chance`."""
        by_class = probabilities(node.op, *numbers)
        if not by_class:
            return
        logits = node.inputs[:-1]
        target = numbers[-1]
        predicted = by_class.index(max(by_class))
        is_shown = self.blank != "all"
        first_class = 1 if len(logits) == 1 else 0  # A lone logit is that of class 1.
        for k, logit in enumerate(logits, start=first_class):
            self.chances[logit] = Chance(
                class_name=self.class_name(k),
                probability=number(by_class[k], self.digits) if is_shown else "",
                is_target=k == target,
                is_predicted=is_shown and k == predicted,
            )

    def class_name(self, k: int) -> str:
        if k >= len(self.classes):
            return str(k)
        word = self.classes[k]
        return word if len(word) <= LONGEST_WORD else word[: LONGEST_WORD - 1] + "…"

    def has_grad(self, node: Value) -> bool:
        return self.grads and node.kind != "constant"

    def gradient(self, node: Value) -> float:
        return node.grad if self.by_hand else self.now[node].grad

    def strength(self, node: Value) -> float:
        """The number that a colour or a width stands for."""
        if self.blank:
            return 0.0
        if self.grads:
            return self.gradient(node)
        return self.now[node].data

    def share_strength(self, link: Link) -> float:
        """What one edge adds to its weight's gradient: ∂root/∂z times the weight's input."""
        if self.is_withheld(link.weight):
            return 0.0
        local = 1.0 if link.source is None else self.now[link.source].data
        return float(times(self.gradient(link.z), local))

    def share(self, link: Link) -> str:
        """The same in writing, or "" if it is left blank."""
        if self.is_withheld(link.weight) or self.is_withheld(link.z):
            return ""
        return number(self.share_strength(link), self.digits)

    def is_withheld(self, node: Value) -> bool:
        """Whether a node's gradient is for the student to work out."""
        not_set_yet = self.by_hand and node.grad == 0
        return self.blank is not None or not_set_yet

    def digits_of(self, node: Value) -> int:
        return self.more_digits.get(node, self.digits)

    def data(self, node: Value) -> str:
        """The node's number in writing, or "" if it is left blank."""
        if self.blank == "all" and node.op is not None:
            return ""
        return number(self.now[node].data, self.digits_of(node))

    def grad(self, node: Value) -> str:
        """The same for its gradient. A * points to the caption, which says what `grad` holds."""
        if self.is_withheld(node):
            return ""
        text = number(self.gradient(node), self.digits)
        return f"{text}*" if node in self.left_over else text

    def local_grad(self, node: Value, place: int) -> str:
        """The same for its local derivative with respect to `node.inputs[place]`."""
        if self.blank:
            return ""
        return number(self.now[node].local_grads[place], self.digits)

    def symbol(self, node: Value) -> str:
        return self.scene.symbol(node, self.digits_of(node))

    def equation(self, leaf: Value) -> str:
        """A leaf as "w = 0.5", or just its number if it has no name."""
        if leaf in self.names:
            return f"{self.names[leaf]} = {self.data(leaf)}"
        return self.data(leaf)

    def formula(self, node: Value, inside: Container[Value] = ()) -> str:
        """A leaf's kind, or a result's formula with the results `inside` it written in place."""
        if node.op is None:
            return node.kind
        inputs = []
        for input in node.inputs:
            if input.op is not None and input in inside:
                inputs.append(f"({self.formula(input, inside)})")
            else:
                inputs.append(self.symbol(input))
        text = formula(node.op, inputs)
        return text.removesuffix(" + 0") if lacks_bias(node) else text

    def notes(self) -> list[str]:
        """What a reader must be told for the numbers to make sense."""
        notes = []
        if self.scene.stale:
            notes.append(STALE)
        if self.blank:
            return notes  # The other notes would give answers away.
        blow_up = self.scene.blow_up(backward=self.grads and not self.by_hand)
        if blow_up:
            notes.append(blow_up)
        if self.left_over:
            notes.append(self.left_over_note())
        return notes

    def left_over_note(self) -> str:
        listed = []
        for node, grad in list(self.left_over.items())[:MOST_LEFT_OVER]:
            listed.append(f"{self.names[node]} {number(grad, self.digits)}")
        unlisted = len(self.left_over) - len(listed)
        if unlisted > 0:
            listed.append(f"and {unlisted:,} more")
        return f"* This pass's gradient. Left over in .grad: {', '.join(listed)}."


def check_options(direction: str, digits: object, blank: Blank, root_count: int) -> None:
    if direction not in get_args(Direction):
        raise ValueError(f"direction must be one of {get_args(Direction)}, got {direction!r}")
    if not isinstance(digits, int) or not 1 <= digits <= EXACT:
        raise ValueError(f"digits must be a whole number from 1 to {EXACT}, got {digits!r}")
    if blank not in (None, "grads", "all"):
        raise ValueError(f"blank must be None, 'grads' or 'all', got {blank!r}")
    if blank == "grads" and root_count > 1:
        raise ValueError(f"blank='grads' needs one root to differentiate, got {root_count}")


def largest_finite(numbers: Iterable[float]) -> float:
    """The largest |x| that is neither inf nor nan, or 0 if there is none."""
    return max((abs(x) for x in numbers if math.isfinite(x)), default=0.0)
