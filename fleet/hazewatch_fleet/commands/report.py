"""Write one self-contained HTML page about a station or a fleet: haze, episodes, uptime, gaps and faults."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "folder", type=Path, metavar="FOLDER", help="a station's data folder, a collected fleet, or bare logs"
    )
    add("--out", type=Path, default=Path("report.html"), metavar="FILE", help="default: report.html")
    add("--csv", type=Path, metavar="FILE", help="also write each camera's daily figures")
    add(
        "--timezone",
        metavar="ZONE",
        help="for stations that have none noted, like Europe/Rome (default: UTC)",
    )


def run(options: argparse.Namespace) -> int:
    from hazewatch_fleet.report import write_report
    from hazewatch_fleet.tables.zones import parse_zone

    zone = parse_zone(options.timezone) if options.timezone else None
    write_report(options.folder, options.out, options.csv, zone)
    print(*filter(None, (options.out, options.csv)), sep="\n")
    return 0
