"""A USB or other V4L2 camera, through OpenCV."""

import os
import sys
import time
from pathlib import Path

import cv2

from hazewatch.cameras import CameraError
from hazewatch.config import Camera
from hazewatch.images import Pixels, from_bgr

# Exposure is reported to take 25 frames to settle, and to hold still for the first few of them.
MIN_FRAMES = 30
# Means of several frames are compared, so that flicker and noise cancel.
WINDOW_FRAMES = 5
STEADY_LEVELS = 1.0


def grab(camera: Camera, deadline: float) -> Pixels:
    source = int(camera.source) if camera.source.isdecimal() else camera.source
    capture = cv2.VideoCapture(source, cv2.CAP_V4L2 if sys.platform == "linux" else cv2.CAP_ANY)
    try:
        if not capture.isOpened():
            raise CameraError(_why_closed(Path(f"/dev/video{source}" if isinstance(source, int) else source)))
        levels: list[float] = []
        while time.monotonic() < deadline:
            read, bgr = capture.read()
            if not read:
                raise CameraError('the device gives no frames; for a ribbon camera use source = "picamera"')
            levels.append(sum(cv2.mean(bgr)) / 3)
            drift = sum(levels[-WINDOW_FRAMES:]) - sum(levels[-2 * WINDOW_FRAMES : -WINDOW_FRAMES])
            if len(levels) >= MIN_FRAMES and abs(drift) <= STEADY_LEVELS * WINDOW_FRAMES:
                return from_bgr(bgr)
        raise CameraError(f"the exposure had not settled after {len(levels)} frames; raise `timeout_seconds`")
    finally:
        capture.release()


def _why_closed(device: Path) -> str:
    if not device.exists():
        return f"there is no {device}; check the cable, and use a path under /dev/v4l/by-id/"
    if not os.access(device, os.R_OK | os.W_OK):
        return f"this user may not open {device}; add it to the `video` group"
    return f"{device} does not open as a camera; another program may be using it"
