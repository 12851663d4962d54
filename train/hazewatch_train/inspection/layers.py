"""A network's layers, and what each gives for one photo."""

from typing import Any

import keras
import numpy as np

from hazewatch.images import Pixels
from hazewatch_train.inspection.sheets import Maps, dead_channels
from hazewatch_train.tables import table


def picture_layers(model: keras.Model) -> list[Any]:
    return [layer for layer in model.layers[1:] if len(getattr(layer.output, "shape", ())) == 4]


def feature_maps(model: keras.Model, image: Pixels) -> dict[str, Maps]:
    chosen = {layer.name: layer.output for layer in picture_layers(model)}
    outputs = keras.Model(model.input, chosen)(image[None].astype(np.float32)) if chosen else {}
    return {name: np.asarray(outputs[name][0], np.float32) for name in chosen}


def layer_table(model: keras.Model, maps: dict[str, Maps]) -> str:
    rows: list[list[object]] = [["layer", "kind", "output", "parameters", "dead channels"]]
    for layer in model.layers:
        shape = "x".join(map(str, getattr(layer.output, "shape", ())[1:]))
        dead = dead_channels(maps[layer.name]).sum() if layer.name in maps else ""
        rows.append([layer.name, type(layer).__name__, shape, f"{layer.count_params():,}", dead])
    return table([*rows, ["total", "", "", f"{model.count_params():,}", ""]], left=2)
