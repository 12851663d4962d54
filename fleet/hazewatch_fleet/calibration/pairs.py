"""Joining a camera's readings to an instrument's by time."""

from dataclasses import dataclass
from datetime import tzinfo

import numpy as np
from numpy.typing import NDArray

from hazewatch.errors import HazewatchError
from hazewatch_fleet.calibration.curve import Floats, rank_correlation
from hazewatch_fleet.calibration.instrument import Instrument, Series
from hazewatch_fleet.pages.wording import counted, day
from hazewatch_fleet.readings import CameraLog, Kind
from hazewatch_fleet.tables.zones import DAY, HOUR, wall_clock

# A reading belongs to the instrument's nearest value within half its step, held between these.
NEAREST_REACH, FURTHEST_REACH = 5 * 60, 90 * 60
# Where in its period a value is stamped, as steps from there to the period's middle.
TO_MIDDLE = {"start": 0.5, "middle": 0.0, "end": -0.5}
CLEARLY_BETTER = 0.1  # of rank correlation
SHIFT_SAMPLE = 20_000


@dataclass(frozen=True)
class Pairs:
    """One for each of the instrument's values that the camera saw."""

    day: NDArray[np.int64]  # local
    index: Floats  # the median of the camera's readings
    value: Floats
    models: list[str]
    notes: list[str]


def join(log: CameraLog, instrument: Instrument, zone: tzinfo, stamp: str, max_humidity: float) -> Pairs:
    slot = _slots(instrument.readings, log.time, zone, stamp)
    value = _values(instrument.readings, slot)
    reasons = {
        "provisional": log.kind == Kind.PROVISIONAL,
        "from a model that does not judge haze": log.kind == Kind.OTHER_TASK,
        "with an unsynced clock": log.unsynced,
        "with the lens in doubt": log.lens_doubt,
        "with no value of the instrument at their time": np.isnan(value),
    }
    if instrument.humidity:
        humidity = _values(instrument.humidity, _slots(instrument.humidity, log.time, zone, stamp))
        reasons[f"in humid air (over {max_humidity:g}%)"] = humidity > max_humidity
        reasons["with no humidity at their time"] = np.isnan(humidity)
    used, set_aside = log.kind < Kind.DARK, []
    for reason, applies in reasons.items():
        if count := np.count_nonzero(used & applies):
            set_aside.append(f"{count:,} {reason}")
        used &= ~applies
    notes = [f"Readings set aside: {'; '.join(set_aside)}."] if set_aside else []
    if not used.any():
        times, why = instrument.readings.times, "; ".join(set_aside) or "all are dark or faults"
        covered = f"{day(times[0])} to {day(times[-1])}" if len(times) else "no time"
        raise HazewatchError(
            f"no reading of {log.name} can be compared ({why}): the log "
            f"covers {day(log.time[0])} to {day(log.time[-1])} and {instrument.path} {covered}; "
            "give files that share some days of settled readings"
        )
    if instrument.quantity.rises_with_haze and not instrument.humidity:
        notes.append("No humidity was given, so fog counts as pollution here. Give it with --humidity.")
    if hours := _better_shift(log, used, instrument, zone, stamp):
        notes.append(
            f"Agreement is better with the instrument's times {counted(abs(hours), 'hour')} "
            f"{'earlier' if hours > 0 else 'later'}. Check --timezone, --stamp and the station's clock."
        )
    order = np.flatnonzero(used)[np.lexsort((log.index[used], slot[used]))]
    _, starts, counts = np.unique(slot[order], return_index=True, return_counts=True)
    medians = (log.index[order[starts + (counts - 1) // 2]] + log.index[order[starts + counts // 2]]) / 2
    days = wall_clock(log.time[order[starts]], zone) // DAY
    return Pairs(
        days, medians, value[order[starts]], [log.models[at] for at in np.unique(log.model[used])], notes
    )


def _slots(series: Series, times: NDArray[np.int64], zone: tzinfo, stamp: str) -> NDArray[np.intp]:
    """For each time, the position of the value that holds then, or -1."""
    if len(series.times) < 2:
        return np.full(len(times), -1)
    if series.whole_days:
        centres, reach, times = series.times, 0.0, wall_clock(times, zone) // DAY * DAY
    else:
        step = float(np.quantile(np.diff(series.times), 0.5, method="lower"))
        centres = series.times + TO_MIDDLE[stamp] * step
        # A mean holds for all its period, but a single look only for a while.
        reach = step / 2 if stamp != "middle" else min(max(step / 2, NEAREST_REACH), FURTHEST_REACH)
    nearest = np.searchsorted((centres[:-1] + centres[1:]) / 2, times, "left" if stamp == "end" else "right")
    return np.where(abs(centres[nearest] - times) <= reach, nearest, -1)


def _values(series: Series, slots: NDArray[np.intp]) -> Floats:
    return np.asarray(np.r_[series.values, np.nan][slots])


def _better_shift(
    log: CameraLog, used: NDArray[np.bool_], instrument: Instrument, zone: tzinfo, stamp: str
) -> int:
    """A wrong zone parses like a right one. It shows only as agreement that is better some hours away."""
    if instrument.readings.whole_days:
        return 0
    rows = np.flatnonzero(used)[:: np.count_nonzero(used) // SHIFT_SAMPLE + 1]
    sign = 1 if instrument.quantity.rises_with_haze else -1
    scores = {}
    for hours in range(-14, 15):
        values = _values(
            instrument.readings, _slots(instrument.readings, log.time[rows] + hours * HOUR, zone, stamp)
        )
        if (met := ~np.isnan(values)).mean() > 0.5:
            scores[hours] = sign * rank_correlation(log.index[rows][met], values[met])
    best = max(scores, key=scores.__getitem__)
    # Among 29 tries, one is always a little better by chance; it must also be good.
    return best if scores[best] > max(scores[0] + CLEARLY_BETTER, 0.7) else 0
