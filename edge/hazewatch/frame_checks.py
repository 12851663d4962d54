"""Whether one picture can be judged at all. Levels are 0 to 255; docs/site-reference.md has the rules."""

from typing import NamedTuple

import cv2
import numpy as np

from hazewatch.images import Pixels, resize
from hazewatch.sun import NIGHT_BELOW_DEGREES
from hazewatch.verdict import BRIGHT_NIGHT, Verdict

WIDTH, HEIGHT = 96, 64
# Clocks and logos are burnt in along the top and the bottom, and stay sharp whatever covers the lens.
BETWEEN_CAPTIONS = slice(7, -7)
SKY_ROWS = slice(3, 19)

TWILIGHT_BELOW_DEGREES = 0.0
FULL_DAY_FROM_DEGREES = 7.0

BLACK_BELOW = 30  # the darkest of 4,000 daylight photos has highlights above 60
NIGHT_SKY_BELOW = 65  # floodlit nights reached 63; a dark hillside in a day view fell to 77
LAMPS_OUTSHINE_SKY = 2.0  # by day the sky is among the brightest things in view
DAY_SKY_FROM = 135  # the glow over a city at night reached 126
COLOURLESS_UP_TO = 2  # infrared mode leaves only rounding errors; the greyest real fog kept 3
WHITE_FOG_FROM = 160  # fog under an infrared lamp reached 147
FLAT_UP_TO = 2  # fog is shaded by the sky and the lens; the flattest hazy photo spans 16
DECODER_GREY = 128  # what H.264, H.265 and JPEG decoders show where they have no data
DECODER_GREY_SHARE = 0.4  # real frames reached 0.1
FEATURELESS_BELOW = 3.0  # a step between neighbours; the densest fog on a road camera kept 6
NOISE_SPANS = 16  # what a sensor at full gain makes of a blank surface
COVER_DIMMER_THAN = 70  # exposure control lifts fog to mid-grey, but cannot lift a cover
COVER_COLOUR_SHARE = 0.5  # of the brightness: tape or a leaf is this saturated; fog and smog are pale


class Light(NamedTuple):
    """A picture's brightness, colour and texture, in a few numbers."""

    shadows: float
    middle: float
    highlights: float
    sky: float
    colour: float
    texture: float
    shading: float  # the range of levels once noise is averaged away
    decoder_grey_share: float

    @property
    def is_plain_daylight(self) -> bool:
        return self.sky >= DAY_SKY_FROM and not self.is_infrared

    @property
    def is_infrared(self) -> bool:
        return self.colour <= COLOURLESS_UP_TO and self.middle < WHITE_FOG_FROM


def measure_light(picture: Pixels) -> Light:
    # Skipping pixels first makes this cheap on a large photo, and leaves enough to average out noise.
    sampled = cv2.resize(picture, (2 * WIDTH, 2 * HEIGHT), interpolation=cv2.INTER_LINEAR)
    small = resize(np.asarray(sampled, np.uint8), WIDTH, HEIGHT)
    grey = np.asarray(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), np.uint8)
    body = grey[BETWEEN_CAPTIONS]
    red, green, blue = cv2.split(small[BETWEEN_CAPTIONS])
    colour = cv2.max(cv2.absdiff(red, green), cv2.max(cv2.absdiff(green, blue), cv2.absdiff(red, blue)))
    steps = cv2.max(cv2.absdiff(body[1:, 1:], body[:-1, 1:]), cv2.absdiff(body[1:, 1:], body[1:, :-1]))
    is_decoder_grey = cv2.inRange(small, np.full(3, DECODER_GREY - 1), np.full(3, DECODER_GREY + 1))
    shadows, middle, highlights = _levels(body, 0.02, 0.5, 0.98)
    return Light(
        shadows,
        middle,
        highlights,
        sky=_levels(grey[SKY_ROWS], 0.8)[0],
        colour=_levels(colour, 0.95)[0],
        texture=_levels(steps, 0.98)[0],
        shading=float(np.ptp(resize(body, 8, 5))),
        decoder_grey_share=cv2.countNonZero(is_decoder_grey) / grey.size,
    )


def check_photo(picture: Pixels) -> Verdict | None:
    """Refuse only what nobody could judge: a black picture, or one of a single colour."""
    return check_blank(measure_light(picture))


def check_blank(light: Light) -> Verdict | None:
    if light.highlights < BLACK_BELOW:
        return Verdict("dark", detail="the picture is black")
    if light.highlights - light.shadows <= FLAT_UP_TO:
        return Verdict("blocked", detail="the picture is one flat colour")
    return None


def check_night(light: Light, sun: float | None, clock_is_good: bool) -> Verdict | None:
    if sun is None or sun >= NIGHT_BELOW_DEGREES:
        return None
    if not light.is_plain_daylight:
        return Verdict("dark", detail="night")
    if clock_is_good:
        return Verdict("dark", detail=BRIGHT_NIGHT)
    return None


def check_frame(light: Light, sun: float | None, clock_is_good: bool) -> Verdict | None:
    """The reason why a station's frame says nothing about haze, if there is one. `sun` is in degrees.

    A clock that may be wrong is believed unless the picture is plain daylight, because only the sun
    can tell a city's bright night from a dull day.
    """
    if night := check_night(light, sun, clock_is_good):
        return night
    if sun is not None and sun < TWILIGHT_BELOW_DEGREES and (clock_is_good or not light.is_plain_daylight):
        return Verdict("dark", detail="twilight")
    is_day = sun is not None and sun >= FULL_DAY_FROM_DEGREES
    if light.decoder_grey_share >= DECODER_GREY_SHARE:
        return Verdict("blocked", detail="a grey frame from the video decoder")
    could_be_night = light.highlights < BLACK_BELOW and not (is_day and clock_is_good)
    if _looks_covered(light) and not could_be_night:
        return Verdict("blocked", detail="nothing is in view: the lens may be covered")
    if blank := check_blank(light):
        return blank
    if max(light.sky, light.middle) < NIGHT_SKY_BELOW and light.highlights > LAMPS_OUTSHINE_SKY * light.sky:
        return Verdict("dark", detail="night, by the picture")
    if light.is_infrared and not (is_day and light.sky >= DAY_SKY_FROM):
        return Verdict("dark", detail="an infrared frame")
    return None


def _looks_covered(light: Light) -> bool:
    is_featureless = light.texture < FEATURELESS_BELOW or light.highlights - light.shadows < NOISE_SPANS
    is_dim, is_coloured = light.middle < COVER_DIMMER_THAN, light.colour > COVER_COLOUR_SHARE * light.middle
    return is_featureless and (is_dim or is_coloured or light.shading <= FLAT_UP_TO)


def _levels(plane: "cv2.typing.MatLike", *shares: float) -> list[float]:
    """The levels below which these shares of a uint8 plane lie."""
    below = np.bincount(plane.ravel()).cumsum()
    return [float(below.searchsorted(share * plane.size)) for share in shares]
