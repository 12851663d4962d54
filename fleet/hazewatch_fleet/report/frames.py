"""Choosing the frames that a report embeds, within a cap."""

import base64
import os
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from pathlib import Path

from hazewatch.errors import CorruptImageError
from hazewatch_fleet.readings import CameraLog
from hazewatch_fleet.report.camera import CameraSummary
from hazewatch_fleet.report.episodes import Episode

MAX_FRAMES = 150
MAX_FRAME_BYTES = 3_000_000  # of the page
FRAME_SIDE = 400
JPEG_QUALITY = 68
FEATURED_EPISODES = 4
LATEST_FRAMES = 6


class CameraFrames:
    """The rows of one camera whose frames are on this machine, and the ones that were embedded."""

    def __init__(self, camera: CameraSummary) -> None:
        self.log = camera.log
        self.longest = sorted(camera.episodes, key=lambda episode: -episode.seen)
        self.featured = self.longest[:FEATURED_EPISODES]
        self.embedded: dict[int, str] = {}
        # A fleet collected without its frames names many thousands that are not worth looking for.
        folders = {name: name.rpartition("/")[0] for name in self.log.frames.values()}
        present = {folder for folder in set(folders.values()) if os.path.isdir(self.log.folder.root / folder)}  # noqa: PTH112
        self._rows = sorted(row for row, name in self.log.frames.items() if folders[name] in present)
        self.latest = self._first_present(self._rows[::-1], LATEST_FRAMES)

    def of_episode(self, episode: Episode) -> list[int]:
        """The haziest frame that was kept, then the first and the last."""
        within = self._rows[bisect_left(self._rows, episode.first) : bisect_right(self._rows, episode.last)]
        rows = [row for row in within if self.log.settled[row]]
        orders = (sorted(rows, key=lambda row: -self.log.index[row]), rows, rows[::-1])
        return list(dict.fromkeys(row for order in orders for row in self._first_present(order)))

    def shown(self, rows: list[int]) -> list[int]:
        return [row for row in rows if row in self.embedded]

    def wishes(self) -> Iterator[int]:
        """Rows to embed, the most telling first."""
        featured = [self.of_episode(episode) for episode in self.featured]
        peaks = [row for rows in featured for row in rows[:1]]
        yield from chain(peaks[:1], self.latest[:1], peaks[1:], *featured, self.latest)
        for episode in self.longest[FEATURED_EPISODES:]:
            yield from self.of_episode(episode)[:1]

    def _first_present(self, rows: list[int], count: int = 1) -> list[int]:
        return list(islice((row for row in rows if frame_path(self.log, row)), count))


def frame_path(log: CameraLog, row: int) -> Path | None:
    """A log is text from another machine, so it may name only files inside its own station's folder."""
    path = log.folder.root / log.frames[row]
    try:
        return path if path.is_file() and path.resolve().is_relative_to(log.folder.root) else None
    except OSError:
        return None


def embed_frames(cameras: list[CameraFrames]) -> bool:
    """The cameras take turns. Returns whether the cap left frames out."""
    tried, size = 0, 0
    for turn in zip_longest(*(camera.wishes() for camera in cameras)):
        for camera, row in zip(cameras, turn, strict=True):
            if row is None or row in camera.embedded or not (path := frame_path(camera.log, row)):
                continue
            tried += 1
            small = _thumbnail(path)
            size += len(small)
            if tried > MAX_FRAMES or size > MAX_FRAME_BYTES:
                return True
            if small:
                camera.embedded[row] = small
    return False


def _thumbnail(path: Path) -> str:
    """Encoded afresh, so that nothing but pixels reaches the page. Empty if the file is no picture."""
    from hazewatch.images import cv2, read_image, resize  # type: ignore[attr-defined]

    try:
        image = read_image(path)
    except CorruptImageError:
        return ""
    height, width = image.shape[:2]
    scale = min(1, FRAME_SIDE / max(height, width))
    small = resize(image, max(1, round(width * scale)), max(1, round(height * scale)))
    encoded = cv2.imencode(".jpg", small[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
    return f"data:image/jpeg;base64,{base64.b64encode(encoded.tobytes()).decode()}"
