"""A camera's memory on disk: a large file that seldom changes, and a small one for each reading."""

import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from hazewatch.atomic import replace_file, sync_folder
from hazewatch.site.album import PAGE, Album
from hazewatch.site.edges import EDGE_PIXEL, Array, Edges
from hazewatch.site.frozen import CELL, FeedWatch
from hazewatch.site.reference import SiteReference

FORMAT = 1
REFERENCE_FILE, RECENT_FILE = "reference.bin", "recent.bin"
CHECKSUM_BYTES = 4
MAX_FILE_BYTES = 2 * 2**20


class CameraMemory:
    """All that a station remembers of one camera. What is missing or damaged is learned afresh."""

    def __init__(self, folder: Path | None = None) -> None:
        self.reference, self.feed = SiteReference(), FeedWatch()
        self.was_damaged = False
        if folder:
            self._load(folder)
        self._stored = self._reference_version() if folder else None

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        reference = self.reference
        if self._reference_version() != self._stored or self.was_damaged:
            fields = {"learned": vars(reference.learned)}
            _write(folder / REFERENCE_FILE, fields, reference.album.pages, reference.album.edges.pixels)
            self._stored, self.was_damaged = self._reference_version(), False
        fields = {"recent": vars(reference.recent), "feed": self.feed.counts}
        _write(folder / RECENT_FILE, fields, self.feed.cells)

    def _reference_version(self) -> tuple[object, ...]:
        return (self.reference.album.pages["watched"].tolist(), dict(vars(self.reference.learned)))

    def _load(self, folder: Path) -> None:
        reference = self.reference
        if stored := _read(folder / REFERENCE_FILE, PAGE, EDGE_PIXEL):
            fields, (pages, pixels) = stored
            reference.album = Album(pages, Edges(pixels))
            vars(reference.learned).update(fields["learned"])
        else:
            self.was_damaged = (folder / REFERENCE_FILE).exists()
        if stored := _read(folder / RECENT_FILE, CELL):
            fields, (self.feed.cells,) = stored
            self.feed.counts = fields["feed"]
            if len(reference.album.pages):
                vars(reference.recent).update(fields["recent"])
        # The small file is behind if it was lost, or if the power failed between the two writes.
        reference.recent.watched = float(
            reference.album.pages["watched"].max(initial=reference.recent.watched)
        )


def forget(folder: Path) -> bool:
    """Remove a camera's memory, and say whether there was any."""
    paths = [path for name in (REFERENCE_FILE, RECENT_FILE) if (path := folder / name).exists()]
    for path in paths:
        path.unlink()
        sync_folder(folder)
    return bool(paths)


def _write(path: Path, fields: dict[str, Any], *arrays: Array) -> None:
    header = {"format": FORMAT, "lengths": [len(array) for array in arrays], **fields}
    body = b"".join(
        [json.dumps(header, separators=(",", ":")).encode(), b"\n", *(a.tobytes() for a in arrays)]
    )
    replace_file(path, body + zlib.crc32(body).to_bytes(CHECKSUM_BYTES))


def _read(path: Path, *types: "np.dtype[Any]") -> tuple[dict[str, Any], list[Array]] | None:
    """None for a file that is missing, damaged or from a later release."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES)
    except OSError:
        return None
    position, checksum = content.find(b"\n") + 1, int.from_bytes(content[-CHECKSUM_BYTES:])
    if not position or zlib.crc32(memoryview(content)[:-CHECKSUM_BYTES]) != checksum:
        return None
    fields = json.loads(content[:position])
    if fields["format"] != FORMAT:
        return None
    arrays = []
    for dtype, length in zip(types, fields["lengths"], strict=True):
        arrays.append(np.frombuffer(content, dtype, length, position).copy())
        position += arrays[-1].nbytes
    return fields, arrays
