"""A curve that only rises, or only falls, from the haze index to an instrument's logarithm."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
MIN_GROUP = 8  # the median of fewer pairs follows their noise


@dataclass(frozen=True)
class Curve:
    index: Floats
    level: Floats

    def at(self, index: Floats) -> Floats:
        return np.asarray(np.interp(index, self.index, self.level))


def groups(index: Floats, smallest: int = MIN_GROUP) -> list[NDArray[np.intp]]:
    """Pairs of a like index. Cuts by rank part the many clear readings, cuts by value the few hazy ones."""
    order = np.argsort(index, kind="stable")
    edges = np.r_[np.quantile(index, np.linspace(0, 1, 13)), np.arange(10, 100, 10)]
    cuts = [0]
    for cut in np.unique(np.searchsorted(index[order], edges)).tolist():
        if cut - cuts[-1] >= smallest <= len(index) - cut:
            cuts.append(cut)
    return np.split(order, cuts[1:])


def fit(index: Floats, level: Floats, rising: bool) -> Curve:
    """Through the groups' medians, so that a few days of false figures do not bend it."""
    from scipy.optimize import isotonic_regression

    parts = groups(index)
    medians = [np.median(level[part]) for part in parts]
    smooth = isotonic_regression(medians, weights=[len(part) for part in parts], increasing=rising).x
    return Curve(np.array([np.median(index[part]) for part in parts]), smooth)


def rank_correlation(first: Floats, second: Floats) -> float:
    """Spearman's, or 0 where either side never changes."""
    if len(first) < 2 or not np.ptp(first) or not np.ptp(second):
        return 0.0
    return float(np.corrcoef(_ranks(first), _ranks(second))[0, 1])


def _ranks(values: Floats) -> Floats:
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts / 2)[which])
