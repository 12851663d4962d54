"""What a station is and has, before anything is sent to it. Nothing here writes."""

import getpass
import grp
import os
import platform
import shutil
import struct
import sys
from importlib.util import find_spec
from pathlib import Path

from hazewatch_fleet.agent.crontab import cron_runs, installed_line
from hazewatch_fleet.agent.installation import Installation, Json
from hazewatch_fleet.agent.parts import is_intact
from hazewatch_fleet.agent.releases import is_as_deployed


def survey(folder: str, uses_cron: bool) -> Json:
    station = Installation(folder)
    running = station.running()
    has_crontab = uses_cron and shutil.which("crontab") is not None
    return {
        "folder": str(station.folder),
        "home": str(Path.home()),
        "user": getpass.getuser(),
        "python": sys.executable,
        "python_version": "{}.{}".format(*sys.version_info),
        "machine": _machine(),
        "glibc": platform.libc_ver()[1],
        "opencv_folder": _opencv_folder(),
        "has_rpicam": any(map(shutil.which, ("rpicam-still", "libcamera-still"))),
        "may_use_video": _may_use_video(),
        "has_crontab": has_crontab,
        "cron_runs": cron_runs(),
        "cron_line": installed_line(station.folder) if has_crontab else None,
        "running": running,
        "as_deployed": running is not None and is_as_deployed(station, running),
        "parts": [part.name for part in station.parts.glob("[!.]*") if is_intact(part)],
    }


def _machine() -> str:
    """32-bit Raspberry Pi OS boots a 64-bit kernel, so `uname` alone says aarch64."""
    machine = platform.machine()
    if struct.calcsize("P") == 8:
        return machine
    return {"aarch64": "armv7l", "armv8l": "armv7l", "x86_64": "i686"}.get(machine, machine)


def _opencv_folder() -> str | None:
    """Debian's is a single library; a wheel's is a package."""
    spec = find_spec("cv2")
    return (
        str(Path(spec.origin).parents[bool(spec.submodule_search_locations)])
        if spec and spec.origin
        else None
    )


def _may_use_video() -> bool:
    video = [group.gr_gid for group in grp.getgrall() if group.gr_name == "video"]
    return os.geteuid() == 0 or set(video) <= set(os.getgroups())
