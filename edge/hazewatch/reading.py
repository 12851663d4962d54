"""One row of a station's log."""

from datetime import UTC, datetime
from typing import NamedTuple

from hazewatch.verdict import Status

REPLAY_RUN_PREFIX = "replay-"


class Reading(NamedTuple):
    """The fields are the log's columns, in order. Build one with `Reading(..., **verdict._asdict())`."""

    time: str
    station: str
    camera: str
    status: Status
    label: str = ""
    confidence: float | None = None
    haze_index: float | None = None
    basis: str = ""
    model: str = ""
    frame: str = ""  # relative to the data folder
    clock: str = "unknown"
    detail: str = ""
    run: str = ""


COLUMNS = Reading._fields


def format_time(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
