"""The network of the `haze` recipe: the first blocks of MobileNetV4-Conv-Small (Qin et al., 2024).

It has only convolutions and ReLU, which survive int8, and its early layers are ordinary
convolutions, which are fast in both TFLite runtimes.
"""

from typing import Any, NamedTuple

import keras
import numpy as np
from keras import layers

from hazewatch.model_file import SHIPPED_WEIGHTS
from hazewatch_train.pretrained import download_weights

IMAGENET_REPOSITORY = "timm/mobilenetv4_conv_small.e2400_r224_in1k"


class Block(NamedTuple):
    name: str
    first_kernel: int  # of the depthwise convolution before the expansion; 0 for none
    middle_kernel: int  # of the one after it
    expanded: int
    channels: int
    stride: int = 1


STEM = (  # name, channels, kernel, stride
    ("stem", 32, 3, 2),
    ("blocks_0_0", 32, 3, 2),
    ("blocks_0_1", 32, 1, 1),
    ("blocks_1_0", 96, 3, 2),
    ("blocks_1_1", 64, 1, 1),
)
BLOCKS = (
    Block("blocks_2_0", 5, 5, 192, 96, stride=2),
    *(Block(f"blocks_2_{number}", 0, 3, 192, 96) for number in (1, 2, 3, 4)),
    Block("blocks_2_5", 3, 0, 384, 96),
    Block("blocks_3_0", 3, 3, 576, 128, stride=2),
    Block("blocks_3_1", 5, 5, 512, 128),
    Block("blocks_3_2", 0, 5, 512, 128),
    Block("blocks_3_3", 0, 5, 384, 128),
    Block("blocks_3_4", 0, 3, 512, 128),
    Block("blocks_3_5", 0, 3, 512, 128),
)
SHIPPED_BLOCKS = 8  # the most that fit in 900 KB of int8


def mobilenet_features(x: Any, blocks: int = SHIPPED_BLOCKS) -> Any:
    """Map an ImageNet-normalized picture to its last feature map."""
    if not 1 <= blocks <= len(BLOCKS):
        raise ValueError(f"`blocks` must be from 1 to {len(BLOCKS)}; got {blocks}")
    for name, channels, kernel, stride in STEM:
        x = _convolve(x, name, channels, kernel, stride)
    for block in BLOCKS[:blocks]:
        x = _inverted_bottleneck(x, block)
    return x


def load_imagenet_weights(model: keras.Model) -> None:
    """Fill the layers that `mobilenet_features` made."""
    weights = {name.replace(".", "_"): value for name, value in download_weights(IMAGENET_REPOSITORY).items()}
    for layer in _weighted_layers(model):
        unit, _, kind = layer.name.rpartition("_")
        if kind == "conv":
            kernel = weights["conv_stem_weight" if unit == "stem" else f"{layer.name}_weight"]
            axes = (2, 3, 0, 1) if isinstance(layer, layers.DepthwiseConv2D) else (2, 3, 1, 0)
            layer.set_weights([np.transpose(kernel, axes)])
        else:
            prefix = "bn1" if unit == "stem" else layer.name if unit[-1].isalpha() else f"{unit}_bn1"
            parts = ("weight", "bias", "running_mean", "running_var")
            layer.set_weights([weights[f"{prefix}_{part}"] for part in parts])


def load_shipped_weights(model: keras.Model, head: bool = False) -> None:
    """Fill the same layers from the shipped model; with `head`, the one-unit `logits` layer too."""
    shipped = keras.saving.load_model(SHIPPED_WEIGHTS, compile=False)
    for layer in _weighted_layers(model) + ([model.get_layer("logits")] if head else []):
        layer.set_weights(shipped.get_layer(layer.name).get_weights())


def _weighted_layers(model: keras.Model) -> list[Any]:
    return [layer for layer in model.layers if layer.name.startswith(("stem_", "blocks_")) and layer.weights]


def _inverted_bottleneck(shortcut: Any, block: Block) -> Any:
    x = shortcut
    if block.first_kernel:
        x = _convolve(x, f"{block.name}_dw_start", None, block.first_kernel, relu=False)
    x = _convolve(x, f"{block.name}_pw_exp", block.expanded, 1)
    if block.middle_kernel:
        x = _convolve(x, f"{block.name}_dw_mid", None, block.middle_kernel, block.stride)
    x = _convolve(x, f"{block.name}_pw_proj", block.channels, 1, relu=False)
    return layers.Add(name=f"{block.name}_add")([shortcut, x]) if block.stride == 1 else x


def _convolve(
    x: Any, name: str, channels: int | None, kernel: int, stride: int = 1, relu: bool = True
) -> Any:
    """Convolution (depthwise where `channels` is None), batch normalization and ReLU."""
    if stride > 1:
        # The weights expect padding on all sides; Keras's `same` would pad only bottom and right.
        x = layers.ZeroPadding2D(kernel // 2, name=f"{name}_pad")(x)
    padding = "valid" if stride > 1 else "same"
    settings = {"strides": stride, "padding": padding, "use_bias": False, "name": f"{name}_conv"}
    if channels is None:
        x = layers.DepthwiseConv2D(kernel, **settings)(x)
    else:
        x = layers.Conv2D(channels, kernel, **settings)(x)
    x = layers.BatchNormalization(momentum=0.9, epsilon=1e-5, name=f"{name}_bn")(x)
    return layers.ReLU(name=f"{name}_relu")(x) if relu else x
