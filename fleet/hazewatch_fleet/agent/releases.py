"""Staging a release beside the running one, trying it, and switching to it."""

import hashlib
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

from hazewatch.atomic import replace_file, sync_folder
from hazewatch.errors import HazewatchError
from hazewatch_fleet.agent.crontab import set_line
from hazewatch_fleet.agent.installation import FORMAT, Installation, Json, free_bytes
from hazewatch_fleet.agent.parts import chunk_is_whole, flush_disk, unpack

KEPT_RELEASES = 3  # the running one, and two steps back
SPARE_BYTES = 20 * 2**20  # a deploy must leave the running release room to go on logging
TRIAL_SECONDS = 300  # a cold start from a slow card takes a small share of this


def prepare(folder: str, parts: list[str], chunks: list[str], needed_bytes: int) -> list[str]:
    """Make room for a release, and return the chunks that an interrupted deploy has not already brought."""
    station = Installation(folder)
    if station.current.exists() and station.current.resolve().parent != station.releases.resolve():
        raise HazewatchError(f"{station.current} is not hazewatch's; set another `folder` under [deploy]")
    with station.locked():
        # A reading may still be running from the newest release, just after a rollback.
        _prune(station, station.numbers()[-1:], parts, chunks)
        for path in (station.releases, station.parts, station.incoming):
            path.mkdir(exist_ok=True)
        short = needed_bytes + SPARE_BYTES - free_bytes(station.software)
        if short > 0:
            raise HazewatchError(f"the disk is too full; free {short // 10**6 + 1} MB in {station.folder}")
        return [chunk for chunk in chunks if not chunk_is_whole(station.incoming / chunk)]


def discard_chunks(folder: str) -> None:
    for chunk in Installation(folder).incoming.glob("*"):
        chunk.unlink()


def stage(folder: str, contents: Json, files: dict[str, str], arrived: dict[str, list[str]]) -> int:
    """Unpack the parts that arrived, write the release and try it. Return its number."""
    station = Installation(folder)
    with station.locked():
        running = station.running()
        # Mending the running release adds none, so a rollback still leads to a different one.
        is_repair = running and running["contents"] == contents and is_as_deployed(station, running)
        number: int = running["number"] if running and is_repair else max(station.numbers(), default=0) + 1
        release = station.releases / str(number)
        record = {
            "format": FORMAT,
            "number": number,
            "previous": running["number"] if running else None,
            "deployed_at": time.time(),
            "contents": contents,
        }
        try:
            for part, chunks in arrived.items():
                unpack([station.incoming / chunk for chunk in chunks], station.parts / part)
            if is_repair:
                _try(station, release, contents)
                return number
            release.mkdir()
            for name, text in files.items():
                replace_file(release / name, text.encode(), 0o700 if text.startswith("#!") else 0o600)
            _try(station, release, contents)
            replace_file(release / "release.json", json.dumps(record).encode())
            flush_disk(release)
        except (HazewatchError, OSError):
            # Parts spare the next try their transfer, but the log has first call on the disk.
            is_cramped = free_bytes(station.software) < SPARE_BYTES
            _prune(station, [], [] if is_cramped else contents["parts"], [])
            raise
        return number


def switch(folder: str, number: int) -> Json:
    station = Installation(folder)
    with station.locked():
        running, record = station.running(), station.release(number)
        if record is None or (running["number"] if running else None) not in (number, record["previous"]):
            raise HazewatchError("another deploy or a rollback came in between; deploy again")
        _activate(station, record)
        _prune(station, [], [], [])
        return record


def roll_back(folder: str, name: str) -> Json:
    station = Installation(folder)
    running = station.running()
    if running is None:
        raise HazewatchError("hazewatch is not installed here; run `hazewatch deploy`")
    check_name(running, name)
    with station.locked():
        record = station.release(running["previous"])
        if record is None:
            raise HazewatchError(f"the station has no release from before number {running['number']}")
        _try(station, station.releases / str(record["number"]), record["contents"])
        _activate(station, record)
        return record


def uninstall(folder: str) -> Json | None:
    """Return the release that was running."""
    station = Installation(folder)
    running = station.running()
    if shutil.which("crontab"):
        set_line(station.folder, None)
    if station.software.exists():
        with station.locked():
            if station.current.resolve().parent == station.releases.resolve():
                station.current.unlink()
            shutil.rmtree(station.software)
    return running


def check_name(running: Json | None, name: str) -> None:
    """A config that was copied with its `ssh` line must not take over, or pass for, another station."""
    if running and (other := running["contents"]["station"]) != name:
        raise HazewatchError(
            f"that machine runs the station {other!r}; correct `ssh` or `folder` under [deploy], "
            f"or, to rename it, run `hazewatch uninstall {name}` first"
        )


def fingerprint(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def is_as_deployed(station: Installation, record: Json) -> bool:
    release = station.releases / str(record["number"])
    return all(
        (release / name).is_file() and fingerprint((release / name).read_bytes()) == expected
        for name, expected in record["contents"]["files"].items()
    )


def _try(station: Installation, release: Path, contents: Json) -> None:
    data_dir = Path(contents["data_dir"])
    data_dir.mkdir(parents=True, exist_ok=True)
    if not os.access(data_dir, os.W_OK):
        raise HazewatchError(f"cannot write to {data_dir}; set another `data_dir`, or make it this user's")
    command = [contents["python"], "-I", "-S", release / "trial.py"]
    try:
        # Cron's environment is as bare as this.
        environment = {"HOME": str(Path.home()), "PATH": "/usr/bin:/bin"}
        done = subprocess.run(command, capture_output=True, env=environment, timeout=TRIAL_SECONDS)
    except subprocess.TimeoutExpired:
        raise HazewatchError(f"the release failed its check: no answer in {TRIAL_SECONDS} s") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        cause = said if done.returncode > 0 else f"Python crashed with signal {-done.returncode}"
        raise HazewatchError(f"the release failed its check: {cause}")


def _activate(station: Installation, record: Json) -> None:
    """All that can fail comes before the rename. The cron line runs whichever release is current."""
    link = station.software / "next"
    link.unlink(missing_ok=True)
    link.symlink_to((station.releases / str(record["number"])).relative_to(station.folder))
    if record["contents"]["uses_cron"]:
        set_line(station.folder, record["contents"]["cron_line"])
    link.replace(station.current)
    sync_folder(station.folder)


def _prune(station: Installation, numbers: list[int], parts: list[str], chunks: list[str]) -> None:
    """Remove all but the running release, those before it, and what is named."""
    records = [station.running()]
    if records[0] is None and station.current.exists():
        return  # its record is damaged, so there is no telling which parts it is running from
    while len(records) < KEPT_RELEASES and records[-1]:
        records.append(station.release(records[-1]["previous"]))
    kept = [record for record in (*records, *map(station.release, numbers)) if record]
    used = {*parts, *(part for record in kept for part in record["contents"]["parts"])}
    for folder, names in ((station.releases, {str(one["number"]) for one in kept}), (station.parts, used)):
        for path in folder.glob("*"):
            if path.name not in names:
                shutil.rmtree(path, ignore_errors=True)
    for path in station.incoming.glob("*"):
        if path.name not in chunks:
            path.unlink()
