"""One camera's rows, as columns in time order."""

from dataclasses import dataclass
from enum import IntEnum
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from hazewatch.verdict import Status
from hazewatch_fleet.readings.stations import StationFolder

STATUSES: tuple[str, ...] = get_args(Status)


class Kind(IntEnum):
    """What a row says about the air. Only the first two say anything settled."""

    CLEAN = 0
    HAZY = 1
    PROVISIONAL = 2
    OTHER_TASK = 3
    DARK = 4
    FAULT = 5


@dataclass(frozen=True)
class CameraLog:
    folder: StationFolder
    station: str
    camera: str
    models: list[str]
    time: NDArray[np.int64]  # Unix seconds; may repeat
    kind: NDArray[np.uint8]
    status: NDArray[np.uint8]  # a position in STATUSES
    model: NDArray[np.int32]  # a position in `models`
    index: NDArray[np.float64]  # NaN where the row has none
    unsynced: NDArray[np.bool_]
    replayed: NDArray[np.bool_]
    lens_doubt: NDArray[np.bool_]
    # Most rows have no text, so these hold only the rows that do, by position.
    labels: dict[int, str]  # of other tasks' models
    frames: dict[int, str]
    details: dict[int, str]

    @property
    def name(self) -> str:
        return " / ".join(filter(None, (self.station, self.camera)))

    @property
    def settled(self) -> NDArray[np.bool_]:
        return self.kind <= Kind.HAZY
