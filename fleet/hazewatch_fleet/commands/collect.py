"""Bring each station's new readings into FOLDER/STATION/readings/. Exits with 1 if one could not be read."""

import argparse
from pathlib import Path

from hazewatch.errors import HazewatchError
from hazewatch_fleet.inventory import add_station_arguments, select_stations


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", type=Path, default=Path("collected"), metavar="FOLDER", help="default: collected"
    )
    parser.add_argument("--frames", action="store_true", help="bring the saved frames too")
    parser.add_argument(
        "--classes",
        type=Path,
        metavar="DATA",
        help="bring frames, and copy new ones into DATA/LABEL/ to correct and train on",
    )
    add_station_arguments(parser, by_position=False)


def run(options: argparse.Namespace) -> int:
    stations = select_stations(options)
    if options.classes and options.folder.resolve().is_relative_to(options.classes.resolve()):
        raise HazewatchError(f"--classes needs a folder of its own, which does not hold {options.folder}")
    from hazewatch.locks import folder_lock
    from hazewatch_fleet.collect.classes import lay_out
    from hazewatch_fleet.collect.station import collect_station
    from hazewatch_fleet.remote.link import Link, run_and_tabulate

    with_frames = bool(options.frames or options.classes)

    def job(link: Link) -> tuple[object, ...]:
        rows, frames, offset = collect_station(link, options.folder / link.station.name, with_frames)
        return "collected", rows, frames if with_frames else "", f"{round(offset):+d} s"

    options.folder.mkdir(parents=True, exist_ok=True)
    with folder_lock(options.folder):  # a second collect waits its turn
        code = run_and_tabulate(stations, options.ssh_config, job, ("NEW ROWS", "NEW FRAMES", "CLOCK OFFSET"))
        if options.classes:
            added = lay_out([options.folder / station.name for station in stations], options.classes)
            counts = ", ".join(f"{count} {label}" for label, count in sorted(added.items())) or "none"
            print(f"\nNew frames in {options.classes}: {counts}")
            print(f"Move those that are in the wrong folder, then run: make train DATA={options.classes}")
    return code
