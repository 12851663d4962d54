"""Building a recipe's network: RGB in 0..255 to logits, in flat Keras layers."""

from collections.abc import Iterable
from typing import Any

import keras
import numpy as np
from keras import layers

from hazewatch.errors import HazewatchError
from hazewatch.images import Pixels
from hazewatch.model_file import HAZE_LABELS
from hazewatch_train import mobilenet
from hazewatch_train.normalization import normalize, to_grey
from hazewatch_train.pretrained import download_weights
from hazewatch_train.recipe import Recipe

FEATURES, LOGITS = "features", "logits"  # names of the layers that end the body and the head
VGG16 = Recipe(filters=((64,) * 2, (128,) * 2, (256,) * 3, (512,) * 3, (512,) * 3), padding=("same",))
VGG16_REPOSITORY = "timm/vgg16.tv_in1k"
MAX_PARAMETERS = 500_000_000  # a flatbuffer holds 2 GB


def build_network(
    recipe: Recipe, labels: tuple[str, ...], training_images: Iterable[Pixels] = ()
) -> keras.Model:
    """With its starting weights. Only the `dataset` normalization reads `training_images`."""
    image = keras.Input((recipe.size, recipe.size, 3), name="image")
    x = normalize(image, recipe.normalization, training_images)
    if recipe.grey:
        x = to_grey(x)
    _check_weights_fit(recipe, x.shape[-1])
    if recipe.network == "mobilenet":
        x = layers.GlobalAveragePooling2D(name=FEATURES)(mobilenet.mobilenet_features(x, recipe.blocks))
    else:
        x = layers.Flatten(name=FEATURES)(_convnet(x, VGG16 if recipe.network == "vgg16" else recipe))
    body = keras.Model(image, x)
    if recipe.dropout:
        x = layers.Dropout(recipe.dropout, name="dropout")(x)
    for number, units in enumerate(recipe.dense, 1):
        if x.shape[-1] * units > MAX_PARAMETERS:
            raise HazewatchError("the network is too large for a TFLite file; lower `size` or `dense`")
        x = layers.Dense(units, recipe.activation, name=f"dense_{number}")(x)
        if recipe.dense_dropout:
            x = layers.Dropout(recipe.dense_dropout, name=f"dense_{number}_dropout")(x)
    logits = layers.Dense(1 if len(labels) == 2 else len(labels), name=LOGITS, dtype="float32")(x)
    model = keras.Model(image, logits, name=recipe.network)

    refining = keeps_shipped_head(recipe, labels)
    if recipe.weights == "shipped":
        mobilenet.load_shipped_weights(model, head=refining)
    elif recipe.weights == "imagenet":
        (mobilenet.load_imagenet_weights if recipe.network == "mobilenet" else _load_vgg16_weights)(model)
    # Statistics from one user's cameras would undo what the shipped model learned from many.
    keeps_statistics = refining if recipe.batch_norm == "auto" else recipe.batch_norm == "frozen"
    for layer in body.layers:
        if recipe.frozen or (keeps_statistics and isinstance(layer, layers.BatchNormalization)):
            layer.trainable = False
    return model


def keeps_shipped_head(recipe: Recipe, labels: tuple[str, ...]) -> bool:
    """Whether the network starts as the whole shipped model, already able to do its job."""
    is_whole = recipe.blocks == mobilenet.SHIPPED_BLOCKS and not recipe.dense
    return recipe.weights == "shipped" and labels == HAZE_LABELS and is_whole


def _check_weights_fit(recipe: Recipe, channels: int) -> None:
    if recipe.weights != "random" and channels != 3:
        raise HazewatchError(
            f"the {recipe.weights} weights are for colour; keep colour, or set weights=random"
        )
    if recipe.weights == "shipped" and recipe.blocks > mobilenet.SHIPPED_BLOCKS:
        raise HazewatchError(
            f"the shipped weights have {mobilenet.SHIPPED_BLOCKS} blocks; for more, add --weights imagenet"
        )


def _convnet(x: Any, recipe: Recipe) -> Any:
    pool = layers.MaxPooling2D if recipe.pooling == "max" else layers.AveragePooling2D
    for block, widths in enumerate(recipe.filters, 1):
        kernel, stride = recipe.kernels[:block][-1], recipe.strides[:block][-1]
        padding = recipe.padding[:block][-1]
        for number, filters in enumerate(np.atleast_1d(widths).tolist(), 1):
            _check_room(x, kernel if padding == "valid" else 1, block)
            name = f"block{block}_conv{number}"
            x = layers.Conv2D(filters, kernel, stride, padding, activation=recipe.activation, name=name)(x)
        _check_room(x, recipe.pool_size, block)
        x = pool(recipe.pool_size, strides=2, name=f"block{block}_pool")(x)
    return x


def _check_room(x: Any, window: int, block: int) -> None:
    if x.shape[1] < window:
        raise HazewatchError(f"the picture shrinks to nothing in block {block}; raise `size` or drop a block")


def _load_vgg16_weights(model: keras.Model) -> None:
    weights = download_weights(VGG16_REPOSITORY)
    numbers = sorted({int(name.split(".")[1]) for name in weights if name.startswith("features.")})
    convolutions = [layer for layer in model.layers if "_conv" in layer.name]
    for layer, number in zip(convolutions, numbers, strict=True):
        kernel = np.transpose(weights[f"features.{number}.weight"], (2, 3, 1, 0))
        layer.set_weights([kernel, weights[f"features.{number}.bias"]])
