"""What a survey's numbers may mean: sentences, each with a cause and something to try."""

import math
from collections import Counter
from collections.abc import Iterator

from nn.diagnosis.groups import Group
from nn.diagnosis.recurrence import through_time
from nn.diagnosis.survey import Survey

LEARNED = 0.5  # a network below this share of a constant answer's loss has learned
NEARLY_ALL_ROWS = 0.9  # a unit that is off on this share of the rows is dead
MOST_UNITS = 0.75  # a layer is in trouble if more of its units than this are dead,
MOST_SLOPES = 0.6  # or if more of its slopes than this are flat
FADED, BLOWN_UP = 0.003, 100  # the first layer's gradient, over the last one's
# These are the same for the first time step and the last. An RNN can learn with much less than
# FADED, because its last steps train the same weights, and a short one soon recovers from any fade.
FADED_IN_TIME, BLOWN_UP_IN_TIME = 1e-6, 1000
LONG_SEQUENCE = 10  # steps
MOST_COLUMNS = 5  # that a finding names


def findings(survey: Survey, columns: list[str] | None) -> list[str]:
    """The likeliest cause comes first. `columns` are the names of X's columns, if it has any."""
    if survey.overflow:
        return [
            f"inf or nan first appears on {survey.overflow}. Keep that operation's input in range: "
            "scale the data, lower the learning rate, or use a loss from nn."
        ]
    oddities: list[str] = []
    if not survey.is_below(LEARNED):  # in a network that has learned, these do no harm
        oddities += identical_units(survey)
        oddities += unscaled_data(survey, columns)
        oddities += flat_units(survey)
        oddities += by_time(survey)
        oddities += by_depth(survey)
    return [*unreached(survey, is_explained=bool(oddities)), *oddities]


def unreached(survey: Survey, is_explained: bool) -> Iterator[str]:
    """Weights that get no gradient. `is_explained` says that another finding may be the cause."""
    if survey.loss == 0:  # there is nothing left to learn
        return
    lost = [group for group in survey.groups if not group.reached]
    cut = ", ".join(group.name for group in lost if not group.used)
    if cut:
        yield (
            f"No gradient reaches {cut}: the loss is not computed from those weights. "
            "Unless they are to stay fixed, look for a .data or detach() that cuts the graph."
        )
    blocked = ", ".join(group.name for group in lost if group.used)
    if blocked:
        start = f"No gradient reaches {blocked}:"
        zeros = [layer.name for layer in survey.layers if is_all_zero(layer)]
        if survey.has_steps:
            yield f"{start} a step has the slope 0 everywhere. Try tanh or relu."
        elif zeros:
            yield f"{start} the weights of {zeros[-1]} are all zero. Start from random weights."
        elif not is_explained:
            yield f"{start} every path to the loss has a factor of 0. See explain(loss, weight)."


def is_all_zero(layer: Group) -> bool:
    return not any(w.data for *weights, _bias in layer.units.values() for w in weights)


def identical_units(survey: Survey) -> Iterator[str]:
    for layer in survey.layers[:-1]:  # the last layer's units each have a target of their own
        units = Counter(tuple(round(w.data, 12) for w in ws) for ws in layer.units.values())
        twins = sum(count for count in units.values() if count > 1)
        if twins:
            yield (
                f"In {layer.name}, {twins} of {len(layer.units)} units are identical, so they "
                "compute the same thing. Start from random weights."
            )


def unscaled_data(survey: Survey, columns: list[str] | None) -> Iterator[str]:
    peaks = survey.odd_columns
    if peaks:
        worst_first = sorted(peaks, key=lambda j: -abs(math.log(peaks[j])))
        shown = []
        for j in worst_first[:MOST_COLUMNS]:
            name = repr(columns[j]) if columns else j
            shown.append(f"column {name} (up to {peaks[j]:.3g})")
        yield (
            f"The inputs are far from unit scale in {', '.join(shown)}. Standardise them, as in "
            "(X - X.mean(0)) / X.std(0), and train a new model."
        )
    if survey.odd_target is not None:
        yield (
            f"The targets are far from unit scale (up to {survey.odd_target:.3g}). Scale y, as in "
            "(y - y.mean()) / y.std(), train a new model, and scale its predictions back."
        )


def flat_units(survey: Survey) -> Iterator[str]:
    for layer in survey.layers:
        count = len(layer.units)
        if layer.activation in ("relu", "maximum"):  # a healthy one is flat on half of the rows
            runs_of_each = layer.runs / count
            dead = sum(1 for n in layer.flat_runs.values() if n >= NEARLY_ALL_ROWS * runs_of_each)
            if dead > MOST_UNITS * count:
                yield (
                    f"In {layer.name}, {dead} of {count} units are dead: they are off on nearly "
                    "every row. Start again, with a lower learning rate or with tanh."
                )
        elif layer.activation != "step":
            share = layer.flat_runs.total() / layer.runs
            if share > MOST_SLOPES:
                yield (
                    f"In {layer.name}, the units are saturated: {share:.0%} of their slopes are "
                    "flat. Start again, with smaller weights or a lower learning rate."
                )


def by_time(survey: Survey) -> Iterator[str]:
    """One finding at most, since an LSTM's gates would all say the same."""
    row, results, _loss = survey.longest
    for group, sizes in through_time(survey.groups, results):
        # A step can have no gradient at all, as a forget gate has while the state is still 0.
        reached = [step for step, size in enumerate(sizes) if size > 0]
        if not reached:
            continue
        first, last = reached[0], reached[-1]
        figures = (
            f"on row {row}, {group.name} gets {sizes[last]:.2g} at step {last + 1} of "
            f"{len(sizes)}, and {sizes[first]:.2g} at step {first + 1}"
        )
        ratio = sizes[first] / sizes[last]
        if ratio < FADED_IN_TIME and len(sizes) >= LONG_SEQUENCE:
            yield (
                f"The gradient fades through time: {figures}. So it cannot learn from the early "
                "steps. Try shorter sequences, or a cell that adds to its state, such as an LSTM "
                "whose forget gate starts with a bias of 1 or more."
            )
            return
        if ratio > BLOWN_UP_IN_TIME:
            yield (
                f"The gradient blows up through time: {figures}. Try smaller recurrent weights, "
                "shorter sequences, or clipping the gradient."
            )
            return


def by_depth(survey: Survey) -> Iterator[str]:
    layers = survey.layers
    # The length of each layer's gradient, which does not depend on how many units share it.
    sizes = [math.sqrt(g.squared_gradients / g.runs * len(g.units)) for g in layers]
    if len(layers) <= 2 or not all(sizes):
        return
    ratio = sizes[0] / sizes[-1]
    if not FADED < ratio < BLOWN_UP:
        fate, cure = ("fade", "relu") if ratio < 1 else ("blow up", "smaller weights")
        yield (
            f"Gradients {fate} with depth: at {layers[0].name} they are {ratio:.2g} times those "
            f"at {layers[-1].name}. Try fewer layers, or {cure}."
        )
