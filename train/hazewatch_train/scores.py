"""Figures from true and predicted classes. Balanced accuracy is the mean of the classes' recalls."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Classes = NDArray[np.intp]
Z_95 = 1.96
NOTABLE_GAP = 0.02  # a smaller gap in balanced accuracy is no reason to prefer a model, however sure


def classes_of(logits: Iterable[ArrayLike]) -> Classes:
    """A single logit is for the second class, which also wins a tie, as on a station."""
    table = np.array(list(logits))
    return np.asarray(table[:, 0] >= 0 if table.shape[1] == 1 else table.argmax(1), np.intp)


def confusion(truth: Classes, predicted: Classes, classes: int) -> NDArray[np.intp]:
    """A row for each true class, a column for each predicted one."""
    return np.bincount(truth * classes + predicted, minlength=classes**2).reshape(classes, classes)


def balanced_accuracy(truth: Classes, predicted: Classes) -> float:
    return float(np.mean([np.mean(predicted[truth == number] == number) for number in np.unique(truth)]))


def summarize(truth: Classes, predicted: Classes, classes: int) -> dict[str, Any]:
    return {
        "images": len(truth),
        "balanced_accuracy": round(balanced_accuracy(truth, predicted), 4),
        "accuracy": round(float(np.mean(truth == predicted)), 4),
        "confusion": confusion(truth, predicted, classes).tolist(),
    }


def clearly_worse(truth: Classes, predicted: Classes, rival: Classes) -> bool:
    """Whether the rival leads by more than chance explains, judged photo by photo."""
    leads = (rival == truth).astype(float) - (predicted == truth)
    by_class = [leads[truth == number] for number in np.unique(truth)]
    gap = float(np.mean([lead.mean() for lead in by_class]))
    error = math.sqrt(sum(np.mean(lead**2) / len(lead) for lead in by_class)) / len(by_class)
    return gap > max(NOTABLE_GAP, Z_95 * error)
