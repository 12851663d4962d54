"""Return a station to its previous release: code, libraries, model, config and schedule."""

import argparse

from hazewatch_fleet.inventory import add_on_purpose_arguments, select_on_purpose


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_on_purpose_arguments(parser)


def run(options: argparse.Namespace) -> int:
    stations = select_on_purpose(options)
    from hazewatch_fleet.agent.releases import roll_back
    from hazewatch_fleet.deploy.release import describe
    from hazewatch_fleet.remote.link import Link, run_and_tabulate

    def job(link: Link) -> tuple[str, ...]:
        return "rolled back", *describe(link.call(roll_back, link.station.name))

    return run_and_tabulate(stations, options.ssh_config, job, ("RELEASE", "MODEL"))
