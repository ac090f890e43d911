"""The loss, epoch by epoch."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from nn.plot.common import axes, colour
from nn.training import History

MOST_DOTS = 19  # A curve of more epochs than this is drawn without a dot for each.


def history(history: History, *, ax: Axes | None = None) -> Axes:
    """The training loss and, if `fit` had `validation` data, the loss on those held-out rows."""
    ax = axes(ax, (5.4, 3.2))
    draw_curve(ax, history.loss, "training", "-", colour(0))
    if history.val_loss:
        draw_curve(ax, history.val_loss, "held-out", "--", colour(1))
    ax.set(xlabel="epoch", ylabel="loss")
    ax.update_datalim([(1, 0)])  # A loss means little without 0 in view.
    ax.autoscale_view()
    ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    ax.legend(frameon=False)
    return ax


def draw_curve(ax: Axes, losses: Sequence[float], name: str, line: str, ink: str) -> None:
    marker = "o" if len(losses) <= MOST_DOTS else ""
    epochs = range(1, len(losses) + 1)
    ax.plot(epochs, losses, line + marker, color=ink, markersize=3, label=name)
