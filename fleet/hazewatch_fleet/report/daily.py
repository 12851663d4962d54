"""The daily figures as CSV."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from hazewatch.atomic import replace_file
from hazewatch.csv_text import csv_line
from hazewatch.errors import HazewatchError
from hazewatch_fleet.pages import check_target
from hazewatch_fleet.readings import Kind
from hazewatch_fleet.report.camera import CameraSummary
from hazewatch_fleet.tables.zones import HOUR

HEADER = (
    b"date,station,camera,timezone,readings,judged_hours,hazy_hours,index_low,index_mean,index_peak,episodes,"
    b"provisional_hours,dark_hours,fault_hours,missing_hours,unsynced_readings\n"
)


def check_daily_target(out: Path) -> None:
    check_target(out, ".csv")
    if out.is_file():
        with out.open("rb") as file:
            start = file.read(len(b"date,station,camera"))
        if not HEADER.startswith(start):
            raise HazewatchError(f"{out} holds other data, which --csv would overwrite; give another name")


def write_daily(cameras: list[CameraSummary], out: Path) -> None:
    out.parent.mkdir(parents=True, exist_ok=True)
    replace_file(out, HEADER + b"".join(csv_line(row) for camera in cameras for row in _rows(camera)))


def _rows(camera: CameraSummary) -> Iterator[tuple[object, ...]]:
    """A day that was not judged has empty cells, where a zero would read as clean air."""
    days = camera.days
    started = np.histogram([episode.start + 0.5 for episode in camera.episodes], camera.day_edges)[0]
    others = (*days.seconds[[Kind.PROVISIONAL, Kind.DARK, Kind.FAULT]], days.missing)
    for at, judged in enumerate(days.judged):
        haze = (days.hazy[at] / HOUR, days.low[at], days.mean[at], days.peak[at], started[at])
        yield (
            str(np.datetime64(camera.first_day + at, "D")),
            camera.log.station,
            camera.log.camera,
            str(camera.zone),
            days.rows[at],
            round(judged / HOUR, 2),
            *(round(figure, 2) if judged else None for figure in haze),
            *(round(seconds[at] / HOUR, 2) for seconds in others),
            days.unsynced[at],
        )
