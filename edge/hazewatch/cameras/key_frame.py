"""Taking one key frame from a video stream, without decoding the frames that come before it."""

import os
import time

import cv2

from hazewatch.cameras import CameraError
from hazewatch.images import Pixels, from_bgr

# Each thread holds frames, and delays the first one. OpenCV 4.6 has no such setting.
ONE_THREAD = [cv2.CAP_PROP_N_THREADS, 1] if hasattr(cv2, "CAP_PROP_N_THREADS") else []
# OpenCV 4.6 does not tell a frame's type, and 4.11 ignores `avdiscard`, so both are used.
FRAME_TYPE = getattr(cv2, "CAP_PROP_FRAME_TYPE", None)
KEY_FRAME = ord("I")
# Their decoders hold a frame back until later ones come, but give it up at the end of a file.
DECODED_APART = {int.from_bytes(name.encode(), "little"): name for name in ("h264", "hevc")}
UNDECODED = -1


def next_key_frame(stream: cv2.VideoCapture, deadline: float) -> Pixels:
    """`stream` was opened with `avdiscard;nonkey`."""
    codec = DECODED_APART.get(int(stream.get(cv2.CAP_PROP_FOURCC)), "")
    apart = codec and hasattr(os, "memfd_create") and stream.set(cv2.CAP_PROP_FORMAT, UNDECODED)
    while stream.grab() and time.monotonic() < deadline:
        if (frame := _decode_apart(stream, codec) if apart else _retrieve(stream)) is not None:
            return frame
    raise CameraError(
        "no key frame came; shorten the camera's key-frame interval, or raise `timeout_seconds`"
    )


def _decode_apart(stream: cv2.VideoCapture, codec: str) -> Pixels | None:
    """As a video of one frame, in memory. A camera sends its headers on connecting, or in the packet."""
    if not stream.get(cv2.CAP_PROP_LRF_HAS_KEY_FRAME):
        return None
    headers = int(stream.get(cv2.CAP_PROP_CODEC_EXTRADATA_INDEX))
    parts = (stream.retrieve(None, headers), stream.retrieve())
    # With intra refresh, a packet that is marked as a key frame may hold only a stripe of the picture.
    os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = f"input_format;{codec}|fpsprobesize;0|avdiscard;nonintra"
    with os.fdopen(os.memfd_create("key-frame"), "wb", buffering=0) as file:
        file.write(b"".join(part.tobytes() for found, part in parts if found and part is not None))
        video = cv2.VideoCapture(f"/proc/self/fd/{file.fileno()}", cv2.CAP_FFMPEG, ONE_THREAD)
        return _retrieve(video) if video.grab() else None


def _retrieve(video: cv2.VideoCapture) -> Pixels | None:
    if FRAME_TYPE and video.get(FRAME_TYPE) != KEY_FRAME:
        return None
    decoded, bgr = video.retrieve()
    return from_bgr(bgr) if decoded else None
