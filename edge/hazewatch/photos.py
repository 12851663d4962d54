"""Judging single photos: the Python API, and what `hazewatch classify` runs."""

import os
import threading
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from hazewatch.errors import CorruptImageError
from hazewatch.frame_checks import check_photo
from hazewatch.images import Pixels, decode, read_image
from hazewatch.model import Model
from hazewatch.verdict import Verdict

Photo = str | os.PathLike[str] | bytes | Pixels


class Classifier:
    """Judges photos with a model file, by default the shipped one. Threads may share it."""

    def __init__(self, model: str | os.PathLike[str] | None = None) -> None:
        self._path = Path(model) if model else None
        self._per_thread = threading.local()
        self.labels = self._model().info.labels

    def classify(self, photo: Photo) -> Verdict:
        """Judge a path, a file's bytes, or a uint8 RGB array. An unreadable one is `corrupt`."""
        model = self._model()
        try:
            image = _pixels(photo, model.decode_side)
        except CorruptImageError as error:
            return Verdict("corrupt", detail=str(error))
        refusal = check_photo(image) if model.info.judges_haze else None
        return refusal or model.judge(image)

    def classify_many(self, photos: Iterable[Photo]) -> Iterator[Verdict]:
        """Judge photos on all cores, in order."""
        from hazewatch.parallel import map_in_order

        return map_in_order(self.classify, photos)

    def _model(self) -> Model:
        if not hasattr(self._per_thread, "model"):
            self._per_thread.model = Model(self._path)
        model: Model = self._per_thread.model
        return model


def classify(photo: Photo) -> Verdict:
    """Judge one photo with the shipped model."""
    return _shipped_classifier().classify(photo)


@cache
def _shipped_classifier() -> Classifier:
    return Classifier()


def _pixels(photo: Photo, min_side: int) -> Pixels:
    if isinstance(photo, bytes):
        return decode(photo, min_side)
    if isinstance(photo, str | os.PathLike):
        return read_image(photo, min_side)
    shape, dtype = getattr(photo, "shape", ()), getattr(photo, "dtype", type(photo).__name__)
    if dtype != "uint8" or tuple(shape)[2:] != (3,) or 0 in shape:
        raise ValueError(
            f"`photo` must be a path, bytes or a uint8 array of (height, width, 3); got {dtype} of {shape}"
        )
    return photo
