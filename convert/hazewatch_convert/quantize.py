"""From a Keras model to a TFLite flatbuffer of built-in ops."""

from collections.abc import Iterable, Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from tensorflow.lite.python.convert import ConverterError
from tensorflow.lite.tools import flatbuffer_utils
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from hazewatch.errors import HazewatchError
from hazewatch.hush import hushed
from hazewatch.images import Pixels, resize
from hazewatch_convert.polish import polish
from hazewatch_convert.recentre import recentre
from hazewatch_train.precision import as_float32


def to_flatbuffer(model: keras.Model, calibration: Iterable[Pixels], precision: str = "int8") -> bytes:
    """Convert a model that maps RGB in 0..255 to logits. The result takes one uint8 picture.

    `precision` is int8, float16 or float32. Only int8 reads `calibration`: pictures of any size.
    """
    height, width = model.input_shape[1:3]
    if any(layer.compute_dtype != "float32" for layer in model.layers):
        model = as_float32(model)

    def network(image: Any) -> Any:
        return model(tf.cast(image, tf.float32), training=False)

    # For int8 the converter itself turns a float input into a uint8 one.
    image = tf.TensorSpec((1, height, width, 3), tf.float32 if precision == "int8" else tf.uint8)
    samples = [resize(picture, width, height) for picture in calibration] if precision == "int8" else []
    with hushed():
        graph = tf.function(network, autograph=False).get_concrete_function(image)
        converter = tf.lite.TFLiteConverter.from_concrete_functions(
            [convert_variables_to_constants_v2(graph)]
        )
        if precision != "float32":
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
        if precision == "float16":
            converter.target_spec.supported_types = [tf.float16]
        if precision == "int8":
            converter.representative_dataset = lambda: _spanning_all_values(samples)
            converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
            converter.inference_input_type = tf.uint8
            converter.inference_output_type = tf.int8
            # tflite-runtime 2.14 knows only one scale for a whole dense layer.
            converter._experimental_disable_per_channel_quantization_for_dense_layers = True
        try:
            converted = _parse(converter.convert())
        except (ConverterError, RuntimeError) as error:
            cause = str(error).strip().partition("\n")[0][:200]
            raise HazewatchError(
                f"TFLite cannot express this model in {precision} with built-in ops ({cause}); "
                "use plainer layers, or try --precision float16"
            ) from error
        if precision == "int8" and any(
            isinstance(layer, keras.layers.DepthwiseConv2D) for layer in model.layers
        ):
            recentre(converted, _parse(to_flatbuffer(model, (), "float32")), samples)
    polish(converted)
    return bytes(flatbuffer_utils.convert_object_to_bytearray(converted))


def _parse(flatbuffer: bytes) -> Any:
    return flatbuffer_utils.read_model_from_bytearray(bytearray(flatbuffer))


def _spanning_all_values(samples: list[Pixels]) -> Iterator[list[Any]]:
    """The input's scale is measured like any other. It must come out as 1, for dull pictures too."""
    for sample in samples:
        batch = sample[None].astype(np.float32)
        if sample is samples[0]:
            batch[0, 0, 0], batch[0, -1, -1] = 0, 255
        yield [batch]
