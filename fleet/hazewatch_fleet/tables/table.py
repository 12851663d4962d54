"""Finding the table in a CSV file: its separator, its header and its rows."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path

from hazewatch.errors import HazewatchError

MAX_BYTES = 256 * 2**20  # a decade of one-minute readings is smaller
HEAD_ROWS = 400  # the header is among these
HEADER_HEIGHT = 3  # group names, column names and units
# The comma is last because it is also a decimal mark, and so splits rows that it does not separate.
SEPARATORS = "\t;|,"
WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
DATA_CELL = re.compile(
    r"[-+<>]?\d[\d\s.,:/+TZ-]*$|(\w{3,9},? )?\d{1,4}[-/. ]\w{1,9}[-/., ]+\d|\w{3,9} \d\d?,? \d{4}|\d{4}年\d"
)
TIME_WORDS = re.compile(
    r"time|date|datum|data\b|fecha|zeit|hour|\b(day|ora|hora|heure|utc|gmt|epoch)\b|时间|日期"
)


@dataclass(frozen=True)
class Table:
    path: Path
    separator: str
    names: list[str]
    rows: list[list[str]]
    lines: list[int]  # where each row is in the file

    def column(self, position: int) -> list[str]:
        return [row[position].strip() if position < len(row) else "" for row in self.rows]

    def matching(self, pattern: re.Pattern[str]) -> list[int]:
        return [position for position, name in enumerate(self.names) if pattern.search(words(name))]

    def position(self, name: str, option: str) -> int:
        """The column that a user named, with or without its unit."""
        keys, wanted = [words(known) for known in self.names], words(name)
        found = [at for at, key in enumerate(keys) if key == wanted] or [
            at for at, key in enumerate(keys) if key.startswith(f"{wanted} ")
        ]
        if len(found) != 1:
            problem = "more than one column" if found else "no column"
            raise self.error(f"there is {problem} {name!r}; set {option} to one of {self.listed()}")
        return found[0]

    def listed(self, positions: list[int] | None = None) -> str:
        return ", ".join(repr(self.names[at]) for at in positions or range(len(self.names)) if self.names[at])

    def only(self, kept: list[int]) -> "Table":
        rows, lines = [self.rows[at] for at in kept], [self.lines[at] for at in kept]
        return Table(self.path, self.separator, self.names, rows, lines)

    def error(self, problem: str, row: int | None = None) -> HazewatchError:
        return HazewatchError(f"{self.path}{'' if row is None else f', line {self.lines[row]}'}: {problem}")


def words(name: str) -> str:
    """`Haze_Index`, `hazeIndex` and `haze index ` are one name."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", name))
    return " ".join(re.findall(r"[^\W_]+|%|[+-](?=\d)", spaced.casefold()))


def read_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise HazewatchError(f"{path} is not a file; give a CSV file")
    if path.stat().st_size > MAX_BYTES:
        raise HazewatchError(
            f"{path} is larger than {MAX_BYTES // 2**20} MiB; split it, or export fewer rows"
        )
    content = path.read_bytes()
    if content.startswith(WORKBOOK_STARTS):
        raise HazewatchError(f"{path} is a workbook or an archive; save the table as CSV UTF-8")
    return content


def parse_table(path: Path, text: str, row_per_line: bool = False) -> Table:
    """With `row_per_line`, a quote that a torn line left open cannot swallow the rows after it."""
    # A power cut leaves a run of NULs where a line should have ended.
    text = re.sub("\0\0+", "\n", text).replace("\0", "") if "\0" in text else text
    try:
        heads = {mark: list(islice(_rows(text, mark, row_per_line), HEAD_ROWS)) for mark in SEPARATORS}
        found = {mark: _header([cells for _, cells in head]) for mark, head in heads.items()}
        separator = max(SEPARATORS, key=lambda mark: len(found[mark][0]))
        names, first_row = found[separator]
        if not names:
            problem = "has no row of column names above its data" if text.strip() else "is empty"
            raise HazewatchError(f"{path} {problem}; give a CSV file with a header")
        body = list(islice(_rows(text, separator, row_per_line), first_row, None))
    except csv.Error as error:
        raise HazewatchError(f"{path} is not a table ({error}); look for a quote left open") from error
    return Table(path, separator, names, [cells for _, cells in body], [line for line, _ in body])


def _rows(text: str, separator: str, row_per_line: bool) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, each with its line number."""
    lines: Iterator[str] = io.StringIO(text, newline=None)
    if row_per_line:
        lines = (line.rstrip("\n") + '"' * (line.count('"') % 2) for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        if "".join(cells).strip():
            yield reader.line_num, cells


def _header(rows: list[list[str]]) -> tuple[list[str], int]:
    """The column names, and the first row below them. Titles and notes may hold dates and numbers too."""
    is_data = [any(DATA_CELL.match(cell.strip()) for cell in row) for row in rows]
    best: tuple[tuple[bool, int], list[str], int] = ((False, -1), [], 0)
    runs = [(data, list(run)) for data, run in groupby(range(len(rows)), is_data.__getitem__)]
    for (data, text_rows), (_, below) in zip(runs, [*runs[1:], (True, [])], strict=False):
        if data:
            continue
        top = max(text_rows[-HEADER_HEIGHT:], key=lambda at: (*_header_merit(rows[at]), at))
        filled, names_time = _header_merit(rows[top])
        # pandas leaves the name of its first column empty.
        if filled + (not rows[top][0]) < 2 or (merit := (names_time, len(below))) <= best[0]:
            continue
        names = [cell.strip().lstrip("# ") for cell in rows[top]]
        if names == best[1]:
            continue  # files joined end to end repeat their header
        best = (merit, names, top + 1)
    return best[1], best[2]


def _header_merit(row: list[str]) -> tuple[int, bool]:
    return sum(bool(cell.strip()) for cell in row), any(TIME_WORDS.search(words(cell)) for cell in row)
