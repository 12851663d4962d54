"""Collecting from one station into its folder on the host."""

import base64
import json
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from hazewatch.atomic import replace_file
from hazewatch.errors import HazewatchError
from hazewatch.reading import format_time
from hazewatch.sun import Place
from hazewatch_fleet.agent import logs
from hazewatch_fleet.agent.installation import Json, free_bytes
from hazewatch_fleet.agent.releases import check_name
from hazewatch_fleet.collect.rows import CollectedLog
from hazewatch_fleet.daylight import suits_place
from hazewatch_fleet.inventory import Station
from hazewatch_fleet.remote.link import QUICK_SECONDS, Link
from hazewatch_fleet.terminal import say

FORMAT = 1
FRAMES_A_CALL = 200
MAX_BATCHES = 500  # 2 GB of rows from one station in one go; a year at one a minute is 60 MB
MAX_NAME_BYTES = 240  # a file system allows 255, and a draft's name is a little longer
HOST_SPARE_BYTES = 200 * 10**6


def collect_station(link: Link, folder: Path, with_frames: bool) -> tuple[int, int, float]:
    """Return the new rows, the new frames and the clock's offset in seconds."""
    facts = link.call(logs.identify, link.station.data_dir, patience=QUICK_SECONDS)
    notes = _notes(link.station, facts)
    check_name(facts["running"], link.station.name)
    folder.mkdir(parents=True, exist_ok=True)
    rows = _collect_rows(link, facts["data_dir"], folder)
    # Only now: reports count the time from the last row to `collected_at` as the station's downtime.
    replace_file(folder / "station.json", json.dumps(notes, indent=2, allow_nan=False).encode() + b"\n")
    frames = _collect_frames(link, facts["data_dir"], folder) if with_frames else 0
    return rows, frames, notes["clock_offset_seconds"]


def frame_path(folder: Path, name: str) -> Path | None:
    """None for a name that could lead anywhere but to a picture under FOLDER/frames."""
    first, *rest = name.split("/")
    is_plain = all(
        part and part[0] != "." and len(part.encode(errors="replace")) <= MAX_NAME_BYTES for part in rest
    )
    is_frame = first == "frames" and 0 < len(rest) <= 3 and name.endswith(".jpg")
    return folder / name if is_frame and is_plain and name.isprintable() and "\\" not in name else None


def _notes(station: Station, facts: Json) -> Json:
    """Position and schedule as the station runs them, which the host's file may be ahead of."""
    running = facts["running"]["contents"] if facts["running"] else {}
    place = Place(*map(float, running.get("place") or station.config.place or ()))
    return {
        "format": FORMAT,
        "timezone": station.config.timezone or _plausible_zone(facts["timezone"], place),
        **place._asdict(),
        "every_minutes": int(running.get("every_minutes", station.every_minutes)),
        "clock_offset_seconds": round(facts["now"] - time.time(), 1),
        "collected_at": format_time(datetime.now(UTC)),
    }


def _plausible_zone(name: str, place: Place) -> str | None:
    """Many a Pi keeps the zone of its image, wherever it stands."""
    with suppress(LookupError, ValueError, OSError):
        if suits_place(ZoneInfo(name), place):
            return name
    return None


def _collect_rows(link: Link, data_dir: str, folder: Path) -> int:
    log, count = CollectedLog(folder), 0
    marks, after = log.station_marks(), ""
    for _ in range(MAX_BATCHES):
        _check_room(folder)
        batch = link.call(logs.new_rows, data_dir, marks, after)
        for file in batch["files"]:
            count += log.add(file)
            after = file["name"]
        if not batch["more"]:
            break
    else:
        raise HazewatchError("it keeps sending rows; collect again for the rest")
    for path in log.edited:
        raise HazewatchError(f"{path} was edited here; move it out of that folder, and collect again")
    return count


def _collect_frames(link: Link, data_dir: str, folder: Path) -> int:
    paths = {name: frame_path(folder, name) for name in link.call(logs.frame_names, data_dir)}
    if odd := [name for name, path in paths.items() if path is None]:
        say(f"{link.station.name}: left out {len(odd)} frames with odd names, such as {odd[0][:60]!r}")
    wanted = [(name, path) for name, path in paths.items() if path and not path.exists()]
    done = count = 0
    while asked := wanted[done : done + FRAMES_A_CALL]:
        _check_room(folder)
        frames = link.call(logs.read_frames, data_dir, [name for name, _ in asked])
        for (_, path), frame in zip(asked, frames, strict=False):
            if frame:
                path.parent.mkdir(parents=True, exist_ok=True)
                replace_file(path, base64.b64decode(frame))
                count += 1
        done += len(frames) or len(asked)
    return count


def _check_room(folder: Path) -> None:
    if free_bytes(folder) < HOST_SPARE_BYTES:
        raise HazewatchError(f"the disk of {folder} is nearly full; free some room, and collect again")
