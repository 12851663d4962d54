"""A station's recent past in a few lines, for `status`. Nothing here writes."""

import csv
import shutil
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hazewatch_fleet.agent.crontab import cron_runs, installed_line
from hazewatch_fleet.agent.installation import Installation, Json, free_bytes
from hazewatch_fleet.agent.logs import MONTH_FILES, identify

DAY_SECONDS = 24 * 60 * 60
LOOK_BACK_ROWS = 20_000  # a day of a dozen cameras at one reading a minute


def health(folder: str, data_dir: str, replay_prefix: str) -> Json:
    facts = identify(folder, data_dir)
    since = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(facts["now"] - DAY_SECONDS))
    last: dict[str, Json] = {}
    last_by_day: dict[str, Json] = {}
    statuses: dict[str, Counter[str]] = defaultdict(Counter)
    for row in _live_rows(Path(facts["data_dir"]), replay_prefix):
        last[row["camera"]] = row
        if row["time"] >= since:
            statuses[row["camera"]][row["status"]] += 1
            if row["status"] != "dark":
                last_by_day[row["camera"]] = row
    is_scheduled = shutil.which("crontab") and installed_line(Installation(folder).folder)
    return {
        **facts,
        "last": last,
        "last_by_day": last_by_day,
        "statuses": statuses,
        "is_scheduled": bool(is_scheduled),
        "cron_runs": cron_runs(),
        "free_bytes": free_bytes(Path(facts["data_dir"])),
        "now": time.time(),
    }


def _live_rows(data_dir: Path, replay_prefix: str) -> Iterator[dict[str, str]]:
    """The last two months in the order written. A month that has not come yet is a wrong clock's."""
    this_month = time.strftime("%Y-%m", time.gmtime())
    for path in sorted(data_dir.glob(MONTH_FILES), key=lambda path: (path.stem <= this_month, path))[-2:]:
        with path.open(encoding="utf-8", errors="replace") as file:
            header = file.readline().strip().split(",")
            live = (line for line in file if not line.rpartition(",")[2].startswith(replay_prefix))
            for line in deque(live, LOOK_BACK_ROWS):
                with suppress(csv.Error, ValueError):
                    row = dict(zip(header, next(csv.reader([line.rpartition("\0")[2]])), strict=True))
                    if line.endswith("\n") and row.keys() >= {"time", "camera", "status"}:
                        yield row
