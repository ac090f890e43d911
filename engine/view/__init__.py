"""Pictures of a graph, and its backward pass step by step. Nothing here changes a graph."""

from engine.view.drawing import draw
from engine.view.picture import Picture
from engine.view.stepper import Stepper, walk
from engine.view.steps import Step, backward_steps

__all__ = ["Picture", "Step", "Stepper", "backward_steps", "draw", "walk"]
