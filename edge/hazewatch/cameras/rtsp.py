"""An RTSP stream, through the FFmpeg inside OpenCV."""

import os
import time
from urllib.parse import quote

import cv2

from hazewatch.cameras import LOGIN_REFUSED, CameraError, seconds_left
from hazewatch.cameras.key_frame import ONE_THREAD, next_key_frame
from hazewatch.config import Camera
from hazewatch.images import Pixels

# UDP loses packets, which smears frames. One frame needs neither sound nor a study of the stream.
# Until a key frame comes, a decoder may paint on grey, and grey would read as haze.
OPTIONS = "rtsp_transport;tcp|allowed_media_types;video|fpsprobesize;0|probesize;32|avdiscard;nonkey"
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
    os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = OPTIONS
    with os.fdopen(_divert_messages(), "rb") as messages:
        milliseconds = int(1000 * seconds_left(deadline))
        limits = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, milliseconds, cv2.CAP_PROP_READ_TIMEOUT_MSEC, milliseconds]
        capture = cv2.VideoCapture(_with_login(camera), cv2.CAP_FFMPEG, limits + ONE_THREAD)
        try:
            if capture.isOpened():
                return next_key_frame(capture, deadline)
        finally:
            capture.release()
        said = messages.read() or b""
    cause = (
        "the camera did not answer in time" if time.monotonic() >= deadline else "the stream does not open"
    )
    raise next((error for words, error in CAUSES.items() if words in said), CameraError(cause))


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
