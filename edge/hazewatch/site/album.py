"""The few frames from which a view's lasting edges are learned."""

from typing import NamedTuple

import numpy as np

from hazewatch.images import Pixels
from hazewatch.site.edges import EDGE_PIXEL, HEIGHT, NOISE, WIDTH, Array, Edges, gradient, quantile

HOUR, DAY = 3600, 86_400
PAGES = 20
MIN_PAGES = 4  # with fewer, a cloud can pass for a lasting edge
SHORTEST_GAP = HOUR / 2  # time for clouds and vehicles to move on
# A grown album spans eight weeks, so that three weeks of smog leave most of it clear.
# The odd hours walk the gap round the clock, to take in every direction of light.
LONGEST_GAP = 2 * DAY + 19 * HOUR
KEEP_FOR = PAGES * LONGEST_GAP
CLEAR_FROM = 0.7  # of the skyline contrast on the most detailed pages
HAZY_PAGE_BELOW = 0.4  # likewise; the pages between stay, so that the album is not only of fine days

PAGE = np.dtype([("watched", "<f8"), ("detail", "<f4"), ("thumb", "u1", (HEIGHT, WIDTH))])


class Album(NamedTuple):
    """Times are seconds for which the camera has been watched, not dates."""

    pages: Array = np.empty(0, PAGE)
    edges: Edges = Edges(np.empty(0, EDGE_PIXEL))

    @property
    def is_usable(self) -> bool:
        return len(self.pages) >= MIN_PAGES and self.edges.are_enough

    @property
    def is_full(self) -> bool:
        return len(self.pages) >= PAGES

    @property
    def standard_setters(self) -> int:
        """How many pages say what a clear skyline looks like."""
        return max(MIN_PAGES, len(self.pages) // 3)

    def wants_page(self, watched: float, hurry: bool) -> bool:
        """A young album learns fast, and an old one slowly."""
        if not len(self.pages):
            return True
        first, last = self.pages["watched"][[0, -1]]
        gap = min(2 * (last - first) / PAGES, LONGEST_GAP) if self.is_full and not hurry else SHORTEST_GAP
        return bool(watched - last >= gap)

    def with_page(self, thumb: Pixels, watched: float) -> "Album":
        pages = np.empty(len(self.pages) + 1, PAGE)
        pages[:-1], pages[-1] = self.pages, (watched, np.log(np.abs(gradient(thumb)) + NOISE).mean(), thumb)
        gradients = [gradient(page) for page in pages["thumb"]]

        def learn(chosen: Array) -> Edges:
            return Edges.learn(pages["thumb"][chosen], [gradients[index] for index in chosen])

        # Detail needs no reference; ranking by the present one would keep a foggy one for ever.
        detailed = np.argsort(-pages["detail"], kind="stable")[: self.standard_setters]
        standard = learn(detailed)
        # Sunshine adds detail too. The skyline tells which of the duller pages are just as clear.
        skyline = np.array([standard.skyline(frame) for frame in gradients])
        skyline /= quantile(skyline[detailed]) + 1e-9
        clear_pages = max(MIN_PAGES, int((skyline >= CLEAR_FROM).sum()))
        edges = learn(np.argsort(-skyline, kind="stable")[:clear_pages])
        if self.is_full:  # np.delete would load the rest of NumPy
            pages = pages[np.arange(len(pages)) != _least_needed(pages["watched"], skyline)]
        return Album(pages, edges)


def _least_needed(times: Array, skyline: Array) -> int:
    """A page that is too old, else a hazy one, else the one closest in time to its neighbours."""
    if times[-1] - times[0] > KEEP_FOR:
        return 0
    if skyline[:-1].min() < HAZY_PAGE_BELOW:
        return int(skyline[:-1].argmin())
    return 1 + int((times[2:] - times[:-2]).argmin())
