"""The Pi's ribbon camera, through rpicam-still: OpenCV opens it, but reads nothing."""

import shutil
import subprocess

from hazewatch.cameras import CameraError, seconds_left
from hazewatch.config import Camera

PROGRAMS = ("rpicam-still", "libcamera-still")
DEFAULTS = {
    "--timeout": "1500",  # milliseconds for the exposure to settle; no deadline, and 0 waits for ever
    "--autofocus-mode": "manual",  # autofocus hunts in fog, or settles on the housing's glass
    "--lens-position": "0",  # infinity
    "--awb": "daylight",  # automatic white balance would remove the colour of smoke
}


def grab(camera: Camera, deadline: float) -> bytes:
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if not program:
        raise CameraError("rpicam-still is missing; run: sudo apt install rpicam-apps-lite", retry_seconds=0)
    defaults = DEFAULTS | ({"--camera": camera.source} if camera.source else {})
    # rpicam-still refuses an option that is given twice.
    given = {"--timeout" if word == "-t" else word.partition("=")[0] for word in camera.options}
    options = [word for pair in defaults.items() if pair[0] not in given for word in pair]
    command = [program, "--nopreview", *options, *camera.options, "--encoding", "jpg", "--output", "-"]
    try:
        # It inherits the worker's lifeline, and so dies with the run.
        done = subprocess.run(command, capture_output=True, timeout=seconds_left(deadline), close_fds=False)
    except subprocess.TimeoutExpired as error:
        raise CameraError(f"rpicam-still hung, and was killed after {camera.timeout_seconds:g} s") from error
    except OSError as error:
        raise CameraError(f"{program} cannot be started: {error.strerror}") from error
    if done.returncode or not done.stdout:
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise CameraError(f"rpicam-still gave no picture (exit {done.returncode}): {last_words}")
    return done.stdout
