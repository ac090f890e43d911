"""Record a function's graph, and refuse any function that a replay would get wrong."""

import itertools
import math
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from engine import value as core
from engine.errors import on_row
from engine.jit.state import snapshot
from engine.jit.tape import DETACH, Tape
from engine.value import Value, as_values, topological_order

Arrays = Sequence[Any]  # one for each argument of a function, with a row for each example
Function = Callable[..., Any]

RECORDING = threading.RLock()
# The core's functions that read a number only to make a node of it.
BUILDERS = {"__init__", "method", "new_node", "apply", "affine", "<listcomp>"}
REMEDY = (
    "A replay repeats the recorded operations and nothing else. Choose with maximum, minimum, "
    "relu, step or pick, pass whatever varies in as a column of the data, or go without jit"
)


class ReplayError(ValueError):
    """The function cannot be replayed faithfully. The message says why, and what to do."""


def record(f: Function, arrays: Arrays, parameters: Sequence[Value]) -> Tape:
    """The tape of `f`, whose inputs are the numbers in one row of each array."""
    rows = (0, len(arrays[0]) - 1)
    # Plain numbers first, so that a plain mistake gives its usual error.
    expected = [[out.data for out in outputs(on_row(i, f, *example(arrays, i)))] for i in rows]
    before = snapshot(f, known := set(parameters))
    tapes = []
    for i, numbers in zip(rows, expected, strict=True):
        inputs: list[Value] = []
        arguments = as_inputs(example(arrays, i), inputs)
        start = next(core.clock)
        with watching({*inputs, *parameters}):
            results = outputs(f(*arguments))
        tapes.append(Tape(results, inputs, parameters))
        if any(node.born < start for node in tapes[-1].sources):
            raise ReplayError(
                "jit cannot replay this function: it uses a Value that was computed from a "
                "parameter before the call. Compute that Value inside the function"
            )
        pairs = zip(numbers, [out.data for out in results], strict=False)
        same = (tapes[-1].terms, tapes[-1].outputs) == (tapes[0].terms, tapes[0].outputs)
        if not (same and all(itertools.starmap(alike, pairs))):
            raise refusal("it builds a different graph from call to call")
    # Dropout may spare every unit twice running, and a counter may only matter later on.
    for path, held in snapshot(f, known).items():
        if not isinstance(held, list) and before.get(path, held) != held:
            name = ".".join(path.split(".")[-3:]).strip(".")
            raise refusal(f"it changes {name} at each call, as a counter or random draw does")
    return tapes[0]


def example(arrays: Arrays, i: int) -> list[Any]:
    """Row i of each array, as Python's own lists and numbers."""
    return [array[i].tolist() for array in arrays]


def refusal(cause: str) -> ReplayError:
    return ReplayError(f"jit cannot replay this function: {cause}. {REMEDY}")


def alike(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-12) or not math.isfinite(a + b)


def outputs(result: Any) -> Sequence[Value]:
    return as_values(result if isinstance(result, Iterable) else [result])


def as_inputs(item: Any, inputs: list[Value]) -> Any:
    if isinstance(item, list):
        return [as_inputs(inner, inputs) for inner in item]
    inputs.append(Value(item))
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
            faults.append(refusal(f"it {what} a Value that varies (in {where})"))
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
            cause = f"it works on numbers but fails on Values ({type(error).__name__}: {error})"
            raise faults[0] if faults else refusal(cause) from error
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
        return "Value(being recorded)"
