"""Whichever TFLite runtime this machine has."""

from collections.abc import Callable
from functools import partial
from typing import Any

from hazewatch.errors import ModelError


def open_interpreter(content: bytes) -> Any:
    """Return a ready interpreter on one thread: more would cost a small network more CPU than they save."""
    try:
        interpreter = _runtime()(model_content=content, num_threads=1)
        interpreter.allocate_tensors()
    except ImportError as error:
        raise ModelError(f"no TFLite runtime loads ({error}); run: pip install ai-edge-litert") from error
    except (ValueError, RuntimeError) as error:
        raise ModelError(f"the TFLite runtime cannot load the model: {error}") from error
    return interpreter


def _runtime() -> Callable[..., Any]:
    try:
        from ai_edge_litert.interpreter import Interpreter
    except ImportError:
        import tflite_runtime.interpreter

        from hazewatch.xnnpack import int8_delegates

        delegates = int8_delegates(tflite_runtime)
        return partial(tflite_runtime.interpreter.Interpreter, experimental_delegates=delegates)
    return partial(Interpreter)
