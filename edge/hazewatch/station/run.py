"""One run of a station: one row for each camera, whatever happens.

This process stays light and only keeps time and writes. Cameras, OpenCV and the model are in workers.
"""

import errno
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from typing import NamedTuple

from hazewatch.config import Config
from hazewatch.linux import clock_status
from hazewatch.locks import RunLock
from hazewatch.log import RESERVE_BYTES, append_readings, new_run_id
from hazewatch.reading import Reading, format_time
from hazewatch.station.frames import give_way
from hazewatch.station.look import Look, Outcome, join_details, take_looks
from hazewatch.station.memory import Memory, load_memory, save_memory
from hazewatch.sun import NIGHT_BELOW_DEGREES, sun_elevation
from hazewatch.verdict import Verdict, is_provisional

FAULTS = ("frozen", "corrupt", "camera_error", "model_error")
NIGHT_LOOK_SECONDS = 3570  # an hour, less the jitter of cron's starts
CLOCK_SLACK_SECONDS = 2  # a time service may step the clock by less, and harm nothing
MAX_DETAIL = 400
BUSY = Outcome(Verdict("busy", detail="another run is still using this camera"))
NIGHT = Outcome(Verdict("dark", detail="night by the sun; no frame taken"))


class Result(NamedTuple):
    reading: Reading
    alert: str
    log_error: str  # empty when the row is on disk


def run_station(config: Config) -> list[Result]:
    with ExitStack() as stack:
        lock = None
        with suppress(OSError):  # a disk that refuses the lock may still take the row, and the broker will
            lock = RunLock(config.data_dir)
            stack.callback(lock.close)
        taken = {camera.name for camera in config.cameras if not lock or lock.take(camera.name)}
        results = []
        for look, outcome in _outcomes(config, taken):
            reading = _reading(look, outcome)
            log_error, memory = _write(config, reading), look.memory
            if outcome is not BUSY:
                memory = _remember(look, outcome)
                with suppress(OSError, UnicodeError):
                    save_memory(config.state_folder(look.camera.name), memory)
                if lock:
                    lock.release(look.camera.name)
            results.append(Result(reading, memory.alert, log_error))
    give_way(config)
    return results


def _outcomes(config: Config, taken: set[str]) -> Iterator[tuple[Look, Outcome]]:
    moment, clock, run = datetime.now(UTC), clock_status(), new_run_id()
    night = config.place is not None and sun_elevation(config.place, moment) < NIGHT_BELOW_DEGREES
    looks = []
    for camera in config.cameras:
        look = Look(config, camera, load_memory(config.state_folder(camera.name)), moment, clock, run)
        if _seconds_back(look):
            look = look._replace(clock="unsynced")
        if camera.name not in taken:
            yield look, BUSY
        elif night and not _night_look_due(look):
            yield look, NIGHT
        else:
            looks.append(look)
    if looks:
        yield from take_looks(looks)


def _night_look_due(look: Look) -> bool:
    """Once an hour, and for as long as the camera disagrees with the sun: the position or clock is wrong."""
    return (
        look.memory.saw_light or not 0 <= look.moment.timestamp() - look.memory.last_look < NIGHT_LOOK_SECONDS
    )


def _seconds_back(look: Look) -> int:
    seconds = look.memory.last_run - look.moment.timestamp()
    return round(seconds) if seconds > CLOCK_SLACK_SECONDS else 0


def _reading(look: Look, outcome: Outcome) -> Reading:
    jump = f"the clock went back {seconds} s" if (seconds := _seconds_back(look)) else ""
    verdict = outcome.verdict._replace(detail=join_details(outcome.verdict.detail[:MAX_DETAIL], jump))
    return Reading(
        format_time(look.moment),
        look.config.name,
        look.camera.name,
        **verdict._asdict(),
        model=outcome.model,
        frame=outcome.frame,
        clock=look.clock,
        run=look.run,
    )


def _write(config: Config, reading: Reading) -> str:
    """Return why the row is not on disk, or nothing."""
    try:
        try:
            append_readings(config.data_dir, [reading])
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            give_way(config, at_least_bytes=RESERVE_BYTES)
            append_readings(config.data_dir, [reading])
    except OSError as error:
        return error.strerror or str(error)
    return ""


def _remember(look: Look, outcome: Outcome) -> Memory:
    memory, verdict, now = look.memory, outcome.verdict, look.moment.timestamp()
    memory = memory._replace(
        last_run=now,
        last_frame=now if outcome.frame else memory.last_frame,
        state=f"{verdict.status} {verdict.label}",
        file_version=outcome.file_version or memory.file_version,
    )
    if outcome is not NIGHT:
        memory = memory._replace(last_look=now, saw_light=verdict.status == "ok")
    if verdict.status == "dark":  # last evening's readings say nothing of this morning's air
        return memory._replace(streak=0)
    if verdict.status != "ok" or is_provisional(verdict.basis, verdict.haze_index):
        return memory
    streak = memory.streak + 1 if verdict.label == memory.streak_label else 1
    agreed = look.config.mqtt is not None and streak >= look.config.mqtt.alert_after
    return memory._replace(
        streak=streak, streak_label=verdict.label, alert=verdict.label if agreed else memory.alert
    )


def describe(verdict: Verdict | Reading) -> str:
    """For people: `hazy, haze index 71, confidence 0.86`, or the status and its cause."""
    words = [verdict.label or verdict.status]
    if verdict.haze_index is not None:
        words.append(f"haze index {int(verdict.haze_index)}")  # rounding would show a clean 49.6 as 50
    if verdict.confidence is not None:
        words.append(f"confidence {verdict.confidence:.2f}")
    if is_provisional(verdict.basis, verdict.haze_index):
        words.append("provisional")
    return ", ".join(words) + (f": {verdict.detail}" if verdict.detail else "")
