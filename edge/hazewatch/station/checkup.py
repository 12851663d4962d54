"""The checks of `hazewatch doctor`. They add no row, and teach the camera's reference nothing."""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from hazewatch.atomic import replace_file
from hazewatch.config import Config, Deploy, load_config
from hazewatch.cron import cron_line, runs_config
from hazewatch.errors import HazewatchError
from hazewatch.linux import clock_status
from hazewatch.locks import run_lock
from hazewatch.log import last_readings, month_files
from hazewatch.reading import format_time
from hazewatch.station.frames import MEGABYTE, free_bytes
from hazewatch.station.isolation import Job, isolate
from hazewatch.station.look import Look, take_looks
from hazewatch.station.memory import Memory
from hazewatch.station.mqtt import publish
from hazewatch.station.run import CLOCK_SLACK_SECONDS, describe
from hazewatch.sun import sun_elevation
from hazewatch.verdict import BRIGHT_NIGHT

LOAD_SECONDS = 120
MISSED_RUNS = 3
MIN_LATE_MINUTES = 15
REINSTALL = "deploy again, or reinstall hazewatch; tflite-runtime needs NumPy 1"
CAMERA_FIXES = {
    "camera_error": "check the camera's power and cable, and its `source` and login",
    "corrupt": "check that `source` gives a whole picture, and not a web page",
    "frozen": "restart the camera, or the program that writes the file",
    "blocked": "look at the test frame; clean the lens, or clear the view",
    "model_error": "mend the runtime or the model first",
}


class Finding(NamedTuple):
    level: Literal["ok", "warn", "FAIL"]
    subject: str
    finding: str
    fix: str = ""


def check_station(path: Path) -> Iterator[Finding]:
    try:
        config = load_config(path)
    except HazewatchError as error:
        cause, _, fix = str(error).partition("; ")
        yield Finding("FAIL", "config", cause, fix or "correct that key; docs/configuration.md lists them")
        return
    yield from _config(config, path)
    yield from _runtime_and_model(config)
    yield _disk(config)
    yield from _cameras(config)
    yield _clock()
    yield _schedule(config, path)
    yield from _last_readings(config)
    if config.mqtt:
        failure, _, fix = publish(config, config.mqtt, []).partition("; ")
        yield Finding("FAIL" if failure else "ok", "mqtt", failure or "the broker accepts the station", fix)


def _config(config: Config, path: Path) -> Iterator[Finding]:
    yield Finding("ok", "config", f"station {config.name}, with its data in {config.data_dir}")
    secret = any(camera.password for camera in config.cameras) or (config.mqtt and config.mqtt.password)
    if secret and all(part.stat().st_mode & 0o005 for part in (path, *path.resolve().parents)):
        yield Finding(
            "warn", "config", "every user can read its password", f"chmod 600 {shlex.quote(str(path))}"
        )
    if config.place:
        height = sun_elevation(config.place, datetime.now(UTC))
        side = "above" if height >= 0 else "below"
        yield Finding("ok", "position", f"the sun should be {abs(height):.0f} degrees {side} the horizon")
    else:
        yield Finding(
            "warn", "position", "none, so a lit night may pass for day", "set `latitude` and `longitude`"
        )


def _runtime_and_model(config: Config) -> Iterator[Finding]:
    (ending,) = isolate([Job(partial(_try_model, config), time.monotonic() + LOAD_SECONDS)])
    yield from ending.message or [Finding("FAIL", "runtime", "it cannot be started", REINSTALL)]


def _try_model(config: Config, send: Callable[[list[Finding]], None]) -> None:
    send([Finding("FAIL", "runtime", "NumPy, OpenCV or the TFLite runtime crashes or hangs", REINSTALL)])
    try:
        import cv2
        import numpy

        from hazewatch.model import Model
        from hazewatch.runtime import open_interpreter
    except ImportError as error:
        send([Finding("FAIL", "runtime", str(error).strip().rpartition("\n")[2], REINSTALL)])
        return
    try:
        open_interpreter(b"no model")
    except HazewatchError as error:
        if isinstance(error.__cause__, ImportError):
            send([Finding("FAIL", "runtime", *str(error).rsplit("; ", 1))])
            return
    runtime = "tflite-runtime" if "tflite_runtime" in sys.modules else "LiteRT"
    versions = f"Python {sys.version.split()[0]}, NumPy {numpy.__version__}, OpenCV {cv2.__version__}"
    loaded = Finding("ok", "runtime", f"{versions}, {runtime}")
    send([loaded, Finding("FAIL", "model", "the runtime crashes or hangs on it", REINSTALL)])
    try:
        model = Model(config.model)
        model.judge(numpy.zeros((model.height, model.width, 3), numpy.uint8))
    except HazewatchError as error:
        send([loaded, Finding("FAIL", "model", str(error), "deploy the model again, or correct `model`")])
    else:
        send([loaded, Finding("ok", "model", f"{model.id} tells {', '.join(model.info.labels)} apart")])


def _disk(config: Config) -> Finding:
    folder = config.data_dir / "readings"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path in month_files(config.data_dir)[-1:]:
            path.open("ab").close()
        replace_file(folder / ".doctor", b"test")
        (folder / ".doctor").unlink()
    except OSError as error:
        fix = f"free some space, or give {config.data_dir} to this user; replace a card that turned read-only"
        return Finding("FAIL", "disk", f"cannot write in {folder}: {error.strerror}", fix)
    free, floor = free_bytes(config) // MEGABYTE, config.frames.min_free_megabytes
    if free < floor / 2:
        return Finding(
            "FAIL", "disk", f"{free} MB free, so no frame is kept", f"free at least {floor:.0f} MB"
        )
    return Finding("ok", "disk", f"writable, {free} MB free")


def _cameras(config: Config) -> Iterator[Finding]:
    with ExitStack() as stack:
        try:
            with suppress(OSError):  # the disk's check has said so
                wait = max(camera.timeout_seconds for camera in config.cameras) + 5
                stack.enter_context(run_lock(config.data_dir, wait_seconds=wait))
        except HazewatchError as error:
            yield Finding("FAIL", "cameras", *str(error).rsplit("; ", 1))
            return
        now, clock = datetime.now(UTC), clock_status()
        looks = [Look(config, camera, Memory(), now, clock, "", trial=True) for camera in config.cameras]
        outcomes = list(take_looks(looks))
    for look, outcome in outcomes:
        fix = CAMERA_FIXES.get(outcome.verdict.status, "")
        frame = f"; test frame in {outcome.frame}" if outcome.frame else ""
        if BRIGHT_NIGHT in outcome.verdict.detail:
            fix = "if it is day there, correct `latitude` and `longitude` (west is negative), or the clock"
        yield Finding(
            "FAIL" if fix else "ok", f"camera {look.camera.name}", describe(outcome.verdict) + frame, fix
        )


def _clock() -> Finding:
    status, now = clock_status(), format_time(datetime.now(UTC))
    if status == "synced":
        return Finding("ok", "clock", f"{now}, synchronised")
    fix = "give the station a network and run: sudo timedatectl set-ntp true; or fit a clock with a battery"
    return Finding("warn", "clock", f"{now}, but no time service vouches for it", fix)


def _schedule(config: Config, path: Path) -> Finding:
    processes = list(_processes())
    if any(_repeats(words, folder, path) for words, folder in processes):
        return Finding("ok", "cron", "not needed: `capture --every` is running")
    line = next((line for line in _crontab_lines() if runs_config(line, path)), None)
    if line is None:
        try:
            wanted = cron_line(_own_command(), path.absolute(), (config.deploy or Deploy()).every_minutes)
        except HazewatchError as error:
            return Finding("FAIL", "cron", *str(error).split("; ", 1))
        return Finding("FAIL", "cron", "no entry runs this config", f"run `crontab -e`, and add: {wanted}")
    if "%" in line.replace(r"\%", ""):
        return Finding("FAIL", "cron", f"cron cuts this entry at its %: {line}", r"write each % as \%")
    if processes and not any(Path(words[0]).name in ("cron", "crond") for words, _ in processes):
        return Finding("FAIL", "cron", "the daemon is not running", "run: sudo systemctl enable --now cron")
    return Finding("ok", "cron", line)


def _crontab_lines() -> Iterator[str]:
    with suppress(OSError):
        yield from subprocess.run(
            ["crontab", "-l"], capture_output=True, errors="replace"
        ).stdout.splitlines()
    for path in (Path("/etc/crontab"), *Path("/etc/cron.d").glob("*")):
        with suppress(OSError):
            yield from path.read_text(errors="replace").splitlines()


def _processes() -> Iterator[tuple[list[str], Path]]:
    """The words and the working folder of each process."""
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            yield os.fsdecode((process / "cmdline").read_bytes()).split("\0"), process / "cwd"


def _repeats(words: list[str], folder: Path, config: Path) -> bool:
    return any(word.startswith("--every") for word in words) and runs_config(
        shlex.join(words), config, folder
    )


def _own_command() -> list[str]:
    """The words that started this hazewatch, with absolute paths."""
    *options, program = sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv) + 1]
    return [sys.executable, *options, program if "-m" in options else str(Path(program).absolute())]


def _last_readings(config: Config) -> Iterator[Finding]:
    last = {}
    with suppress(OSError):  # the disk's check has said so
        last = last_readings(config.data_dir, [camera.name for camera in config.cameras])
    late_minutes = max(MIN_LATE_MINUTES, MISSED_RUNS * (config.deploy or Deploy()).every_minutes)
    fix = "mend what failed above, run `hazewatch capture`, and look for hazewatch in the system log"
    for camera in config.cameras:
        subject = f"last reading of {camera.name}"
        try:
            reading = last[camera.name]
            age = time.time() - datetime.fromisoformat(reading.time).timestamp()
        except (KeyError, ValueError):
            yield Finding("FAIL", subject, "there is none", fix)
            continue
        if age < -CLOCK_SLACK_SECONDS:
            yield Finding("FAIL", subject, f"{reading.time} is in the future", "set the clock")
        else:
            late, finding = age > 60 * late_minutes, f"{age // 60:.0f} min ago, {reading.status}"
            yield Finding("FAIL" if late else "ok", subject, finding, fix if late else "")
