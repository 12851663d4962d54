"""USB and ribbon cameras, against stand-ins: neither adapter has met hardware."""

import itertools
import time

import cv2
import numpy as np
import pytest

from hazewatch.cameras import CameraError, take_frame
from hazewatch.config import Camera
from station.rig import SCENE, wait_until


def grab(camera, seconds=30):
    return take_frame(camera, 256, time.monotonic() + seconds, print)


@pytest.fixture
def webcam(monkeypatch):
    """Plug in a device whose frames have the given levels of blue."""

    def plug_in(levels):
        class Device:
            def __init__(self, source, backend):
                opened.append(source)

            def read(self):
                level = next(levels, None)
                return level is not None, np.full((4, 4, 3), (level or 0, 0, 0), np.uint8)

            isOpened = release = lambda _: True

        opened = []
        monkeypatch.setattr(cv2, "VideoCapture", Device)
        return opened

    return plug_in


@pytest.mark.parametrize(("source", "opened_as"), [("1", 1), ("/dev/v4l/by-id/cam", "/dev/v4l/by-id/cam")])
@pytest.mark.parametrize("start", [[250] * 24, range(0, 200, 4)], ids=["stale frames", "slow exposure"])
def test_usb_is_read_until_the_exposure_settles(webcam, source, opened_as, start):
    opened = webcam(itertools.chain(start, itertools.cycle([199, 201])))
    assert grab(Camera("a", "usb", source))[0, 0].tolist() in ([0, 0, 199], [0, 0, 201])
    assert opened == [opened_as]


@pytest.mark.parametrize(
    ("levels", "words"), [([], "picamera"), (itertools.cycle([0] * 5 + [200] * 5), "not settled")]
)
def test_usb_without_a_steady_frame_gives_none(webcam, levels, words):
    webcam(iter(levels))
    with pytest.raises(CameraError, match=words):
        grab(Camera("a", "usb", "0"), seconds=0.3)


def test_a_missing_device_is_named(tmp_path):
    with pytest.raises(CameraError, match=r"there is no .*video9"):
        grab(Camera("a", "usb", str(tmp_path / "video9")), seconds=0.1)


def test_a_video_file_gives_its_first_frame(tmp_path):
    frame, path = SCENE.frame(), str(tmp_path / "clip.avi")
    writer = cv2.VideoWriter(path, cv2.VideoWriter_fourcc(*"MJPG"), 5, (SCENE.width, SCENE.height))
    writer.write(frame[..., ::-1].copy())
    writer.release()
    assert cv2.absdiff(grab(Camera("a", "file", path)), frame).mean() < 10


def test_picamera_is_retried_with_focus_at_infinity_and_a_fixed_white_balance(station):
    station.configure({"source": "picamera"})
    env = station.fake_rpicam("[ -e tried ] && exec cat latest.jpg; touch tried; exit 255")
    assert station.capture(env=env)["status"] == "ok"
    arguments = (station.folder / "arguments").read_text()
    assert "--autofocus-mode manual --lens-position 0 --awb daylight" in arguments


def test_picamera_options_replace_the_defaults(station, monkeypatch):
    monkeypatch.setenv("PATH", station.fake_rpicam("cat latest.jpg")["PATH"])
    grab(Camera("a", "picamera", "1", options=("--awb=cloudy", "-t", "500")))
    arguments = (station.folder / "arguments").read_text()
    assert "--camera 1 --awb=cloudy -t 500" in arguments
    assert "daylight" not in arguments
    assert "--timeout" not in arguments


def test_picamera_passes_on_the_programs_complaint(station, monkeypatch):
    script = "echo 'ERROR: *** no cameras available ***' >&2; exit 255"
    monkeypatch.setenv("PATH", station.fake_rpicam(script)["PATH"])
    with pytest.raises(CameraError, match=r"no cameras available|hung"):
        grab(Camera("a", "picamera", ""), seconds=0.35)


def test_a_hung_rpicam_is_killed_with_its_children(station):
    station.configure({"source": "picamera", "timeout_seconds": 2})
    env = station.fake_rpicam('trap "" TERM; tail -f "$PWD/arguments" & wait')
    assert station.capture(env=env)["status"] == "camera_error"
    wait_until(lambda: not station.processes())
