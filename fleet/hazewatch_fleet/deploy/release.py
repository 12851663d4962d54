"""What one station should run: its parts, its files and its cron line."""

import copy
import posixpath
import shlex
import sys
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import tomli_w

from hazewatch.cron import cron_line
from hazewatch.errors import HazewatchError
from hazewatch_fleet.agent.installation import Installation, Json
from hazewatch_fleet.agent.releases import fingerprint
from hazewatch_fleet.deploy.libraries import Platform, check_platform, library_parts
from hazewatch_fleet.deploy.models import Choice
from hazewatch_fleet.deploy.parts import Part, code_part, code_version
from hazewatch_fleet.inventory import Station

# No user or system packages, and no time spent looking for them.
PYTHON_FLAGS = "-IS"


class Release(NamedTuple):
    contents: Json  # the record that the station keeps; it holds no secrets
    files: dict[str, str]
    missing: list[Part]  # what the station lacks
    is_running: bool
    incoming: Path


def plan_release(station: Station, survey: Json, model: Choice) -> Release:
    there = Installation(survey["folder"])
    parts, outside_libraries = _libraries(station, survey)
    parts.insert(0, code_part(survey["python_version"]))
    # A wrapper script knows better than the Python that it starts.
    python = _locate(station.python, survey["home"], survey) if "/" in station.python else survey["python"]
    libraries = [*(str(there.parts / part.name) for part in parts), *outside_libraries]
    settings, certificates = _settings(station, survey, there.parts / model.record["part"] / "model.tflite")
    if any(Path(settings["data_dir"]).is_relative_to(ours) for ours in (there.current, there.software)):
        raise HazewatchError("`data_dir` lies among the releases, which get pruned; choose another folder")
    files = {
        "hazewatch": f"#!{python} {PYTHON_FLAGS}\n{Path(__file__).with_name('launcher.py').read_text()}",
        "trial.py": Path(__file__).with_name("trial.py").read_text(),
        "libraries.txt": "\n".join(libraries),
        "station.toml": tomli_w.dumps(settings),
        **certificates,
    }
    program = [python, PYTHON_FLAGS, there.current / "hazewatch"]
    contents = {
        "station": station.name,
        "version": code_version(),
        "model": model.record,
        "parts": [*(part.name for part in parts), model.record["part"]],
        "files": {name: fingerprint(text.encode()) for name, text in files.items()},
        "python": python,
        "data_dir": settings["data_dir"],
        "cameras": [camera.name for camera in station.config.cameras],
        "place": station.config.place and list(station.config.place),
        "every_minutes": station.every_minutes,
        "uses_cron": bool(station.ssh),
        "cron_line": cron_line(program, there.current / "station.toml", station.every_minutes),
    }
    missing = [part for part in (*parts, model.part) if part and part.name not in survey["parts"]]
    is_scheduled = not station.ssh or survey["cron_line"] == contents["cron_line"]
    is_same = survey["as_deployed"] and survey["running"]["contents"] == contents
    return Release(contents, files, missing, is_same and is_scheduled and not missing, there.incoming)


def describe(record: Json | None) -> tuple[str, str]:
    """A release and its model, as the tables show them."""
    if record is None:
        return "", ""
    model = record["contents"]["model"]
    kind = "" if model["kind"] == "haze" else f" ({model['kind']})"
    return f"{record['number']} ({record['contents']['version']})", f"{model['id']}{kind}"


def _libraries(station: Station, survey: Json) -> tuple[list[Part], list[str]]:
    """Those to send, and the folders of those that the station has from elsewhere."""
    if not station.ssh:
        return [], [folder for folder in sys.path if Path(folder).name in ("site-packages", "dist-packages")]
    platform = Platform(survey["machine"], survey["python_version"])
    check_platform(platform, survey["glibc"])
    _check_system(station, survey, platform)
    system = [survey["opencv_folder"]] if platform.uses_system_opencv else []
    return library_parts(platform, with_mqtt=station.config.mqtt is not None), system


def _check_system(station: Station, survey: Json, platform: Platform) -> None:
    kinds = {camera.kind for camera in station.config.cameras}
    lacking = {
        "cron": not survey["has_crontab"],
        "python3-opencv": platform.uses_system_opencv and not survey["opencv_folder"],
        "rpicam-apps-lite": "picamera" in kinds and not survey["has_rpicam"],
    }
    fixes = []
    if packages := [package for package, lacks in lacking.items() if lacks]:
        fixes += ["sudo apt-get update", f"sudo apt-get install -y {' '.join(packages)}"]
    if survey["has_crontab"] and not survey["cron_runs"]:
        fixes.append("sudo systemctl enable --now cron")
    if kinds & {"usb", "picamera"} and not survey["may_use_video"]:
        fixes.append(shlex.join(["sudo", "usermod", "-aG", "video", survey["user"]]))
    if fixes:
        raise HazewatchError(f"it lacks something that needs root; run there: {' && '.join(fixes)}")


def _settings(station: Station, survey: Json, model: Path) -> tuple[Json, dict[str, str]]:
    """The config as the station reads it, and the certificates that travel with it."""
    settings = copy.deepcopy(station.values)
    settings["model"] = str(model)
    settings["data_dir"] = _locate(station.data_dir, survey["folder"], survey)
    settings["deploy"] = {"every_minutes": station.every_minutes}
    tables = settings["camera"] if isinstance(settings["camera"], list) else [settings["camera"]]
    for table, camera in zip(tables, station.config.cameras, strict=True):
        if camera.kind == "file":
            table["source"] = _locate(table["source"].strip(), survey["folder"], survey)
    certificates: dict[str, str] = {}
    for table in (*tables, settings.get("mqtt", {})):
        if "ca_file" in table and not table["ca_file"].startswith(("/", "~/")):
            name = f"certificate-{len(certificates) + 1}.pem"
            certificates[name] = (station.path.parent / table["ca_file"]).read_text("ascii", "replace")
            table["ca_file"] = name
    return settings, certificates


def _locate(path: str, start: str, survey: Json) -> str:
    """A path on the station."""
    full = PurePosixPath(survey["home"], path[2:]) if path.startswith("~/") else PurePosixPath(start, path)
    return posixpath.normpath(full)
