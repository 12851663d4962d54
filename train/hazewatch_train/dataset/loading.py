"""Decoding a data folder once, at a network's size."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hazewatch.errors import CorruptImageError, HazewatchError
from hazewatch.images import Pixels, decode_side, read_image, resize
from hazewatch.model_file import HAZE_LABELS
from hazewatch.parallel import map_in_order
from hazewatch_train.dataset.copies import NEAR_COPY, Fingerprint, fingerprint
from hazewatch_train.dataset.layout import Layout, read_layout
from hazewatch_train.dataset.names import SPLITS
from hazewatch_train.dataset.rows import Rows
from hazewatch_train.dataset.splits import fill_splits, find_leaks
from hazewatch_train.messages import progress, say

EXAMPLES = 5  # names to show of a long list


class Split(NamedTuple):
    """Photo i is the file `names[i]`, of class `classes[i]`, decoded as `store[rows[i]]`."""

    names: list[str]
    classes: NDArray[np.intp]
    rows: NDArray[np.intp]
    store: Rows

    def images(self) -> Iterator[Pixels]:
        return self.store.each(self.rows)

    def sample(self, most: int) -> "Split":
        chosen = take_turns(self.classes, most)
        return Split([self.names[i] for i in chosen], self.classes[chosen], self.rows[chosen], self.store)


@dataclass(frozen=True)
class Dataset:
    labels: tuple[str, ...]
    train: Split
    validation: Split
    test: Split
    digest: str  # changes with any photo, label or split

    @property
    def splits(self) -> dict[str, Split]:
        return dict(zip(SPLITS, (self.train, self.validation, self.test), strict=True))


def load_dataset(folder: Path, size: int, seed: int = 0, scratch: Path | None = None) -> Dataset:
    """Decode into a nameless file in `scratch`, make the missing splits, and say what was found."""
    layout = read_layout(folder)
    _check_classes(folder, layout)
    store = Rows((size, size, 3), np.uint8, scratch)
    photos, prints = [], []
    decoded = decode_photos([folder / photo.name for photo in layout.photos], size, size)
    for photo, result in zip(layout.photos, decoded, strict=True):
        if isinstance(result, CorruptImageError):
            say(f"Skipped {folder / photo.name}: {result}")
        else:
            store.append(result[0])
            photos.append(photo)
            prints.append(result[1])
    if empty := sorted(set(layout.labels) - {photo.label for photo in photos}):
        raise HazewatchError(f"the class {empty[0]!r} has no readable photo; add some, or remove its folder")

    leaks = find_leaks(photos, prints)
    _mention("that are copies of held-out ones", [photos[index].name for index in sorted(leaks)])
    kept = [index for index in range(len(photos)) if index not in leaks]
    places, likeness = fill_splits([photos[i] for i in kept], [prints[i] for i in kept], seed)
    if likeness > NEAR_COPY:
        say(
            "Most photos look alike, as a fixed camera's do, so only closer copies share a split. "
            "The scores say little about other views."
        )
    digest, splits = hashlib.sha256(), []
    for split in SPLITS:
        rows = [row for row, place in zip(kept, places, strict=True) if place == split]
        classes = np.array([layout.labels.index(photos[row].label) for row in rows], np.intp)
        splits.append(Split([photos[row].name for row in rows], classes, np.array(rows, np.intp), store))
        digest.update(classes.tobytes() + b"".join(prints[row].digest for row in rows))
    dataset = Dataset(layout.labels, splits[0], splits[1], splits[2], digest.hexdigest()[:16])
    say(_describe(dataset, layout))
    return dataset


def decode_photos(
    paths: Sequence[Path], width: int, height: int
) -> Iterator[tuple[Pixels, Fingerprint] | CorruptImageError]:
    """Each file as a network of this size sees it on a station, or why it cannot be read."""

    def decode(path: Path) -> tuple[Pixels, Fingerprint] | CorruptImageError:
        try:
            image = read_image(path, decode_side(width, height))
        except CorruptImageError as error:
            return error
        return resize(image, width, height), fingerprint(image)

    yield from progress(map_in_order(decode, paths), "Reading", len(paths))


def take_turns(classes: NDArray[np.intp], most: int) -> NDArray[np.intp]:
    """Pick up to `most` indices, at random but always the same ones, with the classes taking turns."""
    order = np.random.default_rng(0).permutation(len(classes))
    turns = np.zeros(len(order), int)
    for number in np.unique(classes):
        members = order[classes[order] == number]
        turns[members] = np.arange(len(members))
    return np.argsort(turns, kind="stable")[:most]


def _check_classes(folder: Path, layout: Layout) -> None:
    if len(layout.labels) < 2:
        found = f"only the class {layout.labels[0]!r}" if layout.labels else "no class folder with photos"
        raise HazewatchError(
            f"{folder} holds {found}; it needs a folder for each of two or more classes, "
            "such as clean/ and hazy/, there or inside train/"
        )
    _mention("that lie in no class folder of a split", layout.unlabelled)


def _mention(reason: str, names: list[str]) -> None:
    if names:
        more = ", ..." if len(names) > EXAMPLES else ""
        say(f"Left out {len(names)} photo(s) {reason}: {', '.join(names[:EXAMPLES])}{more}")


def _describe(dataset: Dataset, layout: Layout) -> str:
    kind = "a haze model" if dataset.labels == HAZE_LABELS else "a plain classifier, with no haze index"
    lines = [f"These classes make {kind}:", "".join(f"{split:>12}" for split in SPLITS) + "  folder -> label"]
    counts = [Counter(split.classes.tolist()) for split in dataset.splits.values()]
    for number, label in enumerate(dataset.labels):
        folders = ", ".join(name for name, mapped in layout.mapping.items() if mapped == label)
        lines.append("".join(f"{count[number]:>12}" for count in counts) + f"  {folders} -> {label}")
    return "\n".join(lines)
