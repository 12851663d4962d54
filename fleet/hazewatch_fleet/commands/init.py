"""Write stations/NAME.toml, and print today's sunrise and sunset there as a check on the position."""

import argparse
import sys
from typing import Any

from hazewatch.atomic import replace_file
from hazewatch.config import Deploy, parse_config
from hazewatch.errors import HazewatchError
from hazewatch_fleet.inventory import add_folder_argument, check_station, keep_private, station_files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("name", metavar="NAME", help="the station's name in logs and reports")
    add("--ssh", required=True, metavar="TARGET", help="USER@HOST[:PORT], or a host of ~/.ssh/config")
    add("--latitude", required=True, type=float, metavar="N", help="degrees; south is negative")
    add("--longitude", required=True, type=float, metavar="E", help="degrees; west is negative")
    add("--timezone", metavar="ZONE", help="for reports, such as Asia/Shanghai")
    add("--source", default="picamera", help="picamera (default), a number, /dev/..., a URL or a file")
    add("--username", help="the camera's login; its password is asked for, or read from standard input")
    add("--every-minutes", type=int, default=Deploy().every_minutes, metavar="N", help="default: %(default)s")
    add("--folder", help="where to install on the station (default: ~/hazewatch)")
    add("--python", help="the station's Python (default: python3)")
    add_folder_argument(parser)


def run(options: argparse.Namespace) -> int:
    import tomli_w

    from hazewatch_fleet.daylight import describe_daylight

    camera = {"name": "main", **_given(options, "source", "username")}
    deploy = _given(options, "ssh", "every_minutes", "folder", "python")
    station = {**_given(options, "name", "latitude", "longitude", "timezone"), "data_dir": "data"}
    config = parse_config({**station, "camera": camera, "deploy": deploy}, options.stations)
    check_station(config)
    assert config.place
    for existing in station_files(options.stations):
        if existing.stem.casefold() == config.name.casefold():
            raise HazewatchError(f"{existing} exists already; edit it, or choose another name")
    if options.username:
        camera["password"] = _ask_password(options.username)

    sections = {"": station, "[deploy]\n": deploy, "[[camera]]\n": camera}
    text = "\n".join(heading + tomli_w.dumps(table) for heading, table in sections.items())
    path = options.stations / f"{config.name}.toml"
    options.stations.mkdir(mode=0o700, parents=True, exist_ok=True)
    keep_private(options.stations)
    replace_file(path, text.encode(), 0o600)
    print(f"Wrote {path}\n{describe_daylight(config.place, config.timezone)}")
    print("If that is wrong, correct the position in the file. Then run: make deploy", file=sys.stderr)
    return 0


def _given(options: argparse.Namespace, *keys: str) -> dict[str, Any]:
    return {key: getattr(options, key) for key in keys if getattr(options, key) is not None}


def _ask_password(username: str) -> str:
    """As an option it would stay in the shell's history."""
    from getpass import getpass

    return getpass(f"Password of {username}: ") if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")
