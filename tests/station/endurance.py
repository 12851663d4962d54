"""Long trials of a station. The tests run a seeded share of each.

python -m station.endurance kills 1000   # from tests/
python -m station.endurance days 365
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import ctypes
import json
import random
import resource
import signal
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import hazewatch.station.worker  # loaded once, so that kills land in the work and not in imports
from hazewatch.cli import dispatch
from hazewatch.config import load_config
from hazewatch.images import read_image
from hazewatch.log import HEADER
from hazewatch.reading import COLUMNS
from hazewatch.station import run
from hazewatch.station.isolation import fork, wait_for_children
from hazewatch.sun import sun_elevation
from scenes import CLEAR, FOG, jpeg
from station.rig import SCENE, Station, picture

PR_SET_CHILD_SUBREAPER = 36
STEP = timedelta(minutes=30)


def start_capture(station):
    reader, writer = os.pipe()

    def capture():
        os.dup2(writer, 1)
        return dispatch(["capture", "--show", "--config", str(station.config)])

    pid = fork(capture)
    os.close(writer)
    return pid, reader


def finish(reader):
    """Wait for every process of the run, orphans too, and return the lines that it printed."""
    wait_for_children()
    with os.fdopen(reader) as printed:
        return printed.read().splitlines()


def log_bytes(station):
    return b"".join(path.read_bytes() for path in sorted(station.data.glob("readings/*.csv")))


def check_files(station):
    rows = station.rows()
    assert all(tuple(row) == COLUMNS and len(row["run"]) == 12 for row in rows), "a row is torn"
    assert len({(row["run"], row["camera"]) for row in rows}) == len(rows), "a row is doubled"
    for path in station.data.glob("frames/*/[!.]*"):
        read_image(path)
    return rows


def kills(station, count, chance):
    """Kill a run, or a worker, at a random moment. After some kills, damage the tail as a power cut does."""
    assert ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
    station.configure({"name": "a"}, {"name": "b"}, frames={"sample_minutes": 0, "max_megabytes": 0.5})
    hazewatch.station.worker.load_model(None)
    tally, run_seconds, whole = Counter(), 0.1, b""
    while tally["kills"] < count:
        station.refresh()
        pid, reader = start_capture(station)
        time.sleep(chance.uniform(0, run_seconds))
        children = Path(f"/proc/{pid}/task/{pid}/children")
        workers = children.read_text().split() if children.exists() and chance.random() < 0.2 else []
        with suppress(ProcessLookupError):
            os.killpg(int(workers[0]), signal.SIGKILL) if workers else os.kill(pid, signal.SIGKILL)
        killed, printed = os.waitpid(pid, 0)[1] != 0, finish(reader)
        run_seconds *= 1.02 if killed else 0.85  # so that the moments span a whole run on any machine
        tally["kills"] += killed

        log = log_bytes(station)
        assert log.startswith(whole), "a whole row was lost"
        added = log[len(whole) :].removeprefix(HEADER).count(b"\n")
        assert added >= len(printed), "a row was reported and is not in the log"
        assert added == 2 or not workers, "a killed worker cost a row"
        whole = log[: log.rfind(b"\n") + 1]
        tally[f"kills with {added} of 2 rows written"] += killed
        for path in station.data.glob("state/*/*.json"):
            json.loads(path.read_bytes())
        if log == whole != b"" and chance.random() < 0.25:
            last = whole.splitlines()[-1]
            with max(station.data.glob("readings/*.csv")).open("ab") as file:
                file.write(last[: chance.randrange(len(last))] + b"\0" * chance.choice([0, 9, 4096]))
            tally["damaged tails"] += 1
    station.refresh()
    assert len(finish(start_capture(station)[1])) == 2
    rows = check_files(station)
    assert log_bytes(station).startswith(whole)
    assert [row["status"] for row in rows[-2:]] == ["ok", "ok"]
    assert "busy" not in {row["status"] for row in rows}, "a lock outlived its owner"
    print(f"{len(rows)} whole rows, none lost;", dict(sorted(tally.items())))


def days(station, count, chance):
    """Run the whole station every half hour, through fog, nights, stalled files and a clock that jumps."""
    cap = max(0.1, count / 20)
    station.configure(latitude=46.55, longitude=7.98, frames={"max_megabytes": cap})
    config, moment = load_config(station.config), datetime(2025, 12, 30, tzinfo=UTC)
    hazewatch.station.worker.load_model(None)
    pictures = {
        CLEAR: [picture() for _ in range(5)],
        FOG: [picture(FOG) for _ in range(5)],
        "night": [jpeg(SCENE.night()) for _ in range(5)],
    }
    run.clock_status, steps, weather, costs, reported = lambda: "synced", count * 48, CLEAR, [], []
    jumps = set(chance.sample(range(1, steps), 1 + count // 30))
    for step in range(steps):
        moment += STEP
        shown = moment - timedelta(days=3) if step in jumps else moment
        run.datetime = SimpleNamespace(now=lambda _, shown=shown: shown)
        if chance.random() < (0.01 if weather == CLEAR else 0.1):
            weather = FOG if weather == CLEAR else CLEAR
        if chance.random() > 0.01:
            station.refresh(
                pictures[weather if sun_elevation(config.place, moment) > -6 else "night"][step % 5]
            )
        before = sum(map(cpu_seconds, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)))
        (result,) = run.run_station(config)
        reported.append(result.reading.run)
        if result.reading.status == "ok":
            costs.append(sum(map(cpu_seconds, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))) - before)
    rows = check_files(station)
    assert sorted(row["run"] for row in rows) == sorted(reported)
    assert sum(row["clock"] == "unsynced" for row in rows) == len(jumps)
    assert {"ok", "dark"} <= {row["status"] for row in rows} <= {"ok", "dark", "frozen"}
    frames = sum(path.stat().st_size for path in station.data.glob("frames/*/*"))
    assert 0 < frames <= cap * 1e6
    print(f"{len(rows)} rows, none lost;", dict(Counter(row["status"] for row in rows)))
    print(f"log {len(log_bytes(station)) / 1e6:.2f} MB, frames {frames / 1e6:.2f} of {cap:g} MB")
    twelfth = max(1, len(costs) // 12)
    medians = (statistics.median(costs[start : start + twelfth]) for start in range(0, 12 * twelfth, twelfth))
    print("CPU ms of a reading, without imports, by twelfth:", *(f"{1000 * cost:.1f}" for cost in medians))


def cpu_seconds(who):
    return sum(resource.getrusage(who)[:2])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"kills": kills, "days": days}[sys.argv[1]](
            Station(Path(scratch)), int(sys.argv[2]), random.Random(1)
        )
