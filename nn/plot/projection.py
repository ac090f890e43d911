"""Choosing the plane in which to show points that have more than two dimensions."""

from typing import NamedTuple

import numpy as np

from nn.layers import MLP
from nn.plot.common import Floats


class Projection(NamedTuple):
    """Two directions, and what to write on their axes. `points @ basis.T` is what is plotted."""

    basis: Floats  # a row for each direction
    x_name: str = "widest direction"
    y_name: str = "second widest direction"


def hidden_projection(model: MLP, hidden: Floats, like: Floats | None = None) -> Projection:
    """The plane for the last hidden layer's outputs. It stays as near to `like` as it can."""
    weights = np.array(model.layers[-1].weights)
    n_out, n_in = weights.shape
    if n_in <= 2:
        second_name = "hidden unit 1" if n_in == 2 else ""
        return Projection(np.eye(2, n_in), "hidden unit 0", second_name)

    # Between two classes, one direction decides: that of the one logit, or of their difference.
    readout = weights[0] if n_out == 1 else weights[1] - weights[0]
    if n_out > 2 or not readout.any():
        return Projection(widest_directions(hidden) if like is None else like)
    along = readout / np.linalg.norm(readout)
    if like is None:
        flattened = hidden - np.outer(hidden @ along, along)
        other = widest_directions(flattened)[0]
    else:
        other = like[1]
    other = other - (other @ along) * along  # This puts it at right angles to the first.
    length = np.linalg.norm(other)
    if length != 0:
        other = other / length
    basis = np.array([along, other])
    return Projection(basis, "what the output layer reads", "widest other direction")


def widest_directions(points: Floats) -> Floats:
    """The two directions in which the points spread most: their principal components."""
    centred = points - points.mean(axis=0)
    _, eigenvectors = np.linalg.eigh(centred.T @ centred)  # as columns, the narrowest first
    widest_first = eigenvectors.T[::-1]
    basis = np.zeros((2, points.shape[1]))  # For points on a line, the second row stays 0.
    for i, direction in enumerate(widest_first[:2]):
        # An eigenvector's sign is arbitrary, so we fix it, or the plot could flip at random.
        largest_part = direction[abs(direction).argmax()]
        basis[i] = direction * np.sign(largest_part)
    return basis
