"""Normalization as the first layers of a network, so that a station needs no knowledge of it."""

import runpy
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cv2
import keras
import numpy as np
from keras import layers, ops

from hazewatch.errors import HazewatchError
from hazewatch.images import Pixels
from hazewatch_train.augment import LUMA

MEANS_AND_DEVIATIONS = {
    "0..1": (0.0, 255.0),
    "-1..1": (127.5, 127.5),
    "imagenet": (255 * np.array([0.485, 0.456, 0.406]), 255 * np.array([0.229, 0.224, 0.225])),
}
LEAST_VARIANCE = 1e-3  # keeps a blank picture from dividing by zero


def normalize(x: Any, normalization: str, training_images: Iterable[Pixels]) -> Any:
    """Map symbolic RGB in 0..255. Only `dataset` reads the images."""
    if normalization == "none":
        return x
    if normalization == "per-image":
        # In int8 a dull picture's variance is only a few steps. The second pass mends what the first missed.
        return _standardize(_standardize(layers.Rescaling(1 / 255)(x)))
    if ".py:" in normalization:
        return _apply_own_function(x, normalization)
    mean, deviation = MEANS_AND_DEVIATIONS.get(normalization) or _measure(training_images)
    scale, offset = 1 / np.asarray(deviation), -np.asarray(mean) / deviation
    return layers.Rescaling(scale.tolist(), offset.tolist(), name="normalize")(x)


def to_grey(x: Any) -> Any:
    layer = layers.Conv2D(1, 1, use_bias=False, trainable=False, name="grey")
    grey = layer(x)
    layer.set_weights([LUMA.reshape(1, 1, 3, 1)])
    return grey


def _measure(images: Iterable[Pixels]) -> tuple[Any, Any]:
    moments = np.array([cv2.meanStdDev(image) for image in images])[..., 0]
    means, deviations = moments[:, 0], moments[:, 1]
    return means.mean(0), np.maximum(np.sqrt((deviations**2).mean(0) + means.var(0)), 1)


def _standardize(x: Any) -> Any:
    def mean(values: Any) -> Any:
        return ops.mean(layers.GlobalAveragePooling2D(keepdims=True)(values), axis=3, keepdims=True)

    centred = x - mean(x)
    return centred * ops.rsqrt(mean(centred * centred) + LEAST_VARIANCE)


def _apply_own_function(x: Any, reference: str) -> Any:
    """Its Keras operations become part of the graph, so the saved model does not need the file."""
    file, _, name = reference.rpartition(":")
    function = runpy.run_path(file).get(name) if Path(file).is_file() else None
    if not callable(function):
        raise HazewatchError(f"the normalization names a function `{name}` in {file}, but there is none")
    advice = "write it with arithmetic and keras.ops, and return a tensor of the same height and width"
    try:
        result = function(x)
    except (TypeError, ValueError, AttributeError, NotImplementedError) as error:
        cause = str(error).strip().partition("\n")[0][:120]
        raise HazewatchError(f"the normalization `{name}` failed ({cause}); {advice}") from error
    if not isinstance(result, keras.KerasTensor) or result.shape[:-1] != x.shape[:-1]:
        raise HazewatchError(f"the normalization `{name}` returned {type(result).__name__}; {advice}")
    return result
