"""Run a function on Values whose numbers it cannot see.

Such a Value has a `Hidden` as its `data`. An operation on it makes a node as usual, but computes
nothing, and any look at the number is refused. So the graph that comes out did not depend on
the numbers, and is right for all of them.
"""

import itertools
import math
import threading
import traceback
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from engine import ops
from engine.operation import Op
from engine.order import birth, results_in_order
from engine.plumbing.coercion import Unknown, unwrapped
from engine.plumbing.errors import restoring
from engine.value import Value, as_value, as_values

ENGINE = Path(__file__).parent.parent

CHOOSING = (
    "A replay repeats only the operations: choose with maximum, minimum, relu, step or pick, "
    "write v.detach() for v.data, and use grad for a derivative"
)
CONVERTING = (
    "While it is recorded its inputs are Values already: leave out Value(), and use engine.math"
)


class ReplayError(ValueError):
    """The function cannot be replayed faithfully. The message says why, and what to do."""


def refusal(cause: str, remedy: str) -> ReplayError:
    return ReplayError(f"cannot replay this function: {cause}. {remedy}, or run it in plain Python")


class Look(TypeError):
    """The function tried to see a hidden number. The arguments are a cause and a remedy."""


class Hidden(Unknown):
    """The `data`, `grad` and `local_grads` of every varying Value in one call."""

    hides_grads = True

    def __init__(self, parameters: Sequence[Any] = ()) -> None:
        self.parameters = parameters
        self.numbers: list[float] = []  # what the parameters held before the call
        self.known: dict[int, float] = {}  # the same by birth, if another thread needs them
        self.nodes: list[Value] = []  # the results that the call made, in order
        self.looks: list[Look] = []
        self.thread: int | None = None  # the one that is being watched, during the call

    def call(self, f: Callable[..., Any], arguments: Sequence[Any]) -> tuple[Value, ...]:
        """The outputs of f(*arguments), with the parameters hidden meanwhile."""
        graded = self.parameters if self.hides_grads else ()
        try:
            with restoring(self.parameters, graded) as self.numbers:
                self.thread, self.nodes, self.known = threading.get_ident(), [], {}
                for p in self.parameters:
                    p.data = self
                for p in graded:
                    p.grad = self
                outputs = outputs_of(f(*arguments))
                for node in itertools.chain(self.parameters, self.nodes):
                    if node.data is not self:
                        raise Look("it sets the .data of a Value that varies", CHOOSING)
                if any(p.grad is not self for p in graded):
                    raise Look("it sets the .grad of a Value that varies", CHOOSING)
            if self.looks:  # the function caught the error, and went on
                raise self.looks[0]
        except Exception as error:
            raise explained(self.looks[0] if self.looks else error) from error
        finally:
            self.thread, self.looks = None, []
        return outputs

    def node(self, op: Op | None = None, inputs: tuple[Value, ...] = ()) -> Value:
        node: Any = Traced(0.0, kind="result" if inputs else "input")
        node.data = node.grad = self
        node.op, node.operands, node.operand_locals = op, inputs, self if inputs else ()
        node.used = False
        return node  # type: ignore[no-any-return]

    def result(self, op: Op, operands: tuple[Value | float, ...]) -> Value:
        inputs = as_values(operands)
        if self.thread != threading.get_ident():  # another thread may use the weights meanwhile
            self.known = self.known or dict(
                zip(map(birth, self.parameters), self.numbers, strict=True)
            )
            numbers = [self.known.get(input.born, input.data) for input in inputs]
            if not any(isinstance(number, Unknown) for number in numbers):
                return op.result(inputs, list(map(float, numbers)))
        self.nodes.append(node := self.node(op, inputs))
        return node

    def reveal(self, leaves: Sequence[Value], row: Sequence[float]) -> None:
        """Turn the nodes into constants, so that a model which holds some can still be used."""
        numbers = dict(zip(map(birth, leaves), row, strict=True))
        for node in (*leaves, *results_in_order(self.nodes)):
            if type(node) is Traced and node.data is self:
                node.data = float(numbers.get(node.born, math.nan))
                with suppress(Exception):
                    if node.op:
                        node.data = forward(node.op, [v.item() for v in node.inputs])
                node.op, node.operands, node.operand_locals = None, (), ()
                node.grad, node.kind = 0.0, "constant"

    def row(self, rows: Sequence[Any], index: Value) -> list[Value]:
        return [ops.PICK(*column, index) for column in zip(*rows, strict=True)]

    def refuse(self, *_: object) -> NoReturn:
        raise Look("it uses the .data, .grad or .local_grads of a Value that varies", CHOOSING)

    def decide(self, *_: object) -> NoReturn:
        self.note(Look("it branches on a Value that varies, or reads its .data", CHOOSING))

    def note(self, look: Look) -> NoReturn:
        """Raise, and remember: a function that caught the error would still be refused."""
        if self.thread == threading.get_ident():
            self.looks.append(look)
        raise look

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = refuse
    __rtruediv__ = __pow__ = __rpow__ = __neg__ = __abs__ = __getitem__ = refuse
    __float__ = __bool__ = __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = decide
    __format__ = __str__ = decide


class Traced(Value):
    """A Value that varies. In plain Python it may be a bare number, so it has more to refuse."""

    __slots__ = ()
    data: Any

    def __eq__(self, other: object) -> bool:
        if self is not other and getattr(self.data, "thread", None):
            self.data.decide()
        return self is other

    def __hash__(self) -> int:
        if getattr(self.data, "thread", None):
            self.data.note(Look("it looks up a Value that varies in a set or dict", CHOOSING))
        return object.__hash__(self)

    def __repr__(self) -> str:
        return "Value(being recorded)" if isinstance(self.data, Hidden) else super().__repr__()


def explained(error: Exception) -> ReplayError:
    if isinstance(error, ReplayError):
        return error
    lines = traceback.extract_tb(error.__traceback__)
    users = [line for line in lines if not Path(line.filename).is_relative_to(ENGINE)]
    where = f" (in {users[-1].name}, line {users[-1].lineno})" if users else ""
    if isinstance(error, Look):
        return refusal(error.args[0] + where, error.args[1])
    said = f"{type(error).__name__}: {error}".replace(Traced.__name__, "Value")
    return refusal(f"it works on numbers but fails on Values{where} with {said}", CONVERTING)


def forward(op: Op, inputs: Sequence[Any]) -> Any:
    """The operation's forward rule, on one item for each of a node's inputs."""
    return unwrapped(op.forward(*op.arguments(inputs)))  # or a float32 would spread


def outputs_of(result: Any) -> tuple[Value, ...]:
    return as_values(result) if isinstance(result, Iterable) else (as_value(result),)
