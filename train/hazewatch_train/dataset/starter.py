"""The starter set: crops of the starter photos, half of them under simulated haze."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from hazewatch.images import read_image, resize
from hazewatch.starter import add_haze, starter_photos
from hazewatch_train.dataset.names import TEST, TRAIN, VALIDATION

STARTER_NOTICE = (
    "This is the starter set: eight photos with simulated haze. Its figures measure nothing. "
    "For a real model, train on your own photos."
)
PHOTO_SPLITS = (TRAIN, VALIDATION, TRAIN, TRAIN, TEST, TRAIN, VALIDATION, TEST)
PHOTO_SIZE = (400, 300)
CROPS = 20  # of each photo, for each label
DENSITIES = {"clean": (0.0, 0.03), "hazy": (0.4, 0.9)}


@contextmanager
def data_folder(data: Path | None) -> Iterator[Path]:
    """`data` itself; for None, a temporary starter set, which is the same every time."""
    if data:
        yield data
        return
    with tempfile.TemporaryDirectory(prefix="hazewatch-starter-") as folder:
        _write_starter_set(Path(folder))
        yield Path(folder)


def _write_starter_set(folder: Path) -> None:
    rng = np.random.default_rng(0)
    for path, split in zip(starter_photos(), PHOTO_SPLITS, strict=True):
        photo = resize(read_image(path), *PHOTO_SIZE)
        for label, densities in DENSITIES.items():
            (folder / split / label).mkdir(parents=True, exist_ok=True)
            for number in range(CROPS):
                height, width = (round(side * rng.uniform(0.55, 0.95)) for side in photo.shape[:2])
                top, left = rng.integers(photo.shape[0] - height), rng.integers(photo.shape[1] - width)
                crop = add_haze(photo[top : top + height, left : left + width], rng.uniform(*densities), rng)
                jpeg = cv2.imencode(".jpg", cv2.cvtColor(crop, cv2.COLOR_RGB2BGR))[1]
                (folder / split / label / f"{path.stem}-{number:02}.jpg").write_bytes(jpeg.tobytes())
