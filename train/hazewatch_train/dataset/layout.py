"""Finding the classes and splits of a data folder, without opening a photo."""

import os
from pathlib import Path
from typing import NamedTuple

from hazewatch.errors import HazewatchError
from hazewatch.image_files import find_images, is_clutter
from hazewatch_train.dataset.names import SPLITS, class_key, labels_of, split_named

Parts = tuple[str, ...]


class Photo(NamedTuple):
    name: str  # its path inside the data folder
    label: str
    split: str | None


class Layout(NamedTuple):
    photos: list[Photo]
    labels: tuple[str, ...]
    mapping: dict[str, str]  # from the name of a class folder to its label
    unlabelled: list[str]  # photos that lie in no class folder


def read_layout(folder: Path) -> Layout:
    """Understands CLASS/, SPLIT/CLASS/ and CLASS/SPLIT/, also inside the extra folder of an archive."""
    if not folder.is_dir():
        raise HazewatchError(f"{folder} is not a folder; give one that holds a folder for each class")
    files = [path.relative_to(folder).parts for path in find_images(folder)]
    for parts in files:
        if not _is_text("/".join(parts)):
            raise HazewatchError(f"the name {os.fsencode('/'.join(parts))!r} is not UTF-8; rename it")
    top = _wrappers(folder, files)
    split_first = any(split_named(parts[top]) for parts in files if len(parts) > top + 1)
    places = {"/".join(parts): _place(parts[top:-1], split_first) for parts in files}
    placed = {name: place for name, place in places.items() if place}
    # Where splits spell a class differently, the training folder's spelling comes first and wins.
    ranked = sorted(set(placed.values()), key=lambda place: (SPLITS.index(place[1] or "train"), place[0]))
    mapping = labels_of([name for name, _ in ranked])
    photos = [Photo(name, mapping[folder_name], split) for name, (folder_name, split) in placed.items()]
    labels = tuple(sorted(set(mapping.values()), key=class_key))
    return Layout(photos, labels, mapping, [name for name in places if name not in placed])


def _wrappers(folder: Path, files: list[Parts]) -> int:
    """How many folders at the top hold nothing but one more folder of folders."""
    depth = 0
    while len(inside := [p for p in folder.iterdir() if p.is_dir() and not is_clutter(p.name)]) == 1:
        if split_named(inside[0].name) or not any(len(parts) > depth + 2 for parts in files):
            break
        folder, depth = inside[0], depth + 1
    return depth


def _place(folders: Parts, split_first: bool) -> tuple[str, str | None] | None:
    """The class folder and the split of a photo that lies in `folders`."""
    if not folders:
        return None
    if not split_first:
        return folders[0], split_named(folders[1]) if len(folders) > 1 else None
    split = split_named(folders[0])
    # Archives often repeat a name: training_set/training_set/cats.
    inner = [name for name in folders if split_named(name) != split]
    return (inner[0], split) if split and inner else None


def _is_text(name: str) -> bool:
    return name == name.encode(errors="replace").decode()
