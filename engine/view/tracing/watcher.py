"""Following a function line by line with `sys.settrace`, the hook that debuggers use."""

from __future__ import annotations

import inspect
import operator
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any, NamedTuple

from engine.order import now
from engine.plumbing.value_base import ValueBase, compare
from engine.value import Value
from engine.view.holders import Scope, cells_of
from engine.view.ownership import is_library, is_ours
from engine.view.tracing.source import Function, Statement, names_used_by
from engine.view.tracing.variables import Variable, variables_after

MOST_MADE = 1_000_000  # A function that makes more values than this is stopped.
MOST_CALLS_DEEP = 12  # A call that is deeper than this is a part of the statement that makes it.

COMPARISONS = (compare.__code__, ValueBase.__bool__.__code__)
# Before Python 3.12 a comprehension is a function of its own. For us it never is.
COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>")
RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


@dataclass(eq=False)
class Run:
    """One run of a statement. It made the nodes that were born between `first` and `end`."""

    first: int
    end: int = 0
    function: Function | None = None
    statement: Statement | None = None
    passes: tuple[int, ...] = ()  # which pass this is, for each loop around it in its function
    variables: list[Variable] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)  # those of the user's own functions


@dataclass(eq=False)
class Call:
    """One call of a function, with those runs of its statements that made nodes."""

    function: Function
    first: int
    end: int = 0
    runs: list[Run] = field(default_factory=list)
    result: Variable | None = None


class Comparison(NamedTuple):
    """A test such as `y > z` that the code made, and so may have branched on."""

    test: Callable[[Any, Any], Any]
    left: Value
    right: Value | float


class Watcher:
    """Calls a function once. `whole` is then a run that stands for all that it did."""

    def __init__(self) -> None:
        self.whole = Run(first=now())
        self.comparisons: list[Comparison] = []
        self.scopes: list[Scope] = []  # what each function could see when it was first called
        self.functions: dict[CodeType, Function] = {}
        self.followers: list[Follower] = []  # one for each call that is under way
        self.package = ""  # the given function's, which is the user's even if it is installed
        self.ticks = 0  # how many of the clock's numbers we took ourselves

    def call(self, f: Callable[..., Any], arguments: Sequence[Any]) -> Any:
        self.package = package_of(getattr(f, "__module__", None))
        debugger = sys.gettrace()
        sys.settrace(self.on_call)
        try:
            result = f(*arguments)
        finally:
            sys.settrace(debugger)
        self.whole.end = self.tick()
        return result

    def tick(self) -> int:
        """Read the clock."""
        self.ticks += 1
        time = now()
        if time - self.whole.first - self.ticks > MOST_MADE:
            raise ValueError(
                f"this function is too large to watch: it makes more than {MOST_MADE:,} values. "
                "Give it one example, or a smaller model"
            )
        return time

    def on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        """Python calls this as any function starts. What it returns hears of each line."""
        code = frame.f_code
        if is_ours(code.co_filename):
            if code is COMPARISONS[0] or code is COMPARISONS[1]:
                self.note_comparison(frame.f_locals)
            return None
        if not self.is_to_be_followed(frame):
            return None
        if code not in self.functions:
            self.functions[code] = Function(code, frame.f_locals.get("self"))
            self.scopes.append(scope_of(frame))
        follower = Follower(self, self.functions[code])
        self.followers.append(follower)
        return follower.on_event

    def is_to_be_followed(self, frame: FrameType) -> bool:
        code, caller = frame.f_code, frame.f_back
        if code.co_name in COMPREHENSIONS or code.co_flags & RESUMABLE:
            return False
        if caller is None or not self.is_users(frame) or len(self.followers) == MOST_CALLS_DEEP:
            return False
        # What a library calls, such as a layer's activation, is a part of the library's work.
        is_given = caller.f_code is Watcher.call.__code__
        is_model = not self.followers and code.co_name == "__call__"
        return is_given or is_model or self.is_users(caller)

    def is_users(self, frame: FrameType) -> bool:
        file = frame.f_code.co_filename
        if not is_library(file):
            return True
        return not is_ours(file) and package_of(frame.f_globals.get("__name__")) == self.package

    def note_comparison(self, given: Scope) -> None:
        if "self" in given:  # It is `if value:`.
            self.comparisons.append(Comparison(operator.ne, given["self"], 0.0))
        else:
            self.comparisons.append(Comparison(given["test"], given["a"], given["b"]))


class Follower:
    """Follows one call, and hands it to the statement that made it."""

    def __init__(self, watcher: Watcher, function: Function) -> None:
        self.watcher = watcher
        self.call = Call(function, first=watcher.tick())
        self.run = Run(self.call.first)  # the statement that is running
        self.ticks_at_start = watcher.ticks  # of that statement
        self.passes: dict[int, int] = {}  # for each loop that is under way, by its first line

    def on_event(self, frame: FrameType, event: str, returned: object) -> Any:
        if event == "line":
            statement = self.call.function.statement_at(frame.f_lineno)
            if statement is not self.run.statement:  # One statement may take many lines.
                self.finish_statement(frame)
                self.begin_statement(statement)
        elif event == "return":  # This also comes when an exception ends the call.
            self.finish_call(frame, returned)
        return self.on_event

    def begin_statement(self, statement: Statement) -> None:
        self.passes = {loop: self.passes.get(loop, 0) for loop in statement.loops}
        if statement.starts_loop:
            self.passes[statement.loops[-1]] += 1
        passes = tuple(self.passes.values())
        self.run = Run(self.watcher.tick(), 0, self.call.function, statement, passes)
        self.ticks_at_start = self.watcher.ticks

    def finish_statement(self, frame: FrameType) -> None:
        run = self.run
        run.end = self.watcher.tick()
        made_nodes = run.end - run.first > self.watcher.ticks - self.ticks_at_start
        if run.statement is not None and made_nodes:
            run.variables = variables_after(run.statement, frame, run.first)
            self.call.runs.append(run)

    def finish_call(self, frame: FrameType, returned: object) -> None:
        watcher, call = self.watcher, self.call
        self.finish_statement(frame)
        call.end = watcher.tick()
        watcher.followers.pop()
        if not call.runs:
            return
        if not call.function.text:
            call.runs = without_source(call.runs)
        cells = cells_of(returned)
        last = call.runs[-1]
        if any(node.born > call.first for _, node in cells):
            call.result = Variable(call.function.result_name, cells)
        is_new = any(node.born > last.first for _, node in cells)
        if last is self.run and is_new and not last.variables:  # as for `return a * b`
            last.variables = [Variable(call.function.result_name, cells)]
        caller = watcher.followers[-1].run if watcher.followers else watcher.whole
        caller.calls.append(call)


def without_source(runs: list[Run]) -> list[Run]:
    """Make statements of bare lines.

    A line that leaves no variable is the start of a longer statement, and a line that runs
    several times is in a loop.
    """
    joined: list[Run] = []
    for run in runs:
        if joined and not joined[-1].variables:
            start = joined.pop()
            run.first, run.calls = start.first, start.calls + run.calls
        joined.append(run)
    counts = Counter(run.statement for run in joined)
    so_far: Counter[Statement | None] = Counter()
    for run in joined:
        so_far[run.statement] += 1
        if counts[run.statement] > 1:
            run.passes = (so_far[run.statement],)
    return joined


def scope_of(frame: FrameType) -> Scope:
    """A function's arguments, and the variables from outside it that it names."""
    used = names_used_by(frame.f_code)
    outside = {name: held for name, held in frame.f_globals.items() if name in used}
    return outside | dict(frame.f_locals)


def package_of(module: object) -> str:
    return str(module).partition(".")[0]
