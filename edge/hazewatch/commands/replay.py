"""Run an archive of frames through a fresh station in time order, and write CSV to standard output."""

import argparse
import sys
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from hazewatch.archive.times import Archive, parse_zone, read_archive
from hazewatch.camera_choice import choose_camera
from hazewatch.config import load_config
from hazewatch.csv_text import csv_line
from hazewatch.errors import HazewatchError
from hazewatch.lean_imports import import_lean
from hazewatch.reading import COLUMNS, Reading
from hazewatch.sun import Place
from hazewatch.view import View


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="FOLDER", help="one camera's frames; folders inside it are searched")
    add("--timezone", metavar="ZONE", help="of times that name none: Europe/Rome, UTC or +01:00")
    add("--latitude", type=float, metavar="N", help="degrees north; with a position, the sun tells night")
    add("--longitude", type=float, metavar="E", help="degrees east")
    add("--model", type=Path, metavar="FILE", help="a .tflite file (default: the station's or the shipped)")
    add("--config", type=Path, metavar="FILE", help="take the names, position, crop and model from a station")
    add("--camera", metavar="NAME", help="which of the station's cameras, if it has several")
    add("--write", action="store_true", help="add the rows and the reference to the station's data folder")


def run(options: argparse.Namespace) -> int:
    if not options.config and (options.write or options.camera):
        raise HazewatchError("--write and --camera need a station; add --config station.toml")
    config = load_config(options.config) if options.config else None
    camera = choose_camera(config, options.camera) if config else None
    place = _place(options.latitude, options.longitude) or (config.place if config else None)
    archive = _archive(options.folder, options.timezone)
    import_lean()
    from hazewatch.archive.playback import Playback

    model_path = options.model or (config.model if config else None)
    playback = Playback(model_path, camera.view if camera else View(), place)
    folder = options.folder.resolve()  # many archives are called `frames`, so its parent names the station
    names = (
        (config.name, camera.name) if config and camera else (folder.parent.name or "archive", folder.name)
    )
    readings = _printed(archive, playback.readings(archive.frames, *names))
    if not (config and camera and options.write):
        deque(readings, maxlen=0)
        return 0
    from hazewatch.archive.station import add_readings, add_reference

    added = add_readings(config, camera.name, readings)
    outcome = add_reference(config, camera.name, playback.judge.memory)
    print(f"{added} of {len(archive.frames)} rows were new to {config.data_dir}; {outcome}", file=sys.stderr)
    return 0


def _place(latitude: float | None, longitude: float | None) -> Place | None:
    if latitude is None and longitude is None:
        return None
    if latitude is None or longitude is None:
        raise HazewatchError("give both --latitude and --longitude, or neither")
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        raise HazewatchError(
            f"--latitude must be -90 to 90 and --longitude -180 to 180; got {latitude} and {longitude}"
        )
    return Place(latitude, longitude)


def _archive(folder: Path, timezone: str | None) -> Archive:
    if not folder.is_dir():
        raise HazewatchError(f"{folder} is not a folder; give the folder that holds one camera's frames")
    archive = read_archive(folder, parse_zone(timezone) if timezone else None)
    if not archive.untimed and not archive.frames:
        raise HazewatchError(f"there are no pictures in {folder}")
    if archive.untimed:
        count, example = len(archive.untimed), archive.untimed[0]
        which = f"{count} picture(s) with no time in the name or in EXIF, such as {example}"
        if not archive.frames:
            raise HazewatchError(f"found only {which}; name them year first, as in 20200201T080000.jpg")
        print(f"hazewatch: left out {which}", file=sys.stderr)
    return archive


def _printed(archive: Archive, readings: Iterator[Reading]) -> Iterator[Reading]:
    sys.stdout.buffer.write(csv_line(("file", *COLUMNS)))
    for (_, path), reading in zip(archive.frames, readings, strict=True):
        sys.stdout.buffer.write(csv_line((path, *reading)))
        yield reading
