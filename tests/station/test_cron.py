import sys
from pathlib import Path

import pytest

from hazewatch.cron import cron_line, cron_schedule, runs_config
from hazewatch.errors import HazewatchError
from sandbox import Sandbox
from station.rig import Station, wait_until


@pytest.mark.parametrize(
    ("minutes", "fields"), [(5, "*/5 * * * *"), (120, "0 */2 * * *"), (1440, "0 12 * * *")]
)
def test_schedules(minutes, fields):
    assert cron_schedule(minutes) == fields


@pytest.mark.parametrize(
    ("config", "minutes", "words"),
    [("/a", 7, "evenly"), ("a", 5, "absolute"), ("/a\nb", 5, "line break"), ("/a" * 500, 5, "too long")],
    ids=lambda value: str(value)[:10],
)
def test_what_cron_cannot_run_is_refused(config, minutes, words):
    with pytest.raises(HazewatchError, match=words):
        cron_line(["/bin/hazewatch"], Path(config), minutes)


def test_an_entry_is_known_by_its_config(station):
    line = cron_line(["/bin/hazewatch"], station.config, 5)
    assert runs_config(f"{line} # note", station.config)
    assert runs_config(f"* * * * * cd {station.folder} && hazewatch capture", station.config)
    assert not runs_config(f"# {line}", station.config)
    assert not runs_config(f"{line}.old", station.config)


def test_the_real_cron_runs_doctors_line_in_an_awkward_folder(tmp_path):
    folder = tmp_path / "Bo's 100% ridge"
    folder.mkdir()
    station = Station(folder)
    doctor = [sys.executable, "-m", "hazewatch", "doctor", "--config", station.config]
    with Sandbox(tmp_path / "box", []) as box:
        line = box.run("root", *doctor, check=False).stdout.split("and add: ")[1].splitlines()[0]
        box.run("root", "crontab", "-", input=f"{line} >{tmp_path}/said 2>&1; echo $? >{tmp_path}/code\n")
        assert "the daemon is not running" in box.run("root", *doctor, check=False).stdout
        box.start_cron()
        assert wait_until(lambda: (tmp_path / "code").exists() and (tmp_path / "code").read_text()) == "0\n"
        assert (tmp_path / "said").read_text() == ""
        assert [row["status"] for row in station.rows()] == ["ok"]
        assert "FAIL" not in box.run("root", *doctor).stdout
