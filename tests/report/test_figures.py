import csv
import json
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hazewatch_fleet.readings import read_logs
from hazewatch_fleet.report import summarize
from hazewatch_fleet.report.daily import write_daily
from hazewatch_fleet.report.series import chart_series
from hazewatch_fleet.report.tally import STATES
from report.station_logs import START, reading, sketch, write_log


def summary(folder, rows, **noted):
    write_log(folder, rows)
    (folder / "station.json").write_text(json.dumps(noted))
    return summarize(read_logs(folder))[0]


def daily(camera, folder):
    write_daily([camera], folder / "daily.csv")
    return list(csv.DictReader((folder / "daily.csv").read_text().splitlines()))


@pytest.mark.parametrize(
    ("letters", "minutes"),
    [
        ("ccHHHcc", [30]),
        ("ccHcccc", []),
        ("HHccHHcc", [60]),
        ("HHccccHH", [20, 20]),
        ("ppppppcc", []),
        ("HHppppHH", [20, 20]),
        ("HHH      HHH", [30, 30]),
        ("HHxxxxxxHH", [20, 20]),
        ("HH" + "d" * 60 + "HHc", [640]),
        ("HH" + "d" * 200 + "HHc", [20, 20]),
    ],
)
def test_episodes(tmp_path, letters, minutes):
    assert [episode.length / 60 for episode in summary(tmp_path, sketch(letters)).episodes] == minutes


def test_an_episode_knows_its_peak_and_its_doubts(tmp_path):
    rows = sketch("cHHH", clock="unsynced")
    rows[2] = rows[2]._replace(haze_index=97.0, detail="the lens may be dirty")
    (episode,) = summary(tmp_path, rows).episodes
    assert (episode.start, episode.peak) == (START.timestamp() + 600, 2)
    assert episode.unsynced and episode.lens_doubt and episode.ongoing


def test_uptime_loses_gaps_and_faults_but_not_nights(tmp_path):
    camera = summary(tmp_path, sketch("ccc   ddddddddxxcccc"))
    assert camera.coverage.interval == 600
    assert camera.longest_gaps() == [(START.timestamp() + 1800, 1800)]
    assert camera.uptime == pytest.approx(15 / 20)
    assert [(fault.name, fault.rows, fault.detail) for fault in camera.faults()] == [
        ("camera error", 2, "no answer")
    ]


def test_slow_cameras_and_changed_schedules_make_no_gaps(tmp_path):
    slow = [reading(START + timedelta(minutes=30 * step, seconds=step * 7 % 25), 10.0) for step in range(100)]
    quick = sketch("c" * 1500, START + timedelta(minutes=3000), minutes=5)
    camera = summary(tmp_path, slow + quick, every_minutes=5)
    assert camera.uptime == 1
    assert camera.judged == pytest.approx((3000 + 7500) * 60)


def test_a_camera_that_stopped_is_silent_and_not_clean(tmp_path):
    camera = summary(tmp_path, sketch("cccccc"), collected_at="2025-03-05T08:00:00Z")
    assert camera.last_reading()[0] == "silent"
    assert camera.uptime == pytest.approx(1 / 48)
    days = chart_series(camera, 1000)["days"]
    assert [STATES[state] for state in days["state"]] == ["clean", "missing", "missing"]
    assert days["partly"][0]


def test_one_fast_clock_does_not_silence_the_fleet(tmp_path):
    write_log(tmp_path / "a", sketch("cccc", station="a"))
    write_log(tmp_path / "b", sketch("cccc", START + timedelta(days=90), station="b", clock="unsynced"))
    write_log(tmp_path / "c", sketch("cccc", START - timedelta(days=1), station="c"))
    assert [camera.coverage.silent for camera in summarize(read_logs(tmp_path))] == [False, False, True]


def test_days_that_were_not_judged_have_no_figures(tmp_path):
    start = datetime(2025, 3, 3, tzinfo=UTC)
    rows = sketch("H" * 6 + "c" * 18 + " " * 24 + "p" * 24 + "x" * 24, start, minutes=60)
    days = daily(summary(tmp_path, rows), tmp_path)
    assert [day["hazy_hours"] for day in days] == ["6.0", "", "", ""]
    assert (days[0]["index_mean"], days[0]["episodes"], days[2]["index_mean"]) == ("27.5", "1", "")
    assert days[1]["missing_hours"] == days[2]["provisional_hours"] == days[3]["fault_hours"] == "24.0"


def test_days_and_hours_are_local_across_a_clock_change(tmp_path):
    rows = sketch(("c" * 7 + "H" + "c" * 16) * 3, datetime(2025, 3, 28, 23, tzinfo=UTC), minutes=60)
    camera = summary(tmp_path, rows, timezone="Europe/Rome")
    assert [day["judged_hours"] for day in daily(camera, tmp_path)] == ["24.0", "23.0", "24.0", "1.0"]
    assert chart_series(camera, 1000)["hours"]["hazy"][6:10].tolist() == [0, 1, 2, 0]


@settings(max_examples=25)
@given(letters=st.text("cHpdx ", min_size=1, max_size=80).filter(str.strip), most=st.sampled_from([5, 1000]))
def test_all_time_is_accounted_for_once(tmp_path_factory, letters, most):
    camera = summary(tmp_path_factory.mktemp("log"), sketch(letters, minutes=60), every_minutes=60)
    assert camera.days.seconds.sum() + camera.days.missing.sum() == len(letters.strip()) * 3600
    assert sum(episode.seen for episode in camera.episodes) == camera.hazy
    assert len(chart_series(camera, most)["points"]["index"]) <= most


def test_a_mostly_provisional_day_is_not_drawn_clean(tmp_path):
    (state,) = chart_series(summary(tmp_path, sketch("ppppppc")), 1000)["days"]["state"]
    assert STATES[state] == "provisional"


def test_rows_with_one_time_share_it(tmp_path):
    camera = summary(tmp_path, sketch("cccccc") + sketch("HHHHHH"))
    assert (camera.hazy, camera.judged, camera.episodes[0].length) == (1800, 3600, 3600)


def test_a_boot_with_an_old_date_invents_no_downtime(tmp_path):
    boot = sketch("cc", START - timedelta(days=200), clock="unsynced")
    assert summary(tmp_path, boot + sketch("cccc")).uptime == 1


def test_a_station_that_collect_cannot_reach_is_not_shown_as_clean(tmp_path):
    for name, letters, collected in (("dead", "c" * 6, "09:00"), ("live", "c" * 60, "18:00")):
        write_log(tmp_path / name, sketch(letters, station=name))
        (tmp_path / name / "station.json").write_text(
            json.dumps({"collected_at": f"2025-03-03T{collected}Z"})
        )
    found = [camera.last_reading() for camera in summarize(read_logs(tmp_path))]
    assert found == [("silent", "not collected since"), ("clean", "clean · 10")]
