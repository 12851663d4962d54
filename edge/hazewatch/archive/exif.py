"""When a photo was taken, by its EXIF block. A station has no library that reads one."""

import struct
from pathlib import Path

HEAD_BYTES = 2**17  # a JPEG's EXIF block is at most 64 KiB, and comes first or second
SIGNATURES = {b"II*\0": "<", b"MM\0*": ">"}
EXIF_DIRECTORY, TAKEN, TAKEN_OFFSET, CHANGED, CHANGED_OFFSET = 0x8769, 0x9003, 0x9011, 0x0132, 0x9010
ENTRY_BYTES = 12


def exif_time(path: Path) -> str:
    """Such as `2020:02:01 08:00:00+01:00`, with no offset if the camera wrote none; or empty."""
    try:
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES)
        start = min(found for signature in SIGNATURES if (found := head.find(signature)) >= 0)
        tiff = head[start:]
        order = SIGNATURES[tiff[:4]]
        tags = _directory(tiff, order, struct.unpack_from(f"{order}I", tiff, 4)[0])
        if EXIF_DIRECTORY in tags:
            tags |= _directory(tiff, order, tags[EXIF_DIRECTORY][1])
    except (OSError, ValueError, struct.error):
        return ""

    def text(tag: int) -> str:
        length, position = tags.get(tag, (0, 0))
        return tiff[position : position + length].decode("ascii", "replace").strip("\0 ")

    return text(TAKEN) + text(TAKEN_OFFSET) if text(TAKEN) else text(CHANGED) + text(CHANGED_OFFSET)


def _directory(tiff: bytes, order: str, position: int) -> dict[int, tuple[int, int]]:
    """Each tag's length, and its value or where that lies."""
    (count,) = struct.unpack_from(f"{order}H", tiff, position)
    entries = struct.iter_unpack(f"{order}HHII", tiff[position + 2 : position + 2 + count * ENTRY_BYTES])
    return {tag: (length, value) for tag, _, length, value in entries}
