"""The numbers behind the charts, thinned so that the page stays small however long the logs are."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hazewatch_fleet.pages import wording
from hazewatch_fleet.readings import Kind
from hazewatch_fleet.report.camera import CameraSummary
from hazewatch_fleet.report.tally import STATES, tally, tally_between
from hazewatch_fleet.tables.zones import DAY, HOUR, wall_clock

HAZY_HOUR_LEVELS = (1.0, 3.0, 6.0)
HAZY_SHARE_LEVELS = (0.1, 0.3, 0.6)
STRIP_CELLS = 92
STEPS = (60, 300, 600, 900, 1800, HOUR, 2 * HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY)


class Cell(NamedTuple):
    classes: str
    title: str


def strip_edges(cameras: list[CameraSummary]) -> NDArray[np.int64]:
    """The fleet's period in equal stretches: whole days if it is long, so that none is all night."""
    start, end = min(camera.start for camera in cameras), max(camera.coverage.end for camera in cameras)
    width = max((end - start) / STRIP_CELLS, min(camera.coverage.reach.max() for camera in cameras))
    width = math.ceil(width / DAY) * DAY if end - start > 8 * DAY else math.ceil(width)
    return np.arange(start, math.ceil(end) + width, width)[: max(2, round((end - start) / width) + 1)]


def strip(camera: CameraSummary, edges: NDArray[np.int64]) -> list[Cell]:
    sums = tally_between(camera.log, camera.coverage, edges)
    shares = sums.hazy / np.maximum(sums.judged, 1)
    return [
        Cell(
            STATES[state] + " partly" * bool(partly) + " unsynced" * bool(unsynced),
            wording.day(start, camera.zone) + f": {wording.percent(share)} hazy" * bool(judged),
        )
        for state, partly, unsynced, start, share, judged in zip(
            sums.states(shares, HAZY_SHARE_LEVELS),
            sums.partly,
            sums.unsynced,
            edges,
            shares,
            sums.judged,
            strict=False,
        )
    ]


def chart_series(camera: CameraSummary, most_points: int) -> dict[str, object]:
    log, coverage, days = camera.log, camera.coverage, camera.days
    wall = wall_clock(log.time, camera.zone)
    hours = tally(log, coverage, wall % DAY // HOUR, np.zeros(24))
    # Past the cap, the shortest gaps show only as breaks in the line.
    gaps = np.sort(np.argsort(coverage.gap_starts - coverage.gap_ends)[: most_points // 10])
    return {
        "states": STATES,
        "span": wall_clock(np.array([camera.start, math.ceil(coverage.end)]), camera.zone),
        "gaps": [
            wall_clock(edge[gaps].astype(int), camera.zone)
            for edge in (coverage.gap_starts, coverage.gap_ends)
        ],
        "points": _points(camera, wall, most_points),
        "days": {
            "first": camera.first_day,
            "state": days.states(days.hazy / HOUR, HAZY_HOUR_LEVELS),
            "partly": days.partly,
            "unsynced": days.unsynced,
            "hazy": (days.hazy / HOUR).round(2),
            "judged": (days.judged / HOUR).round(2),
            "fault": (days.seconds[Kind.FAULT] / HOUR).round(2),
            "missing": (days.missing / HOUR).round(2),
            **{name: getattr(days, name).round(1) for name in ("low", "mean", "peak", "provisional_mean")},
        },
        "hours": {
            "state": hours.states(hours.hazy, HAZY_HOUR_LEVELS),
            "hazy": hours.hazy / HOUR,
            "judged": hours.judged / HOUR,
        },
    }


def _points(camera: CameraSummary, wall: NDArray[np.int64], most: int) -> dict[str, object]:
    """Every row if there is room, and otherwise the means of the shortest step that fits."""
    log, coverage = camera.log, camera.coverage
    step, stretch, starts, widths = 0, np.arange(len(wall)), wall, coverage.reach.astype(int)
    for longer in STEPS:
        if len(starts) > most and longer > coverage.reach.min():
            slots, stretch = np.unique(wall // longer, return_inverse=True)
            step, starts = longer, slots * longer
            widths = np.maximum(longer, np.bincount(stretch, coverage.reach) / np.bincount(stretch)).astype(
                int
            )
    sums = tally(log, coverage, stretch, np.zeros(len(starts)))
    states = sums.states(sums.hazy, HAZY_HOUR_LEVELS)
    index = np.where(np.isnan(sums.mean), sums.provisional_mean, sums.mean)
    return {
        "step": step,
        "after": np.diff(starts, prepend=0),
        "width": widths,
        "state": np.where(np.isnan(sums.mean), states, 0),
        # Rounded down, so that 49.9 is not drawn as hazy.
        "index": np.nan_to_num(index, nan=-1).astype(int),
        "unsynced": np.minimum(sums.unsynced, 1),
    }
