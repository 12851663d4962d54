import json
import re
import shutil
from datetime import UTC, timedelta

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from hazewatch.errors import HazewatchError
from hazewatch_fleet.calibration.comparison import Comparison
from hazewatch_fleet.calibration.instrument import Hints, read_instrument
from hazewatch_fleet.readings import read_logs
from hazewatch_fleet.report import frames, write_report
from report.station_logs import START, reading, sketch, write_log

MARKUP = "</script><img src=x onerror=alert(1)>{{ 7 * 7 }}"
DAY = "d" * 6 + "cccHHHHccxcc" + "d" * 6
PATIENCE_MS = 120_000


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, timeout=PATIENCE_MS)


@pytest.fixture
def visit(browser):
    """Open a page offline, in a zone far from the stations'. It may log no error and fetch nothing."""
    context = browser.new_context(offline=True, timezone_id="Pacific/Auckland")
    context.set_default_timeout(PATIENCE_MS)
    trouble = []

    def open_page(path, width=1200):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda problem: trouble.append(problem))
        page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))
        page.goto(path.as_uri())
        page.wait_for_selector("[data-state=drawn]")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    yield open_page
    context.close()
    assert not trouble


def save_frame(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), np.full((90, 160, 3), 150, np.uint8))


def report_text(folder):
    write_report(folder, folder / "report.html")
    return (folder / "report.html").read_text()


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    letters = "p" * 24 + DAY * 20 + " " * 72 + DAY * 20
    write_log(folder / "a", sketch(letters, START.replace(hour=0), 60, station="a", frame="frames/a.jpg"))
    (folder / "a/station.json").write_text(
        json.dumps({"timezone": "Europe/Rome", "clock_offset_seconds": -600})
    )
    save_frame(folder / "a/frames/a.jpg")
    write_log(folder / "b", sketch("cHHx", station=MARKUP * 3, detail=MARKUP, clock="unsynced"))
    write_log(folder / "c", [reading(START, station="c", label=MARKUP, basis="model")])
    write_log(folder / "d", sketch("ppp", station="d"))
    (folder / "never").mkdir()
    (folder / "never/station.json").write_text("{}")
    report_text(folder)
    return folder / "report.html"


@pytest.mark.parametrize("width", [1200, 360])
def test_every_camera_is_drawn_and_text_stays_text(visit, fleet, width):
    page = visit(fleet, width)
    for link in page.locator(".glance a").all():
        link.click()
    expect(page.locator("[data-state=drawn]")).to_have_count(4, timeout=PATIENCE_MS)
    assert page.locator(".js-plotly-plot").count() == 3 + 3 + 1 + 1
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert (
        page.evaluate("[...document.images].map(image => image.naturalWidth)")
        == [160] * page.locator("img").count()
    )
    text = page.inner_text("body")
    assert text.count(MARKUP) == 3 + 3 + 1 + 1
    for words in (
        "smog, smoke, dust and fog",
        "in UTC for 3 cameras",
        "every 1 h (inferred)",
        "off by 10 min",
        "from: never",
    ):
        assert words in text


def test_the_line_breaks_where_nothing_was_judged(visit, fleet):
    page = visit(fleet)
    page.get_by_role("button", name="30 days").click()
    expect(page.locator(".timeline-hint").first).to_contain_text("Every reading")
    line = page.evaluate("document.querySelector('.timeline').data.find(trace => trace.name == 'settled').x")
    runs = [run.split() for run in " ".join(time or "|" for time in line).split("|")]
    assert max(map(len, runs)) == 9
    assert "2025-03-23T07:00:00.000" in line and not any(
        time.startswith("2025-03-25") for time in filter(None, line)
    )
    striped = page.evaluate("document.querySelector('.calendar').data[1].x")
    assert striped == [24, 25, 26]


def test_the_calibration_page_draws(visit, tmp_path):
    moments = [START + timedelta(hours=3 * step) for step in range(80)]
    write_log(
        tmp_path, [reading(time, float(step * 7 % 90), station=MARKUP) for step, time in enumerate(moments)]
    )
    rows = "".join(f"{time},{5 + step * 7 % 90}\n" for step, time in enumerate(moments))
    (tmp_path / "sensor.csv").write_text("time,pm25\n" + rows)
    instrument = read_instrument(tmp_path / "sensor.csv", Hints(unit=MARKUP))
    Comparison(read_logs(tmp_path).cameras[0], instrument, UTC, "middle", 80).write_page(
        tmp_path / "page.html"
    )
    assert visit(tmp_path / "page.html", 360).locator(".curve .point").count() == 80


def test_frames_come_only_from_the_stations_folder(tmp_path):
    save_frame(tmp_path / "private.jpg")
    station = tmp_path / "station"
    (station / "frames").mkdir(parents=True)
    (station / "frames/link.jpg").symlink_to(tmp_path / "private.jpg")
    (station / "frames/text.jpg").write_text("no picture")
    names = ["../private.jpg", str(tmp_path / "private.jpg"), "frames/link.jpg", "frames/text.jpg", "x" * 999]
    write_log(station, [row._replace(frame=name) for row, name in zip(sketch("HHHHH"), names, strict=True)])
    assert "data:image/jpeg" not in report_text(station)


def test_frames_are_capped(tmp_path, monkeypatch):
    monkeypatch.setattr(frames, "MAX_FRAMES", 5)
    save_frame(tmp_path / "frames/a.jpg")
    write_log(tmp_path, sketch(DAY * 12, minutes=60, frame="frames/a.jpg"))
    text = report_text(tmp_path)
    assert len(re.findall("data:image/jpeg", text)) == 5
    assert "some saved frames are not shown" in text


def test_provisional_rows_alone_claim_nothing(tmp_path):
    write_log(tmp_path, sketch("pppppp"))
    text = report_text(tmp_path)
    assert "<h1>Provisional readings only" in text and "Episodes</h3>" not in text


def test_no_output_overwrites_a_log(tmp_path):
    log = write_log(tmp_path, sketch("cc"))
    before = log.read_bytes()
    for out, daily in ((log, None), (tmp_path / "report.html", log)):
        with pytest.raises(HazewatchError, match=r"2025-03\.csv"):
            write_report(tmp_path, out, daily)
    assert log.read_bytes() == before
