"""Plots of models and their training. Each takes `ax=` and returns it, but for the animation."""

from engine.plumbing.errors import needs_extra

with needs_extra(
    "plot",
    "nn.plot",
    in_browser="Put `import matplotlib` at the top of the cell. That fetches it from the internet.",
):
    import matplotlib  # noqa: F401

from nn.plot.animation import Animation, training
from nn.plot.curves import history
from nn.plot.diagram import network
from nn.plot.spaces import decision_boundary, embedding, hidden_space

__all__ = [
    "Animation",
    "decision_boundary",
    "embedding",
    "hidden_space",
    "history",
    "network",
    "training",
]
