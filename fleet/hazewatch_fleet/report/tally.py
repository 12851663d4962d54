"""Adding a camera's rows up by day, by hour, or by any other stretch of time."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hazewatch_fleet.readings import CameraLog, Kind
from hazewatch_fleet.report.coverage import Coverage

Floats = NDArray[np.float64]
# How a stretch is coloured. The names are classes in style.css.
STATES = ("clean", "haze1", "haze2", "haze3", "haze4", "provisional", "other", "dark", "fault", "missing")


@dataclass(frozen=True)
class Tally:
    rows: NDArray[np.intp]
    seconds: Floats  # by Kind, then by stretch
    missing: Floats
    unsynced: NDArray[np.intp]
    low: Floats  # of the settled index; NaN where there is none
    mean: Floats
    peak: Floats
    provisional_mean: Floats

    @property
    def hazy(self) -> Floats:
        return np.asarray(self.seconds[Kind.HAZY])

    @property
    def judged(self) -> Floats:
        return np.asarray(self.seconds[Kind.CLEAN] + self.seconds[Kind.HAZY])

    @property
    def partly(self) -> NDArray[np.bool_]:
        """More was lost than was judged, so the stretch must not pass for a whole one."""
        return np.asarray((self.judged > 0) & (self.missing + self.seconds[Kind.FAULT] > self.judged))

    def states(self, haziness: Floats, levels: tuple[float, float, float]) -> NDArray[np.intp]:
        """Positions in STATES. Night colours a stretch only if nothing else happened in it."""
        kinds = (Kind.PROVISIONAL, Kind.OTHER_TASK, Kind.FAULT, Kind.DARK)
        provisional, other, fault, dark = (self.seconds[kind] for kind in kinds)
        cases = {
            "clean": (self.judged > 0) & (self.judged >= provisional),
            "provisional": provisional > 0,
            "other": other > 0,
            "fault": fault > self.missing,
            "dark": dark > 4 * self.missing,
        }
        calm = np.select(
            list(cases.values()), [STATES.index(name) for name in cases], STATES.index("missing")
        )
        return np.where(self.hazy > 0, np.digitize(haziness, levels) + 1, calm)


def tally(log: CameraLog, coverage: Coverage, stretch: NDArray[np.int64], missing: Floats) -> Tally:
    """`stretch` numbers each row's stretch, and `missing` holds each stretch's seconds without rows."""
    count = len(missing)
    seconds = np.bincount(log.kind.astype(int) * count + stretch, coverage.seen, len(Kind) * count)

    def mean(chosen: NDArray[np.bool_]) -> Floats:
        with np.errstate(invalid="ignore"):
            at = stretch[chosen]
            return np.bincount(at, log.index[chosen], count) / np.bincount(at, minlength=count)

    low, peak = np.full((2, count), np.nan)
    np.fmin.at(low, stretch[log.settled], log.index[log.settled])
    np.fmax.at(peak, stretch[log.settled], log.index[log.settled])
    return Tally(
        np.bincount(stretch, minlength=count),
        seconds.reshape(len(Kind), count).astype(float),
        missing,
        np.bincount(stretch[log.unsynced], minlength=count),
        low,
        mean(log.settled),
        peak,
        mean(log.kind == Kind.PROVISIONAL),
    )


def tally_between(log: CameraLog, coverage: Coverage, edges: NDArray[np.int64]) -> Tally:
    stretch = np.clip(np.searchsorted(edges, log.time, side="right") - 1, 0, len(edges) - 2)
    return tally(log, coverage, stretch, np.diff(coverage.missing_before(edges)))
