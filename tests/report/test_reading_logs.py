import csv
import io
import json
import random
import re
import shutil
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hazewatch.errors import HazewatchError
from hazewatch_fleet.readings import Kind, read_logs
from report.station_logs import START, reading, sketch, write_log

ROWS = [*sketch("ppcHHdx"), reading(START.replace(day=4), 12.25, detail='=1, "a"; b', clock="unsynced")]


def content(path):
    (log,) = read_logs(path).cameras
    return log.name, log.time.tolist(), log.kind.tolist(), str(log.index), log.unsynced.tolist(), log.details


def resaved(text, change=lambda rows: rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(change(list(csv.reader(io.StringIO(text)))))
    return out.getvalue()


def retimed(text, spelling):
    return re.sub(r"2025-\S{14}Z", lambda time: datetime.fromisoformat(time[0]).strftime(spelling), text)


def test_rows_get_their_kinds_and_lose_their_guard(tmp_path):
    write_log(tmp_path, ROWS)
    (log,) = read_logs(tmp_path).cameras
    names = "PROVISIONAL PROVISIONAL CLEAN HAZY HAZY DARK FAULT CLEAN"
    assert " ".join(Kind(kind).name for kind in log.kind) == names
    assert log.time[0] == START.timestamp()
    assert log.details == {6: "no answer", 7: '=1, "a"; b'}


SAVES = {
    "bom and crlf": lambda text: "\ufeff" + resaved(text),
    "semicolons, decimal commas": lambda text: re.sub(r"(\d)\.(\d)", r"\1,\2", resaved(text, delimiter=";")),
    "tabs, all quoted": lambda text: resaved(text, delimiter="\t", quoting=csv.QUOTE_ALL),
    "title and empty rows": lambda text: "Ridge, March 2025\n\n" + text.replace("\n", "\n,,,\n"),
    "columns reversed": lambda text: resaved(text, lambda rows: [row[::-1] for row in rows]),
    "header in words": lambda text: text.replace("haze_index", "Haze Index").replace("status", "STATUS"),
    "day first": lambda text: retimed(text, "%d/%m/%Y %H:%M"),
    "month first": lambda text: retimed(text, "%m/%d/%y %I:%M %p"),
    "replay's file column": lambda text: resaved(text, lambda rows: [["file", *row] for row in rows]),
    "other utc spellings": lambda text: text.replace("T08:", " 08:").replace("Z,", ".000+00:00,"),
    "another zone": lambda text: (
        text.replace("T09:", "T10:").replace("T08:", "T09:").replace("Z,", "+01:00,")
    ),
    "no last line end": lambda text: text.rstrip(),
    "nul tail": lambda text: text + "\0" * 500,
    "two logs joined": lambda text: text + text,
}


@pytest.mark.parametrize("save", SAVES)
def test_a_log_saved_again_reads_the_same(tmp_path, save):
    path = write_log(tmp_path, ROWS)
    clean = content(tmp_path)
    path.write_text(SAVES[save](path.read_text()), newline="")
    assert content(tmp_path) == clean


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: retimed(text, "%d/%m/%Y"), "line 2.*not a date and time"),
        (lambda text: retimed(text, "%d/%m/%Y %H:%M"), "day and month"),
        (lambda text: text.replace("80.0", "800"), "line 5.*0 to 100"),
        (lambda text: text.replace("80.0", ""), "line 5.*lost its haze_index"),
        (lambda text: text.replace(",dark,", ",night,"), "'night' is not a status"),
        (lambda text: text.replace("basis", "base"), "needs the column 'basis'"),
        (lambda text: text.replace("12.25", "12,25"), "more cells"),
        (lambda text: "PK\x03\x04", "workbook"),
    ],
)
def test_a_log_that_cannot_be_trusted_names_the_cause(tmp_path, change, cause):
    path = write_log(tmp_path, ROWS, "export.csv")
    path.write_text(change(path.read_text()))
    with pytest.raises(HazewatchError, match=cause):
        read_logs(path)


@settings(max_examples=25)
@given(cut=st.integers(1, 85), nuls=st.sampled_from([0, 1, 40]))
def test_a_torn_last_line_costs_that_row_at_most(tmp_path_factory, cut, nuls):
    path = write_log(tmp_path_factory.mktemp("torn"), ROWS)
    path.write_bytes(path.read_bytes()[:-cut] + b"\0" * nuls)
    (log,) = read_logs(path).cameras
    assert len(log.time) in (7, 8)
    assert log.index[log.settled].tolist() in ([10, 80, 80], [10, 80, 80, 12.25])


def test_a_torn_quote_does_not_swallow_later_rows(tmp_path):
    path = write_log(tmp_path, sketch("ccHH"))
    lines = path.read_text().splitlines(keepends=True)
    lines.insert(2, '2025-03-03T08:05:00Z,ridge,main,corrupt,,,,,m1,,synced,"cut, sh\n')
    path.write_text("".join(lines))
    logs = read_logs(tmp_path)
    assert len(logs.cameras[0].time) == 4
    assert "line 3: left out 1 line" in logs.notes[0]


def test_repeated_times_stay_but_copied_rows_count_once(tmp_path):
    rows = sketch("cHcH") + sketch("cHcH")
    random.Random(0).shuffle(rows)
    path = write_log(tmp_path, rows)
    shutil.copy(path, path.with_name("2025-03 (copy).csv"))
    logs = read_logs(tmp_path)
    assert logs.cameras[0].kind.tolist() == [0, 0, 1, 1, 0, 0, 1, 1]
    assert "8 row(s) that are copies" in logs.notes[0]


def test_a_clock_that_was_never_set_is_left_out_aloud(tmp_path):
    write_log(tmp_path, [reading(datetime(1970, 1, 1, tzinfo=UTC), 10.0, detail="early"), *sketch("cx")])
    logs = read_logs(tmp_path)
    assert logs.cameras[0].details == {1: "no answer"}
    assert "clock that was not set" in logs.notes[0]


def test_names_and_paths_stay_text(tmp_path):
    name = "=x'); DROP TABLE rows; --"
    write_log(tmp_path / "a[1]*'?" / "time=3", sketch("cH", station=name))
    write_log(tmp_path / "a1x'y" / "time=3", sketch("ccc"))
    (log,) = read_logs(tmp_path / "a[1]*'?").cameras
    assert (log.station, len(log.time)) == (name, 2)


def test_other_tables_among_bare_logs_are_passed_over(tmp_path):
    folder = write_log(tmp_path, ROWS).parent
    (folder / "sensor.csv").write_text("time,pm25\n2025-03-03T08:00Z,4\n")
    (folder / "2025-04.csv").touch()
    logs = read_logs(folder)
    assert len(logs.cameras) == 1
    assert "sensor.csv" in logs.notes[0]


@pytest.mark.parametrize(
    ("noted", "cause"),
    [({"format": 2}, "later release"), ([], "damaged"), ({"timezone": "Mars"}, "time zone")],
)
def test_a_bad_station_file_is_named(tmp_path, noted, cause):
    write_log(tmp_path, ROWS)
    (tmp_path / "station.json").write_text(json.dumps(noted))
    with pytest.raises(HazewatchError, match=rf"station\.json.*{cause}"):
        read_logs(tmp_path)


def test_an_accent_stored_either_way_is_one_name(tmp_path):
    names = ("Citt\u00e0", "Citta\u0300")
    write_log(tmp_path, [row._replace(station=name) for row, name in zip(sketch("cH"), names, strict=True)])
    assert [(log.station, len(log.time)) for log in read_logs(tmp_path).cameras] == [(names[0], 2)]
