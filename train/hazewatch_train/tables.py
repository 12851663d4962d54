"""Tables for a terminal."""

import unicodedata
from collections.abc import Iterable, Sequence


def table(rows: Iterable[Sequence[object]], left: int = 1) -> str:
    """The first `left` columns are aligned left, and the others right."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]

    def pad(number: int, cell: str) -> str:
        room = " " * (widths[number] - _width(cell))
        return cell + room if number < left else room + cell

    return "\n".join("  ".join(pad(*item) for item in enumerate(row)).rstrip() for row in cells)


def printable(text: str) -> str:
    """A name from a file must not steer the terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)
