"""Printing what stations send. It may hold anything, a terminal's control codes included."""

import sys
from collections.abc import Sequence


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    lines = [[printable(str(cell)) or "-" for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip(), flush=True)


def megabytes(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.2f} MB"


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text).strip()
