"""How well a camera predicts an instrument, on days that the curve was not fitted to."""

from dataclasses import dataclass
from math import log

import numpy as np
from numpy.typing import NDArray

from hazewatch.errors import HazewatchError
from hazewatch_fleet.calibration.curve import Curve, Floats, fit, groups, rank_correlation
from hazewatch_fleet.calibration.pairs import Pairs
from hazewatch_fleet.calibration.quantities import Quantity
from hazewatch_fleet.pages.wording import counted

MAX_FOLDS = 10
MIN_DAYS, MIN_PAIRS = 3, 16  # to fit at all
ENOUGH_DAYS, ENOUGH_PAIRS = 7, 30  # to offer an estimate: fewer days are one spell of weather
WITHIN = 0.8  # the share of held-out pairs that the stated error covers
# An estimate is worth showing if it removes a third of the error of ignoring the camera (about what
# explaining half the variance does), and is mostly right within a factor of 2.5.
GOOD_SKILL, GOOD_FACTOR = 1 / 3, 2.5
# A few days of false figures are what users look for, and must not make the camera look useless.
EXCUSED_ONE_DAY_IN = 8
# A day disagrees when it is this many usual daily spreads off, held between these two factors.
DISAGREEING_SPREADS, DISAGREEING_FACTORS = 3.0, (1.75, 3.0)
SPREAD_PER_MEDIAN_DEVIATION = 1.4826
MIN_ERROR_GROUP = 30


@dataclass(frozen=True)
class Day:
    day: int
    pairs: int
    index: float
    measured: float
    expected: float
    factor: float  # measured over expected
    disagrees: bool


@dataclass(frozen=True)
class Agreement:
    curve: Curve  # of all days
    measured: Floats
    expected: Floats  # each from a curve that never saw its day
    correlation: float  # by rank, of index and instrument
    skill: float  # the share of a constant guess's error that the camera removes
    excused_days: int
    usual_skill: float  # without those
    error_factor: float
    disagreeing_factor: float
    days: list[Day]
    why_poor: str
    points: list[list[float]]  # index, estimate, low, high; none where agreement is poor


def measure_agreement(pairs: Pairs, quantity: Quantity) -> Agreement:
    days, day_of = np.unique(pairs.day, return_inverse=True)
    if len(days) < MIN_DAYS or len(pairs.day) < MIN_PAIRS:
        raise HazewatchError(
            f"camera and instrument share {counted(len(pairs.day), 'value')} on {counted(len(days), 'day')}; "
            f"give at least {MIN_PAIRS} on {MIN_DAYS} days. {' '.join(pairs.notes)}".strip()
        )
    positive = pairs.value[pairs.value > 0]
    measured = np.maximum(pairs.value, quantity.floor or (positive.min() if len(positive) else 1))
    level = np.log(measured)
    correlation = rank_correlation(pairs.index, pairs.value)
    expected, blind_guess = np.empty((2, len(level)))
    for fold in range(min(MAX_FOLDS, len(days))):
        held_out = day_of % MAX_FOLDS == fold
        curve = fit(pairs.index[~held_out], level[~held_out], quantity.rises_with_haze)
        expected[held_out] = curve.at(pairs.index[held_out])
        blind_guess[held_out] = np.median(level[~held_out])
    errors = level - expected
    error_factor = float(np.exp(np.quantile(abs(errors), WITHIN)))
    limit, listed = _compare_days(pairs, level, expected)

    def skill(rows: NDArray[np.bool_]) -> float:
        blind_error = np.mean(abs(level - blind_guess)[rows])
        return float(1 - np.mean(abs(errors[rows])) / blind_error) if blind_error else 0.0

    worst = sorted((day for day in listed if day.disagrees), key=lambda day: -abs(log(day.factor)))
    excused = [day.day for day in worst[: len(days) // EXCUSED_ONE_DAY_IN]]
    usual_skill = skill(~np.isin(pairs.day, excused))
    if correlation * (1 if quantity.rises_with_haze else -1) <= 0:
        why_poor = f"{quantity.name} does not {'rise' if quantity.rises_with_haze else 'fall'} with haze"
    elif usual_skill < GOOD_SKILL:
        why_poor = "the camera predicts the instrument little better than a constant does"
    elif error_factor > GOOD_FACTOR:
        why_poor = f"the error is more than a factor of {GOOD_FACTOR}"
    elif len(days) < ENOUGH_DAYS or len(level) < ENOUGH_PAIRS:
        why_poor = f"it takes {ENOUGH_PAIRS} values on {ENOUGH_DAYS} days to tell"
    else:
        why_poor = ""
    curve = fit(pairs.index, level, quantity.rises_with_haze)
    return Agreement(
        curve=curve,
        measured=measured,
        expected=np.exp(expected),
        correlation=correlation,
        skill=skill(np.ones(len(level), bool)),
        excused_days=len(excused),
        usual_skill=usual_skill,
        error_factor=error_factor,
        disagreeing_factor=limit,
        days=listed,
        why_poor=why_poor,
        points=[] if why_poor else _estimates(pairs.index, errors, curve),
    )


def _compare_days(pairs: Pairs, level: Floats, expected: Floats) -> tuple[float, list[Day]]:
    """The factor beyond which a day disagrees, and every day."""
    days, day_of, counts = np.unique(pairs.day, return_inverse=True, return_counts=True)
    # Means of logarithms, so that a day's two figures and the factor between them add up.
    index, seen, guessed = (np.bincount(day_of, part) / counts for part in (pairs.index, level, expected))
    spread = SPREAD_PER_MEDIAN_DEVIATION * np.median(abs(seen - guessed))
    limit = float(np.clip(np.exp(DISAGREEING_SPREADS * spread), *DISAGREEING_FACTORS))
    columns = (
        days,
        counts,
        index,
        *np.exp([seen, guessed, seen - guessed]),
        abs(seen - guessed) > log(limit),
    )
    return limit, [Day(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]


def _estimates(index: Floats, errors: Floats, curve: Curve) -> list[list[float]]:
    """The curve, with the range of the held-out errors near each index: clear air is not as sure as fog."""
    at = np.unique(np.r_[index.min(), curve.index, index.max()])
    parts = groups(index, MIN_ERROR_GROUP)
    centres = [np.median(index[part]) for part in parts]
    low, high = (
        np.interp(at, centres, [np.quantile(errors[part], (1 + side * WITHIN) / 2) for part in parts])
        for side in (-1, 1)
    )
    levels = curve.at(at)[:, None] + np.c_[np.zeros(len(at)), np.minimum(low, 0), np.maximum(high, 0)]
    return [[float(one), *row] for one, row in zip(at, np.exp(levels).tolist(), strict=True)]
