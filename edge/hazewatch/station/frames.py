"""The kept frames, in frames/YYYY-MM-DD/: under a size cap and a free-space floor, oldest out first."""

import errno
import json
import os
from contextlib import suppress
from pathlib import Path

from hazewatch.atomic import replace_file
from hazewatch.config import Config
from hazewatch.locks import folder_lock

MEGABYTE = 10**6
LOWEST_FLOOR_BYTES = 100_000  # whatever the config says, state needs a few blocks
DAYS = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"
SIZES_FILE = "frame-sizes.json"


def keep_frame(config: Config, time: str, name: str, jpeg: bytes) -> str:
    """Store a frame and return its path from the data folder. Raises OSError if there is no room."""
    folder = config.data_dir / "frames"
    path = folder / time[:10] / f"{time[11:19].replace(':', '')}-{name}.jpg"
    folder.mkdir(parents=True, exist_ok=True)
    with folder_lock(folder):
        over_cap = _stored_bytes(config.data_dir, today=time[:10]) - config.frames.max_megabytes * MEGABYTE
        if not _drop_oldest(folder, len(jpeg) + max(over_cap, shortage(config))):
            raise OSError(errno.ENOSPC, "the disk is nearly full")
        path.parent.mkdir(exist_ok=True)
        replace_file(path, jpeg)
    return path.relative_to(config.data_dir).as_posix()


def free_bytes(config: Config) -> int:
    disk = os.statvfs(config.data_dir)
    return disk.f_bavail * disk.f_frsize


def shortage(config: Config) -> float:
    """How many bytes the disk is below its floor; negative above it."""
    return max(config.frames.min_free_megabytes * MEGABYTE, LOWEST_FLOOR_BYTES) - free_bytes(config)


def give_way(config: Config, at_least_bytes: int = 0) -> None:
    """Drop frames until the disk is above its floor, so that they go before any row does."""
    with suppress(OSError):
        if (wanted := max(shortage(config), at_least_bytes)) > 0:
            with folder_lock(config.data_dir / "frames"):
                _drop_oldest(config.data_dir / "frames", wanted)


def _drop_oldest(folder: Path, wanted_bytes: float) -> bool:
    for day in sorted(folder.glob(DAYS)) if wanted_bytes > 0 else ():
        for path in _frames_of(day):
            wanted_bytes -= path.stat().st_size
            path.unlink()
            if wanted_bytes <= 0:
                return True
        with suppress(OSError):
            day.rmdir()
    return wanted_bytes <= 0


def _frames_of(day: Path) -> list[Path]:
    """Oldest first, after any drafts that kills left."""
    return sorted(path for path in day.iterdir() if path.name.endswith((".jpg", ".jpg.part")))


def _stored_bytes(data_dir: Path, today: str) -> int:
    """Each past day's total is cached under its folder's time of change, so no run lists every frame."""
    cache = data_dir / "state" / SIZES_FILE
    try:
        known = {key: int(size) for key, size in dict(json.loads(cache.read_bytes())).items()}
    except (OSError, ValueError, TypeError):
        known = {}
    sizes = {}
    for day in (data_dir / "frames").glob(DAYS):
        key = today if day.name == today else f"{day.name} {day.stat().st_mtime_ns}"
        sizes[key] = known[key] if key in known else sum(path.stat().st_size for path in _frames_of(day))
    total = sizes.pop(today, 0) + sum(sizes.values())
    # At the cap the oldest day changes with every frame; counting it afresh is cheaper than a write.
    if len(sizes.keys() - known.keys()) > 1:
        with suppress(OSError):
            cache.parent.mkdir(exist_ok=True)
            replace_file(cache, json.dumps(sizes).encode())
    return total
