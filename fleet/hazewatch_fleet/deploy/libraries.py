"""Pinned wheels for a station's own Python and processor, fetched and slimmed on the host."""

import os
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import NamedTuple

from hazewatch.atomic import replace_file
from hazewatch.errors import HazewatchError
from hazewatch_fleet.deploy.parts import Part, pack, short_hash
from hazewatch_fleet.terminal import say

WHEELS = tomllib.loads(Path(__file__).with_name("wheels.toml").read_text())
PYTHONS = {"aarch64": ("3.11", "3.12", "3.13"), "x86_64": ("3.11", "3.12", "3.13"), "armv7l": ("3.11",)}
# The second number of the oldest glibc that all of a processor's wheels run on. Bookworm has 2.36.
GLIBC_MINOR = {"aarch64": 28, "x86_64": 28, "armv7l": 34}
OLDEST_MANYLINUX = 17


class Platform(NamedTuple):
    machine: str
    python_version: str

    @property
    def uses_system_opencv(self) -> bool:
        return self.machine == "armv7l"


def check_platform(platform: Platform, glibc: str) -> None:
    if platform.python_version not in PYTHONS.get(platform.machine, ()):
        raise HazewatchError(
            f"there is no TFLite runtime for Python {platform.python_version} on {platform.machine}; "
            "use 64-bit Raspberry Pi OS Bookworm or Trixie, or 32-bit Bookworm on a Pi 2 or later"
        )
    needed = GLIBC_MINOR[platform.machine]
    if not glibc or int(glibc.split(".")[1]) < needed:
        raise HazewatchError(f"the libraries need Linux with glibc 2.{needed}; install Bookworm or later")


def library_parts(platform: Platform, with_mqtt: bool) -> list[Part]:
    pins = WHEELS["arm32" if platform.uses_system_opencv else "arm64_or_x86"]
    return [_library(pin, platform) for pin in pins + (WHEELS["mqtt"] if with_mqtt else [])]


@cache
def _library(pin: str, platform: Platform) -> Part:
    slimming = short_hash(WHEELS["left_out"])
    name = f"{pin.replace('==', '-')}-py{platform.python_version}-{platform.machine}-{slimming}"
    return Part(name, lambda: _cached(name, pin, platform))


def _cached(name: str, pin: str, platform: Platform) -> bytes:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hazewatch"
    path = folder / f"{name}.part"
    if not path.exists():
        say(f"Fetching and packing {pin} for Python {platform.python_version} on {platform.machine}")
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            with zipfile.ZipFile(_download(pin, platform, Path(scratch))) as wheel:
                content = pack((file, wheel.read(file)) for file in wheel.namelist() if _is_needed(file))
            replace_file(Path(scratch, name), content)
            Path(scratch, name).replace(path)
    return path.read_bytes()


def _is_needed(file: str) -> bool:
    return not file.endswith("/") and not any(fnmatch(file, pattern) for pattern in WHEELS["left_out"])


def _download(pin: str, platform: Platform, folder: Path) -> Path:
    # pip takes a platform tag as it stands, so each older one is named too.
    minors = range(GLIBC_MINOR[platform.machine], OLDEST_MANYLINUX - 1, -1)
    tags = [*(f"manylinux_2_{minor}" for minor in minors), "manylinux2014"]
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
    command += [f"--python-version={platform.python_version}", f"--dest={folder}", pin]
    command += [f"--platform={tag}_{platform.machine}" for tag in tags]
    done = subprocess.run(command, capture_output=True, text=True)
    for wheel in folder.glob("*.whl"):
        return wheel
    cause = done.stderr.strip().rpartition("\n")[2]
    raise HazewatchError(f"this host could not fetch {pin}; is it online? pip said: {cause}")
