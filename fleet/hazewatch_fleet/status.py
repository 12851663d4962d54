"""Judging a station's health from what it reports."""

import time
from datetime import datetime
from typing import NamedTuple

from hazewatch.reading import REPLAY_RUN_PREFIX
from hazewatch.verdict import is_provisional
from hazewatch_fleet.agent.health import health
from hazewatch_fleet.agent.installation import Json
from hazewatch_fleet.agent.releases import check_name
from hazewatch_fleet.deploy.release import describe
from hazewatch_fleet.remote.link import QUICK_SECONDS, Link
from hazewatch_fleet.terminal import megabytes

COLUMNS = ("CAMERA", "LAST READING", "AGE", "RELEASE", "MODEL", "FAULTS IN 24 H", "FREE")
SOUND_STATUSES = ("ok", "dark")
MISSED_RUNS = 2  # one can fall in a reboot
SLOW_RUN_SECONDS = 120
LOW_DISK_BYTES = 100 * 10**6  # half the floor that evidence frames keep to, so something else is filling it
MAX_CLOCK_OFFSET_SECONDS = 120


class Health(NamedTuple):
    rows: list[tuple[str, ...]]  # one for each camera
    problems: list[str]


def check_health(link: Link) -> Health:
    facts = link.call(health, link.station.data_dir, REPLAY_RUN_PREFIX, patience=QUICK_SECONDS)
    check_name(facts["running"], link.station.name)
    return judge_health(facts, facts["now"] - time.time())


def judge_health(facts: Json, clock_offset: float) -> Health:
    running, free = facts["running"], megabytes(facts["free_bytes"])
    if running is None:
        return Health([("", "", "", "", "", "", free)], ["hazewatch is not installed; run `make deploy`"])
    drift = f"{_duration(abs(clock_offset))} {'ahead of' if clock_offset > 0 else 'behind'}"
    checks = {
        "its cron line is gone; run `make deploy`": not facts["is_scheduled"],
        "cron is not running; run there: sudo systemctl enable --now cron": not facts["cron_runs"],
        f"only {free} of its disk are free": facts["free_bytes"] < LOW_DISK_BYTES,
        f"its clock is {drift} this host's": abs(clock_offset) > MAX_CLOCK_OFFSET_SECONDS,
    }
    problems = [problem for problem, is_so in checks.items() if is_so]
    overdue = MISSED_RUNS * 60 * running["contents"]["every_minutes"] + SLOW_RUN_SECONDS
    rows: list[tuple[str, ...]] = []
    for camera in running["contents"]["cameras"]:
        row = facts["last"].get(camera)
        since = datetime.fromisoformat(row["time"]).timestamp() if row else running["deployed_at"]
        age = facts["now"] - since
        if age > overdue:
            problems.append(f"{camera} has logged nothing for {_duration(age)}")
        # Night must not hide a camera that failed until dusk.
        by_day = facts["last_by_day"].get(camera)
        if by_day and by_day["status"] not in SOUND_STATUSES:
            problems.append(f"{camera} gave {by_day['status']} at {by_day['time']}: {by_day['detail']}")
        counts = facts["statuses"].get(camera, {})
        faults = ", ".join(f"{count} {name}" for name, count in counts.items() if name not in SOUND_STATUSES)
        reading = (_reading(row), _duration(age)) if row else ("none yet", "")
        rows.append((camera, *reading, *describe(running), faults, free))
    return Health(rows, problems)


def _reading(row: Json) -> str:
    if row["status"] != "ok":
        return str(row["status"])
    doubt = " (provisional)" if is_provisional(row["basis"], row["haze_index"]) else ""
    return f"{row['label']} {row['haze_index']}{doubt}"


def _duration(seconds: float) -> str:
    for unit, length in (("d", 24 * 60 * 60), ("h", 60 * 60), ("min", 60)):
        if abs(seconds) >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} s"
