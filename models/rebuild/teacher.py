"""The large network that the shipped one learns from: DINOv2-base (Oquab et al., 2023) with a haze head."""

from typing import Any

import cv2
import keras
import numpy as np
from keras import layers, ops

from hazewatch_train.pretrained import download_weights

REPOSITORY = "facebook/dinov2-base"
WIDTH, HEADS, DEPTH, PATCH = 768, 12, 12, 14
GRID = 15  # three patches to each cell of the student's last feature map
SIDE = GRID * PATCH


class Teacher(keras.Model):
    """Takes an ImageNet-normalized picture; gives the haze logit and the map of patch features."""

    def __init__(self) -> None:
        super().__init__()
        published = download_weights(REPOSITORY)
        published["embeddings.position_embeddings"] = _fit_positions(published)
        self.slots = {name: slot for slot, name in enumerate(published)}
        self.values = [
            self.add_weight(value.shape, keras.initializers.Zeros(), name=name.replace(".", "_"))
            for name, value in published.items()
        ]
        for variable, value in zip(self.values, published.values(), strict=True):
            variable.assign(value.astype(np.float32))
        self.head = layers.Dense(1, kernel_initializer="zeros", dtype="float32")
        self.head.build((None, 2 * WIDTH))
        self.built = True

    def call(self, pictures: Any) -> tuple[Any, Any]:
        name = "embeddings.patch_embeddings.projection"
        kernel = ops.transpose(self._value(f"{name}.weight"), (2, 3, 1, 0))
        patches = ops.conv(pictures, kernel, PATCH) + self._value(f"{name}.bias")
        patches = ops.reshape(patches, (-1, GRID * GRID, WIDTH))
        summary = ops.zeros_like(patches[:, :1]) + self._value("embeddings.cls_token")
        x = ops.concatenate([summary, patches], 1) + self._value("embeddings.position_embeddings")
        for depth in range(DEPTH):
            x = self._block(x, f"encoder.layer.{depth}")
        x = ops.cast(self._normalize(x, "layernorm"), "float32")
        logit = self.head(ops.concatenate([x[:, 0], ops.mean(x[:, 1:], 1)], -1))
        return logit, ops.reshape(x[:, 1:], (-1, GRID, GRID, WIDTH))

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

    def _value(self, name: str) -> Any:
        return ops.cast(self.values[self.slots[name]], self.compute_dtype)


def _fit_positions(published: dict[str, Any]) -> Any:
    """Resample the position codes from the published grid to ours."""
    positions = published["embeddings.position_embeddings"][0].astype(np.float32)
    side = int(np.sqrt(len(positions) - 1))
    planes = positions[1:].T.reshape(WIDTH, side, side)
    fitted = np.stack([cv2.resize(plane, (GRID, GRID), interpolation=cv2.INTER_CUBIC) for plane in planes])
    return np.concatenate([positions[:1], fitted.reshape(WIDTH, -1).T])[None]
