import json
from datetime import UTC, timedelta

import numpy as np
import pytest

from hazewatch.errors import HazewatchError
from hazewatch_fleet.calibration.comparison import Comparison, choose_camera
from hazewatch_fleet.calibration.instrument import Hints, read_instrument
from hazewatch_fleet.calibration.saved import load_calibration, save_calibration
from hazewatch_fleet.readings import read_logs
from hazewatch_fleet.report import write_report
from report.station_logs import START, reading, write_log

DAYS, HOURS = 24, 10
MOMENTS = [START + timedelta(days=day, hours=hour) for day in range(DAYS) for hour in range(HOURS)]
DAY = np.arange(DAYS * HOURS) // HOURS
RNG = np.random.default_rng(0)
INDEX = (RNG.uniform(5, 65, DAYS)[DAY] + RNG.uniform(0, 30, len(DAY))).round(2)
NOISE = np.exp(RNG.normal(0, 0.1, len(DAY)))
VISIBILITY = 20_000 * np.exp(-INDEX / 25) * NOISE
PM = 6 * np.exp(INDEX / 35) * NOISE


def write_files(folder, columns, moments=MOMENTS, fields=lambda row: {}):
    write_log(folder, [reading(time, float(INDEX[row]), **fields(row)) for row, time in enumerate(MOMENTS)])
    rows = zip(moments, *columns.values(), strict=True)
    lines = [
        ",".join(["time", *columns]),
        *(",".join([str(time), *map(str, cells)]) for time, *cells in rows),
    ]
    (folder / "sensor.csv").write_text("\n".join(lines))


def compare(folder, columns, stamp="middle", hints=None, **changes):
    write_files(folder, columns, **changes)
    instrument = read_instrument(folder / "sensor.csv", Hints(**hints or {}))
    return Comparison(read_logs(folder).cameras[0], instrument, UTC, stamp, 80)


@pytest.mark.parametrize(("name", "values", "at_50"), [("visibility_m", VISIBILITY, 2707), ("pm25", PM, 25)])
def test_a_falling_or_rising_curve_is_recovered(tmp_path, name, values, at_50):
    comparison = compare(tmp_path, {name: values})
    estimate = comparison.calibration.estimate(50, "m1")
    assert estimate.value == pytest.approx(at_50, rel=0.08)
    assert at_50 / 1.3 < estimate.low < at_50 < estimate.high < at_50 * 1.3
    assert not comparison.disagreeing
    assert comparison.calibration.estimate(100, "m1") is comparison.calibration.estimate(50, "m2") is None


def test_falsified_days_are_listed_and_do_not_bend_the_curve(tmp_path):
    comparison = compare(tmp_path, {"pm25": np.where(np.isin(DAY, (4, 17)), PM / 3, PM)})
    listed = [line for line in comparison.lines() if "times lower than expected" in line]
    assert [line.split()[0] for line in listed] == ["2025-03-07", "2025-03-20"]
    assert len(comparison.disagreeing) == 2
    assert comparison.calibration.estimate(50, "m1").value == pytest.approx(25, rel=0.08)


def test_gross_false_days_do_not_hide_behind_poor_agreement(tmp_path):
    comparison = compare(tmp_path, {"pm25": np.where(np.isin(DAY, (4, 11, 17)), PM * 30, PM)})
    assert comparison.agreement.skill < 0.5 < comparison.agreement.usual_skill
    assert len(comparison.disagreeing) == 3 and not comparison.agreement.why_poor


def test_a_day_has_no_say_in_its_own_prediction(tmp_path):
    before = compare(tmp_path, {"pm25": PM}).agreement.expected
    after = compare(tmp_path, {"pm25": np.where(DAY == 5, PM * 9, PM)}).agreement.expected
    assert before[DAY == 5].tolist() == after[DAY == 5].tolist()
    assert before[DAY != 5].tolist() != after[DAY != 5].tolist()


@pytest.mark.parametrize(
    "values", [RNG.permutation(PM), PM * 0 + 20, 900 / PM], ids=["chance", "stuck", "backwards"]
)
def test_poor_agreement_offers_no_estimate(tmp_path, values):
    comparison = compare(tmp_path, {"pm25": values})
    text = "\n".join(comparison.lines())
    assert "Agreement is poor" in text and "about" not in text
    save_calibration(comparison.log, comparison.calibration)
    write_report(tmp_path, tmp_path / "report.html")
    assert "no estimate is offered" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("wet", [96, 0.96])
def test_fog_is_not_pollution(tmp_path, wet):
    foggy = (INDEX > 50) & (DAY % 2 == 0)
    columns = {"pm25": np.where(foggy, 5, PM), "RH": np.where(foggy, wet, wet / 2)}
    comparison = compare(tmp_path, columns)
    assert f"{foggy.sum()} in humid air" in comparison.notes[0]
    assert not comparison.disagreeing and not comparison.agreement.why_poor
    (tmp_path / "sensor.csv").rename(tmp_path / "weather.csv")
    del columns["RH"]
    assert compare(tmp_path, columns).agreement.why_poor
    assert not compare(
        tmp_path, columns, hints={"humidity_file": tmp_path / "weather.csv"}
    ).agreement.why_poor


@pytest.mark.parametrize("doubt", [{"basis": "model"}, {"clock": "unsynced"}, {"detail": "the lens is wet"}])
def test_doubtful_rows_enter_no_calibration(tmp_path, doubt):
    comparison = compare(tmp_path, {"pm25": PM}, fields=lambda row: doubt if row < 40 else {})
    assert comparison.pairs.index.tolist() == INDEX[40:].tolist()
    with pytest.raises(HazewatchError, match="no reading of ridge / main can be compared"):
        compare(tmp_path, {"pm25": PM}, fields=lambda row: doubt)


def test_a_wrong_zone_is_noticed(tmp_path):
    comparison = compare(
        tmp_path, {"visibility": VISIBILITY}, moments=[time + timedelta(hours=2) for time in MOMENTS]
    )
    assert "2 hours earlier" in comparison.notes[-1]


@pytest.mark.parametrize(("stamp", "minutes"), [("start", -50), ("end", 50), ("middle", 25)])
def test_a_mean_is_joined_to_its_period(tmp_path, stamp, minutes):
    moments = [time + timedelta(minutes=minutes) for time in MOMENTS]
    pairs = compare(tmp_path, {"pm25": PM}, stamp, moments=moments).pairs
    assert (pairs.index.tolist(), pairs.value.tolist()) == (INDEX.tolist(), PM.tolist())


def test_daily_means_are_joined_by_day(tmp_path):
    pairs = compare(tmp_path, {"pm25": PM[::HOURS]}, moments=[time.date() for time in MOMENTS[::HOURS]]).pairs
    assert pairs.index == pytest.approx(np.median(INDEX.reshape(DAYS, HOURS), axis=1))
    assert pairs.value.tolist() == PM[::HOURS].tolist()


def test_several_cameras_need_a_choice(tmp_path):
    write_log(tmp_path, [reading(START, 5.0, camera=name) for name in ("east", "west")])
    cameras = read_logs(tmp_path).cameras
    assert choose_camera(cameras, None, "west").camera == "west"
    with pytest.raises(HazewatchError, match="--camera among: ridge / east, ridge / west"):
        choose_camera(cameras, None, None)


def test_the_first_stored_format_still_opens(tmp_path):
    write_log(tmp_path, [reading(START, 5.0)])
    stored = {
        "format": 1,
        "quantity": "visibility",
        "unit": "km",
        "instrument": "a.csv",
        "days": 9,
        "models": ["m1"],
    }
    (tmp_path / "calibrations").mkdir()
    (tmp_path / "calibrations/ridge@main.json").write_text(
        json.dumps({**stored, "points": [[0, 16, 8, 32], [100, 1, 0.5, 2]]})
    )
    assert dict(load_calibration(read_logs(tmp_path).cameras[0]).scale())[50] == "4 km (2 to 8)"


def test_the_commands_carry_an_estimate_into_the_report(tmp_path, hazewatch):
    write_files(tmp_path, {"visibility_m": VISIBILITY})
    calibrated = hazewatch("calibrate", ".", "sensor.csv", "--save", cwd=tmp_path)
    assert "Agreement is good" in calibrated.stdout, calibrated.stderr
    assert "Agreement with visibility is good" in (tmp_path / "calibration.html").read_text()
    assert hazewatch("report", ".", "--csv", "daily.csv", cwd=tmp_path).stdout.split() == [
        "report.html",
        "daily.csv",
    ]
    assert "at the peak, visibility about" in (tmp_path / "report.html").read_text()


def test_a_replays_calibration_does_not_serve_the_replay_beside_it(tmp_path):
    calibration = compare(tmp_path, {"visibility_m": VISIBILITY}).calibration
    month = tmp_path / "readings/2025-03.csv"
    for name in ("highway.csv", "town.csv"):
        (tmp_path / name).write_bytes(month.read_bytes())

    def camera(path):
        return read_logs(tmp_path / path).cameras[0]

    save_calibration(camera("highway.csv"), calibration)
    assert load_calibration(camera("highway.csv")) == calibration
    assert load_calibration(camera("town.csv")) is load_calibration(camera(".")) is None
    save_calibration(camera(month), calibration)
    assert load_calibration(camera(".")) == calibration


def test_days_in_utc_are_said_to_be(tmp_path):
    zoned = compare(tmp_path, {"pm25": PM[::HOURS]}, moments=[time.date() for time in MOMENTS[::HOURS]])
    bare = Comparison(zoned.log, zoned.instrument, None, "middle", 80)
    assert ["Days are in UTC" in "".join(one.lines()) for one in (zoned, bare)] == [False, True]
