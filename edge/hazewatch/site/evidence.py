"""What a comparison with the reference means: haze, a moved camera, or a bad lens."""

from typing import NamedTuple

from hazewatch.site.edges import SEARCH, Comparison, quantile
from hazewatch.verdict import sigmoid

MIN_HISTORY = 5

# A view is on the border of haze when its edges keep these shares of their contrast.
HAZY_OVERALL, HAZY_SKYLINE = 0.76, 0.35
SKYLINE_WEIGHT = 2.0
ONE_CLOUD_WIDE = 0.25  # a low cloud can hide this much of a skyline, so only its width beyond counts
SKYLINE_ENOUGH = 0.75  # above this, its contrast tells of the light and not of the air
SKYLINE_DENIES_FROM = 0.55  # dull light flattens the ground, but only haze takes the skyline
GROUND_ALONE_FROM = 2.0  # skyline over near contrast; air takes more from the far, so this is snow or a flood
USUAL_RANGE = (0.8, 1.2)  # how far the season's light may move the normal; smog cannot move it further
LOG_ODDS_A_CONTRAST = 10.0
VETO_LOG_ODDS = -1.0  # one witness says haze and another denies it: clean, but not surely

# The network is read against its own spread on this camera's clear frames, so its scale drops out.
SPREADS_FROM_10_TO_90_PERCENT = 2.56  # as in a normal distribution
MIN_SPREAD = 0.25  # log-odds; a few steps of an int8 output
ORDINARY_UP_TO_SPREADS, AGREES_FROM_SPREADS = 1.0, 2.0
SPREADS_THAT_COUNT, CONTRAST_A_SPREAD = 3.0, 0.04

ENOUGH_IN_SIGHT = 0.25
RECOGNISED_FROM = 0.3  # of the blocks in sight; a known view seldom falls below 0.5
FAMILIAR_FROM = 0.55  # a slight turn or zoom leaves about half; sunshine after a dull spell leaves more
SHIFT_IS_SURE_FROM = 0.5  # of all blocks; the few edges that fog leaves can match in several places

BLURRED_BELOW = 0.72  # sharpness; air dims an edge but does not blur it, and real fog kept 0.8
BLUR_SHOWS_FROM = 0.1  # near contrast; below this, what is left of the gradient is the fog's own
BLUR_LEAVES_FAR = 0.5  # of the near contrast; less means that there is haze as well
DIMMED_BELOW = 0.6
ALIKE_FROM = 0.7  # haze that dims the foreground leaves far less of the skyline than this


class NetworkOpinion(NamedTuple):
    agreement: float  # log-odds; from 0 up, the network calls haze or finds the frame unusual here
    spreads: float  # how far above its usual output on clear frames

    @property
    def is_ordinary(self) -> bool:
        return self.spreads < ORDINARY_UP_TO_SPREADS


def network_opinion(margin: float, clear_margins: list[float]) -> NetworkOpinion:
    if len(clear_margins) < MIN_HISTORY:
        return NetworkOpinion(margin, AGREES_FROM_SPREADS)
    low, usual, high = (quantile(clear_margins, share) for share in (0.1, 0.5, 0.9))
    spread = max((high - low) / SPREADS_FROM_10_TO_90_PERCENT, MIN_SPREAD)
    excess = margin - usual - AGREES_FROM_SPREADS * spread
    return NetworkOpinion(max(margin, excess), (margin - usual) / spread)


def traits(seen: Comparison) -> list[float]:
    """What `against_usual` needs to know of a clean frame."""
    return [round(value, 2) for value in (seen.overall, seen.near, seen.sharpness, seen.recognised)]


def against_usual(seen: Comparison, clean_traits: list[list[float]]) -> Comparison:
    """Allow for the season's light and for what has come and gone in the foreground."""
    if len(clean_traits) < MIN_HISTORY:
        return seen
    overall, near, sharpness, recognised = (
        max(quantile(list(trait)), 0.1) for trait in zip(*clean_traits, strict=True)
    )
    return seen._replace(
        overall=seen.overall / min(max(overall, USUAL_RANGE[0]), USUAL_RANGE[1]),
        near=seen.near / near,
        sharpness=seen.sharpness / max(sharpness, 1),
        familiar=seen.recognised / recognised,
    )


def without_blur(seen: Comparison) -> Comparison:
    """A blurred lens takes as much from far edges as from near ones. That much is not the air's doing."""
    return seen._replace(skyline=seen.skyline / seen.near, overall=seen.overall / seen.near)


def contrast_lost(seen: Comparison) -> float:
    """How far the view has faded past the border of haze; negative while it has not."""
    weight = SKYLINE_WEIGHT * max(seen.skyline_width - ONE_CLOUD_WIDE, 0)
    return HAZY_OVERALL - seen.overall + weight * (HAZY_SKYLINE - min(seen.skyline, SKYLINE_ENOUGH))


def haze_log_odds(lost: float, seen: Comparison, network: NetworkOpinion) -> float:
    """The edges decide and the network tips close cases. The network or the skyline can deny haze."""
    unusual = min(max(network.spreads - AGREES_FROM_SPREADS, 0), SPREADS_THAT_COUNT)
    by_edges = LOG_ODDS_A_CONTRAST * (lost + CONTRAST_A_SPREAD * unusual)
    weakest_witness = min(network.agreement, LOG_ODDS_A_CONTRAST * (SKYLINE_DENIES_FROM - seen.skyline))
    if seen.skyline > max(HAZY_SKYLINE, GROUND_ALONE_FROM * seen.near):
        weakest_witness = VETO_LOG_ODDS
    # Overruled edges still rank the frames, so that the index has no step.
    overruled = 2 * VETO_LOG_ODDS * sigmoid(-by_edges / 3)
    # Tripled, so that a witness who plainly agrees does not hold the index down.
    return min(by_edges, max(3 * weakest_witness, overruled))


def is_same_view(seen: Comparison, network: NetworkOpinion) -> bool | None:
    """Fog takes edges away, and a moved camera shows others in their place. None if too little shows."""
    if seen.in_sight < ENOUGH_IN_SIGHT:
        return None if network.agreement >= 0 else False
    if seen.recognised < RECOGNISED_FROM * seen.in_sight:
        return False
    if network.is_ordinary and seen.overall > DIMMED_BELOW and seen.familiar < FAMILIAR_FROM:
        return False
    if max(map(abs, seen.shift)) == SEARCH:
        return False if seen.recognised >= SHIFT_IS_SURE_FROM else None
    return True


def is_blurred(seen: Comparison) -> bool:
    is_measurable = BLUR_SHOWS_FROM < seen.near < 1 and seen.skyline > BLUR_LEAVES_FAR * seen.near
    return is_measurable and seen.sharpness < BLURRED_BELOW


def is_dimmed_alike(seen: Comparison) -> bool:
    return max(seen.near, seen.overall) < DIMMED_BELOW and seen.skyline > ALIKE_FROM * seen.near
