from datetime import UTC, datetime

import numpy as np
import pytest

from hazewatch.config import load_config
from hazewatch.images import decode
from hazewatch.station import frames
from hazewatch.station.frames import keep_frame
from hazewatch.station.look import Look
from hazewatch.station.memory import Memory
from hazewatch.station.worker import is_evidence, small_jpeg
from hazewatch.verdict import Verdict

NOW = datetime(2026, 3, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("verdict", "minutes_since", "kept"),
    [
        (Verdict("ok", "clean", 0.99), 5, False),
        (Verdict("ok", "hazy", 0.99), 5, True),
        (Verdict("blocked"), 5, True),
        (Verdict("ok", "clean", 0.6), 5, True),
        (Verdict("ok", "clean", 0.99), 59.9, True),
        (Verdict("ok", "clean", 0.99), -500, True),
    ],
)
def test_changes_doubts_and_a_sample_are_kept(station, verdict, minutes_since, kept):
    config = load_config(station.config)
    memory = Memory(state="ok clean", last_frame=NOW.timestamp() - 60 * minutes_since)
    assert is_evidence(Look(config, config.cameras[0], memory, NOW, "synced", ""), verdict) == kept


def test_a_steady_station_keeps_one_frame(station):
    for _ in range(2):
        station.refresh()
        station.capture(log_odds=-5)
    assert [bool(row["frame"]) for row in station.rows()] == [True, False]


def test_saving_can_be_turned_off(station):
    station.configure(frames={"save": False})
    assert (station.capture()["frame"], (station.data / "frames").exists()) == ("", False)


def test_a_frame_is_small():
    assert decode(small_jpeg(np.zeros((1080, 1920, 3), np.uint8))).shape == (360, 640, 3)


def test_the_oldest_frames_go_at_the_cap_and_past_days_are_not_listed_again(station, monkeypatch):
    station.configure(frames={"max_megabytes": 0.3})
    config, listed, frames_of = load_config(station.config), set(), frames._frames_of
    times = [f"2026-03-{day:02}T{hour:02}:00:00Z" for day in range(1, 21) for hour in (9, 12, 15)]
    paths = [keep_frame(config, time, "main", bytes(10_000)) for time in times[:-1]]
    monkeypatch.setattr(frames, "_frames_of", lambda day: listed.add(day) or frames_of(day))
    paths.append(keep_frame(config, times[-1], "main", bytes(10_000)))
    assert sorted(station.data.glob("frames/*/*")) == [station.data / path for path in paths[-30:]]
    assert len(listed) <= 4
