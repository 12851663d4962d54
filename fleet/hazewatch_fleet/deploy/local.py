"""A station on this machine, fed with the starter photos: the whole product without a camera or a Pi."""

import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import tomli_w

from hazewatch.atomic import replace_file
from hazewatch.errors import HazewatchError
from hazewatch.images import Pixels, read_image
from hazewatch.log import last_readings
from hazewatch.model_file import SHIPPED_MODEL
from hazewatch.starter import add_haze, starter_photos
from hazewatch_fleet.deploy.models import Candidate, candidate, objection
from hazewatch_fleet.deploy.release import PYTHON_FLAGS
from hazewatch_fleet.deploy.rollout import Rollout
from hazewatch_fleet.inventory import Station, load_station
from hazewatch_fleet.terminal import print_table, say

FOLDER = Path("build/station")
REPORT = Path("build/report.html")
CAMERAS = 2
DENSITIES = (0, 0.1, 0.5, 0.9, 0.5, 0)  # haze rolls in and clears
SENSOR_NOISE = 2.0  # a real camera never gives the same picture twice; one that does is `frozen`


def run_local_station(named: Candidate | None, latest: Candidate | None) -> int:
    from hazewatch_fleet.report import write_report

    # Unlike a real station, it runs the latest model whatever that is: trying it out is its purpose.
    model = named or latest or candidate(SHIPPED_MODEL)
    photos = {path.stem.partition("-")[2]: read_image(path) for path in starter_photos()[:CAMERAS]}
    station = _write_station(list(photos))
    rollout = Rollout(named, latest)
    if not rollout.run([station], None):
        return 1
    _take_readings(station, photos)
    if (named or latest) and (reason := objection(model.info)):
        say(f"About {model.path}: {reason}. Real stations get it only if you name it with MODEL=.")
    if model.record["kind"] == "starter":
        say("These readings show that the pieces work together, and measure nothing.")
    (record,) = filter(None, rollout.running.values())
    print(
        f"\nYour crontab was left alone. This line would run the station:\n{record['contents']['cron_line']}"
    )
    write_report(station.config.data_dir, REPORT)
    print(f"\nReport: {REPORT}")
    say("For a real station, see `hazewatch init --help`.")
    return 0


def _write_station(cameras: list[str]) -> Station:
    """It has no position, so that it takes readings at night too."""
    settings = {
        "name": "local",
        "camera": [{"name": camera, "source": f"{camera}.jpg"} for camera in cameras],
        "deploy": {"folder": str(FOLDER.absolute()), "python": sys.executable},
    }
    FOLDER.mkdir(parents=True, exist_ok=True)
    replace_file(FOLDER / "local.toml", tomli_w.dumps(settings).encode())
    return load_station(FOLDER / "local.toml")


def _take_readings(station: Station, photos: dict[str, Pixels]) -> None:
    current = FOLDER.absolute() / "current"
    command = [
        sys.executable,
        PYTHON_FLAGS,
        f"{current}/hazewatch",
        "capture",
        "--config",
        f"{current}/station.toml",
    ]
    rng = np.random.default_rng()
    rows = []
    say("local: taking readings of starter photos with simulated haze")
    for density in DENSITIES:
        for camera, photo in photos.items():
            picture = add_haze(photo, density, rng) + rng.normal(0, SENSOR_NOISE, photo.shape)
            frame = cv2.imencode(".jpg", cv2.cvtColor(cv2.convertScaleAbs(picture), cv2.COLOR_RGB2BGR))[1]
            replace_file(FOLDER / f"{camera}.jpg", frame.tobytes())
        if subprocess.run(command).returncode:
            raise HazewatchError(f"the local station had a fault; see {station.config.data_dir / 'readings'}")
        for camera, row in sorted(last_readings(station.config.data_dir, photos).items()):
            figures = ("" if figure is None else figure for figure in (row.confidence, row.haze_index))
            rows.append((row.time, camera, f"{density:.0%}", row.status, row.label, *figures, row.model))
    print_table(
        ("TIME", "CAMERA", "HAZE ADDED", "STATUS", "LABEL", "CONFIDENCE", "HAZE INDEX", "MODEL"), rows
    )
