"""The picture of how a training went."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hazewatch_train.runs import Epoch


def draw_curves(history: list[Epoch], kept_epoch: int, path: Path) -> None:
    figure = Figure((9, 3.5), layout="constrained")
    for axes, name in zip(figure.subplots(1, 2), ("balanced_accuracy", "loss"), strict=True):
        for column, label in ((name, "training"), (f"val_{name}", "validation")):
            epochs = [epoch for epoch in history if column in epoch]
            axes.plot([e["epoch"] for e in epochs], [e[column] for e in epochs], marker=".", label=label)
        axes.axvline(kept_epoch, color="grey", linestyle=":", label="kept")
        axes.set(xlabel="Epoch", title=name.replace("_", " ").capitalize())
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.grid(alpha=0.3)
    figure.axes[0].legend()
    figure.savefig(path, dpi=110)
