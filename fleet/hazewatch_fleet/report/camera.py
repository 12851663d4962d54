"""Everything that the report says about one camera."""

from collections import Counter
from datetime import UTC, tzinfo
from typing import NamedTuple

import numpy as np

from hazewatch_fleet.calibration.saved import Estimate, load_calibration
from hazewatch_fleet.readings import CameraLog, Kind
from hazewatch_fleet.readings.camera_log import STATUSES
from hazewatch_fleet.report.coverage import measure_coverage
from hazewatch_fleet.report.episodes import find_episodes
from hazewatch_fleet.report.tally import tally_between
from hazewatch_fleet.tables.zones import DAY, HOUR, from_wall_clock, wall_clock

LISTED_GAPS = 6
LISTED_LABELS = 20
SLOW_COLLECT = HOUR  # the stations of one collect are not all read at the same moment


class Fault(NamedTuple):
    name: str
    rows: int
    seconds: float
    last: int
    detail: str  # of the last


class CameraSummary:
    def __init__(self, log: CameraLog, name: str, fleet_end: int, zone: tzinfo | None) -> None:
        self.log, self.name = log, name
        self.zone_is_known = bool(log.folder.zone or zone)
        self.zone = log.folder.zone or zone or UTC
        self.coverage = measure_coverage(log, log.folder.collected_at or fleet_end)
        # A dead station cannot be collected, so its own period ends while all is still well.
        self.left_behind = fleet_end - self.coverage.end > SLOW_COLLECT + 2 * self.coverage.interval
        self.episodes = find_episodes(log, self.coverage)
        self.calibration = load_calibration(log)
        self.start, self.last = int(log.time[0]), len(log.time) - 1

        first_day, last_day = wall_clock(np.array([self.start, int(self.coverage.end) - 1]), self.zone) // DAY
        self.first_day = int(first_day)
        self.day_edges = from_wall_clock(np.arange(first_day, last_day + 2) * DAY, self.zone)
        self.days = tally_between(log, self.coverage, self.day_edges)

        self.hazy, self.judged = float(self.days.hazy.sum()), float(self.days.judged.sum())
        self.expected = self.coverage.end - self.start
        self.missing = float((self.coverage.gap_ends - self.coverage.gap_starts).sum())
        self.faulty = float(self.coverage.seen[log.kind == Kind.FAULT].sum())
        self.uptime = 1 - (self.missing + self.faulty) / self.expected
        self.unsynced = int(np.count_nonzero(log.unsynced))
        self.rows = {kind.name.lower(): int(np.count_nonzero(log.kind == kind)) for kind in Kind}

    def last_reading(self) -> tuple[str, str]:
        if self.coverage.silent:
            return "silent", "silent since"
        return ("silent", "not collected since") if self.left_behind else self.verdict(self.last)

    def verdict(self, row: int) -> tuple[str, str]:
        """Its class in style.css, and its words."""
        kind, index = Kind(self.log.kind[row]), self.log.index[row]
        if kind == Kind.OTHER_TASK:
            return "other", self.log.labels.get(row, "ok")
        if kind == Kind.PROVISIONAL:
            return "provisional", f"provisional · {int(index)}"
        if kind <= Kind.HAZY:
            return kind.name.lower(), f"{kind.name.lower()} · {int(index)}"
        return kind.name.lower(), STATUSES[self.log.status[row]].replace("_", " ")

    def estimate(self, row: int) -> Estimate | None:
        if not self.calibration or not self.log.settled[row] or self.log.lens_doubt[row]:
            return None
        model = self.log.models[self.log.model[row]]
        return self.calibration.estimate(self.log.index[row], model)

    def faults(self) -> list[Fault]:
        log = self.log
        chosen = {name: (log.kind == Kind.FAULT) & (log.status == at) for at, name in enumerate(STATUSES)}
        found = {
            name: np.flatnonzero(rows) for name, rows in {**chosen, "lens in doubt": log.lens_doubt}.items()
        }
        return [
            Fault(
                name.replace("_", " "),
                len(rows),
                float(self.coverage.seen[rows].sum()),
                int(log.time[rows[-1]]),
                log.details.get(int(rows[-1]), ""),
            )
            for name, rows in found.items()
            if len(rows)
        ]

    def longest_gaps(self) -> list[tuple[float, float]]:
        """Each one's start and length."""
        lengths = self.coverage.gap_ends - self.coverage.gap_starts
        longest = np.argsort(-lengths, kind="stable")[:LISTED_GAPS]
        return list(zip(self.coverage.gap_starts[longest].tolist(), lengths[longest].tolist(), strict=True))

    def other_labels(self) -> list[tuple[str, int]]:
        return Counter(self.log.labels.values()).most_common(LISTED_LABELS)
