"""`diagnose`: what was measured, and what it may mean."""

import html
import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

from nn.checks import tables
from nn.diagnosis.survey import Group, Survey
from nn.layers import settings
from nn.losses import cross_entropy
from nn.module import Module
from nn.training import Loss

NEARLY_ALL_ROWS, MOST_UNITS = 0.9, 0.75
DEPTH_RATIO = 100  # between the gradients of the first layer and of the last
HEALTHY = "Nothing was found that would keep this network from learning."


def diagnose(model: Module, X: Any, y: Any, *, loss: Loss = cross_entropy) -> "Report":
    """Why a network does not learn, from one pass over these rows. No weight or `grad` changes.

    >>> import nn
    >>> diagnose(nn.MLP(2, [4, 2], "step", seed=0), nn.xor.X, nn.xor.Y).findings[0]
    'No gradient reaches layer 1: a step has the slope 0 everywhere. Try tanh or relu.'
    """
    if not hasattr(model, "parameters"):
        raise TypeError(f"diagnose needs a model, such as an nn.Module, got {model!r:.60}")
    tables.check_columns(model, X := tables.sized(X))
    survey = Survey(model, loss, tables.examples(X, y), list(model.parameters()))
    return Report(survey, list(findings(survey, tables.columns(X))))


class Report:
    """What `diagnose` returns. `findings` are sentences, the likeliest cause first."""

    def __init__(self, survey: Survey, findings: list[str]) -> None:
        self.findings = findings
        self.table = [("weights", "units", "output size", "gradient size", "flat units")]
        self.table += map(row, survey.groups)

    def __repr__(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self.table, strict=True)]
        lines = ["  ".join(map(str.ljust, cells, widths)).rstrip() for cells in self.table]
        return "\n".join([*lines, "", *(self.findings or [HEALTHY])])

    def _repr_html_(self) -> str:
        def tagged(tag: str, texts: Any) -> str:
            return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)

        rows = (tagged("td" if i else "th", cells) for i, cells in enumerate(self.table))
        table = f"<table><tr>{'</tr><tr>'.join(rows)}</tr></table>"
        notes = tagged("p", self.findings or [HEALTHY])
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}{notes}</div>'


def row(group: Group) -> tuple[str, str, str, str, str]:
    units = f"{len(group.neurons)} {settings(group.neurons[0])}" if group.neurons else ""
    if not group.runs:
        return group.name, units, "", "not 0" if group.reached else "0", ""
    output, gradient = (math.sqrt(total / group.runs) for total in (group.outputs, group.gradients))
    return group.name, units, f"{output:.2g}", f"{gradient:.2g}", str(flat_units(group))


def flat_units(group: Group) -> int:
    runs = group.runs / len(group.neurons)
    return sum(count >= NEARLY_ALL_ROWS * runs for count in group.flat.values())


def findings(survey: Survey, names: list[str] | None) -> Iterator[str]:
    if survey.trouble:
        yield (
            f"inf or nan first appears on {survey.trouble}. Keep that operation's input in range: "
            "scale the data, lower the learning rate, or use a loss from nn."
        )
        return
    layers, lost = list(survey.layers), [group for group in survey.groups if not group.reached]
    if survey.loss != 0:  # a loss of 0 has no more to teach
        yield from unreached(survey, lost)
    for layer in layers[:-1]:
        units = Counter(
            tuple(round(w.data, 12) for w in (*n.w, n.b) if w is not None) for n in layer.neurons
        )
        if twins := sum(count for count in units.values() if count > 1):
            yield (
                f"In {layer.name}, {twins} of {len(layer.neurons)} units are identical, so they "
                "compute the same thing. Start from random weights."
            )
    if survey.loss < survey.constant_loss / 2:
        return  # it has learned in spite of whatever follows
    if odd := sorted(survey.odd_columns.items(), key=lambda pair: -abs(math.log(pair[1]))):
        shown = (f"column {repr(names[j]) if names else j} (up to {x:.3g})" for j, x in odd[:5])
        yield (
            f"The inputs are far from unit scale in {', '.join(shown)}. Standardise them, as in "
            "(X - X.mean(0)) / X.std(0), and train a new model."
        )
    for layer in layers:
        count, kind = len(layer.neurons), layer.neurons[0].activation
        if (flat := flat_units(layer)) >= MOST_UNITS * count and kind != "step":
            state, cure = ("dead", "tanh") if kind == "relu" else ("saturated", "smaller weights")
            yield (
                f"In {layer.name}, {flat} of {count} units are {state}: their slope is flat on "
                f"nearly every row. Start again, with a lower learning rate or {cure}."
            )
            return  # which is why the gradients fade, too
    # The length of each layer's gradient, which does not depend on how many units share it.
    sizes = [math.sqrt(g.gradients / g.runs * len(g.neurons)) for g in layers]
    if len(layers) > 2 and max(ends := (sizes[0], sizes[-1])) > DEPTH_RATIO * min(ends) > 0:
        fate, cure = ("fade", "relu") if sizes[0] < sizes[-1] else ("blow up", "smaller weights")
        yield (
            f"Gradients {fate} with depth: at {layers[0].name} they are {sizes[0] / sizes[-1]:.2g} "
            f"times those at {layers[-1].name}. Try fewer layers, or {cure}."
        )


def unreached(survey: Survey, lost: list[Group]) -> Iterator[str]:
    """Any other cause, such as units that are dead or identical, has a finding of its own."""
    cut = [group.name for group in lost if survey.grads.keys().isdisjoint(group.weights)]
    blocked = ", ".join(group.name for group in lost if group.name not in cut)
    zeros = [g.name for g in survey.layers if not any(w.data for n in g.neurons for w in n.w)]
    if cut:
        yield (
            f"No gradient reaches {', '.join(cut)}: the loss is not computed from those weights. "
            "Look for a .data, .item() or detach() that cuts the graph."
        )
    if blocked and survey.has_steps:
        yield f"No gradient reaches {blocked}: a step has the slope 0 everywhere. Try tanh or relu."
    elif blocked and zeros:
        yield (
            f"No gradient reaches {blocked}: the weights of {zeros[-1]} are all zero, and a "
            "gradient is multiplied by them on its way back. Start from random weights."
        )
