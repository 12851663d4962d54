"""The host's commands, each at its usual size and at ten times that."""

import shutil

from hazewatch.cli import COMMANDS, USER_MISTAKE
from inputs import Inputs
from synthetic_fleet import station_name, write_fleet, write_instrument
from timing import HAZEWATCH, cost_of, in_turns, show


def help_texts(inputs: Inputs) -> None:
    for option, code in (("--help", 0), ("--mistyped", USER_MISTAKE)):
        runs = [lambda n=name, o=option, c=code: cost_of(HAZEWATCH, n, o, code=c) for name in COMMANDS]
        cost, name = max(zip(in_turns(*runs, rounds=3), COMMANDS, strict=True))
        show(f"`{option}`, on the slowest command (`{name}`)", cost)


def report(inputs: Inputs) -> None:
    page = inputs.scratch / "report.html"
    for stations in (1, 20, 200):
        fleet = inputs.folder("fleet")
        rows = write_fleet(fleet, stations)
        cost = cost_of(HAZEWATCH, "report", fleet, "--out", page)
        show(f"`report`, {rows:,} rows", f"{cost}; a page of {page.stat().st_size / 1e6:.1f} MB")
    shutil.rmtree(fleet)


def calibrate(inputs: Inputs) -> None:
    instrument = inputs.scratch / "visibility.csv"
    for days in (365, 3650):
        fleet = inputs.folder("fleet")
        rows = write_fleet(fleet, 1, days)
        write_instrument(instrument, days)
        arguments = (fleet / station_name(0), instrument, "--out", inputs.scratch / "calibration.html")
        show(f"`calibrate`, {rows:,} rows", cost_of(HAZEWATCH, "calibrate", *arguments))
