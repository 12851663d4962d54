"""Take hazewatch and its cron line off a station. Its readings, frames and site references stay."""

import argparse

from hazewatch_fleet.inventory import add_on_purpose_arguments, select_on_purpose


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_on_purpose_arguments(parser)


def run(options: argparse.Namespace) -> int:
    stations = select_on_purpose(options)
    from hazewatch_fleet.agent.releases import uninstall
    from hazewatch_fleet.remote.link import Link, run_and_tabulate

    def job(link: Link) -> tuple[str, ...]:
        removed = link.call(uninstall)
        return ("uninstalled", removed["contents"]["data_dir"]) if removed else ("not installed", "")

    return run_and_tabulate(stations, options.ssh_config, job, ("DATA KEPT IN",))
