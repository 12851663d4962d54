"""The pictures of an evaluation."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hazewatch_train.evaluation.comparison import Comparison
from hazewatch_train.evaluation.figures import wilson_interval
from hazewatch_train.pictures import COLUMNS, WRONG, Tile, lettering, save_grids, short, thumbnail

WORST_ROWS = 3
MOST_NUMBERED = 20  # classes; in a larger matrix the cells are too small for their counts
MOST_NAMED = 40


def draw_summary(comparison: Comparison, path: Path) -> None:
    """A column for each model: its confusion matrix above its calibration."""
    labels = [short(label) for label in comparison.labels]
    side = float(np.clip(0.4 * len(labels) + 2, 4.2, 10))
    with lettering([*labels, *comparison.figures]):
        figure = Figure((side * len(comparison.figures), side + 3.6), layout="constrained")
        grid = figure.subplots(2, len(comparison.figures), squeeze=False, height_ratios=(side, 3.2))
        for (top, bottom), (name, figures) in zip(grid.T, comparison.figures.items(), strict=True):
            low, high = figures["interval"]
            top.set_title(
                f"{short(name)}\n{figures['balanced_accuracy']:.3f} balanced ({low:.3f} to {high:.3f})",
                size=11,
            )
            _draw_confusion(top, np.array(figures["confusion"]), labels)
            _draw_calibration(bottom, figures, 1 / len(labels))
        figure.savefig(path, dpi=100)


def draw_mistakes(comparison: Comparison, path: Path) -> None:
    """The worst are those that left the true class the least probability."""
    grids, truth, labels = [], comparison.truth, comparison.labels
    for name, scored in comparison.scored.items():
        wrong = np.flatnonzero(scored.predicted != truth)
        worst = wrong[np.argsort(scored.probabilities[wrong, truth[wrong]], kind="stable")]
        tiles = [
            Tile(
                thumbnail(comparison.photos[index].path),
                f"said {short(labels[scored.predicted[index]])} {scored.confidence[index]:.2f}\n"
                f"is {short(labels[truth[index]])}",
                short(comparison.photos[index].name),
                WRONG,
            )
            for index in worst[: COLUMNS * WORST_ROWS]
        ]
        grids.append(
            (
                f"{name}: "
                + (f"the worst {len(tiles)} of {len(wrong)} mistakes" if tiles else "no mistakes"),
                tiles,
            )
        )
    save_grids(grids, path)


def _draw_confusion(axes: Axes, matrix: Any, labels: list[str]) -> None:
    shares = matrix / np.maximum(matrix.sum(1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.set(xlabel="Verdict", ylabel="Folder")
    if len(labels) <= MOST_NAMED:
        axes.set_xticks(range(len(labels)), labels, rotation=40, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(labels)), labels)
    for (row, column), count in np.ndenumerate(matrix) if len(labels) <= MOST_NUMBERED else ():
        colour = "white" if shares[row, column] > 0.5 else "black"
        axes.text(column, row, str(count), ha="center", va="center", color=colour)


def _draw_calibration(axes: Axes, figures: dict[str, Any], least: float) -> None:
    axes.plot([least, 1], [least, 1], ":", color="grey")
    for part in figures["calibration"]:
        sure, right, count = part["confidence"], part["accuracy"], part["images"]
        axes.vlines(sure, *wilson_interval(round(right * count), count), alpha=0.5)
        axes.plot(sure, right, "o", color="C0")
        axes.annotate(str(count), (sure, right), (-5, -10), textcoords="offset points", ha="right", size=8)
    axes.set(xlabel="Confidence (photos beside each point)", ylabel="Share right", ylim=(-0.08, 1.04))
    axes.set_title(f"Calibration error {figures['calibration_error']:.3f}", size=11)
    axes.grid(alpha=0.3)
