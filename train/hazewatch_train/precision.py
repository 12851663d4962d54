"""Getting a model out of mixed precision, which TFLite cannot express."""

from typing import Any

import keras


def as_float32(model: keras.Model) -> keras.Model:
    """An uncompiled copy that computes in float32. Mixed precision keeps its weights in float32 anyway."""
    twin = type(model).from_config(_without_mixed_types(model.get_config()))
    twin.set_weights(model.get_weights())
    return twin


def _without_mixed_types(config: Any) -> Any:
    if isinstance(config, dict):
        return {key: _without_mixed_types(value) for key, value in config.items()}
    if isinstance(config, list | tuple):
        return type(config)(_without_mixed_types(value) for value in config)
    is_mixed = isinstance(config, str) and config.removeprefix("mixed_") in ("float16", "bfloat16")
    return "float32" if is_mixed else config
