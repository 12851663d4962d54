"""The sun's height, by the Astronomical Almanac's low-precision formulae (well under a degree off)."""

from datetime import datetime
from math import asin, atan2, cos, degrees, radians, sin
from typing import NamedTuple

NIGHT_BELOW_DEGREES = -9.0
J2000_UNIX_SECONDS = 946_728_000


class Place(NamedTuple):
    latitude: float
    longitude: float


def sun_elevation(place: Place, moment: datetime) -> float:
    """Degrees above the horizon, without refraction."""
    days = (moment.timestamp() - J2000_UNIX_SECONDS) / 86_400
    anomaly = radians(357.528 + 0.9856003 * days)
    longitude = radians(280.460 + 0.9856474 * days + 1.915 * sin(anomaly) + 0.020 * sin(2 * anomaly))
    tilt = radians(23.439 - 0.0000004 * days)
    declination = asin(sin(tilt) * sin(longitude))
    right_ascension = atan2(cos(tilt) * sin(longitude), cos(longitude))
    hour_angle = radians(280.46062 + 360.98564737 * days + place.longitude) - right_ascension
    latitude = radians(place.latitude)
    height = sin(latitude) * sin(declination) + cos(latitude) * cos(declination) * cos(hour_angle)
    return degrees(asin(max(-1.0, min(1.0, height))))
