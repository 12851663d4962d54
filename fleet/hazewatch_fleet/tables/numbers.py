"""A column of numbers. The whole column decides which mark is the decimal one."""

import math
import re
import unicodedata
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hazewatch_fleet.tables.table import Table

# A bound such as `<5` or `>10 km` is read as the bound itself.
NUMBER = re.compile(
    r"[<>≤≥]?=? ?(?P<sign>[-+]?)(?P<digits>\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?|[\d.,]*\d[.,]?)"
    r"(?P<power>[eE][-+]?\d{1,3})? ?(?P<unit>%|[^\W\d_]+(?:/m\^?3)?)?"
)
THOUSANDS = {mark: re.compile(rf"[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
OTHER_MARK = {".": ",", ",": "."}
MAX_CELL = 40


class Numbers(NamedTuple):
    values: NDArray[np.float64]  # NaN where a cell holds no number
    unit: str  # as typed beside the numbers, if it was


def read_numbers(table: Table, cells: list[str], decimal: str | None, ceiling: float, fix: str) -> Numbers:
    """Cells with no digit (`NA`, `-`) and spreadsheet errors are missing; other text is refused."""
    found: dict[str, re.Match[str]] = {}
    for cell in dict.fromkeys(cells):
        text = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
        if text.startswith(("#", "Err:")) or not re.search(r"\d", text):
            continue
        if len(text) > MAX_CELL or not (match := NUMBER.fullmatch(text)):
            raise table.error(
                f"{cell[:MAX_CELL]!r} is not a number; correct it or empty it", cells.index(cell)
            )
        found[cell] = match
    units = {match["unit"]: cell for cell, match in found.items() if match["unit"]}
    if len(units) > 1 or (units and not all(match["unit"] for match in found.values())):
        cell = list(units.values())[-1]
        raise table.error(
            f"{cell!r} has a unit or flag that other rows lack; use one unit", cells.index(cell)
        )
    mark = decimal or _decimal_mark(
        table, cells, {cell: match["digits"] for cell, match in found.items()}, ceiling, fix
    )
    values = {}
    for cell, match in found.items():
        if (plain := _plain(match["digits"], mark)) is None:
            problem = f"{cell!r} is not a number with {mark!r} as its decimal mark; use one mark throughout"
            raise table.error(problem, cells.index(cell))
        values[cell] = float(match["sign"] + plain + (match["power"] or ""))
    column = np.array([values.get(cell, math.nan) for cell in cells], float)
    return Numbers(np.where(np.isfinite(column), column, math.nan), next(iter(units), ""))


def _plain(digits: str, mark: str) -> str | None:
    """The digits as Python spells them, or None if `mark` cannot be their decimal mark."""
    whole, _, fraction = re.sub("[ ']", "", digits).partition(mark)
    if THOUSANDS[OTHER_MARK[mark]].fullmatch(whole):
        whole = whole.replace(OTHER_MARK[mark], "")
    return f"{whole}.{fraction}" if (whole + fraction).isdecimal() else None


def _decimal_mark(table: Table, cells: list[str], digits: dict[str, str], ceiling: float, fix: str) -> str:
    marked = {cell: text for cell, text in digits.items() if "." in text or "," in text}
    for text in marked.values():
        possible = [mark for mark in ".," if _plain(text, mark) is not None]
        if len(possible) == 1:
            return possible[0]
    # Only the likes of 1.234 are left. That is a decimal if 1234 is more than the column can hold...
    if used := set(re.findall("[.,]", "".join(marked.values()))):
        as_thousands = np.median([float(re.sub(r"\D", "", text)) for text in marked.values()])
        if len(used) == 1 and as_thousands > ceiling:
            return str(used.pop())
    # ...or between commas, unless the likes of 848 stand beside it.
    has_hundreds = any(len(text) == 3 and text.isdecimal() for text in digits.values())
    if not marked or (table.separator == "," and not has_hundreds and "," not in "".join(marked)):
        return "."
    cell = next(iter(marked))
    raise table.error(f"{cell!r} could have a decimal mark or a thousands mark; {fix}", cells.index(cell))
