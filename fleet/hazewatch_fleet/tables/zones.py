"""Time zones, by name or as a fixed offset."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
from numpy.typing import NDArray

from hazewatch.errors import HazewatchError

HOUR, DAY = 3600, 86_400
OFFSET = re.compile(r"(?:UTC|GMT)? ?([-+])(1[0-4]|0?\d)(?::?([0-5]\d))?", re.IGNORECASE)


def fixed_offset(text: str) -> int | None:
    """Seconds east of Greenwich for `Z`, `UTC`, `+05:30` or `GMT-8`."""
    if text.upper() in ("Z", "UTC", "GMT"):
        return 0
    if match := OFFSET.fullmatch(text):
        return int(f"{match[1]}1") * (int(match[2]) * HOUR + int(match[3] or 0) * 60)
    return None


def parse_zone(name: str) -> tzinfo:
    if (offset := fixed_offset(name)) is not None:
        return timezone(timedelta(seconds=offset))
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise HazewatchError(f"{name!r} is not a time zone; give one like Europe/Rome or UTC+1") from error


def wall_clock(times: NDArray[np.int64], zone: tzinfo) -> NDArray[np.int64]:
    """Unix times as the zone's clocks show them, so that `// DAY` is the local day."""
    days, day_of = np.unique(times // DAY, return_inverse=True)
    at_start, at_end = (_offsets((days + ahead) * DAY, zone)[day_of] for ahead in (0, 1))
    changing = at_start != at_end
    at_start[changing] = _offsets(times[changing], zone)
    return times + at_start


def from_wall_clock(walls: NDArray[np.int64], zone: tzinfo) -> NDArray[np.int64]:
    """The reverse of `wall_clock`, for the edges of days and hours."""
    near = 2 * walls - wall_clock(walls, zone)
    return walls - (wall_clock(near, zone) - near)


def _offsets(times: NDArray[np.int64], zone: tzinfo) -> NDArray[np.int64]:
    return np.array([_offset(time, zone) for time in times.tolist()], np.int64)


@lru_cache(maxsize=2**15)
def _offset(time: int, zone: tzinfo) -> int:
    return int((datetime.fromtimestamp(time, zone).utcoffset() or timedelta()).total_seconds())
