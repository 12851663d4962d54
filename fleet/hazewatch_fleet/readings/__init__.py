"""The host's one reader of station logs."""

from hazewatch_fleet.readings.camera_log import CameraLog, Kind
from hazewatch_fleet.readings.load import Logs, read_logs
from hazewatch_fleet.readings.stations import StationFolder

__all__ = ["CameraLog", "Kind", "Logs", "StationFolder", "read_logs"]
