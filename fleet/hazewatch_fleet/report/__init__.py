"""One self-contained page about a station or a fleet."""

import sys
import time
from collections import Counter
from datetime import tzinfo
from pathlib import Path

from hazewatch_fleet.pages import check_target, write_page
from hazewatch_fleet.readings import Logs, read_logs
from hazewatch_fleet.report.camera import CameraSummary
from hazewatch_fleet.report.daily import check_daily_target, write_daily
from hazewatch_fleet.report.frames import CameraFrames, embed_frames
from hazewatch_fleet.report.series import chart_series, strip, strip_edges

# Shared among the cameras. With the frames and the library, they keep a page under 10 MB.
MAX_POINTS = 400_000
MAX_LISTED_EPISODES = 4000


def write_report(folder: Path, out: Path, daily_csv: Path | None = None, zone: tzinfo | None = None) -> None:
    """`zone` serves the stations that have none noted. What was left out is also said on standard error."""
    check_target(out, ".html", ".htm")
    if daily_csv:
        check_daily_target(daily_csv)
    logs = read_logs(folder)
    for note in logs.notes:
        print(f"hazewatch: {note}", file=sys.stderr)
    cameras = summarize(logs, zone)
    frames = [CameraFrames(camera) for camera in cameras]
    edges = strip_edges(cameras)
    heard_from = {log.folder for log in logs.cameras}
    write_page(
        out,
        "report",
        cameras=cameras,
        frames=frames,
        frames_capped=embed_frames(frames),
        strips=[strip(camera, edges) for camera in cameras],
        series=lambda camera: chart_series(camera, MAX_POINTS // len(cameras)),
        listed_episodes=max(1, MAX_LISTED_EPISODES // len(cameras)),
        unheard=[
            station.root.name
            for station in logs.stations
            if station not in heard_from and (station.root / "station.json").exists()
        ],
        notes=logs.notes,
        now=time.time(),
    )
    if daily_csv:
        write_daily(cameras, daily_csv)


def summarize(logs: Logs, zone: tzinfo | None = None) -> list[CameraSummary]:
    # A clock that ran ahead must not make every other camera look silent.
    trusted = [log.time[~log.unsynced] for log in logs.cameras]
    fleet_end = max((int(times[-1]) for times in trusted if len(times)), default=0)
    uses = Counter(log.name for log in logs.cameras)
    return [
        CameraSummary(
            log,
            log.name if log.name and uses[log.name] == 1 else f"{log.name} ({log.folder.root.name})",
            fleet_end,
            zone,
        )
        for log in logs.cameras
    ]
