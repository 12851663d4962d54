"""A column of dates and times. The whole column decides the order of day and month."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from dateutil.parser import parserinfo
from numpy.typing import NDArray

from hazewatch_fleet.tables.table import Table
from hazewatch_fleet.tables.zones import DAY, HOUR, fixed_offset

ORDERS = ("ymd", "dmy", "mdy")
YEARS = range(1900, 2200)
EPOCH = date(1970, 1, 1)
SPREADSHEET_EPOCH = date(1899, 12, 30)
MAX_CELL = 64
DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?P<date>\d{1,4}[-/. ] ?\d\d?[-/. ] ?\d{1,4}|\d{1,4}[-/. ]+[a-z]{3,9}[-/., ]+\d{1,4}"
    r"|[a-z]{3,9}[-/. ]+\d\d?[-/., ]+\d{2,4})(?![\d:])"
    r"|(?P<compact>(?:199|20\d)\d[01]\d[0-3]\d)(?=$|\D|[0-2]\d(?:[0-5]\d){0,2}(?!\d))"
)
CLOCK = re.compile(
    r"[t_, ]*(?P<hour>\d\d?)(?:[:.h]?(?P<minute>\d\d)(?:[:.]?(?P<second>\d\d)(?:[.,]\d+)?)?|h)?"
    r" ?(?P<half>[ap]\.?m\.?)? ?(?P<zone>[a-z]{0,5} ?[-+][\d:]+|[a-z]{1,5})?"
)
UNIX_TIME = re.compile(r"(\d{9,10})(\.\d*|\d{3})?")
SPREADSHEET_SERIAL = re.compile(r"[3-6]\d{4}([.,]\d+)?")  # 1982 to 2091
CJK_MARKS = str.maketrans({"年": "-", "月": "-", "日": " ", "时": "h", "時": "h", "分": ""})
MONTH_NAMES = parserinfo()


class Stamp(NamedTuple):
    day: str  # as written, since one cell cannot tell day from month
    seconds: int | None  # into that day; None for a date alone
    offset: int | None


def split_stamp(cell: str) -> Stamp | None:
    if len(cell) > MAX_CELL:
        return None
    text = " ".join(unicodedata.normalize("NFKC", cell).lower().translate(CJK_MARKS).split())
    if match := DATE.match(text):
        day = match["date"] or f"{text[:4]}-{text[4:6]}-{text[6:8]}"
        if match.end() == len(text):
            return Stamp(day, None, None)
        clock = _clock(text[match.end() :])
        return clock and Stamp(day, *clock)
    if match := UNIX_TIME.fullmatch(text):
        days, seconds = divmod(int(match[1]), DAY)
        return Stamp(str(EPOCH + timedelta(days)), seconds, 0)
    if SPREADSHEET_SERIAL.fullmatch(text):
        days, seconds = divmod(round(float(text.replace(",", ".")) * DAY), DAY)
        return Stamp(str(SPREADSHEET_EPOCH + timedelta(days)), seconds, None)
    return None


@lru_cache(maxsize=DAY)
def _clock(text: str) -> tuple[int, int | None] | None:
    if not (match := CLOCK.fullmatch(text)):
        return None
    hour, minute, second = (int(match[part] or 0) for part in ("hour", "minute", "second"))
    if match["half"]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + 12 * match["half"].startswith("p")
    seconds = hour * HOUR + minute * 60 + second
    zone = match["zone"] or ""
    offset = fixed_offset(zone)
    # `24:00` ends the day. Letters such as CST name several zones, so they count as no zone.
    if seconds > DAY or minute > 59 or second > 60 or (offset is None and re.search(r"\d", zone)):
        return None
    return seconds, offset


def day_number(text: str, order: str) -> int | None:
    """Days since 1970, or None if that is no date. A leading year or a month's name overrules `order`."""
    parts = re.findall(r"\d+|[a-z]+", text)
    if len(parts[0]) == 4 and parts[0].isdecimal():
        order = "ymd"
    elif not parts[0].isdecimal():
        order = "mdy"
    elif not parts[1].isdecimal() and (order == "mdy" or len(parts[2]) == 4):
        order = "dmy"
    year, month, day = (parts[order.index(letter)] for letter in "ymd")
    if len(year) not in (2, 4) or len(day) > 2:
        return None
    try:
        full_year = int(year) + (0 if len(year) == 4 else 2000 if int(year) < 70 else 1900)
        found = date(full_year, int(month) if month.isdecimal() else MONTH_NAMES.month(month) or 0, int(day))
    except ValueError:
        return None
    return (found - EPOCH).days if found.year in YEARS else None


def possible_days(texts: Iterable[str], orders: Iterable[str]) -> list[dict[str, int | None]]:
    """Each different way to read these dates, keeping only the ways that read the most of them."""
    written = list(dict.fromkeys(texts))
    ways = {order: {text: day_number(text, order) for text in written} for order in orders}
    numbers = [re.findall(r"\w+", text) for text in written]
    if len(ways) > 1 and len({parts[0] for parts in numbers}) > len({parts[2] for parts in numbers}) == 1:
        # In 01/02/24, 02/02/24... the year is not the part that changes.
        del ways["ymd"]
    unread = {order: list(way.values()).count(None) for order, way in ways.items()}
    best = [way for order, way in ways.items() if unread[order] == min(unread.values())]
    return [way for at, way in enumerate(best) if way not in best[:at]]


def unix_times(
    table: Table, stamps: list[Stamp], days: dict[str, int | None], zone: tzinfo
) -> NDArray[np.float64]:
    """`zone` serves the stamps that have none. The hour that autumn repeats is NaN: it names two times."""
    times = np.empty(len(stamps))
    skipped: dict[float, int] = {}
    steady: dict[int, float | None] = {}
    for row, (text, seconds, offset) in enumerate(stamps):
        if (day := days[text]) is None:
            raise table.error(f"{text!r} is not a date that can be read; write it like 2024-01-31", row)
        wall = day * DAY + (seconds or 0)
        if offset is not None:
            times[row] = wall - offset
            continue
        if day not in steady:
            early, late = _offset(day * DAY - HOUR, zone, 0), _offset((day + 1) * DAY + HOUR, zone, 1)
            steady[day] = early if early == late else None
        before = after = steady[day]
        if before is None or after is None:
            before, after = _offset(wall, zone, 0), _offset(wall, zone, 1)
        times[row] = np.nan if before > after else wall - before
        if before < after:
            skipped[wall - before] = row
    for time, row in skipped.items():
        if np.count_nonzero(times == time) > 1:
            winter = timedelta(seconds=_offset(int(time) - DAY, zone, 0))
            raise table.error(
                f"this time does not exist in {zone}, where the clocks went forward, so the file seems "
                f"to keep winter time all year; if so, set --timezone UTC{winter.total_seconds() / HOUR:+g}",
                row,
            )
    return times


def _offset(wall: int, zone: tzinfo, fold: int) -> float:
    moment = datetime.fromtimestamp(wall, UTC).replace(tzinfo=zone, fold=fold)
    return (moment.utcoffset() or timedelta()).total_seconds()
