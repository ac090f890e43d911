"""A model, checked on its rows and recorded for a page."""

import math
import re
from collections import defaultdict
from functools import partial
from typing import Any

from engine import Value, ops, topological_order
from engine.plumbing.errors import blaming
from engine.plumbing.shapes import flat
from engine.tape import Recording, record
from engine.view import Scene, live_graph_json
from nn.checks import tables
from nn.fitting import meaning
from nn.fitting.guards import Guard
from nn.fitting.row_loss import record_cost
from nn.module import Module
from nn.optimizers import Optimizer
from nn.pages.data import Data, check_size
from nn.training import Loss
from nn.weights import parts


class Candidate(Guard):
    """A model that is small enough for a page, and runs on the first row of each data set."""

    def __init__(
        self, model: Module, loss: Loss, datasets: list[Data], optimizer: Optimizer | None = None
    ) -> None:
        super().__init__(model, loss, optimizer)
        check_size("parameters", len(self.parameters))
        for data in datasets:
            tables.check_columns(model, data.table)
        self.datasets = datasets
        self.try_rows(1)
        # An input of 0 gives its weights no gradient, so show the row that has the fewest.
        self.first = max(datasets[0].rows, key=lambda row: sum(map(bool, flat(row[0]))))
        nodes = topological_order(self.checked(*datasets[0].rows[0])[1])
        check_size("edges in one row's graph", sum(len(node.inputs) for node in nodes))

    def try_rows(self, most: int | None = None) -> None:
        """Run the rows in plain Python, so that an error names the one at fault."""
        for data in self.datasets:
            where = f"data {data.name!r}, " if data.name else ""
            for part, rows in (("row", data.rows), ("validation row", data.held)):
                for i, row in enumerate(rows[:most]):
                    blaming(f"{where}{part} {i}", self.cost, *row)

    def still(self) -> Scene:
        """What to show where scripts may not run."""
        cost = self.cost(*self.first)
        return Scene(cost, {"L": cost, "model": self.model})

    def briefing(self, tried: set[object]) -> dict[str, Any]:
        """A `Model` of `web/types.js`. The rows have met the `demands` in `tried`."""
        if not tried:  # a bad row comes before a failure to record, which it may cause
            self.try_rows()
        rows = [row for data in self.datasets for row in (*data.rows, *data.held)]
        X, y = map(list, zip(*rows, strict=True))
        means = meaning.under(self.model, self.loss, X, y)
        moved, parameters = self.optimizer.params, list(dict.fromkeys(self.own + self.parameters))
        on_rows = partial(record, rows=rows, parameters=parameters)
        recording = record_cost(on_rows, self, lambda: y, with_outputs=True)
        self.check_replay(recording, X[0])
        if (asked := demands(recording)) not in tried and tried:
            self.try_rows()
        tried.add(asked)

        root, *outputs = recording.outputs
        width = len(flat(X[0]))
        scene = named_scene(self.model, root, recording.inputs[:width], recording.inputs[width:])
        start = dict(zip(recording.inputs, flat(self.first), strict=True))
        start |= {p: p.data for p in parameters}
        page = live_graph_json(scene, start, moved, "auto", outputs)
        for node in page["nodes"]:  # whatever kind of Value a model holds, here it is a parameter
            if len(recording.inputs) <= node["term"] < len(start) and not node["inputs"]:
                node["kind"] = "parameter"
        last = page["examples"][0][-1]
        last["heading"] = last["heading"] or "loss"
        count = max(len(outputs), 2)
        classifies = means in meaning.THRESHOLDS or (means is None and len(outputs) > 1)
        scored = classifies and all(meaning.is_class(row, count) for row in meaning.rows_of(y))
        return page | {
            "width": width,
            "own": len(self.own),
            "spreads": spreads(self.model, scene, moved),
            "classes": count if scored else 0,
            "threshold": meaning.THRESHOLDS.get(means or ""),
            "meaning": (means or "") if isinstance(self.model, Module) else "",
        }


def demands(recording: Recording) -> object:
    """What a graph asks of a row whatever its weights are, such as a target that is a class.

    It is each operation that has a domain, with how its inputs come from the row. Most of a lab's
    networks ask the same, so only one of them has to run every row.
    """
    tape, asked = recording.tape, set()
    forms: list[int | None] = []  # None for what depends on a weight
    for t, (op, operands, constant) in enumerate(tape.terms):
        inputs = tuple(forms[operand] for operand in operands)
        form = hash((op, inputs, constant.hex(), t in tape.inputs and t))
        forms.append(None if op == "parameter" or None in inputs else form)
        if not isinstance(op, str) and (op.domain or op not in ops.OPS):
            asked.add(form)
    return frozenset(asked)


def named_scene(model: Module, root: Value, xs: list[Value], ys: list[Value]) -> Scene:
    """The inputs are x, what is made of them for the first layer is e, and the target is y."""
    for i, leaf in enumerate(xs):
        leaf.label = f"x[{i}]"
    for i, leaf in enumerate(ys):
        leaf.label = f"y[{i}]" if len(ys) > 1 else "y"
        leaf.kind = "constant"  # a target needs no gradient
    summed = {v for node in topological_order(root) if node.op is ops.DOT for v in node.inputs}
    made = [v for v in summed if v.op not in (None, ops.DOT) and not any(i.op for i in v.inputs)]
    made.sort(key=lambda node: node.born)
    return Scene(root, {"L": root, "model": model, "e": made})


def spreads(model: Module, scene: Scene, moved: list[Value]) -> list[float]:
    """For each weight, the root mean square of its layer's weights, or of its layer's biases.

    One that is in no layer goes with the others in its attribute, such as an embedding's table.
    """
    group: dict[Value | None, object]
    group = {p: re.sub(r"(\[\d+\])+$", "", path) for p, path in parts.names(model).items()}
    for k, (_, cells) in enumerate(scene.network.columns() if scene.network else ()):
        for cell in cells:
            group |= dict.fromkeys(cell.weights, (k, "weights")) | {cell.bias: (k, "biases")}
    numbers = defaultdict(list)
    for p in moved:
        numbers[group.get(p)].append(p.data)
    spread = {key: math.hypot(*xs) / math.sqrt(len(xs)) for key, xs in numbers.items()}
    return [spread[group.get(p)] for p in moved]
