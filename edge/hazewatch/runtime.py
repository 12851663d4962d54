"""Whichever TFLite runtime this machine has."""

from typing import Any

from hazewatch.errors import ModelError


def open_interpreter(content: bytes) -> Any:
    """Return a ready interpreter on one thread: more would cost a small network more CPU than they save."""
    try:
        from ai_edge_litert.interpreter import Interpreter
    except ImportError:
        try:
            from tflite_runtime.interpreter import Interpreter
        except ImportError as error:
            raise ModelError(f"no TFLite runtime loads ({error}); run: pip install ai-edge-litert") from error
    try:
        interpreter = Interpreter(model_content=content, num_threads=1)
        interpreter.allocate_tensors()
    except (ValueError, RuntimeError) as error:
        raise ModelError(f"the TFLite runtime cannot load the model: {error}") from error
    return interpreter
