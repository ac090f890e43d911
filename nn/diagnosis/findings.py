"""What a survey's numbers may mean. The thresholds and the sentences are in `rules.py`."""

import math
from collections import Counter
from collections.abc import Iterator

from engine.view.writing import number
from nn.diagnosis import rules
from nn.diagnosis.groups import Group
from nn.diagnosis.rules import say
from nn.diagnosis.survey import Survey


def findings(survey: Survey, columns: list[str] | None) -> list[str]:
    """The likeliest cause comes first. `columns` are the names of X's columns, if it has any."""
    if survey.overflow:
        return [
            f"inf or nan first appears on {survey.overflow}. Keep that operation's input in range: "
            "scale the data, lower the learning rate, or use a loss from nn."
        ]
    oddities: list[str] = []
    if not survey.is_below(rules.LEARNED):  # in a network that has learned, these do no harm
        oddities += identical_units(survey)
        oddities += unscaled_data(survey, columns)
        oddities += flat_units(survey)
        oddities += by_time(survey)
        oddities += by_depth(survey)
        oddities += linear_layers(survey)
    return [*unreached(survey, is_explained=bool(oddities)), *oddities]


def unreached(survey: Survey, is_explained: bool) -> Iterator[str]:
    """Weights that get no gradient. `is_explained` says that another finding may be the cause."""
    if survey.loss == 0:  # there is nothing left to learn
        return
    lost = [group for group in survey.groups if not group.reached]
    cut = ", ".join(group.name for group in lost if not group.used)
    if cut:
        yield say("cut", names=cut)
    blocked = ", ".join(group.name for group in lost if group.used)
    if blocked:
        zeros = [layer.name for layer in survey.layers if is_all_zero(layer)]
        if survey.has_steps:
            yield say("steps", names=blocked)
        elif zeros:
            yield say("zeros", names=blocked, layer=zeros[-1])
        elif not is_explained:
            yield say("blocked", names=blocked)


def is_all_zero(layer: Group) -> bool:
    return not any(w.data for *weights, _bias in layer.units.values() for w in weights)


def identical_units(survey: Survey) -> Iterator[str]:
    for layer in survey.layers[:-1]:  # the last layer's units each have a target of their own
        units = Counter(
            tuple(round(w.data, rules.SAME_DECIMALS) for w in ws) for ws in layer.units.values()
        )
        twins = sum(count for count in units.values() if count > 1)
        if twins:
            yield say("identical", layer=layer.name, count=twins, units=len(layer.units))


def unscaled_data(survey: Survey, columns: list[str] | None) -> Iterator[str]:
    peaks = survey.odd_columns
    if peaks:
        worst_first = sorted(peaks, key=lambda j: (-abs(math.log(peaks[j])), j))
        shown = []
        for j in worst_first[: rules.MOST_COLUMNS]:
            name = repr(columns[j]) if columns else j
            shown.append(f"column {name} (up to {number(peaks[j], 3)})")
        yield say("inputs", columns=", ".join(shown))
    if survey.odd_target is not None:
        yield say("targets", size=number(survey.odd_target, 3))


def flat_units(survey: Survey) -> Iterator[str]:
    for layer in survey.layers:
        units = len(layer.units)
        if layer.activation in rules.SWITCHES:
            nearly_always = rules.NEARLY_ALL_ROWS * layer.runs / units
            dead = sum(1 for runs in layer.flat_runs.values() if runs >= nearly_always)
            if dead > rules.MOST_UNITS * units:
                yield say("dead", layer=layer.name, count=dead, units=units)
        elif layer.activation != "step" and layer.flat_share > rules.MOST_SLOPES:
            yield say("saturated", layer=layer.name)


def by_time(survey: Survey) -> Iterator[str]:
    if survey.time_fault:
        finding, group, (first, last) = survey.time_fault
        yield say(finding, layer=group.name, first=first, last=last)


def by_depth(survey: Survey) -> Iterator[str]:
    layers = survey.layers
    if len(layers) < rules.DEEP or not all(layer.gradient_size for layer in layers):
        return
    first, last = layers[0], layers[-1]
    ratio = first.gradient_size / last.gradient_size
    if ratio < rules.FADED:
        yield say("fades", first=first.name, last=last.name)
    elif ratio > rules.BLOWN_UP:
        yield say("blows up", first=first.name, last=last.name)


def linear_layers(survey: Survey) -> Iterator[str]:
    layers = survey.layers
    if len(layers) > 1 and all(layer.reads_only_sums for layer in layers[1:]):
        yield say("linear", count=len(layers))
