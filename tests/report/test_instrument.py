import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hazewatch.errors import HazewatchError
from hazewatch_fleet.calibration.instrument import Hints, read_instrument

ROME = ZoneInfo("Europe/Rome")
TIMES = [datetime(2025, 2, 11, tzinfo=ROME) + timedelta(hours=hour) for hour in range(72)]
VALUES = [hour + 0.5 for hour in range(72)]


def read(folder, text, codec="utf-8", **hints):
    (folder / "sensor.csv").write_bytes(text.encode(codec))
    return read_instrument(folder / "sensor.csv", Hints(**hints))


def table(header, row):
    return header + "\n" + "".join(row(*pair) + "\n" for pair in zip(TIMES, VALUES, strict=True))


def hourly(header, cells):
    return (
        header
        + "\n"
        + "".join(f"{time.isoformat()};{cell}\n" for time, cell in zip(TIMES, cells, strict=False))
    )


def hour_ending(time, value):
    before = time - timedelta(hours=1)
    return f"{before:%d.%m.%Y};{before.hour + 1}:00;{value}".replace(".5", ",5")


FORMS = {
    "offsets": table("time,pm25", lambda t, v: f"{t.isoformat()},{v}"),
    "utc in the name": table("Date (UTC),PM2.5", lambda t, v: f"{t.astimezone(UTC):%Y/%m/%d %H:%M},{v}"),
    "unix ms": table("timestamp,pm2_5", lambda t, v: f"{t.timestamp() * 1000:.0f},{v}"),
    "compact": table("MESS_DATUM;PM25", lambda t, v: f"{t:%Y%m%d%H};{v}"),
    "month names": table("When\tPM2.5", lambda t, v: f"{t:%b %d, %Y %I:%M %p}\t{v}"),
    "pandas": table(",pm25", lambda t, v: f"{t},{v}"),
    "short years": table("time,pm25", lambda t, v: f"{t:%m/%d/%y %H:%M},{v}"),
    "serials": table("time,pm25", lambda t, v: f"{45699 + (v - 0.5) / 24:.6f},{v}"),
    "24:00": table(
        "Messstation Nord\nVon;11.02.2025\nBis;13.02.2025\n\nDatum;Uhrzeit;PM2,5\n;;µg/m³", hour_ending
    ),
    "hhmm": table("date,time,pm25", lambda t, v: f"{t:%Y-%m-%d},{t.hour * 100},{v}"),
    "hour and a total": table("date,hour,pm25", lambda t, v: f"{t:%Y-%m-%d},{t.hour},{v}")
    + "Total,828,2592\n",
    "parts": table("No,year,month,day,hour,PM2.5,PM10", lambda t, v: f"1,{t:%Y,%-m,%-d,%-H},{v},3"),
    "local and gmt": table(
        "Date Local,Time Local,Date GMT,Time GMT,PM2.5,PM2.5 flag",
        lambda t, v: f"{t:%F,%H:%M},{t.astimezone(UTC):%F,%H:%M},{v},V",
    ),
    "footer": table("# time,pm25", lambda t, v: f"{t:%d-%b-%Y %H:%M},{v} µg/m³") + "\nExported 2025-03-01\n",
}


@pytest.mark.parametrize("codec", ["utf-8-sig", "cp1252"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_readings(tmp_path, form, codec):
    readings = read(tmp_path, FORMS[form], codec, zone=ROME, encoding=codec).readings
    assert readings.times.tolist() == [time.timestamp() for time in TIMES]
    assert readings.values.tolist() == VALUES


@pytest.mark.parametrize(
    ("text", "cause", "hints"),
    [
        ("time,pm25\n2025-02-01 08:00,4\n", "line 2.*no time zone.*--timezone", {"zone": ROME}),
        ("time,pm25\n01/02/2025 08:00Z,4\n", "01/02/2025.*--date-order", {"date_order": "dmy"}),
        (hourly("time;visibility", ["1.234", "848"]), "'1.234'.*--decimal", {"decimal": ","}),
        (hourly("time;pm25;vis", ["1;2"]), "--column.*'pm25', 'vis'", {"column": "VIS"}),
        (hourly("time;value", [1]), "--quantity", {"quantity": "pm25"}),
        ("time,site,pm25\n2025-02-01T08Z,a,1\n2025-02-01T08Z,b,2\n", "--where", {"where": [("site", "b")]}),
        ("start,end,pm25\n2025-02-01T08Z,2025-02-01T09Z,1\n", "--time-column", {"time_columns": ["end"]}),
    ],
)
def test_what_is_ambiguous_names_the_option_that_settles_it(tmp_path, text, cause, hints):
    with pytest.raises(HazewatchError, match=cause):
        read(tmp_path, text)
    assert len(read(tmp_path, text, **hints).readings.times)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("time,pm25\n", "no rows"),
        ("2025-02-01T08Z,4\n2025-02-01T09Z,4\n", "no row of column names"),
        ("time,pm25\n2025-02-01T08Z,4,5\n", "decimal commas"),
        (hourly("time;pm25", ["1,5", "2.5"]), "line 3.*one mark"),
        (hourly("time;vis", ["800 m", "12 km"]), "one unit"),
        (hourly("time;pm25", ["about 4"]), "'about 4' is not a number"),
        ("time,pm25\n2025-02-01T08Z,4\n2025-02-30T08Z,4\n", "line 3.*not a date"),
        ("time,pm25\n2025-02-01T08Z,4\n,5\n2025-02-01T10Z,4\n", "line 3.*not a date"),
        (
            table("time,pm25", lambda t, v: f"{t:%F %H:%M}-{t.hour % 12 + 1:02}:00,{v}"),
            "seems to be a period",
        ),
        (hourly("time;vis;unit", ["800;m", "12;km"]), "several units"),
        ("time,pm25\n2025-03-30 02:00,1\n2025-03-30 03:00,2\n", r"winter time.*UTC\+1"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, text, cause):
    with pytest.raises(HazewatchError, match=cause):
        read(tmp_path, text, zone=ROME)


@pytest.mark.parametrize(
    ("name", "cells", "kept"),
    [
        ("pm25", ["NA", "-999", "-", "9999", "999,9", "#N/A", "", "<2", "12,5"], [2, 12.5]),
        ("vis (m)", [999, 9999, 6000, 99999, -1], [999, 9999, 6000]),
        ("vis (m)", [9999, 45000], [45000]),
        ("vis (km)", [999.9, 999, 12], [12]),
        ("vis (m)", ["1.234,5", "20.000", "1\N{NO-BREAK SPACE}500"], [1234.5, 20000, 1500]),
        ("pm25", ["71,131", "12,000"], [71.131, 12]),
    ],
)
def test_missing_codes_are_no_measurements(tmp_path, name, cells, kept):
    values = read(tmp_path, hourly(f"time;{name}", cells)).readings.values
    assert values[~np.isnan(values)].tolist() == kept


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        ("visibility_m", "m"),
        ("Sichtweite [km]", "km"),
        ("vsby", ""),
        ("PM2.5 (µg/m³)", "µg/m³"),
        ("pm25\n;ug/m3", "µg/m³"),
    ],
)
def test_units_are_read_and_never_guessed(tmp_path, name, unit):
    assert read(tmp_path, hourly(f"time;{name}", [4, 5])).unit == unit


def test_the_hour_that_autumn_repeats_is_dropped(tmp_path):
    text = "time,pm25\n" + "".join(f"2025-10-26 0{hour}:00,{at}\n" for at, hour in enumerate((1, 2, 2, 3)))
    readings = read(tmp_path, text, zone=ROME).readings
    assert (readings.values.tolist(), np.diff(readings.times).tolist()) == ([0, 3], [3 * 3600])


@given(
    start=st.datetimes(datetime(2001, 1, 1), datetime(2040, 1, 1), timezones=st.just(UTC)),  # noqa: DTZ001
    days=st.integers(1, 40),
    spelling=st.sampled_from(
        ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y", "%y/%m/%d", "%d %b %y", "%Y%m%d"]
    ),
)
def test_dates_are_read_right_or_refused(tmp_path_factory, start, days, spelling):
    times = [start.replace(hour=9, second=0, microsecond=0) + timedelta(day) for day in range(days)]
    text = "time;pm25\n" + "".join(f"{time:{spelling} %H:%M};1\n" for time in times)
    try:
        found = read(tmp_path_factory.mktemp("dates"), text, zone=UTC).readings.times
    except HazewatchError as error:
        assert "--date-order" in str(error)
    else:
        assert found.tolist() == [time.timestamp() for time in times]


@given(
    form=st.sampled_from(list(FORMS)),
    at=st.integers(0, 200),
    junk=st.text('0123456789,;:./-"\n\0 aTZ²', max_size=6),
)
def test_damage_gives_a_message_and_no_crash(tmp_path_factory, form, at, junk):
    try:
        read(tmp_path_factory.mktemp("junk"), FORMS[form][:at] + junk + FORMS[form][at + 3 : 400], zone=ROME)
    except HazewatchError as error:
        assert re.fullmatch(r".*sensor\.csv.*", str(error))
