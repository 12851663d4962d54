"""The stations: one file for each, and nothing else."""

import argparse
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from hazewatch.config import Config, Deploy, load_config, read_toml
from hazewatch.errors import HazewatchError

DEFAULT_STATIONS = Path("stations")
DEFAULT_FOLDER = "hazewatch"  # in the home of the station's user
DEFAULT_PYTHON = "python3"


class Station(NamedTuple):
    path: Path
    values: dict[str, Any]  # as written: paths in `config` are resolved for this machine, not the station
    config: Config
    ssh: str  # empty for a station on this machine
    every_minutes: int
    folder: str
    python: str

    @property
    def name(self) -> str:
        return self.config.name

    @property
    def data_dir(self) -> str:
        return str(self.values.get("data_dir", "data"))


def add_folder_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--stations", type=Path, default=DEFAULT_STATIONS, metavar="FOLDER", help="default: stations"
    )


def add_station_arguments(parser: argparse.ArgumentParser, by_position: bool = True) -> None:
    if by_position:
        parser.add_argument("names", nargs="*", metavar="NAME", help="the same as --station")
    parser.add_argument(
        "--station", action="append", default=[], metavar="NAME", help="only this one; can be repeated"
    )
    add_folder_argument(parser)
    parser.add_argument("--ssh-config", type=Path, metavar="FILE", help="use this for ~/.ssh/config")


def add_on_purpose_arguments(parser: argparse.ArgumentParser) -> None:
    add_station_arguments(parser)
    parser.add_argument("--all", action="store_true", help="every station")


def chosen_names(options: argparse.Namespace) -> list[str]:
    return [*getattr(options, "names", []), *options.station]


def station_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() == ".toml")


def select_stations(options: argparse.Namespace) -> list[Station]:
    stations = _load_all(options.stations)
    names = {name.casefold(): name for name in chosen_names(options)}
    spellings = [{station.name.casefold(), station.path.stem.casefold()} for station in stations]
    for unknown in names.keys() - set[str]().union(*spellings):
        known = ", ".join(station.name for station in stations)
        raise HazewatchError(f"there is no station {names[unknown]!r} in {options.stations}; it has {known}")
    return [one for one, its in zip(stations, spellings, strict=True) if not names or its & names.keys()]


def select_on_purpose(options: argparse.Namespace) -> list[Station]:
    """For a step that a slip must not take on a whole fleet."""
    stations = select_stations(options)
    if len(stations) > 1 and not chosen_names(options) and not options.all:
        raise HazewatchError(f"there are {len(stations)} stations; name one, or add --all")
    return stations


def load_station(path: Path) -> Station:
    config = load_config(path)
    deploy = config.deploy or Deploy()
    folder, python = deploy.folder or DEFAULT_FOLDER, deploy.python or DEFAULT_PYTHON
    return Station(path, read_toml(path), config, deploy.ssh.strip(), deploy.every_minutes, folder, python)


def check_station(config: Config) -> None:
    """What a deployed station needs beyond a valid config."""
    from zoneinfo import ZoneInfo

    from hazewatch.cron import cron_schedule

    deploy = config.deploy or Deploy()
    if len(deploy.ssh.split()) != 1 or deploy.ssh.strip().startswith("-"):
        raise HazewatchError('[deploy] needs ssh = "USER@HOST" or a host of ~/.ssh/config, with no options')
    if config.place is None:
        raise HazewatchError("a deployed station needs `latitude` and `longitude`, to know when it is night")
    cron_schedule(deploy.every_minutes)
    try:
        ZoneInfo(config.timezone or "UTC")
    except (LookupError, ValueError, OSError):
        raise HazewatchError(f"unknown timezone {config.timezone!r}; use one such as Asia/Shanghai") from None


def keep_private(folder: Path) -> None:
    """Configs hold passwords, and an editor or a copy leaves them readable by all."""
    for path in station_files(folder):
        mode = stat.S_IMODE(path.stat().st_mode)
        if mode & 0o077:
            path.chmod(mode & 0o700)
    if not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text("# These can hold passwords.\n*.[tT][oO][mM][lL]*\n/.gitignore\n")


def _load_all(folder: Path) -> list[Station]:
    stations = [load_station(path) for path in station_files(folder)]
    if not stations:
        raise HazewatchError(f"there are no stations in {folder}; add one with `hazewatch init`")
    with suppress(OSError):  # they may belong to a colleague, or lie on a read-only disk
        keep_private(folder)
    seen: dict[object, Path] = {}
    for station in stations:
        try:
            check_station(station.config)
        except HazewatchError as error:
            raise HazewatchError(f"{station.path}: {error}") from error
        keys = {"`name`": station.name.casefold(), "`ssh` and `folder`": (station.ssh, station.folder)}
        for what, key in keys.items():
            if seen.setdefault(key, station.path) != station.path:
                raise HazewatchError(f"{seen[key]} and {station.path} have the same {what}; change one")
    return stations
