"""One camera's memory of its view: when to trust it, when to add to it, and when to start again."""

import math
from typing import NamedTuple

from hazewatch.images import Pixels
from hazewatch.site import evidence
from hazewatch.site.album import CLEAR_FROM, DAY, HOUR, Album
from hazewatch.site.edges import Comparison, gradient, shifted_back
from hazewatch.verdict import Verdict, haze_verdict

LONGEST_STEP = 2 * DAY  # an outage or a jump of the clock counts as no more than this

MIN_LEARNING = 4 * HOUR  # time for shadows to move
# Some views look hazy to a network in any weather. Each day of waiting lets a hazier-looking frame pass
# as clear, so that such a camera gets a reference in days, and one that starts in thick smog in weeks.
PATIENCE_LOG_ODDS_A_DAY = 0.25
LONGEST_WAIT = 30 * DAY
# A reference whose skyline has been seen to vanish was itself learned in far clearer air.
VANISHED_BELOW, VANISHED_COUNTS_AFTER = 0.15, 3 * DAY
MUCH_CLEARER_FROM = 1.5  # a skyline this strong shows that the reference was learned in haze
HISTORY_WAS_HAZE_FROM = 2.0  # and one this strong, that so was all that passed for clear

# Hourly at first, then about two a day, so that the history spans seven weeks.
HISTORY_KEPT, HISTORY_YOUNG, HISTORY_GAP = 96, 24, 7 * HOUR
STEADYING_SECONDS = 420  # airports too report a mean over ten minutes, because fog comes in wisps
STEADYING_LIMIT = 0.1  # in contrast, so that a sudden change shows at once

STRANGE_FRAMES = 3
RELEARN_AFTER = 20 * HOUR  # longer than a night, a shower or a parked lorry

# Hours of an even veil are added up, and hours without are taken off. A night counts as one long step.
VEIL_STEP, VEIL_DOUBT_FROM, VEIL_MEMORY = 2 * HOUR, 3 * HOUR, 8 * HOUR
VEIL_GONE_FROM = 0.8  # near contrast

LEARNING = "learning the view"
MOVED = "the view has changed, and is learned afresh if that lasts"
BLURRED = "doubt about the lens: near edges are blurred (dew, rain or lost focus)"
DIMMED = "doubt about the lens: near and far are dimmed alike (dirt or dew)"


class Sight(NamedTuple):
    """All that the reference needs of one frame."""

    time: float  # Unix seconds
    thumb: Pixels
    size: str
    view: str  # the turn and the crop
    model: str
    margin: float


class Learned:
    """What changes only when the album does. The attributes are stored by name."""

    def __init__(self) -> None:
        self.size = ""  # empty to take on that of the next frame
        self.view = ""
        self.clear_pages = 0  # pages that the network took for clear
        self.has_vanished = False
        self.is_ready = False


class Recent:
    """What changes with each reading. The attributes are stored by name."""

    def __init__(self) -> None:
        self.time: float | None = None
        self.watched = 0.0
        self.model = ""
        self.clear_margins: list[float] = []
        self.clean_traits: list[list[float]] = []
        self.history_watched = 0.0
        self.lost: float | None = None
        self.strange_frames = 0
        self.strange_since = 0.0
        self.veiled_seconds = 0.0


class SiteReference:
    def __init__(self) -> None:
        self.album, self.learned, self.recent = Album(), Learned(), Recent()

    def judge(self, sight: Sight, may_learn: bool = True) -> Verdict:
        """Judge a frame by the past alone, and then learn from it."""
        step = self._advance(sight)
        network = evidence.network_opinion(sight.margin, self.recent.clear_margins)
        self.learned.size = self.learned.size or sight.size
        is_same_framing = (sight.size, sight.view) == (self.learned.size, self.learned.view)
        measured = seen = None
        if is_same_framing and self.album.is_usable:
            measured = self.album.edges.compare(gradient(sight.thumb))
            seen = evidence.against_usual(measured, self.recent.clean_traits)
        is_same_view = evidence.is_same_view(seen, network) if seen else is_same_framing

        if self._is_astray(is_same_view):
            if is_same_view is None or not self._should_start_afresh(is_same_framing):
                return haze_verdict(sight.margin, "model", MOVED if self.learned.is_ready else LEARNING)
            self._start_afresh(sight)
            seen = None
        elif seen and is_same_view:
            sight = sight._replace(thumb=shifted_back(sight.thumb, seen.shift))
        if not (measured and seen and self.learned.is_ready):
            if may_learn:
                self._learn_first_pages(sight, seen, network.is_ordinary)
            return haze_verdict(sight.margin, "model", LEARNING)

        doubt = self._lens_doubt(seen, step)
        seen = evidence.without_blur(seen) if doubt == BLURRED else seen
        log_odds = evidence.haze_log_odds(self._steady_loss(seen, step), seen, network)
        # A veil only takes contrast away, so a view that is clean in spite of one is clean.
        if doubt == BLURRED or (doubt and log_odds >= 0):
            return haze_verdict(min(log_odds, sight.margin), "model", doubt)
        # Hazy frames teach nothing, so a spell of smog leaves the reference as it was.
        if may_learn and is_same_view and log_odds < 0:
            self._keep_up(sight, measured)
        return haze_verdict(log_odds, "site", doubt)

    def _advance(self, sight: Sight) -> float:
        recent = self.recent
        step = 0.0 if recent.time is None else min(max(sight.time - recent.time, 0), LONGEST_STEP)
        recent.time, recent.watched = sight.time, recent.watched + step
        if sight.model != recent.model:
            recent.model, recent.clear_margins = sight.model, []
        return step

    def _is_astray(self, is_same_view: bool | None) -> bool:
        """Fog leaves the question as it stood."""
        recent = self.recent
        if is_same_view is None:
            return recent.strange_frames >= STRANGE_FRAMES
        if recent.strange_frames < STRANGE_FRAMES:
            recent.strange_since = recent.watched
        recent.strange_frames = 0 if is_same_view else recent.strange_frames + 1
        return not is_same_view

    def _should_start_afresh(self, is_same_framing: bool) -> bool:
        if not self.album.is_usable:
            return True
        # A new size or crop cannot be weather, and a reference that is not ready is no loss.
        wait = RELEARN_AFTER if is_same_framing and self.learned.is_ready else 0
        recent = self.recent
        return recent.strange_frames >= STRANGE_FRAMES and recent.watched - recent.strange_since >= wait

    def _start_afresh(self, sight: Sight) -> None:
        """What the network made of the old view's clear days helps to know the new one's."""
        margins = self.recent.clear_margins
        self.album, self.learned, self.recent = Album(), Learned(), Recent()
        self.learned.size, self.learned.view = sight.size, sight.view
        self._advance(sight)
        self.recent.clear_margins = margins

    def _learn_first_pages(self, sight: Sight, seen: Comparison | None, is_ordinary: bool) -> None:
        """A reference learned in fog would call fog clean, so it waits for a sign that the air was clear."""
        watched, learned = self.recent.watched, self.learned
        patience = PATIENCE_LOG_ODDS_A_DAY * watched / DAY
        looks_clear = is_ordinary or sight.margin < patience or watched > LONGEST_WAIT
        if not self.album.wants_page(watched, hurry=looks_clear):
            return
        learned.has_vanished |= seen is not None and seen.skyline < VANISHED_BELOW
        learned.clear_pages += looks_clear
        self.album = self.album.with_page(sight.thumb, watched)
        learned.is_ready = self.album.is_usable and (
            (learned.clear_pages >= self.album.standard_setters and watched >= MIN_LEARNING)
            or (learned.has_vanished and watched >= VANISHED_COUNTS_AFTER)
        )
        if learned.is_ready:
            self.recent.clear_margins = []

    def _keep_up(self, sight: Sight, seen: Comparison) -> None:
        recent = self.recent
        if seen.skyline >= HISTORY_WAS_HAZE_FROM:
            recent.clear_margins, recent.clean_traits = [], []
        is_young = min(len(recent.clean_traits), len(recent.clear_margins)) < HISTORY_YOUNG
        gap = HOUR if is_young else HISTORY_GAP
        if recent.watched - recent.history_watched >= gap:
            recent.history_watched = recent.watched
            recent.clean_traits = [*recent.clean_traits, evidence.traits(seen)][-HISTORY_KEPT:]
            if seen.skyline >= CLEAR_FROM:
                recent.clear_margins = [*recent.clear_margins, round(sight.margin, 2)][-HISTORY_KEPT:]
        if self.album.wants_page(recent.watched, hurry=seen.skyline >= MUCH_CLEARER_FROM):
            self.album = self.album.with_page(sight.thumb, recent.watched)

    def _steady_loss(self, seen: Comparison, step: float) -> float:
        lost, before = evidence.contrast_lost(seen), self.recent.lost
        if before is not None and step:
            pull = (before - lost) * math.exp(-step / STEADYING_SECONDS)
            lost += min(max(pull, -STEADYING_LIMIT), STEADYING_LIMIT)
        self.recent.lost = lost
        return lost

    def _lens_doubt(self, seen: Comparison, step: float) -> str:
        """Blur is proof enough. An even veil could be ground fog or glare, so it has to last."""
        recent = self.recent
        change = min(step, VEIL_STEP) * (1 if evidence.is_dimmed_alike(seen) else -1)
        recent.veiled_seconds = min(max(recent.veiled_seconds + change, 0), VEIL_MEMORY)
        if evidence.is_blurred(seen):
            return BLURRED
        return DIMMED if recent.veiled_seconds >= VEIL_DOUBT_FROM and seen.near < VEIL_GONE_FROM else ""
