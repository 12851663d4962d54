"""Compare a camera with a nearby visibility or PM2.5 instrument, and list the days on which they disagree."""

import argparse
import sys
from pathlib import Path

# Particles swell with water above about this, and weather services stop saying haze and say mist.
HUMID_ABOVE = 80.0
DECIMAL_MARKS = {"point": ".", "comma": ","}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("log", type=Path, metavar="LOG", help="a station's data folder, a collected fleet, or one log")
    add("instrument", type=Path, metavar="INSTRUMENT", help="the instrument's CSV file")
    add("--station", metavar="NAME", help="needed if the logs hold several")
    add("--camera", metavar="NAME", help="needed if the station has several")
    add(
        "--out",
        type=Path,
        default=Path("calibration.html"),
        metavar="FILE",
        help="the plots (default: %(default)s)",
    )
    add("--save", action="store_true", help="keep the result beside the logs, for `hazewatch report`")

    add = parser.add_argument_group("where the instrument's file does not say").add_argument
    add("--timezone", metavar="ZONE", help="of times without one, like Europe/Rome or UTC+1")
    add("--date-order", choices=("dmy", "mdy", "ymd"))
    add("--decimal", choices=DECIMAL_MARKS)
    add("--column", metavar="NAME", help="the column with the values")
    add("--quantity", choices=("visibility", "pm25"))
    add("--unit", help="a name for the values' unit; nothing is converted")
    add(
        "--time-column", action="append", default=[], metavar="NAME", help="give it twice for date, then time"
    )
    add(
        "--stamp",
        choices=("start", "middle", "end"),
        default="middle",
        help="for means: where in its period each is stamped (default: middle, as for single values)",
    )
    add(
        "--where",
        action="append",
        default=[],
        type=condition,
        metavar="COLUMN=VALUE",
        help="use only these rows",
    )
    add("--missing", action="append", default=[], type=float, metavar="NUMBER", help="a code for no value")
    add("--encoding", default="utf-8-sig", metavar="NAME", help="like cp1252 or gbk (default: UTF-8)")

    add = parser.add_argument_group("humidity, for PM2.5").add_argument
    add("--humidity", metavar="COLUMN", help="the relative humidity (default: found by its name)")
    add("--humidity-file", type=Path, metavar="FILE", help="if it is not in the instrument's file")
    add(
        "--max-humidity",
        type=float,
        default=HUMID_ABOVE,
        metavar="PERCENT",
        help="more humid hours are set aside (default: %(default)g)",
    )


def condition(text: str) -> tuple[str, str]:
    column, value = text.split("=", 1)
    return column, value


def run(options: argparse.Namespace) -> int:
    from hazewatch_fleet.calibration.comparison import Comparison, choose_camera
    from hazewatch_fleet.calibration.instrument import Hints, read_instrument
    from hazewatch_fleet.calibration.saved import save_calibration
    from hazewatch_fleet.pages import check_target
    from hazewatch_fleet.readings import read_logs
    from hazewatch_fleet.tables.zones import parse_zone

    check_target(options.out, ".html", ".htm")
    hints = Hints(
        column=options.column,
        quantity=options.quantity,
        unit=options.unit,
        time_columns=options.time_column,
        zone=parse_zone(options.timezone) if options.timezone else None,
        date_order=options.date_order,
        decimal=DECIMAL_MARKS.get(options.decimal),
        missing=options.missing,
        where=options.where,
        encoding=options.encoding,
        humidity_column=options.humidity,
        humidity_file=options.humidity_file,
    )
    instrument = read_instrument(options.instrument, hints)
    logs = read_logs(options.log)
    for note in logs.notes:
        print(f"hazewatch: {note}", file=sys.stderr)
    log = choose_camera(logs.cameras, options.station, options.camera)
    comparison = Comparison(log, instrument, hints.zone, options.stamp, options.max_humidity)
    comparison.write_page(options.out)
    print(*comparison.lines(), sep="\n")
    print(f"\nThe plots are in {options.out}.", file=sys.stderr)
    if options.save:
        print(f"Saved for reports in {save_calibration(log, comparison.calibration)}.", file=sys.stderr)
    elif comparison.calibration.points:
        print("Add --save to show these estimates in reports.", file=sys.stderr)
    return 0
