"""A model file: a TFLite flatbuffer, then a line of JSON about it, then a CRC-32 of all that.

Runtimes ignore bytes after the flatbuffer. The checksum matters because a runtime happily runs a
file with damaged weights, and gives false readings.
"""

import json
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from hazewatch.errors import ModelError

FORMAT = 1
MARKER = b"\nhazewatch-model "
CHECKSUM_DIGITS = 8
HAZE_LABELS = ("clean", "hazy")
_PACKAGE = Path(__file__).parent
# A wheel holds the shipped files inside the package; a checkout keeps them in models/.
SHIPPED_FOLDER = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parents[1] / "models"
SHIPPED_MODEL = SHIPPED_FOLDER / "haze.tflite"
SHIPPED_WEIGHTS = SHIPPED_FOLDER / "haze.keras"


class ModelInfo(NamedTuple):
    """With two labels the network gives one logit, for the second; with more, one logit for each."""

    labels: tuple[str, ...]
    threshold: float  # with two labels, the probability from which the second one wins
    origin: dict[str, Any]  # how it was made: see docs/formats.md

    @property
    def judges_haze(self) -> bool:
        return self.labels == HAZE_LABELS


class ModelFile(NamedTuple):
    content: bytes
    info: ModelInfo
    id: str


def pack_model(flatbuffer: bytes, info: ModelInfo) -> bytes:
    body = flatbuffer + MARKER + json.dumps({"format": FORMAT, **info._asdict()}).encode() + b"\n"
    return body + _checksum(body)


def read_model_file(path: Path) -> ModelFile:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise ModelError(f"cannot read the model {path}: {error.strerror}") from error
    body, checksum = memoryview(content)[:-CHECKSUM_DIGITS], content[-CHECKSUM_DIGITS:]
    start = content.rfind(MARKER)
    if start < 0 or _checksum(body) != checksum:
        raise ModelError(f"the model {path} is damaged, or was not written by `hazewatch convert`")
    fields = json.loads(content[start + len(MARKER) : -CHECKSUM_DIGITS])
    if fields["format"] > FORMAT:
        raise ModelError(f"the model {path} needs a newer hazewatch (it has format {fields['format']})")
    info = ModelInfo(tuple(fields["labels"]), fields["threshold"], fields["origin"])
    # The prefix keeps a spreadsheet from reading an id such as 12e45678 as a number.
    return ModelFile(content, info, f"m-{checksum.decode()}")


def _checksum(body: bytes | memoryview) -> bytes:
    return b"%08x" % zlib.crc32(body)
