import re
import subprocess

from hazewatch.images import read_image
from station.rig import SCENE, wait_until


def failures(station, **setup):
    """Each failed check's subject, with its finding and its fix."""
    done = station.run("doctor", **setup)
    failed = dict(re.findall(r"^FAIL  (.*?): (.*\n +fix: .+)", done.stdout, re.MULTILINE))
    assert (done.returncode, len(failed), done.stderr) == (int(bool(failed)), done.stdout.count("FAIL"), "")
    return failed


def test_a_new_station_lacks_only_its_schedule_and_gets_a_test_frame(station):
    station.configure({"rotate": 90})
    assert failures(station).keys() == {"cron", "last reading of main"}
    assert read_image(station.data / "doctor/main.jpg").shape == (SCENE.width, SCENE.height, 3)
    assert not station.rows()
    assert not list(station.data.glob("state/*/*"))


def test_a_station_that_stays_running_needs_no_cron(station, start):
    start(station.command("capture", "--every", "1h"), stderr=subprocess.DEVNULL)
    wait_until(station.rows)
    assert not failures(station)


def test_a_bad_config_gets_its_fix(station):
    station.configure({"sorce": 1})
    assert "fix: did you mean `source`?" in failures(station)["config"]


def test_a_bad_camera_and_an_old_reading_are_named(station):
    station.capture(at="2020-01-01T12:00Z")
    station.configure({"source": "gone.jpg", "timeout_seconds": 1.5})
    failed = failures(station)
    assert "camera_error" in failed["camera main"]
    assert "min ago" in failed["last reading of main"]


def test_a_bad_model_and_a_clock_that_is_behind_are_named(station):
    station.capture(at="2999-01-01T12:00Z")
    station.configure(model="latest.jpg")
    failed = failures(station)
    assert "damaged" in failed["model"]
    assert "set the clock" in failed["last reading of main"]


def test_a_missing_runtime_is_named(station):
    before = "import sys; sys.modules['ai_edge_litert'] = sys.modules['tflite_runtime'] = None"
    assert "pip install" in failures(station, before=before)["runtime"]
