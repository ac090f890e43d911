"""The units in one row's graph. A unit is a `dot` of weights, with the activation after it."""

from collections.abc import Container, Iterable, Mapping, Sequence

from engine import Value, ops
from nn.diagnosis.groups import Group


def units_in(results: Iterable[Value], weights: Container[Value]) -> dict[Value, Value]:
    """Each unit's sum z, with its activation: the first result that is made of z alone.

    A unit that is linear, or has an activation of several steps, gives z itself.
    """
    activation_of: dict[Value, Value] = {}
    for node in results:
        op, inputs = node.op, node.inputs
        if op is ops.DOT:
            if len(inputs) > 1 and first_weight(node, weights) in weights:
                activation_of[node] = node
        elif len(inputs) == 1 or op is ops.MAXIMUM:
            z = inputs[0]
            if activation_of.get(z) is z:
                activation_of[z] = node
    return activation_of


def first_weight(z: Value, weights: Container[Value]) -> Value:
    """A unit is known by this, however often it runs. Its weights are on either side of `dot`."""
    inputs = z.inputs
    return inputs[0] if inputs[0] in weights else inputs[len(inputs) // 2]


def parts_of(z: Value, weights: Container[Value]) -> tuple[Sequence[Value], Sequence[Value], Value]:
    """A unit's weights, what they multiply, and its bias."""
    left, right, bias = ops.dot_arguments(z.inputs)
    return (left, right, bias) if left[0] in weights else (right, left, bias)


def add_unit(z: Value, h: Value, group_of: Mapping[Value, Group], layers: list[Group]) -> None:
    """Enter a unit in its group. A group that gets its first unit becomes the next of `layers`."""
    weights, sources, bias = parts_of(z, group_of)
    group = group_of[weights[0]]
    if not group.units:
        before = layers[-1].units if layers else {}
        are_sums = all(x.op is ops.DOT for x in sources)
        group.reads_only_sums = are_sums and all(
            first_weight(x, group_of) in before for x in sources
        )
        layers.append(group)
    group.units[weights[0]] = (*weights, bias)
    if h is not z and h.op is not None:
        group.activation = h.op.name
