"""A model, checked on its rows and recorded for a page."""

from functools import partial
from typing import Any

from engine import Value, ops, topological_order
from engine.order import birth
from engine.plumbing.errors import blaming
from engine.plumbing.shapes import flat
from engine.tape import Recording, record
from engine.value import as_values
from engine.view import Scene, Stepper, is_plain_stack, live_graph_json
from engine.view.scene import Detail
from engine.view.tracing.trace import Trace, with_inputs
from nn.checks import tables
from nn.diagnosis.baseline import kind_of_baseline
from nn.fitting import meaning
from nn.fitting.guards import Guard
from nn.fitting.row_loss import record_cost
from nn.fitting.targets import are_classes, class_count
from nn.layers import MLP
from nn.module import Module
from nn.optimizers import Optimizer
from nn.pages.anatomy import Anatomy
from nn.pages.data import Data, check_size
from nn.pages.export import Code, building, filling, is_mlp
from nn.pages.watching import watch_hidden, watched_scene
from nn.training import Loss


class PageModel:
    """A model that is small enough for a page, and runs on the first row of each data set."""

    def __init__(
        self,
        model: Module,
        loss: Loss,
        datasets: list[Data],
        code: bool,
        optimizer: Optimizer | None = None,
        call: str = "",
    ) -> None:
        """`call` is how a lab made the model, as in "network(units=4)"."""
        if not isinstance(code, bool):
            raise TypeError(f"code must be True or False, got {code!r:.60}")
        self.code = code
        self.call = call
        self.detail: Detail = "auto"  # Recording the model may show that it needs another.
        self.model = model
        self.datasets = datasets
        self.guard = Guard(model, loss, optimizer)
        check_size("parameters", len(self.guard.parameters))
        for data in datasets:
            tables.check_columns(model, data.table)
        self.try_rows(most=1)
        nodes = topological_order(self.guard.checked_cost(*datasets[0].rows[0]))
        check_size("edges in one row's graph", sum(len(node.inputs) for node in nodes))
        # An input of 0 gives its weights no gradient, so show the row that has the fewest.
        self.shown_row = min(datasets[0].rows, key=lambda row: flat(row[0]).count(0))

    def try_rows(self, most: int | None = None) -> None:
        """Run the rows in plain Python, so that an error names the one at fault."""
        for data in self.datasets:
            for place, row in data.placed_rows(most):
                blaming(place, self.guard.cost, *row)

    def as_stepper(self, page: dict[str, Any]) -> Stepper:
        """The page, with one row of this model to show where scripts may not run."""
        x, target = self.shown_row
        [x] = with_inputs([x])
        inputs = flat(x)
        for leaf, name in zip(inputs, self.datasets[0].columns, strict=False):  # if it has any
            leaf.label = name
        if self.detail == "variables":
            trace = Trace(self.guard.cost, [x, target])
            scene = watched_scene(self.model, trace.result, trace)
        else:
            cost = self.guard.cost(x, target)
            scene = Scene(cost, {"L": cost, "model": self.model, "x": x})
        return Stepper(page, scene, self.detail, inputs)

    def as_json(self, tried: set[object]) -> dict[str, Any]:
        """A `Model` of `web/types.js`.

        `tried` has the `demands` that all the rows are known to meet, from a lab's earlier models.
        """
        guard = self.guard
        is_first = not tried
        if is_first:  # a bad row could make the recording fail, so it must be named before that
            self.try_rows()
        rows = [row for data in self.datasets for row in (*data.rows, *data.held)]
        X = [x for x, _ in rows]
        y = [target for _, target in rows]
        means = meaning.under(self.model, guard.loss, X, y)

        parameters = list(dict.fromkeys(guard.own + guard.parameters))
        on_rows = partial(record, rows=rows, parameters=parameters)
        recording = record_cost(on_rows, guard, lambda: y, with_outputs=True)
        guard.check_replay(recording, X[0])
        asked = demands(recording)
        if not is_first and asked not in tried:
            self.try_rows()
        tried.add(asked)

        n_outputs = len(recording.outputs) - 1  # the loss comes before them
        stated = means if isinstance(self.model, Module) else None
        classifies = means in meaning.THRESHOLDS or (means is None and n_outputs > 1)
        return self.graph_json(recording, parameters, stated) | {
            "baseline": kind_of_baseline(guard.loss),
            "classes": class_count(n_outputs) if classifies and are_classes(y, n_outputs) else 0,
            "threshold": meaning.THRESHOLDS.get(means or ""),
        }

    def graph_json(
        self, recording: Recording, parameters: list[Value], means: str | None
    ) -> dict[str, Any]:
        root, *outputs = recording.outputs
        inputs = recording.inputs
        width = len(flat(self.shown_row[0]))
        label_row(inputs[:width], inputs[width:])
        scene = named_scene(self.model, root, outputs)
        if not is_plain_stack(scene.network):
            self.detail = "variables"
        if self.code or self.detail == "variables":
            with self.guard.differentiating:
                trace, inputs = watch_hidden(recording, self.shown_row)
            root, *outputs = as_values(trace.result)
            label_row(inputs[:width], inputs[width:])
            scene = watched_scene(self.model, root, trace)
        leaves = dict(zip(inputs, flat(self.shown_row), strict=True))
        leaves |= {p: p.data for p in parameters}
        moved = self.guard.optimizer.params
        page = live_graph_json(scene, leaves, moved, self.detail, outputs, with_code=self.code)

        # Whatever kind of Value a model holds, here it is a parameter.
        terms_of_parameters = range(len(recording.inputs), len(leaves))
        for node in page["nodes"]:
            if node["term"] in terms_of_parameters and not node["inputs"]:
                node["kind"] = "parameter"
        last_column = page["examples"][0][-1]
        last_column["heading"] = last_column["heading"] or "loss"

        anatomy = Anatomy(self.model, parameters, scene.nodes)
        python = self.python(inputs, outputs, page["outputs"])
        if means:
            python.append(f'model.output_meaning = "{means}"\n')
        return page | {
            "width": width,
            "anatomy": anatomy.as_json(),
            "spreads": anatomy.spreads(moved),
            "python": python,
            "sample": flat(self.shown_row[0]),
        }

    def python(self, row: list[Value], outputs: list[Value], output_terms: list[int]) -> Code:
        """Code that builds an MLP where it can, and otherwise fills the reader's own model.

        A lab's reader has no model yet, but someone with a class of their own wants to keep it.
        """
        x, own = self.shown_row[0], self.guard.own
        term_of = {p: term for term, p in enumerate(own, len(row))}
        is_flat = not isinstance(x, list) or x == flat(x)
        if is_flat and (self.call or type(self.model) is MLP):
            without_loss = Anatomy(self.model, own, topological_order(*outputs))
            if is_mlp(without_loss, row[: len(flat(x))], outputs, own):
                return building(without_loss, term_of)
        name = self.call or f"{type(self.model).__name__}(...)"
        needed = f"these weights need model = {name}, with {len(own)} parameters, as in the page"
        if not set(self.guard.parameters) <= set(own):
            needed += ". They leave out the optimizer's other weights: keep those in the model too"
        return filling(needed, list(term_of.values()), x, output_terms)


def demands(recording: Recording) -> object:
    """What a graph asks of a row whatever its weights are, such as a target that is a class.

    It is each operation that can refuse its inputs, with how those come from the row. Most of a
    lab's networks ask the same, so only one of them has to run every row.
    """
    tape = recording.tape
    asked = set()
    forms: list[int | None] = []  # a hash of each term's formula, or None if it has a weight in it
    for t, (op, operands, constant) in enumerate(tape.terms):
        inputs = tuple(forms[operand] for operand in operands)
        column = t if t in tape.inputs else None
        form = hash((op, inputs, constant.hex(), column))
        has_weight = op == "parameter" or None in inputs
        forms.append(None if has_weight else form)
        if not isinstance(op, str) and (op.domain or op not in ops.OPS):
            asked.add(form)
    return frozenset(asked)


def label_row(xs: list[Value], targets: list[Value]) -> None:
    """The targets are not called y, because a layer may give that name to its outputs."""
    for i, leaf in enumerate(xs):
        leaf.label = f"x[{i}]"
    for i, leaf in enumerate(targets):
        leaf.label = f"target[{i}]" if len(targets) > 1 else "target"
        leaf.kind = "constant"  # a target needs no gradient


def named_scene(model: Module, root: Value, outputs: list[Value]) -> Scene:
    """What is made of the inputs for the first layer is e. An output with no name gets one."""
    summed = {v for node in topological_order(root) if node.op is ops.DOT for v in node.inputs}
    features = [v for v in summed if v.op not in (None, ops.DOT) and reads_only_leaves(v)]
    features.sort(key=birth)
    return Scene(root, {"L": root, "model": model, "e": features, "output": outputs})


def reads_only_leaves(node: Value) -> bool:
    return all(input.op is None for input in node.inputs)
