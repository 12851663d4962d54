import os
import pty
import signal
import subprocess
import time
from pathlib import Path

import pytest

from hazewatch.locks import run_lock
from hazewatch.model_file import SHIPPED_MODEL
from hazewatch.reading import COLUMNS
from scenes import jpeg
from station.rig import SCENE, picture, wait_until

ALPS = {"latitude": 46.55, "longitude": 7.98}
# Stands for native code that holds the GIL and every signal that can be held.
HANG = """
import ctypes, signal, hazewatch.judge
def hang(*_, **__):
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    ctypes.PyDLL(None).sleep(600)
hazewatch.judge.CameraJudge.{method} = hang
"""
FINISH_WRITING = """
import types, time, hazewatch.cameras
os.chdir({folder!r})
finish = lambda _: os.replace("whole.jpg", "latest.jpg")
hazewatch.cameras.time = types.SimpleNamespace(monotonic=time.monotonic, sleep=finish)
"""
FORBID = "import sys; sys.modules.update(dict.fromkeys({names!r}))"


def test_a_good_run_is_silent_and_leaves_one_row(station):
    row = station.capture()
    assert (station.done.returncode, station.done.stdout, station.done.stderr) == (0, "", "")
    assert tuple(row) == COLUMNS
    assert (row["station"], row["camera"], row["status"], row["basis"]) == ("ridge", "main", "ok", "model")
    assert row["label"] == ("hazy" if float(row["haze_index"]) >= 50 else "clean")
    assert row["clock"] in ("synced", "unsynced", "unknown")
    assert (station.data / row["frame"]).is_file()


def test_a_terminal_shows_the_reading(station):
    screen, terminal = pty.openpty()
    subprocess.run(station.command(), stdout=terminal, check=True)
    assert f"main  {station.rows()[0]['label']}, haze index" in os.read(screen, 1000).decode()
    os.close(screen)
    os.close(terminal)


def test_a_reading_imports_only_what_it_needs(station):
    imports = station.run(env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr.splitlines()
    names = [line.rpartition("|")[2].strip() for line in imports]
    unwanted = {"dataclasses", "logging", "subprocess", "multiprocessing", "hashlib", "ssl", "tensorflow"}
    assert station.rows()[0]["status"] == "ok"
    assert not unwanted & set(names)
    station.refresh()
    assert station.capture(before=FORBID.format(names=["numpy.lib", "cv2.typing"]))["status"] == "ok"


def test_a_file_that_is_not_refreshed_is_frozen(station):
    assert [station.capture()["status"] for _ in range(2)] == ["ok", "frozen"]
    assert (station.done.returncode, station.rows()[-1]["label"]) == (1, "")
    assert "camera main: frozen" in station.done.stderr
    station.refresh()
    os.utime(station.folder / "latest.jpg", (0, time.time() - 7200))
    assert "max_age_seconds" in station.capture()["detail"]
    station.configure({"max_age_seconds": 0})
    assert station.capture()["status"] == "ok"


def test_each_camera_gets_its_own_row(station):
    files = {"cut": picture()[:-2000], "empty": b"", "trailing": picture() + b"\0\0junk"}
    for name, content in files.items():
        (station.folder / name).write_bytes(content)
    with (station.folder / "huge").open("wb") as file:
        file.truncate(2**30)
    station.configure(*({"name": name, "source": name} for name in (*files, "huge", "missing")))
    station.capture()
    assert {row["camera"]: row["status"] for row in station.rows()} == {
        "cut": "corrupt",
        "empty": "corrupt",
        "trailing": "ok",
        "huge": "camera_error",
        "missing": "camera_error",
    }
    assert len({row["run"] for row in station.rows()}) == 1


def test_a_file_caught_half_written_is_read_again(station):
    station.refresh(picture()[:500])
    (station.folder / "whole.jpg").write_bytes(picture())
    assert station.capture(before=FINISH_WRITING.format(folder=str(station.folder)))["status"] == "ok"


def test_a_damaged_model_gives_model_error_rows(station):
    content = bytearray(SHIPPED_MODEL.read_bytes())
    content[len(content) // 2] ^= 1
    (station.folder / "m.tflite").write_bytes(content)
    station.configure({"name": "a"}, {"name": "b"}, model="m.tflite")
    station.capture()
    assert [(row["status"], "damaged" in row["detail"]) for row in station.rows()] == [
        ("model_error", True)
    ] * 2


@pytest.mark.parametrize(
    ("library", "words"),
    [("import os; os.kill(os.getpid(), 9)", "crashed while loading"), ("raise ImportError('x')", "not load")],
)
def test_a_broken_library_gives_a_row(station, library, words):
    (station.folder / "cv2.py").write_text(library)
    row = station.capture(before=f"import sys; sys.path.insert(0, {str(station.folder)!r})")
    assert (row["status"], words in row["detail"]) == ("model_error", True)


def test_native_code_that_hangs_is_killed(station):
    station.configure({"timeout_seconds": 1.5})
    row = station.capture(before=HANG.format(method="judge"))
    assert (row["status"], row["detail"][:21]) == ("camera_error", "timed out after 1.5 s")
    wait_until(lambda: not station.processes())


def test_state_that_cannot_be_saved_costs_no_row(station):
    station.configure({"timeout_seconds": 2.5})
    assert station.capture(before=HANG.format(method="save"))["status"] == "ok"


def test_unwritable_state_and_frames_cost_no_row(station):
    station.data.mkdir()
    for name in ("state", "frames"):
        (station.data / name).touch()
    row = station.capture()
    assert (row["status"], row["frame"], station.done.returncode) == ("ok", "", 0)
    assert "frame not saved" in row["detail"]


@pytest.mark.parametrize("content", [b"", b"\0" * 200, b"[1]", b'{"last_run": "soon"}'])
def test_damaged_state_is_started_afresh(station, content):
    (station.data / "state/main").mkdir(parents=True)
    (station.data / "state/main/capture.json").write_bytes(content)
    assert station.capture()["status"] == "ok"


def test_a_hanging_camera_holds_up_nothing_and_dies_with_its_run(station, start):
    env = os.environ | station.fake_rpicam('trap "" TERM IO; while :; do sleep 1; done')
    station.configure({"name": "pi", "source": "picamera", "timeout_seconds": 300}, {"name": "file"})
    first = start(station.command(), env=env)
    wait_until(lambda: station.rows() and (station.folder / "arguments").exists())
    with run_lock(station.data, "file"):
        assert [(row["camera"], row["status"]) for row in station.rows()] == [("file", "ok")]

    station.refresh()
    station.capture(env=env)
    assert [(row["camera"], row["status"]) for row in station.rows()[1:]] == [("pi", "busy"), ("file", "ok")]

    first.kill()
    first.wait()
    with run_lock(station.data, wait_seconds=0):
        wait_until(lambda: not station.processes())


def test_capture_is_busy_while_the_station_is_locked(station):
    with run_lock(station.data):
        assert (station.capture()["status"], station.done.returncode) == ("busy", 0)
    assert station.capture()["status"] == "ok"


def test_night_takes_one_frame_an_hour_and_otherwise_loads_no_numpy(station):
    station.configure(**ALPS)
    station.refresh(jpeg(SCENE.night()))
    assert station.capture(at="2026-03-01T23:00Z")["model"]
    row = station.capture(at="2026-03-01T23:55Z", before=FORBID.format(names=["numpy", "cv2"]))
    assert (row["status"], row["model"], station.done.returncode) == ("dark", "", 0)
    station.refresh(jpeg(SCENE.night()))
    row = station.capture(at="2026-03-02T00:00Z")
    assert (row["status"], bool(row["model"])) == ("dark", True)


def test_daylight_in_the_hourly_frame_shows_a_wrong_position_or_clock(station):
    station.configure(**ALPS)
    assert "check position and clock" in station.capture(at="2026-03-01T23:00Z")["detail"]
    for moment in ("2026-03-02T00:00Z", "2026-03-02T00:05Z"):  # a clock in doubt yields to the picture
        station.refresh()
        assert station.capture(at=moment, before="run.clock_status = lambda: 'unsynced'")["status"] == "ok"


def test_a_clock_that_goes_back_shows_and_loses_nothing(station):
    for moment in ("2026-03-01T00:10Z", "2026-02-28T23:50Z", "2026-03-01T00:10Z", "2026-03-01T00:05Z"):
        station.refresh()
        station.capture(at=moment)
    rows = station.rows()
    assert [row["clock"] for row in rows] == ["unsynced", "synced", "synced", "unsynced"]
    assert "the clock went back 1200 s" in rows[0]["detail"]
    assert len({row["run"] for row in rows}) == 4


def test_a_mistake_in_the_config_reaches_syslog(station):
    station.configure(lattitude=1)
    done = station.run()
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "did you mean `latitude`" in done.stderr
    assert "no row was written" in station.syslog()


def test_every_keeps_running_with_flat_memory_and_stops_cleanly(station, start):
    def size_after(rows):
        wait_until(lambda: len(station.rows()) >= rows)
        status = Path(f"/proc/{process.pid}/status").read_text()
        descriptors = len(list(Path(f"/proc/{process.pid}/fd").iterdir()))
        return int(status.split("RssAnon:")[1].split()[0]), descriptors

    process = start(station.command("capture", "--every", "0.1s"), stderr=subprocess.DEVNULL)
    (early, open_early), (late, open_late) = size_after(5), size_after(25)
    assert late - early < 100  # KiB
    assert open_late == open_early
    process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 0
    assert not station.processes()
    assert "ok" in {row["status"] for row in station.rows()}


@pytest.mark.parametrize("interval", ["0", "often", "10 days"])
def test_a_bad_interval_is_named(station, interval):
    done = station.run("capture", "--every", interval)
    assert (done.returncode, "such as 10s" in done.stderr) == (2, True)
