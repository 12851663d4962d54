import time
from datetime import UTC, datetime, timedelta

import pytest

from hazewatch.log import append_readings
from hazewatch.reading import REPLAY_RUN_PREFIX, Reading, format_time
from hazewatch_fleet.agent import health
from hazewatch_fleet.status import judge_health
from hazewatch_fleet.terminal import print_table

CONTENTS = {"version": "1", "model": {"id": "m-1", "kind": "haze"}, "cameras": ["main"], "every_minutes": 5}


@pytest.fixture
def problems(tmp_path, monkeypatch):
    monkeypatch.setattr(health, "installed_line", lambda _: None)

    def judge(*rows, clock_offset=0, installed_ago=10**6, **facts):
        for minutes_ago, status, *run in rows:
            moment = format_time(datetime.now(UTC) - timedelta(minutes=minutes_ago))
            append_readings(
                tmp_path / "data", [Reading(moment, "ridge", "main", status, run=run[0] if run else "r-1")]
            )
        running = {"number": 1, "deployed_at": time.time() - installed_ago, "contents": CONTENTS}
        sound = {"running": running, "is_scheduled": True, "cron_runs": True, "free_bytes": 10**9}
        found = health.health(str(tmp_path), "data", REPLAY_RUN_PREFIX)
        return " | ".join(judge_health({**found, **sound, **facts}, clock_offset).problems)

    return judge


@pytest.mark.parametrize(
    ("rows", "facts", "expected"),
    [
        ([(60, "camera_error"), (55, "ok"), (1, "dark")], {}, ""),
        ([(-200_000, "ok"), (-100_000, "ok"), (1, "ok")], {}, ""),
        ([], {"installed_ago": 60}, ""),
        ([], {}, "logged nothing for 12 d"),
        ([(30, "ok")], {}, "logged nothing for 30 min"),
        ([(30, "ok"), (1, "ok", "replay-1")], {}, "logged nothing for 30 min"),
        ([(60, "frozen"), (1, "dark")], {}, "main gave frozen"),
        ([(1, "ok")], {"free_bytes": 10**7}, "of its disk are free"),
        ([(1, "ok")], {"cron_runs": False}, "cron is not running"),
        ([(1, "ok")], {"clock_offset": -7200}, "2 h behind"),
    ],
)
def test_what_needs_attention(problems, rows, facts, expected):
    found = problems(*rows, **facts)
    assert expected in found if expected else not found


def test_a_station_cannot_steer_the_terminal(capsys):
    print_table(["DETAIL"], [["\x1b[2Jall\nwell"]])
    assert capsys.readouterr().out == "DETAIL\n[2Jall well\n"


@pytest.mark.parametrize(("basis", "shown"), [("site", "hazy 88.0"), ("model", "hazy 88.0 (provisional)")])
def test_a_provisional_reading_is_marked(tmp_path, monkeypatch, basis, shown):
    monkeypatch.setattr(health, "installed_line", lambda _: None)
    now = format_time(datetime.now(UTC))
    append_readings(tmp_path / "data", [Reading(now, "ridge", "main", "ok", "hazy", 0.9, 88.0, basis)])
    found = health.health(str(tmp_path), "data", REPLAY_RUN_PREFIX)
    assert judge_health({**found, "running": {"number": 1, "contents": CONTENTS}}, 0).rows[0][1] == shown
