"""What is known about a Keras file, from hazewatch or from the user. This module is light to import."""

import argparse
import re
from pathlib import Path
from typing import NamedTuple

from hazewatch.errors import HazewatchError
from hazewatch_train.dataset.names import class_key, labels_of
from hazewatch_train.runs import Run

SCALINGS = ("0..1", "-1..1", "imagenet", "caffe", "none")
SCALING_SPELLINGS = {
    "1/255": "0..1",
    "0-1": "0..1",
    "0..255": "none",
    "0-255": "none",
    "tf": "-1..1",
    "torch": "imagenet",
}
MAX_SIDE = 2048
FLATBUFFER_MARK = slice(4, 8), b"TFL3"


class Description(NamedTuple):
    """How a network was fed, and what its outputs mean."""

    labels: tuple[str, ...] = ()  # in the order of the outputs
    scaling: str | None = None
    bgr: bool = False
    size: int | None = None
    resize: str | None = None  # by default as Keras's `flow_from_directory` did


def add_description_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("for a .h5 or .keras file that hazewatch did not make")
    group.add_argument(
        "--labels", nargs="+", default=[], metavar="A,B", help="its classes, in the order of its outputs"
    )
    group.add_argument(
        "--scaling",
        type=lambda text: SCALING_SPELLINGS.get(text.lower(), text.lower()),
        choices=SCALINGS,
        help="what was done to pixels before they reached it; write -1..1 as --scaling=-1..1",
    )
    group.add_argument("--bgr", action="store_true", help="it was trained on pictures from cv2.imread")
    group.add_argument(
        "--resize",
        type=str.lower,
        choices=("nearest", "bilinear", "area"),
        help="how its pictures were shrunk (default: nearest)",
    )
    group.add_argument("--size", type=int, metavar="N", help="the side of its pictures, if it takes any size")


def description_from(options: argparse.Namespace) -> Description:
    names = [name.strip() for name in re.split("[,;\uff0c\u3001]", ",".join(options.labels)) if name.strip()]
    if options.labels and (len(names) < 2 or len(set(map(class_key, names))) < len(names)):
        raise HazewatchError(
            f"--labels takes two or more different names, such as clean,hazy; got {','.join(options.labels)}"
        )
    if options.size is not None and not 1 <= options.size <= MAX_SIDE:
        raise HazewatchError(f"--size must be from 1 to {MAX_SIDE}; got {options.size}")
    mapping = labels_of(names)
    labels = tuple(mapping.values()) if len(names) == 2 else tuple(names)
    return Description(labels, options.scaling, options.bgr, options.size, options.resize)


def model_file(name: str, shipped: Path) -> Path:
    """The file itself, the model of a run folder, or for the word `shipped` that file."""
    path = Path(name)
    if name == "shipped" and not path.exists():
        return shipped
    if not path.exists():
        raise HazewatchError(f"{path} does not exist; give a run, or a .keras, .h5 or .tflite file")
    if path.is_dir() and not Run(path).finished:
        raise HazewatchError(f"{path} is not a finished run; give one, or a .keras, .h5 or .tflite file")
    return Run(path).model_file if path.is_dir() else path


def run_of(file: Path) -> Run | None:
    run = Run(file.parent)
    return run if file in (run.model_file, run.h5_file) and run.started else None


def is_tflite(file: Path) -> bool:
    place, mark = FLATBUFFER_MARK
    with file.open("rb") as opened:
        return opened.read(place.stop)[place] == mark or file.suffix.lower() == ".tflite"
