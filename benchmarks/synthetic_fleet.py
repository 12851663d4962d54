"""Invented logs of any size, for timing and testing `report` and `calibrate`. Nothing here was measured."""

import json
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from hazewatch.reading import COLUMNS

START = int(datetime(2025, 1, 1, tzinfo=UTC).timestamp())
ZONES = ("Europe/Rome", "Asia/Kolkata", "America/Los_Angeles", "Asia/Shanghai", "Australia/Sydney")
HOUR, DAY = 3600, 86_400
PROVISIONAL_DAYS = 2


def write_fleet(folder: Path, stations: int = 20, days: int = 365, every_minutes: int = 10) -> int:
    """Write a collected fleet, with nights, haze, outages and faults. Returns the number of rows."""
    return sum(
        _write_station(folder / station_name(number), number, days, every_minutes)
        for number in range(stations)
    )


def write_instrument(path: Path, days: int = 365, every_minutes: int = 60, station: int = 0) -> int:
    """Write the visibility that a sensor beside that station saw. Returns the number of rows."""
    times = np.arange(START, START + days * DAY, every_minutes * 60)
    noise = np.random.default_rng(1).normal(0, 0.2, len(times))
    metres = np.clip(4000 * np.exp(-0.55 * _haze(times, station) + noise), 50, 30_000).astype(int)
    rows = (f"{stamp}Z,{value}\n" for stamp, value in zip(_stamps(times), metres.tolist(), strict=True))
    path.write_text("time,visibility_m\n" + "".join(rows))
    return len(times)


def station_name(number: int) -> str:
    return f"station-{number + 1:02}"


def _haze(times: NDArray[np.int64], station: int) -> NDArray[np.float64]:
    """Log-odds of haze: weather that lasts for days, more of it in winter and in the morning."""
    rng = np.random.default_rng(station)
    days = (times - START) / DAY
    waves = zip(rng.uniform(2, 19, 7), rng.uniform(0, 7, 7), strict=True)
    weather = sum(0.55 * np.sin(2 * np.pi * days / period + phase) for period, phase in waves)
    hours = (times + _offset(station)) % DAY / HOUR
    return weather + 0.9 * np.cos(2 * np.pi * days / 365) + (12 - hours) / 9 + rng.uniform(-2.6, -1.2)


def _offset(station: int) -> int:
    return int(
        datetime.fromtimestamp(START, ZoneInfo(ZONES[station % len(ZONES)])).utcoffset().total_seconds()
    )


def _stamps(times: NDArray[np.int64]) -> list[str]:
    return times.astype("datetime64[s]").astype(str).tolist()


def _write_station(folder: Path, number: int, days: int, every_minutes: int) -> int:
    rng = np.random.default_rng([number, 1])
    times = np.arange(START, START + days * DAY, every_minutes * 60)

    def spells(count: int, longest_days: float) -> NDArray[np.bool_]:
        inside = np.zeros(len(times), bool)
        for start in rng.uniform(times[0], times[-1], count):
            inside |= (times >= start) & (times < start + rng.uniform(0, longest_days) * DAY)
        return inside

    times = times[~spells(days // 120, 6)]
    faulty, unsynced = spells(days // 60, 1.5), spells(days // 300, 3)
    index = 100 / (1 + np.exp(-_haze(times, number) - rng.normal(0, 0.15, len(times))))
    daylight = 6 - 1.5 * np.cos(2 * np.pi * (times - START) / DAY / 365)
    dark = abs((times + _offset(number)) % DAY / HOUR - 12) > daylight
    months: dict[str, list[str]] = {}
    columns = (times, index.round(2), dark, faulty, unsynced)
    rows = zip(
        _stamps(times + rng.integers(0, 4, len(times))), *(part.tolist() for part in columns), strict=True
    )
    for stamp, time, value, is_dark, is_faulty, is_unsynced in rows:
        if is_dark:
            verdict, detail = "dark,,,,", "the sun is below the horizon"
        elif is_faulty:
            verdict, detail = "camera_error,,,,", "no frame within 20 s"
        else:
            basis = "model" if time < START + PROVISIONAL_DAYS * DAY else "site"
            verdict, detail = f"ok,{'hazy' if value >= 50 else 'clean'},0.9,{value},{basis}", ""
        clock = "unsynced" if is_unsynced else "synced"
        months.setdefault(stamp[:7], []).append(
            f"{stamp}Z,{folder.name},main,{verdict},5c1f0a9e77d2,,{clock},{detail},{time:x}{number:04x}\n"
        )
    (folder / "readings").mkdir(parents=True)
    for month, lines in months.items():
        (folder / "readings" / f"{month}.csv").write_text(",".join(COLUMNS) + "\n" + "".join(lines))
    noted = {"format": 1, "timezone": ZONES[number % len(ZONES)], "every_minutes": every_minutes}
    (folder / "station.json").write_text(json.dumps(noted))
    return len(times)
