"""Making the splits that a data folder lacks, so that no score rests on photos seen in training."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from hazewatch.errors import HazewatchError
from hazewatch_train.dataset import copies
from hazewatch_train.dataset.copies import Fingerprint
from hazewatch_train.dataset.layout import Photo
from hazewatch_train.dataset.names import SPLITS, TEST, TRAIN, VALIDATION

HELD_OUT_SHARE = 0.15  # of each class, for validation and again for test
# All frames of a fixed camera look alike. Where that leaves nothing to split, a stricter test is used.
SPLIT_LIKENESSES = (copies.NEAR_COPY, copies.RETOUCHED, copies.COPY, copies.IDENTICAL)
LEAK_LIKENESSES = SPLIT_LIKENESSES[1:]
LEAST_OF_QUOTA = 1 / 3  # a split with less of a class than this is not worth having
MOST_LEAKED = 0.5  # beyond this share of a class, the "copies" are more likely frames of one camera
COLLECTED_FRAME = re.compile(r"(.+--.+--\d{8})T\d{6}Z(-\d+)?\.\w+")
Counts = Counter[tuple[str, str]]  # by split and label


def find_leaks(photos: Sequence[Photo], prints: Sequence[Fingerprint]) -> set[int]:
    """The photos that have a copy in a split held further out. Leaving them out keeps that split whole."""
    ranks = np.array([SPLITS.index(photo.split or TRAIN) for photo in photos])
    sizes = Counter((photo.split, photo.label) for photo in photos)
    leaks: set[int] = set()
    for likeness in LEAK_LIKENESSES if ranks.any() else ():
        leaked = np.zeros(len(photos), bool)
        for first, second in copies.alike_pairs(prints, likeness):
            leaked[first[ranks[first] < ranks[second]]] = True
            leaked[second[ranks[second] < ranks[first]]] = True
        leaks = set(np.flatnonzero(leaked).tolist())
        lost = Counter((photos[index].split, photos[index].label) for index in leaks)
        if all(count <= MOST_LEAKED * sizes[place] for place, count in lost.items()):
            break
    return leaks


def fill_splits(photos: Sequence[Photo], prints: Sequence[Fingerprint], seed: int) -> tuple[list[str], float]:
    """Return each photo's split, and the likeness from which photos were kept together."""
    splits = [photo.split or TRAIN for photo in photos]
    pool = [index for index, split in enumerate(splits) if split == TRAIN]
    quotas = _quotas(photos)
    for likeness in SPLIT_LIKENESSES if quotas else ():
        groups = _groups([photos[i] for i in pool], [prints[i] for i in pool], likeness, seed)
        contents = [Counter(photos[pool[i]].label for i in group) for group in groups]
        places, counts = _deal(contents, quotas)
        least = LEAST_OF_QUOTA if likeness < copies.IDENTICAL else 0
        short = [place for place, quota in quotas.items() if counts[place] <= least * quota]
        if not short:
            for group, place in zip(groups, places, strict=True):
                for index in group:
                    splits[pool[index]] = place
            return splits, likeness
    if quotas:
        raise HazewatchError(
            f"the class {short[0][1]!r} has too few different photos to fill a {short[0][0]} split; "
            "add more (copies count as one photo, and so do a camera's collected frames of one day)"
        )
    return splits, copies.NEAR_COPY


def _quotas(photos: Sequence[Photo]) -> dict[tuple[str, str], int]:
    """How many photos each split should get of each class that it lacks. Empty if none lacks any."""
    given = Counter((photo.split or TRAIN, photo.label) for photo in photos)
    quotas: dict[tuple[str, str], int] = {}
    for label in sorted({photo.label for photo in photos}):
        spare = given[TRAIN, label]
        if not spare:
            raise HazewatchError(
                f"the class {label!r} has no training photos, or only copies of held-out ones; "
                "give it the same folder name in every split, or add photos"
            )
        missing = [split for split in (VALIDATION, TEST) if not given[split, label]]
        share = max(1, round(HELD_OUT_SHARE * spare))
        quotas |= {(split, label): share for split in missing}
        if missing:
            quotas[TRAIN, label] = max(1, spare - share * len(missing))
    return quotas


def _groups(photos: list[Photo], prints: list[Fingerprint], likeness: float, seed: int) -> list[list[int]]:
    """Photos that must share a split, in a seeded order that adding a photo barely disturbs."""
    frames = [COLLECTED_FRAME.fullmatch(photo.name.rpartition("/")[2]) for photo in photos]
    days = [frame[1] if frame else index for index, frame in enumerate(frames)]
    numbers = copies.join(copies.copy_groups(prints, likeness), *copies.equal_pairs(days))
    groups = defaultdict(list)
    for index, number in enumerate(numbers):
        groups[number].append(index)
    return sorted(
        groups.values(), key=lambda g: hashlib.sha256(f"{seed}{photos[g[0]].name}".encode()).digest()
    )


def _deal(groups: list[Counter[str]], quotas: dict[tuple[str, str], int]) -> tuple[list[str], Counts]:
    """Give each group, a count of photos by label, to a split."""
    places = [TRAIN] * len(groups)
    counts: Counts = Counter()
    for group in groups:
        counts.update({(TRAIN, label): count for label, count in group.items()})

    def can_spare(number: int) -> bool:
        return places[number] == TRAIN and all(counts[TRAIN, c] > n for c, n in groups[number].items())

    def nears_quota(number: int, split: str) -> bool:
        gaps = [(quotas.get((split, c), 0) - counts[split, c], n) for c, n in groups[number].items()]
        return sum(abs(gap - n) - abs(gap) for gap, n in gaps) < 0

    def move(number: int, split: str) -> None:
        places[number] = split
        for label, count in groups[number].items():
            counts[TRAIN, label] -= count
            counts[split, label] += count

    for number in range(len(groups)):
        for split in (VALIDATION, TEST):
            if can_spare(number) and nears_quota(number, split):
                move(number, split)
    for split, label in quotas:
        if not counts[split, label]:  # every group is too large for the quota: take the smallest
            spare = [number for number, group in enumerate(groups) if label in group and can_spare(number)]
            if spare:
                move(min(spare, key=lambda number: groups[number].total()), split)
    return places, counts
