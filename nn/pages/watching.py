"""Watching a model as it works out one row's loss, for a page's picture by variables."""

from typing import Any

from engine import Value
from engine.plumbing.shapes import flat, shaped
from engine.tape import Recording
from engine.tape.placeholders import Hidden
from engine.view import Scene
from engine.view.tracing.trace import Trace
from engine.view.tracing.variables import Variable
from nn.module import Module
from nn.pages.data import Row


def watch_hidden(recording: Recording, row: Row) -> tuple[Trace, list[Value]]:
    """The trace of a row's loss with its numbers hidden, as they were when it was recorded.

    That graph suits any row. The Values that stand for the row's numbers come with it.
    """
    hidden = Hidden(recording.parameters)
    inputs = [hidden.node() for _ in flat(row)]
    traces = []

    def watched(x: Any, target: Any) -> Any:
        traces.append(Trace(recording.f, [x, target]))
        return traces[0].result

    hidden.call(watched, shaped(row, inputs))
    hidden.take_nodes()
    if recording.keeps_values:  # The model must not be left holding placeholders.
        recording.call_plainly(row)
    return traces[0], inputs


def watched_scene(model: Module, root: Value, trace: Trace) -> Scene:
    """The loss is called L, as in every playground."""
    trace.whole.variables = [Variable("L", [((), root)])]
    return Scene(root, {"L": root, "model": model}, trace)
