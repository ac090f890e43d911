"""The layers and units of a model, found as `diagnose` finds them, for a page to measure."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from engine import Value, ops
from nn.diagnosis.groups import Group, groups_of
from nn.diagnosis.recurrence import through_time
from nn.diagnosis.units import add_unit, first_weight, units_in
from nn.layers import GAINS
from nn.module import Module


class Anatomy:
    """`nodes` are those of one row's graph, in the order in which the page has them."""

    def __init__(self, model: Module, parameters: list[Value], nodes: list[Value]) -> None:
        self.nodes = nodes
        self.group_of = groups_of(model, parameters)
        self.results = sorted((v for v in nodes if v.op is not None), key=lambda v: v.born)
        self.activation_of = units_in(self.results, self.group_of)
        in_order: list[Group] = []
        sums = defaultdict(list)
        for z, h in self.activation_of.items():
            add_unit(z, h, self.group_of, in_order)
            sums[self.group_of[first_weight(z, self.group_of)]].append(z)
        # The sums of each group that has units, in the order in which the groups first ran.
        self.layers = {group: sums[group] for group in in_order}

    def as_json(self) -> dict[str, Any]:
        """An `Anatomy` of `web/types.js`."""
        index_of = {node: i for i, node in enumerate(self.nodes)}

        def indexes(nodes: Sequence[Value]) -> list[int]:
            return [index_of[node] for node in nodes if node in index_of]

        groups = list(dict.fromkeys(self.group_of.values()))
        layers = []
        for group, sums in self.layers.items():
            runs = defaultdict(list)
            for z in sums:
                runs[first_weight(z, self.group_of)].append(indexes([z, self.activation_of[z]]))
            units = [{"parts": indexes(group.units[u]), "runs": runs[u]} for u in group.units]
            about = {"activation": group.activation, "readsOnlySums": group.reads_only_sums}
            layers.append({"group": groups.index(group), "units": units} | about)
        recurrent = [
            {"group": groups.index(group), "steps": [indexes(step) for step in steps]}
            for group, steps in through_time(groups, self.results)
        ]
        return {
            "groups": [{"name": g.name, "weights": indexes(g.weights)} for g in groups],
            "layers": layers,
            "recurrent": recurrent,
            "hasSteps": any(node.op is ops.STEP for node in self.results),
        }

    def spreads(self, moved: list[Value]) -> list[float]:
        """The root mean square that each weight should have after New weights.

        A unit starts as a new `Neuron` would, whatever was wrong with the start that it was given.
        Any other weight keeps that of its group, such as an embedding's table, unless that is 0.
        """
        spread_of = {}
        for group in self.layers:
            for *weights, bias in group.units.values():
                spread = GAINS.get(group.activation, 1.0) / math.sqrt(len(weights))
                spread_of.update(dict.fromkeys(weights, spread))
                spread_of[bias] = 0.0
        for group in set(self.group_of.values()):
            others = [w for w in group.weights if w not in spread_of]
            if others:
                length = math.hypot(*[w.data for w in others]) or 1.0
                spread = length / math.sqrt(len(others))
                spread_of.update(dict.fromkeys(others, spread))
        return [spread_of[w] for w in moved]
