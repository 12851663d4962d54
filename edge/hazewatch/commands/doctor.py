"""Check a station, and say what to fix. Exits with 1 if a check fails."""

import argparse

from hazewatch.commands.capture import add_config_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_argument(parser)


def run(options: argparse.Namespace) -> int:
    from hazewatch.station.checkup import check_station

    failed = False
    for level, subject, finding, fix in check_station(options.config):
        print(f"{level:<5} {subject}: {finding}" + (f"\n      fix: {fix}" if fix else ""), flush=True)
        failed |= level == "FAIL"
    return int(failed)
