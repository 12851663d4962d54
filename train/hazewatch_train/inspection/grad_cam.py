"""Grad-CAM (Selvaraju et al., 2017): which parts of a photo speak for a class."""

from difflib import get_close_matches
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from matplotlib.figure import Figure
from numpy.typing import NDArray

from hazewatch.errors import HazewatchError
from hazewatch.images import Pixels
from hazewatch_train.inspection.layers import picture_layers
from hazewatch_train.pictures import lettering, short

MOST_CLASSES = 3
COARSENING = ("Pool", "Dropout", "Padding")  # such a layer shows no more than the one before it


def explained_layer(model: keras.Model, name: str | None) -> Any:
    """By default the last one that still has places. None if the network has no such layer."""
    usable = {layer.name: layer for layer in picture_layers(model) if max(layer.output.shape[1:3]) > 1}
    if name and name not in usable:
        hint = "".join(f"did you mean `{near}`? " for near in get_close_matches(name, usable, 1))
        raise HazewatchError(
            f"there is no layer {name!r} with feature maps; {hint}leave --layer out to list them"
        )
    sharp = [
        layer for layer in usable.values() if not any(word in type(layer).__name__ for word in COARSENING)
    ]
    return usable[name] if name else sharp[-1] if sharp else None


def grad_cam(model: keras.Model, layer: Any, image: Pixels, number: int) -> NDArray[np.float32]:
    """The evidence for class `number`, and against the others, at each place of the layer."""
    pixels = tf.constant(image[None], tf.float32)
    with tf.GradientTape() as tape:
        tape.watch(pixels)  # a frozen body would otherwise go unrecorded
        maps, logits = keras.Model(model.input, [layer.output, model.output])(pixels)
        logits = tf.concat([[0.0], logits[0]], 0) if logits.shape[1] == 1 else logits[0]
        lead = logits[number] - tf.reduce_mean(logits)
    weights = tape.gradient(lead, maps).numpy()[0].mean((0, 1))
    return np.asarray(np.maximum(maps.numpy()[0] @ weights, 0), np.float32)


def draw_grad_cam(photo: Pixels, heats: dict[str, NDArray[np.float32]], layer_name: str, path: Path) -> None:
    """On one scale, so that faint evidence looks faint."""
    height, width = photo.shape[:2]
    peak = max(float(heat.max()) for heat in heats.values()) or 1.0
    with lettering([*heats, layer_name]):
        tall = float(np.clip(3.6 * height / width, 1.5, 5))
        figure = Figure((3.6 * (1 + len(heats)), tall + 0.8), layout="constrained")
        figure.suptitle(f"Grad-CAM at {short(layer_name)}: brighter speaks more for the class")
        plain, *overlays = figure.subplots(1, 1 + len(heats))
        plain.imshow(photo)
        for axes, (title, heat) in zip(overlays, heats.items(), strict=True):
            extent = axes.imshow(photo.mean(2), cmap="gray", vmin=0, vmax=255).get_extent()
            axes.imshow(heat, "inferno", extent=extent, vmin=0, vmax=peak, alpha=0.6, interpolation="bicubic")
            axes.set_title(title if heat.any() else f"{title} (no place speaks for it)", size=10)
        for axes in figure.axes:
            axes.set_axis_off()
        figure.savefig(path, dpi=100)
