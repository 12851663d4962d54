"""Adding a station's new rows to the host's copy of its log, each exactly once.

A month's file on the host only grows. Two marks, each a length and a hash, note how far the station's file
and the host's had got. When either no longer fits, the whole month is fetched and merged line by line.
"""

import json
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

from hazewatch.atomic import replace_file
from hazewatch.errors import HazewatchError
from hazewatch.log import HEADER
from hazewatch_fleet.agent.installation import Json
from hazewatch_fleet.agent.logs import mark, marked_length

FORMAT = 1
MONTH_NAME = re.compile(r"[0-9]{4}-[0-9]{2}\.csv")


class CollectedLog:
    def __init__(self, folder: Path) -> None:
        self._readings = folder / "readings"
        self.edited: list[Path] = []  # months that were left as they are
        self._progress = folder / ".progress.json"
        self._marks: dict[str, dict[str, str]] = {}
        with suppress(FileNotFoundError, ValueError):  # without marks, every month is merged
            self._marks = json.loads(self._progress.read_bytes())["marks"]

    def station_marks(self) -> dict[str, str]:
        """Where the station can go on from."""
        return {
            name: marks["station"]
            for name, marks in self._marks.items()
            if mark(self._read(name)) == marks["host"]
        }

    def add(self, file: Json) -> int:
        """Store one file of the agent's `new_rows`, and return how many rows were new."""
        name = file["name"]
        if not MONTH_NAME.fullmatch(name):
            raise HazewatchError(f"it sent a log with the odd name {name[:40]!r}")
        content = self._read(name)
        if content and name in self._marks and not marked_length(content, self._marks[name]["host"]):
            # Rows that a spreadsheet has respelled would not match, and so would all be doubled.
            self.edited.append(self._readings / name)
            return 0
        # A power cut can leave NULs where a row should be, with the next row after them.
        lines = (
            line.rpartition(b"\0")[2] + b"\n" for line in file["lines"].encode("latin-1").split(b"\n")[:-1]
        )
        rows = [line for line in lines if line not in (HEADER, b"\n")]
        if not file["continues"]:
            rows = _not_among(rows, content)
        content = (content or HEADER) + b"".join(rows)
        self._readings.mkdir(parents=True, exist_ok=True)
        replace_file(self._readings / name, content)
        self._marks[name] = {"station": str(file["mark"])[:64], "host": mark(content)}
        replace_file(self._progress, json.dumps({"format": FORMAT, "marks": self._marks}).encode())
        return len(rows)

    def _read(self, name: str) -> bytes:
        path = self._readings / name
        return path.read_bytes() if path.exists() else b""


def _not_among(rows: list[bytes], content: bytes) -> list[bytes]:
    """Rows are counted, since two can be alike to the last byte."""
    known = Counter(line + b"\n" for line in content.split(b"\n"))
    new = []
    for row in rows:
        known[row] -= 1
        if known[row] < 0:
            new.append(row)
    return new
