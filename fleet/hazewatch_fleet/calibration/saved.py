"""A calibration as it is stored beside a station's logs, for reports to use."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import numpy as np

from hazewatch.atomic import replace_file
from hazewatch.errors import HazewatchError
from hazewatch_fleet.pages.wording import figure
from hazewatch_fleet.readings import CameraLog

FORMAT = 1


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Calibration:
    quantity: str
    unit: str
    instrument: str
    days: int
    models: list[str]
    points: list[list[float]]  # index, estimate, low, high; none where agreement is poor

    def estimate(self, index: float, model: str) -> Estimate | None:
        """None where the curve was never checked: for another model, or beyond the indexes it saw."""
        if (
            not self.points
            or model not in self.models
            or not self.points[0][0] <= index <= self.points[-1][0]
        ):
            return None
        indexes, *columns = np.array(self.points).T
        return Estimate(*(float(np.exp(np.interp(index, indexes, np.log(part)))) for part in columns))

    def describe(self, estimate: Estimate) -> str:
        return (
            f"{figure(estimate.value)} {self.unit}".strip()
            + f" ({figure(estimate.low)} to {figure(estimate.high)})"
        )

    def scale(self) -> list[tuple[int, str]]:
        """The estimate at round values of the index."""
        found = ((index, self.estimate(index, self.models[0])) for index in range(10, 100, 10))
        return [(index, self.describe(estimate)) for index, estimate in found if estimate]


def calibration_path(log: CameraLog) -> Path:
    """Replays of different cameras can have the same names inside, so a lone log's own name counts too."""
    names = [log.folder.lone_log] * bool(log.folder.lone_log) + [log.station, log.camera]
    return log.folder.root / "calibrations" / f"{'@'.join(quote(name, safe='') for name in names)}.json"


def save_calibration(log: CameraLog, calibration: Calibration) -> Path:
    path = calibration_path(log)
    path.parent.mkdir(exist_ok=True)
    replace_file(path, json.dumps({"format": FORMAT, **asdict(calibration)}).encode())
    return path


def load_calibration(log: CameraLog) -> Calibration | None:
    path = calibration_path(log)
    if not path.parent.is_dir() or not path.is_file():
        return None
    try:
        stored = json.loads(path.read_bytes())
        if stored.pop("format") > FORMAT:
            raise HazewatchError(f"{path} comes from a later release of hazewatch; upgrade this host")
        calibration = Calibration(**stored)
        calibration.scale()
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise HazewatchError(
            f"{path} is damaged; delete it, or run `hazewatch calibrate --save` again"
        ) from error
    return calibration
