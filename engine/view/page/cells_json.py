"""The columns and cells of a picture, as JSON."""

from typing import Any

from engine.value import Value
from engine.view.network import Cell, Column

Json = dict[str, Any]


def column_json(column: Column, index_of: dict[Value, int]) -> Json:
    cells = [cell_json(cell, index_of) for cell in column.cells]
    return {"heading": column.heading, "cells": cells}


def cell_json(cell: Cell, index_of: dict[Value, int]) -> Json:
    return {
        "value": index_of[cell.value],
        "z": None if cell.z is None else index_of[cell.z],
        "bias": None if cell.bias is None else index_of[cell.bias],
        "sources": [index_of[source] for source in cell.sources],
        "weights": [index_of[weight] for weight in cell.weights],
        "inside": [index_of[node] for node in cell.inside],
        "activation": cell.activation,
    }
