"""A view's lasting edges, and how much of their contrast a frame has kept.

Air leaves an edge at distance d the share exp(-extinction * d) of its contrast.
A gradient is held as one complex number a pixel, x + iy, in a flat array.
"""

from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import cv2
import numpy as np

from hazewatch.images import Pixels, resize

if TYPE_CHECKING:
    Array = np.ndarray[Any, np.dtype[Any]]
else:
    Array = np.ndarray

WIDTH, HEIGHT = 192, 128
SHADOW_LIFT = 0.5  # of the mean level, added before the logarithm: shadows hold mostly noise and glare
NOISE = 0.006  # the gradient that sensor noise and JPEG leave in a plain sky
FAINT = 0.015  # a weaker gradient is no edge
LASTING_FROM = 0.5  # the share of a gradient's power that its mean must hold; clouds and cars average out
MIN_EDGE_PIXELS = 150  # about one line across the picture
OUTLINE_ROWS = 5  # the gradient of one outline spreads over this many
CAPTION_ROWS = 10  # along the top and the bottom, where clocks are burnt in
SEARCH = 5  # pixels each way within which a frame is lined up: masts sway, and brackets warm up
SEARCH_POINTS = 400
BLOCK = 12
NEAR_SHARE = 0.3  # the lowest blocks in the picture stand for the nearest
SAME_EDGES_FROM = 0.5  # a block's correlation with the reference
IN_SIGHT_FROM = 0.3  # of a block's usual contrast; a fainter block may just be fogged

EDGE_PIXEL = np.dtype(
    [
        ("at", "<i4"),  # row * WIDTH + column
        ("gradient", "<c8"),  # the mean over clear frames
        ("size", "<f4"),  # the mean of its size
        ("fine", "<f4"),  # the mean of its change from pixel to pixel
        ("weight", "<f4"),  # how lasting it is
        ("sky", "<f4"),  # how much it belongs to the skyline
    ]
)
_STEPS = np.arange(-SEARCH, SEARCH + 1)
_OFFSETS = (_STEPS[:, None] * WIDTH + _STEPS).ravel()
# A straight edge matches itself all along its length, so a shift has to gain 2% a pixel.
_LIKELIHOOD = 1 - 0.02 * np.hypot(_STEPS[:, None], _STEPS).ravel()


class Comparison(NamedTuple):
    """Contrasts are shares of those on a clear day."""

    skyline: float
    skyline_width: float  # the share of the picture's width that it spans
    overall: float
    near: float
    sharpness: float  # of near edges: the fine detail kept, over the contrast kept
    shift: tuple[int, int]  # right, down
    in_sight: float  # the share of blocks that show some structure
    recognised: float  # the share of blocks in which that is the known structure
    familiar: float = 1.0  # that share over the usual one, once there is a history


def thumbnail(picture: Pixels) -> Pixels:
    return resize(np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8), WIDTH, HEIGHT)


def gradient(thumb: Pixels) -> Array:
    """Of the logarithm, so that exposure cancels."""
    level = cv2.LUT(thumb, np.log(np.arange(256) + SHADOW_LIFT * cv2.mean(thumb)[0] + 2).astype(np.float32))
    scale = (1 + SHADOW_LIFT) / 8
    parts = cv2.merge([cv2.Sobel(level, -1, 1, 0, scale=scale), cv2.Sobel(level, -1, 0, 1, scale=scale)])
    return parts.view(np.complex64).ravel()


def shifted_back(thumb: Pixels, shift: tuple[int, int]) -> Pixels:
    right, down = shift
    padded = cv2.copyMakeBorder(thumb, SEARCH, SEARCH, SEARCH, SEARCH, cv2.BORDER_REPLICATE)
    return np.array(padded[SEARCH + down :, SEARCH + right :][:HEIGHT, :WIDTH], np.uint8)


def quantile(values: "Array | list[float]", share: float = 0.5) -> float:
    """NumPy's own would import numpy.ma, which costs more than the whole reference."""
    return float(np.sort(values)[round(share * (len(values) - 1))]) if len(values) else 0.0


class Blocks:
    """Edge pixels in squares, and what a clear day shows in each. Squares with few pixels are left out."""

    def __init__(self, pixels: Array) -> None:
        rows, columns = np.divmod(pixels["at"].astype(np.intp), WIDTH)
        self._of_pixel = rows // BLOCK * WIDTH + columns // BLOCK
        counts = np.bincount(self._of_pixel)
        self._used = (counts >= BLOCK).nonzero()[0]
        self._counts = counts[self._used]
        self.size, self.fine = self.means(pixels["size"]), self.means(pixels["fine"])
        self.power = self.means(np.abs(pixels["gradient"]) ** 2)
        sky_across = np.bincount(columns // BLOCK, pixels["sky"]) + 1e-9
        self.skyline_width = float(sky_across.sum() ** 2 / (sky_across @ sky_across) * BLOCK / WIDTH)

    def means(self, values: Array) -> Array:
        """From one value a pixel to one a block."""
        means: Array = np.bincount(self._of_pixel, values)[self._used] / self._counts + 1e-9
        return means


class Edges:
    """The pixels at which clear frames agree on a gradient, top row first."""

    def __init__(self, pixels: Array) -> None:
        self.pixels = pixels
        self._at = pixels["at"].astype(np.intp)

    @classmethod
    def learn(cls, thumbs: Array, gradients: list[Array]) -> "Edges":
        """From frames that are lined up, and their gradients."""
        mean = np.zeros(HEIGHT * WIDTH, np.complex64)
        power, size = np.zeros((2, HEIGHT * WIDTH), np.float32)
        for frame in gradients:  # one at a time, to stay in the processor's cache
            magnitude = np.abs(frame)
            mean += frame
            size += magnitude
            power += magnitude**2
        for total in (mean, power, size):
            total *= 1 / len(gradients)
        lasting = np.abs(mean) ** 2 / (power + NOISE**2)
        is_edge = ((lasting > LASTING_FROM) & (np.abs(mean) > FAINT)).reshape(HEIGHT, WIDTH)
        sky = _sky_above(thumbs.mean(0, dtype=np.float32), is_edge)
        is_edge[:CAPTION_ROWS] = is_edge[-CAPTION_ROWS:] = False
        is_edge[:, : SEARCH + 1] = is_edge[:, -SEARCH - 1 :] = False
        at = is_edge.ravel().nonzero()[0]  # np.flatnonzero would load the rest of NumPy
        pixels = np.empty(len(at), EDGE_PIXEL)
        pixels["at"], pixels["gradient"], pixels["size"], pixels["sky"] = at, mean[at], size[at], sky.take(at)
        pixels["weight"] = np.minimum(3 * (lasting[at] - LASTING_FROM), 1)
        pixels["fine"] = sum(_fine_detail(frame, at) for frame in gradients) / len(gradients)
        return cls(pixels)

    @property
    def are_enough(self) -> bool:
        return len(self.pixels) >= MIN_EDGE_PIXELS

    def skyline(self, gradients: Array, offset: int = 0) -> float:
        sky = self.pixels["sky"]
        return float(np.abs(gradients.take(self._at + offset)) @ sky / (self.pixels["size"] @ sky + 1e-9))

    def compare(self, gradients: Array) -> Comparison:
        """Contrast is the gradient's size, since snow or a low sun can turn an edge's direction round."""
        best = self._line_up(gradients)
        at = self._at + _OFFSETS[best]
        seen, usual, weight = gradients.take(at), self.pixels["gradient"], self.pixels["weight"]
        size = np.abs(seen)

        blocks = self._blocks
        block_size = blocks.means(size)
        kept = block_size / blocks.size
        fine_kept = blocks.means(_fine_detail(gradients, at)) / blocks.fine
        power = blocks.means(size**2) * blocks.power
        is_known = blocks.means((seen * usual.conj()).real) > SAME_EDGES_FROM * np.sqrt(power)
        is_in_sight = (kept > IN_SIGHT_FROM) & (block_size > FAINT)
        near = slice(int((1 - NEAR_SHARE) * len(kept)), None)
        return Comparison(
            skyline=self.skyline(gradients, _OFFSETS[best]),
            skyline_width=blocks.skyline_width,
            overall=float((size / self.pixels["size"]) @ weight / weight.sum()),
            near=quantile(kept[near]),
            sharpness=quantile((fine_kept / kept)[near]),
            shift=(best % len(_STEPS) - SEARCH, best // len(_STEPS) - SEARCH),
            in_sight=int(is_in_sight.sum()) / max(1, len(kept)),
            recognised=int((is_in_sight & is_known).sum()) / max(1, len(kept)),
        )

    def _line_up(self, gradients: Array) -> int:
        at, pattern = self._search
        return int(((gradients.take(at) @ pattern).real * _LIKELIHOOD).argmax())

    @cached_property
    def _search(self) -> tuple[Array, Array]:
        """Where a sample of the edges lies at each offset, and what should be found there."""
        some = self.pixels[:: 1 + len(self._at) // SEARCH_POINTS]
        return _OFFSETS[:, None] + some["at"], some["gradient"].conj() * some["weight"] / some["size"]

    @cached_property
    def _blocks(self) -> Blocks:
        return Blocks(self.pixels)


def _fine_detail(gradients: Array, at: Array) -> Array:
    here = gradients.take(at)
    detail: Array = np.abs(gradients.take(at + 1) - here) + np.abs(gradients.take(at + WIDTH) - here)
    return detail


def _sky_above(brightness: Array, is_edge: Array) -> Array:
    """Weigh each pixel by the bright, empty stretch above it.

    That picks out the skyline, which is far away and stands against the light that also lights the haze.
    A burnt-in clock has next to nothing above it, and a logo on the ground has other edges.
    """
    openness = np.minimum(brightness / (quantile(brightness[::4, ::4].ravel(), 0.95) + 1), 1) ** 2
    total = (openness * ~is_edge).cumsum(0)
    since_edge = total - np.maximum.accumulate(total * is_edge)
    return cv2.dilate(since_edge, np.ones((OUTLINE_ROWS, 1), np.uint8), anchor=(0, OUTLINE_ROWS - 1)) ** 2
