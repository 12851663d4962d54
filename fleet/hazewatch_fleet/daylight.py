"""Sunrise and sunset in words, so that a wrong sign in a position shows."""

from datetime import UTC, datetime, timedelta, tzinfo
from itertools import pairwise
from zoneinfo import ZoneInfo

from hazewatch.sun import Place, sun_elevation

HORIZON_DEGREES = -0.833  # refraction, and half the sun's disc
# Clocks in western China run just over three hours ahead of the sun, the most of any place.
MAX_HOURS_FROM_SUN = 3.5


def describe_daylight(place: Place, timezone: str | None) -> str:
    now = datetime.now(UTC).astimezone(ZoneInfo(timezone) if timezone else None)
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    minutes = [midnight + timedelta(minutes=minute) for minute in range(24 * 60 + 1)]
    is_up = {moment: sun_elevation(place, moment) > HORIZON_DEGREES for moment in minutes}
    events = [
        f"{'sunrise' if is_up[after] else 'sunset'} {after:%H:%M}"
        for before, after in pairwise(minutes)
        if is_up[before] != is_up[after]
    ]
    day = ", ".join(events) or f"the sun stays {'up' if is_up[midnight] else 'down'} all day"
    latitude = f"{abs(place.latitude):g} {'north' if place.latitude >= 0 else 'south'}"
    longitude = f"{abs(place.longitude):g} {'east' if place.longitude >= 0 else 'west'}"
    clock = timezone or f"{now:%Z}, this machine's time"
    text = f"Today at {latitude}, {longitude}: {day} ({clock})"
    if timezone and now.tzinfo and not suits_place(now.tzinfo, place):
        text += f"\nThat position is far from {timezone}; check the longitude's sign."
    return text


def suits_place(zone: tzinfo, place: Place) -> bool:
    offset = datetime.now(zone).utcoffset() or timedelta()
    hours_from_sun = (offset / timedelta(hours=1) - place.longitude / 15 + 12) % 24 - 12
    return abs(hours_from_sun) <= MAX_HOURS_FROM_SUN
