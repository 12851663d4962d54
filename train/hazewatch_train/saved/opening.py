"""Opening any Keras classifier as one of ours: flat layers, from RGB in 0..255 to logits."""

import filecmp
import tempfile
import warnings
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import layers

from hazewatch.errors import HazewatchError
from hazewatch.hush import hushed
from hazewatch.images import WORKING_SIDE
from hazewatch.model_file import HAZE_LABELS, SHIPPED_WEIGHTS
from hazewatch_train.dataset.names import class_key
from hazewatch_train.networks import MAX_PARAMETERS
from hazewatch_train.normalization import normalize, to_grey
from hazewatch_train.precision import as_float32
from hazewatch_train.saved.config import input_shape, safe_config
from hazewatch_train.saved.containers import Contents, read_contents
from hazewatch_train.saved.options import MAX_SIDE, SCALINGS, Description, run_of
from hazewatch_train.unallocated import unallocated

H5_FORMAT = 1
CAFFE_MEANS = (103.939, 116.779, 123.68)  # blue first, as `preprocess_input` of VGG and ResNet50 has them
SHAPING = (layers.Flatten, layers.Reshape, layers.Dropout)
ENDINGS = (layers.Dense, layers.Conv2D, layers.Activation, layers.Softmax, *SHAPING)
DAMAGE = (ValueError, TypeError, LookupError, AttributeError, OSError, RuntimeError, zipfile.BadZipFile)


class Network(NamedTuple):
    model: keras.Model
    labels: tuple[str, ...]
    origin: dict[str, Any]  # empty unless hazewatch saved it as .h5
    described: bool  # by the user


def open_network(path: Path, given: Description) -> Network:
    """`given` is used only for a file that hazewatch did not make."""
    try:
        contents = read_contents(path)
        config = safe_config(contents.config)
        own = _own_description(path, contents)
        description = own or given
        if not description.labels or not description.scaling:
            raise HazewatchError(
                "it does not say what its classes are, or how it wants pixels; give --labels in the order "
                f"of its outputs, and --scaling ({', '.join(SCALINGS)})"
            )
        with hushed(), warnings.catch_warnings(action="ignore"):
            model, labels = _rebuild(path, contents, config, description)
    except HazewatchError as error:
        raise HazewatchError(f"cannot use {path}: {error}") from error
    except DAMAGE as error:
        cause = " ".join(str(error).rpartition("Exception encountered:")[2].split())[:160]
        raise HazewatchError(
            f"cannot use {path}: it is damaged, or not a Keras classifier ({cause}); save it again"
        ) from error
    return Network(model, labels, contents.ours.get("origin", {}), own is None)


def _own_description(path: Path, contents: Contents) -> Description | None:
    if contents.ours:
        if contents.ours["format"] > H5_FORMAT:
            raise HazewatchError(f"it needs a newer hazewatch (it has format {contents.ours['format']})")
        return Description(tuple(contents.ours["labels"]), "none", resize="area")
    if (run := run_of(path)) and path == run.model_file:
        return Description(tuple(run.settings()["labels"]), "none", resize="area")
    return (
        Description(HAZE_LABELS, "none", resize="area")
        if filecmp.cmp(path, SHIPPED_WEIGHTS, shallow=False)
        else None
    )


def _rebuild(
    path: Path, contents: Contents, config: dict[str, Any], description: Description
) -> tuple[keras.Model, tuple[str, ...]]:
    height, width, channels = _picture_shape(input_shape(contents.config), description.size)
    with unallocated() as scope:
        stored = keras.saving.deserialize_keras_object(config, safe_mode=True)
        stored(keras.Input((height, width, channels)))
        if stored.count_params() > MAX_PARAMETERS:
            raise HazewatchError("it is too large for a TFLite file; use a smaller network")
        if stored.count_params() > contents.weight_bytes:
            raise ValueError("it holds fewer weights than its layers need")
        scope.initialize_variables = True
    with tempfile.TemporaryDirectory(prefix="hazewatch-model-") as folder:
        link = Path(folder, f"model{contents.suffix}")  # Keras goes by the name
        link.symlink_to(path.resolve())
        stored.load_weights(link)

    image, shrunk = _as_it_was_shrunk(height, width, description.resize or "nearest")
    fed = _as_it_was_fed(shrunk, description, channels)
    taken = {"image"} if fed is image else {layer.name for layer in keras.Model(image, fed).layers}
    output = _inline(stored, fed, taken)
    if isinstance(output, list | tuple | dict) or len(output.shape) != 2:
        raise HazewatchError("it does not give one score for each class; only classifiers can be used")
    labels = tuple(sorted(description.labels, key=class_key))
    logits = _in_order(_before_activation(output), description.labels, labels)
    # The copy leaves behind the layers' ties to the nested models.
    model = as_float32(keras.Model(image, logits))
    for layer in model.layers:
        if isinstance(layer, layers.Normalization):
            layer.finalize_state()  # until then it ignores the weights that it was given
    return model, labels


def _picture_shape(stored: list[int | None] | None, size: int | None) -> tuple[int, int, int]:
    shape = stored or [None, None, 3]
    if len(shape) != 3 or shape[2] not in (1, 3):
        raise HazewatchError(f"its input has the shape {tuple(shape)}; it must be (height, width, 3 or 1)")
    height, width = shape[0] or size, shape[1] or size
    if not height or not width:
        raise HazewatchError("it takes pictures of any size; give the one it was trained at with --size")
    if max(height, width) > MAX_SIDE:
        raise HazewatchError(f"it takes pictures of {width}x{height}, and the most is {MAX_SIDE} a side")
    return height, width, shape[2] or 3


def _as_it_was_shrunk(height: int, width: int, method: str) -> tuple[Any, Any]:
    """The input, and the picture at the network's size.

    A station shrinks by averaging. Keras's readers pick pixels, which leaves a grain that networks take
    for clear air. So the station hands over a larger picture, and the graph picks from that.
    """
    factor = 1 if method == "area" else max(1, round(WORKING_SIDE / max(height, width)))
    image = keras.Input((factor * height, factor * width, 3), name="image")
    return image, layers.Resizing(height, width, method, name="shrink")(image) if factor > 1 else image


def _as_it_was_fed(image: Any, description: Description, channels: int) -> Any:
    scaling, caffe = description.scaling or "none", description.scaling == "caffe"
    if channels == 1:
        if scaling in ("imagenet", "caffe"):
            raise HazewatchError(
                f"it takes grey pictures, and {scaling} scales colours; give another --scaling"
            )
        return to_grey(normalize(image, scaling, ()))
    if description.bgr != caffe:  # `caffe` swaps whatever it is given
        image = _mixed(image, layers.Conv2D(3, 1, use_bias=False, name="to_bgr"), np.eye(3)[None, None, ::-1])
    if caffe:
        return layers.Rescaling(1.0, [-mean for mean in CAFFE_MEANS], name="normalize")(image)
    return normalize(image, scaling, ())


def _inline(model: keras.Model, x: Any, names: set[str]) -> Any:
    """Call each layer of `model`, and of the models in it, so that all are part of one graph."""

    def call(operation: Any, *inputs: Any, **settings: Any) -> Any:
        if isinstance(operation, keras.Model):
            return _inline(operation, inputs[0], names)
        if isinstance(operation, layers.Identity):
            return inputs[0]
        while operation.name in names:
            operation.name += "_"
        names.add(operation.name)
        return operation(*inputs, **{k: v for k, v in settings.items() if k not in ("training", "mask")})

    if isinstance(model, keras.Sequential):
        for layer in model.layers:
            x = call(layer, x)
        return x
    return model._run_through_graph(x, call_fn=call)


def _before_activation(output: Any) -> Any:
    """The logits. In int8 a probability would have too few steps near 0 and 1 for a haze index."""
    layer, call, _ = output._keras_history
    source = layer._inbound_nodes[call].input_tensors[0]
    function = getattr(layer, "activation", keras.activations.linear)
    name = "softmax" if isinstance(layer, layers.Softmax) else getattr(function, "__name__", "another layer")
    if name == "softmax" and output.shape[-1] == 1:
        raise HazewatchError(
            "it ends in a softmax of one unit, which always gives 1; train it with a sigmoid"
        )
    if name not in ("linear", "sigmoid", "softmax", "log_softmax") or not isinstance(layer, ENDINGS):
        ending = name if isinstance(layer, ENDINGS) else type(layer).__name__
        raise HazewatchError(f"it ends in {ending}; a classifier ends in sigmoid, softmax or plain logits")
    if isinstance(layer, layers.Softmax):
        return source
    if isinstance(layer, SHAPING) or (isinstance(layer, layers.Activation) and name == "linear"):
        return layer(_before_activation(source))
    layer.activation = keras.activations.linear
    return output


def _in_order(logits: Any, theirs: tuple[str, ...], ours: tuple[str, ...]) -> Any:
    """Our logits: for two labels one, which is for the second, and otherwise one for each."""
    units = logits.shape[1]
    if max(units, 2) != len(theirs):
        raise HazewatchError(f"it tells {max(units, 2)} classes apart, but --labels names {len(theirs)}")
    # A single logit stands beside a zero for the first class.
    matrix = np.eye(len(theirs))[-units:, [theirs.index(label) for label in ours]]
    matrix = np.diff(matrix) if len(ours) == 2 else matrix
    if np.array_equal(matrix, np.eye(units)):
        return logits
    return _mixed(logits, layers.Dense(matrix.shape[1], use_bias=False, name="in_label_order"), matrix)


def _mixed(x: Any, layer: keras.Layer, matrix: Any) -> Any:
    result = layer(x)
    layer.set_weights([matrix])
    return result
