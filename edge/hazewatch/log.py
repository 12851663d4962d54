"""The readings, in DATA_DIR/readings/YYYY-MM.csv: appending durably, mending, and reading back."""

import csv
import os
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import groupby, islice
from pathlib import Path
from typing import Any, get_args

from hazewatch.atomic import sync_folder
from hazewatch.csv_text import csv_line
from hazewatch.linux import allocate_past_end
from hazewatch.locks import folder_lock
from hazewatch.reading import COLUMNS, REPLAY_RUN_PREFIX, Reading
from hazewatch.verdict import Status

HEADER = ",".join(COLUMNS).encode() + b"\n"
STATUSES = get_args(Status)
RUN_PREFIX, RUN_RANDOM_BYTES = "r-", 5
ROWS_A_WRITE = 2000
BLOCK_BYTES = 2**14
MAX_ROW_BYTES = 2**12
LOOK_BACK_ROWS = 5000
# Two months of one camera's rows at five minutes. Blocks that a file already owns are the only reserve
# that holds on ext4 once root has filled the card: space freed then goes to root alone.
RESERVE_BYTES = 2 * 2**20
RESERVE_SHARE_OF_FREE = 8
NEXT_MONTH = ".reserve"


def new_run_id() -> str:
    """Random, since a clock may repeat itself. The prefix keeps a spreadsheet from reading a number."""
    return RUN_PREFIX + os.urandom(RUN_RANDOM_BYTES).hex()


def append_readings(data_dir: Path, readings: Iterable[Reading]) -> None:
    """Add rows to the files of their months. They are on disk when this returns; else it raises OSError."""
    folder = data_dir / "readings"
    if not folder.is_dir():
        folder.mkdir(parents=True, exist_ok=True)
        sync_folder(data_dir)
        with suppress(PermissionError):
            sync_folder(data_dir.parent)
    for month, rows in groupby(readings, lambda reading: reading.time[:7]):
        while lines := b"".join(map(csv_line, islice(rows, ROWS_A_WRITE))):
            _append(folder / f"{month}.csv", lines)


def month_files(data_dir: Path) -> list[Path]:
    """Oldest first."""
    return sorted((data_dir / "readings").glob("[0-9][0-9][0-9][0-9]-[0-9][0-9].csv"))


def parse_row(line: bytes) -> Reading | None:
    """None for a header, or for a line that is not a whole row."""
    try:
        cells: list[Any] = next(csv.reader([line.rpartition(b"\0")[2].decode()], strict=True), [])
        if len(cells) != len(COLUMNS):
            return None
        row = Reading(*cells)
        confidence, index = (float(cell) if cell else None for cell in (row.confidence, row.haze_index))
    except (ValueError, csv.Error):
        return None
    return row._replace(confidence=confidence, haze_index=index) if row.status in STATUSES else None


def read_readings(data_dir: Path) -> Iterator[Reading]:
    """Every whole row, month by month in the order written."""
    for path in month_files(data_dir):
        with path.open("rb") as file:
            yield from filter(None, map(_whole_row, file))


def recent_readings(data_dir: Path) -> Iterator[Reading]:
    """Whole rows, newest first, read only as far back as they are asked for."""
    this_month = time.strftime("%Y-%m", time.gmtime())
    # A clock that was once far ahead must not hide every later reading.
    for path in sorted(month_files(data_dir), key=lambda path: (path.stem <= this_month, path), reverse=True):
        with path.open("rb") as file:
            yield from filter(None, (_whole_row(line) for _, line in _lines_backwards(file.fileno())))


def last_readings(data_dir: Path, cameras: Collection[str]) -> dict[str, Reading]:
    """Each camera's last reading, replays aside. A camera with none among the last rows is left out."""
    live = (row for row in recent_readings(data_dir) if not row.run.startswith(REPLAY_RUN_PREFIX))
    last: dict[str, Reading] = {}
    for reading in islice(live, LOOK_BACK_ROWS):
        if reading.camera in cameras:
            last.setdefault(reading.camera, reading)
        if len(last) == len(cameras):
            break
    return last


def _append(path: Path, lines: bytes) -> None:
    with folder_lock(path.parent):
        if not path.exists():
            _start_month(path)
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o644)
        try:
            size = _mend(descriptor)
            _write(descriptor, lines if size else HEADER + lines)
        except OSError:
            os.close(descriptor)
            raise
        with suppress(OSError):
            _hold_reserve(descriptor, path.with_name(NEXT_MONTH))
    try:
        os.fsync(descriptor)  # outside the lock: a cheap card can take seconds
    finally:
        os.close(descriptor)
    if size <= BLOCK_BYTES:  # the run that made the file may have died before it got here
        sync_folder(path.parent)


def _write(descriptor: int, lines: bytes) -> None:
    try:
        while lines:
            lines = lines[os.write(descriptor, lines) :]
    except OSError:
        _mend(descriptor)
        raise


def _start_month(path: Path) -> None:
    """Mend the month before, which no run opens again, and move the reserve to the new one."""
    for earlier in [month for month in month_files(path.parents[1]) if month < path][-1:]:
        with suppress(OSError), earlier.open("ab+", buffering=0) as file:
            file.truncate(_mend(file.fileno()))
    with suppress(OSError):
        path.with_name(NEXT_MONTH).rename(path)


def _hold_reserve(descriptor: int, next_month: Path) -> None:
    disk = os.fstatvfs(descriptor)
    length = min(RESERVE_BYTES, disk.f_bavail * disk.f_frsize // RESERVE_SHARE_OF_FREE)
    status = os.fstat(descriptor)
    if status.st_blocks * 512 - status.st_size < length // 2:
        allocate_past_end(descriptor, status.st_size, length)
    with next_month.open("ab") as file:
        if os.fstat(file.fileno()).st_blocks * 512 < length // 2:
            allocate_past_end(file.fileno(), 0, length)


def _mend(descriptor: int) -> int:
    """Cut off what a kill or a power cut left after the last whole line, and return the file's size."""
    for start, line in _lines_backwards(descriptor):
        if line.endswith(b"\n") and b"\0" not in line:
            break
        row, text = _whole_row(line), line.rstrip(b"\0")
        if row and b"\0" not in text:  # it lacks only its line end
            os.ftruncate(descriptor, start + len(text))
            os.write(descriptor, b"\n")
            break
        os.ftruncate(descriptor, start)
        if row:  # it came after a run of NULs
            os.write(descriptor, csv_line(row) if start else HEADER + csv_line(row))
            break
    return os.fstat(descriptor).st_size


def _whole_row(line: bytes) -> Reading | None:
    """Without its line end, a row is whole only if its last cell, the run's id, has its full length."""
    line = line.rstrip(b"\0")
    row = parse_row(line)
    if row and (line.endswith(b"\n") or len(row.run) == len(new_run_id())):
        return row
    return None


def _lines_backwards(descriptor: int) -> Iterator[tuple[int, bytes]]:
    """Each line with its offset, last first. Of one that is too long for a row, only the two ends."""
    end = position = os.fstat(descriptor).st_size
    while position:
        length = min(position, BLOCK_BYTES)
        position -= length
        block = os.pread(descriptor, length, position)
        while end and ((found := block.rfind(b"\n", 0, end - 1 - position)) >= 0 or not position):
            start = position + found + 1
            line = os.pread(descriptor, min(end - start, MAX_ROW_BYTES), start)
            rest = max(start + MAX_ROW_BYTES, end - MAX_ROW_BYTES)
            yield start, line + os.pread(descriptor, end - rest, rest) if rest < end else line
            end = start
            if end <= position:
                break
