"""Install or update the stations in stations/*.toml over SSH. With none, run a local one under build/.

Exits with 1 unless every station ends up running what it should.
"""

import argparse
from pathlib import Path

from hazewatch_fleet.inventory import (
    DEFAULT_STATIONS,
    add_station_arguments,
    chosen_names,
    select_stations,
    station_files,
)
from hazewatch_fleet.terminal import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_station_arguments(parser)
    parser.add_argument("--model", type=Path, metavar="FILE", help="send this .tflite file, whatever it is")


def run(options: argparse.Namespace) -> int:
    from hazewatch_fleet.deploy.models import LATEST_MODEL, candidate, objection

    named = candidate(options.model) if options.model else None
    latest = candidate(LATEST_MODEL) if not named and LATEST_MODEL.exists() else None
    is_bare = options.stations == DEFAULT_STATIONS and not chosen_names(options)
    if is_bare and not station_files(options.stations):
        from hazewatch_fleet.deploy.local import FOLDER, run_local_station

        say(f"There are no stations in {options.stations}, so this installs a local one in {FOLDER}.")
        return run_local_station(named, latest)

    stations = select_stations(options)
    from hazewatch_fleet.deploy.rollout import DEPLOYED, Rollout

    if named and (reason := objection(named.info)):
        say(f"Sending {named.path} as asked, although {reason}.")
    if latest and (reason := objection(latest.info)):
        say(f"{latest.path} stays here, because {reason}. To send it anyway, add MODEL={latest.path}")
        latest = None
    rollout = Rollout(named, latest)
    succeeded = rollout.run(stations, options.ssh_config)
    rollout.print_results()
    if DEPLOYED in rollout.results.values():
        say("Cron takes the next readings. `hazewatch status` then shows whether the cameras work.")
    return int(not succeeded)
