"""The part of a camera's picture that is judged."""

import math
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # a run at night reads the config, and must not load NumPy
    from hazewatch.images import Pixels

WHOLE_PICTURE = (0.0, 0.0, 1.0, 1.0)


class View(NamedTuple):
    rotate: int = 0  # degrees clockwise: 0, 90, 180 or 270; applied first
    crop: tuple[float, float, float, float] = WHOLE_PICTURE  # left, top, right, bottom, as shares

    def apply(self, frame: "Pixels") -> "Pixels":
        """Turn and crop a picture. At least one pixel is left."""
        if self == View():
            return frame
        for _ in range(self.rotate // 90):
            frame = frame[::-1].swapaxes(0, 1)
        left, top, right, bottom = self.crop
        return frame[_span(top, bottom, frame.shape[0]), _span(left, right, frame.shape[1])].copy()

    def decode_side(self, side_after_crop: int) -> int:
        """The `min_side` at which to decode a whole frame, so that the crop keeps this much detail."""
        left, top, right, bottom = self.crop
        return math.ceil(side_after_crop / min(right - left, bottom - top))


def _span(start: float, end: float, size: int) -> slice:
    first = min(round(start * size), size - 1)
    return slice(first, max(round(end * size), first + 1))
