"""The part of a camera's picture that is judged."""

from typing import NamedTuple

WHOLE_PICTURE = (0.0, 0.0, 1.0, 1.0)


class View(NamedTuple):
    rotate: int = 0  # degrees clockwise: 0, 90, 180 or 270; applied first
    crop: tuple[float, float, float, float] = WHOLE_PICTURE  # left, top, right, bottom, as shares
