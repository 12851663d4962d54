"""Finding the logs under a path, and what is known of the stations that wrote them."""

import json
import re
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from pathlib import Path

from hazewatch.errors import HazewatchError
from hazewatch_fleet.tables.zones import parse_zone

STATION_FORMAT = 1
MONTH_FILE = re.compile(r"\d{4}-\d\d")


@dataclass(frozen=True)
class StationFolder:
    root: Path  # a row's `frame` starts here
    files: tuple[Path, ...]
    zone: tzinfo | None = None
    interval: float | None = None  # seconds
    clock_offset: float | None = None
    collected_at: int | None = None
    lone_log: str = ""  # the name of a log that was given by itself, and is not a station's month


def find_stations(path: Path) -> list[StationFolder]:
    """`path` is one log, a station's data folder, a collected fleet, or a folder of bare logs."""
    if not path.exists():
        raise HazewatchError(
            f"{path} does not exist; give a station's data folder, a collected fleet or a log"
        )
    if path.is_file():
        lone_log = "" if MONTH_FILE.fullmatch(path.stem) else path.stem
        return [replace(_describe(path.parent, (path,)), lone_log=lone_log)]
    if (path / "readings").is_dir():
        folders = [path / "readings"]
    else:
        inner = sorted(folder for folder in path.iterdir() if folder.is_dir() and folder.name[0] != ".")
        folders = [
            path,
            *(folder / "readings" if (folder / "readings").is_dir() else folder for folder in inner),
        ]
    stations = [_describe(folder, _csv_files(folder)) for folder in folders]
    return [station for station in stations if station.files or (station.root / "station.json").exists()]


def _csv_files(folder: Path) -> tuple[Path, ...]:
    # Editors leave lock files and drafts whose names start with these.
    named = (path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    return tuple(sorted(path for path in named if path.suffix.lower() == ".csv" and path.is_file()))


def _describe(folder: Path, files: tuple[Path, ...]) -> StationFolder:
    root = folder.resolve().parent if folder.resolve().name == "readings" else folder.resolve()
    path = root / "station.json"
    if not path.is_file():
        return StationFolder(root, files)
    try:
        noted = {key: value for key, value in json.loads(path.read_bytes()).items() if value is not None}
        if noted.get("format", STATION_FORMAT) > STATION_FORMAT:
            raise HazewatchError("it comes from a later release of hazewatch; upgrade this host")
        minutes, collected = float(noted.get("every_minutes", 0)), noted.get("collected_at")
        return StationFolder(
            root,
            files,
            parse_zone(noted["timezone"]) if noted.get("timezone") else None,
            minutes * 60 if minutes > 0 else None,
            float(noted["clock_offset_seconds"]) if "clock_offset_seconds" in noted else None,
            int(datetime.fromisoformat(collected).timestamp()) if collected else None,
        )
    except HazewatchError as error:
        raise HazewatchError(f"{path}: {error}") from error
    except (ValueError, TypeError, AttributeError) as error:
        raise HazewatchError(f"{path} is damaged ({error}); run `hazewatch collect` again") from error
