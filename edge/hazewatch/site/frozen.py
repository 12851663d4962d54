"""Telling a feed that repeats one picture from a view that merely holds still."""

import cv2
import numpy as np

from hazewatch.images import Pixels
from hazewatch.site.album import HOUR
from hazewatch.site.edges import Array

COLUMNS, ROWS = 48, 32
CELL = np.dtype("<u2")
SUM_A_LEVEL = 16  # a cell sums this many pixels of the thumbnail
# Sensor noise touches every row, even in the steadiest fog. A running clock touches only a few.
CLOCK_ROWS_SHARE = 0.3
# One quick repeat may be a camera that is read faster than it takes pictures.
REPEATS, ONE_REPEAT_AFTER = 2, HOUR / 2
# A video encoder never gives the same pixels twice. But daylight moved three cells in four by more than
# half a level within minutes on every real camera, so hours within a quarter of a level are no live view.
STILL_LEVELS, STILL_SHARE, STILL_FOR = 0.25, 0.75, 3 * HOUR
NO_FOG_IS_STILL_FOR = 18 * HOUR  # the sun has moved round, and no auto-exposure hides that


class FeedWatch:
    """`counts` is stored as JSON, and `cells` as it is."""

    def __init__(self) -> None:
        self.cells: Array = np.empty(0, CELL)  # the last picture, then the one at which the view fell still
        self.counts = {"repeats": 0.0, "time": 0.0, "still_since": 0.0}

    def see(self, thumb: Pixels, time: float) -> None:
        means = cv2.resize(thumb.astype(np.float32), (COLUMNS, ROWS), interpolation=cv2.INTER_AREA)
        now = (means * SUM_A_LEVEL).round().astype(CELL)
        counts = self.counts
        if len(self.cells):
            last, still = self.cells.reshape(2, ROWS, COLUMNS)
            moved = cv2.absdiff(now, still) > STILL_LEVELS * SUM_A_LEVEL
            is_still = moved[_is_unclipped(now)].sum() < (1 - STILL_SHARE) * _is_unclipped(now).sum()
            shows_something = now.min(1) < now.max(1)
            is_repeat = (now != last).any(1).sum() <= CLOCK_ROWS_SHARE * shows_something.sum()
        else:
            still, is_still, is_repeat = now, False, False
        is_slow = abs(time - counts["time"]) >= ONE_REPEAT_AFTER
        counts["repeats"] = counts["repeats"] + (REPEATS if is_slow else 1) if is_repeat else 0
        counts["time"] = time
        if not is_still or time < counts["still_since"]:
            still, counts["still_since"] = now, time
        self.cells = np.stack([now, still]).ravel()

    @property
    def repeats_one_picture(self) -> bool:
        return self.counts["repeats"] >= REPEATS or self._still_seconds >= NO_FOG_IS_STILL_FOR

    @property
    def has_stood_still(self) -> bool:
        """True of steady fog too, so this says `frozen` only of a clear view."""
        return self._still_seconds >= STILL_FOR

    @property
    def _still_seconds(self) -> float:
        return self.counts["time"] - self.counts["still_since"]


def _is_unclipped(cells: Array) -> Array:
    """A burnt-out sky or a black bar is the same in live pictures too."""
    return (cells > 5 * SUM_A_LEVEL) & (cells < 250 * SUM_A_LEVEL)
