"""Adding an archive's readings and reference to a station's data folder."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from hazewatch.config import Config
from hazewatch.locks import folder_lock, run_lock
from hazewatch.log import append_readings, month_files, parse_row
from hazewatch.reading import Reading
from hazewatch.site.store import CameraMemory


def add_readings(config: Config, camera: str, readings: Iterable[Reading]) -> int:
    """Append those at whose time the camera has no row yet, and count them. They come in time order."""
    added = 0

    def new_readings() -> Iterator[Reading]:
        nonlocal added
        for month, rows in groupby(readings, lambda reading: reading.time[:7]):
            logged = _logged_times(config, camera, month)
            for reading in rows:
                if reading.time not in logged:
                    logged.add(reading.time)
                    added += 1
                    yield reading

    folder = config.state_folder(camera)
    folder.mkdir(parents=True, exist_ok=True)
    with folder_lock(folder):  # keeps a second replay out, and lets `capture` go on
        append_readings(config.data_dir, new_readings())
    return added


def add_reference(config: Config, camera: str, memory: CameraMemory) -> str:
    """Store the archive's reference unless the station has a better one, and say which happened."""
    folder, offered = config.state_folder(camera), memory.reference
    if not offered.learned.is_ready:
        return "the archive is too short or too hazy to give a reference"
    with run_lock(config.data_dir, camera):
        own = CameraMemory(folder).reference
        if own.learned.is_ready and (own.recent.time or 0) >= (offered.recent.time or 0):
            return "the station keeps its reference, which is no older (`hazewatch reset` removes it)"
        offered.learned.size = ""  # archives are often stored smaller than the live picture
        memory.save(folder)
    return "the reference was stored"


def _logged_times(config: Config, camera: str, month: str) -> set[str]:
    times: set[str] = set()
    for path in month_files(config.data_dir):
        if path.stem == month:
            with path.open("rb") as file:
                times = {row.time for row in map(parse_row, file) if row and row.camera == camera}
    return times
