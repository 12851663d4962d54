"""Whichever TFLite runtime this machine has."""

from typing import Any

from hazewatch.errors import ModelError


def open_interpreter(content: bytes) -> Any:
    """Return a ready interpreter on one thread: more would cost a small network more CPU than they save."""
    try:
        runtime, delegates = _runtime_and_delegates()
    except ImportError as error:
        raise ModelError(f"no TFLite runtime loads ({error}); run: pip install ai-edge-litert") from error
    try:
        interpreter = runtime(model_content=content, num_threads=1, experimental_delegates=delegates)
        interpreter.allocate_tensors()
    except (ValueError, RuntimeError) as error:
        raise ModelError(f"the TFLite runtime cannot load the model: {error}") from error
    return interpreter


def _runtime_and_delegates() -> tuple[Any, list[Any]]:
    try:
        from ai_edge_litert.interpreter import Interpreter
    except ImportError:
        import tflite_runtime.interpreter

        from hazewatch.xnnpack import int8_delegates

        return tflite_runtime.interpreter.Interpreter, int8_delegates(tflite_runtime)
    return Interpreter, []
