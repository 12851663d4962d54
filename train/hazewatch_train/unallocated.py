"""Building a network to learn its size, before any memory goes to its weights."""

from collections.abc import Iterator
from contextlib import contextmanager

import keras
from keras.src.backend.common.global_state import set_global_attribute


@contextmanager
def unallocated() -> Iterator[keras.StatelessScope]:
    """To keep the network after all, set the scope's `initialize_variables`."""
    try:
        with keras.StatelessScope(initialize_variables=False) as scope:
            yield scope
    finally:
        # Keras would allocate them along with the next network.
        set_global_attribute("uninitialized_variables", [])
