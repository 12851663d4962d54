"""Finding the pictures in a folder."""

import os
from collections.abc import Iterator
from pathlib import Path

IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".avif", ".heic"}
)
SYSTEM_NAMES = frozenset({"thumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin", "lost+found"})
IMAGE_SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG", b"II*\0", b"MM\0*")


def is_clutter(name: str) -> bool:
    """Whether an operating system, and not the user, put this file or folder here."""
    return name.startswith(".") or name.lower() in SYSTEM_NAMES


def find_images(folder: Path) -> Iterator[Path]:
    """Yield, in name order, each file below `folder` that is named like a picture or starts like one."""
    visited = set()
    for parent, folders, names in os.walk(folder, onerror=_refuse, followlinks=True):
        real_parent = os.path.realpath(parent)
        if real_parent in visited:  # a link back up the tree
            folders.clear()
            continue
        visited.add(real_parent)
        folders[:] = sorted(name for name in folders if not is_clutter(name))
        for name in sorted(names):
            path = Path(parent, name)
            if not is_clutter(name) and (path.suffix.lower() in IMAGE_SUFFIXES or _starts_like_image(path)):
                yield path


def _starts_like_image(path: Path) -> bool:
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        start = file.read(12)
    return start.startswith(IMAGE_SIGNATURES) or start.endswith(b"WEBP")


def _refuse(error: OSError) -> None:
    raise error
