"""`diagnose`, and the report that it returns."""

import html
import math
from collections.abc import Iterable
from typing import Any

from nn.checks import tables
from nn.diagnosis.findings import findings
from nn.diagnosis.groups import Group
from nn.diagnosis.rules import LEARNED
from nn.diagnosis.survey import Survey
from nn.fitting.guards import parameters_of
from nn.losses import cross_entropy
from nn.module import Module
from nn.training import Loss

HEADINGS = ("weights", "units", "output size", "gradient size", "flat slopes")
HEALTHY = "Nothing was found that would keep this network from learning."


def diagnose(model: Module, X: Any, y: Any, *, loss: Loss = cross_entropy) -> "Report":
    """Why a network does not learn, from one pass over these rows. No weight or `grad` changes.

    >>> import nn
    >>> diagnose(nn.MLP(2, [4, 2], "step", seed=0), nn.xor.X, nn.xor.Y).findings[0]
    'No gradient reaches layer 1: a step has the slope 0 everywhere. Try tanh or relu.'
    """
    X = tables.sized(X)
    tables.check_columns(model, X)
    survey = Survey(model, loss, tables.examples(X, y), parameters_of(model))
    return Report(survey, findings(survey, tables.columns(X)))


class Report:
    """What `diagnose` returns. `findings` are sentences, the likeliest cause first."""

    def __init__(self, survey: Survey, findings: list[str]) -> None:
        self.findings = findings
        self.rows = [table_row(group) for group in survey.groups]
        fault = None if survey.is_below(LEARNED) else survey.time_fault
        if fault:  # These are the figures that its finding compares.
            for step, size in fault.sizes.items():
                name = f"{fault.group.name}, step {step} of row {survey.longest.row}"
                self.rows.append((name, "", "", f"{size:.2g}", ""))

    def __repr__(self) -> str:
        table = [HEADINGS, *self.rows]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ["  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table]
        return "\n".join([*lines, "", *(self.findings or [HEALTHY])])

    def _repr_html_(self) -> str:
        rows = [tagged("th", HEADINGS), *(tagged("td", cells) for cells in self.rows)]
        table = "".join(f"<tr>{row}</tr>" for row in rows)
        notes = tagged("p", self.findings or [HEALTHY])
        return f'<div class="tex2jax_ignore mathjax_ignore"><table>{table}</table>{notes}</div>'


def table_row(group: Group) -> tuple[str, str, str, str, str]:
    if not group.runs:  # these weights make up no units
        return group.name, "", "", "not 0" if group.reached else "0", ""
    units = f"{len(group.units)} {group.activation}"
    output = math.sqrt(group.squared_outputs / group.runs)
    return (
        group.name,
        units,
        f"{output:.2g}",
        f"{group.gradient_size:.2g}",
        f"{group.flat_share:.0%}",
    )


def tagged(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)
