import builtins
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np

import nn
from engine import Value


class Mixed(nn.Module):
    def __init__(self):
        self.scale = Value(1)
        self.unit = nn.Neuron(1)
        self.unit.owner = self
        self.nested = [(Value(2), self.scale), {"gate": Value(3)}]
        self.array = np.array([Value(4)])
        self.cached = self.scale * 2
        self.words = ["not", "parameters"]


def test_parameters_are_found_once_each_without_registration():
    names = [name for name, _ in Mixed().named_parameters()]
    assert names == [
        "scale",
        "unit.w[0]",
        "unit.b",
        "nested[0][0]",
        "nested[1]['gate']",
        "array[0]",
    ]


def test_parameters_are_found_in_dicts_that_cannot_change():
    model = nn.Module()
    model.frozen = getattr(builtins, "frozendict", dict)(w=Value(1))  # new in Python 3.15
    model.view = MappingProxyType({"b": Value(2)})
    assert [name for name, _ in model.named_parameters()] == ["frozen['w']", "view['b']"]


def test_zero_grad_reaches_them_all():
    model = Mixed()
    sum(model.parameters()).backward()
    assert [p.grad for p in model.parameters()] == [1] * 6
    model.zero_grad()
    assert [p.grad for p in model.parameters()] == [0] * 6


def test_repr_shows_the_parts():
    assert repr(Mixed()) == "Mixed(unit=Neuron(1 -> 1, tanh))"


def test_a_dataclass_with_slots_is_searched_too():
    @dataclass(slots=True)
    class Scaled(nn.Module):
        gain: Value

        def __call__(self, z):
            return self.gain * z

    unit = nn.Neuron(1, Scaled(Value(2)))
    assert [name for name, _ in unit.named_parameters()] == ["w[0]", "b", "f.gain"]


def test_a_cached_feature_is_no_parameter():
    model = Mixed()
    model.feature = Value(2) * Value(3)
    model.zero_grad()
    assert len(model.parameters()) == 6
