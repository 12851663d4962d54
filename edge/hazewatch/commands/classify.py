"""Judge single photos, and write CSV to standard output. Exits with 1 if a file could not be read."""

import argparse
import sys
from collections.abc import Iterator
from itertools import tee
from pathlib import Path

from hazewatch.csv_text import csv_line
from hazewatch.errors import HazewatchError
from hazewatch.hush import hushed
from hazewatch.image_files import find_images
from hazewatch.lean_imports import import_lean

COLUMNS = ("status", "label", "confidence", "haze_index", "detail")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a photo, or a folder to search")
    parser.add_argument(
        "--model", type=Path, metavar="FILE", help="a .tflite file (default: the shipped one)"
    )


def run(options: argparse.Namespace) -> int:
    for path in options.paths:
        if not path.exists():
            raise HazewatchError(f"{path} does not exist; give a photo or a folder of photos")
    import_lean()
    from hazewatch.photos import Classifier

    with hushed():  # the runtime announces itself
        classifier = Classifier(options.model)
    names, photos = tee(_photos(options.paths))
    statuses: set[str] = set()
    for name, verdict in zip(names, classifier.classify_many(photos), strict=True):
        if not statuses:
            sys.stdout.buffer.write(csv_line(("file", *COLUMNS)))
        sys.stdout.buffer.write(csv_line((str(name), *(getattr(verdict, column) for column in COLUMNS))))
        statuses.add(verdict.status)
    if not statuses:
        raise HazewatchError(f"there are no photos in {', '.join(map(str, options.paths))}")
    return int("corrupt" in statuses)


def _photos(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        yield from find_images(path) if path.is_dir() else [path]
