"""When each row of an instrument's table was measured."""

import re
from collections.abc import Sequence
from datetime import UTC, tzinfo
from typing import NamedTuple

from hazewatch_fleet.calibration.curve import Floats
from hazewatch_fleet.tables.table import TIME_WORDS, Table
from hazewatch_fleet.tables.times import (
    DATE,
    ORDERS,
    Stamp,
    day_number,
    possible_days,
    split_stamp,
    unix_times,
)
from hazewatch_fleet.tables.zones import DAY, parse_zone

SAMPLE_ROWS = 50
MAX_OFFSETS = 4  # winter, summer, UTC and none; in `08:00-09:00` each row seems to have its own
PARTS = {
    "year": re.compile(r"^(year|yr|yyyy|jahr|anno|año|année|年)$"),
    "month": re.compile(r"^(month|mo|monat|mese|mes|mois|月)$"),
    "day": re.compile(r"^(day|dy|dd|tag|giorno|día|dia|jour|日)$"),
    "hour": re.compile(r"^(hour|hr|hh|stunde|ora|hora|heure|时|小时)\b"),
    "minute": re.compile(r"^(minute|minuto|分)s?\b"),
}
WHOLE_NUMBER_TAIL = re.compile(r"(?<=\d)[.,]0$")
CLOCK_CELL = re.compile(r"\d\d?:\d\d")
ZONE_IN_NAME = re.compile(r"(?<![a-z])(?:utc|gmt)(?![a-z])(?: ?[-+] ?\d\d?(?::?\d\d)?)?", re.IGNORECASE)


class Timestamps(NamedTuple):
    table: Table  # without its footers and other rows that are not readings
    columns: list[int]
    times: Floats  # Unix seconds, or NaN; for whole days, the date's midnight in UTC
    whole_days: bool
    below_header: list[str]  # a row of units, if there is one


def read_timestamps(table: Table, named: Sequence[str], zone: tzinfo | None, order: str | None) -> Timestamps:
    columns = [table.position(name, "--time-column") for name in named] or _find_columns(table)
    cells = _joined(table, columns)
    found = [split_stamp(cell) for cell in cells]
    readable = [row for row, stamp in enumerate(found) if stamp]
    for row, (cell, stamp) in enumerate(zip(cells, found, strict=True)):
        if stamp:
            continue
        # Totals and units have no digit where the time goes, and notes stand alone in their row.
        is_note = sum(map(bool, table.rows[row])) == 1 and bool(re.match(r"\D", cell))
        lost_its_time = not cell and bool(readable) and readable[0] < row < readable[-1]
        if not is_note and (lost_its_time or re.search(r"\d", cell)):
            raise table.error(f"{cell[:60]!r} is not a date and time; write it like 2024-01-31 14:00", row)
    units = [] if found[0] else table.rows[0]
    table, stamps = table.only(readable), [stamp for stamp in found if stamp]
    if not stamps:
        raise table.error(f"there are no dates in {table.listed(columns)}; set --time-column")
    if len({stamp.offset for stamp in stamps}) > MAX_OFFSETS:
        problem = (
            f"{cells[readable[0]]!r} seems to be a period, or the zones are mixed; keep one time in each cell"
        )
        raise table.error(problem, 0)
    ways = possible_days((stamp.day for stamp in stamps), [order] if order else ORDERS)
    if len(ways) > 1:
        row = next((at for at, stamp in enumerate(stamps) if ways[0][stamp.day] != ways[1][stamp.day]), 0)
        problem = (
            f"{stamps[row].day!r} could have its day or its month first; set --date-order dmy, mdy or ymd"
        )
        raise table.error(problem, row)
    if _one_a_day(stamps):
        midnights = [Stamp(stamp.day, None, 0) for stamp in stamps]
        return Timestamps(table, columns, unix_times(table, midnights, ways[0], UTC), True, units)
    if stated := ZONE_IN_NAME.search(" ".join(table.names[at] for at in columns)):
        zone = parse_zone(stated[0].replace(" ", ""))
    if not zone and (bare := [row for row, stamp in enumerate(stamps) if stamp.offset is None]):
        raise table.error(
            f"{cells[readable[bare[0]]]!r} has no time zone; set --timezone, like Europe/Rome, "
            "or UTC+1 if the file keeps winter time all year",
            bare[0],
        )
    return Timestamps(table, columns, unix_times(table, stamps, ways[0], zone or UTC), False, units)


def _one_a_day(stamps: list[Stamp]) -> bool:
    return not any(stamp.seconds for stamp in stamps)


def _find_columns(table: Table) -> list[int]:
    sample = table.only(list(range(0, len(table.rows), len(table.rows) // SAMPLE_ROWS + 1)))
    cells = [sample.column(at) for at in range(len(table.names))]
    timely = table.matching(TIME_WORDS)

    def mostly(hits: list[bool]) -> bool:
        return 2 * sum(hits) > len(hits)

    # A bare number is a time only under a name that says so: 45000 is a visibility too.
    dates = [
        at
        for at, column in enumerate(cells)
        if mostly([bool(split_stamp(cell) and (at in timely or DATE.match(cell.lower()))) for cell in column])
    ]
    clocks = [at for at, column in enumerate(cells) if mostly([bool(CLOCK_CELL.match(c)) for c in column])]
    parts = {name: found[0] for name, pattern in PARTS.items() if (found := table.matching(pattern))}
    if not dates and {"year", "month", "day"} <= parts.keys():
        return [parts[name] for name in PARTS if name in parts] + clocks[: "hour" not in parts]

    def zoned(at: int) -> bool:
        stamps = filter(None, map(split_stamp, cells[at]))
        return bool(ZONE_IN_NAME.search(table.names[at])) or any(stamp.offset is not None for stamp in stamps)

    dates = [at for at in dates if zoned(at)] or dates
    if len({tuple(_instant(cell) for cell in cells[at]) for at in dates}) != 1:
        problem = f"{table.listed(dates)} all hold dates" if dates else f"no dates are in {table.listed()}"
        raise table.error(f"{problem}; set --time-column")
    if not _one_a_day(list(filter(None, map(split_stamp, cells[dates[0]])))):
        return dates[:1]
    hours = [at for at in timely if at not in dates and mostly([cell[:1].isdigit() for cell in cells[at]])]
    clocks = clocks or ([parts["hour"]] if "hour" in parts else hours)
    clocks = [at for at in clocks if zoned(at) == zoned(dates[0])] or clocks
    if len(clocks) > 1:
        problem = f"{table.listed(clocks)} all hold times; set --time-column twice, for date and time"
        raise table.error(problem)
    return [dates[0], *clocks, *([parts["minute"]] if clocks and "minute" in parts else [])]


def _instant(cell: str) -> object:
    """Equal for one moment written in two zones, as files with a local and a UTC column have it."""
    stamp = split_stamp(cell)
    if not stamp or stamp.offset is None or (day := day_number(stamp.day, "ymd")) is None:
        return stamp
    return day * DAY + (stamp.seconds or 0) - stamp.offset


def _joined(table: Table, columns: list[int]) -> list[str]:
    """One cell for each row, from a date or its three parts, then a time of day or its two."""
    if len(columns) == 1:
        return table.column(columns[0])
    parts = [[WHOLE_NUMBER_TAIL.sub("", cell) for cell in table.column(at)] for at in columns]
    in_parts = len(parts) >= 3 and not any(map(split_stamp, parts[0][:SAMPLE_ROWS]))
    dates = ["-".join(date) for date in zip(*parts[:3], strict=True)] if in_parts else parts[0]
    clock = parts[3:] if in_parts else parts[1:]
    if not clock:
        return dates
    days = {date: stamp.day for date in set(dates) if (stamp := split_stamp(date)) and not stamp.seconds}
    # Hours such as 0, 100, 200... are HHMM without their zeros.
    hours = [cell for date, cell in zip(dates, clock[0], strict=True) if date in days]
    width = 4 if 2 * sum(cell.isdecimal() and len(cell) > 2 for cell in hours) > len(hours) else 2
    clock[0] = [cell.zfill(width) if cell.isdecimal() else cell for cell in clock[0]]
    times = [":".join(cell and cell.zfill(2) for cell in row) for row in zip(*clock, strict=True)]
    return [
        f"{days.get(date, date)} {time or '(no time)'}" if re.search(r"\d", date) else date.strip("-")
        for date, time in zip(dates, times, strict=True)
    ]
