"""What is wrong with a data folder. It changes no file."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from hazewatch.errors import CorruptImageError, HazewatchError
from hazewatch_train.dataset import copies
from hazewatch_train.dataset.copies import Fingerprint, Indices
from hazewatch_train.dataset.layout import Layout, Photo, read_layout
from hazewatch_train.dataset.loading import decode_photos
from hazewatch_train.dataset.names import SPLITS, TRAIN
from hazewatch_train.dataset.splits import find_leaks

UNREADABLE, CONFLICTS, LEAKS = FAULTS = ("unreadable", "conflicting labels", "leaks between splits")
COPIES, NEAR_COPIES, UNLABELLED = "copies", "near-copies", "in no class folder"
# Fingerprints ignore contrast, which is all that tells a hazy view from the same view on a clear day.
# Saving a photo again moves the mean and spread of its colours by less than this many grey levels.
SAME_TONE = 2.0


class Finding(NamedTuple):
    names: list[str]
    detail: str = ""


class Audit(NamedTuple):
    layout: Layout
    counts: Counter[tuple[str, str | None]]  # of readable photos, by label and split
    findings: dict[str, list[Finding]]


def audit(folder: Path) -> Audit:
    layout = read_layout(folder)
    if not layout.photos:
        raise HazewatchError(f"{folder} holds no class folder with photos, such as clean/ and hazy/")
    photos, prints, tones, unreadable = [], [], [], []
    decoded = decode_photos(
        [folder / photo.name for photo in layout.photos], copies.THUMBNAIL, copies.THUMBNAIL
    )
    for photo, result in zip(layout.photos, decoded, strict=True):
        if isinstance(result, CorruptImageError):
            unreadable.append(Finding([photo.name], str(result)))
        else:
            photos.append(photo)
            prints.append(result[1])
            tones.append(np.ravel(cv2.meanStdDev(result[0])))
    findings = {
        UNREADABLE: unreadable,
        **(_compare(photos, prints, np.array(tones, np.float32)) if photos else {}),
    }
    findings[UNLABELLED] = [Finding([name]) for name in layout.unlabelled]
    return Audit(layout, Counter((photo.label, photo.split) for photo in photos), findings)


def _compare(
    photos: list[Photo], prints: list[Fingerprint], tones: NDArray[np.float32]
) -> dict[str, list[Finding]]:
    labels = np.unique([photo.label for photo in photos], return_inverse=True)[1]
    same = conflicting = np.arange(len(photos))
    for first, second in _copy_pairs(prints, tones):
        same = copies.join(same, first, second)
        # Pair by pair: a fixed camera's frames can chain from clear to foggy with no two in conflict.
        differ = labels[first] != labels[second]
        conflicting = copies.join(conflicting, first[differ], second[differ])
    near = _members(copies.copy_groups(prints, copies.RETOUCHED))

    def named(groups: Iterable[list[int]]) -> list[Finding]:
        return [Finding([photos[index].name for index in group]) for group in groups]

    return {
        CONFLICTS: named(_members(conflicting)),
        LEAKS: named(_leaks(photos, prints, near)),
        COPIES: named(_members(same)),
        NEAR_COPIES: named(group for group in near if len(set(same[group])) > 1),
    }


def _copy_pairs(prints: list[Fingerprint], tones: NDArray[np.float32]) -> Iterator[tuple[Indices, Indices]]:
    for first, second in copies.alike_pairs(prints, copies.COPY):
        for tone in tones.T:
            close = np.abs(tone[first] - tone[second]) <= SAME_TONE
            first, second = first[close], second[close]
        yield first, second


def _leaks(photos: list[Photo], prints: list[Fingerprint], groups: list[list[int]]) -> Iterator[list[int]]:
    """The photos that training leaves out, each with the most alike one that is held further out."""
    leaked = find_leaks(photos, prints)
    ranks = np.array([SPLITS.index(photo.split or TRAIN) for photo in photos])
    kept, negated = (np.array([outline[part] for _, outline in prints]) for part in (0, 1))
    for group in map(np.array, groups):
        for index in sorted(leaked.intersection(group.tolist())):
            held = group[ranks[group] > ranks[index]]
            yield [
                index,
                int(held[np.argmax(kept[held] @ kept[index] + np.abs(negated[held] @ negated[index]))]),
            ]


def _members(numbers: Indices) -> list[list[int]]:
    groups = defaultdict(list)
    for index, number in enumerate(numbers.tolist()):
        groups[number].append(index)
    return [group for group in groups.values() if len(group) > 1]
