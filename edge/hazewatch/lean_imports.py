"""Loading only the parts of NumPy and OpenCV that judge a frame, which halves the cost of importing them.

Only for a process of our own. The Python API leaves its caller's libraries as they are.
"""

import sys
from _thread import RLock
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType

# This depends on how NumPy is laid out, so any other release is imported in the ordinary way.
NUMPY_CORES = {
    **dict.fromkeys(("1.24", "1.25", "1.26"), "numpy.core"),
    **dict.fromkeys(("2.0", "2.1", "2.2", "2.3", "2.4", "2.5", "2.6"), "numpy._core"),
}


def import_lean() -> None:
    """Call this before `import numpy` and `import cv2`. It leaves alone a library that is loaded."""
    if "numpy" not in sys.modules:
        try:
            _load_numpy_core()
        except ImportError:  # the ordinary import fails too, and says why
            sys.modules.pop("numpy", None)
            return
    if "cv2" not in sys.modules:
        _load_native_opencv()


def _load_numpy_core() -> None:
    """Arrays and their arithmetic load now, and the rest when any of it is first asked for."""
    spec = find_spec("numpy")
    if not spec or not (loader := spec.loader):
        raise ImportError
    numpy = sys.modules["numpy"] = module_from_spec(spec)
    version = import_module("numpy.version").version
    core_name = NUMPY_CORES.get(".".join(version.split(".")[:2]))
    if not core_name:
        loader.exec_module(numpy)
        return
    names, lock, pending = vars(numpy), RLock(), [loader]

    def load_the_rest(name: str) -> object:
        with lock:
            if pending:
                pending.pop().exec_module(numpy)
        if names["__getattr__"] is load_the_rest:  # NumPy itself asks, while it loads
            raise AttributeError(name)
        return getattr(numpy, name)

    import_module("numpy._distributor_init")
    markers = import_module("numpy._globals")
    names.update(__version__=version, _NoValue=markers._NoValue, _CopyMode=markers._CopyMode)
    core = _import_without_help_texts(core_name)
    names.update({name: getattr(core, name) for name in (*core.__all__, "abs")})
    names.update(bincount=core.multiarray.bincount, __getattr__=load_the_rest)


def _import_without_help_texts(core_name: str) -> ModuleType:
    """NumPy's core needs these three modules only to attach docstrings and signatures to its functions."""
    for name in ("_add_newdocs", "_add_newdocs_scalars"):
        sys.modules[f"{core_name}.{name}"] = ModuleType(name)
    inspect = ModuleType("inspect")
    vars(inspect).update(cleandoc=str, signature=lambda _: None)
    sys.modules.setdefault("inspect", inspect)
    try:
        return import_module(core_name)
    finally:
        if sys.modules["inspect"] is inspect:
            del sys.modules["inspect"]


def _load_native_opencv() -> None:
    """A wheel wraps the extension in a package that adds type hints. Debian ships the extension bare."""
    package = find_spec("cv2")
    folders = package.submodule_search_locations if package else None
    if folders and (native := PathFinder.find_spec("cv2", folders)) and native.loader:
        cv2 = module_from_spec(native)
        native.loader.exec_module(cv2)
        sys.modules["cv2"] = cv2
