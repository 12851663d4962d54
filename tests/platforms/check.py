"""Runs the station where users do: on other runtimes, Pythons and processors. Start it from .venv.

oldest      the station's tests on tflite-runtime 2.14, NumPy 1.24 and OpenCV 4.6
python3.13  the station's tests on Python 3.13
arm         `classify` and `capture` on aarch64 under qemu, with both runtimes, agree with this machine
"""

import argparse
import csv
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from uv import find_uv_bin

from hazewatch.images import read_image
from hazewatch.starter import add_haze, starter_photos
from hazewatch.station.worker import small_jpeg

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build" / "platforms"
LOCKED = ["--constraints", ROOT / "requirements.lock"]
CURRENT = ["numpy", "opencv-python-headless", "ai-edge-litert", *LOCKED]
OLDEST = ["numpy==1.24.4", "opencv-python-headless==4.6.0.66", "tflite-runtime==2.14.0"]
TEST_TOOLS = ["pytest", "hypothesis", "pillow", "paho-mqtt"]
STATION_TESTS = [
    "tests/station",
    "tests/reference",
    "tests/photos",
    "--ignore=tests/photos/test_installing.py",
]
# The runtimes round int8 sums differently, as do JPEG decoders their pixels.
INDEX_TOLERANCE = 4


def run(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, **options)


def environment(name, version, packages):
    """Return the Python of a virtual environment that has the packages and finds this checkout."""
    folder = BUILD / name
    python = folder / "bin" / "python"
    if not python.exists():
        run(find_uv_bin(), "venv", "--quiet", "--no-project", "--clear", "--python", version, folder)
    run(find_uv_bin(), "pip", "install", "--quiet", "--compile-bytecode", "--python", python, *packages)
    (next(folder.glob("lib/*/site-packages")) / "hazewatch.pth").write_text(str(ROOT / "edge"))
    return python


def write_photos(folder):
    """Clear to thick, in a folder of their own."""
    folder.mkdir()
    for path in starter_photos():
        for density in (0, 0.4, 0.9):
            image = read_image(path)
            image = add_haze(image, density, np.random.default_rng(0)) if density else image
            (folder / f"{path.stem}-{density}.jpg").write_bytes(small_jpeg(image))
    return folder


def classify(python, photos):
    done = run(*python, "-m", "hazewatch", "classify", photos, stdout=subprocess.PIPE)
    return {row["file"]: row for row in csv.DictReader(done.stdout.decode().splitlines())}


def capture(python, photos):
    with tempfile.TemporaryDirectory() as folder:
        cameras = [
            f"[[camera]]\nname = '{path.stem}'\nsource = '{path}'\ntimeout_seconds = 600\n"
            for path in sorted(photos.iterdir())[:6]
        ]
        Path(folder, "station.toml").write_text("name = 'trial'\n" + "".join(cameras))
        run(*python, "-m", "hazewatch", "capture", cwd=folder)
        (log,) = Path(folder).glob("data/readings/*.csv")
        return {row["camera"]: row for row in csv.DictReader(log.read_text().splitlines())}


def compare(title, ours, theirs):
    """Labels may differ only where the index is within the tolerance of the boundary."""
    assert ours and ours.keys() == theirs.keys(), f"{title}: the rows differ"
    gaps, same = [], 0
    for name, row in ours.items():
        assert row["status"] == theirs[name]["status"] == "ok", f"{title}: {row} against {theirs[name]}"
        gaps.append(abs(float(row["haze_index"]) - float(theirs[name]["haze_index"])))
        same += row["label"] == theirs[name]["label"]
    print(
        f"{title}: {same} of {len(ours)} labels agree; the index differs by at most {max(gaps):.2f}",
        flush=True,
    )
    assert max(gaps) <= INDEX_TOLERANCE, f"{title}: more than {INDEX_TOLERANCE}"


def check_arm(scratch):
    root, photos = BUILD / "arm", write_photos(scratch / "photos")
    run(Path(__file__).with_name("arm_root.sh"), root)
    host = {command: command([sys.executable], photos) for command in (classify, capture)}
    for runtime, packages in {"litert": CURRENT, "tflite-runtime": OLDEST}.items():
        wheels = BUILD / f"arm-{runtime}"
        target = ["--python-platform=aarch64-manylinux_2_36", "--python-version=3.11", "--only-binary=:all:"]
        run(find_uv_bin(), "pip", "install", "--quiet", "--target", wheels, *target, *packages)
        python = [
            "env",
            "-u",
            "PYTHONDONTWRITEBYTECODE",
            f"PYTHONPATH={wheels}:{ROOT / 'edge'}",
            root / "python",
        ]
        for command, rows in host.items():
            compare(f"{command.__name__} on aarch64 with {runtime}", rows, command(python, photos))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("platform", choices=["oldest", "python3.13", "arm"])
    parser.add_argument(
        "pytest", nargs=argparse.REMAINDER, help="arguments to use in place of the station's tests"
    )
    options = parser.parse_args()
    if options.platform == "arm":
        with tempfile.TemporaryDirectory() as scratch:
            return check_arm(Path(scratch))
    version, packages = ("3.11", OLDEST) if options.platform == "oldest" else ("3.13", CURRENT)
    python = environment(options.platform, version, [*TEST_TOOLS, *packages])
    return subprocess.run(
        [python, "-m", "pytest", "-q", *(options.pytest or STATION_TESTS)], cwd=ROOT
    ).returncode


if __name__ == "__main__":
    sys.exit(main())
