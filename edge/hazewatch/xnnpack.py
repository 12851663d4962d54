"""XNNPACK's int8 kernels for tflite-runtime 2.14, whose 64-bit wheels hold them but leave them off."""

import ctypes
from types import ModuleType

VERSION = "2.14.0"  # the last release; others lay out the options differently
SIGNED_INT8 = 1  # TFLITE_XNNPACK_DELEGATE_FLAG_QS8


class Options(ctypes.Structure):
    """TfLiteXNNPackDelegateOptions, from tensorflow/lite/delegates/xnnpack/xnnpack_delegate.h."""

    _fields_ = (
        ("num_threads", ctypes.c_int32),
        ("flags", ctypes.c_uint32),
        ("weights_cache", ctypes.c_void_p),
        ("handle_variable_ops", ctypes.c_bool),
    )


class Delegate:
    """What `Interpreter` takes as a delegate. It keeps one alive for as long as it needs it."""

    def __init__(self, library: ctypes.CDLL, pointer: int) -> None:
        self._delete, self._pointer = library.TfLiteXNNPackDelegateDelete, ctypes.c_void_p(pointer)

    def __del__(self) -> None:
        self._delete(self._pointer)

    def _get_native_delegate_pointer(self) -> int | None:
        return self._pointer.value


def int8_delegates(runtime: ModuleType) -> list[Delegate]:
    """Empty on 32-bit Arm, whose wheel has no XNNPACK, and on a processor that XNNPACK does not support."""
    library = ctypes.CDLL(runtime.interpreter._interpreter_wrapper.__file__)
    if runtime.__version__ != VERSION or not hasattr(library, "TfLiteXNNPackDelegateCreate"):
        return []
    library.TfLiteXNNPackDelegateCreate.restype = ctypes.c_void_p
    pointer = library.TfLiteXNNPackDelegateCreate(ctypes.byref(Options(num_threads=1, flags=SIGNED_INT8)))
    return [Delegate(library, pointer)] if pointer else []
