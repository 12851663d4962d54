"""An RTSP stream, through the FFmpeg inside OpenCV."""

import os
import time
from urllib.parse import quote

import cv2

from hazewatch.cameras import LOGIN_REFUSED, CameraError, seconds_left
from hazewatch.config import Camera
from hazewatch.images import Pixels, from_bgr

# UDP loses packets, which smears frames. One frame needs neither sound nor a measured frame rate.
OPTIONS = "rtsp_transport;tcp|allowed_media_types;video|fpsprobesize;0"
# Until a key frame comes, an H.265 decoder paints on grey, and grey would read as haze.
FRAME_TYPE = getattr(cv2, "CAP_PROP_FRAME_TYPE", None)
KEY_FRAME = ord("I")
KEY_FRAMES_ONLY = "|avdiscard;nonkey"  # for OpenCV 4.6, which does not tell a frame's type
# FFmpeg's own words hold the address and its password, so they are only searched, never passed on.
CAUSES = {
    b"failed: 401": CameraError(LOGIN_REFUSED, retry_seconds=0),
    b"failed: 403": CameraError(LOGIN_REFUSED, retry_seconds=0),
    b"failed: 404": CameraError("the camera has no stream at this path (404); check `source`"),
    b"Connection refused": CameraError("the camera refused the connection; check the port in `source`"),
    b"Failed to resolve": CameraError("the camera's host name is not known; check `source`"),
    b"No route to host": CameraError("there is no route to the camera; check its power and cable"),
    b"Network is unreachable": CameraError("the network is down"),
}


def grab(camera: Camera, deadline: float) -> Pixels:
    os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = OPTIONS + ("" if FRAME_TYPE else KEY_FRAMES_ONLY)
    with os.fdopen(_divert_messages(), "rb") as messages:
        milliseconds = int(1000 * seconds_left(deadline))
        limits = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, milliseconds, cv2.CAP_PROP_READ_TIMEOUT_MSEC, milliseconds]
        if hasattr(cv2, "CAP_PROP_N_THREADS"):  # each thread holds frames, and delays the first one
            limits += [cv2.CAP_PROP_N_THREADS, 1]
        capture = cv2.VideoCapture(_with_login(camera), cv2.CAP_FFMPEG, limits)
        try:
            if capture.isOpened():
                return _key_frame(capture, deadline)
        finally:
            capture.release()
        said = messages.read() or b""
    cause = (
        "the camera did not answer in time" if time.monotonic() >= deadline else "the stream does not open"
    )
    raise next((error for words, error in CAUSES.items() if words in said), CameraError(cause))


def _key_frame(capture: cv2.VideoCapture, deadline: float) -> Pixels:
    while capture.grab() and time.monotonic() < deadline:
        if not FRAME_TYPE or capture.get(FRAME_TYPE) == KEY_FRAME:
            decoded, bgr = capture.retrieve()
            if decoded:
                return from_bgr(bgr)
    raise CameraError(
        "no key frame came; shorten the camera's key-frame interval, or raise `timeout_seconds`"
    )


def _with_login(camera: Camera) -> str:
    login = f"{quote(camera.username, safe='')}:{quote(camera.password, safe='')}@"
    return camera.source.replace("://", f"://{login}", 1) if camera.username else camera.source


def _divert_messages() -> int:
    """Point this process's standard error at a pipe that never blocks, and return its other end."""
    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    os.set_blocking(writer, False)
    os.dup2(writer, 2)
    os.close(writer)
    return reader
