"""Telling which photos are the same picture: re-saved, resized, mirrored, retouched or slightly cropped."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from hazewatch.images import Pixels, resize

# Likeness is the cosine between two outlines. Among 1,121 photos of weather, most pairs above NEAR_COPY
# are one picture, and most pairs just below it are two similar sunsets.
NEAR_COPY = 0.85  # with up to a tenth cropped away
RETOUCHED = 0.95
COPY = 0.995  # re-saved or resized
IDENTICAL = 2.0  # no cosine reaches this, so only equal pixels count
THUMBNAIL = 32
FREQUENCIES = 10
# A photo's spectrum falls as 1/f. Undoing that keeps two plain skies from looking alike.
WHITENING = np.hypot(*np.mgrid[:FREQUENCIES, :FREQUENCIES]).astype(np.float32)
FEATURELESS = 20.0  # an outline this weak is rounding noise
BLOCK = 2048
Indices = NDArray[np.intp]


class Fingerprint(NamedTuple):
    digest: bytes
    outline: NDArray[np.float32]  # two rows: the part that mirroring keeps, and the part it negates


def fingerprint(image: Pixels) -> Fingerprint:
    thumbnail = resize(image, THUMBNAIL, THUMBNAIL)
    grey = cv2.cvtColor(thumbnail.astype(np.float32), cv2.COLOR_RGB2GRAY)
    spectrum = cv2.dct(grey)[:FREQUENCIES, :FREQUENCIES] * WHITENING
    outline = np.stack([spectrum[:, 0::2].ravel(), spectrum[:, 1::2].ravel()]).astype(np.float32)
    outline /= max(float(np.linalg.norm(outline)), FEATURELESS)
    return Fingerprint(hashlib.sha256(image.data).digest()[:16], outline)


def alike_pairs(prints: Sequence[Fingerprint], likeness: float) -> Iterator[tuple[Indices, Indices]]:
    """Yield two arrays of indices at a time, since a fixed camera can make nearly every pair alike."""
    yield equal_pairs([digest for digest, _ in prints])
    if likeness >= IDENTICAL:
        return
    kept, negated = (np.array([outline[part] for _, outline in prints]) for part in (0, 1))
    for top in range(0, len(prints), BLOCK):
        for left in range(top, len(prints), BLOCK):
            rows, columns = slice(top, top + BLOCK), slice(left, left + BLOCK)
            cosines = np.abs(negated[rows] @ negated[columns].T)
            cosines += kept[rows] @ kept[columns].T
            first, second = np.divmod(np.flatnonzero(cosines >= likeness), cosines.shape[1])
            yield first + top, second + left


def equal_pairs(keys: Sequence[object]) -> tuple[Indices, Indices]:
    """Pair each index with the first one that has the same key."""
    firsts: dict[object, int] = {}
    return np.array([firsts.setdefault(key, i) for i, key in enumerate(keys)], np.intp), np.arange(len(keys))


def join(groups: Indices, first: Indices, second: Indices) -> Indices:
    """Merge the groups of each pair. A group is a number below the count of photos."""
    apart = groups[first] != groups[second]
    if not apart.any():
        return groups
    ends = groups[first[apart]], groups[second[apart]]
    links = coo_array((np.ones(len(ends[0]), bool), ends), shape=(len(groups), len(groups)))
    return np.asarray(connected_components(links, directed=False)[1][groups], np.intp)


def copy_groups(prints: Sequence[Fingerprint], likeness: float = NEAR_COPY) -> Indices:
    """A number for each photo, shared with its copies and with theirs."""
    groups = np.arange(len(prints))
    for first, second in alike_pairs(prints, likeness):
        groups = join(groups, first, second)
    return groups
