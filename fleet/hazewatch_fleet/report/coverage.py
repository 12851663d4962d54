"""How long each row speaks for, and the gaps that no row speaks for."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hazewatch_fleet.readings import CameraLog, Kind
from hazewatch_fleet.tables.zones import DAY, HOUR

LATE = 1.5  # of the interval: a slow camera delays a row, and a missed run doubles the wait
LONGEST_LOOK = 3 * HOUR  # one frame says nothing of the air much later, however seldom the camera runs
LONE_ROW_INTERVAL = 60.0
# A day of at least this many steps, this share of them alike, shows the schedule of that day.
STEADY_STEPS, STEADY_SHARE = 6, 0.8
CRON_JITTER = 30  # seconds
ROUNDING = 2  # seconds; a wait lies between two times that were cut to the second


class Coverage(NamedTuple):
    interval: float  # the schedule, stated or inferred
    other_schedule_days: int
    reach: NDArray[np.float64]  # the seconds that each row holds for
    seen: NDArray[np.float64]  # its share of them, since times can repeat
    gap_starts: NDArray[np.float64]
    gap_ends: NDArray[np.float64]
    end: float
    silent: bool  # the log stops well before `end`

    def missing_before(self, times: NDArray[np.int64]) -> NDArray[np.float64]:
        if not len(self.gap_starts):
            return np.zeros(len(times))
        totals = np.r_[0, np.cumsum(self.gap_ends - self.gap_starts)]
        corners = np.c_[self.gap_starts, self.gap_ends].ravel()
        return np.asarray(np.interp(times, corners, np.repeat(totals, 2)[1:-1]))


def measure_coverage(log: CameraLog, until: int) -> Coverage:
    """`until` is when rows were last expected; a camera that stopped earlier ends in a gap."""
    time, first_row, time_of_row, repeats = np.unique(
        log.time, return_index=True, return_inverse=True, return_counts=True
    )
    steps, replayed = np.diff(time).astype(float), log.replayed[first_row]
    interval = log.folder.interval or _usual(steps[~replayed[1:]]) or _usual(steps) or LONE_ROW_INTERVAL
    intervals = np.where(replayed, _usual(steps[replayed[1:]]) or interval, interval)
    other_schedule_days = _follow_schedule_changes(time, steps, intervals)
    # The last row may be waiting for a run that had not finished when the logs were fetched.
    silent = bool(until - time[-1] > 2 * intervals[-1] + CRON_JITTER)
    waits = np.r_[steps, until - time[-1] if silent else intervals[-1]]
    # Where the schedule changes, the wait for the next row may be either schedule's.
    late = waits > LATE * np.maximum(intervals, np.r_[intervals[1:], 0]) + ROUNDING
    held = np.where(late, intervals, waits)
    reach = np.where(log.kind < Kind.DARK, np.minimum(held[time_of_row], LONGEST_LOOK), held[time_of_row])
    ends = time + waits
    return Coverage(
        interval,
        other_schedule_days,
        reach,
        seen=reach / repeats[time_of_row],
        gap_starts=(time + held)[late],
        gap_ends=ends[late],
        end=float(ends[-1]),
        silent=silent,
    )


def _usual(steps: NDArray[np.float64]) -> float | None:
    """The middle step, to the minute where cron could have made it."""
    if not len(steps):
        return None
    middle = float(np.sort(steps)[(len(steps) - 1) // 2])
    return round(middle / 60) * 60.0 if middle > 60 - CRON_JITTER / 2 else middle


def _follow_schedule_changes(
    time: NDArray[np.int64], steps: NDArray[np.float64], intervals: NDArray[np.float64]
) -> int:
    """Failed runs are logged too, so a steady day at another pace had another schedule, and no gaps."""
    firsts = np.unique(time // DAY, return_index=True)[1]
    unusual = np.add.reduceat(np.r_[abs(steps - intervals[1:]) > intervals[1:] / 4, False], firsts, dtype=int)
    changed = 0
    for first, end, count in zip(firsts, [*firsts[1:], len(time)], unusual, strict=True):
        day = steps[first : end - 1]
        if count < STEADY_STEPS or not (pace := _usual(day)):
            continue
        if abs(pace - intervals[first]) <= intervals[first] / 4:
            pace = _usual(day[abs(day - pace) > pace / 4]) or pace
        alike = abs(day - pace) <= pace / 4
        # On the day of the change, the other schedule holds for one unbroken stretch.
        at = np.flatnonzero(alike)
        if (
            len(at) >= STEADY_STEPS
            and len(at) >= STEADY_SHARE * (at[-1] - at[0] + 1)
            and pace != intervals[first]
        ):
            intervals[first + at[0] : first + at[-1] + 2] = pace
            changed += 1
    return changed
