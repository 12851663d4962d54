"""Loading logs through DuckDB, a station at a time, so that memory holds only their numbers."""

import glob
import os
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import numpy as np
from numpy.typing import NDArray

from hazewatch.csv_text import csv_line
from hazewatch.errors import HazewatchError
from hazewatch.log import HEADER
from hazewatch.reading import COLUMNS, REPLAY_RUN_PREFIX
from hazewatch.verdict import HAZY_FROM
from hazewatch_fleet.readings.camera_log import CameraLog, Kind
from hazewatch_fleet.readings.irregular import KEYWORDS, NEEDED, NotALogError, as_keyword, regular_rows
from hazewatch_fleet.readings.stations import MONTH_FILE, StationFolder, find_stations
from hazewatch_fleet.tables.table import read_bytes
from hazewatch_fleet.tables.zones import DAY

MAX_WORKERS = 4
MEMORY_PER_WORKER = "1GB"  # beyond this DuckDB spills to disk
# A clock that was never set starts at 1970; one that reads garbage can say anything.
BELIEVABLE_TIMES = (np.datetime64("1990", "s").astype(int), np.datetime64("2100", "s").astype(int))
# A Pi boots with the date of its image until it syncs. Those few rows would invent months of downtime.
STRAY_BEYOND = 30 * DAY

SCHEMA = f"""
    CREATE MACRO unguarded(cell) AS
        CASE WHEN cell LIKE '''%' THEN regexp_replace(cell, '^''(\\s*[-=+@])', '\\1') ELSE cell END;
    CREATE TABLE rows (
        file INTEGER, station TEXT, camera TEXT, time BIGINT, kind UTINYINT, status UTINYINT, model TEXT,
        index DOUBLE, unsynced BOOLEAN, replayed BOOLEAN, identity UBIGINT,
        label TEXT, frame TEXT, detail TEXT
    );
    CREATE MACRO kind_of(status, index, basis) AS CASE
        WHEN status = 'dark' THEN {Kind.DARK} WHEN status != 'ok' THEN {Kind.FAULT}
        WHEN index IS NULL THEN {Kind.OTHER_TASK} WHEN basis != 'site' THEN {Kind.PROVISIONAL}
        WHEN index >= {HAZY_FROM} THEN {Kind.HAZY} ELSE {Kind.CLEAN} END;
"""
# Takes only rows whose cells are as a station writes them.
# A file that loses any here is read again with care.
INSERT = f"""
    INSERT INTO rows
    SELECT $first + file_index, nfc_normalize(station), nfc_normalize(camera), seconds,
        kind_of(status, index, basis) AS kind,
        list_position($status, status) - 1, model, index, clock = 'unsynced', run LIKE '{REPLAY_RUN_PREFIX}%',
        CASE WHEN run != '' THEN hash(run, status, index, frame) ELSE 0 END,
        CASE WHEN kind = {Kind.OTHER_TASK} THEN label ELSE '' END, frame,
        CASE WHEN kind = {Kind.DARK} THEN '' ELSE detail END
    FROM (
        SELECT *, file_index, {{absent}} try_cast(haze_index AS DOUBLE) AS index,
            epoch(try_strptime(time[:19], ['%Y-%m-%dT%H:%M:%S', '%Y-%m-%d %H:%M:%S']))::BIGINT AS seconds
        FROM read_csv(
            $files, columns = $columns, force_not_null = $names, new_line = $line_end, header = true,
            auto_detect = false, delim = ',', quote = '"', escape = '"', ignore_errors = true,
            hive_partitioning = false, compression = 'none', buffer_size = 4194304
        )
    )
    WHERE seconds IS NOT NULL AND (time[20:] = 'Z' OR regexp_full_match(time[20:], '([.]\\d+)?(Z|[+]00:00)'))
        AND station = trim(station) AND camera = trim(camera)
        AND list_contains($status, status) AND list_contains($basis, basis) AND list_contains($clock, clock)
        AND (index BETWEEN 0 AND 100 OR haze_index = '' AND (status != 'ok' OR basis != 'site'))
"""
CAMERAS = """
    SELECT station, camera, unguarded(station), unguarded(camera), list(DISTINCT model ORDER BY model)
    FROM (SELECT DISTINCT station, camera, model FROM rows) GROUP BY station, camera ORDER BY station, camera
"""
ONE_CAMERA = """
    CREATE OR REPLACE TABLE one AS
    SELECT * EXCLUDE (file, station, camera) FROM rows WHERE station = $station AND camera = $camera
    ORDER BY time, kind, index, identity
"""
NUMBERS = """
    SELECT time, kind, status, list_position($models, model) - 1 AS model,
        CASE WHEN status = 0 THEN coalesce(index, 'nan') ELSE 'nan' END AS index,
        unsynced, replayed, status = 0 AND contains(detail, 'lens') AS lens_doubt, identity
    FROM one
"""


class Logs(NamedTuple):
    stations: list[StationFolder]
    cameras: list[CameraLog]
    notes: list[str]  # what was left out, and why


def read_logs(path: Path) -> Logs:
    stations = find_stations(path)
    cores = min(os.cpu_count() or 1, MAX_WORKERS)
    threads = max(1, cores // (len(stations) or 1))
    with ThreadPoolExecutor(cores) as pool:
        parts = list(pool.map(lambda station: _read_station(station, path.is_file(), threads), stations))
    cameras = [camera for part in parts for camera in part.cameras]
    notes = [note for part in parts for note in part.notes]
    if not cameras:
        cause = f" ({notes[0]})" if notes else ""
        raise HazewatchError(
            f"there are no readings in {path}{cause}; give a station's data folder or a collected fleet"
        )
    return Logs(stations, cameras, notes)


def _read_station(station: StationFolder, named: bool, threads: int) -> Logs:
    notes: list[str] = []
    with tempfile.TemporaryDirectory(prefix="hazewatch-") as scratch:
        settings = {"temp_directory": scratch, "memory_limit": MEMORY_PER_WORKER, "threads": str(threads)}
        with duckdb.connect(config={**settings, "autoinstall_known_extensions": False}) as database:
            database.execute("SET enable_progress_bar = false;" + SCHEMA)
            if irregular := _insert_regular(database, station.files):
                mended = Path(scratch, "mended.csv")
                _mend(irregular, mended, named, notes)
                _insert(database, [mended], HEADER, first=len(station.files))
            cameras = [
                _camera_log(database, station, notes, *names)
                for names in database.execute(CAMERAS).fetchall()
            ]
    return Logs([station], [camera for camera in cameras if len(camera.time)], notes)


def _insert_regular(database: duckdb.DuckDBPyConnection, files: tuple[Path, ...]) -> list[Path]:
    """Load the files that are whole and plain, and return the others."""
    by_header: dict[bytes, dict[Path, int]] = defaultdict(dict)
    for path in files:
        content = read_bytes(path)
        header, lines = content[: content.find(b"\n") + 1], content.count(b"\n")
        whole = content.endswith(b"\n") and content.count(b'"') % 2 == 0 and b"\0" not in content
        if whole and content.count(b"\r") == lines * header.endswith(b"\r\n"):
            by_header[header][path] = lines - 1
    regular: list[Path] = []
    first = 0
    for header, lines_in in by_header.items():
        with suppress(duckdb.InvalidInputException):
            _insert(database, list(lines_in), header, first)
        loaded = dict(database.execute("SELECT file, count(*) FROM rows GROUP BY file").fetchall())
        for number, (path, lines) in enumerate(lines_in.items(), first):
            if loaded.get(number) == lines:
                regular.append(path)
            elif number in loaded:
                database.execute("DELETE FROM rows WHERE file = ?", [number])
        first += len(lines_in)
    return sorted(set(files) - set(regular))


def _insert(database: duckdb.DuckDBPyConnection, files: list[Path], header: bytes, first: int) -> None:
    """The files share a header, and are numbered from `first`."""
    written = header.decode("utf-8-sig", "replace").rstrip().split(",")
    known = [as_keyword(name) for name in written]
    names = [name if name in COLUMNS else f"other{at}" for at, name in enumerate(known)]
    if set(NEEDED) <= set(names) and len(set(names)) == len(names):
        values = {
            "files": [glob.escape(str(path.absolute())) for path in files],
            "first": first,
            "names": names,
            "columns": dict.fromkeys(names, "TEXT"),
            "line_end": r"\r\n" if header.endswith(b"\r\n") else r"\n",
            **{name: list(allowed) for name, allowed in KEYWORDS.items()},
        }
        absent = "".join(f"'' AS {name}, " for name in COLUMNS if name not in names)
        database.execute(INSERT.format(absent=absent), values)


def _mend(files: list[Path], mended: Path, named: bool, notes: list[str]) -> None:
    with mended.open("wb") as out:
        out.write(HEADER)
        for path in files:
            if (content := read_bytes(path)).strip(b"\0 \r\n") in HEADER:
                continue  # the power failed before the first row
            try:
                out.writelines(map(csv_line, regular_rows(path, content, notes)))
            except NotALogError as error:
                if named or MONTH_FILE.fullmatch(path.stem):
                    raise
                notes.append(f"left out a file that is not a log: {error}")


def _believable(time: NDArray[np.int64], unsynced: NDArray[np.bool_]) -> NDArray[np.bool_]:
    believable = (time >= BELIEVABLE_TIMES[0]) & (time < BELIEVABLE_TIMES[1])
    for rows in np.split(np.arange(len(time)), np.flatnonzero(np.diff(time) > STRAY_BEYOND) + 1):
        if unsynced[rows].all() and not unsynced.all() and np.ptp(time[rows]) < DAY:
            believable[rows] = False
    return np.asarray(believable)


def _camera_log(
    database: duckdb.DuckDBPyConnection,
    folder: StationFolder,
    notes: list[str],
    station_cell: str,
    camera_cell: str,
    station: str,
    camera: str,
    models: list[str],
) -> CameraLog:
    database.execute(ONE_CAMERA, {"station": station_cell, "camera": camera_cell})
    columns: dict[str, Any] = database.execute(NUMBERS, {"models": models}).fetchnumpy()
    time, identity = columns["time"], columns.pop("identity")
    believable = _believable(time, columns["unsynced"])
    # Times can repeat, but a run cannot: the same run twice means that a file was copied.
    copy = np.r_[False, (np.diff(time) == 0) & (identity[1:] == identity[:-1]) & (identity[1:] != 0)]
    for count, what in (
        (np.count_nonzero(~believable), "from a clock that was not set, dated far from the others"),
        (np.count_nonzero(copy), "that are copies of other rows"),
    ):
        if count:
            notes.append(f"{station} / {camera}: left out {count} row(s) {what}")
    kept = believable & ~copy
    position = np.where(kept, np.cumsum(kept) - 1, -1).tolist()

    def texts(column: str) -> dict[int, str]:
        found = database.execute(
            f"SELECT rowid, unguarded({column}) FROM one WHERE {column} != ''"
        ).fetchall()
        shared: dict[str, str] = {}
        return {position[row]: shared.setdefault(text, text) for row, text in found if position[row] >= 0}

    return CameraLog(
        folder,
        station,
        camera,
        models,
        **{name: np.asarray(values)[kept] for name, values in columns.items()},
        labels=texts("label"),
        frames=texts("frame"),
        details=texts("detail"),
    )
