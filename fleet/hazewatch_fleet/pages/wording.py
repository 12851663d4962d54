"""Times, lengths and shares in words."""

from datetime import UTC, datetime, tzinfo

from hazewatch_fleet.tables.zones import DAY, HOUR


def day(time: float, zone: tzinfo = UTC) -> str:
    moment = datetime.fromtimestamp(time, zone)
    return f"{moment.day} {moment:%b %Y}"


def clock(time: float, zone: tzinfo = UTC) -> str:
    return f"{datetime.fromtimestamp(time, zone):%H:%M}"


def moment(time: float, zone: tzinfo = UTC) -> str:
    return f"{day(time, zone)}, {clock(time, zone)}"


def brief(time: float, zone: tzinfo = UTC) -> str:
    return f"{day(time, zone).rpartition(' ')[0]}, {clock(time, zone)}"


def duration(seconds: float) -> str:
    if seconds < 59.5:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    if hours < 10:
        return " ".join(f"{count} {unit}" for count, unit in ((hours, "h"), (minutes, "min")) if count)
    if seconds < 3 * DAY:
        return f"{seconds / HOUR:.0f} h"
    return f"{seconds / DAY:.2g} days" if seconds < 10 * DAY else f"{seconds / DAY:,.0f} days"


def hours(seconds: float) -> str:
    return f"{seconds / HOUR:,.0f} h" if seconds >= 10 * HOUR or not seconds else duration(seconds)


def percent(share: float) -> str:
    """Never rounds a little to nothing, or nearly all to all."""
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def figure(value: float) -> str:
    """Two significant digits, which is as many as an estimate from a camera can carry."""
    return f"{float(f'{value:.2g}'):g}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


FILTERS = {words.__name__: words for words in (day, clock, moment, brief, duration, hours, percent, counted)}
