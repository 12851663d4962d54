"""Reading the architecture out of a `.h5` or `.keras` file, and refusing one that reaches outside itself."""

import json
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import h5py

from hazewatch.errors import HazewatchError

OUR_ATTRIBUTE = "hazewatch"
MAX_CONFIG_BYTES = 2**24  # EfficientNetB7 has under 1 MB
MAX_WEIGHT_BYTES = 2**33  # unpacked; the largest TFLite model, with an optimizer's state
ZIPPED_CONFIG, ZIPPED_WEIGHTS = "config.json", "model.weights.h5"


class Contents(NamedTuple):
    config: Any
    suffix: str  # that Keras expects of this format; early `.keras` files are HDF5 inside
    weight_bytes: int
    ours: dict[str, Any]  # what `save_h5` noted


def read_contents(path: Path) -> Contents:
    if h5py.is_hdf5(path):
        with h5py.File(path, "r") as file:
            size = _measure_weights(file)
            if "model_config" not in file.attrs:
                raise HazewatchError("it holds weights but no network; save it with model.save()")
            return Contents(
                _parse(file.attrs["model_config"]), ".h5", size, _parse(file.attrs.get(OUR_ATTRIBUTE, "{}"))
            )
    if not zipfile.is_zipfile(path):
        raise HazewatchError("it is not a model, or is cut short; give a .keras, .h5 or .tflite file")
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_WEIGHT_BYTES:
            raise _too_large()
        with archive.open(ZIPPED_WEIGHTS) as weights, h5py.File(weights, "r") as file:
            size = _measure_weights(file)
        with archive.open(ZIPPED_CONFIG) as config:
            return Contents(_parse(config.read(MAX_CONFIG_BYTES + 1)), ".keras", size, {})


def _measure_weights(file: h5py.File) -> int:
    """Refuses data that lies in other files, which would end up inside a converted model."""
    links: list[tuple[str, Any]] = []
    file.visititems_links(lambda name, link: links.append((name, link)))
    size = 0
    for name, link in links:
        item = file[name] if isinstance(link, h5py.HardLink) else None
        is_data = isinstance(item, h5py.Dataset)
        if item is None or (is_data and (item.external or item.is_virtual)):
            kind = "a link" if item is None else "external storage"
            raise HazewatchError(
                f"its entry {name!r} is {kind}, which could read other files; save it again with model.save()"
            )
        size += item.nbytes if is_data else 0
    if size > MAX_WEIGHT_BYTES:
        raise _too_large()
    return size


def _parse(text: str | bytes) -> Any:
    if len(text) > MAX_CONFIG_BYTES:
        raise _too_large()
    return json.loads(text)


def _too_large() -> HazewatchError:
    return HazewatchError("it is far too large for a station; use a smaller network")
