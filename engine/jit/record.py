"""Record a function's graph, and refuse any function that a replay would get wrong."""

import math
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from engine import value as core
from engine.errors import blaming
from engine.jit.state import snapshot
from engine.jit.tape import DETACH, Tape
from engine.value import Value, as_values, topological_order

Arrays = Sequence[Any]  # one for each argument of a function, with a row for each example
Function = Callable[..., Any]

RECORDING = threading.RLock()
# The core's functions that read a number only to make a node of it.
BUILDERS = {"__init__", "method", "new_node", "apply", "affine", "<listcomp>"}
CHOOSING = (
    "A replay repeats only the operations: choose with maximum, minimum, relu, step or pick, "
    "and write v.detach() for v.data"
)
CONVERTING = (
    "While it is recorded its inputs are Values already: leave out Value(), int() and math, "
    "and look things up with pick or nn.Embedding"
)


class ReplayError(ValueError):
    """The function cannot be replayed faithfully. The message says why, and what to do."""


def record(f: Function, arrays: Arrays, parameters: Sequence[Value]) -> Tape:
    """The tape of `f`, whose inputs are the numbers in one row of each array."""
    rows = (0, len(arrays[0]) - 1)
    # Plain numbers first, so that a plain mistake gives its usual error.
    plain = [outputs(blaming(f"row {i}", f, *example(arrays, i))) for i in rows]
    before = snapshot(f)
    tapes = [trace(f, example(arrays, i), parameters) for i in rows]
    numbers = ([out.data for outs in plain for out in outs], [x for t in tapes for x in t.results])
    if tapes[0] != tapes[1] or not all(map(alike, *numbers)):
        raise refusal(
            "it builds a different graph from call to call",
            "Pass whatever varies in as a column of the data, and declare each Op just once",
        )
    # Dropout may spare every unit twice running, and a counter may only matter later on.
    for path, held in snapshot(f).items():
        if before.get(path, held) != held:
            name = ".".join(path.split(".")[-3:]).strip(".")
            raise refusal(
                f"it changes {name} at each call, as a counter or a random draw does",
                "Pass whatever varies in as a column of the data",
            )
    for op, nodes in tapes[0].samples.items():
        nodes += tapes[1].samples[op]
    return tapes[0]


def trace(f: Function, arguments: list[Any], parameters: Sequence[Value]) -> Tape:
    """The tape of one watched call."""
    inputs: list[Value] = []
    arguments = wrapped(arguments, inputs)
    start = next(core.clock)
    with watching({*inputs, *parameters}):
        results = outputs(f(*arguments))
    tape = Tape(results, inputs, parameters)
    if tape.earliest < start:
        cause = "it uses a Value that was computed from a parameter before the call"
        raise refusal(cause, "Compute that Value inside the function")
    return tape


def example(arrays: Arrays, i: int) -> list[Any]:
    """Row i of each array, as Python's own lists and numbers."""
    return [array[i].tolist() for array in arrays]


def refusal(cause: str, remedy: str) -> ReplayError:
    return ReplayError(f"jit cannot replay this function: {cause}. {remedy}, or go without jit")


def alike(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-12) or not math.isfinite(a + b)


def outputs(result: Any) -> Sequence[Value]:
    return as_values(result if isinstance(result, Iterable) else [result])


def wrapped(item: Any, inputs: list[Value]) -> Any:
    if isinstance(item, list):
        return [wrapped(inner, inputs) for inner in item]
    inputs.append(Value(item, kind="constant"))  # so that no Module takes it for a weight
    return inputs[-1]


@contextmanager
def watching(varying: set[Value]) -> Iterator[None]:
    """Notice any look at a number that depends on `varying`: a replay would freeze it.

    For the while, those Values and all new ones belong to a subclass with guarded attributes,
    so the core needs no hook and pays nothing.
    """
    global guard
    thread, faults, nodes = threading.get_ident(), [], list(varying)

    def look(node: Value, what: str) -> None:
        if threading.get_ident() == thread and not varying.isdisjoint(topological_order(node)):
            frame = sys._getframe(2)
            while frame.f_back and frame.f_globals.get("__name__") == core.__name__:
                frame = frame.f_back
            where = f"{frame.f_code.co_name}, line {frame.f_lineno}"
            faults.append(refusal(f"it {what} a Value that varies (in {where})", CHOOSING))
            raise faults[0]

    def blank(_: type) -> Value:
        nodes.append(node := object.__new__(Watched))
        return node

    with RECORDING:
        classes = {id(node): type(node) for node in nodes}
        plain, guard, core.blank = core.blank, look, blank  # type: ignore[assignment]
        try:
            for node in nodes:
                node.__class__ = Watched
            yield
        except Exception as error:
            said = f"{type(error).__name__}: {error}".replace(Watched.__name__, "Value")
            cause = f"it works on numbers but fails on Values ({said})"
            raise faults[0] if faults else refusal(cause, CONVERTING) from error
        finally:
            core.blank = plain
            for node in nodes:
                node.__class__ = classes.get(id(node), Value)
    if faults:  # the function caught it
        raise faults[0]


guard: Callable[[Value, str], None]


def guarded(name: str) -> property:
    slot = vars(Value)[name]

    def access(node: Value, *new: float) -> Any:
        caller = sys._getframe(1)
        in_core = caller.f_globals.get("__name__") in ("engine.value", "engine.functions")
        if not (in_core and caller.f_code.co_name in BUILDERS):
            branch = in_core and caller.f_code.co_name in ("compare", "__bool__")
            guard(node, "branches on" if branch else f"uses the .{name} of")
        return slot.__set__(node, *new) if new else slot.__get__(node)

    return property(access, access)


class Watched(Value):
    __slots__ = ()
    data, grad, local_grads = guarded("data"), guarded("grad"), guarded("local_grads")

    def detach(self) -> Value:
        return DETACH(self)

    def __hash__(self) -> int:
        # `x in {0, 1}` would go by identity. The libraries' own sets of nodes are meant to.
        if sys._getframe(1).f_globals.get("__name__", "").partition(".")[0] not in ("engine", "nn"):
            guard(self, "looks up")
        return object.__hash__(self)

    def __repr__(self) -> str:
        return "(being recorded)"
