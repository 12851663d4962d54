"""Matching a data folder's classes to a model's labels."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from hazewatch.errors import HazewatchError
from hazewatch.model_file import HAZE_LABELS
from hazewatch_train.dataset.layout import Layout
from hazewatch_train.dataset.names import SPLITS, class_key, haze_label
from hazewatch_train.dataset.starter import data_folder
from hazewatch_train.runs import Run


class Labelled(NamedTuple):
    path: Path
    name: str  # its path inside the data folder
    number: int  # of its label, among the model's
    split: str | None


def labelled_photos(folder: Path, layout: Layout, labels: tuple[str, ...]) -> list[Labelled]:
    """By name, never by position: a folder may hold only some of the classes."""
    numbers = {name: label_number(name, labels) for name in layout.mapping}
    if unknown := [name for name, number in numbers.items() if number is None]:
        raise HazewatchError(
            f"{folder} has the class {unknown[0]!r}, and the model knows only {', '.join(labels)}; "
            "rename that folder, or move it out"
        )
    if not layout.photos:
        raise HazewatchError(f"{folder} holds no class folder with photos, such as {labels[0]}/")
    photos = []
    for name, label, split in layout.photos:
        # The innermost folders may be anything, and an archive's outer one may be named like a class.
        class_folder = next(part for part in name.split("/") if layout.mapping.get(part) == label)
        photos.append(Labelled(folder / name, name, numbers[class_folder] or 0, split))
    return photos


def label_number(name: str, labels: tuple[str, ...]) -> int | None:
    key = haze_label(name) if labels == HAZE_LABELS else class_key(name)
    return next((number for number, label in enumerate(labels) if class_key(label) == key), None)


@contextmanager
def photos_of_run(run: Run, split: str) -> Iterator[list[Labelled]]:
    settings = run.settings()
    with data_folder(None if settings["starter"] else Path(settings["data"])) as folder:
        if not folder.is_dir():
            raise HazewatchError(f"the run's photos are no longer in {folder}; give photos with --data")
        yield [
            Labelled(folder / name, name, settings["labels"].index(label), split)
            for name, label in run.splits()[split].items()
        ]


def splits_of_run(run: Run) -> dict[Path, str]:
    """Where the run put each photo, by its real path."""
    data, splits = run.settings()["data"], run.splits()
    return {Path(data, name).resolve(): split for split in SPLITS for name in splits[split]} if data else {}
