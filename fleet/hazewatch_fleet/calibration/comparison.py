"""One camera beside one instrument, as text, as a page and as a saved calibration."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import UTC, tzinfo
from pathlib import Path

import numpy as np

from hazewatch.errors import HazewatchError
from hazewatch_fleet.calibration.agreement import Day, measure_agreement
from hazewatch_fleet.calibration.instrument import Instrument
from hazewatch_fleet.calibration.pairs import join
from hazewatch_fleet.calibration.saved import Calibration
from hazewatch_fleet.pages import write_page
from hazewatch_fleet.pages.wording import counted, figure
from hazewatch_fleet.readings import CameraLog

MAX_PLOTTED = 3000


def choose_camera(cameras: list[CameraLog], station: str | None, camera: str | None) -> CameraLog:
    found = [log for log in cameras if station in (None, log.station) and camera in (None, log.camera)]
    if len(found) != 1:
        names = ", ".join(log.name for log in (found or cameras)[:12])
        problem = "several cameras" if found else "no such camera"
        raise HazewatchError(f"the logs hold {problem}; choose with --station and --camera among: {names}")
    return found[0]


def _against_a_constant(skill: float) -> str:
    return f"{abs(skill):.0%} {'less' if skill >= 0 else 'more'} error than a constant"


class Comparison:
    def __init__(
        self, log: CameraLog, instrument: Instrument, zone: tzinfo | None, stamp: str, max_humidity: float
    ) -> None:
        self.log, self.instrument = log, instrument
        self.zone = log.folder.zone or zone or UTC
        self.pairs = join(log, instrument, self.zone, stamp, max_humidity)
        self.agreement = measure_agreement(self.pairs, instrument.quantity)
        self.disagreeing = [day for day in self.agreement.days if day.disagrees]
        self.notes = [*instrument.notes, *self.pairs.notes]
        if not (log.folder.zone or zone):
            self.notes.append("Days are in UTC, because the log has no time zone. Give one with --timezone.")
        self.calibration = Calibration(
            instrument.quantity.name,
            instrument.unit,
            instrument.path.name,
            len(self.agreement.days),
            self.pairs.models,
            self.agreement.points,
        )

    def verdict(self) -> str:
        if self.agreement.why_poor:
            return f"Agreement is poor: {self.agreement.why_poor}. No estimate is offered."
        return f"Agreement is good: the camera can estimate {self.instrument.quantity.name}."

    def amount(self, value: float) -> str:
        return f"{figure(value)} {self.instrument.unit}".strip()

    def difference(self, day: Day) -> str:
        factor, side = (day.factor, "higher") if day.factor > 1 else (1 / day.factor, "lower")
        return f"{factor:.1f} times {side} than expected"

    def excuse(self) -> str:
        if not (days := self.agreement.excused_days):
            return ""
        return f"Without the worst {counted(days, 'day')}: {_against_a_constant(self.agreement.usual_skill)}."

    def lines(self) -> Iterator[str]:
        agreement, quantity = self.agreement, self.instrument.quantity.name
        yield (
            f"{self.log.name} against {quantity} ({self.instrument.unit or 'unit not stated'}): "
            f"{counted(len(self.pairs.day), 'pair')} on {counted(len(agreement.days), 'day')}"
        )
        yield from self.notes
        yield f"Rank correlation (Spearman) of haze index and {quantity}: {agreement.correlation:+.2f}"
        yield (
            f"On held-out days: 8 in 10 within a factor of {agreement.error_factor:.2f}; "
            f"{_against_a_constant(agreement.skill)}. {self.excuse()}".rstrip()
        )
        yield self.verdict()
        if scale := self.calibration.scale():
            yield "\nEstimates (8 in 10 lay within the brackets):"
            yield from (f"  index {index}: {words}" for index, words in scale)
        yield (
            f"\nDays that disagree by more than a factor of {agreement.disagreeing_factor:.2f}: "
            f"{len(self.disagreeing) or 'none'}"
        )
        for day in self.disagreeing:
            # Without agreement, what the curve expects is no estimate, and must not be quoted as one.
            camera = f"index {day.index:.0f}" + f", about {self.amount(day.expected)}" * (
                not agreement.why_poor
            )
            yield (
                f"  {np.datetime64(day.day, 'D')}  instrument {self.amount(day.measured)}, "
                f"{self.difference(day)}; camera {camera} ({counted(day.pairs, 'pair')})"
            )
        if self.disagreeing and agreement.why_poor:
            yield "With agreement this poor, these days are no evidence against the instrument."

    def write_page(self, out: Path) -> None:
        agreement, pairs = self.agreement, self.pairs
        shown = slice(None, None, len(pairs.day) // MAX_PLOTTED + 1)
        series = {
            "day": pairs.day[shown],
            "index": pairs.index[shown],
            "measured": agreement.measured[shown],
            "expected": agreement.expected[shown].round(3),
            "curve": [agreement.curve.index, np.exp(agreement.curve.level)],
            "band": agreement.points,
            "days": [asdict(day) for day in agreement.days],
        }
        write_page(out, "calibration", comparison=self, series=series, thinned=shown.step > 1)
