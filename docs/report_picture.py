"""Redraw docs/report.png: the starter photos under simulated weather, judged by the station's own code.

Run it as `.venv/bin/python docs/report_picture.py`. It needs Chromium.
"""

import io
import json
import math
import shutil
import sys
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

from hazewatch.images import read_image, resize
from hazewatch.judge import CameraJudge
from hazewatch.log import append_readings, new_run_id
from hazewatch.model import Model
from hazewatch.reading import Reading, format_time
from hazewatch.starter import add_haze, starter_photos
from hazewatch.sun import Place, sun_elevation
from hazewatch.view import View
from hazewatch_fleet.report import write_report

DAYS = 91
START = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(DAYS)
PLACE = Place(43.2, -4.8)
STATIONS = {"high-pasture": "1-peaks", "south-meadow": "2-meadow", "valley-creek": "5-creek"}
OUTAGE_DAYS = 4
NIGHT_LIGHT = 0.02
WIDTH = 1100


def weather(rng: np.random.Generator) -> Iterator[tuple[datetime, float]]:
    """Each hour's density of haze: a few spells of some days, thickest in the morning."""
    spells = [(rng.uniform(12, DAYS), rng.uniform(0.4, 1.8), rng.uniform(0.2, 0.42)) for _ in range(10)]
    outage = rng.uniform(20, DAYS - 20)
    for hour in range(DAYS * 24 - 8):
        day = hour / 24
        spell = max(peak * math.exp(-(((day - middle) / days) ** 2)) for middle, days, peak in spells)
        morning = 1 + 0.45 * math.cos(2 * math.pi * (hour - 7) / 24)
        if not outage < day < outage + OUTAGE_DAYS:
            yield START + timedelta(hours=hour), min(1, (spell + rng.uniform(0, 0.08)) * morning)


def run_station(folder: Path, photo: Path, seed: int) -> Iterator[Reading]:
    rng = np.random.default_rng(seed)
    model, view = Model(), resize(read_image(photo), 400, 266)
    judge = CameraJudge(model, View(), PLACE, None)
    (folder / "frames").mkdir(parents=True)
    (folder / "station.json").write_text(json.dumps({"timezone": "Europe/Madrid", "every_minutes": 60}))
    for moment, density in weather(rng):
        light = np.clip(sun_elevation(PLACE, moment) / 10 + 0.7, NIGHT_LIGHT, 1) * rng.uniform(0.85, 1)
        # The same seed each time, since a fixed view keeps its distances.
        veiled = add_haze(view, density, np.random.default_rng(seed)) if light > NIGHT_LIGHT else view
        exposed = veiled * np.float32(light) + 4 * rng.random((*view.shape[:2], 1), np.float32)
        frame = exposed.clip(0, 255).astype(np.uint8)
        verdict = judge.judge(frame, moment, clock_is_good=True)
        kept = f"frames/{moment:%m%d%H}.jpg" if verdict.status == "ok" else ""
        if kept:
            Image.fromarray(frame).save(folder / kept)
        fields = {"model": model.id, "frame": kept, "clock": "synced", "run": new_run_id()}
        yield Reading(format_time(moment), folder.name, "main", **verdict._asdict(), **fields)


def photograph(page_file: Path, out: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 900})
        page.goto(page_file.as_uri())
        page.wait_for_selector("#camera-1[data-state=drawn]", timeout=120_000)
        bottom = page.evaluate("document.querySelector('.episodes').getBoundingClientRect().bottom")
        picture = page.screenshot(
            full_page=True, clip={"x": 0, "y": 0, "width": WIDTH, "height": bottom + 10}
        )
    # Dithered to a palette, the file is much smaller.
    image = Image.open(io.BytesIO(picture)).convert("RGB")
    image.quantize(palette=image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=3)).save(out, optimize=True)


def main() -> None:
    photos = {path.stem: path for path in starter_photos()}
    with tempfile.TemporaryDirectory() as scratch:
        for seed, (name, photo) in enumerate(STATIONS.items()):
            print(f"judging {name}", file=sys.stderr)
            folder = Path(scratch, name)
            append_readings(folder, list(run_station(folder, photos[photo], seed)))
        write_report(Path(scratch), Path(scratch, "report.html"))
        photograph(Path(scratch, "report.html"), Path(__file__).with_name("report.png"))


if __name__ == "__main__":
    main()
