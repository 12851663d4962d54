"""The photos that the shipped network learns from."""

from pathlib import Path

import numpy as np

from hazewatch.image_files import find_images
from hazewatch.images import read_image
from hazewatch_train.dataset.copies import copy_groups, fingerprint


def unlabelled_photos(data: Path) -> list[Path]:
    """Outdoor pictures with no haze labels, less any that resemble a held-out photo."""
    folders = ("field/lookout", "field/webcam-day", "tasks/weather")
    offered = [path for folder in folders for path in find_images(data / folder)]
    held_out = [path for split in ("validation", "test") for path in find_images(data / "haze" / split)]
    groups = copy_groups([fingerprint(read_image(path)) for path in offered + held_out])
    leaks = np.isin(groups[: len(offered)], groups[len(offered) :])
    return [path for path, leak in zip(offered, leaks, strict=True) if not leak]
