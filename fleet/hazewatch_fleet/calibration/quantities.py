"""What an instrument measures, and how agencies name it and mark its missing values."""

import re
from typing import NamedTuple

import numpy as np

from hazewatch_fleet.calibration.curve import Floats
from hazewatch_fleet.tables.table import words


class Quantity(NamedTuple):
    name: str
    column_words: re.Pattern[str]
    rises_with_haze: bool
    floor: float  # instruments cannot tell values below this apart, so ratios among them mean nothing
    ceiling: float  # in any unit; no air gives more


VISIBILITY = Quantity(
    "visibility", re.compile(r"visib|sicht|zicht|能见度|\b(vis|vsby|mor)\b"), False, 0, 500_000
)
PM25 = Quantity("PM2.5", re.compile(r"pm ?(sub )?2 ?5"), True, 3, 3000)
QUANTITIES = {"visibility": VISIBILITY, "pm25": PM25}
HUMIDITY_WORDS = re.compile(r"humid|umidit|humedad|feuchte|vochtig|湿度|\b(rh|relh|hum)\b")
UNITS = {
    "µg/m³": r"[uμ]?g ?/? ?m ?-?3?$|ugm3",
    "km": r"\b(km|kilomet\w+)\b",
    "miles": r"\b(mi|sm|miles?)\b",
    "ft": r"\b(ft|feet)\b",
    "m": r"\b(m|meters?|metres?)\b",
}
MISSING_CODES = (999, 999.9, 999.99, 9999, 9999.9, 9999.99, 32767, 65535, 99_999, 99_999.9, 999_999)
METAR_CLEAR = 9999  # metres: "10 km or more"


def unit_in(text: str, quantity: Quantity) -> str:
    """The unit that a column's name or its cells give, or nothing."""
    lengths = [unit for unit in UNITS if unit != "µg/m³"]
    possible = ["µg/m³"] if quantity is PM25 else lengths
    return next((unit for unit in possible if re.search(UNITS[unit], words(text))), "")


def is_missing_code(values: Floats, quantity: Quantity) -> np.typing.NDArray[np.bool_]:
    """Negative numbers and rows of nines, except the nines that are true visibilities in metres."""
    coded = np.isin(values, MISSING_CODES)
    greatest = np.max(values[~coded & (values <= quantity.ceiling)], initial=0)
    if quantity is VISIBILITY and greatest > 500:  # too far for kilometres or miles
        coded &= (values != 999) & ~((values == METAR_CLEAR) & (greatest <= METAR_CLEAR + 1))
    return coded | (values < 0) | (values > quantity.ceiling)
