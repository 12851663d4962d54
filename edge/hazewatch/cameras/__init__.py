"""One adapter for each kind of camera: a module named as the kind, with `grab(camera, deadline)`.

`grab` returns a picture file's bytes or RGB pixels. It may hang or crash, so only workers call it.
"""

import importlib
import math
import time
from collections.abc import Callable

from hazewatch.config import Camera
from hazewatch.errors import CorruptImageError, HazewatchError
from hazewatch.images import Pixels, decode

MAX_PICTURE_BYTES = 64 * 2**20
TOO_LARGE = f"the picture is larger than {MAX_PICTURE_BYTES // 2**20} MiB; lower the camera's resolution"
LOGIN_REFUSED = "the camera refused the login; check `username` and `password`"
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.2, 1.0
# Time for another program to finish writing a picture. One that is bad for longer stays bad.
REWRITE_SECONDS = 2.5


class CameraError(HazewatchError):
    """No frame came. The message never holds the camera's address, which may hold a password."""

    def __init__(self, cause: str, retry_seconds: float = math.inf) -> None:
        super().__init__(cause)
        self.retry_seconds = retry_seconds


def take_frame(camera: Camera, min_side: int, deadline: float, on_fault: Callable[[str], None]) -> Pixels:
    """Try until a whole frame comes or `deadline`, a monotonic time, is near; then raise the last fault."""
    grab = importlib.import_module(f"{__name__}.{camera.kind}").grab
    start, pause = time.monotonic(), FIRST_PAUSE_SECONDS
    while True:
        try:
            picture: bytes | Pixels = grab(camera, deadline)
            return decode(picture, min_side) if isinstance(picture, bytes) else picture
        except (CameraError, CorruptImageError) as error:
            retry_seconds = error.retry_seconds if isinstance(error, CameraError) else REWRITE_SECONDS
            if time.monotonic() + pause > min(start + retry_seconds, deadline - FIRST_PAUSE_SECONDS):
                raise
            on_fault(str(error))
        time.sleep(pause)
        pause = min(2 * pause, LONGEST_PAUSE_SECONDS)


def seconds_left(deadline: float) -> float:
    """Never zero, which to most timeouts means none."""
    return max(0.01, deadline - time.monotonic())
