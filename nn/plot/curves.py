"""The loss, epoch by epoch."""

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from nn.plot.common import axes, colour
from nn.training import History


def history(history: History, *, ax: Axes | None = None) -> Axes:
    """The training loss and, if `fit` had `validation` data, the loss on those held-out rows."""
    ax = axes(ax, (5.4, 3.2))
    curves = [("training", history.loss, "-"), ("held-out", history.val_loss, "--")]
    for k, (name, losses, style) in enumerate(curves):
        if losses or name == "training":
            marker = "o" if len(losses) < 20 else ""
            epochs = range(1, len(losses) + 1)
            ax.plot(epochs, losses, style + marker, color=colour(k), markersize=3, label=name)
    ax.set(xlabel="epoch", ylabel="loss")
    ax.update_datalim([(1, 0)])  # a loss means little without 0 in view
    ax.autoscale_view()
    ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    ax.legend(frameon=False)
    return ax
