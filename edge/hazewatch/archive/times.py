"""When each frame of an archive was taken."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from hazewatch.archive.exif import exif_time
from hazewatch.errors import HazewatchError
from hazewatch.image_files import find_images

# Year first, since only that order is never in doubt. The look-ahead lets matches overlap, so that a
# camera's number which reads as a year does not hide the date after it.
CALENDAR_TIME = re.compile(
    r"""(?<!\d)(?=
    (?P<year>(?:19|20)\d\d) (?P<mark>[-_.:/]?) (?P<month>\d\d) (?P=mark) (?P<day>\d\d)
    (?:[-_.T\ /]{0,3}|\ at\ ) (?P<hour>\d\d) (?P<colon>[-_.:h/]?) (?P<minute>\d\d)
    (?: (?:(?P=colon)|m) (?P<second>\d\d) (?:\d{3}|[.,]\d{1,9})? )? (?!\d)
    (?:[-_\ ]?(?P<half>[AP]M)(?![a-z]))?
    # After a plain time, -0100 is as likely a counter as a zone; only ISO 8601's T or a colon settles it.
    (?: [-_\ ]?(?P<utc>Z|UTC|GMT)(?![a-z+]|-\d\d:) | (?:UTC|GMT)?(?P<offset>[-+][01]\d:?(?:00|30|45))(?!\d) )?
    )""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
UNIX_TIME = re.compile(r"(?<!\d)(1\d{9}|2[1-9]\d{8})(?:\d{3}){0,3}(?!\d)", re.ASCII)
ISO_CLOCK = re.compile(r"\dT\d")


class Archive(NamedTuple):
    frames: list[tuple[float, str]]  # Unix seconds and path, in time order
    untimed: list[str]


def parse_zone(name: str) -> tzinfo:
    """A name such as Europe/Rome, or a fixed offset such as +01:00."""
    if name.upper() in ("UTC", "Z"):
        return UTC
    with suppress(ValueError):
        return datetime.strptime(name.upper().removeprefix("UTC"), "%z").tzinfo or UTC
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise HazewatchError(
            f"--timezone {name!r} is not known; give a name such as Europe/Rome, or an offset such as +01:00"
        ) from error


def read_archive(folder: Path, zone: tzinfo | None) -> Archive:
    archive = Archive([], [])
    for path in find_images(folder):
        moment = time_taken(path)
        if moment is None:
            archive.untimed.append(str(path))
            continue
        if not (moment.tzinfo or zone):
            raise HazewatchError(
                f"the time of {path} has no zone; add --timezone, such as --timezone Europe/Rome or UTC"
            )
        archive.frames.append((moment.replace(tzinfo=moment.tzinfo or zone).timestamp(), str(path)))
    archive.frames.sort()
    return archive


def time_taken(path: Path) -> datetime | None:
    """By the name, else by EXIF, else by the folders and the name together. It may lack a zone."""
    return (
        time_in_name(path.name)
        or next(_calendar_times(exif_time(path), zone_is_sure=True), None)
        or next(_calendar_times("/".join(path.absolute().parts[-5:])), None)
    )


def time_in_name(name: str) -> datetime | None:
    unix = UNIX_TIME.search(name)
    return next(_calendar_times(name), unix and datetime.fromtimestamp(int(unix[1]), UTC))


def _calendar_times(text: str, zone_is_sure: bool = False) -> Iterator[datetime]:
    for match in CALENDAR_TIME.finditer(text):
        year, month, day, hour, minute = map(int, match.group("year", "month", "day", "hour", "minute"))
        if match["half"]:
            hour = hour % 12 + 12 * (match["half"].upper() == "PM")
        offset = match["offset"] or ""
        is_zone = offset and (zone_is_sure or offset[0] == "+" or ":" in offset or ISO_CLOCK.search(text))
        zone = parse_zone(offset) if is_zone else UTC if match["utc"] else None
        with suppress(ValueError):
            yield datetime(year, month, day, hour, minute, int(match["second"] or 0), tzinfo=zone)
