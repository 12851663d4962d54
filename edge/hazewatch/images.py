"""The one way from a file to pixels, shared by training, quantization and the station."""

import os
from pathlib import Path

import cv2
import numpy as np

from hazewatch import MAX_PIXELS
from hazewatch.errors import CorruptImageError
from hazewatch.jpeg import START_OF_IMAGE, whole_jpeg_size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from numpy.typing import NDArray

    Pixels = NDArray[np.uint8]
else:
    Pixels = np.ndarray

MAX_FILE_BYTES = 256 * 2**20
# A 1080p frame decodes at a quarter of its size, a 12-megapixel one at an eighth.
WORKING_SIDE = 256
REDUCED_DECODES = (
    (8, cv2.IMREAD_REDUCED_COLOR_8),
    (4, cv2.IMREAD_REDUCED_COLOR_4),
    (2, cv2.IMREAD_REDUCED_COLOR_2),
)
TOO_MANY_PIXELS = f"the picture has more than {MAX_PIXELS // 10**6} megapixels"

# Once a block this large has been freed, glibc keeps smaller ones for reuse (see mallopt(3)).
# Otherwise each frame's buffers go back to the kernel, and faulting them in costs a tenth of its time.
np.empty(16 * 2**20, np.uint8)


def read_image(path: str | os.PathLike[str], min_side: int = WORKING_SIDE) -> Pixels:
    """Read a file as `decode` does. The content decides the format, not the name."""
    try:
        if Path(path).stat().st_size > MAX_FILE_BYTES:
            raise CorruptImageError(f"the file is larger than {MAX_FILE_BYTES // 2**20} MiB")
        return decode(Path(path).read_bytes(), min_side)
    except OSError as error:
        raise CorruptImageError(f"the file cannot be read: {error.strerror}") from error


def decode(data: bytes, min_side: int = WORKING_SIDE) -> Pixels:
    """Return upright uint8 RGB. A JPEG is decoded as small as leaves both sides at least `min_side`."""
    if not data:
        raise CorruptImageError("the file is empty")
    mode = cv2.IMREAD_COLOR
    if data.startswith(START_OF_IMAGE):
        width, height = whole_jpeg_size(data)
        if width * height > MAX_PIXELS:
            raise CorruptImageError(TOO_MANY_PIXELS)
        short_side = min(width, height)
        mode = next((flag for factor, flag in REDUCED_DECODES if short_side >= factor * min_side), mode)
    try:
        bgr = cv2.imdecode(np.frombuffer(data, np.uint8), mode)
    except cv2.error as error:
        raise CorruptImageError(TOO_MANY_PIXELS if "CV_IO_MAX" in str(error) else "not a picture") from error
    if bgr is None:
        raise CorruptImageError("not a picture, or one that is cut short")
    return from_bgr(bgr)


def from_bgr(bgr: "cv2.typing.MatLike") -> Pixels:
    """Turn OpenCV's channel order into ours."""
    return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), np.uint8)


def resize(image: Pixels, width: int, height: int) -> Pixels:
    """Stretch the whole picture to a size. Averaging areas agrees with a reduced JPEG decode."""
    return np.asarray(cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA), np.uint8)


def decode_side(width: int, height: int) -> int:
    """The `min_side` to decode at for a network of this size."""
    return max(WORKING_SIDE, width, height)
