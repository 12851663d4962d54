"""Spells of haze, from settled readings alone."""

from typing import NamedTuple

import numpy as np

from hazewatch_fleet.readings import CameraLog, Kind
from hazewatch_fleet.report.coverage import Coverage
from hazewatch_fleet.tables.zones import HOUR

LONGEST_BREAK = HOUR / 2  # an index near 50 flickers; a break that is this short ends nothing
LONGEST_NIGHT = 20 * HOUR  # haze at dusk and again at dawn is one spell, but not across a polar night
LONE_READING = HOUR  # one hazy frame is a passing lorry, unless the camera looks this seldom


class Episode(NamedTuple):
    first: int  # rows of the log
    peak: int
    last: int
    start: int
    length: float
    seen: float  # the hazy seconds within it; nights are not
    overnight: bool
    unsynced: bool
    lens_doubt: bool
    ongoing: bool


def find_episodes(log: CameraLog, coverage: Coverage) -> list[Episode]:
    hazy = np.flatnonzero(log.kind == Kind.HAZY)
    if not len(hazy):
        return []
    ends = log.time + coverage.reach
    dark_so_far = np.cumsum(coverage.seen * (log.kind == Kind.DARK))
    dark = np.diff(dark_so_far[hazy])
    breaks = log.time[hazy[1:]] - ends[hazy[:-1]] - dark
    episodes = []
    for rows in np.split(hazy, np.flatnonzero((breaks > LONGEST_BREAK) | (dark > LONGEST_NIGHT)) + 1):
        first, last, seen = int(rows[0]), int(rows[-1]), float(coverage.seen[rows].sum())
        if log.time[first] == log.time[last] and seen < LONE_READING:
            continue
        dark_since = dark_so_far[-1] - dark_so_far[last]
        episodes.append(
            Episode(
                first,
                int(rows[log.index[rows].argmax()]),
                last,
                int(log.time[first]),
                float(ends[last] - log.time[first]),
                seen,
                overnight=bool(dark_so_far[last] - dark_so_far[first] > HOUR),
                unsynced=bool(log.unsynced[rows].any()),
                lens_doubt=bool(log.lens_doubt[rows].any()),
                ongoing=bool(coverage.end - ends[last] - dark_since < 1 and dark_since <= LONGEST_NIGHT),
            )
        )
    return episodes
