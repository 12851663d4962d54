import os
import re
import shutil
import stat
import subprocess
from datetime import UTC, datetime

import pytest

from hazewatch.config import load_config
from hazewatch.sun import Place
from hazewatch_fleet import daylight

RIDGE = ("--ssh", "pi@ridge.invalid", "--latitude", "-33.9", "--longitude", "151.2")


def test_init_writes_a_private_config_that_git_ignores(hazewatch, tmp_path):
    login = ("--source", "rtsp://192.0.2.1/a", "--username", "admin", "--timezone", "Australia/Sydney")
    done = hazewatch("init", "北 ridge", *RIDGE, *login, input='p@ss#"\n', cwd=tmp_path)
    assert re.search(r"33.9 south, 151.2 east: sunrise 0\d:\d\d, sunset [12]\d:\d\d", done.stdout)
    path = tmp_path / "stations/北 ridge.toml"
    config = load_config(path)
    assert (config.cameras[0].password, config.deploy.ssh) == ('p@ss#"', "pi@ridge.invalid")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600

    assert "exists already" in hazewatch("init", "北 Ridge", *RIDGE, cwd=tmp_path).stderr
    assert load_config(path) == config
    if shutil.which("git"):
        script = "git init -q && git status --porcelain"
        assert subprocess.check_output(["sh", "-c", script], cwd=tmp_path) == b""


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("../up",), "`name` must be"),
        (("a", "--every-minutes", "7"), "cannot run evenly"),
        (("a", "--timezone", "Mars/Olympus"), "unknown timezone"),
        (("a", "--latitude", "151.2"), "`latitude` must be"),
        (("a", "--ssh=-p22"), "with no options"),
    ],
)
def test_init_refuses_a_mistake_and_writes_nothing(hazewatch, tmp_path, arguments, cause):
    done = hazewatch("init", *RIDGE, *arguments, cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert cause in done.stderr
    assert not list(tmp_path.iterdir())


def test_mistakes_in_the_inventory_stop_a_command_before_it_connects(hazewatch, tmp_path):
    def refusal(*arguments):
        done = hazewatch(*arguments, cwd=tmp_path, env={**os.environ, "PATH": str(tmp_path)})  # no ssh
        assert done.returncode == 2
        return done.stderr

    assert "no stations" in refusal("deploy", "--station", "a")
    hazewatch("init", "a", *RIDGE, cwd=tmp_path)
    assert "no station 'c'" in refusal("status", "c")
    first, second = tmp_path / "stations/a.toml", tmp_path / "stations/b.toml"
    second.write_text(first.read_text())
    assert "same `name`" in refusal("deploy")
    second.write_text(first.read_text().replace('"a"', '"b"'))
    assert "same `ssh` and `folder`" in refusal("collect")
    second.write_text(second.read_text().replace("pi@", "other@"))
    assert "name one, or add --all" in refusal("uninstall")
    second.write_text(re.sub(r"l\w+tude = .*", "", second.read_text()))
    assert "needs `latitude` and `longitude`" in refusal("deploy")


def test_daylight_shows_a_wrong_sign(monkeypatch):
    class Midsummer(datetime):
        @classmethod
        def now(cls, zone):
            return datetime(2027, 6, 21, 12, tzinfo=UTC).astimezone(zone)

    monkeypatch.setattr(daylight, "datetime", Midsummer)
    london = daylight.describe_daylight(Place(51.5, -0.13), "Europe/London")
    assert re.search(r"sunrise 04:4[2-5], sunset 21:2[0-3] \(Europe/London\)$", london)
    assert "check the longitude's sign" in daylight.describe_daylight(Place(40.7, 74), "America/New_York")
    assert "stays up all day" in daylight.describe_daylight(Place(78, 15), "Europe/Oslo")
