"""`diagnose`: what was measured, and what it may mean."""

import html
import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

from nn.checks import tables
from nn.diagnosis.survey import Group, Survey
from nn.fitting.guards import parameters_of
from nn.losses import cross_entropy
from nn.module import Module
from nn.training import Loss

NEARLY_ALL_ROWS, MOST_UNITS, MOST_SLOPES = 0.9, 0.75, 0.6
FADED, BLOWN_UP = 0.003, 100  # the first layer's gradient, over the last one's
HEALTHY = "Nothing was found that would keep this network from learning."


def diagnose(model: Module, X: Any, y: Any, *, loss: Loss = cross_entropy) -> "Report":
    """Why a network does not learn, from one pass over these rows. No weight or `grad` changes.

    >>> import nn
    >>> diagnose(nn.MLP(2, [4, 2], "step", seed=0), nn.xor.X, nn.xor.Y).findings[0]
    'No gradient reaches layer 1: a step has the slope 0 everywhere. Try tanh or relu.'
    """
    tables.check_columns(model, X := tables.sized(X))
    survey = Survey(model, loss, tables.examples(X, y), parameters_of(model))
    return Report(survey, list(findings(survey, tables.columns(X))))


class Report:
    """What `diagnose` returns. `findings` are sentences, the likeliest cause first."""

    def __init__(self, survey: Survey, findings: list[str]) -> None:
        self.findings = findings
        self.table = [("weights", "units", "output size", "gradient size", "flat slopes")]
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
    if not group.runs:
        return group.name, "", "", "not 0" if group.reached else "0", ""
    output, gradient = (math.sqrt(total / group.runs) for total in (group.outputs, group.gradients))
    units, flat = f"{len(group.units)} {group.activation}", group.flat.total() / group.runs
    return group.name, units, f"{output:.2g}", f"{gradient:.2g}", f"{flat:.0%}"


def findings(survey: Survey, names: list[str] | None) -> Iterator[str]:
    if survey.trouble:
        yield (
            f"inf or nan first appears on {survey.trouble}. Keep that operation's input in range: "
            "scale the data, lower the learning rate, or use a loss from nn."
        )
        return
    lost = [g for g in survey.groups if not g.reached and survey.loss]  # 0 has no more to teach
    cut = [group.name for group in lost if not group.used]
    if cut:
        yield (
            f"No gradient reaches {', '.join(cut)}: the loss is not computed from those weights. "
            "Unless they are to stay fixed, look for a .data or detach() that cuts the graph."
        )
    others: list[str] = []
    if not survey.loss < survey.constant_loss / 2:  # or it has learned, whatever else is odd
        others = [*identical(survey), *unscaled(survey, names), *flat(survey), *by_depth(survey)]
    if blocked := ", ".join(group.name for group in lost if group.name not in cut):
        zeros = [layer.name for layer in survey.layers if is_all_zero(layer)]
        start = f"No gradient reaches {blocked}:"
        if survey.has_steps:
            yield f"{start} a step has the slope 0 everywhere. Try tanh or relu."
        elif zeros:
            yield f"{start} the weights of {zeros[-1]} are all zero. Start from random weights."
        elif not others:
            yield f"{start} every path to the loss has a factor of 0. See explain(loss, weight)."
    yield from others


def is_all_zero(layer: Group) -> bool:
    return not any(w.data for *weights, _bias in layer.units.values() for w in weights)


def identical(survey: Survey) -> Iterator[str]:
    for layer in list(survey.layers)[:-1]:
        units = Counter(tuple(round(w.data, 12) for w in ws) for ws in layer.units.values())
        if twins := sum(count for count in units.values() if count > 1):
            yield (
                f"In {layer.name}, {twins} of {len(layer.units)} units are identical, so they "
                "compute the same thing. Start from random weights."
            )


def unscaled(survey: Survey, names: list[str] | None) -> Iterator[str]:
    if odd := sorted(survey.odd_columns.items(), key=lambda pair: -abs(math.log(pair[1]))):
        shown = (f"column {repr(names[j]) if names else j} (up to {x:.3g})" for j, x in odd[:5])
        yield (
            f"The inputs are far from unit scale in {', '.join(shown)}. Standardise them, as in "
            "(X - X.mean(0)) / X.std(0), and train a new model."
        )


def flat(survey: Survey) -> Iterator[str]:
    for layer in survey.layers:
        count, share = len(layer.units), layer.flat.total() / layer.runs
        if layer.activation in ("relu", "maximum"):  # which is off on half of the rows anyway
            dead = sum(n >= NEARLY_ALL_ROWS * layer.runs / count for n in layer.flat.values())
            if dead > MOST_UNITS * count:
                yield (
                    f"In {layer.name}, {dead} of {count} units are dead: they are off on nearly "
                    "every row. Start again, with a lower learning rate or with tanh."
                )
        elif share > MOST_SLOPES and layer.activation != "step":
            yield (
                f"In {layer.name}, the units are saturated: {share:.0%} of their slopes are flat. "
                "Start again, with smaller weights or a lower learning rate."
            )


def by_depth(survey: Survey) -> Iterator[str]:
    layers = list(survey.layers)
    # The length of each layer's gradient, which does not depend on how many units share it.
    sizes = [math.sqrt(g.gradients / g.runs * len(g.units)) for g in layers]
    if len(layers) > 2 and all(sizes) and not FADED < (ratio := sizes[0] / sizes[-1]) < BLOWN_UP:
        fate, cure = ("fade", "relu") if ratio < 1 else ("blow up", "smaller weights")
        yield (
            f"Gradients {fate} with depth: at {layers[0].name} they are {ratio:.2g} times those "
            f"at {layers[-1].name}. Try fewer layers, or {cure}."
        )
