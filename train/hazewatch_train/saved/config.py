"""Rewriting a stored architecture, from Keras 2 or 3, so that it names only Keras's own picture layers.

Keras imports and calls whatever a config names. Here nothing is passed on unless it is known.
"""

import importlib
from collections.abc import Callable
from typing import Any, TypeVar

import keras
import numpy as np

from hazewatch.errors import HazewatchError

Config = dict[str, Any]
Value = TypeVar("Value")
MODELS = {"Sequential": "Sequential", "Functional": "Functional", "Model": "Functional"}
# Left out are layers that run code (Lambda, TFSMLayer, the wrappers) or open files (the lookups).
LAYER_FAMILIES = (
    *("activations", "attention", "convolutional", "merging", "normalization", "pooling"),
    *("regularization", "reshaping", "image_preprocessing"),
)
OTHER_LAYERS = ("Dense", "EinsumDense", "Identity", "InputLayer", "Normalization", "Rescaling")
OPERATION_MODULES = tuple(f"keras.src.ops.{name}" for name in ("numpy", "nn", "math", "image"))
PLAIN_VALUES = ("__keras_tensor__", "__tensor__", "__numpy__", "__tuple__", "__slice__", "__ellipsis__")
IDLE_AFTER_TRAINING = ("Random", "SpatialDropout", "Gaussian", "AlphaDropout")
TRAINING_ONLY = ("_initializer", "_regularizer", "_constraint")
# Keras 2 stored `x / 127.5` and the like as calls. Each gives a scale and an offset.
ARITHMETIC: dict[str, Callable[[Any], tuple[Any, Any]]] = {
    "math.truediv": lambda y: (1 / y, 0),
    "math.multiply": lambda y: (y, 0),
    "math.subtract": lambda y: (1, -y),
    "math.add": lambda y: (1, y),
    "__operators__.add": lambda y: (1, y),
    "nn.bias_add": lambda y: (1, y),
}
REVERSED_CHANNELS = [{"class_name": "__ellipsis__"}, {"start": None, "stop": None, "step": -1}]


def safe_config(entry: Config) -> Config:
    """One layer or a whole model, as `keras.saving.deserialize_keras_object` takes it."""
    kind, config = entry["class_name"], entry["config"]
    if kind in MODELS:
        return _entry("keras.src.models", MODELS[kind], _model_config(config))
    config = {key: value for key, value in config.items() if not key.endswith(TRAINING_ONLY)}
    config["name"] = _name(config["name"])
    if "trainable" not in config and (module := _operation_module(kind)):
        return _entry(module, kind, _plain(config))
    if kind.startswith(IDLE_AFTER_TRAINING) and kind != "RandomCrop":
        return _entry("keras.layers", "Identity", {"name": config["name"]})
    family = set(getattr(getattr(keras.layers, kind, None), "__module__", "").split("."))
    if kind not in OTHER_LAYERS and family.isdisjoint(LAYER_FAMILIES):
        raise _refusal(kind, config["name"])
    return _entry("keras.layers", kind, _layer_config(kind, config))


def input_shape(entry: Config) -> list[int | None] | None:
    """Without the batch. Each era of Keras kept it somewhere else."""
    config = _as_dict(entry["config"])
    if entry["class_name"] in MODELS and (inner := input_shape(config["layers"][0])):
        return inner
    keys = ("batch_shape", "batch_input_shape", "build_input_shape")
    return next((list(config[key][1:]) for key in keys if config.get(key)), None)


def _model_config(stored: Any) -> Config:
    config = _as_dict(stored)
    kinds = {layer.get("name"): layer["class_name"] for layer in config["layers"]}

    def reference(item: Any, shifted: tuple[str, ...]) -> Any:
        """Keras 2 counted a nested model's own graph as its first call."""
        if isinstance(item, list) and len(item) >= 3 and isinstance(item[0], str):
            call = max(0, item[1] - 1) if kinds[item[0]] in shifted else item[1]
            return [_name(item[0]), call, *item[2:]]
        return [reference(part, shifted) for part in item] if isinstance(item, list) else item

    layers = []
    for layer in config["layers"]:
        is_call = layer["class_name"] in ("TFOpLambda", "SlicingOpLambda")
        entry, nodes = _from_call(layer) if is_call else (safe_config(layer), layer.get("inbound_nodes", []))
        layers.append(entry | {"inbound_nodes": _plain(reference(nodes, tuple(MODELS)))})
    result: Config = {"name": _name(config.get("name", "sequential")), "layers": layers}
    # Frozen weights are stored last. Passing on `true` would thaw single layers, and so mix up the order.
    if config.get("trainable") is False:
        result["trainable"] = False
    ends = {key: config[key] for key in ("input_layers", "output_layers") if key in config}
    # Keras 3 would take a list of one output for a list, and hand that to the next layer.
    ends = {key: end[0] if isinstance(end, list) and len(end) == 1 else end for key, end in ends.items()}
    return result | {key: _plain(reference(end, ("Sequential",))) for key, end in ends.items()}


def _layer_config(kind: str, config: Config) -> Config:
    config["dtype"] = "float32"
    shape = config.pop("batch_input_shape", None) or config.pop("batch_shape", None)
    if kind == "InputLayer":
        config["batch_shape"] = [None, *shape[1:]]
    if kind in ("DepthwiseConv2D", "SeparableConv2D", "Conv2DTranspose"):
        config.pop("groups", None)
    if kind == "BatchNormalization" and isinstance(config["axis"], list):
        (config["axis"],) = config["axis"]
    if kind == "LeakyReLU" and "alpha" in config:
        config["negative_slope"] = config.pop("alpha")
    activation = config.pop("activation", None)
    config = _plain(config)
    if isinstance(activation, dict) and isinstance(activation["config"], dict):  # a layer used as one
        return config | {"activation": safe_config(activation)}
    if activation is not None:
        name = str(activation["config"] if isinstance(activation, dict) else activation).removesuffix("_v2")
        function = getattr(keras.activations, name, None)
        if not getattr(function, "__module__", "").endswith(".activations.activations"):
            raise _refusal(f"{name} activation", config["name"])
        config["activation"] = name
    return config


def _from_call(layer: Config) -> tuple[Config, Any]:
    """The layer that does what a call in Keras 2's `preprocess_input` did, and its input."""
    name, function, (node,) = _name(layer["name"]), layer["config"]["function"], layer["inbound_nodes"]
    arguments = node[3] if isinstance(node[-1], dict) and node[0] != "_CONSTANT_VALUE" else {}
    operand = np.asarray(arguments.get("y", arguments.get("bias")))
    if function in ARITHMETIC and operand.dtype.kind in "if":
        scale, offset = (np.asarray(part).tolist() for part in ARITHMETIC[function](operand))
        entry = _entry("keras.layers", "Rescaling", {"name": name, "scale": scale, "offset": offset})
    elif arguments.get("slice_spec") == REVERSED_CHANNELS:
        entry = _entry("keras.src.ops.numpy", "Flip", {"name": name, "axis": -1})
    else:
        raise _refusal(f"tf.{function}", name)
    return entry, [[node[:3]]]


def _operation_module(kind: str) -> str | None:
    for module in OPERATION_MODULES:
        found = getattr(importlib.import_module(module), kind, None)
        if isinstance(found, type) and issubclass(found, keras.Operation) and found.__module__ == module:
            return module
    return "keras.src.ops.core" if kind == "Cast" else None


def _plain(value: Value) -> Value:
    """Return `value` if it holds only data."""
    if isinstance(value, dict) and value.get("class_name", PLAIN_VALUES[0]) not in PLAIN_VALUES:
        raise _refusal(value["class_name"], "a setting")
    for part in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        _plain(part)
    return value


def _entry(module: str, kind: str, config: Config) -> Config:
    return {"module": module, "class_name": kind, "config": config, "name": config["name"]}


def _as_dict(config: Any) -> Config:
    """Until Keras 2.2, a Sequential's config was the bare list of its layers."""
    return {"layers": config} if isinstance(config, list) else dict(config)


def _name(name: str) -> str:
    return name.replace("/", ".")  # Keras 3 allows no slash


def _refusal(kind: str, name: str) -> HazewatchError:
    return HazewatchError(
        f"it uses {kind!r} (in {name!r}), and hazewatch runs no code from a model file; "
        "save the network with built-in layers only, leaving any scaling to --scaling"
    )
