"""Random variations of a photo, and of the teacher's map of it."""

from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from hazewatch.images import Pixels, resize

SKY = 0.2  # the share of a photo's height that is stretched to imitate a camera aimed high


def reframe(photo: Pixels, features: Any, side: int, cells: int, rng: Generator) -> tuple[Pixels, Any]:
    """Crop, mirror, and sometimes stretch the top until the view is mostly sky."""
    width, height = (rng.uniform(0.55, 1), rng.uniform(0.65, 1)) if rng.random() < 0.7 else (1, 1)
    left, top = rng.uniform(0, 1 - width), rng.uniform(0, 0.7) * (1 - height)
    # Where the result's rows, as shares of its height, lie in the photo.
    shown, source = [0, 1], [top, top + height]
    if rng.random() < 0.15:
        shown, source = [0, rng.uniform(0.4, 0.8), 1], [0, SKY, rng.uniform(0.7, 1)]
    columns = slice(round(left * photo.shape[1]), round((left + width) * photo.shape[1]))
    bands = np.split(photo[:, columns], np.rint(np.multiply(source, len(photo))).astype(int))[1:-1]
    heights = np.diff(np.rint(np.multiply(shown, side)).astype(int))
    picture = np.vstack([resize(band, side, rows) for band, rows in zip(bands, heights, strict=True)])
    down = _pooling(shown, source, cells, len(features))
    across = _pooling([0, 1], [left, left + width], cells, len(features))
    features = across @ np.tensordot(down, features.astype(np.float32), 1)
    return (picture[:, ::-1], features[:, ::-1]) if rng.random() < 0.5 else (picture, features)


def cheapen(picture: Pixels, rng: Generator) -> Pixels:
    """Imitate cheap cameras: dull, dark, tinted, soft or oversharpened, noisy, with a burnt-in clock."""

    def flaw(least: float, most: float, count: int = 1) -> Any:
        return rng.uniform(least, most, count).astype(np.float32) * (rng.random() < 0.6)

    x = picture.astype(np.float32) / 255
    detail = flaw(-1, 0.7).item()
    x = cv2.addWeighted(x, 1 + detail, cv2.GaussianBlur(x, (0, 0), rng.uniform(0.5, 1.2)), -detail, 0)
    saturation = 1 + flaw(-0.8, 0.3)
    x = cv2.transform(x, saturation * np.eye(3) + (1 - saturation) / 3)
    x = np.clip(x, 1e-4, 1) ** np.exp(flaw(-0.3, 0.3))
    x += (0.5 - x) * flaw(-0.15, 0.2)
    x = cv2.transform(x, np.diag(np.exp(flaw(-0.7, 0.25) + flaw(-0.1, 0.1, 3))))
    x += flaw(0, 0.012) * rng.standard_normal((*x.shape[:2], 1), np.float32)
    picture = np.uint8(np.clip(255 * x + 0.5, 0, 255))
    if rng.random() < 0.15:
        corner = (int(rng.integers(0, 70)), int(rng.choice([9, len(picture) - 3])))
        cv2.putText(picture, str(rng.integers(10**13)), corner, cv2.FONT_HERSHEY_SIMPLEX, 0.3, (255,) * 3)
    return picture


def _pooling(shown: list[float], source: list[float], cells: int, patches: int) -> Any:
    """For each cell of the result, the share that each of the teacher's patches has in it."""
    bounds = np.interp(np.linspace(0, 1, cells + 1), shown, source) * patches
    overlap = np.diff(np.clip(bounds[:, None] - np.arange(patches), 0, 1), axis=0)
    return (overlap / overlap.sum(1, keepdims=True)).astype(np.float32)
