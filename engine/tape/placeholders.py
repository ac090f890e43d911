"""Run a function on placeholders: Values whose numbers it cannot see.

A placeholder is a `Traced` Value, with a `Hidden` as its `data`. An operation on it makes a node
as usual, but computes nothing, and any look at the number is refused. So the graph that comes out
did not depend on the numbers, and is right for all of them.

>>> hidden = Hidden()
>>> [y] = hidden.call(lambda x: x * x + 1, [hidden.node()])
>>> y, y.op
(Value(being recorded), Op('add'))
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
from engine.order import results_in_order
from engine.plumbing.coercion import Unknown, unwrapped
from engine.plumbing.errors import restoring
from engine.value import Value, as_value, as_values

ENGINE_FOLDER = Path(__file__).parent.parent

HOW_TO_CHOOSE = (
    "A replay repeats only the operations: choose with maximum, minimum, relu, step or pick, "
    "write v.detach() for v.data, and use grad for a derivative"
)
HOW_TO_CONVERT = (
    "While it is recorded its inputs are Values already: leave out Value(), and use engine.math"
)


class Hidden(Unknown):
    """The `data`, `grad` and `local_grads` of every Value that varies in one call.

    Those are the function's inputs, its `parameters`, and whatever is computed from them.
    """

    def __init__(self, parameters: Sequence[Any] = ()) -> None:
        self.parameters = parameters
        self.hides_grads = True  # whether the parameters' grads are hidden along with their data
        self.numbers: list[float] = []  # what the parameters held before the call
        self.numbers_by_birth: dict[int, float] = {}  # the same, once another thread needs them
        self.nodes: list[Value] = []  # the results that the call made, in order
        self.looks: list[Look] = []  # the errors raised in the call, even if they were caught
        self.thread: int | None = None  # the thread that makes the call, for as long as it lasts

    def call(self, f: Callable[..., Any], arguments: Sequence[Any]) -> tuple[Value, ...]:
        """The outputs of f(*arguments), with the parameters hidden meanwhile."""
        graded = self.parameters if self.hides_grads else ()
        try:
            with restoring(self.parameters, graded) as numbers:
                self.begin(numbers, graded)
                outputs = outputs_of(f(*arguments))
                self.check_still_hidden(graded)
            if self.looks:  # the function caught the error, and went on
                raise self.looks[0]
        except Exception as error:
            if self.looks:  # the first look is the cause of whatever went wrong after it
                raise as_replay_error(self.looks[0]) from error
            raise as_replay_error(error) from error
        finally:
            self.thread = None
            self.looks = []
        return outputs

    def begin(self, numbers: list[float], graded: Sequence[Any]) -> None:
        """Forget any earlier call. Hide the parameters' `numbers`, and the grads of `graded`."""
        self.numbers = numbers
        self.numbers_by_birth = {}
        self.nodes = []
        self.thread = threading.get_ident()
        for p in self.parameters:
            p.data = self
        for p in graded:
            p.grad = self

    def check_still_hidden(self, graded: Sequence[Any]) -> None:
        """Nothing stops an assignment such as `w.data = 0`, so we look for one afterwards."""
        for node in itertools.chain(self.parameters, self.nodes):
            if node.data is not self:
                raise Look("it sets the .data of a Value that varies")
        for p in graded:
            if p.grad is not self:
                raise Look("it sets the .grad of a Value that varies")

    def node(self, op: Op | None = None, inputs: tuple[Value, ...] = ()) -> Value:
        """A new placeholder: the result of `op` on `inputs`, or without those a leaf."""
        node = Traced(0.0)
        node.data = self
        node.grad = self
        node.op = op
        node.used = False
        if inputs:
            node.kind = "result"
            node.operands = inputs
            node.operand_locals = self
        return node

    def result(self, op: Op, operands: tuple[Value | float, ...]) -> Value:
        """An `Op` calls this in place of its own rules, when one of its inputs is hidden."""
        inputs = as_values(operands)
        if self.thread != threading.get_ident():  # another thread may use the weights meanwhile
            numbers = self.true_numbers(inputs)
            if not any(isinstance(number, Unknown) for number in numbers):
                return op.result(inputs, [float(number) for number in numbers])
        node = self.node(op, inputs)
        self.nodes.append(node)
        return node

    def true_numbers(self, values: Sequence[Value]) -> list[float]:
        """The `data` of each Value or, for a parameter, what it held before it was hidden."""
        if not self.numbers_by_birth:
            pairs = zip(self.parameters, self.numbers, strict=True)
            self.numbers_by_birth = {p.born: number for p, number in pairs}
        return [self.numbers_by_birth.get(value.born, value.data) for value in values]

    def row(self, rows: Sequence[Any], index: Value) -> list[Value]:
        """`rows[index]` for a hidden index, which takes a `pick` from each column."""
        return [ops.PICK(*column, index) for column in zip(*rows, strict=True)]

    def take_nodes(self) -> list[Value]:
        """Hand over the nodes of the last call, and forget them.

        Each of them points back at this object. To keep them here would make a reference cycle,
        and then a graph that is dropped would not be freed at once.
        """
        nodes = self.nodes
        self.nodes = []
        return nodes

    def reveal(self, leaves: Sequence[Value], row: Sequence[float]) -> None:
        """Turn the nodes into constants, so that a model which holds some can still be used.

        The leaves get the numbers in `row`, and the results are computed from those.
        """
        given = {leaf.born: number for leaf, number in zip(leaves, row, strict=True)}
        for node in (*leaves, *results_in_order(self.nodes)):
            if type(node) is Traced and node.data is self:
                node.data = float(given.get(node.born, math.nan))
                if node.op is not None:
                    with suppress(Exception):  # a result that cannot be computed stays nan
                        node.data = forward(node.op, [input.item() for input in node.inputs])
                node.become_constant()

    def refuse(self, *_: object) -> NoReturn:
        raise Look("it uses the .data, .grad or .local_grads of a Value that varies")

    def refuse_branch(self, *_: object) -> NoReturn:
        self.raise_and_remember("it branches on a Value that varies, or reads its .data")

    def raise_and_remember(self, cause: str) -> NoReturn:
        """The error is remembered so that a function which catches it is still refused."""
        if self.thread != threading.get_ident():
            raise Look(cause)
        # An error keeps its frames alive, so in a local variable it would make a reference cycle.
        self.looks.append(Look(cause))
        raise self.looks[-1]

    # These are all the ways in which Python could compute with a number, or tell what it is.
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = refuse
    __rtruediv__ = __pow__ = __rpow__ = __neg__ = __abs__ = __getitem__ = refuse
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = refuse_branch
    __float__ = __bool__ = __format__ = __str__ = refuse_branch


class Traced(Value):
    """A Value that varies.

    In plain Python it may be a bare number, for which `==` and `hash` go by the number. So
    it refuses those too, while the call lasts.
    """

    __slots__ = ()
    # These three hold a `Hidden`, where any other Value has floats.
    data: Any
    grad: Any
    operand_locals: Any

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        if self.is_being_recorded():
            self.data.refuse_branch()
        return False

    def __hash__(self) -> int:
        if self.is_being_recorded():
            self.data.raise_and_remember("it looks up a Value that varies in a set or dict")
        return object.__hash__(self)

    def __repr__(self) -> str:
        if isinstance(self.data, Hidden):
            return "Value(being recorded)"
        return super().__repr__()

    def is_being_recorded(self) -> bool:
        return isinstance(self.data, Hidden) and self.data.thread is not None

    def become_constant(self) -> None:
        self.kind = "constant"
        self.grad = 0.0
        self.op = None
        self.operands = ()
        self.operand_locals = ()


class ReplayError(ValueError):
    """The function cannot be replayed faithfully. The message says why, and what to do."""


class Look(TypeError):
    """The function tried to see a hidden number. `Hidden.call` makes a ReplayError of this."""

    def __init__(self, cause: str, remedy: str = HOW_TO_CHOOSE) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy


def refusal(cause: str, remedy: str) -> ReplayError:
    return ReplayError(f"cannot replay this function: {cause}. {remedy}, or run it in plain Python")


def as_replay_error(error: Exception) -> ReplayError:
    """Explain an error that a function raised while its numbers were hidden."""
    if isinstance(error, ReplayError):
        return error
    where = place_in_users_code(error)
    if isinstance(error, Look):
        return refusal(error.cause + where, error.remedy)
    message = f"{type(error).__name__}: {error}"
    message = message.replace(Traced.__name__, "Value")  # the user has never heard of `Traced`
    return refusal(f"it works on numbers but fails on Values{where} with {message}", HOW_TO_CONVERT)


def place_in_users_code(error: Exception) -> str:
    """The last line outside the engine that the error passed, as " (in f, line 3)", or ""."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if not Path(frame.filename).is_relative_to(ENGINE_FOLDER):
            return f" (in {frame.name}, line {frame.lineno})"
    return ""


def forward(op: Op, inputs: Sequence[Any]) -> Any:
    """The operation's forward rule, on one number or Value for each of a node's inputs."""
    out = op.forward(*op.arguments(inputs))
    return unwrapped(out)  # a NumPy float32 would lower the precision of all that follows


def outputs_of(result: Any) -> tuple[Value, ...]:
    """What a function returned, whether one number or several, as a tuple of Values."""
    if isinstance(result, Iterable):
        return as_values(result)
    return (as_value(result),)
