"""What the benchmarks work on, made in a scratch folder."""

import itertools
import os
import shutil
import sys
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from hazewatch.image_files import find_images
from hazewatch.images import read_image
from hazewatch.starter import starter_photos
from timing import HAZEWATCH, HERE, Cost, cost_of

DISTINCT_FRAMES = 24
FULL_HD, TWELVE_MEGAPIXELS = (1920, 1080), (4000, 3000)
SENSOR_NOISE = 3  # levels; makes a 1080p file about as large as a webcam's


class Inputs:
    def __init__(self, scratch: Path, real_frames: Path | None, data: Path | None) -> None:
        self.scratch, self.data, self._real_frames = scratch, data, real_frames

    def folder(self, name: str) -> Path:
        path = self.scratch / name
        shutil.rmtree(path, ignore_errors=True)
        path.mkdir()
        return path

    def frames(self, size: tuple[int, int] = FULL_HD, count: int = DISTINCT_FRAMES) -> list[Path]:
        """One view at one size. No two frames are alike, or the station would call them frozen."""
        sources = list(find_images(self._real_frames))[:count] if self._real_frames else starter_photos()[:1]
        paths = [self.scratch / f"{size[0]}-{number}.jpg" for number in range(count)]
        for number, (path, source) in enumerate(zip(paths, itertools.cycle(sources))):
            if not path.exists():
                picture = cv2.resize(read_image(source, max(size))[..., ::-1], size)
                noise = np.random.default_rng(number).standard_normal((*picture.shape[:2], 1), np.float32)
                noisy = picture * np.float32(1 - 0.03 * (number % 5)) + SENSOR_NOISE * noise
                cv2.imwrite(str(path), noisy.clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 90])
        return paths

    def archive(self, count: int, size: tuple[int, int] = FULL_HD) -> Path:
        """Frames named by their times, ten minutes apart."""
        folder, start = self.folder("archive"), datetime(2025, 1, 1, tzinfo=UTC)
        for number, frame in zip(range(count), itertools.cycle(self.frames(size))):
            os.link(frame, folder / f"{start + timedelta(minutes=10 * number):%Y%m%dT%H%M%S}.jpg")
        return folder

    @cached_property
    def black_frame(self) -> Path:
        cv2.imwrite(str(self.scratch / "black.jpg"), np.zeros((*FULL_HD[::-1], 3), np.uint8))
        return self.scratch / "black.jpg"

    @cached_property
    def reference_model(self) -> Path:
        """An int8 `haze-cnn`. Its speed does not depend on what it has learned."""
        run, model = self.scratch / "reference-run", self.scratch / "haze-cnn.tflite"
        cost_of(
            HAZEWATCH, "train", "--recipe=haze-cnn", "--epochs=1", "--set=steps_per_epoch=20", "--out", run
        )
        cost_of(HAZEWATCH, "convert", run, "--out", model)
        return model

    def plain_script(self, source: Path | str) -> Cost:
        arguments = (self.reference_model, self.scratch / "plain.csv", source)
        return cost_of(sys.executable, "-m", "plain_script", *arguments, cwd=HERE)
