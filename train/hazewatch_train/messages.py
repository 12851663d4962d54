"""What the host commands say on standard error, and what they keep native libraries from saying."""

import os
import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

from hazewatch.hush import hushed

Item = TypeVar("Item")


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def progress(items: Iterable[Item], title: str, total: int) -> Iterable[Item]:
    """Draw a bar on a terminal; a log file is spared it."""
    return tqdm(items, title, total, leave=False, disable=None, unit=" photos")


def start_keras(backend: str | None = None) -> None:
    """Import Keras quietly. Call this before any module that imports it."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    if backend:
        os.environ["KERAS_BACKEND"] = backend
    with hushed():
        import keras  # noqa: F401
