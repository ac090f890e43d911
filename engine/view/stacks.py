"""Whether a network is the textbook's: a stack of layers, each reading all of the one before."""

from engine.view.network import Column, Network


def is_plain_stack(network: Network | None) -> bool:
    """If it is, a column for each layer says all that there is to say about it."""
    if network is None:
        return False
    columns = network.columns()
    layers = [column for column in columns if any(cell.z is not None for cell in column.cells)]
    before = columns[: columns.index(layers[0])]
    # The first layer may read features of the inputs, such as x², but no look-up of weights.
    nodes = [
        node for column in before for cell in column.cells for node in (cell.value, *cell.inside)
    ]
    if len(before) > 2 or any(node.kind == "parameter" for node in nodes):
        return False
    weights = [weight for layer in layers for cell in layer.cells for weight in cell.weights]
    if len(set(weights)) < len(weights):
        return False  # It is recurrent, or a convolution.
    hidden = {cell.value for layer in layers[:-1] for cell in layer.cells}
    after = columns[columns.index(layers[-1]) + 1 :]
    read_after = {source for column in after for cell in column.cells for source in cell.sources}
    if hidden & read_after:
        return False  # A connection skips the last layer.
    return all(map(is_layer_on, layers, columns[len(before) - 1 :]))


def is_layer_on(column: Column, before: Column) -> bool:
    """Whether a column is the units of one layer, and they read just the column `before`."""
    sources = [cell.value for cell in before.cells]
    places = [cell.unit.place for cell in column.cells if cell.unit and cell.unit.layer != "neuron"]
    if len(set(places)) < len(places):
        return False
    return all(cell.z is not None and set(cell.sources) == set(sources) for cell in column.cells)
