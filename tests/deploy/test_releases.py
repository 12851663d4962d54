"""The steps of a deploy, on this machine."""

import json
import os
import subprocess
import sys

import pytest

from hazewatch.errors import HazewatchError
from hazewatch.log import read_readings
from hazewatch.model_file import ModelInfo
from hazewatch_fleet.agent import crontab, parts, releases, survey
from hazewatch_fleet.deploy.libraries import Platform, check_platform, library_parts
from hazewatch_fleet.deploy.models import objection
from hazewatch_fleet.deploy.parts import archive, code_part


def test_a_bare_deploy_runs_a_local_station_and_leaves_the_crontab_alone(hazewatch, tmp_path, make_model):
    starter = make_model("build/model.tflite", starter=True)
    (tmp_path / "crontab").write_text(f"#!/bin/sh\ntouch '{tmp_path}/called'\n")
    (tmp_path / "crontab").chmod(0o755)
    done = hazewatch("deploy", cwd=tmp_path, env={**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert done.returncode == 0, done.stderr
    folder = tmp_path / "build/station"
    rows = list(read_readings(folder / "data"))
    assert {row.model for row in rows} == {starter}
    assert {row.label for row in rows} >= {"clean", "hazy"}
    assert done.stdout.count(starter) == len(rows)
    assert "it is a starter model" in done.stderr
    assert f"capture --config {folder}/current/station.toml" in done.stdout
    assert "<html" in (tmp_path / "build/report.html").read_text()
    assert not (tmp_path / "called").exists()
    assert list(folder.glob(".hazewatch/parts/hazewatch-*/hazewatch/__pycache__/judge.*.pyc"))

    # The same release, where the host's answer is another.
    (answer,) = folder.glob(".hazewatch/parts/model-*/answer.json")
    answer.write_text(json.dumps([json.loads(answer.read_text())[0] + 3]))
    trial = subprocess.run(
        [sys.executable, "-IS", folder / "current/trial.py"], capture_output=True, text=True
    )
    assert trial.returncode == 1
    assert "on the host" in trial.stderr


@pytest.mark.parametrize(
    ("labels", "origin", "reason"),
    [
        (("clean", "hazy"), {"validation": {"clearly_worse_than_shipped": False}}, ""),
        (("clean", "hazy"), {"validation": {"clearly_worse_than_shipped": True}}, "clearly worse"),
        (
            ("clean", "hazy"),
            {"starter": True, "validation": {"clearly_worse_than_shipped": False}},
            "starter",
        ),
        (("clean", "hazy"), {}, "never compared"),
        (("cat", "dog"), {"validation": {"clearly_worse_than_shipped": False}}, "not haze"),
    ],
)
def test_which_models_go_out_unnamed(labels, origin, reason):
    found = objection(ModelInfo(labels, 0.5, origin))
    assert reason in found if reason else found is None


def test_a_damaged_transfer_is_refused(tmp_path):
    ((digest, chunk),) = archive(code_part("3.11")).chunks.items()
    (tmp_path / digest).write_bytes(chunk[:-1])
    with pytest.raises(HazewatchError, match="damaged on its way"):
        parts.unpack([tmp_path / digest], tmp_path / "part")
    assert not (tmp_path / "part").exists()


def test_a_32_bit_system_on_a_64_bit_kernel_gets_tflite_runtime(monkeypatch, tmp_path):
    monkeypatch.setattr("platform.machine", lambda: "aarch64")
    monkeypatch.setattr("struct.calcsize", lambda _: 4)
    machine = survey.survey(str(tmp_path), uses_cron=False)["machine"]
    (part,) = library_parts(Platform(machine, "3.11"), with_mqtt=False)
    assert part.name.startswith("tflite-runtime-2.14.0-py3.11-armv7l")
    with pytest.raises(HazewatchError, match="use 64-bit"):
        check_platform(Platform(machine, "3.13"), "2.41")


def test_a_crontab_that_cannot_be_read_is_not_replaced(monkeypatch, tmp_path):
    script = f'#!/bin/sh\n[ "$1" = -l ] || : > "{tmp_path}/written"\necho "Input/output error" >&2; exit 1\n'
    (tmp_path / "crontab").write_text(script)
    (tmp_path / "crontab").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(HazewatchError, match="Input/output error"):
        crontab.set_line(tmp_path, "* * * * * true")
    assert not (tmp_path / "written").exists()


def test_a_users_own_current_is_not_taken_over(tmp_path):
    (tmp_path / "current").symlink_to(tmp_path)
    with pytest.raises(HazewatchError, match="is not hazewatch's"):
        releases.prepare(str(tmp_path), [], [], 0)
