"""Locks that the kernel drops when their owner dies, so none is ever stale."""

import fcntl
import os
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hazewatch.errors import HazewatchError

POLL_SECONDS = 0.05


class RunLock:
    """Says who may use a camera and its state: one byte of DATA_DIR/.lock for each camera.

    These are record locks, which a forked child does not inherit: a worker stuck in a driver holds
    nothing. They belong to the process, so it opens only one RunLock on a folder at a time.
    """

    def __init__(self, data_dir: Path) -> None:
        data_dir.mkdir(parents=True, exist_ok=True)
        self._descriptor = os.open(data_dir / ".lock", os.O_RDWR | os.O_CREAT, 0o644)

    def take(self, camera: str | None) -> bool:
        """Take one camera, or with None all of them. False if another process has it."""
        try:
            fcntl.lockf(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, *_byte_range(camera))
        except (BlockingIOError, PermissionError):
            return False
        return True

    def release(self, camera: str) -> None:
        fcntl.lockf(self._descriptor, fcntl.LOCK_UN, *_byte_range(camera))

    def close(self) -> None:
        os.close(self._descriptor)


def _byte_range(camera: str | None) -> tuple[int, int]:
    return (0, 0) if camera is None else (1, zlib.crc32(camera.encode()) >> 1)


@contextmanager
def run_lock(data_dir: Path, camera: str | None = None, wait_seconds: float = 30) -> Iterator[None]:
    """Keep `capture` off one camera, or off all; it logs `busy` meanwhile. Waits for a run in progress."""
    lock, deadline = RunLock(data_dir), time.monotonic() + wait_seconds
    try:
        while not lock.take(camera):
            if time.monotonic() > deadline:
                raise HazewatchError(f"another hazewatch is using {data_dir}; try again when it has finished")
            time.sleep(POLL_SECONDS)
        yield
    finally:
        lock.close()


@contextmanager
def folder_lock(folder: Path) -> Iterator[None]:
    """A short turn at the files of a folder. It needs no file of its own, so a full disk cannot refuse it."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
