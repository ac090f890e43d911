"""`playground`: a page on which a model trains, and can be stopped and stepped through."""

from typing import Any

from engine import Value, ops, topological_order
from engine.plumbing.errors import blaming
from engine.tape import Recording, flat, record
from engine.value import as_values
from engine.view import Scene, Stepper, live_briefing
from nn.checks import tables
from nn.checks.arguments import listed, within
from nn.fitting import meaning
from nn.fitting.guards import Guard
from nn.fitting.recordable import with_recordable_loss
from nn.losses import cross_entropy
from nn.module import Module
from nn.training import Loss

MOST = {"parameters": 2500, "rows": 1000, "edges in one row's graph": 5000}


def playground(
    model: Module, X: Any, y: Any, *, loss: Loss = cross_entropy, lr: float = 0.5
) -> Stepper:
    """A page that trains a copy of `model` by gradient descent on the mean loss of these rows.

    It steps through any one row as `walk` does. X, y and `loss` are as for `fit`. It takes up
    to 1,000 rows, 2,500 parameters and 5,000 edges in one row's graph. `model` does not change.

    >>> import nn
    >>> playground(nn.MLP(2, [8, 2]), [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    <Stepper: show it in a notebook, or call .save('playground.html')>
    """
    if not hasattr(model, "parameters"):
        raise TypeError(f"playground needs a model, such as an nn.Module, got {model!r:.60}")
    rate, parameters = within("lr", lr), list(model.parameters())
    X, y = checked_rows(model, parameters, X, y)
    means = meaning.under(model, loss, X, y)
    # An input of 0 gives its weights no gradient, so start with the row that has the fewest.
    first = max(range(len(X)), key=lambda i: sum(map(bool, flat(X[i]))))
    still = one_row(model, parameters, loss, X[first], y[first])

    recording = recorded(model, parameters, loss, X, y)
    root, *outputs = recording.outputs
    width = len(flat(X[0]))
    scene = named_scene(model, root, recording.inputs[:width], recording.inputs[width:])
    rows = [flat(row) for row in zip(X, y, strict=True)]
    start = dict(zip(recording.inputs, rows[first], strict=True)) | {p: p.data for p in parameters}
    page = live_briefing(scene, start, parameters, "auto", outputs)
    last = page["examples"][0][-1]
    last["heading"] = last["heading"] or "loss"
    page["data"] = {
        "rows": rows,
        "width": width,
        "first": first,
        "rate": rate,
        "classes": classes(y, len(outputs))
        if means in meaning.THRESHOLDS or (means is None and len(outputs) > 1)
        else None,
        "threshold": meaning.THRESHOLDS.get(means or ""),
    }
    return Stepper(page, Scene(still, {"L": still, "model": model}))


def check_size(what: str, count: int) -> None:
    if count > MOST[what]:
        raise ValueError(
            f"a playground takes up to {MOST[what]:,} {what}, got {count:,}. "
            "Watch a smaller model or a sample of the rows; fit takes any size"
        )


def checked_rows(model: Module, parameters: list[Value], X: Any, y: Any) -> tables.Examples:
    if not parameters:
        raise ValueError("this model has no parameters, so there is nothing to train")
    check_size("parameters", len(parameters))
    check_size("rows", len(X := tables.sized(X)))
    tables.check_columns(model, X)
    X, y = tables.examples(X, y)
    for name, rows in (("X", X), ("y", y)):
        tables.check_same_shape(rows, name, "; pad the rows to one length")
    return X, y


def one_row(model: Module, parameters: list[Value], loss: Loss, x: Any, target: Any) -> Value:
    """A row's loss in plain Python, unless the model is too large or has weights that it hides."""
    guard = Guard(model, loss, parameters, parameters)
    cost = guard.loss(guard.model(tables.fresh(x)), tables.fresh(target))
    check_size("edges in one row's graph", sum(len(v.inputs) for v in topological_order(cost)))
    return cost


def recorded(model: Module, parameters: list[Value], loss: Loss, X: Any, y: Any) -> Recording:
    """The graph of any row's loss, followed by the model's outputs."""
    rows = list(zip(X, y, strict=True))
    for i, (x, target) in enumerate(rows):  # the page could not say which row is at fault
        blaming(f"row {i}", loss, model(tables.fresh(x)), tables.fresh(target))

    def with_loss(loss: Loss) -> Recording:
        def run(x: Any, target: Any) -> list[Value]:
            outputs = model(x)
            return [loss(outputs, target), *as_values(listed(outputs))]

        return record(run, rows, parameters)

    return with_recordable_loss(with_loss, loss, lambda: y)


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


def classes(y: Any, outputs: int) -> list[int] | None:
    """Each row's class, or None if some target, such as 0.3, is none."""
    try:
        return [meaning.class_of(target, max(outputs, 2)) for target in y]
    except ValueError:
        return None
