"""What the Keras backend will train on."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import NamedTuple

import keras

from hazewatch.hush import hushed


class Devices(NamedTuple):
    description: str
    has_gpu: bool
    scope: Callable[[], AbstractContextManager[object]] = nullcontext  # build and compile inside this

    def policy(self, precision: str) -> str:
        """Half precision is faster on a GPU, and much slower on a CPU."""
        return precision if precision != "auto" else "mixed_float16" if self.has_gpu else "float32"


@cache
def find_devices() -> Devices:
    backend = keras.config.backend()
    if backend == "tensorflow":
        import tensorflow as tf

        with hushed():
            gpus = tf.config.list_logical_devices("GPU")
            names = [device.name for device in gpus or tf.config.list_logical_devices("CPU")]
        listed = ", ".join(name.removeprefix("/device:") for name in names)
        if len(names) == 1:
            return Devices(f"{listed} (TensorFlow)", bool(gpus))
        strategy = tf.distribute.MirroredStrategy(names)
        return Devices(f"{listed} (TensorFlow, mirrored)", bool(gpus), strategy.scope)
    first = keras.distribution.list_devices()[0].upper()
    return Devices(f"{first} ({backend.upper()})", first.startswith(("GPU", "CUDA")))
