"""Take one reading from each camera, and append it to the log. This is what cron runs.

Exits with 0 after a good run, 1 if a camera or the model had a fault, 2 for a mistake in the config,
and 3 if a row could not be written.
"""

import argparse
import gc
import re
import sys
from pathlib import Path

from hazewatch.errors import HazewatchError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hazewatch.config import Config

FAULT, ROW_NOT_WRITTEN = 1, 3
UNIT_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}
MIN_INTERVAL_SECONDS, MAX_INTERVAL_SECONDS = 0.1, 86_400


def add_config_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config", type=Path, default="station.toml", metavar="FILE", help="default: station.toml"
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_argument(parser)
    parser.add_argument("--every", type=_interval, metavar="TIME", help="keep running, as in 10s or 2m")
    parser.add_argument("--show", action="store_true", help="print the readings even when not at a terminal")


def run(options: argparse.Namespace) -> int:
    gc.disable()  # a run makes little garbage, and collecting would walk every module as it loads
    from hazewatch.config import load_config

    try:
        config = load_config(options.config)
    except HazewatchError as error:
        _to_syslog(f"no row was written: {error}")
        raise
    show = options.show or sys.stdout.isatty()
    if options.every is None:
        return _capture(config, show)
    import hazewatch.station.run  # noqa: F401  # once, and not in every fork
    from hazewatch.station.repeat import repeat

    gc.enable()
    repeat(lambda: _capture(config, show), options.every)
    return 0


def _capture(config: "Config", show: bool) -> int:
    from hazewatch.station.run import FAULTS, describe, run_station

    results = run_station(config)
    problems = [
        f"the row of camera {result.reading.camera} was not written to {config.data_dir / 'readings'}: "
        f"{result.log_error}; run `hazewatch doctor`"
        for result in results
        if result.log_error
    ]
    code = ROW_NOT_WRITTEN if problems else FAULT if any(r.reading.status in FAULTS for r in results) else 0
    if config.mqtt:
        from hazewatch.station.mqtt import publish

        if failure := publish(config, config.mqtt, results):
            problems.append(f"the readings were not published: {failure}")
    for problem in problems:
        _to_syslog(f"{config.name}: {problem}")
    for problem in problems:
        print(f"hazewatch: {problem}", file=sys.stderr, flush=True)
    for reading in (result.reading for result in results if not result.log_error):
        if show:
            print(f"{reading.time}  {reading.camera}  {describe(reading)}", flush=True)
        elif reading.status in FAULTS:
            print(f"hazewatch: camera {reading.camera}: {describe(reading)}", file=sys.stderr, flush=True)
    return code


def _to_syslog(message: str) -> None:
    import syslog

    syslog.openlog("hazewatch", syslog.LOG_PID)
    syslog.syslog(syslog.LOG_ERR, message.encode(errors="backslashreplace").decode())


def _interval(text: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?(|s|m|min|h)", text.strip().lower())
    seconds = float(match[1]) * UNIT_SECONDS[match[2]] if match else 0
    if not MIN_INTERVAL_SECONDS <= seconds <= MAX_INTERVAL_SECONDS:
        raise argparse.ArgumentTypeError(f"expected a time from 0.1s to 24h, such as 10s or 2m, not {text!r}")
    return seconds
