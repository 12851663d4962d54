"""The large network that the shipped one learns from: DINOv2-small (Oquab et al., 2023), unchanged."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import cv2
import keras
import numpy as np
from keras import ops

from hazewatch.images import Pixels, resize
from hazewatch_train.batches import predict
from hazewatch_train.normalization import normalize
from hazewatch_train.pretrained import download_weights

REPOSITORY = "facebook/dinov2-small"
WIDTH, HEADS, DEPTH, PATCH = 384, 6, 12, 14
GRID = 15
SIDE = GRID * PATCH


class Features(NamedTuple):
    summaries: Any  # of each whole photo
    maps: Any  # GRID by GRID for each photo


def teacher_features(photos: Iterable[Pixels]) -> Features:
    image = keras.Input((SIDE, SIDE, 3))
    model = keras.Model(image, Teacher()(normalize(image, "imagenet", ())))
    pictures = (resize(photo, SIDE, SIDE) for photo in photos)
    tokens = np.array([row.astype(np.float16) for row in predict(model, pictures)])
    summaries = np.hstack([tokens[:, 0], tokens[:, 1:].mean(1, dtype=np.float32)])
    return Features(summaries, tokens[:, 1:].reshape(-1, GRID, GRID, WIDTH))


class Teacher(keras.layers.Layer):
    """Takes an ImageNet-normalized picture; gives its summary token, and then one for each patch."""

    def __init__(self) -> None:
        super().__init__(dtype="mixed_bfloat16")
        published = download_weights(REPOSITORY)
        published["embeddings.position_embeddings"] = _fit_positions(published)
        self._value = lambda name: ops.cast(published[name], self.compute_dtype)

    def call(self, pictures: Any) -> Any:
        name = "embeddings.patch_embeddings.projection"
        kernel = ops.transpose(self._value(f"{name}.weight"), (2, 3, 1, 0))
        patches = ops.conv(pictures, kernel, PATCH) + self._value(f"{name}.bias")
        patches = ops.reshape(patches, (-1, GRID * GRID, WIDTH))
        summary = ops.zeros_like(patches[:, :1]) + self._value("embeddings.cls_token")
        x = ops.concatenate([summary, patches], 1) + self._value("embeddings.position_embeddings")
        for depth in range(DEPTH):
            x = self._block(x, f"encoder.layer.{depth}")
        return ops.cast(self._normalize(x, "layernorm"), "float32")

    def _block(self, x: Any, name: str) -> Any:
        y = self._normalize(x, f"{name}.norm1")
        by_head = (-1, GRID * GRID + 1, HEADS, WIDTH // HEADS)
        parts = (self._dense(y, f"{name}.attention.attention.{part}") for part in ("query", "key", "value"))
        y = ops.dot_product_attention(*(ops.reshape(part, by_head) for part in parts), flash_attention=False)
        y = self._dense(ops.reshape(y, (-1, GRID * GRID + 1, WIDTH)), f"{name}.attention.output.dense")
        x = x + y * self._value(f"{name}.layer_scale1.lambda1")
        y = ops.gelu(self._dense(self._normalize(x, f"{name}.norm2"), f"{name}.mlp.fc1"), approximate=False)
        return x + self._dense(y, f"{name}.mlp.fc2") * self._value(f"{name}.layer_scale2.lambda1")

    def _dense(self, x: Any, name: str) -> Any:
        return ops.matmul(x, ops.transpose(self._value(f"{name}.weight"))) + self._value(f"{name}.bias")

    def _normalize(self, x: Any, name: str) -> Any:
        x = ops.cast(ops.layer_normalization(ops.cast(x, "float32"), epsilon=1e-6), self.compute_dtype)
        return x * self._value(f"{name}.weight") + self._value(f"{name}.bias")


def _fit_positions(published: dict[str, Any]) -> Any:
    """Resample the position codes from the published grid to ours."""
    positions = published["embeddings.position_embeddings"][0].astype(np.float32)
    side = int(np.sqrt(len(positions) - 1))
    planes = positions[1:].T.reshape(WIDTH, side, side)
    fitted = np.stack([cv2.resize(plane, (GRID, GRID), interpolation=cv2.INTER_CUBIC) for plane in planes])
    return np.concatenate([positions[:1], fitted.reshape(WIDTH, -1).T])[None]
