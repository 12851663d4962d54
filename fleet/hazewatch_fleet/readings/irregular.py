"""Logs that are not exactly as a station writes them: torn, or saved again by a spreadsheet."""

import re
from collections.abc import Iterator
from datetime import UTC, timedelta
from pathlib import Path

from hazewatch.errors import HazewatchError
from hazewatch.reading import COLUMNS
from hazewatch_fleet.readings.camera_log import STATUSES
from hazewatch_fleet.readings.stations import MONTH_FILE
from hazewatch_fleet.tables.numbers import read_numbers
from hazewatch_fleet.tables.table import Table, parse_table, words
from hazewatch_fleet.tables.times import EPOCH, ORDERS, Stamp, possible_days, split_stamp, unix_times

NEEDED = ("time", "status", "label", "haze_index", "basis")
KEYWORDS = {
    "status": STATUSES,
    "basis": ("", "model", "site"),
    "clock": ("", "synced", "unsynced", "unknown"),
}


class NotALogError(HazewatchError):
    """The file is some other table, or none."""


def as_keyword(text: str) -> str:
    return words(text).replace(" ", "_")


def regular_rows(path: Path, content: bytes, notes: list[str]) -> Iterator[tuple[str, ...]]:
    """The rows as a station would have written them. Torn lines are left out, with a note."""
    table, columns = _log_table(path, content)
    table = _whole_rows(table, columns, notes)
    cells = {
        name: table.column(columns[name]) if name in columns else [""] * len(table.rows) for name in COLUMNS
    }
    for name, allowed in KEYWORDS.items():
        spelled = {cell: as_keyword(cell) for cell in dict.fromkeys(cells[name])}
        for cell, keyword in spelled.items():
            if keyword not in allowed:
                problem = f"{cell!r} is not a {name}; write one of {', '.join(filter(None, allowed))}"
                raise table.error(problem, cells[name].index(cell))
        cells[name] = [spelled[cell] for cell in cells[name]]
    for name in ("station", "camera"):
        if garbled := next((cell for cell in cells[name] if "\N{REPLACEMENT CHARACTER}" in cell), None):
            raise table.error("the text is not UTF-8; save the log as CSV UTF-8", cells[name].index(garbled))
    index = read_numbers(table, cells["haze_index"], None, 100, "write it with two decimals").values
    for row, (value, status, label) in enumerate(
        zip(index.tolist(), cells["status"], cells["label"], strict=True)
    ):
        if value < 0 or value > 100:
            raise table.error(f"a haze_index of {value:g} is not from 0 to 100; correct it", row)
        if (
            status == "ok"
            and value != value
            and words(label) in ("", "clean", "hazy")
            and cells["basis"][row] == "site"
        ):
            raise table.error("this reading has lost its haze_index; restore it or delete the row", row)
    cells["haze_index"] = ["" if value != value else repr(value) for value in index.tolist()]
    cells["time"] = _times(table, cells["time"])
    return zip(*cells.values(), strict=True)


def _log_table(path: Path, content: bytes) -> tuple[Table, dict[str, int]]:
    try:
        table = parse_table(path, content.decode("utf-8-sig", "replace"), row_per_line=True)
    except HazewatchError as error:
        raise NotALogError(f"{error}, in UTF-8") from error
    positions = {as_keyword(name): at for at, name in enumerate(table.names)}
    if lacking := [name for name in NEEDED if name not in positions]:
        problem = f"a log needs the column {lacking[0]!r}; restore its header, and save it as CSV UTF-8"
        raise (NotALogError if len(lacking) > 1 else HazewatchError)(table.error(problem))
    return table, {name: positions[name] for name in COLUMNS if name in positions}


def _whole_rows(table: Table, columns: dict[str, int], notes: list[str]) -> Table:
    width = max(columns.values()) + 1
    whole: list[int] = []
    torn: list[int] = []
    for at, (row, time) in enumerate(zip(table.rows, table.column(columns["time"]), strict=True)):
        if any(cell.strip() for cell in row[len(table.names) :]):
            raise table.error("this row has more cells than the header; mend it or delete it", at)
        if not re.search(r"\d", time) and words("".join(row[columns["status"] :][:1])) not in STATUSES:
            continue  # a repeated header, units or a total
        (torn if len(row) < width else whole).append(at)
    if torn:
        notes.append(str(table.error(f"left out {len(torn)} line(s) cut short, as by a power cut", torn[0])))
    return table.only(whole)


def _times(table: Table, cells: list[str]) -> list[str]:
    """A log's times are UTC however they are spelled, and its file name tells day from month."""
    stamps: list[Stamp] = []
    for row, cell in enumerate(cells):
        if (stamp := split_stamp(cell)) is None or stamp.seconds is None:
            raise table.error(
                f"{cell!r} is not a date and time; format the column as YYYY-MM-DD HH:MM:SS", row
            )
        stamps.append(stamp)
    ways = possible_days((stamp.day for stamp in stamps), ORDERS)
    if len(ways) > 1 and (month := MONTH_FILE.match(table.path.name)):
        ways = [
            way
            for way in ways
            if all(str(EPOCH + timedelta(day or 0)).startswith(month[0]) for day in way.values())
        ]
    if len(ways) != 1:
        problem = f"in {cells[0]!r} day and month could be swapped; format the column as YYYY-MM-DD HH:MM:SS"
        raise table.error(problem, 0)
    times = unix_times(table, stamps, ways[0], UTC).astype("int64").astype("datetime64[s]")
    return [f"{time}Z" for time in times.astype(str).tolist()]
