"""CSV lines in which users' text stays text."""

import csv
import io
from collections.abc import Iterable

FORMULA_STARTS = ("=", "+", "-", "@")
CONTROL_TO_SPACE = dict.fromkeys([*range(32), 127, 0x85, 0x2028, 0x2029], " ")


def csv_line(cells: Iterable[object]) -> bytes:
    """One row on exactly one line, in UTF-8, that a spreadsheet does not run as a formula."""
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(
        _as_text(cell) if isinstance(cell, str) else cell for cell in cells
    )
    return line.getvalue().encode(errors="backslashreplace")


def _as_text(cell: str) -> str:
    cell = cell.translate(CONTROL_TO_SPACE)
    return f"'{cell}" if cell.lstrip().startswith(FORMULA_STARTS) else cell
