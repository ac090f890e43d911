"""Following a function line by line with `sys.settrace`, the hook that debuggers use."""

from __future__ import annotations

import inspect
import operator
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from types import CodeType, FrameType
from typing import Any, NamedTuple

from engine.order import now
from engine.plumbing.value_base import ValueBase, compare
from engine.value import Value
from engine.view.holders import Scope, cells_of
from engine.view.ownership import is_library, is_ours
from engine.view.tracing.source import Function, Statement, names_used_by
from engine.view.tracing.variables import Finder, Place, Variable, gathered_by

MOST_MADE = 1_000_000  # A function that makes more values than this is stopped,
MOST_LINES = 2_000_000  # and so is one that runs more lines, as an endless loop does.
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
    gathered: list[Variable] = field(default_factory=list)  # the gathered variables that it names

    @property
    def only_gathers(self) -> bool:
        return any(variable.is_gathered for variable in self.variables)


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


class TooLarge(BaseException):
    """Stops the watched function. It is no `Exception`, so that the function will not catch it."""


class Watcher:
    """Calls a function once. `whole` is then a run that stands for all that it did."""

    def __init__(self) -> None:
        self.whole = Run(first=now())
        self.comparisons: list[Comparison] = []
        self.scopes: list[Scope] = []  # what each function could see when it was first called
        self.functions: dict[CodeType, Function] = {}
        self.followers: list[Follower] = []  # one for each call that is under way
        self.finder = Finder()
        self.put_off: list[tuple[Run, Place]] = []  # what the finder is to search at the end
        self.given: CodeType | None = None  # the given function's code, under its decorators
        self.package = ""  # its package, which is the user's even if it is installed
        self.ticks = 0  # how many of the clock's numbers we took ourselves
        self.lines = 0  # how many have run

    def call(self, f: Callable[..., Any], arguments: Sequence[Any]) -> Any:
        bare = inspect.unwrap(f.func if isinstance(f, partial) else f)
        self.given = getattr(bare, "__code__", None)
        self.package = package_of(getattr(bare, "__module__", None))
        debugger = sys.gettrace()
        sys.settrace(self.on_call)
        try:
            result = f(*arguments)
        except TooLarge as excess:
            raise ValueError(
                f"this function is too large to watch: it {excess}. "
                "If it has no endless loop, give it one example, or a smaller model"
            ) from None
        finally:
            sys.settrace(debugger)
        if self.followers:  # We never heard that these calls ended.
            raise RuntimeError(
                "this function could not be watched to its end, because something in it, "
                "such as breakpoint(), took over Python's tracing"
            )
        self.whole.end = self.tick()
        for run, place in self.put_off:
            run.variables = self.finder.look_back(place, run.first, run.end) + run.variables
        return result

    def tick(self) -> int:
        """Read the clock."""
        self.ticks += 1
        return now()

    def check_size(self) -> None:
        if self.tick() - self.whole.first - self.ticks > MOST_MADE:
            raise TooLarge(f"makes more than {MOST_MADE:,} values")
        if self.lines > MOST_LINES:
            raise TooLarge(f"runs more than {MOST_LINES:,} lines")

    def on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        """Python calls this as any function starts. What it returns hears of each line."""
        self.check_size()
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
        if not code.co_flags & inspect.CO_OPTIMIZED:  # It is the body of a class or a module.
            return False
        if caller is None or not self.is_users(frame) or len(self.followers) == MOST_CALLS_DEEP:
            return False
        # What a library calls, such as a layer's activation, is a part of the library's work.
        is_given = code is self.given or caller.f_code is Watcher.call.__code__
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
        self.gathered: dict[str, Variable] = {}  # the latest under each name

    def on_event(self, frame: FrameType, event: str, returned: object) -> Any:
        if event == "line":
            self.watcher.lines += 1
            self.watcher.check_size()
            statement = self.call.function.statement_at(frame.f_lineno)
            if statement is not self.run.statement:  # One statement may take many lines.
                self.move_on(frame, statement)
        elif event == "return":  # This also comes when an exception ends the call.
            self.finish_call(frame, returned)
        return self.on_event

    def move_on(self, frame: FrameType, statement: Statement) -> None:
        if self.has_made_nodes():
            put_off = self.find_variables(frame)
            if not self.call.function.text and not self.run.variables:
                # With no source, a statement is taken to go on until it leaves a variable.
                self.run.statement = statement
                return
            self.keep_run(put_off)
        elif self.run.statement is not None and self.run.statement.gathers:
            variable = gathered_by(self.run.statement, frame)
            if variable is not None:
                self.run.variables = [variable]
                self.keep_run(put_off=[])
        self.begin_statement(statement)

    def begin_statement(self, statement: Statement) -> None:
        self.passes = {loop: self.passes.get(loop, 0) for loop in statement.loops}
        if statement.starts_loop:
            self.passes[statement.loops[-1]] += 1
        passes = tuple(self.passes.values())
        self.run = Run(self.watcher.tick(), 0, self.call.function, statement, passes)
        self.ticks_at_start = self.watcher.ticks

    def has_made_nodes(self) -> bool:
        """Whether the clock has moved by more than our own ticks since the statement began."""
        elapsed = self.watcher.tick() - self.run.first
        return elapsed > self.watcher.ticks - self.ticks_at_start

    def find_variables(self, frame: FrameType) -> list[Place]:
        """Give the run its variables. What is returned has still to be searched."""
        run = self.run
        if run.statement is None:
            return []
        run.variables, put_off = self.watcher.finder.look(run.statement, frame, run.first)
        return put_off

    def keep_run(self, put_off: list[Place]) -> None:
        run = self.run
        run.end = self.watcher.tick()
        self.call.runs.append(run)
        self.watcher.put_off += [(run, place) for place in put_off]
        uses = () if run.statement is None else run.statement.uses
        run.gathered = [variable for name, variable in self.gathered.items() if name in uses]
        for variable in run.variables:
            self.gathered.pop(variable.name, None)
            if variable.is_gathered:
                self.gathered[variable.name] = variable

    def finish_call(self, frame: FrameType, returned: object) -> None:
        watcher, call = self.watcher, self.call
        if self.has_made_nodes():
            self.keep_run(self.find_variables(frame))
        call.end = watcher.tick()
        watcher.followers.pop()
        call.runs = without_idle_gathering(call.runs)
        if not call.runs:
            return
        if not call.function.text:
            number_passes(call.runs)
        cells = cells_of(returned)
        last = call.runs[-1]
        if any(node.born > call.first for _, node in cells):
            call.result = Variable(call.function.result_name, cells)
        is_new = any(node.born > last.first for _, node in cells)
        if last is self.run and is_new and not last.variables:  # as for `return a * b`
            last.variables = [Variable(call.function.result_name, cells)]
        caller = watcher.followers[-1].run if watcher.followers else watcher.whole
        caller.calls.append(call)


def without_idle_gathering(runs: list[Run]) -> list[Run]:
    """Values in a new shape are worth a box only if something is then computed from them."""
    kept = []
    used: set[Variable] = set()
    for run in reversed(runs):
        if not run.only_gathers or run.variables[0] in used:
            kept.append(run)
            used.update(run.gathered)
    return kept[::-1]


def number_passes(runs: list[Run]) -> None:
    """With no source to read, we know that a line is in a loop only because it ran again."""
    counts = Counter(run.statement for run in runs)
    so_far: Counter[Statement | None] = Counter()
    for run in runs:
        so_far[run.statement] += 1
        if counts[run.statement] > 1:
            run.passes = (so_far[run.statement],)


def scope_of(frame: FrameType) -> Scope:
    """A function's arguments, and the variables from outside it that it names."""
    used = names_used_by(frame.f_code)
    outside = {name: held for name, held in frame.f_globals.copy().items() if name in used}
    return outside | dict(frame.f_locals)


def package_of(module: object) -> str:
    return str(module).partition(".")[0]
