"""A file that another program keeps replacing."""

import os
import time
from pathlib import Path

import cv2

from hazewatch.cameras import MAX_PICTURE_BYTES, REWRITE_SECONDS, TOO_LARGE, CameraError
from hazewatch.config import Camera
from hazewatch.errors import CorruptImageError
from hazewatch.images import Pixels, from_bgr

VIDEO_SUFFIXES = (".avi", ".mkv", ".mov", ".mp4", ".ts", ".webm")


def grab(camera: Camera, deadline: float) -> bytes | Pixels:
    try:
        with Path(camera.source).open("rb") as file:
            if camera.source.lower().endswith(VIDEO_SUFFIXES):
                return _first_frame(camera.source)
            if os.fstat(file.fileno()).st_size > MAX_PICTURE_BYTES:
                raise CameraError(TOO_LARGE, retry_seconds=0)
            return file.read(MAX_PICTURE_BYTES)
    except OSError as error:
        raise CameraError(f"cannot read {camera.source}: {error.strerror}", REWRITE_SECONDS) from error


def file_version(camera: Camera) -> str:
    """Changes whenever the file is written or replaced. Empty if it is missing, or the camera is no file."""
    status = _status(camera)
    return f"{status.st_mtime_ns}-{status.st_size}-{status.st_ino}" if status else ""


def why_stale(camera: Camera, last_version: str) -> str:
    """Empty unless the camera is a file that nothing is refreshing."""
    status = _status(camera)
    if not status:
        return ""
    age = time.time() - status.st_mtime
    if 0 < camera.max_age_seconds < age:
        return f"the file is {age:.0f} s old, and `max_age_seconds` is {camera.max_age_seconds:.0f}"
    return "the file has not changed since the last reading" if file_version(camera) == last_version else ""


def _status(camera: Camera) -> os.stat_result | None:
    try:
        return Path(camera.source).stat() if camera.kind == "file" else None
    except OSError:
        return None


def _first_frame(path: str) -> Pixels:
    read, bgr = cv2.VideoCapture(path).read()
    if not read:
        raise CorruptImageError("not a video, or one that is cut short")
    return from_bgr(bgr)
