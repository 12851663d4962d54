"""Show each station's last reading, release, model, faults and free disk.

Exits with 1 if a station needs attention.
"""

import argparse

from hazewatch.errors import HazewatchError
from hazewatch_fleet.inventory import add_station_arguments, select_stations
from hazewatch_fleet.terminal import print_table, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_station_arguments(parser)


def run(options: argparse.Namespace) -> int:
    stations = select_stations(options)
    from hazewatch_fleet.remote.link import failure_word, in_parallel, open_links
    from hazewatch_fleet.status import COLUMNS, Health, check_health

    with open_links(stations, options.ssh_config) as links:
        results = in_parallel(links, check_health)
    rows, problems = [], []
    for link, result in results.items():
        if isinstance(result, HazewatchError):
            state, health = failure_word(result), Health([("",) * len(COLUMNS)], [str(result)])
        else:
            state, health = "attention" if result.problems else "ok", result
        rows += [(link.station.name, state, *row) for row in health.rows]
        problems += [printable(f"{link.station.name}: {problem}") for problem in health.problems]
    print_table(("STATION", "STATE", *COLUMNS), rows)
    if problems:
        print("", *problems, sep="\n")
    return int(bool(problems))
