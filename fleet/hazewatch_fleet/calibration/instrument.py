"""An instrument's readings, from whatever CSV file an agency or a spreadsheet wrote."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hazewatch.errors import HazewatchError
from hazewatch_fleet.calibration.curve import Floats
from hazewatch_fleet.calibration.quantities import (
    HUMIDITY_WORDS,
    QUANTITIES,
    Quantity,
    is_missing_code,
    unit_in,
)
from hazewatch_fleet.calibration.timestamps import Timestamps, read_timestamps
from hazewatch_fleet.tables.numbers import Numbers, read_numbers
from hazewatch_fleet.tables.table import DATA_CELL, Table, parse_table, read_bytes, words

MAX_HUMIDITY = 105  # sensors read a little over 100 in fog
NOT_THE_VALUE = re.compile(
    r"\b(flag|flags|qc|quality|status|code|valid\w*|unit|units|index|aqi|min|max|count)\b"
)


@dataclass(frozen=True)
class Hints:
    """What a user can say where the file does not. Each is an option of `hazewatch calibrate`."""

    column: str | None = None
    quantity: str | None = None
    unit: str | None = None
    time_columns: Sequence[str] = ()
    zone: tzinfo | None = None
    date_order: str | None = None
    decimal: str | None = None
    missing: Sequence[float] = ()
    where: Sequence[tuple[str, str]] = ()
    encoding: str = "utf-8-sig"
    humidity_column: str | None = None
    humidity_file: Path | None = None


class Series(NamedTuple):
    times: Floats  # rising, with no repeats
    values: Floats  # NaN where missing
    whole_days: bool


class Instrument(NamedTuple):
    path: Path
    quantity: Quantity
    unit: str
    readings: Series
    humidity: Series | None
    notes: list[str]


def read_instrument(path: Path, hints: Hints) -> Instrument:
    stamps = _read(path, hints, hints.where)
    table = stamps.table
    column, quantity = _value_column(stamps, hints)
    values, typed_unit = _numbers(table, column, hints, quantity.ceiling)
    coded = is_missing_code(values, quantity) | np.isin(values, hints.missing)
    notes = []
    if coded.any():
        codes = ", ".join(f"{code:g}" for code in np.unique(values[coded])[:5])
        notes.append(f"{np.count_nonzero(coded)} values were taken to mean missing: {codes}.")
    values[coded] = np.nan
    if np.isnan(values).all():
        raise table.error(f"the column {table.names[column]!r} has no values; set --column")
    # Units may stand in the column's name, beside each number, or in a row below the header.
    unit_texts = (typed_unit, table.names[column], *stamps.below_header[column : column + 1])
    unit = hints.unit or next(filter(None, (unit_in(text, quantity) for text in unit_texts)), "")
    _refuse_mixed_units(table)
    humidity = None
    if quantity.rises_with_haze:
        humidity = _humidity(_read(hints.humidity_file, hints, ()) if hints.humidity_file else stamps, hints)
    return Instrument(path, quantity, unit, _series(stamps, values), humidity, notes)


def _read(path: Path, hints: Hints, where: Sequence[tuple[str, str]]) -> Timestamps:
    try:
        table = parse_table(path, read_bytes(path).decode(hints.encoding, "replace"))
    except LookupError as error:
        raise HazewatchError(f"{hints.encoding!r} is not an encoding; give one like cp1252") from error
    for name, wanted in where:
        cells = table.column(table.position(name, "--where"))
        kept = [row for row, cell in enumerate(cells) if cell.casefold() == wanted.strip().casefold()]
        if not kept:
            known = ", ".join(map(repr, list(dict.fromkeys(cells))[:10]))
            raise table.error(f"no row has {wanted!r} under {name!r}; give --where one of {known}")
        table = table.only(kept)
    if not table.rows:
        raise table.error("there are no rows below the header; export the readings again")
    for row, cells in enumerate(table.rows):
        if (
            len(cells) > len(table.names)
            and "".join(cells[len(table.names) :]).strip()
            and any(map(DATA_CELL.match, cells))
        ):
            raise table.error(
                "this row has more cells than the header; "
                "if it has decimal commas, separate the columns with semicolons",
                row,
            )
    return read_timestamps(table, hints.time_columns, hints.zone, hints.date_order)


def _value_column(stamps: Timestamps, hints: Hints) -> tuple[int, Quantity]:
    table = stamps.table
    wanted = [QUANTITIES[hints.quantity]] if hints.quantity else list(QUANTITIES.values())
    if hints.column:
        columns = [table.position(hints.column, "--column")]
    else:
        others = [at for at, name in enumerate(table.names) if name and at not in stamps.columns]
        named = [
            at for at in others if any(one.column_words.search(words(table.names[at])) for one in wanted)
        ]
        columns = [at for at in named if not NOT_THE_VALUE.search(words(table.names[at]))] or named or others
    if len(columns) != 1:
        raise table.error(f"set --column to the one with the visibility or PM2.5: {table.listed(columns)}")
    name = table.names[columns[0]]
    if not hints.quantity:
        wanted = [one for one in wanted if one.column_words.search(words(name))]
    if len(wanted) != 1:
        raise table.error(
            f"the name {name!r} does not say what was measured; set --quantity visibility or pm25"
        )
    return columns[0], wanted[0]


def _numbers(table: Table, column: int, hints: Hints, ceiling: float) -> Numbers:
    return read_numbers(table, table.column(column), hints.decimal, ceiling, "set --decimal point or comma")


def _refuse_mixed_units(table: Table) -> None:
    for column in table.matching(re.compile(r"^(units?|unit of measure\w*|einheit)$")):
        if len(units := sorted(set(table.column(column)) - {""})) > 1:
            raise table.error(
                f"the rows have several units; choose with --where '{table.names[column]}={units[0]}'"
            )


def _humidity(stamps: Timestamps, hints: Hints) -> Series | None:
    table = stamps.table
    if hints.humidity_column:
        columns = [table.position(hints.humidity_column, "--humidity")]
    else:
        ruled_out = {*table.matching(NOT_THE_VALUE), *table.matching(re.compile(r"absol|specif"))}
        columns = [at for at in table.matching(HUMIDITY_WORDS) if at not in ruled_out]
    if not columns and not hints.humidity_file:
        return None
    if len(columns) != 1:
        raise table.error(f"set --humidity to the column with the relative humidity: {table.listed(columns)}")
    values = _numbers(table, columns[0], hints, MAX_HUMIDITY).values
    values[(values <= 0) | (values > MAX_HUMIDITY) | np.isin(values, hints.missing)] = np.nan
    if np.isnan(values).all():
        if hints.humidity_column or hints.humidity_file:
            raise table.error(f"{table.names[columns[0]]!r} holds no relative humidity in %; set --humidity")
        return None
    is_a_share = np.nanmax(values) <= MAX_HUMIDITY / 100
    return _series(stamps, values * 100 if is_a_share else values)


def _series(stamps: Timestamps, values: Floats) -> Series:
    """One value for each time. Two that differ mean that the file holds several instruments."""
    order = np.lexsort((values, stamps.times))
    order = order[~np.isnan(stamps.times[order])]
    times, values = stamps.times[order], values[order]
    repeats = np.diff(times) == 0
    if (clashes := np.flatnonzero(repeats & (np.diff(values) > 0))).size:
        table, (first, second) = stamps.table, sorted(order[clashes[0] : clashes[0] + 2].tolist())
        fix = "set --time-column twice, for the date and the hour, or " * stamps.whole_days
        raise table.error(
            f"this row has the time of line {table.lines[first]} and another value; "
            f"{fix}choose one instrument with --where COLUMN=VALUE",
            second,
        )
    first_of_time = np.r_[True, ~repeats][: len(times)]
    return Series(times[first_of_time], values[first_of_time], stamps.whole_days)
