"""Small logs whose every row a test chooses."""

from datetime import UTC, datetime, timedelta
from itertools import count

from hazewatch.csv_text import csv_line
from hazewatch.reading import COLUMNS, Reading, format_time

START = datetime(2025, 3, 3, 8, tzinfo=UTC)
RUNS = count()
SKETCH = {
    "c": {"index": 10.0},
    "H": {"index": 80.0},
    "p": {"index": 90.0, "basis": "model"},
    "d": {"status": "dark"},
    "x": {"status": "camera_error", "detail": "no answer"},
}


def reading(moment, index=None, status="ok", **fields):
    verdict = {}
    if index is not None:
        verdict = {
            "label": "hazy" if index >= 50 else "clean",
            "confidence": 0.9,
            "haze_index": index,
            "basis": "site",
        }
    usual = {"station": "ridge", "camera": "main", "model": "m1", "clock": "synced", "run": f"r-{next(RUNS)}"}
    return Reading(format_time(moment), status=status, **{**usual, **verdict, **fields})


def sketch(letters, start=START, minutes=10, **fields):
    """A row for each letter: clean, Hazy, provisional, dark or x for a fault. A space is a missed run."""
    return [
        reading(start + timedelta(minutes=minutes * step), **{**SKETCH[letter], **fields})
        for step, letter in enumerate(letters)
        if letter != " "
    ]


def write_log(folder, readings, name="2025-03.csv"):
    path = folder / "readings" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(map(csv_line, [COLUMNS, *readings])))
    return path
