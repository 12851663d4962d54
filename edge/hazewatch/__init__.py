"""Turn an outdoor camera into a haze monitor.

import hazewatch
verdict = hazewatch.classify("photo.jpg")
print(verdict.label, verdict.haze_index)
"""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hazewatch.photos import Classifier, classify

__all__ = ["Classifier", "classify"]
__version__ = "0.1.0"

MAX_PIXELS = 120_000_000
# OpenCV reads this once, as it loads, and then refuses a larger picture from its header alone.
os.environ.setdefault("OPENCV_IO_MAX_IMAGE_PIXELS", str(MAX_PIXELS))


def __getattr__(name: str) -> object:
    # Loaded on first use: a run at night and `--help` must not pay for NumPy.
    if name not in __all__:
        raise AttributeError(f"module 'hazewatch' has no attribute {name!r}")
    from hazewatch import photos

    return getattr(photos, name)
